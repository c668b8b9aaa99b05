"""Wide tables, each beside a yardstick of its own: copied columns, narrowing to one row, and the first screen."""

import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import ersm
from benchmarks import wide_tables
from benchmarks.measure import best_of, load_kernel, python, table, timed, times
from tests.terminal import Terminal


def copies_rows(folder: Path) -> Iterator[list[object]]:
    paths = [wide_tables.write(folder, "copies", 5_000, columns) for columns in (200, 10)]
    for min_card in ("auto", 1):
        assert ersm.build(paths[0], min_card).size == ersm.build(paths[1], min_card).size
        commands = (["-m", "ersm", "build", path, "--min-card", min_card, "-o", folder / "l.idx"] for path in paths)
        for name, builds in {
            f"`ersm.build` at {min_card}": [partial(ersm.build, path, min_card) for path in paths],
            f"`ersm build` at {min_card}": [python(*command) for command in commands],
        }.items():
            many, few = best_of(3, *builds)
            yield [f"{paths[0].stem}: {name}", many, "its 10 distinct columns", few, times(many / few)]


def narrowing_row(folder: Path) -> list[object]:
    path = wide_tables.write(folder, "survey", 50_000, 300)
    ersm.open(path)  # so that no import is timed
    lattice, opening = timed(partial(ersm.open, path))
    terms = [f"{column}={value}" for column, value in lattice.root.top(1)[0].cells.items()][:20]

    def narrow() -> None:
        space = lattice.search(terms)
        assert space.card == 1 and len(space.predecessors[:20]) == 20 and not space.successors

    _, narrowing = timed(narrow)
    return [f"{path.stem}: narrowing to one row", narrowing, "opening it", opening, times(narrowing / opening)]


def first_screen_row(folder: Path, kind: str, rows: int, columns: int) -> list[object]:
    path = wide_tables.write(folder, kind, rows, columns)
    (reading,) = best_of(2, python("-c", "import ersm, sys; ersm.open(sys.argv[1])", path))
    screens = []
    for _ in range(2):
        with Terminal([sys.executable, "-m", "ersm_tui", path], (160, 48)) as terminal:
            screens.append(terminal.wait_for(f"{rows:,} of {rows:,}", "Narrower"))
    return [
        f"{path.stem}: first screen",
        min(screens),
        "a process that reads it",
        reading,
        times(min(screens) / reading),
    ]


def wide_rows(folder: Path) -> Iterator[list[object]]:
    yield from copies_rows(folder)
    yield narrowing_row(folder)
    yield first_screen_row(folder, "onehot", 10_000, 2_000)
    yield first_screen_row(folder, "copies", 5_000, 2_000)


def main() -> None:
    load_kernel()
    with tempfile.TemporaryDirectory() as folder:
        table("Work | s | Against | s | Cost", wide_rows(Path(folder)))
