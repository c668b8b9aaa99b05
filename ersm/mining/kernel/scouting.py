"""Counting on a second core.

A scout mines the root's children from the last one down, each as if no earlier concept existed. That finds every
space under the child, and some more. When the search gets there it replays the scout's counts, and only links.
A sample of the lattice is scouted too, two levels deep, and skips most children.
"""

from ersm.mining.kernel.pairs import add_later_pair, add_to_intent
from ersm.mining.kernel.state import (
    AMOUNTS,
    CURSOR,
    FIRST_LATER,
    LATER_BITS,
    MIN_CARD,
    PENDING_TOP,
    REPLAYED,
    SCOUTED,
    SPACE,
    STRIDE,
    State,
)


def next_to_scout(s: State, depth: int) -> int:
    """The pending pair of the open space's next child, or 0. `SCOUTED` is the first of its pairs that is done."""
    first, pair, stride = s.frames[depth, FIRST_LATER], s.frames[depth, CURSOR], s.registers[STRIDE]
    base = s.frames[depth, PENDING_TOP] - first
    if s.pending_space[base + pair] == 0:  # none is begun
        shift = s.frames[depth - 1, CURSOR] // stride + stride // 2  # so that siblings sample different places
        pair = s.pair_start[s.frames[depth, SPACE] + 1] + shift % stride
    else:
        s.pair_space[pair] = s.pending_space[base + pair]
    s.registers[SCOUTED] = pair
    pair -= stride
    while pair >= first and s.pending_card[base + pair] < s.registers[MIN_CARD]:
        pair -= stride
    if pair < first:
        return 0
    s.frames[depth, CURSOR] = pair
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
