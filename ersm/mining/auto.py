"""Finds the lowest `min_card` whose lattice fits a budget.

A sample of the lattice, or a few small lattices, aim a last run just past the budget, and that run is cut back until
it fits. They decide only how long this takes: the answer is exact. A lattice's *load* is its share of the budget.
"""

import math
from dataclasses import dataclass, replace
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
_SAMPLED_RUN = 1.2  # a sample finds some spaces twice
_MOST_LOAD = 3  # of all that a search has found, also under a threshold that has risen since
_GROWTH = 24  # from one probe to the next
_LONGEST_STEP = 3  # a threshold falls by at most this factor from one probe to the next
_DENSE = 20  # probes serve for thresholds over one in so many resources; lower down, the spaces grow in jumps
_SMALL = 10
_SAMPLE, _SAMPLED_MIN_CARD = 8000, 400  # so many resources, at so high a threshold, predict the whole
_LONG_SAMPLE = 100_000  # and so many at a quarter of it


class _Probe(NamedTuple):
    """The cards of the spaces at a threshold, and their load."""

    min_card: int
    cards: Array
    load: float


@dataclass
class Auto:
    context: Context
    spaces: int
    pairs: int
    floor: int
    memory: int
    runner: Runner
    listener: Listener
    _kept_rows: tuple[int, RootRows] | None = None  # with the threshold from which they serve

    def lowest_fitting(self) -> tuple[Miner, int]:
        """A finished search, and the threshold, no lower than its own."""
        min_card, high = self._aim_by_probes() or self._aim_by_sampling()
        too_low, fitting, aim = self.floor - 1, None, _LAST_RUN
        while not (fitting and fitting.min_card == too_low + 1):
            miner = Miner(self._rows_for(min_card), min_card, self.memory, self.runner)
            is_finished = self._search(miner, 1, is_last=True)
            if (lowest := self._keeping(miner, 1)) > min_card and is_finished:
                return miner, lowest
            if is_finished:
                fitting, high = miner, min_card
                min_card = max(too_low + 1, _extrapolate(_Probe(min_card, miner.cards, self._load(miner)), aim))
                aim *= 2
            else:
                too_low = max(min_card, lowest - 1)
                high = high if high > lowest else len(self.context) + 1
                min_card = (too_low + high + 1) // 2
        return fitting, fitting.min_card

    def _concepts_from(self, min_card: int) -> int:
        cards = self.context.cards
        return int(np.count_nonzero((cards >= min_card) & (cards < len(self.context))))

    def _aim_by_probes(self) -> tuple[int, int] | None:
        """A threshold for the last run and one that seems to fit, from ever larger lattices. Only for dense data."""
        cards, high = self.context.cards, len(self.context) + 1
        min_card = _lowest_keeping(cards[cards < len(self.context)], 12)
        while min_card > max(self.floor, len(self.context) / _DENSE) and self._concepts_from(min_card) <= MASK_BITS:
            scale = max(_SAMPLE / len(self.context), _SAMPLED_MIN_CARD / min_card)
            if scale < 0.5:
                rows = rows_to_mine(_sample(self.context, scale), round(min_card * scale), self.runner)
            else:
                rows, scale = self._rows_for(min_card), 1
            probe = self._probe(Miner(rows, round(min_card * scale), self.memory, self.runner), 2 * _LAST_PROBE)
            is_last = probe.load > _LAST_PROBE / 2 or probe.min_card > round(min_card * scale)
            high, aim = round(probe.min_card / scale), _LAST_RUN if is_last else min(_LAST_PROBE, _GROWTH * probe.load)
            min_card = min(high - 1, math.floor(_extrapolate(probe, aim) / scale))
            if is_last:
                return (max(self.floor, min_card), high) if 2 * min_card >= high else None
            min_card = max(min_card, high // _LONGEST_STEP)
        return None

    def _aim_by_sampling(self) -> tuple[int, int]:
        """The same, from a sample of the lattice."""
        if (scale := _LONG_SAMPLE / len(self.context)) < 0.25:
            fewer, floor = _sample(self.context, scale), math.ceil(self.floor * scale)
            min_card, high = replace(self, context=fewer, floor=floor, _kept_rows=None)._aim_by_sampling()
            if min_card >= _SAMPLED_MIN_CARD / 4:
                return max(self.floor, math.floor(min_card / scale)), math.ceil(high / scale)
        miner = Miner(self._rows_for(self.floor), self.floor, self.memory, self.runner, is_sample=True)
        probe = self._probe(miner, _SAMPLED_RUN)
        high = _lowest_keeping(probe.cards, len(probe.cards) // 4)
        # Where the spaces have all but stopped growing, a sample finds many of them twice.
        if probe.min_card < _SMALL and np.count_nonzero(probe.cards >= 2 * probe.min_card) > 0.6 * len(probe.cards):
            return self.floor, high
        is_past_budget = probe.load >= 1.1  # else a threshold one lower makes the jump over it
        return max(self.floor, probe.min_card if is_past_budget else probe.min_card - 1), high

    def _rows_for(self, min_card: int) -> RootRows:
        """Rows of few concepts merge, which repays making them anew. Others are kept for the next search."""
        is_long = len(self.context) >= _SAMPLE
        if is_long and self._concepts_from(min_card) <= MASK_BITS:
            return rows_to_mine(self.context, min_card, self.runner)
        if self._kept_rows is None or self._kept_rows[0] > min_card:
            lowest = max(self.floor, min_card * 3 // 4) if is_long else self.floor
            self._kept_rows = lowest, rows_to_mine(self.context, lowest, self.runner)
        return self._kept_rows[1]

    def _probe(self, miner: Miner, most_load: float) -> _Probe:
        """What a search finds from the lowest threshold at which it has at most this load."""
        self._search(miner, most_load, is_last=False)
        min_card, found = self._keeping(miner, most_load), miner.typical_cards
        cards = found[found >= min_card]
        return _Probe(min_card, cards, self._load(miner) * max(1, len(cards)) / len(found))

    def _search(self, miner: Miner, most_load: float, is_last: bool) -> bool:
        """Raises the threshold whenever more than `most_load` has been found. False if the search was given up."""
        next_check = most_load
        for _ in miner.search(max(10_000, round(5 * most_load * miner.share * self.spaces))):
            if is_last:
                miner.report_to(self.listener)
            else:
                report("choosing min_card")
                self.listener.progress(len(miner.cards), 0)
            if (load := self._load(miner)) * miner.share > _MOST_LOAD and len(miner.cards) > 1:
                return False
            if load > next_check:
                miner.min_card, next_check = self._keeping(miner, most_load), max(load + most_load / 5, 1.1 * load)
        return True

    def _load(self, miner: Miner) -> float:
        return max(len(miner.typical_cards) / self.spaces, miner.pair_count / self.pairs) / miner.share

    def _keeping(self, miner: Miner, load: float) -> int:
        """The lowest threshold, from the miner's own, at which what it has found has at most this load."""
        spaces, pairs = (math.ceil(load * miner.share * budget) for budget in (self.spaces, self.pairs))
        min_card = max(miner.min_card, _lowest_keeping(miner.typical_cards, spaces))
        return min_card if miner.pair_count <= pairs else max(min_card, _lowest_keeping(miner.pair_cards, pairs))


def _sample(context: Context, scale: float) -> Context:
    chosen = np.random.default_rng(0).choice(len(context), round(len(context) * scale), replace=False)
    return context.subset(np.sort(chosen))


def _lowest_keeping(cards: Array, most: int) -> int:
    """The lowest threshold that keeps at most so many of the cards."""
    return int(np.partition(cards, len(cards) - most - 1)[len(cards) - most - 1]) + 1 if len(cards) > most else 1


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
