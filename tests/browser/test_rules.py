"""The Rules tab, by keys."""

import json
import random

import ersm
from tests.browser.driver import browsing
from tests.conftest import BOOKS, PENGUINS


async def test_a_rule_leads_to_its_rows_and_to_its_exceptions():
    async with browsing(PENGUINS, size=(100, 30)) as b:
        await b.press("7")
        assert b.line("▸").startswith("▸if species=Gentoo, then flipper_length_mm=200..235 123 99.1% ×2.2 1")
        assert "1 of 344" in await b.press("!") and "[2 Resources]" in b.text
        assert b.query == "species=Gentoo, !flipper_length_mm=200..235"
        assert "123 of 344" in await b.press("u", "7", "enter")
        assert "no row breaks" in await b.press("u", "7", "j", "!")


async def test_rules_are_among_the_current_space():
    expected = ersm.open(PENGUINS).rules("!Gentoo").digest().rules[0]
    async with browsing(PENGUINS, "!Gentoo", size=(160, 30)) as b:
        await b.press("7", "z")
        assert f"{expected.sentence} {expected.card}" in b.line("▸")
        assert f"{expected.card} of 344" in await b.press("enter")


async def test_a_long_sentence_keeps_its_conclusion_and_figures():
    async with browsing(PENGUINS, size=(50, 24)) as b:
        await b.press("7")
        assert "then flipper_length_mm=200..235" in b.text and "123 99.1% ×2.2 1" in b.line("99.1%")


async def test_what_leads_to_a_concept():
    async with browsing(PENGUINS, size=(100, 40)) as b:
        screen = await b.press("7", "j", "R", "enter")
        assert "What leads to species=Adelie" in screen
        assert screen.count(" then ") == screen.count("then species=Adelie") > 3
        assert "at least 10%" in await b.press("+")
        assert "Rules that hold at least 90%" in await b.press("escape")
        assert "at least 80%" in await b.press("-")


async def test_more_rules_and_their_export(tmp_path):
    async with browsing(PENGUINS) as b:
        await b.press("7")
        first = len(b.browser.tab.pane.listing)
        await b.press("G", "enter")
        assert len(b.browser.tab.pane.listing) > first + 50 and b.browser.tab.pane.cursor == first - 1
        await b.press("x", "=rules", "enter", "ctrl+u", f"={tmp_path / 'r.json'}", "enter")
    assert len(json.loads((tmp_path / "r.json").read_text())) == len(ersm.open(PENGUINS).rules())


async def test_a_column_rule_opens_on_its_offending_values(tmp_path):
    rows = [f"{at},P{at % 6},{['Ely', 'Rye', '[/x]'][at % 3]}" for at in range(60)]
    (path := tmp_path / "t.csv").write_text("\n".join(["id,postcode,city", *rows, '60,P1,"Ryde, IoW"']))
    async with browsing(path) as b:
        assert "postcode determines city, but for 1 value" in await b.press("7", "=", "=columns", "enter")
        assert "P1 has Rye (10) and Ryde, IoW (1)" in await b.press("enter")
        assert "11 of 61" in await b.press("j", "enter")
        assert "1 of 61" in await b.press("u", "7", "!") and b.query == 'postcode=P1, city="Ryde, IoW"'


async def test_the_basis_and_an_empty_space():
    async with browsing(BOOKS) as b:
        assert "all rows have book and topic" in await b.press("7", "=", "=basis", "enter")
        assert "No rows, so no rules" in await b.press("/", "=fiction, !fiction", "enter", "7")


async def test_what_leads_to_a_concept_that_is_typed():
    async with browsing(PENGUINS) as b:
        assert "Nothing matches" in await b.press("7", "R", "=zzzz", "enter")
        assert "What leads to island=Dream" in await b.press("ctrl+u", "=drea", "enter")
        assert "What leads to species," in await b.press("1", "R")


async def test_a_search_that_gave_up_does_not_say_that_no_rule_holds(monkeypatch, tmp_path):
    rng = random.Random(0)
    rows = "".join(",".join(rng.choice("xyz") for _ in range(12)) + "\n" for _ in range(3000))
    (tmp_path / "t.csv").write_text(",".join("abcdefghijkl") + "\n" + rows)
    monkeypatch.setattr("ersm.rules.strongest._FIRST_SCREEN_SHARE", 1e-6)
    async with browsing(tmp_path / "t.csv", size=(160, 30)) as b:
        assert "A quick search found no rule" in await b.press("7") and "No rule holds" not in b.text
        assert "No rule holds" in await b.press("enter")
