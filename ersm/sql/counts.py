"""The counting interface over a table that stays in its database."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ersm.backends.protocols import GridGroups, Groups, Label, Page, Sorting, Tally
from ersm.core import limits
from ersm.core.arrays import Array, Ragged
from ersm.core.errors import ErsmError
from ersm.model.context import Context, Order
from ersm.model.schema import Schema
from ersm.model.scope import Between, Has, Scope, Test
from ersm.sql import syntax
from ersm.sql.concepts import Split, SqlConcepts
from ersm.sql.engines.base import SqlRow
from ersm.sql.implications import Inclusions
from ersm.sql.relation import Relation
from ersm.sql.resources import ResourceQueries
from ersm.sql.tally import count_concepts


@dataclass(frozen=True, eq=False)
class SqlCounts:
    relation: Relation
    concepts: SqlConcepts
    resources: ResourceQueries
    measures: Sequence[str]
    table_rows: int  # when it was opened
    reopen: Callable[[], SqlCounts]
    scope: str = syntax.ALWAYS
    visit_limit: int = limits.SQL_VISITS
    is_live = True
    has_names = False

    @property
    def schema(self) -> Schema:
        return self.concepts.schema

    @cached_property
    def columns(self) -> dict[str, Order]:
        return {name: column.rule.type for name, column in self.resources.columns.items()}

    @property
    def is_weighted(self) -> bool:
        return self.resources.weight is not None

    def context_of(self, label: Label) -> Context:
        raise ErsmError("a context holds every row, so it comes from a file or an index; ersm build makes one")

    def within(self, scope: Scope) -> SqlCounts:
        clauses = (syntax.any_of(sorted(self._outcome(*each) for each in clause.alternatives)) for clause in scope)
        return replace(self, scope=syntax.all_of([self.scope, *clauses]))

    def _outcome(self, test: Test, holds: bool) -> str:
        if isinstance(test, Has):
            condition = self.concepts.has(test.concept)
        else:
            column = self.resources.columns[test.column]
            condition = column.between(test) if isinstance(test, Between) else column.matching(test)
        return condition if holds else syntax.negated(condition)

    def refreshed(self) -> SqlCounts:
        self.close()  # a database file may have been replaced
        return self.reopen()

    def close(self) -> None:
        self.relation.session.close()

    def _where(self, label: Label) -> str:
        return syntax.all_of([self.scope, *map(self.concepts.has, label)])

    def _number(self, column: str) -> str:
        return self.relation.engine.double(self.resources.columns[column].numeric.sql)

    def tally(self, label: Label) -> Tally:
        return count_concepts(self.relation, self.concepts, self._where(label), self.resources.weight, self.table_rows)

    def implications(self, label: Label, candidates: Array, tally: Tally) -> Ragged:
        return Inclusions(self.relation, self.concepts, self._where(label), tally).among(candidates)

    def _grouped(
        self, label: Label, keys: Sequence[str], more: Sequence[str] = ()
    ) -> Iterator[tuple[list[SqlRow], Array]]:
        """Batches of groups: a column for each key; and a row each of cards, weights and the further aggregates."""
        size = f"SUM({self.resources.weight})" if self.resources.weight else "COUNT(*)"
        key_items, key_names = syntax.aliased(keys, "k")
        items, names = syntax.aliased(["COUNT(*)", size, *more], "a")
        places = ", ".join(str(place) for place in range(1, len(keys) + 1))
        groups = f"SELECT {', '.join([*key_items, *items])} {self.relation.rows(self._where(label))}"
        fetched = ", ".join([*syntax.aliased(map(self.relation.engine.fetched, key_names), "v")[0], *names])
        sql = f"SELECT {fetched} FROM ({groups}{' GROUP BY ' if keys else ''}{places}) g WHERE a0 > 0"
        for batch in self.relation.session.batches(sql):
            columns: list[SqlRow] = list(zip(*batch, strict=True))
            yield columns[: len(keys)], np.nan_to_num(np.array(columns[len(keys) :], float))

    def groups(self, concepts: Array) -> Iterator[Groups]:
        for words, (cards, weights) in self._grouped((), self.concepts.masks(concepts.tolist())):
            yield Groups(
                np.array([list(map(int, word)) for word in words], np.int64).T, cards.astype(np.int64), weights
            )

    def grid_groups(self, label: Label, axes: Sequence[Array], measure: str | None) -> Iterator[GridGroups]:
        splits = [self.concepts.splits(axis) for axis in axes]
        more = [] if measure is None else [f"{function}({self._number(measure)})" for function in ("SUM", "COUNT")]
        for keys, amounts in self._grouped(label, [split.key for own in splits for split in own], more):
            remaining = iter(keys)
            positions = [
                _positions(axis, [(split, next(remaining)) for split in own], amounts.shape[1])
                for axis, own in zip(axes, splits, strict=True)
            ]
            yield GridGroups(positions, list(amounts))

    def measure(self, label: Label, column: str) -> tuple[float, int]:
        number, rows = self._number(column), self.relation.rows(self._where(label))
        total, held = self.relation.session.query(f"SELECT SUM({number}), COUNT({number}) {rows}")[0]
        return float(total or 0), held

    def distribution(self, label: Label, column: str | None) -> Iterator[tuple[float, int]]:
        number = (self.resources.weight or self.relation.engine.double("1")) if column is None else self._number(column)
        is_held = f"{number} > 0" if column is None else f"{number} IS NOT NULL"
        numbers = f"SELECT {number} AS x {self.relation.rows(syntax.all_of([self._where(label), is_held]))}"
        count = 0
        for value, count in self.relation.session.stream(f"SELECT x, COUNT(*) FROM ({numbers}) r GROUP BY x"):
            yield float(value), count
        if column is None and not count:
            raise ErsmError("that space is no longer there: its table has changed")

    def constants(self, label: Label) -> dict[str, str]:
        return self.resources.constants(self._where(label))

    def pages(self, label: Label, start: int, count: int | None, sorting: Sorting | None) -> Iterator[Page]:
        return self.resources.pages(self._where(label), start, count, sorting)


def _positions(axis: Array, keys: list[tuple[Split, SqlRow]], groups: int) -> Ragged:
    places = {concept: place for place, concept in enumerate(axis.tolist())}
    parts = [[[places[concept] for concept in split.concepts_of(raw)] for raw in raws] for split, raws in keys]
    return Ragged.united(list(map(Ragged.from_lists, parts)), groups)
