"""Drives the kernel through its phases, and turns the finished state into a lattice."""

from bisect import bisect
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from ersm.core.arrays import Array, Ragged
from ersm.core.cancel import checkpoint
from ersm.core.progress import report
from ersm.mining.buffers import Buffers
from ersm.mining.kernel import state as k
from ersm.mining.kernel.state import State
from ersm.mining.listener import Listener
from ersm.mining.rows import RootRows
from ersm.mining.runner import Runner
from ersm.mining.scout import Scout
from ersm.model.mined import Mined

MOST_PAIRS = (1 << 32) - (1 << 26)  # positions are 32-bit
STRIDE = 7
WORTH_A_THREAD = 500_000  # less work is done before a second thread has its memory
_FIRST_SLICE, _LONGEST_SLICE = 1_000_000, 4_000_000  # a long search takes long ones, as each has a fixed cost
_PASS_SLICE = 10_000_000


class Miner:
    """One search. A sample mines one in `STRIDE` of the root's children, and as few of each one's children."""

    def __init__(self, rows: RootRows, min_card: int, memory: int, runner: Runner, is_sample: bool = False) -> None:
        self._rows, self._memory, self._runner = rows, memory, runner
        self._first_min_card, self._is_sample = min_card, is_sample
        self._buffers = Buffers(rows, min_card, 2, STRIDE) if is_sample else Buffers(rows, min_card)
        self._covered = 1  # the root is the last to be finished

    @property
    def _state(self) -> State:
        return self._buffers.state

    @property
    def min_card(self) -> int:
        """It may be raised between slices of the search. The spaces found so far stay, until `finish`."""
        return int(self._state.registers[k.MIN_CARD])

    @min_card.setter
    def min_card(self, value: int) -> None:
        self._state.registers[k.MIN_CARD] = value

    @property
    def amounts(self) -> Array:
        """By space, the sums of the rows' amounts."""
        return self._state.amounts[: len(self.cards)]

    @property
    def cards(self) -> Array:
        return self._state.card[: self._state.registers[k.SPACE_TOP]]

    @property
    def share(self) -> float:
        """Of all spaces, how many are among the `typical_cards`."""
        return STRIDE**-2 if self._is_sample else 1

    @property
    def typical_cards(self) -> Array:
        """The cards, but in a sample with no more than their share of the root's children."""
        if not self._is_sample:
            return self.cards
        is_child = self._state.tree_parent[: len(self.cards)] == 0
        return np.concatenate([self.cards[is_child][::STRIDE], self.cards[~is_child]])

    @property
    def pair_cards(self) -> Array:
        """The card that each pair leads to, or 0 where it has not been followed."""
        return np.append(np.uint32(0), self.cards[1:]).take(self._state.pair_space[: self.pair_count])

    @property
    def pair_count(self) -> int:
        return int(self._state.registers[k.PAIR_TOP])

    @property
    def bytes_needed(self) -> int:
        """What the buffers hold now, and the predecessor lists to come."""
        return self._buffers.bytes_used + 4 * self.pair_count

    def report_to(self, listener: Listener) -> None:
        """The fraction is that of the root's pairs, which is rough: their subtrees differ in size."""
        fraction = int(self._state.frames[1, k.CURSOR]) / max(1, int(self._state.pair_start[1]))
        report("mining", fraction)
        listener.progress(len(self.cards), fraction)

    def search(self, work: int = _FIRST_SLICE) -> Iterator[None]:
        """Yields after every slice of work. A second thread scouts while that pays, and then marks cover edges."""
        scout: Scout | None = None
        aside: Future[Any] | None = None
        known_work = len(self._rows.ranks.items)
        with ThreadPoolExecutor(1) as thread:
            try:
                while self._state.registers[k.PHASE] != k.DONE:
                    checkpoint()
                    if scout and scout.finished.done():
                        self._buffers.follow(scout.finished.result())
                        scout = None
                    elif scout and scout.bytes_used + self.bytes_needed > self._memory // 2:
                        scout.stop()
                    if self._buffers.full:
                        if aside and not scout:
                            aside.result()
                        self._buffers.grow()
                    if aside is None and not self._is_sample and self._shares(known_work):
                        scout = Scout(self._rows, self._buffers, self._runner, thread)
                        aside = scout.finished
                    elif aside and aside.done() and not scout:
                        aside.result()
                        aside = thread.submit(self._cover, self._state, self._first_open)
                    self._runner.advance(self._state, min(min(work, _FIRST_SLICE) + known_work // 16, _LONGEST_SLICE))
                    known_work += int(self._state.registers[k.WORK])
                    yield
            finally:
                if scout:
                    scout.stop()

    def _shares(self, work: int) -> bool:
        return work >= WORTH_A_THREAD and self._runner.has_second_core(self._state)

    @property
    def _first_open(self) -> int:
        """But for the root, the spaces before this one are finished."""
        s = self._state
        return int(s.frames[2, k.SPACE]) if s.registers[k.DEPTH] > 1 else max(1, len(self.cards))

    def _cover(self, s: State, end: int) -> None:
        part = _part(s, k.COVER, self._covered, end)
        self._runner.advance(part, _PASS_SLICE)
        self._covered = int(part.registers[k.POSITION])

    def _run(self, s: State) -> None:
        while s.registers[k.PHASE] != k.DONE:
            report("linking")
            self._runner.advance(s, _PASS_SLICE)

    def _prune(self, min_card: int) -> None:
        self._state.registers[[k.PHASE, k.MIN_CARD]] = k.PRUNE, min_card
        numbers = np.zeros(len(self.cards), np.uint32)
        self._run(self._state._replace(new_number=numbers))
        self._covered = 1 + int(np.count_nonzero(numbers[: self._covered]))

    def _predecessors(self) -> Ragged:
        s, spaces = self._state, len(self.cards)
        starts = np.zeros(spaces + 1, np.uint32)
        np.cumsum(s.predecessor_count[:spaces], out=starts[1:])
        s = s._replace(predecessors=np.empty(starts[-1], np.uint32))
        middle = bisect(s.pair_start, self.pair_count // 2, hi=spaces) if self._shares(self.pair_count) else spaces
        with ThreadPoolExecutor(1) as thread:
            if middle < spaces:
                falling = _part(s._replace(next_predecessor=starts[1:] - 1), k.TRANSPOSE, spaces - 1, middle - 1)
                aside = thread.submit(self._run, falling)
            self._run(_part(s._replace(next_predecessor=starts.copy()), k.TRANSPOSE, 0, middle))
            if middle < spaces:
                aside.result()
        return Ragged(starts, s.predecessors)

    def finish(self, min_card: int) -> Mined:
        """The lattice at the threshold of the search, or at a higher one."""
        self._runner.expect(self.pair_count)
        if min_card > self._first_min_card:
            self._prune(min_card)
        self._run(_part(self._state, k.COVER, self._covered, len(self.cards)))
        self._run(_part(self._state, k.COVER, 0, 1))
        s, spaces, pairs = self._state, len(self.cards), self.pair_count
        return Mined(
            min_card=min_card,
            concepts_of_rank=self._rows.concepts_of_rank,
            root_intent=self._rows.root_intent,
            cards=s.card[:spaces],
            weights=s.amounts[:spaces, 0] if s.registers[k.AMOUNTS] else None,
            intent_sizes=s.intent_size[:spaces],
            tree_parents=s.tree_parent[:spaces],
            added=Ragged(s.added_start[: spaces + 1], s.added[: s.registers[k.ADDED_TOP]]),
            pairs=Ragged(s.pair_start[: spaces + 1], s.pair_rank[:pairs]),
            pair_spaces=s.pair_space[:pairs],
            predecessors=self._predecessors(),
        )


def _part(s: State, phase: int, start: int, end: int) -> State:
    """A pass over some spaces. With registers of its own, it can run beside other work."""
    registers = np.zeros(k.REGISTERS, np.int64)
    registers[[k.PHASE, k.POSITION, k.END]] = phase, start, end
    return s._replace(registers=registers)
