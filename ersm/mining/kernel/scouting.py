"""Counting on a second core.

A scout mines the root's children from the last one down, each as if no earlier concept existed. That finds every
space under the child, and some more. When the search gets there it replays the scout's counts, and only links.
"""

from ersm.mining.kernel.pairs import add_later_pair, add_to_intent
from ersm.mining.kernel.state import (
    AMOUNTS,
    CURSOR,
    LATER_BITS,
    MIN_CARD,
    PENDING_TOP,
    REPLAYED,
    SCOUTED,
    STRIDE,
    State,
)


def next_to_scout(s: State) -> int:
    """The pending pair of the root's next child, or 0. `SCOUTED` is the first of the root's pairs that is done."""
    pair, base = s.frames[1, CURSOR], s.frames[1, PENDING_TOP]
    if s.pending_space[base + pair] == 0:  # none is begun
        pair = s.pair_start[1] + s.registers[STRIDE] // 2
    else:
        s.pair_space[pair] = s.pending_space[base + pair]
    s.registers[SCOUTED] = pair
    pair -= s.registers[STRIDE]
    if pair < 0 or s.pending_card[base + pair] < s.registers[MIN_CARD]:
        return 0
    s.frames[1, CURSOR] = pair
    return int(base + pair)


def replay(s: State, depth: int, space: int, seed: int, scouted: int) -> None:
    """Takes the later pairs of a new space from the scout's space of the same resources."""
    s.frames[depth, LATER_BITS] = REPLAYED
    for amount in range(s.registers[AMOUNTS]):
        s.amounts[space, amount] = s.scout_amounts[scouted, amount]
    for at in range(s.scout_added_start[scouted] + 1, s.scout_added_start[scouted + 1]):
        add_to_intent(s, space, s.scout_added[at])
    first, end = s.scout_pair_start[scouted], s.scout_pair_start[scouted + 1]
    later = end
    while later > first and s.scout_pair_rank[later - 1] > 2 * seed:
        later -= 1
    for pair in range(later, end):
        target = s.scout_pair_space[pair]
        if s.scout_card[target] >= s.registers[MIN_CARD]:
            add_later_pair(s, space, s.scout_pair_rank[pair] >> 1, s.scout_card[target], target)
