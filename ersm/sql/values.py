"""The distinct values of a column. Rules are applied to them here, as for a file, and go back as conditions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from ersm.columns.strings import Strings, strings_of
from ersm.core import limits
from ersm.core.arrays import Array, integers, run_starts
from ersm.core.errors import LimitError
from ersm.sql import syntax
from ersm.sql.engines.base import SqlEngine
from ersm.sql.fetched import floats, values_in
from ersm.sql.field import Field, Raw
from ersm.sql.relation import Relation

_MOST_RUNS = 2000
_SHORTEST_RUN = 5
_LONGEST_END = 200  # MySQL sorts long texts by their beginnings only


@dataclass(frozen=True)
class Values:
    """Distinct cells of a column as the engine stores them, with how often each occurs."""

    engine: SqlEngine
    field: Field
    counts: dict[Raw, int]  # NULL included; in the engine's order if complete
    is_complete: bool

    @classmethod
    def commonest(cls, relation: Relation, field: Field, most: int, where: str = syntax.ALWAYS) -> Values:
        """All values, if there are at most `most`; otherwise NULL and the commonest, `most` + 1 in all."""
        engine, first = relation.engine, _commonest_sql(relation, field, most, where)
        rows = relation.session.query(f"SELECT {engine.fetched('k')} AS v, n FROM ({first}) f ORDER BY f.k")
        return cls(engine, field, _counted(field, *zip(*rows, strict=True)), len(rows) <= most)

    @classmethod
    def commonest_of_each(cls, relation: Relation, fields: Sequence[Field], most: int) -> list[Values]:
        """`commonest` for several columns, in one query."""
        if len(fields) == 1:
            return [cls.commonest(relation, fields[0], most)]
        engine = relation.engine
        selects = (
            f"SELECT {at} AS s, ROW_NUMBER() OVER (ORDER BY k) AS place, {engine.fetched('k')} AS v, n"
            f" FROM ({_commonest_sql(relation, field, most)}) f"
            for at, field in enumerate(fields)
        )
        numbers, raws = [np.empty((3, 0))], list[Raw]()
        for columns, places, cells, counts in relation.session.column_batches(" UNION ALL ".join(selects)):
            numbers.append(np.array([floats(columns), floats(places), floats(counts)]))
            raws += values_in(cells)
        columns, places, counts = np.concatenate(numbers, axis=1).astype(np.int64)
        order, cells = np.lexsort((places, columns)), np.array(raws, object)
        rows_of = np.split(order, columns[order].searchsorted(np.arange(1, len(fields))))
        return [
            cls(engine, field, _counted(field, cells[rows].tolist(), counts[rows].tolist()), len(rows) <= most)
            for field, rows in zip(fields, rows_of, strict=True)
        ]

    @classmethod
    def every(cls, relation: Relation, field: Field, column: str) -> Values:
        values = cls.commonest(relation, field, limits.CONCEPTS)
        if not values.is_complete:
            raise too_many_values(column)
        return values

    @classmethod
    def first_of_each(
        cls, relation: Relation, field: Field, kind_of: Callable[[str], str], count: int, where: str = syntax.ALWAYS
    ) -> Values:
        """The `count` lowest values of each kind. `kind_of` turns the SQL for a value into that for its kind."""
        engine = relation.engine
        groups = f"SELECT {field.key} AS k, COUNT(*) AS n {relation.rows(where)} GROUP BY 1"
        placed = f"SELECT k, n, ROW_NUMBER() OVER (PARTITION BY {kind_of('k')} ORDER BY k) AS place FROM ({groups}) g"
        rows = relation.session.query(
            f"SELECT {engine.fetched('k')} AS v, n FROM ({placed}) p WHERE place <= {count} LIMIT {limits.CONCEPTS}"
        )
        return cls(engine, field, _counted(field, *zip(*rows, strict=True)), is_complete=False)

    def __or__(self, other: Values) -> Values:
        return Values(self.engine, self.field, self.counts | other.counts, is_complete=False)

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def items(self) -> list[Raw]:
        return list(self.counts)

    @cached_property
    def places(self) -> dict[Raw, int]:
        return {value: place for place, value in enumerate(self.counts)}

    @property
    def occurrences(self) -> Array:
        return integers(self.counts.values())

    @cached_property
    def texts(self) -> Strings:
        return trimmed_texts(self.field, self.items)

    def _literal(self, place: int) -> str:
        return self.engine.literal(self.field.storage, self.items[place])

    def among(self, places: Array) -> str:
        """The condition that a cell is one of these values, given in ascending order. NULL never is."""
        places, key = places[places != self.places.get(None, -1)], self.field.key
        listed: list[int] = []
        conditions = []
        for run in np.split(places, run_starts(places - np.arange(len(places)))[1:]):
            ends = [self._literal(run[0]), self._literal(run[-1])] if len(run) >= _SHORTEST_RUN else []
            if ends and self.is_complete and max(map(len, ends)) < _LONGEST_END:
                conditions.append(f"{key} BETWEEN {ends[0]} AND {ends[1]}")
            else:
                listed += run.tolist()
        literals = list(map(self._literal, listed))
        exactly = syntax.one_of(key, literals)
        if self.field.indexed and 0 < len(literals) < _SHORTEST_RUN:
            exactly = syntax.all_of([syntax.one_of(self.field.indexed, literals), exactly])
        return syntax.any_of([*conditions, exactly])

    def lowest(self, rows: float) -> str | None:
        """A condition that only the lowest cells meet: likely so many of them, or more. None if that is not known."""
        places = np.flatnonzero(np.arange(len(self)) != self.places.get(None, -1))
        running = np.cumsum(self.occurrences[places])
        if (last := running.searchsorted(rows)) < len(places):
            return f"{self.field.key} <= {self._literal(places[last])}"
        if self.field.storage != "integer" or self.is_complete:
            return None
        known = [int(value) for value in self.items if value is not None]  # the rest are taken to be as dense
        return f"{self.field.key} <= {min(known) + int((max(known) - min(known)) * rows / running[-1])}"

    def numbered(self, numbers: Array) -> str | None:
        """SQL that gives each value its number, and NULL to NULL. None where that would take too many comparisons."""
        places = np.flatnonzero(np.arange(len(self)) != self.places.get(None, -1))
        firsts = places[run_starts(numbers[places])].tolist()
        if not self.is_complete or not 1 < len(firsts) <= _MOST_RUNS:
            return None
        steps = [(self._literal(place), str(numbers[place])) for place in firsts]
        return syntax.stepped(self.field.key, steps) if all(len(start) < _LONGEST_END for start, _ in steps) else None

    def ranked(self, ranks: Array) -> str:
        """An expression that sorts cells by these ranks of their values, and is NULL where the rank is NaN."""
        places = np.flatnonzero(~np.isnan(ranks))
        ordered = self.field.key
        if (np.diff(ranks[places]) <= 0).any():
            steps = places[run_starts(ranks[places])].tolist()
            ordered = syntax.stepped(ordered, [(self._literal(at), self.engine.number(ranks[at])) for at in steps])
        return syntax.only_if(self.among(places), ordered)


def trimmed_texts(field: Field, values: Iterable[Raw]) -> Strings:
    return pc.utf8_trim_whitespace(strings_of(field.texts(values)))


def without_minutes(engine: SqlEngine, text: str) -> str:
    """SQL that coarsens a date's time and keeps its day. The time is around the first colon: 14:25:07 becomes 10:00."""
    colon = engine.position("':'", text)
    has_time = f"{colon} > 8 AND SUBSTR({text}, {colon} - 1, 1) BETWEEN '0' AND '9'"
    rounded = engine.concat(f"SUBSTR({text}, 1, {colon} - 2)", "'0:00'")
    return f"CASE WHEN {has_time} THEN {rounded} ELSE {text} END"


def too_many_values(column: str) -> LimitError:
    return LimitError(f"column {column!r} has more than {limits.CONCEPTS:,} values; leave it out of --facets")


def _commonest_sql(relation: Relation, field: Field, most: int, where: str = syntax.ALWAYS) -> str:
    groups = f"SELECT {field.key} AS k, COUNT(*) AS n {relation.rows(where)} GROUP BY 1"
    return f"SELECT k, n FROM ({groups}) g ORDER BY k IS NULL DESC, n DESC, k LIMIT {most + 1}"


def _counted(field: Field, raws: Sequence[Raw] = (), counts: Sequence[int] = ()) -> dict[Raw, int]:
    values = field.values(raws)
    counted = dict(zip(values, counts, strict=True))
    if len(counted) < len(values):  # some value came in two spellings
        counted = dict.fromkeys(values, 0)
        for value, count in zip(values, counts, strict=True):
            counted[value] += count
    return counted
