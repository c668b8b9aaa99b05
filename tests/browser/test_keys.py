"""Every key, and what the screen then says."""

import csv
import json
import shlex

import pytest

import ersm
from ersm_tui.commands import perform
from ersm_tui.registry import COMMANDS
from tests.browser.driver import browsing
from tests.conftest import BOOKS, PENGUINS, run_json

WIDE = (160, 48)


@pytest.fixture
def books(tmp_path):
    ersm.build(BOOKS, 2).save(tmp_path / "books.idx")
    return tmp_path / "books.idx"


async def test_moving_and_history(books):
    async with browsing(books) as b:
        assert "6 of 6 · weight 2.1" in await b.press("n")
        assert "Predecessors 0" in b.text and "Successors 2" in b.text
        assert b.line("▸ + ").startswith("▸ + child, age 4 █████ █████")
        await b.press("j")
        assert b.line("of here").startswith("+ fiction, edition, state, date, price · 67% of here")
        screen = await b.press("enter")
        assert "/ fiction" in screen and "4 of 6" in screen and "also true: edition, state, date, price" in screen
        assert "○ all rows" in screen
        assert "all rows › fiction › MA" in await b.press("down", "up", "enter")
        assert "/ fiction " in await b.press("u")
        assert "3 of 6 · 50% · weight 0.7 · 2 visits" in await b.press("U")
        assert "no step to go forward to" in await b.press("U")
        assert "6 of 6" in await b.press("0")
        assert "▸ … more under min_card 2" in await b.press("G")
        assert "▸ + child" in await b.press("home")
        assert "▸ … more" in await b.press("pagedown")
        assert "▸ + child" in await b.press("pageup")
        b.send("q")
        await b.pilot.pause()
        assert b.app.return_code == 0


async def test_near_operations(books):
    async with browsing(books, "fiction") as b:
        screen = await b.press("e")
        assert "expand: the largest supersets nearer than δ 0.20, by card" in screen and "larger δ" in screen
        assert "1 space" in await b.press(">", ">", ">")
        assert b.line("▸").endswith("0.333")
        assert "by weight" in await b.press("w") and "0 spaces" in b.text
        assert "2 spaces" in await b.press("w", "s")
        assert "δ 0.25" in await b.press("<", "<") and "0 spaces" in b.text
        await b.press("m", *">" * 7)
        assert b.line("▸").startswith("▸ + child, age − fiction") and b.line("▸").endswith("0.667")
        assert "Narrower" in await b.press("escape")


async def test_marks_join_meet_and_interval(books):
    async with browsing(books, "fiction") as b:
        assert "needs one or more spaces marked" in await b.press("J")
        screen = await b.press("escape", "space", "j", "space")
        assert screen.count("◆") == 2 and "marked 2" in screen
        await b.press("M")
        assert b.line("▸").startswith("▸ + child, school ⇒ science, MA, high 2")
        await b.press("J")
        assert " 4 " in b.line("▸") and b.line("beyond their union").startswith("beyond their union 0")
        assert "Neither contains the other" in await b.press("I")
        assert "marked" not in await b.press("escape", "c")
        assert "4 spaces" in await b.press("/", "=Q2", "enter", ".", "0", "I")
        await b.press("escape", "/", "=animal", "enter", "J")
        assert b.line("beyond their union").startswith("beyond their union 2")
        await b.press("j", "enter", "2")
        assert [line.split()[0].strip("▸") for line in b.text.split("\n")[4:6]] == ["3", "2"]


async def test_filter_and_sort(books):
    async with browsing(books, "fiction") as b:
        screen = await b.press("n", "f", "=has science", "enter")
        assert "Successors 1" in screen and "+ MA" not in screen
        assert "expected a comparison" in await b.press("escape", "f", "=card", "enter")
        await b.press("escape", "o", "=wei", "enter")
        assert b.text.index("+ science") < b.text.index("+ MA")


async def test_no_dead_ends(books):
    async with browsing(books, "Q2") as b:
        assert "Going on under min_card 2" in await b.press("n")
        assert "1 of 6" in await b.press("enter")
        screen = await b.press("/", "ctrl+u", "=fiction, animal, ", "enter")
        assert "0 of 6" in screen and b.line("drop fiction").startswith("▸ drop fiction 2")
        assert "/ animal" in await b.press("enter")
        assert "+ NY" not in await b.press("/", "ctrl+u", "=fiction", "enter")
        assert "Going on" not in await b.press("G", "enter")


async def test_search_bar():
    async with browsing(PENGUINS) as b:
        await b.press("/", "=adel")
        assert b.line("▸").startswith("▸ species=Adelie 152")
        await b.press("tab", "=dream")
        assert b.line("▸").startswith("▸ island=Dream 56")
        assert "56 of 344" in await b.press("enter")
        await b.press("/", "backspace", "=!bisco")
        assert b.line("▸").startswith("▸ !island=Biscoe 108")
        await b.press("escape")
        assert b.query == "species=Adelie, island=Dream"
        assert "also true: island=Biscoe" in await b.press("/", "ctrl+u", "=gentu", "tab", "enter")
        assert "176 of 344" in await b.press("/", "ctrl+u", "=island=Dream|torg", "enter")
        assert "61 of 344" in await b.press("/", "ctrl+u", "=body_mass_g>5000", "enter")
        assert "124 of 344" in await b.press("/", "ctrl+u", "up", "up", "up", "enter")
        assert "no concept is named 'zzzz'" in await b.press("/", "=zzzz, ", "enter")


async def test_facets():
    async with browsing(PENGUINS, size=WIDE) as b:
        assert "[1 Facets]" in b.text and "(none)" in b.text
        assert "▹ species Adelie 152  Gentoo 124  Chinstrap 68" in await b.press("h")
        assert "124 of 344" in await b.press("l", "j", "j", "enter")
        assert "Chinstrap" not in b.text and "×2.8" in b.line("  Gentoo")
        assert "Chinstrap" in await b.press("a")
        assert "220 of 344" in await b.press("a", "j", "!")
        assert b.query == "!species=Gentoo"
        await b.press("f", "=island", "enter")
        assert "island=Dream" in b.text.split("│", 1)[1] and "▾" not in b.text
        await b.press("escape", "/", "ctrl+u", "=torgersen", "enter", "o", "=lift", "enter")
        lifts = [float(line.rpartition("×")[2].strip("│┃")) for line in b.text.split("\n") if "×" in line]
        assert len(lifts) > 10 and lifts[0] > 1 > lifts[-1] and "species=Adelie" in b.line("×")
        assert "e expand" in await b.press("tab")
        assert "Wider" not in await b.press("tab", "z")


async def test_resources():
    async with browsing(PENGUINS, "Gentoo") as b:
        await b.press("2")
        assert b.line("▸").startswith("▸153 Gentoo Biscoe 46.1")
        assert "▸276" in await b.press("end")
        await b.press("o", "=body desc", "enter", "l", "l", "l")
        assert "body_mass_g↓" in b.text and " 6300 " in b.line("▸")
        await b.press("enter")
        assert b.line("  island ") == "island Biscoe"
        assert "[2 Resources]" in await b.press("escape")


async def test_views_and_grid(books):
    async with browsing(books, "Q2", size=WIDE) as b:
        screen = await b.press("3")
        views = [line.partition("│")[2].strip() for line in screen.partition("Irreducible views")[2].split("\n")[1:3]]
        assert views == ["Q2", "low"] and "mean weight 0.3" in screen
        screen = await b.press("G", "enter")
        assert "/ low" in screen and "[4 Grid]" in screen and "rows by price" in screen

    async with browsing(PENGUINS) as b:
        assert "grid by species" in await b.press("p")
        await b.press("g", "=spec", "tab", "=isl", "enter")
        assert b.line("Adelie ").translate(str.maketrans("", "", "░▒▓█")).split()[1:] == ["44", "56", "52", "152"]
        assert b.line("total  ") and "total 168 124 52 344" in " ".join(b.text.split())
        await b.press("v", "=mean body", "enter")
        assert "5,076" in b.line("Gentoo")
        assert "slice 1 of 3 · sex: female" in await b.press("g", "=species, island, sex", "enter")
        assert "sex: male" in await b.press("]")
        assert "sex: (none)" in await b.press("[", "[")
        assert "5 of 344" in await b.press("l", "l", "enter")
        assert b.query == "species=Adelie, island=Torgersen, !sex"
        await b.press("0", "g", "=body_mass", "enter", "home", "j", "enter")
        assert f"by {b.query}" in b.text and b.query.startswith("body_mass_g=")


async def test_bookmarks_and_hits_outlast_a_rebuild_and_a_second_browser(books):
    async with browsing(books, "MA") as one, browsing(books, "MA") as other:
        assert "bookmarked" in await one.press("b")
        await other.press("/", "ctrl+u", "=animal", "enter", "b")
    ersm.build(BOOKS, 1).save(books)
    async with browsing(books) as b:
        screen = await b.press("B")
        assert "animal" in screen and "MA" in screen
        assert "3 visits" in await b.press("=MA", "enter")
        assert "bookmark forgotten" in await b.press("b")
    assert [space["card"] for space in run_json("interval", books, "", "MA", "--filter", "hits > 1")] == [3]


async def test_copy_and_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with browsing(PENGUINS, "Gentoo, !sex", facets="species,sex") as b:
        await b.press("y")
        assert shlex.split(b.app.clipboard) == [
            "ersm-tui",
            str(PENGUINS),
            "--facets=species,sex",
            "species=Gentoo, !sex",
        ]
        assert "wrote 5 rows to resources.csv" in await b.press("x", "enter", "enter")
        assert {row["species"] for row in csv.DictReader((tmp_path / "resources.csv").read_text().splitlines())} == {
            "Gentoo"
        }
        assert "resources.csv exists" in await b.press("0", "x", "enter", "enter")
        await b.press("enter", "escape")
        assert len((tmp_path / "resources.csv").read_text().splitlines()) == 6
        assert "wrote 344 rows" in await b.press("x", "enter", "enter", "=yes", "enter")
        await b.press("n", "x", "=list", "enter", "ctrl+u", "=l.json", "enter", "x", "=grid", "enter", "enter")
        assert [space["card"] for space in json.loads((tmp_path / "l.json").read_text())] == [333, 152, 124]
        assert "species=Gentoo,sex=male,61,61" in (tmp_path / "grid.csv").read_text()
        assert "is an input" in await b.press("x", "enter", "ctrl+u", f"={PENGUINS}", "enter")


async def test_help_palette_info_theme_and_refresh(tmp_path):
    (table := tmp_path / "t.csv").write_text("kind,size\na,big\na,small\nb,big\n")
    async with browsing(table, "a", size=(100, 120)) as b:
        screen = await b.press("?")
        assert all(command.about in screen for command in COMMANDS.values())
        assert "[5 Map]" in await b.press("escape", ":", "=hasse", "enter")
        assert "[2 Resources]" in await b.press("ctrl+p", "=resources", "enter")
        assert "Lattice of 3 resources" in await b.press("i")
        before = next(iter(b.strips[5])).style.bgcolor
        await b.press("escape", "t")
        assert next(iter(b.strips[5])).style.bgcolor != before
        table.write_text("kind,size\na,big\na,small\nb,big\na,tiny\n")
        assert "3 of 4" in await b.press("r")


@pytest.mark.parametrize("command", COMMANDS)
async def test_every_command_runs_from_the_palette(command, books, monkeypatch):
    done = []
    monkeypatch.setattr("ersm_tui.actions.help.perform", lambda b, c: (done.append(c.name), perform(b, c)))
    async with browsing(books, "fiction") as b:
        b.send(":", f"={command.replace('_', ' ')}", "enter")
        await (b.pilot.pause(0.2) if command == "quit" else b.press())
        assert done == [command]


async def test_a_scope_shows_in_the_views_and_can_be_left():
    async with browsing(PENGUINS, "!Adelie") as b:
        assert b.line("all rows ").startswith("all rows 344")
        await b.press("n")
        assert b.line("(scope)").startswith("− !Adelie (scope) 344")
        assert (await b.press("3", "z")).count("!Adelie") >= 3  # the search, the way here and the view
        assert "344 of 344" in await b.press("tab", "home", "enter")
