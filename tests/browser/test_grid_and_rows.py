"""The Grid tab's layouts, starting from a row, and what is copied."""

import shlex
import sqlite3
from contextlib import closing

import pandas as pd

from tests.browser.driver import browsing, launched
from tests.conftest import BOOKS, PENGUINS, SAMPLES

FRAME = pd.read_csv(PENGUINS)
UNSHADED = str.maketrans("", "", "░▒▓█▸")


def labels(browser, *names):
    """The names in the order in which they head rows."""
    return sorted(names, key=lambda name: browser.where(name + "  ")[1])


async def test_sorting_shares_and_differences():
    async with browsing(PENGUINS) as b:
        await b.press("g", "=species, year", "enter", "l", "O")
        assert labels(b, "Adelie", "Chinstrap", "Gentoo") == ["Adelie", "Gentoo", "Chinstrap"] and "↓2008" in b.text
        await b.click("↓2008")
        assert labels(b, "Adelie", "Chinstrap", "Gentoo") == ["Chinstrap", "Gentoo", "Adelie"]
        await b.press("%")
        assert b.line("Gentoo  ").translate(UNSHADED).split()[1:3] == [f"{34 / 124:.1%}", "(34)"]
        await b.press("%", "%", "%", "v", "=median(body_mass_g)", "enter", "h", "h", "D", "l", "l", "D")
        medians = FRAME[FRAME.species == "Gentoo"].groupby("year").body_mass_g.median()
        assert "2009 − 2007" in b.text and b.line("Gentoo  ").endswith(f" {medians[2009] - medians[2007]:+.0f}")
        screen = await b.press("/", "=year!=2009", "enter")  # the column that was subtracted is gone
        assert "2008" in screen and "−" not in b.line("total  ")
        assert "distinct(island)" in await b.press("V", "=distinct isl", "enter")


async def test_enter_takes_no_guess_for_an_axis():
    async with browsing(PENGUINS) as b:
        assert "no concept is named 'spcies'" in await b.press("g", "=spcies", "enter")
        assert b.browser.state.axes == ()


async def test_the_target_in_the_grid():
    async with browsing(PENGUINS) as b:
        await b.press("*", "=sex=male", "enter", "g", "=species", "enter")
        assert "rate(sex=male) by species" in b.text
        assert b.line("Gentoo  ").translate(UNSHADED).split()[1::2] == [f"{61 / 119:.0%}", "(119)"]
        assert "could be chance" in b.line("species=Adelie")
        assert "rows by species" in await b.press("v", "=rows", "enter")


async def test_names_and_text_in_the_search_bar():
    async with browsing(SAMPLES / "planets.tsv") as b:
        await b.press("/", "=neptune", "enter")
        assert b.query == "@Neptune"
        await b.press("0", "/", "=@mer", "tab", "backspace", "=@ma", "enter")
        assert b.query == "@Mars"
    async with browsing(PENGUINS, facets="sex") as b:
        await b.press("/", "=ge")
        for term, card in (("*~ge", 176), ("species~ge", 124), ("island~ge", 52)):
            assert str(card) in b.line(term).split()
        await b.press("enter")
        assert b.query == "*~ge" and "176 of 344" in b.text


async def test_from_rows_to_spaces():
    async with browsing(BOOKS) as b:
        ids = [resource.id for resource in b.browser.state.space.resources()]
        await b.press("2", *["j"] * ids.index("1"), "S")
        assert "Rows like 1" in b.text and b.browser.row.resource.id == "5"
        await b.press("enter")
        assert b.query == "@1|@5" and "2 of 6" in b.text
        assert "2 rows marked" in await b.press("space", "space")
        assert b.text.count("◆") == 2
        await b.press("@")
        state = b.browser.state
        assert state.space == state.lattice.search("Q2") and not state.marked_rows
        await b.press("0", "home", "@")
        assert b.browser.state.space.closed_view == state.lattice.search(f"@{ids[0]}").closed_view


async def test_the_copied_command_restores_the_target_tab_and_grid(monkeypatch):
    async with browsing(PENGUINS, "Biscoe or Dream") as b:
        await b.press("*", "=body_mass_g>4,000", "enter", "g", "=species, year", "enter", "%", "O")
        await b.press("V", "=mean bill_l", "enter", "D", "l", "D", "y")
        words, before = shlex.split(b.app.clipboard), b.browser.state
    started = launched(words, monkeypatch)
    state = started.state
    assert (state.place.terms, state.axes, state.grid) == (before.place.terms, before.axes, before.grid)
    assert (state.target.name, started.focus.title) == ("body_mass_g>4000", "Grid")
    assert state.grid.share and state.grid.sort and len(state.grid.difference) == 2


async def test_copying_as_sql_and_pandas():
    async with browsing(PENGUINS, "not Adelie, body_mass_g<4000") as b:
        card = b.browser.state.space.card
        await b.press("Y", "enter")
        with closing(sqlite3.connect(":memory:")) as database:
            FRAME.to_sql("t", database)
            assert database.execute(f"SELECT COUNT(*) FROM t {b.app.clipboard}").fetchone() == (card,)
        await b.press("Y", "=pandas", "enter")
        assert len(eval(b.app.clipboard, {"df": FRAME})) == card


async def test_axes_may_have_only_spaces_between():
    async with browsing(PENGUINS, "Gentoo") as b:
        await b.press("g")
        assert b.where("sex")[1] < b.where("species")[1]  # which has one value here
        assert "rows by sex × year" in await b.press("=sex year", "enter")


async def test_the_title_names_the_highest_cell():
    means = FRAME.groupby(["species", "year"]).body_mass_g.mean()
    async with browsing(PENGUINS) as b:
        assert "highest" not in await b.press("g", "=species, year", "enter")
        await b.press("v", "=mean body", "enter")
        assert "highest: {} × {} ({:,.0f})".format(*means.idxmax(), means.max()) in b.text
        assert "highest" not in await b.press("v", "=distinct sex", "enter")  # all cells tie
