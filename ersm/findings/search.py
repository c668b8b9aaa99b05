"""Drives the kernel on one or two threads, with progress and a limit on work."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ersm.core import limits
from ersm.core.arrays import Array, distinct
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.findings import kernel as k
from ersm.findings.terms import Terms
from ersm.kernels import CORES, Kernel
from ersm.kernels.growing import with_room

RANKING = Kernel(k.advance, "the ranking", vectorize=True)
SLACK = 1e-8  # thresholds are lowered by this share, so that rounding loses no candidate
TABLE_AMOUNTS = 1 << 22
WORTH_A_THREAD = 1_000_000
FIRST_ROOM = 1 << 12
_TRIAL_PARTS = 100
_FIRST_SLICE, _LONGEST_SLICE, _INTERPRETED_SLICE = 50_000, 30_000_000, 30_000


class Candidates(NamedTuple):
    z: Array
    cards: Array
    terms: Array  # a row of term numbers for each, ascending, after as many −1 as it is short


class Searcher:
    """Finds the candidates of `terms` above a threshold, as often as asked.

    `cards` and `sums` are by row: its resources, and the sum of their standardized targets. A longer candidate must
    have `gain` times the z of its subsets; with None, any will do.
    """

    def __init__(self, terms: Terms, cards: Array, sums: Array, min_size: int, depth: int, gain: float | None) -> None:
        self._population = int(cards.sum())
        self._terms, self._min_size, self._deepest, self._gain = terms, min(min_size, self._population + 1), depth, gain
        positive = np.maximum(sums, 0)
        scores = positive * positive / cards
        self._settings = np.array([np.abs(sums).sum() + 1, scores.sum() + 1, 0]) / 2**61
        self._settings[k.GAIN] = (gain or 1) ** 2 * (1 - SLACK)
        self._amounts = np.empty((len(cards), k.AMOUNTS), np.int64)
        self._amounts[:, k.CARD] = cards
        self._amounts[:, k.SUM] = np.rint(sums / self._settings[k.SUM_UNIT])
        self._amounts[:, k.POSITIVE_SCORE] = np.ceil(scores / self._settings[k.SCORE_UNIT])
        self._amounts[:, k.POSITIVE_SUM] = np.maximum(self._amounts[:, k.SUM], 0)
        self._claims = np.zeros(len(terms.first_atoms), np.int64)
        self._states = [self._new_state()]

    def _new_state(self) -> k.Search:
        """Stacks have room for the worst case. Memory that is never reached is never used."""
        rows, first_atoms, levels = self._terms.atom_rows, self._terms.first_atoms, self._deepest + 1
        axes, atoms = len(first_atoms), int(first_atoms[-1]) + 1

        def stack(size: int, start: Array | int = 0, count: int = 0, dtype: DTypeLike = np.int32) -> Array:
            array: Array = np.empty(size * levels + 1, dtype)
            array[:count] = start
            return array

        s = k.Search(
            registers=np.zeros(k.REGISTERS, np.int64),
            settings=self._settings,
            amounts=self._amounts,
            selectors=self._terms.selectors,
            axis_selectors=self._terms.axis_selectors,
            claims=self._claims,
            selector_scores=np.empty(len(self._terms.selectors)),
            table=np.empty(max(TABLE_AMOUNTS, atoms * k.AMOUNTS), np.int64),
            vector=np.empty(atoms * k.AMOUNTS, np.int64),
            running=np.empty(atoms * k.AMOUNTS, np.int64),
            extended=stack(axes, dtype=np.int64),
            new_atoms=np.empty(atoms, np.int32),
            atom_entries=np.empty(atoms, np.int32),
            found=np.empty((FIRST_ROOM, self._deepest + 1), np.int64),
            found_scores=np.empty(FIRST_ROOM),
            frames=np.zeros((levels + 1, k.FRAME_FIELDS), np.int64),
            entries=np.zeros((axes * levels + 1, k.ENTRY_FIELDS), np.int64),
            items=stack(len(rows.items), rows.items, len(rows.items), rows.items.dtype),
            row_starts=stack(len(rows), rows.starts, len(rows) + 1, np.int64),
            row_cursors=stack(len(rows), rows.starts[:-1], len(rows), np.int64),
            row_inputs=stack(len(rows), np.arange(len(rows)), len(rows)),
            row_cells=stack(len(rows), 0, len(rows)),
            holders=stack(len(rows.items), np.arange(len(rows)), len(rows)),
            groups=np.empty((FIRST_ROOM, k.GROUP_FIELDS), np.int64),
            group_best=np.empty(FIRST_ROOM),
        )
        s.entries[:axes, k.AXIS], s.entries[:axes, k.FIRST_ATOM] = np.arange(axes), first_atoms
        return s

    def _start(self, worker: int, depth: int) -> None:
        """Frame 0 holds the input. Its only group, of no terms, waits at the atom that every row begins with."""
        if worker == len(self._states):
            self._states.append(self._new_state())
        s, rows, axes = self._states[worker], len(self._amounts), len(self._terms.first_atoms) - 1
        s.registers[:] = 0, 0, 0, depth, self._min_size, self._gain is None, worker + 1
        s.selector_scores[:] = s.group_best[0] = k.NO_SCORE
        s.groups[0] = 0, 1, 0, 1, 0, 0, 0, self._population + 1, -1
        s.entries[:axes, k.WAITING] = -1
        s.entries[0, k.WAITING :] = 0, 0, rows
        s.frames[0, k.OUTER :] = 1, 1, k.AMOUNTS, -1, 0, axes, rows, rows, 1

    def find(self, depth: int, least_z: float, raised: Callable[[Candidates], float] | None = None) -> Candidates:
        """Those of up to `depth` terms with a z from `least_z`, and some more.

        Under a gain, they include every subset that could rule one out. `raised` may give a higher `least_z`, from
        the candidates so far.
        """
        self._claims[:] = 0
        self._start(0, depth)
        work = len(self._terms.atom_rows.items) * depth  # the least that it takes
        RANKING.expect(work)
        running, started, noted, share = [0], 1, 0, 0.0
        with ThreadPoolExecutor(1) as thread:
            while running:
                report("ranking", share if depth == self._deepest else 0)
                RANKING.prepare(self._states[0])
                if started == 1 and CORES > 1 and RANKING.is_compiled and depth > 1 and work >= WORTH_A_THREAD:
                    self._start(1, depth)
                    running, started = [0, 1], 2
                longest = _LONGEST_SLICE if RANKING.is_compiled else _INTERPRETED_SLICE
                arguments = _lowered(least_z), min(_FIRST_SLICE + work, longest)
                aside = [thread.submit(self._advance, worker, *arguments) for worker in running[1:]]
                is_done = [self._advance(running[0], *arguments), *(future.result() for future in aside)]
                done = sum(int(self._states[worker].registers[k.WORK]) for worker in running)
                running = [worker for worker, has_ended in zip(running, is_done, strict=True) if not has_ended]
                work += done
                share = self._share_done(running, depth)
                RANKING.expect(done)
                _check_work(work, share, depth)
                if raised and running and (count := sum(s.registers[k.FOUND] for s in self._states[:started])) > noted:
                    least_z, noted = max(least_z, raised(self._candidates(started, depth, least_z))), count + count // 5
        return self._candidates(started, depth, least_z)

    def _advance(self, worker: int, threshold: float, work: int) -> bool:
        """Runs a slice of one worker's search. Returns whether that search is done."""
        s = self._states[worker]
        status = RANKING.run(s, threshold, work)
        if status == k.NEEDS_ROOM:
            found, groups = int(s.registers[k.FOUND]), int(s.frames[s.registers[k.LEVEL], k.GROUP_TOP])
            if max(found, groups) > limits.RANK_CANDIDATES:
                raise _too_much(f"hold over {limits.RANK_CANDIDATES:,} candidates", int(s.registers[k.DEPTH]))
            most = len(s.selectors)  # that one more group can add
            self._states[worker] = with_room(s, {"found": found + most, "group": groups + most})
        return bool(status == k.DONE)

    def _share_done(self, running: list[int], depth: int) -> float:
        """An estimate from where the workers are, which is right when the axes are alike and nothing is pruned."""
        if not running:
            return 1.0
        first, last = self._entries_of(self._states[running[0]], 1)
        axes_done = float(np.count_nonzero(self._claims))
        for s in (self._states[worker] for worker in running if self._states[worker].registers[k.LEVEL] >= 2):
            start, end = self._entries_of(s, 2)
            axes_done -= ((end - s.frames[2, k.ENTRY]) / (end - start)) ** (depth - 1) if end > start else 1
        return float(1 - (1 - max(0, axes_done) / max(1, axes_done, last - first)) ** depth)

    @staticmethod
    def _entries_of(s: k.Search, level: int) -> tuple[int, int]:
        return int(s.frames[level - 1, k.LAST_ENTRY]) + 1, int(s.frames[level, k.LAST_ENTRY])

    def _candidates(self, workers: int, depth: int, least_z: float) -> Candidates:
        states = [(s, int(s.registers[k.FOUND])) for s in self._states[:workers]]
        scores = np.concatenate([s.found_scores[:count] for s, count in states])
        is_kept = scores >= (_lowered(least_z) if self._gain is None else 0)
        found, scores = np.concatenate([s.found[:count, : depth + 1] for s, count in states])[is_kept], scores[is_kept]
        selectors = found[:, 1:]
        both = np.where(selectors[:, :, None] >= 0, self._terms.selectors[selectors, k.FIRST :], -1)
        terms = np.sort(both.reshape(len(found), 2 * depth), axis=1)[:, depth:]
        return Candidates(np.sign(scores) * np.sqrt(np.abs(scores)), found[:, 0], terms)


def z_of_distinct(candidates: Candidates, place: int) -> float:
    """A z that at least `place` distinct groups reach, or −inf. Groups that differ in z are distinct."""
    z = distinct(candidates.z)
    return float(z[-place]) if len(z) >= place else -np.inf


def _lowered(z: float) -> float:
    """The score that the kernel is to compare with."""
    return max(z * abs(z) - SLACK * (2 * z * z + 1), k.NO_SCORE / 2**64)


def _check_work(work: int, share: float, depth: int) -> None:
    """Refuses at the limit, or once a first part of the search shows that the whole would pass it twice over."""
    is_hopeless = work > limits.RANK_STEPS / _TRIAL_PARTS and 0 < 2 * share * limits.RANK_STEPS < work
    if work > limits.RANK_STEPS or is_hopeless:
        raise _too_much(f"take over {limits.RANK_STEPS:,} steps", depth)


def _too_much(what: str, depth: int) -> LimitError:
    shallower = f"depth {depth - 1}, " if depth > 1 else ""
    return LimitError(f"ranking would {what}; try {shallower}a larger min-size, ignoring columns, or a narrower space")
