"""A facet ties a column to concepts. Its entries are values, ranges or members of lists, each with a lowest concept."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from ersm.columns.concepts import NO_CONCEPT, ConceptMaker, finest_limits, numbers_of
from ersm.columns.lists import enclosure_pattern, split_cell
from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.columns.strings import strings_of
from ersm.core import limits
from ersm.core.arrays import MASK_BITS, Array, integers, run_starts
from ersm.model.schema import SchemaBuilder
from ersm.model.scope import Between
from ersm.sql import syntax
from ersm.sql.column import SqlColumn
from ersm.sql.field import Raw
from ersm.sql.numeric import numbers_in
from ersm.sql.values import Values, too_many_values

_MOST_STRIPPED = 8


@dataclass(frozen=True)
class Facet:
    key: str  # what to group by
    concepts: Array  # of each entry
    entries_of: Callable[[Raw], Sequence[int]]  # a value that has appeared since the table was opened has none
    condition: Callable[[Array], str]  # that a row has any of these entries
    most_tested: int  # for more concepts than this, grouping is cheaper than testing for each
    numbered: Callable[[Array], str | None] = lambda numbers: None  # SQL for the number given to a row's entry
    is_list: bool = False  # a row may have several entries
    cards: Array | None = None  # of each entry, when the table was opened


def facets_of(column: SqlColumn, builder: SchemaBuilder, notes: list[str]) -> list[Facet]:
    """Adds the column's concepts to `builder`, and to `notes` what the user must know of them."""
    rule, values = column.rule, column.values
    if not rule.is_facet:
        return []
    maker = ConceptMaker(builder, column.name, rule, notes)
    if rule.kind == "list" and rule.separator:
        return [_list_facet(column, rule.separator, maker)]
    if rule.type == "date" and rule.kind != "mark":
        values = column.days
    elif rule.kind == "ranges" and rule.type == "number" and not column.has_few_values:
        return _range_facets(column, maker)
    elif not values.is_complete:
        values = Values.every(column.relation, column.field, column.name)
    concepts = maker.concepts(values.texts, values.occurrences, numbers_of(rule, values.texts))
    return [_value_facet(values, concepts)]


def _value_facet(values: Values, concepts: Array) -> Facet:
    def entries_of(raw: Raw) -> list[int]:
        place = values.places.get(values.field.value(raw))
        return [] if place is None else [place]

    key, most_tested = values.field.key, values.engine.most_counted
    return Facet(key, concepts, entries_of, values.among, most_tested, values.numbered, cards=values.occurrences)


def _range_facets(column: SqlColumn, maker: ConceptMaker) -> list[Facet]:
    """One for the ranges, and one for the cells that are no numbers."""
    relation, rule, number = column.relation, column.rule, column.numeric.sql
    floors = [*finest_limits(rule), math.inf]
    steps = [(column.engine.number(floor) if at else "", str(at)) for at, floor in enumerate(floors[:-1])]
    key, cards = syntax.stepped(number, steps), np.zeros(len(steps), np.int64)
    if column.field.storage in ("integer", "float"):  # whether a cell is a number is then tested only once
        key = syntax.only_if(f"{number} IS NOT NULL", syntax.stepped(column.field.key, steps))
    if column.values.is_complete:
        held = numbers_in(column.values, rule)
        is_number = ~np.isnan(held)
        places = np.searchsorted(floors, held[is_number], side="right") - 1
        np.add.at(cards, places, column.values.occurrences[is_number])
    else:
        groups = f"SELECT {key} AS k, COUNT(*) AS n {relation.rows(f'{number} IS NOT NULL')} GROUP BY 1"
        for at, card in relation.session.query(groups):
            cards[int(at)] = card
    used = np.flatnonzero(cards).tolist()

    stray_field = replace(column.field, key=syntax.only_if(f"{number} IS NULL", column.field.key), indexed=None)
    strays = column.numeric.strays
    if strays is None:
        strays = Values.every(relation, stray_field, column.name)
    texts = pa.concat_arrays([strings_of(str(floors[at]) for at in used), strays.texts])
    numbers = np.array([*(floors[at] for at in used), *(math.nan for _ in strays.items)])
    found = maker.concepts(texts, np.append(np.ones(len(used)), strays.occurrences), numbers)
    concepts = np.full(len(steps), NO_CONCEPT)
    concepts[used] = found[: len(used)]

    def condition(entries: Array) -> str:
        runs = np.split(entries, run_starts(entries - np.arange(len(entries)))[1:])
        return syntax.any_of(column.between(Between(column.name, floors[run[0]], floors[run[-1] + 1])) for run in runs)

    def entries_of(raw: Raw) -> list[int]:
        return [] if raw is None else [int(raw)]

    ranges = Facet(key, concepts, entries_of, condition, column.engine.most_counted, cards=cards)
    return [ranges, _value_facet(replace(strays, field=stray_field), found[len(used) :])]


def _list_facet(column: SqlColumn, separator: str, maker: ConceptMaker) -> Facet:
    """A member is found by searching the cell's text for it, between two separators."""
    engine, brackets, counts = column.engine, column.rule.brackets, _members(column, separator)
    members = sorted(counts)
    places = {member: place for place, member in enumerate(members)}
    # A longer separator could be found astride a member's end.
    mark = separator if len(separator) == 1 else NATIVE_SEPARATOR
    # `rat` is not in `Small (mouse, rat, vole)`, so a member without such a part is sought with those parts emptied.
    enclosure = enclosure_pattern(brackets) if any(separator in member for member in members) else None
    emptied = engine.replaced(column.text, enclosure, "()") if enclosure else column.text

    def has_enclosure(entry: int) -> bool:
        return bool(enclosure and re.search(enclosure, members[entry]))

    def wrapped(text: str, between: str) -> str:
        if between != separator:
            text = f"REPLACE({text}, {engine.string(separator)}, {engine.string(between)})"
        return engine.concat(engine.string(mark), text, engine.string(mark))

    def has_member(entry: int) -> str:
        needle = engine.string(mark + members[entry].replace(separator, mark) + mark)
        return f"{engine.position(needle, wrapped(column.text if has_enclosure(entry) else emptied, mark))} > 0"

    def condition(entries: Array) -> str:
        if len(members) - len(entries) < min(len(entries), _MOST_STRIPPED):
            others = np.setdiff1d(np.arange(len(members)), entries)
            if not any(map(has_enclosure, others)):  # something is left once all other members are taken out
                left = wrapped(emptied, mark * 2)
                for other in others:
                    left = f"REPLACE({left}, {engine.string(mark + members[other] + mark)}, '')"
                return f"{left} <> ''"
        return syntax.any_of(map(has_member, entries))

    def entries_of(raw: Raw) -> list[int]:
        written = [] if raw is None else split_cell(str(raw), separator, brackets)
        return [places[member] for member in written if member in places]

    concepts = maker.concepts(strings_of(members), integers(map(counts.__getitem__, members)), None)
    most_tested = engine.most_counted if column.values.is_complete else 2 * MASK_BITS
    return Facet(column.text, concepts, entries_of, condition, most_tested, is_list=True)


def _members(column: SqlColumn, separator: str) -> Counter[str]:
    """The members of a column's lists as they are written, and how often each occurs."""
    relation = column.relation
    cells: Iterable[Sequence[Any]] = column.values.counts.items()
    if not column.values.is_complete or not all(isinstance(cell, str | None) for cell in column.values.items):
        groups = f"SELECT {column.text} AS k, COUNT(*) AS n {relation.rows()} GROUP BY 1"
        cells = relation.session.stream(f"SELECT {column.engine.fetched('k')} AS v, n FROM ({groups}) g")
    members = Counter[str]()
    for cell, count in cells:
        for member in [] if cell is None else split_cell(str(cell), separator, column.rule.brackets):
            members[member] += count
        if len(members) > limits.CONCEPTS:
            raise too_many_values(column.name)
    return members
