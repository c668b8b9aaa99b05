"""The Findings tab, against the command line and pandas."""

import json
import shlex
import threading

import pandas as pd
import pytest

from ersm.core import limits
from ersm.core.progress import report
from ersm.findings.choosing import Chooser
from ersm_tui.state.ranking import RankSettings
from tests.browser.driver import browsing, launched
from tests.conftest import BOOKS, PENGUINS, run_json

BIRDS = pd.read_csv(PENGUINS)
MASS = "*", "=body_mass_g", "enter", "6"


async def exported(browser, path):
    await browser.press("x", "enter", "ctrl+u", f"={path}", "enter")
    return json.loads(path.read_text())


def ranked(*flags):
    return run_json("rank", PENGUINS, "--target", "body_mass_g", *flags)


async def test_the_groups_that_leave_most_are_two_keys_away(data):
    async with browsing(data / "tables/telco.csv") as browser:
        await browser.press("6", "enter")
        assert browser.line("▸").startswith("▸ InternetService=Fiber optic, tenure<20 1,198 66% 63–69% █")
        assert "66% here, 27% overall" in await browser.press("enter")
        assert "1,198 of 7,043" in browser.text


async def test_a_list_of_names_is_the_likeliest_target():
    async with browsing(BOOKS, list=["1", "5"]) as browser:
        assert "target listed: 33% overall" in await browser.press("6", "enter")


async def test_enter_goes_to_the_group_and_back_returns_to_its_row():
    async with browsing(PENGUINS) as browser:
        await browser.press(*MASS, "down")
        line, finding = browser.line("▸"), ranked()["findings"][1]
        assert f" {finding['card']} {finding['mean']:,.0f} " in line
        await browser.press("enter")
        assert browser.browser.state.space.frame().body_mass_g.mean() == pytest.approx(finding["mean"])
        await browser.press("u")
        assert browser.line("▸") == line


@pytest.mark.parametrize(
    ("keys", "flags"),
    [
        ([], []),
        (["d"], ["--low"]),
        (["o", "=lowest", "enter"], ["--low"]),
        (["f", "=depth", "enter", "1", "enter"], ["--depth", "1"]),
        (["f", "=least", "enter", "=150", "enter"], ["--min-size", "150"]),
        (["up", "enter", "=plain", "enter", "f", "=top", "enter", "4", "enter"], ["--plain", "--top", "4"]),
        (["f", "enter", "=flip", "enter"], ["--ignore", "flipper_length_mm"]),
    ],
)
async def test_each_option_gives_what_its_flag_does(keys, flags, tmp_path):
    async with browsing(PENGUINS) as browser:
        await browser.press(*MASS, *keys)
        assert await exported(browser, tmp_path / "found.json") == ranked(*flags)
        assert browser.browser.state.ranking.arguments() == flags


async def test_the_copied_command_restores_the_findings(monkeypatch):
    async with browsing(PENGUINS, "Biscoe") as browser:
        await browser.press(*MASS, "d", "f", "enter", "=flip", "enter", "f", "=ignore", "enter", "=sex=male", "enter")
        await browser.press("f", "=plain", "enter", "f", "=least", "enter", "=20", "enter", "y")
        words, before = shlex.split(browser.app.clipboard), browser.browser.state
    started = launched(words, monkeypatch)
    assert (started.state.target.name, started.focus.title) == ("mean(body_mass_g)", "Findings")
    assert started.state.ranking == before.ranking
    assert before.ranking == RankSettings(True, min_size=20, ignore=("flipper_length_mm", "sex=male"), plain=True)


async def test_a_bad_number_stays_in_the_prompt():
    async with browsing(PENGUINS) as browser:
        assert "whole number" in await browser.press(*MASS, "f", "=depth", "enter", "0", "enter")
        assert "at most" in await browser.press("ctrl+u", "=99", "enter")
        assert browser.browser.state.ranking.depth == 3


async def test_one_key_ignores_a_column_and_it_can_be_undone():
    async with browsing(PENGUINS) as browser:
        await browser.press("*", "=gentoo", "enter", "6", "f", "=depth", "enter", "1", "enter")
        first = browser.line("▸")
        assert first.startswith("▸ bill_depth_mm")
        await browser.press("X")
        assert "bill_depth" not in browser.text.replace("ignoring bill_depth_mm", "")
        assert "ignoring bill_depth_mm" in await browser.press("r", "down")
        await browser.press("f", "enter")
        assert browser.line("▸") == first


async def test_of_several_columns_it_asks_which_to_ignore():
    async with browsing(PENGUINS) as browser:
        await browser.press("*", "=sex=male", "enter", "6")
        sources = browser.browser.tab.finding.sources
        assert len(set(sources)) > 1
        await browser.press("X", f"={sources[-1]}", "enter")
        assert browser.browser.state.ranking.ignore == sources[-1:]


async def test_those_that_could_be_chance_stand_apart():
    found = run_json("rank", PENGUINS, "--target", "year=2009")["findings"]
    doubtful = sum(finding["could_be_chance"] for finding in found)
    assert doubtful
    async with browsing(PENGUINS, size=(200, 48)) as browser:
        above, below = (await browser.press("*", "=year=2009", "enter", "6")).split("Could be chance")
        assert (above.count("–"), below.count("–")) == (len(found) - doubtful, doubtful)


async def test_a_screen_of_one_column():
    async with browsing(PENGUINS, size=(1, 12)) as browser:
        await browser.press(*MASS)
        assert browser.browser.tab.finding.card == ranked()["findings"][0]["card"]


async def test_a_target_that_does_not_vary_here_says_so():
    async with browsing(PENGUINS) as browser:
        assert "does not vary here" in await browser.press("*", "=gentoo", "enter", "/", "=gentoo", "enter", "6")


async def test_shorter_findings_show_during_the_search_and_stay_when_it_is_cancelled(monkeypatch):
    choose, may_go_on = Chooser.choose, threading.Event()

    def slow(self, depth, least_z):
        while depth == 3 and not may_go_on.wait(0.01):
            report("ranking", 0.25)
        return choose(self, depth, least_z)

    shallow = ", ".join(ranked("--depth", "2")["findings"][0]["view"])
    monkeypatch.setattr(Chooser, "choose", slow)
    async with browsing(PENGUINS) as browser:
        browser.send(*MASS)
        await browser.until(lambda: "up to 2 terms; looking" in browser.text and "25%" in browser.text)
        assert shallow in browser.text
        assert "stopped: cancelled" in await browser.press("escape") and shallow in browser.text
        may_go_on.set()
        assert "These have" not in await browser.press("r")


async def test_past_the_limit_what_was_found_stays_with_the_reason(monkeypatch, tmp_path):
    choose = Chooser.choose

    def limited(self, depth, least_z):
        if depth == 3:
            monkeypatch.setattr(limits, "RANK_STEPS", 0)
        return choose(self, depth, least_z)

    monkeypatch.setattr(Chooser, "choose", limited)
    async with browsing(PENGUINS) as browser:
        await browser.press(*MASS)
        assert "The longer search stopped: ranking would" in browser.text
        assert "findings so far" in await browser.press("x")
        await browser.press("escape")
        assert (await exported(browser, tmp_path / "found.json"))["findings"]


@pytest.mark.parametrize("size", [(80, 24), (44, 30), (20, 8)])
async def test_a_long_finding_is_shown_whole(size, tmp_path):
    names = [f"{word}_of_the_customer_account" for word in ("first", "second", "third")]
    rows = [
        [*("yes" if at >> bit & 1 else "no" for bit in range(3)), "[/x]" if at % 8 == 7 else "ok"] for at in range(400)
    ]
    pd.DataFrame(rows, columns=[*names, "outcome"]).to_csv(tmp_path / "long.csv", index=False)
    async with browsing(tmp_path / "long.csv", size=size) as browser:
        await browser.press("*", "=outcome=ok", "enter", "6", "d", "pagedown")
        assert browser.browser.tab.finding.card > 50
        await browser.press("home", "down")
        assert browser.browser.tab.finding.card == 50
        assert size[0] < 40 or all(f"{name}=yes" in browser.text for name in names)
