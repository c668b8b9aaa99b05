"""Slow work, odd text, settings, the mouse, and a real terminal."""

import csv
import random
import subprocess
import sys
import threading
import time

import pytest
from textual import events

import ersm
from ersm.core.cancel import checkpoint
from ersm.core.errors import DatabaseError, ErsmError
from ersm.core.progress import report
from ersm.lattice import Lattice
from ersm_tui.content.spaces import SpaceRows
from ersm_tui.registry import COMMANDS, FEATURES, USUAL_KEYS
from ersm_tui.settings import load_settings, settings_path
from tests.browser.driver import browsing
from tests.conftest import BOOKS, PENGUINS
from tests.terminal import Terminal

ODD = ["[", "[/x]", "[bold]", "a\x1b[31mb", "日本語", "🙂", "x,y", 'a"b', "a|b", "\x07\x9b", "two\nlines", "!x", "=1+1"]


@pytest.fixture
def odd_table(tmp_path):
    rng = random.Random(1)
    with (tmp_path / "odd.csv").open("w", newline="") as file:
        header = ["name", "eye colour", "a=b", "!x", "_id", "[/y]\x1b", "size"]
        rows = [[f"{rng.choice(ODD)}{n}", *rng.choices([*ODD, ""], k=5), rng.randint(1, 999)] for n in range(60)]
        csv.writer(file).writerows([header, *rows])
    return tmp_path / "odd.csv"


@pytest.mark.parametrize("seed", range(3))
async def test_random_keys(seed, odd_table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = random.Random(seed)
    keys = [key for name, command in COMMANDS.items() if name != "quit" for key in command.keys.split()]
    keys += ["enter", "escape", "down", "tab"] * 6 + [
        "ctrl+u",
        "ctrl+w",
        ",",
        '"',
        "|",
        *(f"={text[:3]}" for text in ODD),
    ]
    source, options = odd_table, {"weight": "size"} if seed == 1 else {}
    if seed == 2:
        ersm.build(odd_table, 3, measures=["size"]).save(source := tmp_path / "odd.idx")
    monkeypatch.setattr("ersm_tui.browser.Browser.is_done", property(lambda _: False, lambda *_: None), raising=False)
    monkeypatch.setattr("ersm_tui.prompts.saving.replacing", lambda path, text: (tmp_path / "out").open("w"))
    async with browsing(source, **options) as b:
        for _ in range(300):
            if rng.random() < 0.08:
                await b.pilot.resize_terminal(rng.choice([1, 9, 40, 80, 80, 160]), rng.choice([1, 7, 24, 24, 48]))
            screen = await b.press(*rng.choices(keys, k=4))
            assert screen.replace("\n", "").isprintable()
            assert {strip.cell_length for strip in b.strips} == {b.app.size.width}
            assert b.app.query_one("Input").value.isprintable()


async def test_odd_values_can_be_typed_and_found(odd_table):
    async with browsing(odd_table) as b:
        for name in b.browser.state.lattice.schema.names:
            await b.press("/", "ctrl+u", "=" + ersm.core.text.visible(name), "enter")
            assert b.query == name


async def test_slow_work_shows_cancels_and_never_lands(monkeypatch):
    release, stopped, maxsim = threading.Event(), threading.Event(), Lattice.maxsim

    def slow(*arguments):
        try:
            while not release.wait(0.005):
                checkpoint()
        finally:
            stopped.set()
        return maxsim(*arguments)

    monkeypatch.setattr(Lattice, "maxsim", slow)
    async with browsing(BOOKS, "fiction") as b:
        b.send("m")
        await b.until(lambda: "Esc cancels" in b.text)
        assert "cancelled" in await b.press("escape")
        await b.until(stopped.is_set)
        assert "Narrower" in await b.press("escape")

        monkeypatch.setattr(Lattice, "maxsim", lambda *arguments: release.wait() and maxsim(*arguments))
        b.send("m", "?")
        await b.until(lambda: "─ Help" in b.text)
        b.send("e")
        await b.until(lambda: b.browser.state.listed.operation == "expand")
        release.set()
        assert "expand: " in await b.press()


async def test_a_failure_keeps_the_place_and_can_be_retried(monkeypatch):
    def lost(*_):
        raise DatabaseError("lost the connection")

    async with browsing(PENGUINS, "Gentoo") as b:
        with monkeypatch.context() as broken:
            broken.setattr(Lattice, "select", lost)
            broken.setattr(Lattice, "grid", lost)
            screen = await b.press("0")
            assert "lost the connection" in screen and "124 of 344" in screen
            assert "r retry" in await b.press("4")
        assert "rows by" in await b.press("r")


async def test_long_lists_make_only_the_rows_in_view(tmp_path, monkeypatch):
    made, row = [], SpaceRows.row
    monkeypatch.setattr(SpaceRows, "row", lambda self, *rest, **more: made.append(1) or row(self, *rest, **more))
    (tmp_path / "t.dat").write_text("".join(f"{n} {n + 10_000}\n" for n in range(10_000)))
    async with browsing(tmp_path / "t.dat") as b:
        assert "… 19,940 more" in await b.press("G")
        await b.press("enter")
        assert "+ 9999" in await b.press("G")
        assert "Successors 10,000" in await b.press("n")
        assert "9999" in await b.press("G")
        assert len(made) < 600
    concepts = [f"{letter}{n}" for n in range(20) for letter in "ab"]
    rows = [concepts, *([c for c in concepts if c[1:] != str(n)] for n in range(20))]
    (tmp_path / "v.dat").write_text("".join(" ".join(row) + "\n" for row in rows))
    async with browsing(tmp_path / "v.dat", ", ".join(concepts), format="baskets") as b:  # 2^20 views
        assert "cut at 50 views" in await b.press("3", "G")


async def test_settings(monkeypatch):
    settings_path().parent.mkdir()
    settings_path().write_text("ascii: true\ntheme: light\nkeys:\n  expand: [E, F2]\n  map: e\n")
    monkeypatch.setenv("NO_COLOR", "1")
    async with browsing(BOOKS, "fiction") as b:
        assert "E expand" in b.text
        assert "expand: " in await b.press("f2")
        assert "[5 Map]" in await b.press("e")
        for key in "12345?":
            assert (await b.press(key)).isascii() and "??" not in b.text
            assert all(segment.style.color.is_default for strip in b.strips for segment in strip if segment.style)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("keys: {expnd: x}", "Did you mean expand"),
        ("keys: {expand: hyper}", "is no key"),
        ("theme: red", "dark or light"),
    ],
)
def test_bad_settings(text, cause):
    settings_path().parent.mkdir()
    settings_path().write_text(text)
    with pytest.raises(ErsmError, match=cause):
        load_settings(USUAL_KEYS)


async def test_a_home_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ERSM_STATE_DIR", str(tmp_path / "file" / "state"))
    async with browsing(BOOKS, "MA") as b:
        assert "will not be saved" in b.text
        assert "▸ MA" in await b.press("b", "B")


async def test_clicks():
    async with browsing(PENGUINS) as b:
        assert "68 of 344" in await b.click("Chinstrap", times=2)
        assert "[5 Map]" in await b.click("5 Map")
        assert "344 of 344" in await b.click("u back")
        await b.click("2 Resources")
        assert "bill_length_mm↑" in await b.click("bill_length_mm") and " 32.1 " in b.line("▸")
        assert "bill_length_mm↓" in await b.click("bill_length_mm") and " 59.6 " in b.line("▸")
        assert "Tab take" in await b.click(" / ")


async def test_the_wheel_and_the_scrollbar_move_the_pane_under_the_mouse():
    async with browsing(PENGUINS, size=(160, 24)) as b:
        await b.press("2", "tab")
        panel, resources = b.browser.panel.pane, b.browser.tab.pane
        cursor = panel.cursor
        b.app.post_message(events.MouseScrollDown(None, 120, 10, 0, 0, 0, False, False, False))
        await b.until(lambda: resources.window.first == 3)
        assert panel.cursor == cursor and b.browser.focus is b.browser.panel
        assert b.text.split("\n")[3].endswith("┃")
        await b.pilot.mouse_down(offset=(159, 3))
        await b.pilot.hover(offset=(159, 23))
        await b.pilot.mouse_up(offset=(159, 23))
        await b.until(lambda: resources.window.first + resources.window.shown == 344)


async def test_selected_text_is_copied():
    async with browsing(PENGUINS, "Gentoo") as b:
        x, y = b.where("island=Biscoe")
        await b.pilot.mouse_down(offset=(x, y))
        await b.pilot.hover(offset=(x + 12, y))
        await b.pilot.mouse_up(offset=(x + 12, y))
        await b.until(lambda: "copied" in b.text)
        assert b.app.clipboard == "island=Biscoe"


async def test_progress_shows_in_the_status_line(monkeypatch):
    def endless(*_):
        while True:
            report("ranking", 0.25)
            time.sleep(0.005)

    monkeypatch.setattr(Lattice, "maxsim", endless)
    async with browsing(BOOKS, "fiction") as b:
        b.send("m")
        await b.until(lambda: "ranking… ████ " in b.text and "25%" in b.text)


def test_no_two_commands_that_apply_everywhere_share_a_key():
    keys = [key for command in COMMANDS.values() if not command.applies for key in command.keys.split()]
    assert len(keys) == len(set(keys))
    assert len(COMMANDS) == sum(len(feature.commands) for feature in FEATURES)


def test_in_a_terminal_with_data_on_standard_input(odd_table):
    with Terminal([sys.executable, "-m", "ersm_tui", "-"], input=odd_table.read_bytes()) as terminal:
        terminal.wait_for("Narrower")
        terminal.send("2")
        terminal.wait_for("␛[31m")
        terminal.settle()
        assert b"a\x1b[31mb" not in terminal.received and b"\xc2\x9b" not in terminal.received
        before = len(terminal.received)
        terminal.send("j")
        terminal.wait_for("▸")
        terminal.settle()
        moved = len(terminal.received)
        assert moved - before <= 2048
        terminal.settle(1)
        assert len(terminal.received) == moved
        assert terminal.quit() == 0


def test_with_no_argument_it_says_how_to_start():
    result = subprocess.run([sys.executable, "-m", "ersm_tui"], capture_output=True, text=True)
    assert result.returncode == 2 and "ersm-tui data.csv" in result.stderr
