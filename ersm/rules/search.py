"""Runs the search for rules: sets its arrays up, grows them, and keeps it within the limits."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, Ragged
from ersm.core.progress import report
from ersm.kernels.growing import with_room
from ersm.rules.items import Items
from ersm.rules.kernels import search_state as kernel
from ersm.rules.kernels.search import SEARCH
from ersm.rules.kernels.search_rows import STEPS_A_MEMBER
from ersm.rules.kernels.search_state import Search
from ersm.rules.query import Query, Threshold
from ersm.rules.refusal import PROBE_SHARE
from ersm.rules.table import RuleTable

LONGEST_PREMISE = 40  # one that long has over 10 ** 12 parts, which are premises too

_FEW_ITEMS, _FEW_WORDS = 128, 1 << 23
_SLICE, _INTERPRETED_SLICE = 25_000_000, 100_000
_LISTING_STEPS_A_MEMBER = 20
_SAMPLED = 4  # a trial takes one item in so many
_TRIAL_DEPTH = 3  # a sample says little about longer premises


class Budget(NamedTuple):
    rules: int
    entries: int
    steps: int

    @classmethod
    def of(cls, share: float = 1) -> "Budget":
        """That share of the stated limits."""
        return cls(*(int(limit * share) for limit in (limits.RULES, limits.RULE_CANDIDATES, limits.RULE_SEARCH_STEPS)))


def search_rules(items: Items, query: Query, floor: float, budget: Budget, keeps_all: bool = False) -> RuleTable | None:
    """The rules with at least `floor` of evidence, or None if they pass the budget, or a trial shows that they would.

    With `keeps_all`, a rule need not improve on more general ones, and the floor must be 0.
    """
    total = items.space.card
    # A rule of card n has at most n * log(total / n) of evidence, which rises up to total / e.
    least = bisect_left(range(int(total / math.e)), floor * 0.999999, 1, key=lambda n: n * math.log(total / n))
    query = replace(query, min_size=max(query.min_size, least))
    count = int((items.cards >= query.min_size).sum())
    if not count:
        return RuleTable.empty(items)
    if _trial(items, query, floor, budget, keeps_all) is False:
        return None
    first = _first_state(items, count, query, keeps_all, np.arange(count), np.arange(count))
    state = _finished(items, first, floor, budget, _spent)
    if state is None:
        return None
    nodes, rules = slice(state.registers[kernel.NODES]), slice(state.registers[kernel.RULES])
    parents, last_items = np.divmod(state.node_keys[nodes], count)
    found = (state.rule_nodes[rules], state.rule_items[rules], state.rule_cards[rules])
    table = RuleTable(items, parents, last_items, state.node_sizes[nodes], *found, state.rule_evidence[rules])
    return table.where(table.exceptions > 0) if query.broken else table


def fits_easily(items: Items, query: Query, keeps_all: bool = False) -> bool:
    """Whether the whole list is far within the limits."""
    budget = Budget.of(PROBE_SHARE)
    if (query.depth or LONGEST_PREMISE) <= _TRIAL_DEPTH and _trial(items, query, 0, budget, keeps_all):
        return True
    return search_rules(items, query, 0, budget, keeps_all) is not None


def _trial(items: Items, query: Query, floor: float, budget: Budget, keeps_all: bool) -> bool | None:
    """Whether a search of a sample of the items leaves hope for the whole. None where they are too few to sample."""
    count = int((items.cards >= query.min_size).sum())
    if count <= _FEW_ITEMS:
        return None
    sample, samples_conclusions = _sample(count), bool(query.conclusions.all())
    state = _first_state(items, count, query, keeps_all, sample, sample if samples_conclusions else np.arange(count))
    return _finished(items, state, floor, budget, partial(_least_for_all, samples_conclusions)) is not None


def _sample(count: int) -> Array:
    """One of each few items, in no regular pattern. The first items weigh most, so of those it takes the rarest."""
    groups = np.arange(count // _SAMPLED)
    members = (groups * math.sqrt(2) % 1 * _SAMPLED).astype(np.int64)
    return np.asarray(groups * _SAMPLED + np.where(groups < 8, _SAMPLED - 1, members))


def _spent(state: Search) -> Budget:
    rules, entries, words, steps = state.registers[[kernel.RULES, kernel.ENTRIES, kernel.WANTED_WORDS, kernel.WORK]]
    return Budget(rules, max(entries, words // 4), steps)


def _least_for_all(samples_conclusions: bool, trial: Search) -> Budget:
    """A low estimate of what the search among all items would have spent by now."""
    steps = trial.length_steps.copy()
    steps[0] = trial.registers[kernel.WORK] - steps.sum()
    spent = np.stack([trial.length_rules, trial.length_entries, steps])[:, : _TRIAL_DEPTH + 1]
    # A set of n items is in the sample once in _SAMPLED ** n times. Projecting, at length 0, rests on one.
    rules, entries, steps = spent @ _SAMPLED ** np.maximum(1, np.arange(spent.shape[1]) + samples_conclusions)
    return Budget(rules * 4 // 5, entries * 9 // 10, steps // (2 if samples_conclusions else 4))


def _finished(
    items: Items, state: Search, floor: float, budget: Budget, cost: Callable[[Search], Budget]
) -> Search | None:
    """Runs the search to its end, unless its cost passes the budget."""
    registers, count = state.registers, len(state.is_used)
    SEARCH.expect(count * count * len(items.rows.word_shifts) // 4)  # even one premise may be too much to interpret
    while not registers[kernel.IS_DONE]:
        report("finding rules", state.tried[0] / count if cost is _spent else None)
        if registers[kernel.PROJECTS] and not len(state.holders):
            state = state._replace(**_projecting(items, True))
        state, before = with_room(state, _wanted_lengths(registers)), int(registers[kernel.WORK])
        SEARCH.run(state, floor, _SLICE if SEARCH.is_compiled else _INTERPRETED_SLICE)
        SEARCH.expect(int(registers[kernel.WORK]) - before)
        if np.greater(cost(state), budget).any() or registers[kernel.LENGTH] >= LONGEST_PREMISE - 1:
            return None
    return state


def _first_state(
    items: Items, count: int, query: Query, keeps_all: bool, premises: Array, conclusions: Array
) -> Search:
    """The search among the first `count` items, which takes those given for each side. Node 0 is the empty premise."""
    rows, total = items.rows, items.space.card
    depth, words = min(query.depth or count, count, LONGEST_PREMISE), len(rows.word_shifts)
    # Many items are mostly rare ones, and bitmaps of all rows would be mostly empty.
    projects = count > _FEW_ITEMS and count * words > _FEW_WORDS
    parents = Ragged.from_pairs(NOTHING, NOTHING, count) if keeps_all else items.parents().take(np.arange(count))
    # A trial is to project about where the whole search would, though it has far less to gain.
    members = items.cards.sum() * len(rows) / total * len(premises) * len(conclusions) / count**2

    conclusions = conclusions[query.conclusions[items.concepts[conclusions]]]
    used, is_premise = np.union1d(premises, conclusions), np.isin(np.arange(count), premises)
    places = np.full(len(items), -1)
    places[used] = np.arange(len(used)) * words
    has_children = np.isin(np.arange(count), parents.items)
    parents = parents.where(is_premise[parents.items])

    registers = np.zeros(kernel.REGISTERS, np.int64)
    settings = (count, depth, query.min_size, *Threshold.of(query.min_confidence, total), keeps_all, projects)
    registers[: len(settings)] = settings
    registers[[kernel.WORDS, kernel.NODES, kernel.ENTRIES]] = words, 1, len(conclusions)
    registers[kernel.LISTING_STEPS] = members * _LISTING_STEPS_A_MEMBER

    def zeros(*shape: int) -> Array:
        return np.zeros(shape, np.int64)

    return Search(
        registers=registers,
        is_premise=is_premise,
        is_used=places[:count] >= 0,
        parent_starts=parents.starts.astype(np.int64),
        parents=parents.items.astype(np.int64),
        has_children=has_children.astype(np.int64),
        projection_steps=(items.cards[:count] / total * members * STEPS_A_MEMBER * 1.5).astype(np.int64),
        **_projecting(items, False),
        places=places,
        bitmaps=rows.bitmaps(NOTHING if projects else used).reshape(-1),
        shifts=rows.word_shifts.copy(),
        selected=np.zeros((depth + 1) * words, np.uint64),
        path=zeros(depth),
        path_nodes=zeros(depth + 1),
        tried=zeros(depth + 1),
        extension_counts=zeros(depth + 1),
        extensions=zeros(depth, count),
        length_rules=zeros(depth + 1),
        length_entries=zeros(depth + 1),
        length_steps=zeros(depth + 1),
        shorter=zeros(depth),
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


def _projecting(items: Items, is_wanted: bool) -> dict[str, Array]:
    """The arrays that only projecting needs, which are empty until it does."""
    nothing = Ragged(NOTHING, NOTHING)
    lists, holders = items.rows.lists if is_wanted else (nothing, nothing)
    return {
        "row_starts": lists.starts,
        "row_items": lists.items.astype(np.int32, copy=False),
        "row_shifts": items.rows.shifts.astype(np.uint8),
        "holder_starts": holders.starts,
        "holders": holders.items.astype(np.int32, copy=False),
        "local_cards": np.zeros(len(items), np.int64),
        **{name: np.zeros(len(items.rows), np.int64) for name in ("held_bits", "held_starts", "held_ends")},
    }


def _wanted_lengths(registers: Array) -> dict[str, int]:
    nodes, entries, rules, items = registers[[kernel.NODES, kernel.ENTRIES, kernel.RULES, kernel.ITEMS]].tolist()
    words = int(registers[kernel.WANTED_WORDS])
    return {"node_": nodes + 2, "entry_": entries + items, "rule_": rules + items, "bitmaps": words}
