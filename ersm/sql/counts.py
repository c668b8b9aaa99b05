"""The counting interface over a table that stays in its database."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ersm.backends.protocols import GridGroups, Groups, Label, MergedRows, Page, Quoting, Sorting, Tally, Total
from ersm.core import limits
from ersm.core.arrays import Array, Ragged, chunks
from ersm.core.errors import ErsmError
from ersm.core.progress import report
from ersm.model.context import Context, Order
from ersm.model.schema import Schema
from ersm.model.scope import Between, Clause, Has, Named, Scope, Test
from ersm.model.variable import Indicator, SquaredDeviation, Variable
from ersm.sql import syntax
from ersm.sql.changes import ChangeWatch
from ersm.sql.concepts import Split, SqlConcepts
from ersm.sql.engines.base import FetchedColumn
from ersm.sql.fetched import floats, values_in
from ersm.sql.implications import Inclusions
from ersm.sql.lookup import SqlLookup
from ersm.sql.merging import Classes, refuse_too_many, rows_of_groups
from ersm.sql.nearness import concept_count
from ersm.sql.relation import Relation
from ersm.sql.resources import ROW_NUMBER, ResourceQueries
from ersm.sql.sample import KeptSamples, Samples, SmallSelections
from ersm.sql.tally import count_concepts, tally_on_opening
from ersm.sql.where import confirmed_where

_FEW_PAGES = 10  # in a selection of no more, a page is not sought among the first rows of the table
_MOST_CHOICES = 8  # a filter that more concepts can pass spares less than it costs


@dataclass(frozen=True, eq=False)
class SqlCounts:
    relation: Relation
    concepts: SqlConcepts
    resources: ResourceQueries
    lookup: SqlLookup
    measures: Sequence[str]
    table_rows: int  # when it was opened
    reopen: Callable[[], SqlCounts]
    scope: str = syntax.ALWAYS
    visit_limit: int = limits.SQL_VISITS
    watch: ChangeWatch = field(default_factory=ChangeWatch)  # shared by all scopes
    is_recounted: bool = False
    is_live = True

    @property
    def schema(self) -> Schema:
        return self.concepts.schema

    @cached_property
    def columns(self) -> dict[str, Order]:
        return {name: column.rule.type for name, column in self.resources.columns.items()}

    @cached_property
    def rules(self) -> dict[str, dict[str, Any]]:
        return {name: column.rule.summary() for name, column in self.resources.columns.items()}

    @property
    def has_names(self) -> bool:
        return self.relation.position is not None and ROW_NUMBER not in self.resources.naming

    @property
    def has_costly_scans(self) -> bool:
        return self.relation.engine.has_costly_scans

    @property
    def is_weighted(self) -> bool:
        return self.resources.weight is not None

    def context_of(self, label: Label) -> Context:
        raise ErsmError("a context holds every row, so it comes from a file or an index; ersm build makes one")

    def within(self, scope: Scope) -> SqlCounts:
        return replace(self, scope=syntax.all_of([self.scope, *map(self._condition, scope)]))

    def cards(self, label: Label, clauses: Sequence[Clause]) -> list[int]:
        cards: list[int] = []
        for part in chunks(len(clauses), self.relation.engine.widest_select):
            counted = (self.relation.engine.count_if(self._condition(clause)) for clause in clauses[part])
            items = ", ".join(syntax.aliased(counted, "a")[0])
            (row,) = self.relation.session.query(f"SELECT {items} {self.relation.rows(self.selecting(label))}")
            cards += [int(card or 0) for card in row]
        return cards

    def _condition(self, clause: Clause) -> str:
        return syntax.any_of(sorted(self._outcome(*each) for each in clause.alternatives))

    def _outcome(self, test: Test, holds: bool) -> str:
        if isinstance(test, Has):
            condition = self.concepts.has(test.concept)
        elif isinstance(test, Clause):
            condition = self._condition(test)
        elif isinstance(test, Named):
            condition = self.lookup.condition(test.names)
        else:
            column = self.resources.columns[test.column]
            condition = column.between(test) if isinstance(test, Between) else column.matching(test)
        return condition if holds else syntax.negated(condition)

    def refreshed(self) -> SqlCounts:
        self.relation.session.close()  # a database file may have been replaced
        return self.reopen()

    @property
    def has_changed(self) -> bool:
        return self.watch.has_changed

    def recounted(self) -> SqlCounts:
        return replace(self, watch=ChangeWatch(), is_recounted=True)

    def close(self) -> None:
        self.relation.session.release()

    def selecting(self, label: Label) -> str:
        """The condition that a row is in scope and has all these concepts."""
        return syntax.all_of([self.scope, *map(self.concepts.has, label)])

    def number(self, variable: Variable) -> str:
        """SQL for a variable's number, which is NULL where it is missing."""
        engine = self.relation.engine
        if isinstance(variable, Indicator):
            everywhere = replace(self, scope=syntax.ALWAYS)
            bit = engine.double(f"CASE WHEN {everywhere.within(variable.holds).scope} THEN 1 ELSE 0 END")
            return syntax.only_if(everywhere.within(variable.known).scope, bit)
        if isinstance(variable, SquaredDeviation):
            deviation = f"({self.number(variable.column)} - ({engine.number(variable.centre)}))"
            return f"({deviation} * {deviation})"
        return engine.double(self.resources.columns[variable].numeric.sql)

    @cached_property
    def _small(self) -> SmallSelections:
        return SmallSelections(self.relation, self.concepts, self.resources.weight, self.table_rows)

    @cached_property
    def _samples(self) -> KeptSamples:
        return {}

    @cached_property
    def _proven(self) -> dict[Label, set[tuple[int, int]]]:
        """The inclusions that took a query to prove, by the selection in which they hold."""
        return {}

    def tally(self, label: Label) -> Tally:
        report("counting")
        tally = self._count(label)
        self.watch.check_tally(self.scope, label, tally)
        return tally

    def _count(self, label: Label) -> Tally:
        where = self.selecting(label)
        # A short file is fetched whole, which serves every space. A table is not, since it may change.
        most = self.table_rows if self.relation.position else math.inf
        is_as_opened = where == syntax.ALWAYS and self.has_costly_scans and not (self.is_weighted or self.is_recounted)
        uses_opening = is_as_opened and not self._small.fits(most)
        if uses_opening and (tally := tally_on_opening(self.relation, self.concepts, self.table_rows)):
            return tally
        likely_card = min(most, self.watch.likely_card(self.scope, label))
        if rows := self._small.around(label) or self._small.fetch(label, where, likely_card):
            return rows.tally(label)
        weight, wanted = self.resources.weight, self.concepts.left_open(label)
        tally = count_concepts(self.relation, self.concepts, where, weight, self.table_rows, wanted)
        held = list(self.schema.above(label))
        tally.cards[held], tally.weights[held] = tally.card, tally.weight
        return tally

    def implications(self, label: Label, candidates: Array, tally: Tally, sources: int) -> Ragged:
        if rows := self._small.around(label):
            return rows.implications(label, candidates, rows.tally(label), sources)
        wider = (pairs for old, pairs in self._proven.items() if (tally.cards[list(old)] == tally.card).all())
        known = set[tuple[int, int]]().union(*wider)
        proven = set(known)
        samples = Samples(self.relation, self.concepts, self.selecting(label), label, tally, self._samples)
        implied = Inclusions(self.relation, self.concepts, samples, tally, proven).among(candidates, sources)
        if proven - known:
            self._proven[label] = proven - known
        return implied

    def _grouped(
        self, label: Label, keys: Sequence[str], more: Sequence[str] = ()
    ) -> Iterator[tuple[list[FetchedColumn], Array]]:
        """Batches of groups: a column for each key; and a row each of cards, weights and the further aggregates."""
        size = f"SUM({self.resources.weight})" if self.resources.weight else "COUNT(*)"
        key_items, key_names = syntax.aliased(keys, "k")
        items, names = syntax.aliased(["COUNT(*)", size, *more], "a")
        places = ", ".join(str(place) for place in range(1, len(keys) + 1))
        groups = f"SELECT {', '.join([*key_items, *items])} {self.relation.rows(self.selecting(label))}"
        fetched = ", ".join([*syntax.aliased(map(self.relation.engine.fetched, key_names), "v")[0], *names])
        sql = f"SELECT {fetched} FROM ({groups}{' GROUP BY ' if keys else ''}{places}) g WHERE a0 > 0"
        card = 0
        for columns in self.relation.session.column_batches(sql):
            amounts = np.array(list(map(floats, columns[len(keys) :])))
            card += int(amounts[0].sum())
            yield columns[: len(keys)], amounts
        self.watch.check_card(self.scope, label, card)

    def groups(self, concepts: Array, needed: Sequence[Label] = ()) -> Iterator[Groups]:
        label = tuple(choices[0] for choices in needed if len(choices) == 1)
        either = (self.concepts.has_any(choices) for choices in needed if 1 < len(choices) <= _MOST_CHOICES)
        within = replace(self, scope=syntax.all_of([self.scope, *either]))
        for words, (cards, weights) in within._grouped(label, self.concepts.masks(concepts.tolist())):
            yield Groups(
                np.array([list(map(int, values_in(word))) for word in words], np.int64).T,
                cards.astype(np.int64),
                weights,
            )

    def grid_groups(
        self, label: Label, axes: Sequence[Array], variables: Sequence[Variable], column: str | None = None
    ) -> Iterator[GridGroups]:
        splits = [self.concepts.splits(axis) for axis in axes]
        keys = [split.key for of_axis in splits for split in of_axis]
        more = [f"{function}({self.number(variable)})" for variable in variables for function in ("SUM", "COUNT")]
        valued, codes = None if column is None else self.resources.columns[column], dict[str, int]()
        for fetched, amounts in self._grouped(label, keys if valued is None else [*keys, valued.field.key], more):
            remaining = iter(fetched)
            positions = [
                _positions(axis, [(split, next(remaining)) for split in of_axis], amounts.shape[1])
                for axis, of_axis in zip(axes, splits, strict=True)
            ]
            values = None if valued is None else valued.value_keys(values_in(fetched[-1]), codes)
            yield GridGroups(positions, list(amounts), values)

    def totals(self, label: Label, variables: Sequence[Variable]) -> list[Total]:
        totals = []
        for part in chunks(len(variables), self.relation.engine.widest_select // 4):
            numbers, names = syntax.aliased(map(self.number, variables[part]), "x")
            items, _ = syntax.aliased((f"{of}({x})" for x in names for of in ("COUNT", "SUM", "MIN", "MAX")), "a")
            rows = f"SELECT {', '.join(numbers)} {self.relation.rows(self.selecting(label))}"
            found = np.array(self.relation.session.query(f"SELECT {', '.join(items)} FROM ({rows}) r"), float)
            for known, total, least, greatest in found.reshape(-1, 4).tolist():
                totals.append(Total(int(known), total if known else 0.0, least, greatest))
        return totals

    def variable_tally(self, label: Label, variable: Variable, tally: Tally) -> Tally:
        number = self.number(variable)
        where = syntax.all_of([self.selecting(label), f"{number} IS NOT NULL"])
        return count_concepts(self.relation, self.concepts, where, number, self.table_rows)

    def histogram(self, label: Label, column: str, edges: Array) -> tuple[Array, Array]:
        starts = ["", *map(self.relation.engine.number, edges.tolist())]
        key = syntax.stepped("x", [(start, str(place)) for place, start in enumerate(starts)])
        numbers = f"SELECT {self.number(column)} AS x {self.relation.rows(self.selecting(label))}"
        counts, sums = np.zeros((2, len(starts)))
        sql = f"SELECT {key} AS k, COUNT(*) AS n, SUM(x) AS s FROM ({numbers}) r WHERE x IS NOT NULL GROUP BY 1"
        for place, count, total in self.relation.session.query(sql):
            counts[place], sums[place] = count, total
        return counts, sums

    def merged_rows(self, label: Label, concepts: Array, variables: Sequence[Variable] = ()) -> MergedRows:
        report("counting")
        splits = self.concepts.splits(concepts, coarse=self.table_rows > limits.SQL_PROFILED_VALUES)
        refuse_too_many(self.relation, splits, self.selecting(label), self.table_rows)
        return self.merged_by(label, splits, variables)

    def merged_by(self, label: Label, splits: Sequence[Split], variables: Sequence[Variable]) -> MergedRows:
        sums = [f"SUM({self.number(variable)})" for variable in variables]
        groups = self._grouped(label, [split.key for split in splits], sums)
        return rows_of_groups(splits, groups, len(variables), self.relation.engine.most_merged_cells)

    def distribution(self, label: Label, column: str | None) -> Iterator[tuple[float, int]]:
        number = (self.resources.weight or self.relation.engine.double("1")) if column is None else self.number(column)
        is_held = f"{number} > 0" if column is None else f"{number} IS NOT NULL"
        numbers = f"SELECT {number} AS x {self.relation.rows(syntax.all_of([self.selecting(label), is_held]))}"
        count = 0
        for value, count in self.relation.session.stream(f"SELECT x, COUNT(*) FROM ({numbers}) r GROUP BY x"):
            yield float(value), count
        if column is None and not count:
            self.watch.has_changed = True
            raise ErsmError("that space is no longer there: its table has changed")

    def frame_index(self, label: Label) -> None:
        return None

    def cells(self, column: str, clause: Clause) -> list[str]:
        found = self.resources.columns[column]
        groups = self.within((clause,))._grouped((), [found.field.key])
        return list({cell for (raws,), _ in groups for cell in found.shown(values_in(raws))})

    def where(self, scope: Scope, write: Callable[[Quoting], str]) -> str | None:
        if self.relation.position:  # a file, which the user queries by its own names
            return None
        try:
            plain = write(self.relation.engine)
        except ErsmError:  # as for a row with no one column to name it
            plain = None
        return confirmed_where(self.relation, plain, self.within(scope).scope)

    def nearest(self, concepts: Array, counted: Array, count: int) -> list[tuple[str, float]]:
        double = self.relation.engine.double
        shared = concept_count(self.concepts, concepts)
        united = f"({len(concepts)} + {concept_count(self.concepts, np.setdiff1d(counted, concepts))})"
        dist = f"COALESCE({double(f'({united} - {shared})')} / NULLIF({united}, 0), 0)"
        return [(row.name, row.rank) for row in self.resources.identities(self.scope, count, dist)]

    def constants(self, label: Label) -> dict[str, str]:
        tally = self.watch.latest(self.scope, label)
        single = self.concepts.single_keys(np.flatnonzero(tally.cards == tally.card)) if tally else set()
        return self.resources.constants(self.selecting(label), single)

    def pages(self, label: Label, start: int, count: int | None, sorting: Sorting | None) -> Iterator[Page]:
        where, card = self.selecting(label), self.watch.likely_card(self.scope, label)
        listed, early = 0, list[Page]()
        if self.has_costly_scans and count and not sorting and _FEW_PAGES * (start + count) < card < math.inf:
            early = self.resources.early_page(where, start, count, card / self.table_rows)
        for page in early or self.resources.pages(where, start, count, sorting):
            listed += len(page.ids)
            yield page
        self.watch.check_card(self.scope, label, listed, start, count)


def _positions(axis: Array, keys: list[tuple[Split, FetchedColumn]], groups: int) -> Ragged:
    """For each group, the places on an axis of the concepts that it has."""
    position_of = np.zeros(axis.max(initial=0) + 1, np.int64)
    position_of[axis] = np.arange(len(axis))
    parts = []
    for split, column in keys:
        classes = Classes(split)
        classes.add(column)
        block = classes.block()
        parts.append(block.classes.mapped(position_of).take(block.codes))
    return Ragged.united(parts, groups)
