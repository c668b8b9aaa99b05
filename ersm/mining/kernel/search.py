"""The depth-first walk of the shrinking tree, on an explicit stack."""

from ersm.kernels import count_bits, prefetch
from ersm.mining.kernel.bitmaps import shrink_bitmaps
from ersm.mining.kernel.lists import shrink_lists
from ersm.mining.kernel.masks import shrink_masks
from ersm.mining.kernel.pairs import add_to_intent, hand_on, look_up_earlier_pairs, take_handed_pairs
from ersm.mining.kernel.scouting import next_to_scout, replay
from ersm.mining.kernel.state import (
    ADDED_TOP,
    BITMAP_WORDS,
    CURSOR,
    DEPTH,
    DONE,
    FIRST_LATER,
    LATER_BITS,
    LATER_TOP,
    LINK_TOP,
    MIN_CARD,
    PAIR_TOP,
    PENDING_TOP,
    PHASE,
    REPLAYED,
    ROOT_PAIR,
    SCOUT_DEPTH,
    SCOUTED,
    SPACE,
    SPACE_TOP,
    STACK_TOPS,
    TOPS,
    WORK,
    State,
)


def search(s: State, work: int) -> None:
    depth = s.registers[DEPTH]
    while s.registers[WORK] < work and has_room(s):
        if depth == 0:
            pending = ROOT_PAIR
        elif depth <= s.registers[SCOUT_DEPTH]:
            pending = next_to_scout(s, depth)
        else:
            pending = next_child(s, depth)
        if pending > 0:
            depth += 1
            open_space(s, depth, pending)
            if s.registers[PENDING_TOP] > s.frames[depth, PENDING_TOP]:
                if hands_on(s, depth):
                    take_tables(s, depth)
                continue
        elif s.registers[LINK_TOP] > s.room[LINK_TOP]:
            break
        elif hands_on(s, depth):
            return_tables(s, depth)
        for top in range(STACK_TOPS):
            s.registers[top] = s.frames[depth, top]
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
    """Settles pairs until one needs a space of its own. Returns its pending pair, or 0."""
    space, pair, first = s.frames[depth, SPACE], s.frames[depth, CURSOR], s.frames[depth, FIRST_LATER]
    base, masked, end = s.frames[depth, PENDING_TOP], s.masked_start[space], s.pair_start[space + 1]
    found = 0
    while pair < end and s.registers[LINK_TOP] <= s.room[LINK_TOP]:
        if pair >= first:
            pending = base + pair - first
            if s.pending_space[pending] == 0 and s.pending_card[pending] >= s.registers[MIN_CARD]:
                if pair < masked:
                    take_handed_pairs(s, pending)
                else:
                    s.registers[WORK] += pair - s.pair_start[space]
                    s.pending_space[pending] = look_up_earlier_pairs(
                        s, s.pair_start[space], pair, s.pending_card[pending]
                    )
                if s.pending_space[pending] == 0:
                    found = pending
                    break
            s.pair_space[pair] = s.later_space[s.later_end[space] - end + pair] = s.pending_space[pending]
        if pair + 1 < masked and s.pair_space[pair] != 0:
            prefetch(s.masked_start, s.pair_space[min(pair + 4, end - 1)])  # the next pairs' spaces lie far apart
            last = s.masked_start[s.pair_space[min(pair + 2, end - 1)]]
            prefetch(s.pair_rank, last)
            prefetch(s.pair_space, last)
            hand_on(s, space, pair, s.pair_rank[max(pair + 1, first)])
        pair += 1
    s.frames[depth, CURSOR] = pair
    return found


def open_space(s: State, depth: int, pending: int) -> None:
    """Makes a space whose earlier pairs are listed, and counts its later ones."""
    space, parent, pair = s.registers[SPACE_TOP], s.frames[depth - 1, SPACE], s.frames[depth - 1, CURSOR]
    seed = s.pair_rank[pair] >> 1
    s.registers[SPACE_TOP] = space + 1
    s.pending_space[pending] = space
    s.card[space] = s.pending_card[pending]
    s.tree_parent[space] = parent
    s.later_mask[space] = 0
    s.intent_mask[space] = s.intent_mask[parent]
    for top in range(STACK_TOPS):
        s.frames[depth, top] = s.registers[top]
    s.frames[depth, SPACE] = space
    s.frames[depth, LATER_BITS] = s.frames[depth, BITMAP_WORDS] = 0
    s.frames[depth, FIRST_LATER] = first = s.registers[PAIR_TOP]

    add_to_intent(s, space, seed)
    is_scouted = depth == 2 and not s.registers[SCOUT_DEPTH] and pair >= s.registers[SCOUTED]
    if is_scouted or s.frames[depth - 1, LATER_BITS] == REPLAYED:
        replay(s, depth, space, seed, s.scout_pair_space[pair] if is_scouted else s.pending_from[pending])
    elif s.frames[depth - 1, LATER_BITS]:
        shrink_masks(s, depth, space, s.pending_from[pending])
    elif s.frames[depth - 1, BITMAP_WORDS]:
        shrink_bitmaps(s, depth, space, pending)
    else:
        shrink_lists(s, depth, space, seed, s.pending_from[pending], s.pending_to[pending])

    s.pair_start[space + 1] = s.registers[PAIR_TOP]
    s.masked_start[space] = s.registers[PAIR_TOP] - count_bits(s.later_mask[space])
    if space == 0:  # a pair that was not followed leads to 0, where a look-up must find nothing
        s.later_mask[space] = 0
    s.registers[LATER_TOP] += s.registers[PAIR_TOP] - first
    s.later_end[space] = s.registers[LATER_TOP]
    s.added_start[space + 1] = s.registers[ADDED_TOP]
    s.intent_size[space] = s.intent_size[parent] + s.added_start[space + 1] - s.added_start[space]
    s.unreached[space] = s.intent_size[space]
    s.predecessor_count[space] = 0
    s.frames[depth, CURSOR] = s.pair_start[space] if hands_on(s, depth) else first
    s.registers[WORK] += 16 + 2 * (s.pair_start[space + 1] - s.pair_start[space])


def hands_on(s: State, depth: int) -> bool:
    """Whether some later pairs of the open space are too rare for the masks."""
    return bool(s.frames[depth, FIRST_LATER] < s.masked_start[s.frames[depth, SPACE]])


def take_tables(s: State, depth: int) -> None:
    """Makes `held` and `slot` describe the open space."""
    space, first = s.frames[depth, SPACE], s.frames[depth, FIRST_LATER]
    hold(s, space, 1)
    for pair in range(first, s.masked_start[space]):
        pending = s.frames[depth, PENDING_TOP] + pair - first
        s.pending_hidden[pending] = s.slot[s.pair_rank[pair] >> 1]
        s.slot[s.pair_rank[pair] >> 1] = pending


def return_tables(s: State, depth: int) -> None:
    space, first = s.frames[depth, SPACE], s.frames[depth, FIRST_LATER]
    hold(s, space, 0)
    for pair in range(first, s.masked_start[space]):
        s.slot[s.pair_rank[pair] >> 1] = s.pending_hidden[s.frames[depth, PENDING_TOP] + pair - first]


def hold(s: State, space: int, held: int) -> None:
    for at in range(s.added_start[space], s.added_start[space + 1]):
        s.held[s.added[at]] = held
