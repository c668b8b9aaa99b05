"""Runs the search for rules: sets its arrays up, grows them, and keeps it within the limits."""

from typing import NamedTuple

import numpy as np

from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, Ragged
from ersm.core.progress import report
from ersm.kernels.growing import with_room
from ersm.rules.items import Items
from ersm.rules.kernels import search_state as kernel
from ersm.rules.kernels.search import SEARCH
from ersm.rules.kernels.search_state import Search
from ersm.rules.query import Query, Threshold
from ersm.rules.table import RuleTable

LONGEST_PREMISE = 40  # one that long has over 10 ** 12 parts, which are premises too

_FEW_ITEMS, _FEW_WORDS = 128, 1 << 22
_SLICE, _INTERPRETED_SLICE = 50_000_000, 100_000


class Budget(NamedTuple):
    rules: int
    entries: int
    steps: int

    @classmethod
    def of(cls, share: float = 1) -> "Budget":
        """That share of the stated limits."""
        return cls(*(int(limit * share) for limit in (limits.RULES, limits.RULE_CANDIDATES, limits.RULE_SEARCH_STEPS)))


def search_rules(items: Items, query: Query, floor: float, budget: Budget, keeps_all: bool = False) -> RuleTable | None:
    """The rules with at least `floor` of evidence, or None if they pass the budget.

    With `keeps_all`, a rule need not improve on more general ones, and the floor must be 0.
    """
    total = items.space.card
    # A rule of card n has at most n * log(total / n) of evidence, which rises up to total / e.
    reach = np.minimum(items.cards, total / np.e)
    count = int(((items.cards >= query.min_size) & (reach * np.log(total / reach) >= floor * 0.999999)).sum())
    if not count:
        return RuleTable.empty(items)
    state = _first_state(items, count, query, keeps_all)
    registers = state.registers
    SEARCH.expect(count * count * len(items.rows.word_shifts) // 4)  # even one premise may be too much to interpret
    while not registers[kernel.IS_DONE]:
        report("finding rules", state.tried[0] / count)
        state, before = with_room(state, _wanted_lengths(registers)), int(registers[kernel.WORK])
        SEARCH.run(state, floor, _SLICE if SEARCH.is_compiled else _INTERPRETED_SLICE)
        SEARCH.expect(int(registers[kernel.WORK]) - before)
        held = max(registers[kernel.ENTRIES], registers[kernel.WANTED_WORDS] // 4)
        if registers[kernel.RULES] > budget.rules or held > budget.entries or registers[kernel.WORK] > budget.steps:
            return None
        if registers[kernel.LENGTH] >= LONGEST_PREMISE - 1:
            return None
    nodes, rules = slice(registers[kernel.NODES]), slice(registers[kernel.RULES])
    parents, last_items = np.divmod(state.node_keys[nodes], count)
    found = (state.rule_nodes[rules], state.rule_items[rules], state.rule_cards[rules])
    table = RuleTable(items, parents, last_items, state.node_sizes[nodes], *found, state.rule_evidence[rules])
    return table.where(table.exceptions > 0) if query.broken else table


def _first_state(items: Items, count: int, query: Query, keeps_all: bool) -> Search:
    """The search among the first `count` items, with the empty premise as node 0."""
    rows, total = items.rows, items.space.card
    depth, words = min(query.depth or count, count, LONGEST_PREMISE), len(rows.word_shifts)
    # Many items are mostly rare ones, and bitmaps of all rows would be mostly empty.
    projects = count > _FEW_ITEMS and count * words > _FEW_WORDS
    nothing = Ragged(NOTHING, NOTHING)
    lists, holders = (rows.lists, rows.holders) if projects else (nothing, nothing)
    parents = Ragged.from_pairs(NOTHING, NOTHING, count) if keeps_all else items.parents().take(np.arange(count))
    conclusions = np.flatnonzero(query.conclusions[items.concepts[:count]])

    registers = np.zeros(kernel.REGISTERS, np.int64)
    settings = (count, depth, query.min_size, *Threshold.of(query.min_confidence, total), keeps_all, projects)
    registers[: len(settings)] = settings
    registers[[kernel.WORDS, kernel.NODES, kernel.ENTRIES]] = words, 1, len(conclusions)

    def zeros(*shape: int) -> Array:
        return np.zeros(shape, np.int64)

    return Search(
        registers=registers,
        parent_starts=parents.starts.astype(np.int64),
        parents=parents.items.astype(np.int64),
        has_children=np.isin(np.arange(count), parents.items).astype(np.int64),
        row_starts=lists.starts,
        row_items=lists.items.astype(np.int32, copy=False),
        row_shifts=rows.shifts,
        holder_starts=holders.starts,
        holders=holders.items.astype(np.uint32, copy=False),
        local_items=zeros(count),
        local_cards=zeros(count),
        places=np.full(count, -1) if projects else np.arange(count) * words,
        bitmaps=rows.bitmaps(NOTHING if projects else np.arange(count)).reshape(-1),
        shifts=rows.word_shifts.copy(),
        selected=np.zeros((depth + 1) * words, np.uint64),
        path=zeros(depth),
        path_nodes=zeros(depth + 1),
        tried=zeros(depth + 1),
        extension_counts=zeros(depth + 1),
        extensions=zeros(depth, count),
        general=zeros(depth),
        open_items=zeros(count),
        open_cards=zeros(count),
        open_best=np.zeros(count),
        buckets=np.zeros(min(4_194_301, 8 * count * count + 1), np.int32),  # the first is a prime
        node_links=np.zeros(2, np.int32),
        node_keys=zeros(2),
        node_sizes=np.array([total, 0]),
        node_starts=np.array([0, len(conclusions)]),
        entry_items=conclusions.astype(np.int32),
        entry_cards=items.cards[conclusions],
        entry_best=np.zeros(len(conclusions)) if keeps_all else items.cards[conclusions] / total,
        rule_nodes=np.zeros(0, np.int32),
        rule_items=np.zeros(0, np.int32),
        rule_cards=zeros(0),
        rule_evidence=np.zeros(0),
    )


def _wanted_lengths(registers: Array) -> dict[str, int]:
    nodes, entries, rules, items = registers[[kernel.NODES, kernel.ENTRIES, kernel.RULES, kernel.ITEMS]].tolist()
    words = int(registers[kernel.WANTED_WORDS])
    return {"node_": nodes + 2, "entry_": entries + items, "rule_": rules + items, "bitmaps": words}
