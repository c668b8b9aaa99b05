"""Mines at a given `min_card` within a memory limit, or at the lowest one whose lattice fits the budget."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array
from ersm.core.errors import LimitError
from ersm.mining.compiled import Runner
from ersm.mining.listener import Listener
from ersm.mining.miner import MOST_PAIRS, Miner
from ersm.mining.rows import root_rows
from ersm.model.context import Context
from ersm.model.mined import Mined

_SLICE = 5_000_000
_PROBE_GROWTH = 6
_OVERSHOOT = 1.25  # a last run that finds too many spaces is pruned; one that finds too few is wasted
_PROBE_MIN_CARD = 60  # a sample in which the threshold is this high predicts the whole
_BYTES_AN_ASSIGNMENT = 16


@dataclass(frozen=True)
class _Budget:
    spaces: int
    pairs: int

    def scaled(self, factor: float) -> "_Budget":
        return _Budget(math.ceil(self.spaces * factor), math.ceil(self.pairs * factor))


def default_memory() -> int:
    import psutil

    return min(limits.BUILD_BYTES, psutil.virtual_memory().available // 2)


def mine(context: Context, min_card: int, memory: int, listener: Listener) -> Mined:
    runner = Runner(listener.note)
    if min_card >= _lowest_affordable(context, memory):
        miner = Miner(root_rows(context, min_card), min_card, runner)
        for _ in miner.search(min(_SLICE, memory // 64)):
            if miner.bytes_needed > memory or miner.pair_count > MOST_PAIRS:
                break
            listener.progress(len(miner.cards), miner.fraction_done)
        else:
            return miner.finish()
        del miner
    fitting = max(min_card + 1, _search_lowest(context, memory, runner, lambda _: None).min_card)
    raise LimitError(
        f"the lattice at min_card {min_card:,} needs more than the memory limit of {memory / 2**20:,.0f} MB. "
        f"--min-card {fitting} fits; --max-memory raises the limit."
    )


def mine_auto(context: Context, memory: int, listener: Listener) -> Mined:
    def report(miner: Miner) -> None:
        listener.progress(len(miner.cards), miner.fraction_done)

    return _search_lowest(context, memory, Runner(listener.note), report).finish()


def _lowest_affordable(context: Context, memory: int) -> int:
    """The lowest threshold at which the rows themselves leave room for a lattice."""
    cards = np.sort(context.cards[context.cards < len(context)])[::-1]
    too_many = cards[np.cumsum(cards) * _BYTES_AN_ASSIGNMENT > memory]
    return int(too_many[0]) + 1 if len(too_many) else 1


def _search_lowest(context: Context, memory: int, runner: Runner, report: Callable[[Miner], None]) -> Miner:
    """Ever larger probes aim a last run just past the budget; that run raises its threshold until it fits.

    The probes decide only how long this takes: the answer is exactly the lowest threshold that fits.
    """
    budget = _Budget(min(limits.AUTO_SPACES, memory // 400), min(limits.AUTO_PAIRS, memory // 48))
    floor = _lowest_affordable(context, memory)
    share = _OVERSHOOT / _PROBE_GROWTH**3
    min_card = int(np.sort(context.cards)[::-1][:200].min(initial=len(context)))
    while True:
        is_last = share >= 1 or min_card <= floor
        min_card = max(floor, min_card)
        scale = 1.0 if is_last else min(1.0, 2.0 ** math.ceil(math.log2(_PROBE_MIN_CARD / min_card)))
        probed = context if scale == 1 else context.subset(_sample(len(context), scale))
        start = max(1, round(min_card * scale))
        miner = Miner(root_rows(probed, start), start, runner)
        load = _search_within(miner, budget if share >= 1 else budget.scaled(share), report)
        was_raised = miner.min_card > start
        if (share >= 1 and was_raised) or (min_card == floor and scale == 1 and not was_raised):
            return miner
        load *= min(share, 1)
        share = _OVERSHOOT if share * _PROBE_GROWTH >= 1 else share * _PROBE_GROWTH
        aim = share if was_raised else max(share, 1.5 * load)
        reached = max(floor, round(miner.min_card / scale))
        min_card = min(reached - 1, math.floor(_extrapolate(miner.cards, miner.min_card, aim / load) / scale))


def _sample(resources: int, scale: float) -> Array:
    return np.sort(np.random.default_rng(0).choice(resources, max(1, round(resources * scale)), replace=False))


def _search_within(miner: Miner, budget: _Budget, report: Callable[[Miner], None]) -> float:
    """Searches, raising the threshold whenever the lattice outgrows the budget. Returns the share used."""
    counted = _Budget(budget.spaces, budget.pairs)
    for _ in miner.search(max(1000, 4 * budget.spaces)):
        report(miner)
        if len(miner.cards) > counted.spaces or miner.pair_count > counted.pairs:
            _fit(miner, budget)
            counted = _Budget(len(miner.cards) + budget.spaces // 8, miner.pair_count + budget.pairs // 2)
    return _fit(miner, budget)


def _fit(miner: Miner, budget: _Budget) -> float:
    def raise_to_keep(cards: Array, most: int) -> None:
        if len(cards) > most:
            first_dropped = int(np.partition(cards, len(cards) - most - 1)[len(cards) - most - 1])
            miner.raise_min_card(max(miner.min_card, first_dropped + 1))

    raise_to_keep(miner.cards, budget.spaces)
    spaces = max(1, int((miner.cards >= miner.min_card).sum()))
    pairs = miner.pair_count * spaces / len(miner.cards)
    if miner.pair_count > budget.pairs:
        cards = miner.pair_cards
        cards = cards[(cards >= miner.min_card) & (cards < miner.cards[0])]
        raise_to_keep(cards, budget.pairs)
        pairs = int((cards >= miner.min_card).sum())
        spaces = max(1, int((miner.cards >= miner.min_card).sum()))
    return max(spaces / budget.spaces, pairs / budget.pairs)


def _extrapolate(cards: Array, min_card: int, growth: float) -> float:
    """The threshold that gives `growth` times the spaces, if their number follows a power of it."""
    cards = cards[cards >= min_card]
    if len(cards) < 16:
        return min_card / 2
    higher = int(np.partition(cards, 2 * len(cards) // 3)[2 * len(cards) // 3]) + 1
    exponent = math.log(len(cards) / max(1, int((cards >= higher).sum()))) / math.log(higher / min_card)
    return float(min_card * growth ** (-1 / max(exponent, 0.2)))
