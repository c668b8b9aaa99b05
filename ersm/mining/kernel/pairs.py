"""Pair lists, and subsumption from the visited lattice.

A finished space Z keeps a pair for every concept that shrinks it. So for a child X = P + s and an earlier
concept e with Z = P + e, the pair X + e is Z + s, and X is subsumed exactly when that has the card of X.

Z was made by e or by a concept of P, so s is always among its later pairs, unless Z has it.

For the commonest concepts, a space has masks that find Z + s in one step, so X looks it up in every Z.
Among rarer concepts most such look-ups would fail, so there each Z hands on the pairs that it has.
"""

from ersm.kernels import choose, count_bits, move_down
from ersm.mining.kernel.state import (
    ADDED_TOP,
    FIRST_MASKED,
    LINK_TOP,
    MIN_CARD,
    PAIR_TOP,
    PENDING_TOP,
    WORK,
    State,
)


def add_later_pair(s: State, space: int, rank: int, card: int, source: int) -> None:
    pair, pending = s.registers[PAIR_TOP], s.registers[PENDING_TOP]
    s.registers[PAIR_TOP] = pair + 1
    s.registers[PENDING_TOP] = pending + 1
    s.pair_rank[pair] = 2 * rank
    s.pair_space[pair] = 0
    s.later_mask[space] |= s.mask_of_rank[rank]
    s.pending_card[pending] = card
    s.pending_space[pending] = 0
    s.pending_link_count[pending] = 0
    s.pending_from[pending] = source


def add_to_intent(s: State, space: int, rank: int) -> None:
    s.added[s.registers[ADDED_TOP]] = rank
    s.registers[ADDED_TOP] += 1
    s.intent_mask[space] |= s.mask_of_rank[rank]


def look_up_earlier_pairs(s: State, first: int, seed: int, card: int) -> int:
    """Returns the space that subsumes the pair `seed`; or 0, having begun the pair list of a new one."""
    bit = s.mask_of_rank[s.pair_rank[seed] >> 1]
    end = s.registers[PAIR_TOP] + seed - first
    at = end - 1
    for pair in range(seed - 1, first - 1, -1):  # the commonest first, as they are the likeliest to subsume
        earlier = s.pair_space[pair]
        pairs = s.later_mask[earlier]
        later = s.later_space[s.later_end[earlier] - count_bits(pairs & -bit)]
        shrunk = choose(pairs & bit, later, choose(s.intent_mask[earlier] & bit, earlier, 0))
        if s.card[shrunk] == card:
            return int(shrunk)
        s.pair_rank[at] = s.pair_rank[pair]
        s.pair_space[at] = shrunk
        at -= shrunk != 0
    top = s.registers[PAIR_TOP]
    if at >= top:
        move_down(s.pair_rank, top, at + 1, end - at - 1)
        move_down(s.pair_space, top, at + 1, end - at - 1)
    s.registers[PAIR_TOP] = top + end - at - 1
    return 0


def take_handed_pairs(s: State, pending: int) -> None:
    """Begins the pair list of a new space."""
    start = s.registers[PAIR_TOP]
    end = start + s.pending_link_count[pending]
    s.registers[PAIR_TOP] = end
    link = s.pending_link[pending]
    while end > start:
        end -= 1
        s.pair_rank[end] = s.link_rank[link]
        s.pair_space[end] = s.link_space[link]
        link = s.link_next[link]


def hand_on(s: State, parent: int, pair: int, lowest: int) -> None:
    """Offers the pairs of the finished space behind `pair` to the pending pairs from rank `lowest` / 2 on."""
    space, rank = s.pair_space[pair], s.pair_rank[pair]
    top = s.registers[LINK_TOP]
    first, at = s.pair_start[space], s.masked_start[space] - 1
    while at >= first and s.pair_rank[at] >= lowest:
        top = offer(s, s.slot[s.pair_rank[at] >> 1], rank, s.pair_space[at], top)
        at -= 1

    s.registers[WORK] += s.masked_start[space] - at
    missing = s.intent_size[space] - s.intent_size[parent] - count_bits(s.intent_mask[space] ^ s.intent_mask[parent])
    ancestor = space
    if missing > 1:  # the space has further concepts, and those lead to itself
        while missing > 0:
            for at in range(s.added_start[ancestor], s.added_start[ancestor + 1]):
                gained = s.added[at]
                if gained >= s.registers[FIRST_MASKED]:
                    break
                if s.held[gained] == 0:
                    missing -= 1
                    if 2 * gained >= lowest:
                        top = offer(s, s.slot[gained], rank, space, top)
            ancestor = s.tree_parent[ancestor]
    s.registers[LINK_TOP] = top


def offer(s: State, pending: int, rank: int, space: int, top: int) -> int:
    if s.pending_space[pending] != 0 or space == 0 or s.card[space] < s.registers[MIN_CARD]:
        return top
    if s.card[space] == s.pending_card[pending]:
        s.pending_space[pending] = space
        return top
    s.link_rank[top] = rank
    s.link_space[top] = space
    s.link_next[top] = s.pending_link[pending]
    s.pending_link[pending] = top
    s.pending_link_count[pending] += 1
    return top + 1
