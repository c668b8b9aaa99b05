"""expand, shrink, maxsim and interval as walks along cover edges (Zhuge and He §5)."""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np
from pyroaring import BitMap

from ersm.backends.extents import bitmap_of
from ersm.backends.protocols import Backend
from ersm.core.arrays import NOTHING, Array, Ragged, chunks, distinct, grouped, run_starts
from ersm.core.cancel import checkpoint
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.explore.distance import Distance

_BATCH = 1 << 15
Step = Callable[[Array], Ragged]


def _count_visits(backend: Backend, visits: int) -> None:
    report(f"visiting spaces, {visits:,} so far")
    if visits > backend.visit_limit:
        raise LimitError(
            f"this would visit more than {backend.visit_limit:,} spaces. "
            "Try a smaller δ, a larger min_card or spaces that are closer."
        )


def walk(backend: Backend, start: int, step: Step, steps: float = math.inf) -> tuple[Array, Array]:
    """Every space that steps reach from `start`, which comes first; and those from which no step leads on."""
    reached, ends = [np.array([start])], [NOTHING]
    is_seen = np.zeros(len(backend), bool)
    visits = 1
    while len(frontier := reached[-1]) and len(reached) <= steps:
        found = []
        for batch in chunks(len(frontier), min(_BATCH, backend.visit_limit // 100 + 1)):
            neighbours = step(frontier[batch])
            ends.append(frontier[batch][neighbours.lengths() == 0])
            if len(is_seen) < len(backend):
                is_seen = np.append(is_seen, np.zeros(len(backend), bool))
            found.append(distinct(neighbours.items[~is_seen[neighbours.items]]))
            is_seen[found[-1]] = True
            visits += len(found[-1])
            _count_visits(backend, visits)
        reached.append(np.concatenate(found))
    return np.concatenate(reached), np.concatenate(ends)


def expand(distance: Distance, delta: float) -> Array:
    backend, origin = distance.backend, distance.origin
    if delta == 0:
        return backend.predecessors(np.array([origin])).items

    def step(spaces: Array) -> Ragged:
        above = backend.predecessors(spaces)
        return above.where(distance.is_under(delta, above.items, np.full(len(above.items), origin)))

    _, highest = walk(backend, origin, step)
    return np.asarray(highest[highest != origin])


def _near_subsets(distance: Distance, delta: float, min_card: int) -> tuple[Array, Array]:
    backend = distance.backend
    if not distance.weighted:
        min_card = max(min_card, int(backend.cards(np.array([distance.origin]))[0] * (1 - delta)) - 1)

    def step(spaces: Array) -> Ragged:
        below = backend.successors(spaces, min_card)
        return below.where(distance.is_under(delta, below.items, below.items))

    return walk(backend, distance.origin, step)


def shrink(distance: Distance, delta: float, min_card: int) -> Array:
    if delta == 0:
        return distance.backend.successors(np.array([distance.origin]), min_card).items
    _, lowest = _near_subsets(distance, delta, min_card)
    return np.asarray(lowest[lowest != distance.origin])


def maxsim(distance: Distance, delta: float, min_card: int) -> tuple[Array, Array]:
    """The maximal similar spaces, and the meet of each with the origin.

    By Lemma 29 that meet is a near subset, and the way up from it stays near. So climb from all near subsets at
    once, lowest level first; the largest subset that reaches a space is its meet.
    """
    backend = distance.backend
    subsets, _ = _near_subsets(distance, delta, min_card) if delta else (NOTHING, NOTHING)
    if len(subsets) < 2:
        return NOTHING, NOTHING
    subsets = subsets[np.argsort(-backend.cards(subsets))]
    waiting: dict[int, list[Array]] = defaultdict(list)

    def queue(spaces: Array, ranks: Array) -> None:
        for level, positions in grouped(backend.levels(spaces)):
            waiting[level].append(spaces[positions].astype(np.int64) << 32 | ranks[positions])

    queue(subsets, np.arange(len(subsets)))
    similar, meets, visits = [], [], 0
    while waiting:
        keys = np.sort(np.concatenate(waiting.pop(max(waiting))))
        keys = keys[run_starts(keys >> 32)]
        spaces, ranks = keys >> 32, keys & 0xFFFFFFFF
        visits += len(spaces)
        _count_visits(backend, visits)
        is_similar = (ranks > 0) & (subsets[ranks] != spaces)
        similar.append(spaces[is_similar])
        meets.append(subsets[ranks[is_similar]])
        for batch in chunks(len(spaces), _BATCH):
            above = backend.predecessors(spaces[batch])
            from_ranks = np.repeat(ranks[batch], above.lengths())
            is_near = distance.is_under(delta, above.items, subsets[from_ranks])
            queue(above.items[is_near], from_ranks[is_near])

    found = np.concatenate(similar)
    maximal = _maximal(backend, found)
    return found[maximal], np.concatenate(meets)[maximal]


def _maximal(backend: Backend, spaces: Array) -> Array:
    """The positions of the spaces that lie in no other. Edges settle most, but the set need not be convex."""
    is_member = np.zeros(len(backend), bool)
    is_member[spaces] = True
    above = backend.predecessors(spaces)
    peaks = np.flatnonzero(above.where(is_member[above.items]).lengths() == 0)
    intents = backend.intents(spaces[peaks])
    owners = intents.owners()
    holders = {concept: bitmap_of(owners[positions]) for concept, positions in grouped(intents.items)}
    left = BitMap(range(len(peaks)))
    for peak, intent in enumerate(intents.tolist()):
        checkpoint()
        if peak in left:
            left -= BitMap.intersection(*sorted((holders[concept] for concept in intent), key=len))
            left.add(peak)
    return peaks[np.array(left.to_array(), np.intp)]


def neighbourhood(backend: Backend, space: int, steps: int, min_card: int) -> Array:
    above, _ = walk(backend, space, backend.predecessors, steps)
    below, _ = walk(backend, space, lambda spaces: backend.successors(spaces, min_card), steps)
    return np.append(above, below[1:])


def interval(backend: Backend, low: int, high_intent: Array) -> Array:
    def step(spaces: Array) -> Ragged:
        above = backend.predecessors(spaces)
        candidates = distinct(above.items)
        intents = backend.intents(candidates)
        is_inside = intents.where(np.isin(intents.items, high_intent)).lengths() == len(high_intent)
        return above.where(is_inside[np.searchsorted(candidates, above.items)])

    return walk(backend, low, step)[0]
