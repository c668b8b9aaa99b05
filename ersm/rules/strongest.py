"""The default list: rules that improve on every more general one, the strongest evidence first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ersm.core.arrays import integers
from ersm.core.results import as_frame
from ersm.core.text import counted
from ersm.explore.space import Space
from ersm.rules.digest import Folding
from ersm.rules.items import Items
from ersm.rules.query import Query
from ersm.rules.refusal import PROBE_SHARE, too_many
from ersm.rules.rule import Digest, Rule, Rules
from ersm.rules.search import Budget, search_rules
from ersm.rules.table import RuleTable

_FIRST_FLOOR = 1 / 16  # of the resources; no evidence is above 1 / e of them
_FALL = 3
_LOWEST_FLOOR = 10
_SCREEN = 20
_LARGE = 100_000


class StrongestRules(Rules):
    """It searches down to a floor of evidence, and lowers the floor when the rules above it have been read."""

    def __init__(self, space: Space, query: Query) -> None:
        cards = space.lattice.tally(space).cards
        self._items = Items(space, (cards >= query.min_size) & (cards < space.card) & ~space.lattice.schema.is_bare)
        self._query = query
        self._table = RuleTable.empty(self._items)
        self._floor = space.card * _FIRST_FLOOR * _FALL
        self._leading_floor = space.card * _FIRST_FLOOR / _FALL

    def _lower_floor(self, floor: float) -> None:
        floor = floor if floor >= _LOWEST_FLOOR else 0
        table = search_rules(self._items, self._query, floor, Budget.of())
        if table is None:
            advice = f"; the strongest {len(self._table):,} can be had with --limit" if len(self._table) else ""
            raise too_many(self._query, self._items.space.card, self._fits, advice)
        self._table, self._floor = table.ordered(), floor

    def _fits(self, query: Query) -> bool:
        return search_rules(self._items, query, 0, Budget.of(PROBE_SHARE)) is not None

    def _whole(self) -> RuleTable:
        if self._floor:
            self._lower_floor(0)
        return self._table

    def __len__(self) -> int:
        return len(self._whole())

    def starting_at(self, start: int) -> Iterator[Rule]:
        while start < len(self._table) or self._floor:
            if start >= len(table := self._table):
                self._lower_floor(self._floor / _FALL)
                continue
            yield from table.where(slice(start, None)).rules()
            start = len(table)

    def digest(self, limit: int | None = None, folds: bool = True) -> Digest:
        """With no `limit`, a first screen. For speed, that of a large table is drawn from broad, short rules."""
        if not folds:
            return super().digest(limit)
        space, query = self._items.space, self._query
        if limit is None and space.card > _LARGE:
            size, depth = max(query.min_size, space.card // 100), min(query.depth or 2, 2)
            broad = StrongestRules(space, replace(query, min_size=size, depth=depth))
            broad._lower_floor(0)
            rules, notes = broad._folded(_SCREEN)
            if len(rules) >= _SCREEN // 4:
                drawn = f"Drawn from rules on {size:,} rows or more, with up to {counted(depth, 'condition')}"
                return Digest(rules, [*notes, drawn], True)
        wanted = _SCREEN if limit is None else limit
        rules, notes = self._folded(wanted + 1)
        return Digest(rules[:wanted], notes, len(rules) > wanted)

    def _folded(self, wanted: int) -> tuple[list[Rule], list[str]]:
        if self._floor > self._leading_floor:
            self._lower_floor(self._leading_floor)
        assert self._table.evidence is not None
        # Someone who asks what leads to a concept wants to see the obvious answers too.
        is_leading = (self._table.evidence >= self._leading_floor) & self._query.conclusions.all()
        folding, rules, read = Folding(self._items, self._table.where(is_leading)), list[Rule](), 0
        while True:
            unread, read = self._table.where(slice(read, None)), len(self._table)
            rules += unread.where(integers(islice(folding.picks(unread), wanted - len(rules)))).rules()
            if len(rules) == wanted or not self._floor:
                return rules, folding.notes
            self._lower_floor(self._floor / _FALL)

    def frame(self, kind: str = "pandas") -> Any:
        return as_frame(self._whole().arrow(), kind)
