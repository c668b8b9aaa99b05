"""Every feature in the browser, from its keys to its lines, as the rows, the values and the columns grow tenfold."""

import asyncio
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

import ersm
from benchmarks.features import HEADING, SIZES, SPACE, write_table
from benchmarks.measure import table
from ersm.core.cancel import Cancellation
from tests.browser.driver import Driver, browsing


class Use(NamedTuple):
    """It starts where the one before ended. `=text` types a text."""

    before: list[str]
    keys: list[str]
    shows: str


class Timing(NamedTuple):
    seconds: float
    frozen: float  # the longest time in which no key could be read, and nothing painted
    deaf: float  # the longest time in which the work did not look whether it was cancelled


USES = {
    "completion": Use(["/"], ["=v2"], "tags=v2"),
    "a step": Use(["escape"], ["/", f"={SPACE}", "enter"], "− b=v1"),
    "a step in a scope": Use([], ["/", "=price>20, !c=v2", "enter"], "− price>20"),
    "exact neighbours": Use(["u"], ["n"], "Successors"),
    "expand, shrink and maxsim": Use(["n"], ["e", "s", "m"], "maxsim:"),
    "resources, to the end": Use(["escape"], ["2", "G"], "S similar"),
    "similar": Use([], ["S"], "difference"),
    "views": Use(["escape"], ["3"], "Closed view"),
    "map": Use([], ["5"], "Wider above"),
    "compare": Use(["1"], ["C"], "B: all others"),
    "grid of three axes": Use(["escape", "0", "4", "g"], ["=c, day, tags", "enter"], "slice 1 of"),
    "grid of medians": Use(["v"], ["=median(price)", "enter"], "median"),
    "a target in every facet": Use(["1", "*"], ["=price", "enter"], "diff"),
    "findings": Use([], ["6"], "d lowest"),
    "rules": Use([], ["7"], "= list"),
    "hiding a column": Use(["1", "E", "=f", "enter"], ["=hide", "enter"], "hidden"),
}


async def timing(driver: Driver, use: Use) -> Timing:
    await driver.press(*use.before)
    turns = [time.perf_counter()]
    checks = turns.copy()

    def is_done() -> bool:
        turns.append(time.perf_counter())
        return not (driver.app.has_input or driver.app.worker.busy_for)

    def noting(cancellation: Cancellation, name: str) -> Any:
        if name == "cancelled":
            checks.append(time.perf_counter())
        return object.__getattribute__(cancellation, name)

    with patch("ersm_tui.app._HOLD_KEYS_FOR", 60), patch.object(Cancellation, "__getattribute__", noting):
        driver.send(*use.keys)
        await driver.until(is_done)
    assert use.shows in await driver.press() and not driver.browser.pane.problem, driver.text
    return Timing(turns[-1] - turns[0], np.diff(turns).max(), np.diff([*checks, turns[-1]]).max())


async def timings(source: Path, uses: dict[str, Use], **options: Any) -> dict[str, Timing]:
    async with browsing(source, size=(160, 48), **options) as driver:
        return {name: await timing(driver, use) for name, use in uses.items()}


def main() -> None:
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for number, size in enumerate(SIZES):
            csv, index = Path(folder) / f"{number}.csv", Path(folder) / f"{number}.idx"
            write_table(csv, *size)
            ersm.build(csv, weight="size").save(index)
            columns.append([asyncio.run(timings(index, USES)), asyncio.run(timings(csv, USES, weight="size"))])

    def row(name: str, figure: Any) -> list[str]:
        return [name, *("; ".join(f"{1000 * figure(found):,.0f}" for found in column) for column in columns)]

    rows = [row(name, lambda found, name=name: found[name].seconds) for name in USES]
    rows.append(row("longest freeze", lambda found: max(each.frozen for each in found.values())))
    rows.append(row("longest wait for Esc", lambda found: max(each.deaf for each in found.values())))
    table(f"Milliseconds: index; CSV | {HEADING}", rows)
