"""Finds the lowest `min_card` whose lattice fits a budget.

Ever larger probes aim a last run just past the budget, and that run is cut back until it fits. The probes decide
only how long this takes: the answer is exact.
"""

import math
from dataclasses import dataclass

import numpy as np

from ersm.core.arrays import Array
from ersm.mining.listener import Listener
from ersm.mining.miner import Miner
from ersm.mining.rows import rows_to_mine
from ersm.mining.runner import Runner
from ersm.model.context import Context

# Loads are shares of the budget.
_LAST_PROBE = 1 / 8
_LAST_RUN = 1.4  # a run that finds too many spaces is cut back; one that finds too few is wasted
_MOST_LOAD = 3
_GROWTH = 12
_SAMPLE, _SAMPLED_MIN_CARD = 8000, 400  # so many resources, at so high a threshold, predict the whole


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
        min_card, high = self._aim()
        too_low, fitting = self.floor - 1, None
        while not (fitting and fitting.min_card == too_low + 1):
            miner = self._search(self.context, min_card, _MOST_LOAD, self.listener)
            if miner is None:
                too_low, high = min_card, high if high > min_card else len(self.context) + 1
                min_card = (too_low + high) // 2 if high > too_low + 1 else high
            elif (load := self._load(miner)) > 1:
                return miner, max(_keeping(miner.cards, self.spaces), _keeping_pairs(miner, self.pairs))
            else:
                fitting, high = miner, min_card
                min_card = max(too_low + 1, min(high - 1, math.floor(_extrapolate(miner, _LAST_RUN / load))))
        return fitting, fitting.min_card

    def _aim(self) -> tuple[int, int]:
        """A threshold for the last run, and one that seems to fit."""
        cards = self.context.cards
        min_card = int(np.sort(cards[cards < len(self.context)])[-10:].min(initial=len(self.context)))
        high, most = len(self.context) + 1, _LAST_PROBE / 8
        while min_card > self.floor:
            scale = max(_SAMPLE / len(self.context), _SAMPLED_MIN_CARD / min_card)
            scale = scale if scale < 0.5 else 1
            miner = self._search(_sample(self.context, scale), round(min_card * scale), most, Listener())
            if miner is None and high - min_card <= 1 / scale:
                break
            if miner is None:
                min_card = (min_card + high) // 2
                continue
            high, load = min_card, self._load(miner)
            is_last = load > _LAST_PROBE / 2
            aim = _LAST_RUN if is_last else min(_LAST_PROBE, _GROWTH * load)
            min_card, most = min(high - 1, math.floor(_extrapolate(miner, aim / load) / scale)), max(most, 6 * aim)
            if is_last:
                break
        return max(min_card, self.floor), high

    def _search(self, context: Context, min_card: int, most_load: float, listener: Listener) -> Miner | None:
        miner = Miner(rows_to_mine(context, min_card, self.runner), min_card, self.memory, self.runner)
        for _ in miner.search(max(100_000, round(10 * most_load * self.spaces))):
            listener.progress(len(miner.cards), miner.fraction_done)
            if len(miner.cards) > 1 and self._load(miner) > most_load:
                return None
        return miner

    def _load(self, miner: Miner) -> float:
        return max(len(miner.cards) / self.spaces, miner.pair_count / self.pairs)


def _sample(context: Context, scale: float) -> Context:
    if scale == 1:
        return context
    chosen = np.random.default_rng(0).choice(len(context), max(1, round(len(context) * scale)), replace=False)
    return context.subset(np.sort(chosen))


def _keeping(cards: Array, most: int) -> int:
    """The lowest threshold that keeps at most so many of the cards."""
    return int(np.partition(cards, len(cards) - most - 1)[len(cards) - most - 1]) + 1 if len(cards) > most else 1


def _keeping_pairs(miner: Miner, most: int) -> int:
    return _keeping(miner.pair_cards, most) if miner.pair_count > most else 1


def _extrapolate(miner: Miner, growth: float) -> float:
    """The threshold that gives `growth` times the spaces, if their number follows a power of it."""
    lowest, (cards, counts) = miner.min_card, np.unique(miner.cards, return_counts=True)
    if len(miner.cards) < 100 or len(cards) < 3:
        return lowest * 0.7
    at_least = np.log(np.cumsum(counts[::-1]))
    halving = float(np.interp(at_least[-1] - math.log(2), at_least, cards[::-1]))
    return lowest * max(1 / 6, math.pow(lowest / halving, math.log2(growth)))
