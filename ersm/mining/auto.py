"""Finds the lowest `min_card` whose lattice fits a budget.

Small probes aim a last run just past the budget, and that run is cut back until it fits. The probes decide only how
long this takes: the answer is exact. A lattice's *load* is its share of the budget.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ersm.core.arrays import MASK_BITS, Array
from ersm.core.progress import report
from ersm.mining.listener import Listener
from ersm.mining.miner import Miner
from ersm.mining.rows import RootRows, rows_to_mine
from ersm.mining.runner import Runner
from ersm.model.context import Context

_LAST_PROBE = 1 / 10
_LAST_RUN = 1.15  # a run that finds too many spaces is cut back; one that finds too few is wasted
_CHECKED_RUN = 1.35  # a small sample counts some spaces twice
_MOST_LOAD = 3
_GROWTH = 24  # from one probe to the next
_STRIDE, _CHECKING_STRIDE = 23, 7  # a sample has one in so many of the root's children
_LONGEST_STEP = 3  # a threshold falls by at most this factor from one probe to the next
_SMALL = 10
_FEWEST_SAMPLED = 6 * _STRIDE  # children of the root
_SAMPLE, _SAMPLED_MIN_CARD = 8000, 400  # so many resources, at so high a threshold, predict the whole


class _Probe(NamedTuple):
    """The cards of the spaces at a threshold, and their load."""

    min_card: int
    cards: Array
    load: float


@dataclass(frozen=True)
class Auto:
    context: Context
    spaces: int
    pairs: int
    floor: int
    memory: int
    runner: Runner
    listener: Listener

    def lowest_fitting(self) -> tuple[Miner, int]:
        """A finished search, and the threshold, no lower than its own."""
        min_card, high = self._aim_by_sampling() or self._aim_by_steps()
        too_low, fitting = self.floor - 1, None
        while not (fitting and fitting.min_card == too_low + 1):
            miner = self._search(min_card)
            if miner is None:
                too_low, high = min_card, high if high > min_card else len(self.context) + 1
                min_card = (too_low + high) // 2 if high > too_low + 1 else high
            elif (load := self._load(miner)) > 1:
                return miner, self._keeping(miner, 1)
            else:
                fitting, high = miner, min_card
                min_card = max(too_low + 1, _extrapolate(_Probe(min_card, miner.cards, load), _LAST_RUN))
        return fitting, fitting.min_card

    def _concepts_from(self, min_card: int) -> int:
        cards = self.context.cards
        return int(np.count_nonzero((cards >= min_card) & (cards < len(self.context))))

    def _aim_by_sampling(self) -> tuple[int, int] | None:
        """A threshold for the last run and one that seems to fit, if the root has enough children to sample."""
        if self._concepts_from(self.floor) < _FEWEST_SAMPLED or len(self._all_rows.concepts_of_rank) < _FEWEST_SAMPLED:
            return None
        probe = self._probe(self._all_rows, self.floor, _LAST_RUN / _STRIDE, _STRIDE)
        if self._concepts_from(probe.min_card) < _FEWEST_SAMPLED:
            return None
        return max(self.floor, _just_past(probe)), _lowest_keeping(probe.cards, len(probe.cards) // 4)

    def _aim_by_steps(self) -> tuple[int, int]:
        """The same, from ever larger lattices."""
        cards, high = self.context.cards, len(self.context) + 1
        min_card = _lowest_keeping(cards[cards < len(self.context)], 12)
        while min_card > self.floor:
            scale = max(_SAMPLE / len(self.context), _SAMPLED_MIN_CARD / min_card)
            if scale < 0.5:
                rows = rows_to_mine(_sample(self.context, scale), round(min_card * scale), self.runner)
            else:
                rows, scale = self._rows_for(min_card), 1
            probe = self._probe(rows, round(min_card * scale), 2 * _LAST_PROBE)
            is_last = probe.load > _LAST_PROBE / 2 or probe.min_card > round(min_card * scale)
            high, aim = round(probe.min_card / scale), _LAST_RUN if is_last else min(_LAST_PROBE, _GROWTH * probe.load)
            min_card = min(high - 1, math.floor(_extrapolate(probe, aim) / scale))
            if is_last and min_card * 2 < high:
                return self._checked(max(self.floor, min_card * 3 // 4)), high
            if is_last:
                break
            min_card = max(min_card, high // _LONGEST_STEP)
        return max(self.floor, min_card), high

    def _checked(self, guess: int) -> int:
        """A threshold for the last run, from a sample that starts at a guess which is probably too low."""
        probe = self._probe(self._rows_for(guess), guess, _CHECKED_RUN / _CHECKING_STRIDE, _CHECKING_STRIDE)
        if probe.min_card < _SMALL:  # the spaces have all but stopped growing, and a sample counts too many of them
            return self.floor
        return max(guess, _just_past(probe))

    @cached_property
    def _all_rows(self) -> RootRows:
        return rows_to_mine(self.context, self.floor, self.runner)

    def _rows_for(self, min_card: int) -> RootRows:
        """Rows of few concepts merge, which repays making them anew."""
        if self._concepts_from(min_card) > MASK_BITS or len(self.context) < _SAMPLE:
            return self._all_rows
        return rows_to_mine(self.context, min_card, self.runner)

    def _probe(self, rows: RootRows, min_card: int, most_load: float, stride: int = 1) -> _Probe:
        """Searches from `min_card`, raising the threshold whenever more than `most_load` has been found."""
        miner, next_check = Miner(rows, min_card, self.memory, self.runner, stride), most_load
        for _ in miner.search(max(10_000, round(5 * most_load * self.spaces))):
            report("choosing min_card")
            self.listener.progress(len(miner.cards), 0)
            if (load := self._load(miner)) > next_check:
                miner.min_card, next_check = self._keeping(miner, most_load), max(load + most_load / 3, 1.1 * load)
        min_card = self._keeping(miner, most_load)
        cards = miner.cards[miner.cards >= min_card]
        return _Probe(min_card, cards, stride * self._load(miner) * max(1, len(cards)) / len(miner.cards))

    def _search(self, min_card: int) -> Miner | None:
        """None if the lattice is far too large."""
        miner = Miner(self._rows_for(min_card), min_card, self.memory, self.runner)
        for _ in miner.search(max(100_000, 10 * _MOST_LOAD * self.spaces)):
            miner.report_to(self.listener)
            if len(miner.cards) > 1 and self._load(miner) > _MOST_LOAD:
                return None
        return miner

    def _load(self, miner: Miner) -> float:
        return max(len(miner.cards) / self.spaces, miner.pair_count / self.pairs)

    def _keeping(self, miner: Miner, load: float) -> int:
        """The lowest threshold, from the miner's own, at which what it has found has at most this load."""
        min_card = max(miner.min_card, _lowest_keeping(miner.cards, math.ceil(load * self.spaces)))
        if miner.pair_count <= load * self.pairs:
            return min_card
        return max(min_card, _lowest_keeping(miner.pair_cards, math.ceil(load * self.pairs)))


def _sample(context: Context, scale: float) -> Context:
    chosen = np.random.default_rng(0).choice(len(context), round(len(context) * scale), replace=False)
    return context.subset(np.sort(chosen))


def _lowest_keeping(cards: Array, most: int) -> int:
    """The lowest threshold that keeps at most so many of the cards."""
    return int(np.partition(cards, len(cards) - most - 1)[len(cards) - most - 1]) + 1 if len(cards) > most else 1


def _just_past(probe: _Probe) -> int:
    """A threshold that should not quite fit, from a probe that was cut to the load of a last run."""
    return probe.min_card - 1 if probe.load < 1.05 else probe.min_card


def _extrapolate(probe: _Probe, load: float) -> int:
    """A lower threshold that should give this load, if the last two quadruplings of the spaces set the trend."""
    cards, counts = np.unique(probe.cards, return_counts=True)
    if len(probe.cards) < 100 or len(cards) < 3:
        return math.floor(probe.min_card * 0.7)
    quadruplings = np.log2(np.cumsum(counts[::-1]) / len(probe.cards)) / 2
    far, near = np.interp([-2, -1], quadruplings, np.log(cards[::-1] / probe.min_card))
    trend = min(2.0, max(1.0, near / (far - near) - 0.15)) if far > near else 1.0
    steps = math.log(load / probe.load, 4)
    fall = near * steps * trend ** ((steps + 1) / 2)
    return min(probe.min_card - 1, math.floor(probe.min_card * math.exp(-fall)))
