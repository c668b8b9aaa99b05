"""Pair lists: subsumption from the visited lattice, and cover edges.

A finished space Z keeps a pair for every concept that shrinks it. So for a child X = P + s and an earlier
concept e with Z = P + e, the pair X + e is Z + s, and X is subsumed exactly when that has the card of X.
"""

from ersm.mining.kernel.state import ADDED_TOP, LINK_TOP, PAIR_TOP, PENDING_TOP, State


def add_later_pair(s: State, rank: int, card: int, source: int) -> None:
    pair, pending = s.registers[PAIR_TOP], s.registers[PENDING_TOP]
    s.registers[PAIR_TOP] = pair + 1
    s.registers[PENDING_TOP] = pending + 1
    s.pair_rank[pair] = 2 * rank
    s.pair_space[pair] = 0
    s.pending_card[pending] = card
    s.pending_space[pending] = 0
    s.pending_link_count[pending] = 0
    s.pending_from[pending] = source
    s.pending_hidden[pending] = s.slot[rank]
    s.slot[rank] = pending


def add_to_intent(s: State, rank: int) -> None:
    s.added[s.registers[ADDED_TOP]] = rank
    s.registers[ADDED_TOP] += 1


def add_earlier_pairs(s: State, pending: int) -> None:
    start = s.registers[PAIR_TOP]
    end = start + s.pending_link_count[pending]
    s.registers[PAIR_TOP] = end
    link = s.pending_link[pending]
    while end > start:
        end -= 1
        s.pair_rank[end] = s.link_rank[link]
        s.pair_space[end] = s.link_space[link]
        link = s.link_next[link]


def hand_on(s: State, pair: int, lowest: int, base: int, size: int) -> None:
    """Offers the pairs of the finished space behind `pair` to the pending pairs from rank `lowest` / 2 on."""
    space, rank = s.pair_space[pair], s.pair_rank[pair]
    if space == 0:
        return
    top = s.registers[LINK_TOP]
    first, at = s.pair_start[space], s.pair_start[space + 1] - 1
    while at >= first and s.pair_rank[at] >= lowest:
        top = offer(s, s.slot[s.pair_rank[at] >> 1], base, rank, s.pair_space[at], top)
        at -= 1

    missing = s.intent_size[space] - size
    ancestor = space
    if missing > 1:  # the space has further concepts, and those lead to itself
        while missing > 0:
            for at in range(s.added_start[ancestor], s.added_start[ancestor + 1]):
                gained = s.added[at]
                if s.held[gained] == 0:
                    missing -= 1
                    if 2 * gained >= lowest:
                        top = offer(s, s.slot[gained], base, rank, space, top)
            ancestor = s.tree_parent[ancestor]
    s.registers[LINK_TOP] = top


def offer(s: State, pending: int, base: int, rank: int, space: int, top: int) -> int:
    if pending < base or s.pending_space[pending] != 0:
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


def mark_covers(s: State, space: int) -> None:
    """A pair is a cover edge when every concept that its space adds leads there."""
    size = s.intent_size[space]
    first, end = s.pair_start[space], s.pair_start[space + 1]
    counted = False
    for pair in range(first, end):
        target = s.pair_space[pair]
        if s.intent_size[target] != size + 1:
            counted = True
            s.leads[target] += 1
            if s.intent_size[target] != size + s.leads[target]:
                continue
        s.pair_rank[pair] |= 1
        s.predecessor_count[target] += 1
    if counted:
        for pair in range(first, end):
            s.leads[s.pair_space[pair]] = 0
