"""Mines at a given `min_card` within a memory limit, or at the lowest one whose lattice fits the budget."""

import numpy as np

from ersm.core import limits
from ersm.core.errors import LimitError
from ersm.mining.auto import Auto
from ersm.mining.listener import Listener
from ersm.mining.miner import MOST_PAIRS, Miner
from ersm.mining.rows import rows_to_mine
from ersm.mining.runner import Runner
from ersm.model.context import Context
from ersm.model.mined import Mined

# Bytes, with room for the search that `auto` cuts back.
_AN_ASSIGNMENT, _A_SPACE, _A_PAIR = 16, 400, 48


def default_memory() -> int:
    import psutil

    return min(limits.BUILD_BYTES, psutil.virtual_memory().available // 2)


def mine(context: Context, min_card: int, memory: int, listener: Listener) -> Mined:
    runner = Runner(listener.note)
    if min_card >= _lowest_affordable(context, memory):
        miner = Miner(rows_to_mine(context, min_card, runner), min_card, memory, runner)
        for _ in miner.search(memory // 64):
            if miner.bytes_needed > memory or miner.pair_count > MOST_PAIRS:
                break
            miner.report_to(listener)
        else:
            return miner.finish(min_card)
        del miner
    _, fitting = _auto(context, memory, runner, Listener()).lowest_fitting()
    raise LimitError(
        f"the lattice at min_card {min_card:,} needs more than the memory limit of {memory / 2**20:,.0f} MB. "
        f"--min-card {max(min_card + 1, fitting)} fits; --max-memory raises the limit."
    )


def mine_auto(context: Context, memory: int, listener: Listener) -> Mined:
    miner, min_card = _auto(context, memory, Runner(listener.note), listener).lowest_fitting()
    return miner.finish(min_card)


def _auto(context: Context, memory: int, runner: Runner, listener: Listener) -> Auto:
    spaces, pairs = min(limits.AUTO_SPACES, memory // _A_SPACE), min(limits.AUTO_PAIRS, memory // _A_PAIR)
    return Auto(context, max(1, spaces), max(1, pairs), _lowest_affordable(context, memory), memory, runner, listener)


def _lowest_affordable(context: Context, memory: int) -> int:
    """The lowest threshold at which the rows themselves leave room for a lattice."""
    cards = np.sort(context.cards[context.cards < len(context)])[::-1]
    too_many = cards[np.cumsum(cards) * _AN_ASSIGNMENT > memory]
    return int(too_many[0]) + 1 if len(too_many) else 1
