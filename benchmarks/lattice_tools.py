"""The miner beside the Python libraries that also give a lattice's edges."""

import multiprocessing
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import ersm
from benchmarks.measure import DATA, best_of, in_new_process, load_kernel, table, timed, times
from ersm import api

Rows = list[list[int]]
PATIENCE = 25
CASES = [("cxt/zoo.ctx", 1), ("cxt/bob-ross.cxt", 1), ("cxt/segments.cxt", 1)]
CASES += [("fimi/mushroom.dat", 813), ("fimi/chess.dat", 2237)]


def by_caspailleur(rows: Rows, min_card: int) -> tuple[tuple[int, int], float]:
    import caspailleur

    wanted = ["intent", "support", "next_concepts"]
    found, seconds = timed(partial(caspailleur.mine_concepts, list(map(set, rows)), wanted, min_support=min_card))
    spaces = found[found.support >= min_card]
    return (len(spaces), sum(map(len, spaces.next_concepts))), seconds


def by_concepts(rows: Rows, _: int) -> tuple[tuple[int, int], float]:
    import concepts

    items = sorted(set().union(*rows))
    marks = [[item in row for item in items] for row in map(set, rows)]
    objects = [f"row {at}" for at in range(len(rows))]
    lattice, seconds = timed(lambda: concepts.Context(objects, list(map(str, items)), marks).lattice)
    spaces = [concept for concept in lattice if concept.extent]
    return (len(spaces), sum(len(space.upper_neighbors) for space in spaces)), seconds


def case_row(name: str, min_card: int) -> Iterator[object]:
    context = api.read_context(DATA / name, api.read_options({}), [])
    numbers = np.cumsum(context.cards > 0) - 1  # caspailleur needs them without gaps
    rows = context.rows(np.arange(len(context))).mapped(numbers).tolist()
    size = ersm.build(rows, min_card).size
    (ours,) = best_of(5, lambda: ersm.build(rows, min_card))
    yield from (name.partition("/")[2], min_card, size and size[0], ours)
    peers: list[Callable[[Rows, int], tuple[tuple[int, int], float]]] = [by_caspailleur, by_concepts]
    for peer in peers:
        if peer is by_concepts and min_card > 1:
            yield from ("has no threshold", "")
            continue
        try:
            their_size, theirs = in_new_process(peer, rows, min_card, patience=PATIENCE)
        except multiprocessing.TimeoutError:
            yield from (f"over {PATIENCE}", "")
        else:
            assert their_size == size, (their_size, size)
            yield from (theirs, times(theirs / ours))


def main() -> None:
    load_kernel()
    heading = "Data | min_card | Spaces | ersm, s | caspailleur, s | Faster by | concepts, s | Faster by"
    table(heading, (case_row(*case) for case in CASES))
