"""The Map tab, by keys."""

import re
import sys

import pytest

import ersm
from tests.browser.driver import browsing
from tests.conftest import BOOKS, PENGUINS
from tests.terminal import Terminal


def picture(b):
    return b.browser.tab.pane.picture


def drawn(b):
    return "\n".join("".join(text for text, _ in line) for line in picture(b).cells)


async def test_a_small_lattice_is_drawn_whole_with_each_name_once(tmp_path):
    tags = {
        "ant": "small legs",
        "bee": "small legs wings",
        "cod": "swims",
        "duck": "legs wings swims",
        "eel": "swims long",
    }
    (path := tmp_path / "t.jsonl").write_text(
        "".join(
            f'{{"id": "{name}", "tags": {str(has.split()).replace(chr(39), chr(34))}}}\n' for name, has in tags.items()
        )
    )
    async with browsing(path, size=(100, 40), id="id") as b:
        screen = await b.press("5")
        assert f"All {len(ersm.build(path, 1, id='id'))} spaces" in screen
        for name in [*tags, "small", "legs", "wings", "swims", "long"]:
            assert len(re.findall(rf"\b{name}\b", drawn(b))) == 1, name


async def test_keys_reach_every_space_and_up_and_down_follow_edges():
    async with browsing(BOOKS, size=(100, 40)) as b:
        await b.press("5")
        pane, seen, waiting = b.browser.tab.pane, set(), [b.browser.tab.pane.cursor]
        nodes = picture(b).content.nodes
        while waiting:
            seen.add(start := waiting.pop())
            for across, down in ((1, 0), (-1, 0), (0, -1), (0, 1)):
                pane.cursor = start
                b.browser.tab.move(across, down)
                waiting += {pane.cursor} - seen
            assert not nodes[start].below or nodes[pane.cursor].space in nodes[start].space.successors
        assert len(seen) == len(ersm.build(BOOKS, 1))


async def test_sized_marks_and_the_last_step():
    async with browsing(BOOKS, size=(100, 40)) as b:
        assert "6 ◉██▁" in await b.press("5") and "1 ●▂▁" in b.text and "▅ weight" in b.text
        places = picture(b).xs
        await b.click("science")
        assert "3 ◉▄▄▁" in await b.press("enter") and "6 ○██▁" in b.text and picture(b).xs == places
        assert "3 ◆" in await b.press("space")


async def test_an_operation_s_results_are_highlighted():
    for path, start, min_card in ((BOOKS, "fiction", "2"), (PENGUINS, "Gentoo", None)):
        lattice = ersm.open(path, min_card)
        expected = lattice.shrink(lattice.search(start), 0.3)
        async with browsing(path, start, (160, 40), min_card) as b:
            await b.press("s", ">", ">", "5", "z")
            assert b.browser.state.delta == 0.3
            starred = {node.space for node in picture(b).content.nodes if node.is_result}
            assert starred == set(expected[:9]) != set() and drawn(b).count("★") == len(starred)


async def test_a_large_lattice_shows_what_is_near_a_page_at_a_time():
    async with browsing(PENGUINS, "Biscoe") as b:
        assert "all rows" in await b.press("5") and "168 ◉" in b.text and "+ species=" in b.text and "more →" in b.text
        first = {node.space for node in picture(b).content.nodes}
        for key in ("j", "l", "l", "l", "l"):
            await b.press(key)
        assert {node.space for node in picture(b).content.nodes} != first
        card = b.browser.row.card
        assert f"{card} of 344" in await b.press("enter") and b.query.startswith("island=Biscoe, ")


async def test_each_space_has_the_target_s_rate():
    async with browsing(PENGUINS, size=(100, 40), facets=["species", "island"]) as b:
        screen = await b.press("*", "=island=Dream", "enter", "5")
        assert re.search(r"152 .\S+ 37%", screen) and re.search(r"68 .\S+ 100%", screen)


async def test_odd_names_and_no_rows(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,kind\n1,日本語日本語日本語日本語\n2,[/x]\x1b[31m\n3,[/x]\x1b[31m\n")
    async with browsing(path, size=(30, 12), facets=["kind"]) as b:
        await b.press("5", "j", "l")
        assert "日本語" in drawn(b) and "\x1b" not in b.text
        assert "No rows" in await b.press("/", "=kind, !kind", "enter", "5")


@pytest.mark.parametrize(("key", "shown"), [("5", "visits"), ("7", "exceptions")])
def test_a_cursor_move_in_the_map_or_the_rules_sends_little(key, shown):
    with Terminal([sys.executable, "-m", "ersm_tui", str(PENGUINS)], size=(160, 48)) as terminal:
        terminal.wait_for("Narrower")
        terminal.send(key)
        terminal.wait_for(shown)
        terminal.settle()
        for move in "jjk":
            before = len(terminal.received)
            terminal.send(move)
            terminal.settle()
            assert 0 < len(terminal.received) - before <= 2048


async def test_the_rows_under_the_current_space_are_in_view(data):
    async with browsing(data / "cxt/livingbeings_en.cxt", "has limbs, lives on land") as b:
        screen = await b.press("5")
        assert "Frog" in screen and "Dog" in screen and "the rows below it" in screen
