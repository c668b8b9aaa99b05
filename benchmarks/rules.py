"""Rules beside pyfim, mlxtend and mondher, and the first screen of rules beside a build."""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import ersm
from benchmarks.measure import DATA, FLIGHTS, best_of, in_new_process, integer_rows, python, table, timed, times

Rows = list[list[int]]
PLAIN_CASES = [("chess", 1918, 0.9), ("mushroom", 1625, 0.9), ("retail", 18, 0.5)]
MLXTEND_PATIENCE = 15
MONDHER_PATIENCE = 50


def plain(rows: Rows, min_size: int, min_confidence: float) -> ersm.Rules:
    return ersm.build(rows, min_size).rules("", min_size, min_confidence, plain=True)


def by_pyfim(rows: Rows, min_size: int, min_confidence: float) -> list[Any]:
    import fim

    return fim.fpgrowth(rows, target="r", mode="o", zmin=2, supp=-min_size, conf=100 * min_confidence, report="a")


def by_mlxtend(rows: Rows, min_size: int, min_confidence: float) -> tuple[int, float]:
    """How many of its rules have one conclusion, and its time. It cannot be asked for those alone."""
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    def mine() -> Any:
        marks = pd.DataFrame.sparse.from_spmatrix(TransactionEncoder().fit_transform(rows, sparse=True))
        itemsets = fpgrowth(marks, (min_size - 0.5) / len(rows))
        return association_rules(itemsets, len(rows), min_threshold=min_confidence - 1e-9)

    found, seconds = timed(mine)
    return int((found.consequents.map(len) == 1).sum()), seconds


def by_mondher(name: str) -> tuple[int, float]:
    import mondher

    context = mondher.parse_context((DATA / name).read_bytes(), "cxt")
    found, seconds = timed(lambda: mondher.compute_implications(context))
    return len(found), seconds


def beside(
    ours: float, count: int, patience: int, peer: Callable[..., tuple[int, float]], *given: object
) -> list[object]:
    """A slow peer's time, and the ratio."""
    try:
        their_count, theirs = in_new_process(peer, *given, patience=patience + 3)  # starting takes under 3 s
    except multiprocessing.TimeoutError:
        return [f"over {patience}", f"over {times(patience / ours)}"]
    assert their_count == count, (their_count, count)
    return [theirs, times(theirs / ours)]


def plain_row(name: str, *thresholds: Any) -> Iterator[object]:
    rows = integer_rows(DATA / f"fimi/{name}.dat")
    frame, expected = plain(rows, *thresholds).frame(), by_pyfim(rows, *thresholds)
    theirs = {(", ".join(sorted(map(str, premise))), str(then), card) for then, premise, card in expected}
    assert set(zip(frame["if"], frame["then"], frame["card"], strict=True)) == theirs and len(frame) == len(expected)
    count = len(frame)
    del frame, expected, theirs  # or the garbage collector would walk them while pyfim runs
    counted, pyfim, framed = best_of(
        3,
        lambda: len(plain(rows, *thresholds)),
        lambda: len(by_pyfim(rows, *thresholds)),
        lambda: plain(rows, *thresholds).frame(),
    )
    yield from (name, *thresholds, count, counted, pyfim, times(pyfim / counted), framed)
    yield from beside(framed, count, MLXTEND_PATIENCE, by_mlxtend, rows, *thresholds)


def basis_row(name: str) -> list[object]:
    lattice = ersm.open(DATA / name)
    count = len(lattice.rules(basis=True))
    (ours,) = best_of(3, lambda: list(lattice.rules(basis=True)))
    return [name.partition("/")[2], count, ours, *beside(ours, count, MONDHER_PATIENCE, by_mondher, name)]


def flights_rows() -> Iterator[list[object]]:
    commands = {"the first screen": [], "`--json --limit 100`": ["--json", "--limit", 100]}
    with tempfile.TemporaryDirectory() as folder:
        build = python("-m", "ersm", "build", FLIGHTS, "-o", f"{folder}/flights.idx")
        lists = [python("-m", "ersm", "rules", FLIGHTS, *flags) for flags in commands.values()]
        built, *listed = best_of(3, build, *lists)
    return ([name, ours, built, times(built / ours)] for name, ours in zip(commands, listed, strict=True))


def main() -> None:
    heading = (
        "Data | min_size | Confidence | Rules | Counted, s | pyfim, s | Faster by | Frame, s | mlxtend, s | Faster by"
    )
    table(heading, (plain_row(*case) for case in PLAIN_CASES))
    len(ersm.open(DATA / "cxt/mushroom.cxt").rules(basis=True))  # loads the kernel
    heading = "Context | Implications | ersm, s | mondher, s | Faster by"
    table(heading, map(basis_row, ["cxt/bob-ross.cxt", "cxt/mushroom.cxt"]))
    table("`ersm rules` on flights | s | `ersm build`, s | Faster by", flights_rows())
