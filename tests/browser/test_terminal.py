"""However the browser ends or pauses, the terminal is left as it was found."""

import os
import signal
import sys

import pytest

from tests.conftest import BOOKS
from tests.terminal import Terminal

FAULTY = """
import ctypes, ersm_tui.launch, ersm_tui.state.exploration as module
def fail(*_):
    password = "hunter" + "2"
    {}
module.Exploration.{} = fail
ersm_tui.launch.main()
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_restores_the_terminal(number):
    with Terminal([sys.executable, "-m", "ersm_tui", BOOKS]) as terminal:
        terminal.wait_for("6 of 6")
        assert not terminal.is_restored
        terminal.process.send_signal(number)
        assert terminal.wait_for_exit() == 128 + number
        assert terminal.is_restored


@pytest.mark.parametrize(
    ("fault", "method", "key", "status", "told"),
    [
        ("ctypes.string_at(8)", "back", "u", -signal.SIGSEGV, b"crashed: Segmentation fault"),
        ("raise ValueError('oops')", "step_delta", ">", 1, b"ValueError: oops"),
    ],
)
def test_a_crash_restores_the_terminal(fault, method, key, status, told):
    with Terminal([sys.executable, "-c", FAULTY.format(fault, method), BOOKS]) as terminal:
        terminal.wait_for("6 of 6")
        terminal.send(key)
        assert terminal.wait_for_exit() == status
        assert terminal.is_restored and told in terminal.received and b"hunter2" not in terminal.received


def test_control_z_suspends_and_the_screen_comes_back():
    with Terminal([sys.executable, "-m", "ersm_tui", BOOKS]) as terminal:
        terminal.wait_for("6 of 6")
        terminal.send("\x1a")
        for _ in range(600):
            terminal.settle(0.1)  # a program cannot stop while its output waits to be read
            if status := os.waitpid(terminal.process.pid, os.WUNTRACED | os.WNOHANG)[1]:
                break
        assert os.WIFSTOPPED(status)
        terminal.settle(0.1)
        assert terminal.is_restored
        terminal.clear()
        terminal.process.send_signal(signal.SIGCONT)
        terminal.wait_for("6 of 6", "quit")
        assert not terminal.is_restored and terminal.quit() == 0


# Textual and pydantic load only once the file `go` is there.
HELD_BACK = """
import os, sys, time, ersm_tui.launch
class Gate:
    def find_spec(self, name, *_):
        while name in ("textual", "pydantic") and not os.path.exists("go"):
            time.sleep(0.01)
sys.meta_path.insert(0, Gate())
ersm_tui.launch.main()
"""


def test_the_first_frame_comes_before_textual_and_keys_wait_for_it(tmp_path):
    with Terminal([sys.executable, "-c", HELD_BACK, BOOKS], cwd=tmp_path) as terminal:
        terminal.wait_for("6 of 6", "quit")
        terminal.send("/fiction\r")
        (tmp_path / "go").touch()
        terminal.wait_for("4 of 6")
        assert terminal.received.count(b"\x1b[?1049h") == 1
        assert terminal.quit() == 0 and terminal.is_restored


def test_a_signal_before_textual_starts_restores_the_terminal(tmp_path):
    with Terminal([sys.executable, "-c", HELD_BACK, BOOKS], cwd=tmp_path) as terminal:
        terminal.wait_for("6 of 6")
        terminal.process.terminate()
        assert terminal.wait_for_exit() == 143 and terminal.is_restored
