"""The comparison page, against pandas and the command line."""

import json

import pandas as pd
import pytest

from tests.browser.driver import browsing
from tests.conftest import PENGUINS, run_json

BIRDS = pd.read_csv(PENGUINS)
ROOMY = 120, 60


def marking(text):
    return "0", "/", f"={text}", "enter", ".", "0"


async def test_with_no_mark_it_is_this_space_against_the_rest():
    is_adelie = BIRDS.species == "Adelie"
    shares = (BIRDS.island == "Biscoe").groupby(is_adelie).mean()
    masses = BIRDS.body_mass_g.groupby(is_adelie).mean()
    async with browsing(PENGUINS, "Adelie", size=ROOMY) as browser:
        await browser.press("C")
        assert browser.line("B: ") == "B: all others 192 rows"
        assert browser.line("island=Torgersen").endswith("only A")
        assert "species=Gentoo" not in browser.text
        words = [word for word in browser.line("island=Biscoe").split() if word.isascii() or "×" in word]
        assert words[1:] == [f"{shares[True]:.0%}", f"{shares[False]:.0%}", f"×{shares[False] / shares[True]:.1f}"]
        assert f" {masses[True]:,.0f} " in browser.line("body_mass_g  ")
        assert browser.line("body_mass_g  ").endswith(f"−{masses[False] - masses[True]:,.0f}")


@pytest.mark.parametrize(
    ("marks", "here", "a", "b"),
    [
        ([], "Adelie, male", "adelie & male", "~(adelie & male)"),
        (["Adelie"], "Gentoo", "adelie", "gentoo"),
        (["Adelie"], "Adelie", "adelie", "~adelie"),
        (["Adelie"], "", "adelie", "~adelie"),
        (["Adelie"], "Biscoe", "adelie & ~biscoe", "biscoe & ~adelie"),
        (["Gentoo"], "Biscoe", "gentoo", "biscoe & ~gentoo"),
        (["Biscoe"], "Gentoo", "biscoe & ~gentoo", "gentoo"),
        (
            ["Adelie|Gentoo, !male", "body_mass_g>4000"],
            "Dream",
            "(adelie | gentoo) & ~male & ~heavy",
            "heavy & ~((adelie | gentoo) & ~male)",
        ),
    ],
)
async def test_the_sides_and_the_rows_that_they_lead_to(marks, here, a, b):
    facts = pd.DataFrame(
        {
            "adelie": BIRDS.species == "Adelie",
            "gentoo": BIRDS.species == "Gentoo",
            "male": BIRDS.sex == "male",
            "biscoe": BIRDS.island == "Biscoe",
            "heavy": BIRDS.body_mass_g > 4000,
        }
    )
    async with browsing(PENGUINS) as browser:
        await browser.press(
            *(key for mark in marks for key in marking(mark)), "/", f"={here}" if here else "end", "enter"
        )
        for key, side in (("a", a), ("b", b)):
            await browser.press("C")
            page = browser.browser.page
            assert getattr(page.contrast.comparison, key).card == facts.eval(side).sum()
            concept = page.contrast.by_name[page.pane.row.text]
            await browser.press(key)
            assert browser.browser.page is None and browser.browser.state.space.card == getattr(concept, key)
            await browser.press("u")


async def test_enter_goes_to_the_side_that_has_more():
    async with browsing(PENGUINS, "Gentoo", size=ROOMY) as browser:
        await browser.press("C")
        assert "124 of 344" in await browser.click("island=Dream", times=2)
        assert browser.query == "!species=Gentoo, island=Dream"


async def test_folds_open_and_close():
    async with browsing(PENGUINS, "Adelie", size=ROOMY) as browser:
        await browser.press("C")
        assert "sex=" not in browser.text
        await browser.click("related")
        before = browser.browser.row
        await browser.press("right", "down")
        assert browser.browser.row.depth == 1
        assert browser.browser.row.text.split("=")[0] == before.text.split("=")[0]
        await browser.press("up", "left", "down")
        assert browser.browser.row.depth == 0
        assert "sex=" in await browser.press("end", "enter")


async def test_every_section_starts_on_a_small_screen():
    async with browsing(PENGUINS, "Adelie") as browser:
        text = await browser.press("C")
        assert all(title in text for title in ("More common in A", "More common in B", "Means", "Could be chance"))


async def test_the_export_is_the_command_s(tmp_path):
    async with browsing(PENGUINS) as browser:
        await browser.press(*marking("Adelie"), "/", "=chinstrap", "enter", "C")
        await browser.press("x", "enter", "ctrl+u", f"={tmp_path / 'out.json'}", "enter")
        assert json.loads((tmp_path / "out.json").read_text()) == run_json("compare", PENGUINS, "Adelie", "Chinstrap")


async def test_at_the_root_it_takes_the_row_under_the_cursor_and_refuses_three_marks():
    async with browsing(PENGUINS) as browser:
        assert "nothing to compare all rows with" in await browser.press("2", "C")
        assert "A: species=Gentoo" in await browser.press("1", "f", "=gentoo", "enter", "C")
        assert "at most two" in await browser.press(*marking("Adelie"), *marking("Dream"), *marking("male"), "C")


@pytest.mark.parametrize(
    ("word", "command"), [("enrichment", "compare"), ("t-test", "compare"), ("drivers", "findings")]
)
async def test_the_palette_knows_other_words(word, command):
    async with browsing(PENGUINS) as browser:
        await browser.press(":", f"={word}")
        assert browser.line("▸").startswith(f"▸ {command} ")


async def test_b_can_be_typed():
    async with browsing(PENGUINS, "Adelie") as browser:
        assert "v choose B" in await browser.press("C")
        await browser.press("v", "=gent", "enter")
        assert browser.line("B: ") == f"B: species=Gentoo {(BIRDS.species == 'Gentoo').sum()} rows"
        await browser.press("v", "=Dream", "enter", "v", "=Chinstrap", "enter")  # Dream takes some rows out of A
        assert browser.line("A: ").endswith(f"A: species=Adelie {(BIRDS.species == 'Adelie').sum()} rows")
        assert "no concept" in await browser.press("v", "=zzzz", "enter")
        assert "B: species=Chinstrap" in await browser.press("escape")
        assert "B: all others" in await browser.press("v", "enter")
        assert browser.query == "species=Adelie"
