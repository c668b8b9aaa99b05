"""The passes over finished spaces."""

from ersm.core.arrays import MASK_BITS
from ersm.kernels import lowest_bit, prefetch
from ersm.mining.kernel.state import (
    ADDED_TOP,
    AMOUNTS,
    DONE,
    END,
    MIN_CARD,
    PAIR_TOP,
    PHASE,
    POSITION,
    SPACE_TOP,
    WORK,
    State,
)

AHEAD = 24  # pairs lead far apart, so each one's space is fetched this many pairs before it is needed
STREAMED = 512  # the processor does not foresee a pass that goes down through the spaces, and up through each


def mark_covers(s: State, work: int) -> None:
    """From `POSITION` to `END`. A pair is a cover edge when every concept that its space adds leads there."""
    space, last = s.registers[POSITION], s.pair_start[s.registers[END]] - 1
    while space < s.registers[END] and s.registers[WORK] < work:
        first, end, size = s.pair_start[space], s.pair_start[space + 1], s.intent_size[space]
        for pair in range(first, end):
            prefetch(s.unreached, s.pair_space[min(pair + AHEAD, last)])
            target = s.pair_space[pair]
            s.unreached[target] -= 1
            is_cover = s.unreached[target] == size
            s.pair_rank[pair] |= is_cover
            s.predecessor_count[target] += is_cover
        for pair in range(first, end):
            s.unreached[s.pair_space[pair]] += 1
        s.registers[WORK] += 1 + end - first
        space += 1
    go_on_from(s, space)


def transpose(s: State, work: int) -> None:
    """Lists predecessors, from `POSITION` to `END`. Two threads can work towards each other, from either end."""
    space, last = s.registers[POSITION], len(s.pair_space) - STREAMED
    step = 1 if space < s.registers[END] else -1
    while space != s.registers[END] and s.registers[WORK] < work:
        first, end = s.pair_start[space], s.pair_start[space + 1]
        ahead = step * STREAMED if first >= STREAMED and end < last else 0
        for start in range(first, end, MASK_BITS):
            covers = 0  # as a mask, since a test of each pair would often be guessed wrong
            for pair in range(min(end, start + MASK_BITS) - 1, start - 1, -1):
                prefetch(s.pair_rank, pair + ahead)
                prefetch(s.pair_space, pair + ahead)
                covers = 2 * covers + (s.pair_rank[pair] & 1)
            while covers:
                target = s.pair_space[start + lowest_bit(covers)]
                covers &= covers - 1
                s.predecessors[s.next_predecessor[target]] = space
                s.next_predecessor[target] += step
        s.registers[WORK] += 1 + end - first
        space += step
    go_on_from(s, space)


def go_on_from(s: State, space: int) -> None:
    s.registers[POSITION] = space
    if space == s.registers[END]:
        s.registers[PHASE] = DONE


def prune(s: State) -> None:
    """Drops the spaces under `MIN_CARD` and the pairs that lead there, and numbers the rest anew."""
    kept = 1
    for space in range(1, s.registers[SPACE_TOP]):
        is_kept = s.card[space] >= s.registers[MIN_CARD]
        s.new_number[space] = kept * is_kept
        kept += is_kept
    pair_top = added_top = pair_end = added_end = 0
    for space in range(s.registers[SPACE_TOP]):
        pair_start, pair_end = pair_end, s.pair_start[space + 1]
        added_start, added_end = added_end, s.added_start[space + 1]
        to = s.new_number[space]
        if space != 0 and to == 0:
            continue
        for pair in range(pair_start, pair_end):
            target = s.new_number[s.pair_space[pair]]
            s.pair_rank[pair_top] = s.pair_rank[pair]
            s.pair_space[pair_top] = target
            pair_top += target != 0
        for at in range(added_start, added_end):
            s.added[added_top] = s.added[at]
            added_top += 1
        s.pair_start[to + 1], s.added_start[to + 1] = pair_top, added_top
        s.card[to], s.intent_size[to] = s.card[space], s.intent_size[space]
        s.tree_parent[to] = s.new_number[s.tree_parent[space]]
        s.unreached[to], s.predecessor_count[to] = s.unreached[space], s.predecessor_count[space]
        for amount in range(s.registers[AMOUNTS]):
            s.amounts[to, amount] = s.amounts[space, amount]
    s.registers[SPACE_TOP], s.registers[PAIR_TOP], s.registers[ADDED_TOP] = kept, pair_top, added_top
    s.registers[PHASE] = DONE
