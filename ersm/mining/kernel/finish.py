"""The passes over a finished search."""

from ersm.mining.kernel.state import DONE, PAIR_TOP, PHASE, POSITION, SPACE_TOP, WORK, State


def prune(s: State) -> None:
    """Drops the pairs that a rise of `min_card` left behind. `leads` holds each space's new number, or 0."""
    top = end = 0
    for space in range(s.registers[SPACE_TOP]):
        first, end = end, s.pair_start[space + 1]
        if space == 0 or s.leads[space]:
            for pair in range(first, end):
                target = s.leads[s.pair_space[pair]]
                s.pair_rank[top] = s.pair_rank[pair]
                s.pair_space[top] = target
                top += target != 0
            s.pair_start[s.leads[space] + 1] = top
    s.registers[PAIR_TOP] = top
    s.registers[PHASE] = DONE


def transpose(s: State, work: int) -> None:
    """Lists predecessors. `predecessor_count` by now holds where each list is to go on."""
    space, end = s.registers[POSITION], s.registers[SPACE_TOP]
    first = s.pair_start[space]
    while space < end and s.pair_start[space] - first < work:
        for pair in range(s.pair_start[space], s.pair_start[space + 1]):
            if s.pair_rank[pair] & 1:
                target = s.pair_space[pair]
                s.predecessors[s.predecessor_count[target]] = space
                s.predecessor_count[target] += 1
        space += 1
    s.registers[WORK] = s.pair_start[space] - first
    s.registers[POSITION] = space
    if space == end:
        s.registers[PHASE] = DONE
