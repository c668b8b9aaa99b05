"""A column read as numbers inside the database."""

import sys
from typing import NamedTuple

import numpy as np

from ersm.columns.concepts import numbers_of
from ersm.columns.ranges import QUANTILES, count_cap, quantiles_at
from ersm.columns.rule import Rule
from ersm.core import limits
from ersm.core.arrays import Array, integers
from ersm.sql import syntax
from ersm.sql.relation import Relation
from ersm.sql.values import Values

_PLAIN = set("0123456789eE+-")
_MINUS_SIGNS = "(−"


class Numeric(NamedTuple):
    sql: str  # NULL where a cell is no number
    strays: Values | None  # those cells, if they had to be looked for


def numbers_in(values: Values, rule: Rule) -> Array:
    numbers = numbers_of(rule, values.texts)
    assert numbers is not None, "only columns of numbers or dates are compared and summed"
    return numbers


def read_as_numbers(relation: Relation, values: Values, rule: Rule) -> Numeric:
    """Text loses the marks that its numbers are seen to have, such as `$` and `,`, and the engine reads the rest."""
    marks = _marks(values, rule)
    is_no_number = values.among(np.flatnonzero(np.isnan(numbers_in(values, rule))))
    while True:
        sql = _number(values, marks, rule.decimal)
        if is_no_number != syntax.NEVER:
            sql = f"CASE WHEN {is_no_number} THEN NULL ELSE {sql} END"
        if values.is_complete or sql == values.field.key:
            return Numeric(sql, None)
        strays = Values.commonest(relation, values.field, limits.SQL_PROFILED_VALUES, f"{sql} IS NULL")
        if _marks(strays, rule) <= marks:
            return Numeric(sql, strays)
        marks |= _marks(strays, rule)


def _marks(values: Values, rule: Rule) -> set[str]:
    if not values.field.is_textual:
        return set()
    held = (values.items[at] for at in np.flatnonzero(~np.isnan(numbers_in(values, rule))))
    return set("".join(value for value in held if isinstance(value, str))) - _PLAIN - {rule.decimal}


def _number(values: Values, marks: set[str], decimal: str) -> str:
    engine, key, storage = values.engine, values.field.key, values.field.storage
    if storage == "integer":
        return key
    number = engine.double(key) if storage == "decimal" else key
    if storage not in ("decimal", "float"):
        text = key if values.field.is_textual else engine.exact(key)
        for mark in sorted(marks):
            text = f"REPLACE({text}, {engine.string(mark)}, {engine.string('-' if mark in _MINUS_SIGNS else '')})"
        number = engine.parsed(text if decimal == "." else f"REPLACE({text}, ',', '.')")
    if storage == "any":
        number = f"CASE WHEN TYPEOF({key}) IN ('integer', 'real') THEN {key} ELSE {number} END"
    largest = engine.number(sys.float_info.max)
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
