"""What inference needs to know of a column, from a bounded number of its values."""

from dataclasses import replace

import numpy as np

from ersm.columns.profile import Profile
from ersm.columns.strings import encoded
from ersm.core import limits
from ersm.sql import syntax
from ersm.sql.numeric import quantiles, read_as_numbers
from ersm.sql.relation import Relation
from ersm.sql.values import Values

_LONGEST_MARKER = 6


def profile_column(relation: Relation, name: str, missing: tuple[str, ...]) -> tuple[Profile, Values]:
    field = relation.fields[name]
    values = Values.commonest(relation, field, limits.SQL_PROFILED_VALUES)
    rows, unseen = sum(values.counts.values()), 0
    if not values.is_complete:
        values = _with_markers(relation, values, missing)
        groups = f"SELECT COUNT(*) AS n {relation.rows()} GROUP BY {field.key}"
        distinct, total = relation.session.query(f"SELECT COUNT(*), COALESCE(SUM(n), 0) FROM ({groups}) g")[0]
        rows, unseen = int(total), max(0, distinct - len(values))
    codes, texts = encoded(values.texts)
    counts = np.bincount(codes, list(values.counts.values()), len(texts)).astype(np.int64)
    profile = Profile(
        name,
        texts,
        counts,
        rows,
        unseen,
        lambda rule: quantiles(relation, read_as_numbers(relation, values, rule).sql),
        is_list=field.storage == "list",
    )
    return profile, values


def _with_markers(relation: Relation, values: Values, missing: tuple[str, ...]) -> Values:
    """Adds what may mean a missing cell, however rare: one `NA` among a million numbers."""
    engine, field = relation.engine, values.field
    text = engine.exact(field.key)
    conditions = [syntax.one_of(engine.trimmed(text), list(map(engine.string, missing)))]
    if field.is_textual:
        conditions.append(f"(LENGTH({text}) <= {_LONGEST_MARKER} AND {engine.parsed(text)} IS NULL)")
    if (where := syntax.any_of(conditions)) == syntax.NEVER:
        return values
    markers = Values.commonest(relation, field, limits.SQL_PROFILED_VALUES, where)
    return replace(values, counts=values.counts | markers.counts)
