"""The passes over finished spaces."""

from ersm.kernels import prefetch
from ersm.mining.kernel.state import DONE, END, PAIR_TOP, PHASE, POSITION, SPACE_TOP, WORK, State

AHEAD = 24  # pairs lead far apart, so each one's space is fetched this many pairs before it is needed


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
    space = s.registers[POSITION]
    step = 1 if space < s.registers[END] else -1
    while space != s.registers[END] and s.registers[WORK] < work:
        first, end = s.pair_start[space], s.pair_start[space + 1]
        for pair in range(first, end):
            if s.pair_rank[pair] & 1:
                target = s.pair_space[pair]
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
    """Drops the pairs that lead under a higher `min_card`. `new_number` is 0 for those spaces."""
    top = end = 0
    for space in range(s.registers[SPACE_TOP]):
        first, end = end, s.pair_start[space + 1]
        if space == 0 or s.new_number[space]:
            for pair in range(first, end):
                target = s.new_number[s.pair_space[pair]]
                s.pair_rank[top] = s.pair_rank[pair]
                s.pair_space[top] = target
                top += target != 0
            s.pair_start[s.new_number[space] + 1] = top
    s.registers[PAIR_TOP] = top
    s.registers[PHASE] = DONE
