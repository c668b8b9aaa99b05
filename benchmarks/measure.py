"""Timing, memory and tables."""

import gc
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import ersm
from ersm.mining.runner import Runner

T = TypeVar("T")
Work = Callable[[], object]

DATA = Path(os.environ.get("ERSM_DATA", Path(__file__).parent.parent.parent / "shared" / "data"))
FLIGHTS = DATA / "tables/nycflights13.csv.gz"
CHESS = DATA / "fimi/chess.dat"


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def best_of(runs: int, *works: Work) -> list[float]:
    """The fastest run of each. They take turns, so that noise meets them alike."""
    gc.collect()
    rounds = [[timed(work)[1] for work in works] for _ in range(runs)]
    return list(map(min, zip(*rounds, strict=True)))


def python(*arguments: object, **keywords: Any) -> Work:
    return partial(subprocess.run, [sys.executable, *map(str, arguments)], capture_output=True, check=True, **keywords)


def in_new_process(work: Callable[..., T], *arguments: object, patience: float | None = None) -> T:
    """Raises `multiprocessing.TimeoutError` when patience runs out."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply_async(work, arguments).get(patience)


def peak_megabytes() -> float:
    """Unlike getrusage, this leaves out the parent's peak. Linux only."""
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def extra_megabytes(work: Work) -> float:
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    at_rest = peak_megabytes()
    work()
    return peak_megabytes() - at_rest


def load_kernel() -> None:
    """So that no timing includes compiling the miner, or loading it."""
    Runner(print).expect(1 << 40)
    ersm.build(CHESS, 2600)  # a small one, which leaves no freed memory for a later one to use unseen


def integer_rows(path: Path) -> list[list[int]]:
    return [list(map(int, line.split())) for line in path.read_text().splitlines()]


def table(heading: str, rows: Iterable[Iterable[object]]) -> None:
    """Floats get three significant digits, and integers separators."""

    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return f"{value:,}" if isinstance(value, int) else str(value)

    print(f"\n| {heading} |\n" + "| --- " * (heading.count("|") + 1) + "|")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


def times(ratio: float) -> str:
    return f"{ratio:,.{0 if ratio >= 10 else 1 if ratio >= 1 else 2 if ratio >= 0.1 else 3}f}×"
