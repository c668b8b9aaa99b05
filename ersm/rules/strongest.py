"""The default list: rules that improve on every more general one, the strongest evidence first."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from ersm.core.arrays import Array, integers
from ersm.core.errors import LimitError, TooManyRows
from ersm.core.text import counted
from ersm.explore.space import Space
from ersm.model.scope import Has, any_of
from ersm.rules.digest import Folding
from ersm.rules.items import Items
from ersm.rules.query import Query
from ersm.rules.refusal import too_many
from ersm.rules.rule import Digest, Rule
from ersm.rules.search import Budget, fits_easily, search_rules
from ersm.rules.table import RuleTable, TableRules

_FIRST_FLOOR = 1 / 16  # of the resources; no evidence is above 1 / e of them
_FALL = 3
_LOWEST_FLOOR = 10
_SCREEN, _SHORT_SCREEN = 20, 5
_FIRST_SCREEN_SHARE = 1 / 50  # of the limits: about a second
_LEAP_SHARE = 1 / 10
_FEW_CONCLUSIONS = 64
_LARGE = 100_000


def _cards_with_a_conclusion(space: Space, query: Query) -> Array:
    """By concept, how many resources have it and any of the conclusions. No rule that uses it has more."""
    if not space.card or query.conclusions.sum() > _FEW_CONCLUSIONS or query.conclusions.all():
        return space.lattice.tally(space).cards
    concluding = any_of(map(Has, np.flatnonzero(query.conclusions).tolist()))
    return space.lattice.counts.within((concluding,)).tally(space.label).cards


class StrongestRules(TableRules):
    """It searches down to a floor of evidence, and lowers the floor when the rules above it have been read."""

    def __init__(self, space: Space, query: Query) -> None:
        cards = space.lattice.tally(space).cards
        is_common = _cards_with_a_conclusion(space, query) >= query.min_size
        self._items = Items(space, is_common & (cards < space.card) & ~space.lattice.schema.is_bare)
        self._query = query
        self._table = RuleTable.empty(self._items)
        self._floor = space.card * _FIRST_FLOOR * _FALL
        self._leading_floor = space.card * _FIRST_FLOOR / _FALL
        self._too_low: dict[Budget, float] = {}  # the highest floor that passed each budget

    def _try_floor(self, floor: float, budget: Budget) -> bool:
        """Finds the rules down to that floor, unless they pass the budget."""
        floor = floor if floor >= _LOWEST_FLOOR else 0
        if floor <= self._too_low.get(budget, -1):
            return False
        table = search_rules(self._items, self._query, floor, budget)
        if table is None:
            self._too_low[budget] = floor
        else:
            self._table, self._floor = table.ordered(), floor
        return table is not None

    def _descend(self, budget: Budget, leaps: bool) -> bool:
        """Tries the next floor. If it `leaps`, it first tries each lower one, from 0 up, on a modest budget."""
        if not self._floor:
            return False
        floors, modest = [self._floor / _FALL], min(budget, Budget.of(_LEAP_SHARE))
        while leaps and floors[-1] >= _LOWEST_FLOOR:
            floors.append(floors[-1] / _FALL)
        return any(self._try_floor(floor, modest) for floor in floors[:0:-1]) or self._try_floor(floors[0], budget)

    def _lower_floor(self, floor: float) -> None:
        if not self._try_floor(floor, Budget.of()):
            raise self._refusal()

    def _refusal(self) -> LimitError:
        advice = f"; the strongest {len(self._table):,} can be had with --limit" if len(self._table) else ""
        return too_many(self._query, self._items.space.card, partial(fits_easily, self._items), advice)

    def table(self) -> RuleTable:
        if self._floor:
            self._lower_floor(0)
        return self._table

    def __len__(self) -> int:
        return len(self.table())

    def starting_at(self, start: int) -> Iterator[Rule]:
        while start < len(self._table) or self._floor:
            if start >= len(table := self._table):
                self._lower_floor(self._floor / _FALL)
                continue
            yield from table.where(slice(start, None)).rules()
            start = len(table)

    def digest(self, limit: int | None = None, folds: bool = True) -> Digest:
        """With no `limit`, a first screen."""
        if not folds:
            return super().digest(limit)
        if limit is None:
            return self._first_screen()
        digest = self._folded(limit, Budget.of())
        if digest.is_cut and len(digest.rules) < limit:
            raise self._refusal()
        return digest

    def _first_screen(self) -> Digest:
        """Where searching all rules would take long, it is drawn from short, broad ones, and says so."""
        space, query, budget = self._items.space, self._query, Budget.of(_FIRST_SCREEN_SHARE)
        size = max(query.min_size, space.card // 100)
        short, shortest = (replace(query, min_size=size, depth=min(query.depth or most, most)) for most in (2, 1))
        best = Digest([], [], True)
        is_short_done = False
        for asked in (short, query, shortest) if space.card > _LARGE else (query, short, shortest):
            if asked is query:
                digest = Digest([], [], True)
                with suppress(TooManyRows):
                    digest = self._folded(_SCREEN, Budget.of(_FIRST_SCREEN_SHARE / 2))
            elif is_short_done:  # it held the shortest rules too
                continue
            else:
                rules = StrongestRules._fetchable(space, asked)
                if space.card > _LARGE:  # counting its rows is what costs, so one deep search beats several
                    rules._try_floor(0, budget)
                conditions = counted(asked.depth or 0, "condition")
                drawn = f"Drawn from rules on {rules._query.min_size:,} rows or more, with up to {conditions}"
                digest = rules._folded(_SCREEN, budget)
                is_short_done = not digest.is_cut
                digest = Digest(digest.rules, [*digest.notes, drawn], True)
            if len(digest.rules) >= _SHORT_SCREEN or not digest.is_cut:
                return digest
            best = max(best, digest, key=lambda each: len(each.rules))
        if best.rules:
            return best
        if not query.conclusions.all():  # whoever names a conclusion wants an answer
            return self.digest(_SHORT_SCREEN)
        return Digest([], ["A quick search found no rule that strong"], True)

    @classmethod
    def _fetchable(cls, space: Space, query: Query) -> "StrongestRules":
        """With the least size raised, where a table that is not in memory has too many distinct rows."""
        while True:
            rules = cls(space, query)
            try:
                _ = len(rules._items) and rules._items.rows
            except TooManyRows:
                query = replace(query, min_size=3 * query.min_size)
            else:
                return rules

    def _folded(self, wanted: int, budget: Budget) -> Digest:
        """Up to that many stories. It is cut short where the search would pass the budget."""
        if self._floor > self._leading_floor and not self._try_floor(self._leading_floor, budget):
            return Digest([], [], True)
        assert self._table.evidence is not None
        # Someone who asks what leads to a concept wants to see the obvious answers too.
        is_leading = (self._table.evidence >= self._leading_floor) & self._query.conclusions.all()
        folding, rules, read = Folding(self._items, self._table.where(is_leading)), list[Rule](), 0
        while True:
            unread, read = self._table.where(slice(read, None)), len(self._table)
            picks = integers(islice(folding.picks(unread), wanted + 1 - len(rules)))
            rules += unread.where(picks).rules()
            if len(rules) > wanted or not self._descend(budget, leaps=not len(picks)):
                return Digest(rules[:wanted], folding.notes, len(rules) > wanted or self._floor > 0)
