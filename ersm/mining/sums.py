"""Sums a number over every mined space, by making the search again with that number as the resources' amount."""

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array, Ragged
from ersm.core.progress import report
from ersm.mining.miner import Miner
from ersm.mining.rows import root_rows
from ersm.mining.runner import Runner
from ersm.model.context import Context
from ersm.model.mined import Mined


def sums_by_space(context: Context, mined: Mined, numbers: Array) -> tuple[Array, Array]:
    """By space: how many of its resources have a number, and their sum. `numbers` is NaN where one is missing."""
    is_known = ~np.isnan(numbers)
    amounts = [np.where(is_known, numbers, 0.0)]
    if not is_known.all():
        amounts.append(is_known)
    runner = Runner(lambda _: None)
    ranks = Ragged(mined.concepts_of_rank.starts[:], mined.concepts_of_rank.items[:])
    rows = root_rows(context, ranks, np.stack(amounts, axis=1), runner)
    miner = Miner(rows, mined.min_card, limits.BUILD_BYTES, runner)  # the same ranks give the same numbering
    for _ in miner.search():
        report("summing", len(miner.cards) / len(mined.cards))
    known = miner.cards if is_known.all() else miner.amounts[:, 1]
    return known.astype(np.int64), miner.amounts[:, 0].copy()
