"""A facet ties a column to concepts. Its entries are values, ranges or members of lists, each with a lowest concept."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ersm.columns.concepts import NO_CONCEPT, finest_limits, numbers_of, value_concepts
from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.columns.strings import strings_of
from ersm.core import limits
from ersm.core.arrays import MASK_BITS, Array, run_starts
from ersm.core.text import number_text
from ersm.model.schema import SchemaBuilder
from ersm.model.scope import Between
from ersm.sql import syntax
from ersm.sql.column import SqlColumn
from ersm.sql.field import Raw
from ersm.sql.values import Values, too_many_values

_MOST_STRIPPED = 8


@dataclass(frozen=True)
class Facet:
    key: str  # what to group by
    concepts: Array  # of each entry
    entries_of: Callable[[Raw], Sequence[int]]  # a value that has appeared since the table was opened has none
    condition: Callable[[Array], str]  # that a row has any of these entries
    most_tested: int  # for more concepts than this, grouping is cheaper than testing for each
    is_list: bool = False  # a row may have several entries


def facets_of(column: SqlColumn, builder: SchemaBuilder) -> list[Facet]:
    rule, values = column.rule, column.values
    if rule.kind == "shown":
        return []
    if rule.kind == "list" and rule.separator:
        return [_list_facet(column, rule.separator, builder)]
    if rule.type == "date" and rule.kind != "mark":
        values = column.days
    elif rule.kind == "ranges" and rule.type == "number" and not column.has_few_values:
        return _range_facets(column, builder)
    elif not values.is_complete:
        values = Values.every(column.relation, column.field, column.name)
    concepts = value_concepts(builder, column.name, rule, values.texts, numbers_of(rule, values.texts))
    return [_value_facet(values, concepts)]


def _value_facet(values: Values, concepts: Array) -> Facet:
    def entries_of(raw: Raw) -> list[int]:
        place = values.places.get(values.field.value(raw))
        return [] if place is None else [place]

    return Facet(values.field.key, concepts, entries_of, values.among, values.engine.most_counted)


def _range_facets(column: SqlColumn, builder: SchemaBuilder) -> list[Facet]:
    """One for the ranges, and one for the cells that are no numbers."""
    relation, rule, number = column.relation, column.rule, column.numeric.sql
    floors = [*finest_limits(rule), math.inf]
    steps = [(column.engine.number(floor) if at else "", str(at)) for at, floor in enumerate(floors[:-1])]
    key = syntax.stepped(number, steps)
    rows = relation.session.query(f"SELECT {key}, MIN({number}) {relation.rows(f'{number} IS NOT NULL')} GROUP BY 1")
    examples = {at: float(least) for at, least in rows}

    stray_field = replace(column.field, key=syntax.only_if(f"{number} IS NULL", column.field.key), indexed=None)
    strays = column.numeric.strays
    if strays is None or not strays.is_complete:
        strays = Values.every(relation, stray_field, column.name)
    texts = pa.concat_arrays([strings_of(map(number_text, examples.values())), strays.texts])
    numbers = np.array([*examples.values(), *[math.nan] * len(strays)])
    found = value_concepts(builder, column.name, rule, texts, numbers)
    concepts = np.full(len(steps), NO_CONCEPT)
    concepts[list(examples)] = found[: len(examples)]

    def condition(entries: Array) -> str:
        runs = np.split(entries, run_starts(entries - np.arange(len(entries)))[1:])
        return syntax.any_of(column.between(Between(column.name, floors[run[0]], floors[run[-1] + 1])) for run in runs)

    ranges = Facet(key, concepts, lambda raw: [] if raw is None else [int(raw)], condition, column.engine.most_counted)
    return [ranges, _value_facet(replace(strays, field=stray_field), found[len(examples) :])]


def _list_facet(column: SqlColumn, separator: str, builder: SchemaBuilder) -> Facet:
    engine, members = column.engine, _members(column, separator)
    places = {member: place for place, member in enumerate(members)}
    # A longer separator could be found astride a member's end.
    mark = separator if len(separator) == 1 else NATIVE_SEPARATOR

    def wrapped(between: str) -> str:
        text = column.text
        if between != separator:
            text = f"REPLACE({text}, {engine.string(separator)}, {engine.string(between)})"
        return engine.concat(engine.string(mark), text, engine.string(mark))

    def condition(entries: Array) -> str:
        if len(members) - len(entries) < min(len(entries), _MOST_STRIPPED):
            left = wrapped(mark * 2)
            for other in np.setdiff1d(np.arange(len(members)), entries):
                left = f"REPLACE({left}, {engine.string(mark + members[other] + mark)}, '')"
            return f"{left} <> ''"
        text, needles = wrapped(mark), (engine.string(mark + members[entry] + mark) for entry in entries)
        return syntax.any_of(f"{engine.position(needle, text)} > 0" for needle in needles)

    def entries_of(raw: Raw) -> list[int]:
        return [] if raw is None else [places[member] for member in str(raw).split(separator) if member in places]

    concepts = value_concepts(builder, column.name, column.rule, strings_of(members), None)
    most_tested = engine.most_counted if column.values.is_complete else 2 * MASK_BITS
    return Facet(column.text, concepts, entries_of, condition, most_tested, is_list=True)


def _members(column: SqlColumn, separator: str) -> list[str]:
    """As they are written."""
    relation, cells = column.relation, iter(column.values.items)
    if not column.values.is_complete or not all(isinstance(cell, str | None) for cell in column.values.items):
        groups = f"SELECT {column.text} AS k {relation.rows()} GROUP BY 1"
        cells = (cell for (cell,) in relation.session.stream(f"SELECT {column.engine.fetched('k')} FROM ({groups}) g"))
    members: set[str] = set()
    for cell in cells:
        members.update(() if cell is None else str(cell).split(separator))
        if len(members) > limits.CONCEPTS:
            raise too_many_values(column.name)
    return sorted(members)
