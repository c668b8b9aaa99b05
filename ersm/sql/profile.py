"""What inference needs to know of a column, from a bounded number of its values.

Those are the commonest, and then whichever rare ones could change the column's type, so that it gets the rule that
it would get in a file.
"""

import numpy as np

from ersm.columns.infer import MISSING_WORDS, Inference
from ersm.columns.number_style import FEW_STRAYS, MOST_STRAYS, candidate_units, may_be_numbers
from ersm.columns.numbers import is_number, number_pattern
from ersm.columns.profile import Profile
from ersm.columns.strings import encoded
from ersm.core import limits
from ersm.core.arrays import chunks
from ersm.core.progress import report
from ersm.sql import syntax
from ersm.sql.numeric import quantiles, read_as_numbers
from ersm.sql.relation import Relation
from ersm.sql.values import Values, without_minutes

_MOST_COLUMNS_A_QUERY, _FEWEST_QUERIES = 20, 16
_LONG_WHOLE = 10**15


def profile_columns(relation: Relation, missing: tuple[str, ...]) -> dict[str, tuple[Profile, Values]]:
    """The profile of each column, and the values that were fetched for it. `missing` is the user's `--missing`."""
    names, profiled = list(relation.fields), {}
    # Columns share a query only where they are many, since a long table would have all their groups in memory at once.
    for part in chunks(len(names), max(1, min(_MOST_COLUMNS_A_QUERY, len(names) // _FEWEST_QUERIES))):
        report("reading columns", part.start / len(names))
        fields = [relation.fields[name] for name in names[part]]
        commonest = Values.commonest_of_each(relation, fields, limits.SQL_PROFILED_VALUES)
        for name, values in zip(names[part], commonest, strict=True):
            profiled[name] = _profile_column(relation, name, values, missing)
    return profiled


def _profile_column(relation: Relation, name: str, values: Values, missing: tuple[str, ...]) -> tuple[Profile, Values]:
    field = values.field
    if values.is_complete:
        return _profile(relation, name, values, sum(values.counts.values()), 0), values
    distinct, rows = _count_distinct(relation, values)
    values = _with_markers(relation, values, missing)
    if field.storage in ("text", "any"):
        column = Inference(_profile(relation, name, values, rows, distinct), {}, missing)
        if may_be_numbers(column.values, column.distinct):
            values = _with_number_evidence(relation, values)
        elif column.looks_like_dates:
            values |= Values.first_of_each(relation, field, lambda key: without_minutes(relation.engine, key), 1)
    return _profile(relation, name, values, rows, distinct), values


def _count_distinct(relation: Relation, commonest: Values) -> tuple[int, int]:
    """How many distinct values a column has, and how many rows."""
    engine, field = relation.engine, commonest.field
    # In a file, cells that differ only by the blanks around them are one value, and so are NULL and no text.
    cell = f"COALESCE({engine.trimmed(field.key)}, '')" if field.storage == "text" else field.key
    if field.storage == "any":
        cell = f"CASE WHEN TYPEOF({cell}) = 'text' THEN {engine.trimmed(cell)} ELSE COALESCE({cell}, '') END"
    elif any(count == 1 for value, count in commonest.counts.items() if value is not None):
        # Then each value that was not fetched occurs once, which spares a second grouping.
        is_odd = f"{cell} <> {field.key} OR {field.key} = ''" if field.storage == "text" else syntax.NEVER
        ((rows, odd),) = relation.session.query(f"SELECT COUNT(*), {engine.count_if(is_odd)} {relation.rows()}")
        if odd == commonest.counts.get("", 0):
            return len(encoded(commonest.texts)[1]) + max(0, rows - int(commonest.occurrences.sum())), rows
    groups = f"SELECT {cell} AS k, COUNT(*) AS n {relation.rows()} GROUP BY 1"
    ((distinct, rows),) = relation.session.query(f"SELECT COUNT(*), COALESCE(SUM(n), 0) FROM ({groups}) g")
    return int(distinct), int(rows)


def _profile(relation: Relation, name: str, values: Values, rows: int, distinct: int) -> Profile:
    codes, texts = encoded(values.texts)
    return Profile(
        name,
        texts,
        np.bincount(codes, values.occurrences, len(texts)).astype(np.int64),
        rows,
        max(0, distinct - len(texts)),
        lambda rule: quantiles(relation, read_as_numbers(relation, values, rule).sql),
        is_list=values.field.storage == "list",
    )


def _with_markers(relation: Relation, values: Values, missing: tuple[str, ...]) -> Values:
    """Adds what may mean a missing cell, however rare, and whole numbers that are too long to be amounts."""
    engine, field = relation.engine, values.field
    text = engine.trimmed(engine.exact(field.key))
    conditions = [syntax.one_of(text, list(map(engine.string, missing)))]
    if field.is_textual:
        is_marker = syntax.one_of(engine.lower(text), list(map(engine.string, ["", *MISSING_WORDS])))
        is_short = f"LENGTH({text}) <= {max(map(len, MISSING_WORDS))} AND {text} NOT BETWEEN '0' AND '9z'"
        conditions.append(f"CASE WHEN {is_short} THEN {is_marker} ELSE {syntax.NEVER} END")
    if (where := syntax.any_of(conditions)) != syntax.NEVER:
        values |= Values.commonest(relation, field, MOST_STRAYS, where)
    if field.storage in ("integer", "decimal"):
        values |= Values.commonest(relation, field, 1, f"{field.key} >= {_LONG_WHOLE} OR {field.key} <= -{_LONG_WHOLE}")
    return values


def _with_number_evidence(relation: Relation, values: Values) -> Values:
    """Adds the first few values of each shape, and those that are no numbers under each style that may fit."""
    engine, field = relation.engine, values.field
    is_text = f"TYPEOF({field.key}) <> 'real'" if field.storage == "any" else syntax.ALWAYS

    def shape(key: str) -> str:
        for digit in "012345678":
            key = f"REPLACE({key}, '{digit}', '9')"
        return key

    values |= Values.first_of_each(relation, field, shape, FEW_STRAYS + 1, is_text)
    texts = Inference(_profile(relation, "", values, 0, 0), {}, ()).values
    for units in candidate_units(texts):
        failures = {decimal: int((~is_number(texts, decimal, units)).sum()) for decimal in ".,"}
        for decimal in (decimal for decimal, count in failures.items() if 0 < count <= MOST_STRAYS):
            is_a_number = engine.matches(engine.trimmed(engine.exact(field.key)), number_pattern(decimal, units))
            values |= Values.commonest(relation, field, 2 * MOST_STRAYS, syntax.negated(is_a_number))
    return values
