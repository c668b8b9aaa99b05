"""Changing a column where it is seen, and bringing an index up to date."""

import sqlite3
from contextlib import closing

import pytest

import ersm
from tests.browser.driver import browsing
from tests.conftest import PENGUINS

ROWS = [(f"f{at}", 1950 + at, ["tea/milk", "tea", "milk/jam"][at % 3], f"{at % 2}.0", at * 7) for at in range(60)]


@pytest.fixture(params=["file", "index", "database"])
def films(request, tmp_path):
    path = tmp_path / "films.csv"
    path.write_text("name,year,with,cut,length\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS))
    if request.param == "index":
        ersm.build(path, 5).save(path := tmp_path / "films.idx")
    elif request.param == "database":
        with closing(sqlite3.connect(path := tmp_path / "films.db")) as database, database:
            database.execute('CREATE TABLE t (name, year, "with", cut, length)')
            database.executemany("INSERT INTO t VALUES (?, ?, ?, ?, ?)", ROWS)
    return path


async def change(browser, column, how, *answer):
    return await browser.press("E", f"={column}", "enter", f"={how}", "enter", *answer)


async def test_each_change_keeps_the_selection_and_can_be_saved(films, tmp_path):
    async with browsing(films, "year=1960s") as browser:

        def names():
            assert browser.browser.state.space.card == 10
            return browser.browser.state.lattice.schema.names

        assert "with: text, a facet of list members" in await change(browser, "with", "list", "=/", "enter")
        assert "with=milk" in names()
        await change(browser, "length", "ranges", "=100, 1,000", "enter")
        assert names()[-2:] == ["length=..100", "length=100..1000"]
        await change(browser, "name", "facet")
        assert "name=f3" in names()
        await change(browser, "cut", "text")
        assert "cut=1.0" in names()
        await change(browser, "year", "shown")
        assert "year" not in names() and browser.query == "year=1960..1970"
        await change(browser, "cut", "hide")
        assert "cut" not in browser.browser.state.space.top(1)[0].cells

        assert "give --config" in await browser.press("K", "ctrl+u", f"={tmp_path}/c.yaml", "enter")
        with ersm.open(films, config=tmp_path / "c.yaml") as reopened:
            assert reopened.schema.names == names()
        await change(browser, "cut", "reset")
        assert "cut=1" in names()


async def test_a_term_that_would_select_other_rows_is_dropped_by_name(films):
    async with browsing(films, "cut=1, length=..100", read_as="with: {separator: /}") as browser:
        await browser.press("/", "=with=tea", "enter")
        card = browser.browser.state.space.card
        await change(browser, "with", "facet")
        assert "with~tea" in browser.query and browser.browser.state.space.card == card
        assert "same rows now: cut=1" in await change(browser, "cut", "hide")


async def test_a_change_that_fails_leaves_everything(films):
    async with browsing(films) as browser:
        before = browser.browser.source, browser.browser.state
        assert "must be numbers" in await change(browser, "length", "ranges", "=ten", "enter")
        assert (browser.browser.source, browser.browser.state) == before


async def test_the_column_under_the_cursor_comes_first():
    async with browsing(PENGUINS) as browser:
        await browser.press("2", "right", "right", "E")
        assert "bill_length_mm" in browser.line("▸")


async def test_an_old_index_says_so_and_is_updated(tmp_path):
    lines = PENGUINS.read_text().splitlines(keepends=True)
    (path := tmp_path / "birds.csv").write_text("".join(lines[:-74]))
    ersm.build(path, 20).save(index := tmp_path / "birds.idx")
    term = next(name for name in ersm.open(index).schema.names if name.startswith("body_mass_g="))
    async with browsing(index) as browser:
        assert "older" not in browser.text
    path.write_text("".join(lines))
    async with browsing(index, term) as browser:
        assert "older than birds.csv; r updates it" in browser.text
        assert "pdated" in await browser.press("r")
        assert "of 344" in browser.text and browser.query == term and browser.browser.state.place.asked
    assert ersm.open(index).root.card == 344
