"""Every feature by itself: on a large lattice, and as the rows, the values and the columns grow tenfold."""

import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pandas

import ersm
from benchmarks.measure import CHESS, Work, best_of, python, table, timed, times
from ersm_tui.content.completion import Completer

ROWS, VALUES, CATEGORIES = 50_000, 30, 6
SIZES = [
    (ROWS, VALUES, CATEGORIES),
    (10 * ROWS, VALUES, CATEGORIES),
    (ROWS, 10 * VALUES, CATEGORIES),
    (ROWS, VALUES, 10 * CATEGORIES),
]
HEADING = f"{ROWS:,} rows | " + " | ".join(f"Ten times the {what}" for what in ("rows", "values", "categories"))
SPACE = "a=v1, b=v1"


def step(lattice: ersm.Lattice, view: object) -> object:
    space = lattice.search(view)
    return space.predecessors[:], space.successors[:], space.top(20)


def random_views(lattice: ersm.Lattice) -> list[tuple[str, ...]]:
    spaces = lattice.spaces()
    return [space.closed_view for space in spaces.at(np.array(random.Random(0).sample(range(len(spaces)), 20)))]


def large_lattice_rows(folder: Path) -> Iterator[list[object]]:
    steps = []
    for min_card in (2557, 1279):
        ersm.build(CHESS, min_card).save(folder / "chess.idx")
        lattice = ersm.open(folder / "chess.idx")
        views = random_views(ersm.open(folder / "chess.idx"))
        steps.append(median(timed(partial(step, lattice, view))[1] for view in views))
    yield ["a step, median", steps[1], "a step among 5,084 spaces", steps[0], times(steps[1] / steps[0])]
    (building,) = best_of(3, lambda: ersm.build(CHESS, 1279))
    highest = [space.closed_view for space in lattice.neighbourhood(lattice.root)]  # random spaces lie near the bottom
    for operation in (lattice.expand, lattice.shrink, lattice.maxsim):
        slowest = max(best_of(2, *(partial(operation, lattice.search(view), 0.2) for view in [*views, *highest])))
        yield [f"{operation.__name__} at δ 0.2, slowest", slowest, "building", building, times(slowest / building)]


def write_table(path: Path, rows: int, values: int, categories: int) -> None:
    """Skewed categories, a number, a date, a list and a weight."""
    generator = np.random.default_rng(0)

    def words() -> pandas.Series:
        return "v" + pandas.Series(generator.zipf(1.6, rows) % values).astype(str)

    names = [*"abcdef", *(f"g{at}" for at in range(categories - 6))]
    columns = {name: words() for name in names} | {
        "price": generator.lognormal(3, 1, rows).round(2),
        "day": np.datetime64("2020-01-01") + generator.integers(12 * values, size=rows),
        "tags": words() + "|" + words() + "|" + words(),
        "size": generator.integers(1, 100, rows),
    }
    pandas.DataFrame(columns).to_csv(path, index=False)


def exported(lattice: ersm.Lattice, format: str) -> None:
    with open(os.devnull, "w") as nowhere:
        ersm.export(lattice, nowhere, format, lattice.search(SPACE), 2)


USES: dict[str, Callable[[ersm.Lattice], object]] = {
    "a step": lambda lattice: step(lattice, SPACE),
    "a step in a scope": lambda lattice: step(lattice, f"{SPACE}, price>20, !c=v2"),
    "irreducible views": lambda lattice: lattice.search(SPACE).irreducible_views,
    "completion": lambda lattice: list(Completer(lattice).suggestions(f"{SPACE}, v2")),
    "grid": lambda lattice: lattice.grid(lattice.root, ["c", "day", "tags"], "price"),
    **{
        f"{name} at δ 0.4, by {'weight' if weighted else 'card'}": lambda lattice, name=name, weighted=weighted: (
            getattr(lattice, name)(lattice.search(SPACE), 0.4, weighted)[:20]
        )
        for name in ("expand", "shrink", "maxsim")
        for weighted in (False, True)
    },
    "join and meet": lambda lattice: [
        combine(lattice.search(SPACE), lattice.search("a=v1, c=v1")) for combine in (lattice.join, lattice.meet)
    ],
    "interval": lambda lattice: lattice.interval(lattice.search(f"{SPACE}, c=v1, d=v1"), lattice.root)[:],
    "filter by a mean": lambda lattice: lattice.filter(lattice.search(SPACE).successors, "mean(price) > 33"),
    "a target in every facet": lambda lattice: (
        lattice.target("price").population(lattice.search(SPACE)).by_concept()[:20]
    ),
    "rank a rate": lambda lattice: lattice.rank(lattice.root, "f=v1"),
    "rank a mean": lambda lattice: lattice.rank(lattice.root, "price"),
    "compare": lambda lattice: list(lattice.compare(lattice.search("a=v1"), lattice.search("a=v2")).lines()),
    "similar": lambda lattice: lattice.similar(7),
    "grid of medians": lambda lattice: lattice.grid(lattice.root, ["c", "d"], "median(price)"),
    "the first rules": lambda lattice: list(lattice.rules(min_confidence=0.6).lines()),
    "rules between columns": lambda lattice: list(lattice.rules(columns=True).lines()),
    "all of a space as a frame": lambda lattice: lattice.search(SPACE).frame(),
    "export two steps as DOT": lambda lattice: exported(lattice, "dot"),
}


def milliseconds(work: Work) -> str:
    start = time.perf_counter()
    try:
        work()
    except (ersm.LimitError, subprocess.CalledProcessError):
        return f"refused in {1000 * (time.perf_counter() - start):,.0f}"
    return f"{1000 * (time.perf_counter() - start):,.0f}"


def feature_seconds(folder: Path, rows: int, values: int, categories: int) -> dict[str, str]:
    """Each use is the first on a lattice just opened, so no cache helps."""
    csv, index = folder / "table.csv", folder / "table.idx"
    write_table(csv, rows, values, categories)
    build = partial(ersm.build, csv, weight="size")
    mined = build()
    read = ersm.open(csv, mined.min_card, weight="size")
    whole: dict[str, Work] = {
        "read": lambda: ersm.open(csv, weight="size"),
        "build": build,
        "save": lambda: mined.save(index),
        "open": lambda: ersm.open(index),
        "`ersm search` on the index": python("-m", "ersm", "search", index, SPACE),
        "`ersm search` on the CSV": python("-m", "ersm", "search", csv, SPACE),
        "`ersm rank`": python("-m", "ersm", "rank", index, "--target", "price"),
        "`ersm compare`": python("-m", "ersm", "compare", index, "a=v1"),
        "`ersm rules`": python("-m", "ersm", "rules", index),
        "`ersm resources`": python("-m", "ersm", "resources", index, SPACE),
        "`ersm export`, the whole lattice": python("-m", "ersm", "export", index),
    }
    found = {"concepts; spaces": f"{len(mined.schema):,}; {len(mined):,}"}
    found |= {name: milliseconds(work) for name, work in whole.items()}
    for name, use in USES.items():
        lattices = ersm.open(index), ersm.Lattice(type(read.counts)(read.counts.context), read.min_card)
        found[name] = "; ".join(milliseconds(partial(use, lattice)) for lattice in lattices)
    return found


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table("Among 1,361,158 spaces | s | Against | s | Cost", large_lattice_rows(folder))
        columns = [feature_seconds(folder, *size) for size in SIZES]
        heading = f"Milliseconds: mined; on demand | {HEADING}"
        table(heading, ([name, *(column[name] for column in columns)] for name in columns[0]))
