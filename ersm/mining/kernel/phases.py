"""The one way into the kernel."""

from ersm.mining.kernel.finish import mark_covers, prune, transpose
from ersm.mining.kernel.search import search
from ersm.mining.kernel.sorting import sort_rows
from ersm.mining.kernel.state import COVER, PHASE, PRUNE, SEARCH, SORT, TRANSPOSE, WORK, State


def advance(s: State, work: int) -> None:
    """Goes on until about `work` is done, a buffer is nearly full, or the phase ends."""
    s.registers[WORK] = 0
    phase = s.registers[PHASE]
    if phase == SORT:
        sort_rows(s)
    elif phase == SEARCH:
        search(s, work)
    elif phase == COVER:
        mark_covers(s, work)
    elif phase == PRUNE:
        prune(s)
    elif phase == TRANSPOSE:
        transpose(s, work)
