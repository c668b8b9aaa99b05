"""What a target costs in the browser, in a real terminal: for a step, and until the first findings show."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas

from benchmarks.browser import BROWSER, SIZE, STEPS, medians
from benchmarks.measure import FLIGHTS, load_kernel, python, table, timed, times
from tests.terminal import Terminal

RUNS = 3
_QUIET = 0.3


def headlines(flights: pandas.DataFrame) -> dict[str | None, list[str]]:
    """For each target, what the screen must say after each step."""
    found: dict[str | None, list[str]] = {None: [], "arr_delay>15": [], "arr_delay": []}
    for column, value, _ in STEPS:
        flights = flights[flights[column] == value]
        delays = flights.arr_delay.dropna()
        found[None].append("")
        found["arr_delay>15"].append(f"{(delays > 15).mean():.0%} here")
        found["arr_delay"].append(f"{delays.mean():.3g} here")
    return found


def steps(source: Path, target: str | None, expected: list[str]) -> list[float]:
    with Terminal([*BROWSER, source, *(["--target", target] if target else [])], SIZE) as terminal:
        terminal.wait_for("336,776 of 336,776", "Narrower", "▹ tailnum")
        seconds = []
        for (column, value, card), headline in zip(STEPS, expected, strict=True):
            terminal.settle(_QUIET)
            terminal.send(f"/{column}={value}\r")
            seconds.append(terminal.wait_for(f"{card:,} of 336,776", "Wider", "▹ tailnum", headline))
    return seconds


def step_rows(csv: Path, index: Path) -> Iterator[list[object]]:
    expected = headlines(pandas.read_csv(csv))
    for name, source in (("CSV", csv), ("index", index)):
        runs = [[steps(source, target, texts) for target, texts in expected.items()] for _ in range(RUNS)]
        plain, rate, mean = (medians(list(by_run)) for by_run in zip(*runs, strict=True))
        for (column, value, _), without, *ours in zip(STEPS, plain, rate, mean, strict=True):
            yield [f"{name}, + {column}={value}", without, *ours, times(max(ours) / without)]


def first_findings(csv: Path) -> float:
    """Seconds from the key that opens the tab."""
    with Terminal([*BROWSER, csv, "--target", "arr_delay"], SIZE) as terminal:
        terminal.wait_for("6.9 overall", "▹ tailnum")
        terminal.settle(_QUIET)
        terminal.send("6")
        return terminal.wait_for("Where it is highest", "▸ dep_delay")


def main() -> None:
    load_kernel()
    with tempfile.TemporaryDirectory() as folder:
        csv, index = Path(folder, "flights.csv"), Path(folder, "flights.idx")
        csv.write_bytes(gzip.decompress(FLIGHTS.read_bytes()))
        build = timed(python("-m", "ersm", "build", csv, "-o", index))[1]
        table("Flights | No target, s | A rate, s | A mean, s | Cost, at most", step_rows(csv, index))
        first = median(first_findings(csv) for _ in range(RUNS))
        table("First findings on screen, s | ersm build, s | Share", [[first, build, times(first / build)]])
