"""Default builds: beside that of flights, beside one at the threshold that `auto` chose, and their longest silence."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import ersm
from benchmarks import wide_tables
from benchmarks.measure import DATA, Work, best_of, load_kernel, table, times
from benchmarks.mining import TAGGED, WORKLOADS
from ersm.core.progress import reporting_to

WIDE = [("numeric", 10_000, 500), ("copies", 5_000, 2_000), ("survey", 30_000, 220)]


def longest_silence(work: Work) -> float:
    moments = [time.perf_counter()]
    with reporting_to(lambda task, fraction: moments.append(time.perf_counter())):
        work()
    return float(np.diff([*moments, time.perf_counter()]).max())


def build_rows(folder: Path) -> Iterator[list[object]]:
    sources: dict[str, tuple[Path, dict[str, Any]]] = {"flights": (TAGGED["flights"][0], {})}
    sources |= {path.stem: (path, {}) for path in (wide_tables.write(folder, *shape) for shape in WIDE)}
    sources |= {name: (path, options) for name, (path, _, options) in TAGGED.items()}
    sources |= {name: (DATA / f"fimi/{name}.dat", {}) for name, _ in WORKLOADS}
    flights = 0.0
    for name, (path, options) in sources.items():
        build = partial(ersm.build, path, **options)
        lattice = build()
        assert build(lattice.min_card).size == lattice.size
        auto, direct = best_of(2 if "×" in name else 5, build, partial(build, lattice.min_card))
        flights = flights or auto
        yield [
            name,
            lattice.min_card,
            auto,
            times(auto / flights),
            direct,
            times(auto / direct),
            longest_silence(build),
        ]


def main() -> None:
    load_kernel()
    with tempfile.TemporaryDirectory() as folder:
        heading = "Data | Chosen | Default build, s | Of flights' | At that min_card, s | Cost of `auto` | Silence, s"
        table(heading, build_rows(Path(folder)))
