"""While a large file is read, its first rows show and keys work."""

import sys

from tests.conftest import PENGUINS
from tests.terminal import Terminal

# Reading reports that it is half done, and goes on only once the file `go` is there.
SLOW = """
import os, time, ersm.frontend, ersm_tui.launch
real = ersm.frontend.Source.open
def slow(source):
    while not os.path.exists("go"):
        ersm.frontend.report("reading", 0.5)
        time.sleep(0.01)
    return real(source)
ersm.frontend.Source.open = slow
ersm_tui.launch.main()
"""


def large_file(folder):
    rows = "".join(f"{'odd' if n % 2 else 'even'},the row of number {n} {'.' * 60}\n" for n in range(60_000))
    (folder / "t.csv").write_text("kind,text\n" + rows)
    return [sys.executable, "-c", SLOW, "t.csv"]


def test_first_rows_progress_and_keys_typed_ahead(tmp_path):
    with Terminal(large_file(tmp_path), cwd=tmp_path) as terminal:
        terminal.wait_for("the row of number 0", "reading… ", "50%")
        terminal.send("G")
        terminal.wait_for("the row of number 199")
        terminal.send("/odd\r")
        terminal.wait_for("5 keys will run")
        (tmp_path / "go").touch()
        terminal.wait_for("30,000 of 60,000")
        assert terminal.quit() == 0


def test_it_can_be_left(tmp_path):
    with Terminal(large_file(tmp_path), cwd=tmp_path) as terminal:
        terminal.wait_for("50%")
        assert terminal.quit() == 0 and terminal.is_restored


def test_an_error_ends_it_as_on_the_command_line(tmp_path):
    (tmp_path / "go").touch()
    with Terminal([*large_file(tmp_path), "kind=prime"], cwd=tmp_path) as terminal:
        terminal.wait_for("ersm: ")
        assert terminal.wait_for_exit() == 2 and terminal.is_restored and "prime" in terminal.text


def test_enter_typed_before_the_first_frame():
    with Terminal([sys.executable, "-m", "ersm_tui", PENGUINS]) as terminal:
        terminal.send("/Gentoo\r")  # the terminal is not raw yet, and makes a line feed of it
        terminal.wait_for("124 of 344", patience=20)
