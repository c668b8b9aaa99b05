"""A column read as numbers inside the database."""

import re
import sys
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ersm.columns.concepts import numbers_of
from ersm.columns.numbers import MINUS_MARKS, number_pattern, unit_pattern
from ersm.columns.ranges import QUANTILES, count_cap, quantiles_at
from ersm.columns.rule import Rule
from ersm.columns.strings import matching
from ersm.core import limits
from ersm.core.arrays import Array, integers
from ersm.sql import syntax
from ersm.sql.relation import Relation
from ersm.sql.values import Values

_PLAIN = set("0123456789eE+-")
_EXTREME = "[eE][-+]?(?:29|[3-9][0-9])[0-9]"  # near the ends of a float's range, where an engine may fail


class Numeric(NamedTuple):
    sql: str  # NULL where a cell is no number
    strays: Values | None  # all those cells, if they are known


def numbers_in(values: Values, rule: Rule) -> Array:
    numbers = numbers_of(rule, values.texts)
    assert numbers is not None, "only columns of numbers, dates or ordered texts have numbers"
    return numbers


def read_as_numbers(relation: Relation, values: Values, rule: Rule) -> Numeric:
    """SQL for the numbers of a column, of which `values` are all or some.

    Which cells are numbers is decided by the grammar in `ersm.columns.numbers`, once. The SQL that every step then runs
    only leaves out the others by name, and drops the marks that the numbers are seen to have, such as `$` and `,`.
    """
    marks = _marks(values, rule)
    if values.is_complete or not values.field.is_textual:
        sql = _with_exceptions(_unchecked(values, rule, marks), values, rule)
        return Numeric(sql, _strays(values, rule) if values.is_complete else None)
    while True:
        checked = _with_exceptions(_checked(values, rule, marks), values, rule)
        odd = Values.commonest(relation, values.field, limits.SQL_PROFILED_VALUES, f"{checked} IS NULL")
        if _marks(odd, rule) <= marks:
            break
        marks |= _marks(odd, rule)
    if not odd.is_complete:
        return Numeric(checked, None)
    sql = _with_exceptions(_unchecked(values, rule, marks), values | odd, rule)
    return Numeric(sql, _strays(odd, rule))


def _strays(values: Values, rule: Rule) -> Values:
    cells = (values.items[at] for at in np.flatnonzero(np.isnan(numbers_in(values, rule))))
    return replace(values, counts={cell: values.counts[cell] for cell in cells})


def _marks(values: Values, rule: Rule) -> set[str]:
    """The characters in these values' numbers that an engine would not read."""
    if not values.field.is_textual:
        return set()
    held = (values.items[at] for at in np.flatnonzero(~np.isnan(numbers_in(values, rule))))
    texts = [value for value in held if isinstance(value, str)]
    if rule.units:
        unit = re.compile(unit_pattern(rule.units))
        texts = [unit.sub("", text.strip()) for text in texts]
    return set("".join(texts)) - _PLAIN - {rule.decimal}


def _with_exceptions(number: str, values: Values, rule: Rule) -> str:
    """`number`, except NULL for those of the values that are no numbers, and a literal for the extreme ones."""
    numbers = numbers_in(values, rule)
    cases = []
    if (is_no_number := values.among(np.flatnonzero(np.isnan(numbers)))) != syntax.NEVER:
        cases.append(f"WHEN {is_no_number} THEN NULL")
    if values.field.is_textual:
        for at in np.flatnonzero(matching(values.texts, _EXTREME) & ~np.isnan(numbers)):
            cases.append(f"WHEN {values.among(np.array([at]))} THEN {values.engine.number(numbers[at])}")
    return f"CASE {' '.join(cases)} ELSE {number} END" if cases else number


def _checked(values: Values, rule: Rule, marks: set[str]) -> str:
    """Like `_unchecked`, but NULL for any text that the grammar refuses."""
    engine, key = values.engine, values.field.key
    is_number = engine.matches(engine.trimmed(key), number_pattern(rule.decimal, rule.units))
    if values.field.storage == "any":
        is_number = f"{_is_typed(key, rule)} OR {is_number}"
    return syntax.only_if(is_number, _unchecked(values, rule, marks))


def _unchecked(values: Values, rule: Rule, marks: set[str]) -> str:
    """What the engine makes of a cell without its marks. That is right for numbers, and anything for the rest."""
    engine, key, storage = values.engine, values.field.key, values.field.storage
    if storage == "integer":
        return key
    number = engine.double(key) if storage == "decimal" else key
    if storage not in ("decimal", "float"):
        text = key if values.field.is_textual else engine.exact(key)
        if rule.units:
            text = engine.replaced(engine.trimmed(text), unit_pattern(rule.units), "")
        for mark in sorted(marks):
            text = f"REPLACE({text}, {engine.string(mark)}, {engine.string('-' if mark in MINUS_MARKS else '')})"
        number = engine.parsed(text if rule.decimal == "." else f"REPLACE({text}, ',', '.')")
    if storage == "any":
        return f"CASE WHEN {_is_typed(key, rule)} THEN {_finite(values, key)} ELSE {number} END"
    return _finite(values, number) if storage in ("decimal", "float") else number


def _is_typed(key: str, rule: Rule) -> str:
    """Whether SQLite holds a cell as its number. Beside decimal commas, it has taken 1.234 for a fraction."""
    return f"TYPEOF({key}) IN ('integer', 'real')" if rule.decimal == "." else f"TYPEOF({key}) = 'integer'"


def _finite(values: Values, number: str) -> str:
    """NULL for an infinity or NaN, which may be among the values that were not fetched."""
    largest = values.engine.number(sys.float_info.max)
    return number if values.is_complete else syntax.only_if(f"{number} BETWEEN -{largest} AND {largest}", number)


def quantiles(relation: Relation, number: str) -> list[float]:
    """The same as for a file, though only the numbers at which a quantile falls are fetched."""
    groups = f"(SELECT {number} AS x, COUNT(*) AS n {relation.rows(f'{number} IS NOT NULL')} GROUP BY 1) g"
    cap = count_cap(*map(int, relation.session.query(f"SELECT SUM(n), MAX(n) FROM {groups}")[0]))
    capped = f"(SELECT x, CASE WHEN n < {cap} THEN n ELSE {cap} END AS c FROM {groups}) h"
    sums = "SUM(c) OVER (ORDER BY x ROWS UNBOUNDED PRECEDING) AS running, SUM(c) OVER () AS total"
    rows = relation.session.query(
        f"SELECT x, running FROM (SELECT x, c, {sums} FROM {capped}) r"
        f" WHERE running = c OR running * {QUANTILES} % total < c * {QUANTILES} ORDER BY x"
    )
    return quantiles_at(np.array([x for x, _ in rows], float), integers(int(running) for _, running in rows))
