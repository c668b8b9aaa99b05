"""What is typed is what runs."""

import pytest

import ersm
from tests.browser.driver import browsing
from tests.conftest import PENGUINS


async def test_enter_gives_what_the_command_line_gives():
    cards = {
        "not Adelie": 192,
        "body_mass_g>5,000": 61,
        "island=='Dream'": 124,
        "Adelie and Dream": 56,
        "Gentoo or Chinstrap": 192,
        "island in (Dream, Torgersen)": 176,
        "male": 168,
        "!male": 176,
    }
    async with browsing(PENGUINS) as b:
        for text, card in cards.items():
            assert f" {card} of 344" in await b.press("0", "/", f"={text}", "enter"), text
            assert ersm.open(PENGUINS).search(text).card == card


@pytest.mark.parametrize(
    "text", ["island=Deception", "gentu", "not adel", "bill_length_mm>bill_depth_mm", "island=", "island=ream", "year>"]
)
async def test_anything_else_stays_in_the_bar_with_its_error(text):
    async with browsing(PENGUINS) as b:
        await b.press("/", f"={text}", "enter")
        assert b.query == "" and b.browser.prompt.text == text and b.browser.message[1] == "problem"


async def test_enter_finishes_part_of_a_name_or_takes_the_row_moved_to():
    async with browsing(PENGUINS) as b:
        for keys, query in [
            (["=torg"], "island=Torgersen"),
            (["=strap"], "species=Chinstrap"),
            (["=island=dr"], "island=Dream"),
            (["=gentu", "down"], "species=Gentoo"),
        ]:
            await b.press("0", "/", *keys, "enter")
            assert b.query == query


async def test_an_ambiguous_or_absent_value_is_not_guessed(tmp_path):
    rows = "".join(f"{'Yes' if n % 2 else 'No'},{'Yes' if n % 3 else 'No'},film number {n}\n" for n in range(200))
    (tmp_path / "t.csv").write_text("seen,liked,title\n" + rows)
    async with browsing(tmp_path / "t.csv", facets="seen,liked") as b:
        assert "ambiguous" in await b.press("/", "=Yes", "enter") and b.query == ""
        screen = await b.press("ctrl+u", "=title=film numbr 17", "enter")
        assert " 0 of 200" in screen and "film number 17" in screen
