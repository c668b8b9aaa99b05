"""Every rule, as association rule miners list them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np

from ersm.backends.mined import MinedBackend
from ersm.backends.protocols import ROOT
from ersm.core import limits
from ersm.core.arrays import Array, Ragged, offsets
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.explore.space import Space
from ersm.model.mined import Mined
from ersm.rules.items import Items
from ersm.rules.kernels import walk as kernel
from ersm.rules.kernels.walk import WALK, Walk
from ersm.rules.query import Query, Threshold
from ersm.rules.refusal import PROBE_SHARE, too_many
from ersm.rules.rule import Rule
from ersm.rules.search import LONGEST_PREMISE, Budget, fits_easily, search_rules
from ersm.rules.table import RuleTable, TableRules

_MINING_BYTES = 1 << 29
_STEPS_A_PREMISE = 50
_INTERPRETED_PREMISES = 3_000


class PlainRules(TableRules):
    """Counted at once, and listed when first read: short premises first, and common concepts first."""

    def __init__(self, count: int, make_table: Callable[[], RuleTable]) -> None:
        self._count, self._make_table = count, make_table

    @cached_property
    def _table(self) -> RuleTable:
        return self._make_table().ordered()

    def __len__(self) -> int:
        return self._count

    def starting_at(self, start: int) -> Iterator[Rule]:
        return self._table.where(slice(start, None)).rules()

    def table(self) -> RuleTable:
        return self._table


def plain_rules(space: Space, query: Query) -> PlainRules:
    """From the pairs of a lattice where there is one, or one is worth mining; else by counting rows."""
    items = Items(space, space.lattice.tally(space).cards >= query.min_size)
    if isinstance(space.backend, MinedBackend) and space.backend.mined.min_card <= query.min_size:
        return _from_pairs(_Walker(items, space.backend.mined, space.number), query)
    if query.depth is not None or space.lattice.counts.is_live or not len(items):
        return _from_rows(items, query)

    from ersm.mining import threshold
    from ersm.mining.listener import Listener

    report("mining")
    context = space.lattice.counts.context_of(space.label)
    try:
        mined = threshold.mine(context, query.min_size, _MINING_BYTES, Listener())
    except LimitError:
        walker = _Walker(items, threshold.mine_auto(context, _MINING_BYTES, Listener()), ROOT)
        raise too_many(query, space.card, walker.fits) from None
    return _from_pairs(_Walker(items, mined, ROOT), query)


def _from_rows(items: Items, query: Query) -> PlainRules:
    table = search_rules(items, query, 0, Budget.of(), keeps_all=True)
    if table is None:
        raise too_many(query, items.space.card, partial(fits_easily, items, keeps_all=True))
    return PlainRules(len(table), lambda: table)


def _from_pairs(walker: _Walker, query: Query) -> PlainRules:
    counts = walker.count(query, limits.RULES)
    if counts is None:
        raise too_many(query, walker.items.space.card, walker.fits)
    return PlainRules(counts[1], lambda: walker.table(query, *counts))


class _Walker:
    """Walks the pairs below one space of a mined lattice."""

    def __init__(self, items: Items, mined: Mined, start: int) -> None:
        self.items, self._min_card, self._start = items, mined.min_card, start
        ranks = mined.concepts_of_rank
        lengths = np.concatenate([[len(mined.root_intent)], ranks.lengths()[1:]])
        rank_items = Ragged(offsets(lengths), items.item_of[np.concatenate([mined.root_intent[:], ranks.items[:]])])
        rank_items = rank_items.where(rank_items.items >= 0)
        arrays = [mined.cards, mined.tree_parents, mined.added.starts, mined.added.items, mined.pairs.starts]
        arrays += [mined.pairs.items, mined.pair_spaces, rank_items.starts, rank_items.items]
        self._lattice = [np.ascontiguousarray(array[:], np.uint32) for array in arrays]

    def fits(self, query: Query) -> bool:
        return query.min_size >= self._min_card and self.count(query, int(limits.RULES * PROBE_SHARE)) is not None

    def count(self, query: Query, most: int) -> tuple[int, int] | None:
        """How many premises and rules there are, unless either is over `most`."""
        report("counting rules")
        # The walk cannot pause, so the interpreter gets only a short try at it.
        for most_nodes in [most] if WALK.is_compiled else [min(most, _INTERPRETED_PREMISES), most]:
            state = self._state(query, 0, 0)
            if self._run(state, most_nodes, most):
                return int(state.registers[kernel.NODES]), int(state.registers[kernel.RULES])
            WALK.expect(most * _STEPS_A_PREMISE)
        return None

    def table(self, query: Query, nodes: int, rules: int) -> RuleTable:
        state = self._state(query, nodes, rules)
        self._run(state, nodes, rules)
        found = (state.node_parents, state.node_items, state.node_sizes, state.rule_nodes, state.rule_items)
        return RuleTable(self.items, *found, state.rule_cards)

    def _run(self, state: Walk, most_nodes: int, most_rules: int) -> bool:
        state.registers[[kernel.MOST_NODES, kernel.MOST_RULES]] = most_nodes, most_rules
        return bool(WALK.run(state))

    def _state(self, query: Query, nodes: int, rules: int) -> Walk:
        items, longest = self.items, LONGEST_PREMISE
        registers = np.zeros(kernel.REGISTERS, np.int64)
        threshold = Threshold.of(query.min_confidence, items.space.card)
        settings = (self._start, min(query.depth or longest, longest), query.min_size, *threshold, query.broken)
        registers[: len(settings)] = settings

        def zeros(count: int, length: int) -> list[Array]:
            return [np.zeros(length, np.uint32) for _ in range(count)]

        by_item = [query.conclusions[items.concepts], np.zeros(len(items), bool)]
        path, moves = zeros(4, longest), zeros(2, longest * len(items))
        return Walk(registers, *self._lattice, *by_item, *path, *moves, *zeros(3, nodes), *zeros(3, rules))
