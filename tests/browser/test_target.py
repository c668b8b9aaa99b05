"""The target: naming it, and its figures in every list, against pandas."""

import shutil
from types import SimpleNamespace

import pandas as pd
import pytest

import ersm
from ersm_tui.content.target import brief_text
from tests.browser.driver import browsing
from tests.conftest import PENGUINS

BIRDS = pd.read_csv(PENGUINS)
SEXED = BIRDS.dropna(subset="sex")


def styles_of(browser, text):
    return [segment.style for strip in browser.strips for segment in strip if text in segment.text]


async def test_a_typed_target_shows_here_and_overall():
    async with browsing(PENGUINS, "body_mass_g>5000") as browser:
        await browser.press("*", "=sex=male", "enter")
        heavy = SEXED[SEXED.body_mass_g > 5000]
        here, overall = (heavy.sex == "male").mean(), (SEXED.sex == "male").mean()
        assert browser.line("target") == f"target sex=male: {here:.0%} here, {overall:.0%} overall"
        assert "missing in 11 rows" in await browser.press("0")
        assert "target sex" not in await browser.press("*", "enter")


async def test_lists_show_means_and_dim_what_could_be_chance():
    async with browsing(PENGUINS, size=(160, 48)) as browser:
        await browser.press("*", "=body_m", "enter")
        mean, overall = BIRDS[BIRDS.species == "Gentoo"].body_mass_g.mean(), BIRDS.body_mass_g.mean()
        await browser.press("f", "=gentoo", "enter")
        assert browser.line("▸ species=Gentoo").endswith(f"{mean:,.0f} {mean - overall:+.0f}")
        assert not any(style.dim for style in styles_of(browser, "+874"))
        await browser.press("f", "ctrl+u", "=2009", "enter")
        assert [style.dim for style in styles_of(browser, "4,210    +9")] == [True, True]  # one is under the cursor


async def test_one_key_makes_a_value_or_a_column_the_target_and_clears_it():
    async with browsing(PENGUINS) as browser:
        assert "target species=Gentoo: 36% overall" in await browser.press("f", "=gentoo", "enter", "T")
        assert "target species" not in await browser.press("T")
        assert "target mean(body_mass_g): 4,202" in await browser.press("f", "ctrl+u", "=body_mass_g", "enter", "T")
        await browser.press("escape", "home", "T")  # a column of text asks which value
        assert "target species=Adelie: 44% overall" in await browser.press("enter")


async def test_a_space_as_the_target_is_what_it_adds():
    async with browsing(PENGUINS, "Dream") as browser:
        await browser.press("tab")
        while browser.browser.row.card > 100:
            await browser.press("down")
        part = browser.browser.row.space
        await browser.press("T")
        target = browser.browser.state.target
        assert "Dream" not in target.name
        assert target.population(browser.browser.state.space).sum == part.card


async def test_a_bad_target_stays_in_the_prompt_with_its_cause():
    async with browsing(PENGUINS) as browser:
        assert "species=Gentoo" in await browser.press("*", "=gentooo", "enter")
        assert "cannot be a target" in await browser.press("ctrl+u", "=body_mass_g>0", "enter")
        assert browser.browser.prompt and browser.browser.state.target is None


async def test_sorting_by_the_target_and_a_folded_column_s_range():
    by_island = BIRDS.groupby("island").body_mass_g.mean().sort_values()
    async with browsing(PENGUINS, size=(160, 48)) as browser:
        await browser.press("*", "=body_mass_g", "enter", "o", "=lowest", "enter")
        rows = browser.browser.tab.pane.listing.rows.values()
        assert [row.text for row in rows if row.text in by_island] == list(by_island.index)
        columns = [row.text for row in rows if not row.depth]
        assert columns.index("species") < columns.index("sex") < columns.index("year") < columns.index("body_mass_g")

        await browser.click("▾ island")
        low, high = by_island.iloc[0], by_island.iloc[-1]
        assert f"{low:,.0f} in Torgersen to {high:,.0f} in Biscoe" in await browser.press("left")
        assert f"{low:,.0f} to {high:,.0f}" in browser.line("▹ island")

        await browser.press("tab", "o", "=highest", "enter")
        rows = [row for _, row in sorted(browser.browser.panel.pane.listing.rows.items()) if row.space]
        means = [row.space.frame().body_mass_g.mean() for row in rows[:3]]
        assert means == sorted(means, reverse=True) and means[0] > 5000
        assert not any(row.text.startswith("+ body_mass_g") for row in rows[:10])
        await browser.press("*", "enter")
        assert browser.browser.state.order == browser.browser.state.facets.order == "default"


async def test_the_target_survives_reading_again_or_is_reported_lost(tmp_path):
    path = shutil.copy(PENGUINS, tmp_path)
    async with browsing(path) as browser:
        await browser.press("*", "=gentoo", "enter")
        BIRDS[BIRDS.species != "Adelie"].to_csv(path, index=False)
        assert "target species=Gentoo: 65% overall" in await browser.press("r")
        BIRDS[BIRDS.species != "Gentoo"].to_csv(path, index=False)
        assert "the target species=Gentoo" in await browser.press("r")
        assert browser.browser.state.target is None


async def test_the_target_keeps_its_meaning_when_its_column_changes(tmp_path):
    drinks = ["tea/milk", "tea", "milk/jam", "jam"] * 15
    pd.DataFrame({"with": drinks, "size": range(60)}).to_csv(path := tmp_path / "t.csv", index=False)
    async with browsing(path, read_as="with: {separator: /}") as browser:
        assert "target with=tea: 50%" in await browser.press("*", "=with=tea", "enter")
        assert "target with~tea: 50%" in await browser.press("E", "=with", "enter", "=facet", "enter")
        assert "target with=tea: 25%" in await browser.press("*", "=with=tea", "enter")
        assert "the target with=tea" in await browser.press("E", "=with", "enter", "=list", "enter", "=/", "enter")
        assert browser.browser.state.target is None
        await browser.press("*", "=size", "enter")
        assert "target mean(size): 29.5" in await browser.press(
            "E", "=size", "enter", "=ranges", "enter", "=30", "enter"
        )


def test_effects_of_any_spaces_agree_with_pandas():
    lattice = ersm.open(PENGUINS)
    target, here = lattice.target("body_mass_g"), lattice.search("Biscoe")
    on_biscoe = BIRDS[BIRDS.island == "Biscoe"]
    cases = {
        "Biscoe, Adelie": ("species == 'Adelie'", on_biscoe),
        "Biscoe, Adelie, male": ("species == 'Adelie' and sex == 'male'", on_biscoe),
        "Biscoe, !male": ("sex != 'male'", on_biscoe),
        "Adelie": ("species == 'Adelie'", BIRDS),
        "Biscoe": ("island == 'Biscoe'", BIRDS),
    }
    effects = target.effects_from(here, [lattice.search(text) for text in cases])
    for effect, (query, whole) in zip(effects, cases.values(), strict=True):
        masses = whole.query(query).body_mass_g
        assert (effect.card, effect.difference) == pytest.approx(
            (masses.count(), masses.mean() - whole.body_mass_g.mean())
        )
    without = target.population(here).without(lattice.schema.finder.exact["sex=male"])
    assert (without.card, without.mean) == pytest.approx((effects[2].card, effects[2].mean))


def test_a_tiny_group_does_not_lead_the_order():
    population = ersm.open(PENGUINS).target("Gentoo").overall
    effects = population.effects([1, 100, 100, 0, 60, 50], [1, 0, 80, 0, 58, 18])
    assert effects.order().tolist() == [4, 2, 0, 5, 1, 3]
    assert effects.order(low=True).tolist() == [1, 5, 0, 2, 4, 3]


@pytest.mark.parametrize(
    ("sd", "number", "signed", "text"),
    [(800, 5076.4, False, "5,076"), (800, -1234, True, "−1.2k"), (800, 123456, False, "123k"), (45, 16, False, "16.0"),
     (45, 0.364, True, "+0.4"), (1e6, 999_700, False, "1000k"), (0.3, 0.12345, True, "+0.12"), (0, 0, False, "0.00"),
     (1e-4, 0.00012, False, "1e-4"), (1e6, -456_000, True, "−456k"), (1e20, 3e20, False, "3e+20")],
)  # fmt: skip
def test_a_mean_fits_five_cells(sd, number, signed, text):
    assert brief_text(SimpleNamespace(is_rate=False, sd=sd), number, signed) == text
