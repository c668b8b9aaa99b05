"""Finds the rules whose confidence is above that of every more general premise, and whose evidence reaches a floor.

A premise is a falling sequence of items. Premises are visited depth-first with rising items, so every more general one
has been visited before. Each is kept as a *node* with an *entry* for each conclusion that it can still lead to: the
card of the two together, and the *best* confidence of the premise and all that are more general. A conclusion that any
such premise has dropped is never counted.

Evidence is the log-likelihood ratio of a rule's confidence against the best before it. It is at most
`card * log(1 / best)`, which only falls as a premise grows, so a high floor prunes nearly everything.
"""

import math

from ersm.kernels import Kernel
from ersm.rules.kernels.search_rows import count_with, project_rows, select_rows
from ersm.rules.kernels.search_state import (
    DENOMINATOR,
    DEPTH,
    ENTRIES,
    EXTRA,
    IS_DONE,
    ITEMS,
    KEEPS_ALL,
    LENGTH,
    LISTING_STEPS,
    MIN_SIZE,
    NODES,
    NUMERATOR,
    PROJECTS,
    RULES,
    WORK,
    WORK_IF_PROJECTED,
    Search,
)


def advance(s: Search, floor: float, work: int) -> None:
    """Goes on until the search is done, `WORK` has grown by `work`, or an array needs more room."""
    r = s.registers
    stop = r[WORK] + work
    while r[WORK] < stop and _has_room(s):
        length = r[LENGTH]
        choices = r[ITEMS] if length == 0 else s.extension_counts[length - 1] - 1
        if s.tried[length] == choices:
            if length == 0:
                r[IS_DONE] = 1
                return
            r[LENGTH] = length - 1
            continue
        item = s.tried[0] if length == 0 else s.extensions[length - 1, s.tried[length]]
        if length == 0 and s.is_premise[item] and not _prepare_rows(s, item):
            return
        s.tried[length] += 1
        r[WORK] += 1
        if s.places[item] < 0 or not s.is_premise[item]:
            continue
        s.path[length] = item
        before = r[WORK]
        is_extended = _visit(s, length + 1, floor)
        s.length_steps[length + 1] += r[WORK] - before
        if is_extended:
            s.extensions[length, s.extension_counts[length]] = item
            s.extension_counts[length] += 1
            s.path_nodes[length + 1] = r[NODES] - 1
            s.tried[length + 1] = 0
            s.extension_counts[length + 1] = 0
            r[LENGTH] = length + 1


def _prepare_rows(s: Search, first: int) -> bool:
    """Projects on the first item, once that would have paid on earlier ones. False if it needs arrays."""
    r = s.registers
    if r[PROJECTS]:
        return project_rows(s, first)
    r[PROJECTS] = r[WORK] - r[WORK_IF_PROJECTED] > r[LISTING_STEPS]
    r[WORK_IF_PROJECTED] = min(r[WORK], r[WORK_IF_PROJECTED]) + s.projection_steps[first]
    return not r[PROJECTS]


def _has_room(s: Search) -> bool:
    r = s.registers
    if r[NODES] + 2 > len(s.node_keys):
        return False
    return bool(r[ENTRIES] + r[ITEMS] <= len(s.entry_items) and r[RULES] + r[ITEMS] <= len(s.rule_items))


def _visit(s: Search, length: int, floor: float) -> bool:
    """Makes the rules and the node of the premise `path[:length]`. Returns whether to extend it."""
    r = s.registers
    is_last, parent = _is_last(s, length), s.path_nodes[length - 1]
    least_size, has_children = s.node_sizes[parent], s.has_children[s.path[length - 1]]
    for at in range(length - 1):
        has_children |= s.has_children[s.path[at]]
        s.shorter[at] = _general_node(s, length, at, -1)
        if s.shorter[at] < 0:
            return False
        least_size = min(least_size, s.node_sizes[s.shorter[at]])
    size = select_rows(s, length)
    # A premise that selects what a part of it does improves on nothing, but may have to pass on what it inherits.
    is_idle = size == least_size and not r[KEEPS_ALL]
    if size < r[MIN_SIZE] or (is_idle and not has_children):
        return False
    count = _open(s, parent, s.path[length - 1], _confident(s, size) if is_last and not has_children else 0)
    for at in range(length - 1):
        count = _narrow(s, count, s.shorter[at], True)
    if count == 0:
        return False
    for at in range(length):
        for above in range(s.parent_starts[s.path[at]], s.parent_starts[s.path[at] + 1]):
            if not _is_on_path(s, length, s.parents[above]):
                count = _narrow(s, count, _general_node(s, length, at, s.parents[above]), not is_last)
    entries, rules = r[ENTRIES], r[RULES]
    _conclude(s, length, count, size, floor, is_idle)
    s.length_entries[length] += r[ENTRIES] - entries
    s.length_rules[length] += r[RULES] - rules
    if r[ENTRIES] > entries or r[RULES] > rules:
        _add_node(s, parent * r[ITEMS] + s.path[length - 1], size)
    return bool(r[ENTRIES] > entries and length < r[DEPTH])


def _is_last(s: Search, length: int) -> bool:
    """Single items never count as the longest premises: their full entries keep an ancestor from being concluded."""
    return bool(length == s.registers[DEPTH] and length > 1)


def _conclude(s: Search, length: int, count: int, size: int, floor: float, is_idle: bool) -> None:
    """Counts the open conclusions, and makes their rules and entries.

    A premise of the greatest length needs an entry only to hold back more special ones, so only a confident one.
    """
    r = s.registers
    is_last = _is_last(s, length)
    confident = _confident(s, size)
    needed = max(r[MIN_SIZE], confident) if is_last else r[MIN_SIZE]
    for at in range(count):
        item, card, best = s.open_items[at], min(size, s.open_cards[at]), s.open_best[at]
        is_raised = best < 0  # see `_narrow`
        best = abs(best)
        if card >= needed and not (is_last and (is_idle or card / size <= best)) and _can_reach(card, best, floor):
            card = count_with(s, length, item, size, needed)
        else:
            card = 0
        if card >= needed and card / size > best:
            evidence = _evidence(card, size, best)
            if card >= confident and evidence >= floor:
                s.rule_nodes[r[RULES]], s.rule_items[r[RULES]] = r[NODES], item
                s.rule_cards[r[RULES]], s.rule_evidence[r[RULES]] = card, evidence
                r[RULES] += 1
            if not r[KEEPS_ALL]:
                best, is_raised = card / size, True
        if is_raised if is_last else card >= needed and _can_reach(card, best, floor):
            s.entry_items[r[ENTRIES]], s.entry_cards[r[ENTRIES]], s.entry_best[r[ENTRIES]] = item, card, best
            r[ENTRIES] += 1


def _confident(s: Search, size: int) -> int:
    """The least card at which a premise of that size is confident."""
    r = s.registers
    return int((size * r[NUMERATOR] + r[EXTRA] + r[DENOMINATOR] - 1) // r[DENOMINATOR])


def _can_reach(card: int, best: float, floor: float) -> bool:
    is_plainly_so = 2 * card * (1 - best) >= floor * (1 + best)  # spares most logarithms
    return best < 1 and (is_plainly_so or -card * math.log(best) >= floor * 0.999999)


def _evidence(card: int, size: int, best: float) -> float:
    if best == 0:
        return 0.0
    evidence = card * math.log(card / size / best)
    if card < size:
        evidence += (size - card) * math.log((size - card) / size / (1 - best))
    return max(evidence, 0.0)


def _open(s: Search, node: int, added: int, least_card: int) -> int:
    """Opens the conclusions of the node that is being extended."""
    count = 0
    for at in range(s.node_starts[node], s.node_starts[node + 1]):
        item = s.entry_items[at]
        if s.entry_cards[at] >= least_card and item != added and s.places[item] >= 0:
            s.open_items[count], s.open_cards[count], s.open_best[count] = item, s.entry_cards[at], s.entry_best[at]
            count += 1
    s.registers[WORK] += 4 * (s.node_starts[node + 1] - s.node_starts[node])
    return count


def _narrow(s: Search, count: int, node: int, is_complete: bool) -> int:
    """Lets the open conclusions inherit from a more general node, or from none at -1. Returns how many stay open.

    A node that is not complete has entries only where it is confident. A best that is raised by one gets a minus sign.
    """
    if node < 0:
        return 0 if is_complete else count
    kept, entry, end = 0, s.node_starts[node], s.node_starts[node + 1]
    for at in range(count):
        item = s.open_items[at]
        while entry < end and s.entry_items[entry] < item:
            entry += 1
        if entry == end or s.entry_items[entry] != item:
            continue
        if is_complete:
            s.open_items[kept], s.open_cards[kept] = item, min(s.open_cards[at], s.entry_cards[entry])
            s.open_best[kept] = max(s.open_best[at], s.entry_best[entry])
            kept += 1
        elif s.entry_best[entry] > abs(s.open_best[at]):
            s.open_best[at] = -s.entry_best[entry]
    s.registers[WORK] += 4 * (count + entry - s.node_starts[node])
    return kept if is_complete else count


def _is_on_path(s: Search, length: int, item: int) -> bool:
    is_found = False
    for at in range(length):
        is_found |= s.path[at] == item
    return is_found


def _general_node(s: Search, length: int, dropped: int, replacement: int) -> int:
    """The node of the premise without the item at `dropped`, and with any `replacement`; or -1."""
    count = 0
    for at in range(length):
        if at != dropped:
            if replacement > s.path[at]:
                s.general[count], replacement = replacement, -1
                count += 1
            s.general[count] = s.path[at]
            count += 1
    if replacement >= 0:
        s.general[count] = replacement
        count += 1
    node = 0
    for at in range(count):
        key = node * s.registers[ITEMS] + s.general[at]
        node = s.buckets[key % len(s.buckets)]
        while node and s.node_keys[node] != key:
            node = s.node_links[node]
        if node == 0:
            return -1
    s.registers[WORK] += 40
    return node


def _add_node(s: Search, key: int, size: int) -> None:
    node, bucket = s.registers[NODES], key % len(s.buckets)
    s.node_keys[node], s.node_sizes[node], s.node_links[node] = key, size, s.buckets[bucket]
    s.node_starts[node + 1] = s.registers[ENTRIES]
    s.buckets[bucket] = node
    s.registers[NODES] = node + 1


SEARCH = Kernel(advance, "the search for rules", vectorize=True)
