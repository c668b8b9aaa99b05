"""Lists every rule by following the pairs of a mined lattice, so that no row is counted.

Each premise is reached from the one without its last item. Its *moves* are the items that keep enough of its resources:
those of its space's intent, which keep all, and those of the space's pairs. Every move is a rule, if it is confident.
"""

from typing import NamedTuple

from ersm.core.arrays import Array
from ersm.kernels import Kernel

START, DEPTH, MIN_SIZE, NUMERATOR, DENOMINATOR, EXTRA, BROKEN, MOST_NODES, MOST_RULES, NODES, RULES = range(11)
REGISTERS = 11


class Walk(NamedTuple):
    registers: Array
    # The lattice. Rank 0 stands for the root's intent.
    cards: Array
    tree_parents: Array
    added_starts: Array
    added: Array
    pair_starts: Array
    pairs: Array
    pair_spaces: Array
    rank_starts: Array
    rank_items: Array
    # By item
    is_conclusion: Array
    is_in_premise: Array
    # The path, by the length of the premise
    path: Array
    path_nodes: Array
    tried: Array
    move_ends: Array  # the moves that can extend it
    move_items: Array
    move_spaces: Array
    # What is found, unless these are empty and it is only counted
    node_parents: Array
    node_items: Array
    node_sizes: Array
    rule_nodes: Array
    rule_items: Array
    rule_cards: Array


def walk(s: Walk) -> int:
    """Returns 1 when done, or 0 once there are too many premises or rules."""
    r = s.registers
    r[NODES], r[RULES] = 1, 0
    length = 0
    s.path[0], s.tried[0] = len(s.is_conclusion), 0
    _visit(s, 0, r[START])
    while length or s.tried[0] < s.move_ends[0]:
        move = s.tried[length]
        if move == s.move_ends[length]:
            s.is_in_premise[s.path[length]] = 0
            length -= 1
            continue
        if r[NODES] > r[MOST_NODES] or r[RULES] > r[MOST_RULES] or length + 1 == len(s.path):
            return 0
        s.tried[length] = move + 1
        node, item, space = r[NODES], s.move_items[move], s.move_spaces[move]
        r[NODES] = node + 1
        if len(s.node_items):
            s.node_parents[node], s.node_items[node], s.node_sizes[node] = s.path_nodes[length], item, s.cards[space]
        length += 1
        s.path[length], s.path_nodes[length], s.tried[length] = item, node, s.move_ends[length - 1]
        s.is_in_premise[item] = 1
        _visit(s, length, space)
    return 1


def _visit(s: Walk, length: int, space: int) -> None:
    r = s.registers
    s.move_ends[length] = s.tried[length]
    needed = (s.cards[space] * r[NUMERATOR] + r[EXTRA] + r[DENOMINATOR] - 1) // r[DENOMINATOR]
    for at in range(s.pair_starts[space], s.pair_starts[space + 1]):
        card = s.cards[s.pair_spaces[at]]
        if card >= r[MIN_SIZE]:
            _move(s, length, s.pairs[at] >> 1, s.pair_spaces[at], card >= needed)
    _move(s, length, 0, space, not r[BROKEN])
    above = space
    while above:
        for at in range(s.added_starts[above], s.added_starts[above + 1]):
            _move(s, length, s.added[at], space, not r[BROKEN])
        above = s.tree_parents[above]


def _move(s: Walk, length: int, rank: int, space: int, is_rule: bool) -> None:
    r = s.registers
    for at in range(s.rank_starts[rank], s.rank_starts[rank + 1]):
        item = s.rank_items[at]
        if item < s.path[length] and length < r[DEPTH]:
            s.move_items[s.move_ends[length]], s.move_spaces[s.move_ends[length]] = item, space
            s.move_ends[length] += 1
        if is_rule and length and s.is_conclusion[item] and not s.is_in_premise[item]:
            if len(s.rule_items):
                s.rule_nodes[r[RULES]], s.rule_items[r[RULES]] = s.path_nodes[length], item
                s.rule_cards[r[RULES]] = s.cards[space]
            r[RULES] += 1


WALK = Kernel(walk, "the listing of rules")
