"""The depth-first walk of the shrinking tree, on an explicit stack."""

from ersm.mining.kernel.finish import prune, transpose
from ersm.mining.kernel.lists import shrink_lists
from ersm.mining.kernel.masks import shrink_masks
from ersm.mining.kernel.pairs import add_earlier_pairs, add_to_intent, hand_on, mark_covers
from ersm.mining.kernel.state import (
    ADDED_TOP,
    CURSOR,
    DEPTH,
    DONE,
    FIRST_LATER,
    LATER_BITS,
    LINK_TOP,
    MIN_CARD,
    PAIR_TOP,
    PENDING_TOP,
    PHASE,
    PRUNE,
    ROOT_PAIR,
    SEARCH,
    SPACE,
    SPACE_TOP,
    STACK_TOPS,
    TOPS,
    WORK,
    State,
)


def advance(s: State, work: int) -> None:
    """Goes on until about `work` is done, a buffer is nearly full, or the phase ends."""
    s.registers[WORK] = 0
    if s.registers[PHASE] == SEARCH:
        search(s, work)
    elif s.registers[PHASE] == PRUNE:
        prune(s)
    else:
        transpose(s, work)


def search(s: State, work: int) -> None:
    depth = s.registers[DEPTH]
    while s.registers[WORK] < work and has_room(s):
        pending = next_child(s, depth) if depth > 0 else ROOT_PAIR
        if pending > 0:
            depth += 1
            open_space(s, depth, pending)
            if s.registers[PENDING_TOP] > s.frames[depth, PENDING_TOP]:
                hold(s, s.frames[depth, SPACE], 1)
                continue
        elif s.registers[LINK_TOP] > s.room[LINK_TOP]:
            break
        else:
            release(s, depth)
        close_space(s, depth)
        depth -= 1
        if depth == 0:
            s.registers[PHASE] = DONE
            break
    s.registers[DEPTH] = depth


def has_room(s: State) -> bool:
    full = False
    for top in range(TOPS):
        full |= s.registers[top] > s.room[top]
    return not full


def next_child(s: State, depth: int) -> int:
    """Hands on finished pairs until one needs a space of its own. Returns its pending pair, or 0."""
    space, pair, first = s.frames[depth, SPACE], s.frames[depth, CURSOR], s.frames[depth, FIRST_LATER]
    base, end, size = s.frames[depth, PENDING_TOP], s.pair_start[space + 1], s.intent_size[space]
    found = 0
    while pair < end and s.registers[LINK_TOP] <= s.room[LINK_TOP]:
        if pair >= first:
            pending = base + pair - first
            if s.pending_space[pending] == 0 and s.pending_card[pending] >= s.registers[MIN_CARD]:
                found = pending
                break
            s.pair_space[pair] = s.pending_space[pending]
        if pair + 1 < end:
            hand_on(s, pair, s.pair_rank[max(pair + 1, first)], base, size)
        pair += 1
    s.frames[depth, CURSOR] = pair
    return found


def open_space(s: State, depth: int, pending: int) -> None:
    space, parent = s.registers[SPACE_TOP], s.frames[depth - 1, SPACE]
    seed = s.pair_rank[s.frames[depth - 1, CURSOR]] >> 1
    s.registers[SPACE_TOP] = space + 1
    s.pending_space[pending] = space
    s.card[space] = s.pending_card[pending]
    s.tree_parent[space] = parent
    s.predecessor_count[space] = s.leads[space] = 0
    for top in range(STACK_TOPS):
        s.frames[depth, top] = s.registers[top]
    s.frames[depth, SPACE] = space
    s.frames[depth, LATER_BITS] = 0

    add_to_intent(s, seed)
    s.frames[depth, CURSOR] = s.registers[PAIR_TOP]
    add_earlier_pairs(s, pending)
    s.frames[depth, FIRST_LATER] = s.registers[PAIR_TOP]
    if s.frames[depth - 1, LATER_BITS]:
        shrink_masks(s, depth, space, s.pending_from[pending])
    else:
        shrink_lists(s, depth, space, seed, s.pending_from[pending], s.pending_to[pending])

    s.pair_start[space + 1] = s.registers[PAIR_TOP]
    s.added_start[space + 1] = s.registers[ADDED_TOP]
    s.intent_size[space] = s.intent_size[parent] + s.added_start[space + 1] - s.added_start[space]
    s.registers[WORK] += 8 + 2 * (s.pair_start[space + 1] - s.pair_start[space])


def hold(s: State, space: int, held: int) -> None:
    for at in range(s.added_start[space], s.added_start[space + 1]):
        s.held[s.added[at]] = held


def release(s: State, depth: int) -> None:
    """Gives the tables by rank back to the parent."""
    space, first = s.frames[depth, SPACE], s.frames[depth, FIRST_LATER]
    hold(s, space, 0)
    for pair in range(first, s.pair_start[space + 1]):
        s.slot[s.pair_rank[pair] >> 1] = s.pending_hidden[s.frames[depth, PENDING_TOP] + pair - first]


def close_space(s: State, depth: int) -> None:
    mark_covers(s, s.frames[depth, SPACE])
    for top in range(STACK_TOPS):
        s.registers[top] = s.frames[depth, top]
