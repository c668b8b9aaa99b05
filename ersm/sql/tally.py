"""Counts every concept in a selection with two queries: a COUNT each for some, a GROUP BY a column for the rest."""

from collections import defaultdict
from itertools import groupby
from operator import itemgetter

import numpy as np

from ersm.backends.protocols import Tally
from ersm.core.arrays import Array, chunks
from ersm.sql import syntax
from ersm.sql.concepts import SqlConcepts
from ersm.sql.grouping import group_by_each
from ersm.sql.relation import Relation

_NARROW_SHARE = 0.25  # of the table: up to here, setting a selection aside is cheaper than a scan for each column


def count_concepts(relation: Relation, concepts: SqlConcepts, where: str, weight: str | None, table_rows: int) -> Tally:
    sizes = np.zeros((len(concepts.schema), 2 if weight else 1))
    by_facet, tested = concepts.divided(np.arange(len(sizes)))
    by_condition: dict[str, list[int]] = defaultdict(list, {syntax.ALWAYS: []})
    for concept in tested:
        by_condition[concepts.has(concept)].append(concept)
    counted = _count_each(relation, list(by_condition), where, weight)
    whole = counted[0]
    if whole[0] and by_facet:
        sizes = _count_groups(relation, concepts, list(by_facet), where, weight, whole[0] <= _NARROW_SHARE * table_rows)
    for own, size in zip(by_condition.values(), counted, strict=True):
        sizes[own] = size
    # Rows may have been added between the queries.
    return Tally(int(whole[0]), float(whole[-1]), np.minimum(sizes[:, 0], whole[0]).astype(np.int64), sizes[:, -1])


def _count_each(relation: Relation, conditions: list[str], where: str, weight: str | None) -> Array:
    engine, aggregates = relation.engine, []
    for condition in conditions:
        aggregates.append("COUNT(*)" if condition == syntax.ALWAYS else engine.count_if(condition))
        aggregates += [f"SUM({syntax.only_if(condition, weight)})"] if weight else []
    sizes: list[float] = []
    for part in chunks(len(aggregates), engine.widest_select):
        items, _ = syntax.aliased(aggregates[part], "a")
        sizes += (size or 0 for size in relation.session.query(f"SELECT {', '.join(items)} {relation.rows(where)}")[0])
    return np.array(sizes, float).reshape(len(conditions), -1)


def _count_groups(
    relation: Relation, concepts: SqlConcepts, facets: list[int], where: str, weight: str | None, is_narrow: bool
) -> Array:
    keys = [concepts.facets[facet].key for facet in facets]
    inputs, aggregates = ([f"{weight} AS w"], ["COUNT(*)", "SUM(w)"]) if weight else ([], ["COUNT(*)"])
    sizes = np.zeros((len(concepts.schema), len(aggregates)))
    for batch in group_by_each(relation.session, relation.rows(where), keys, inputs, aggregates, once=is_narrow):
        for at, rows in groupby(sorted(batch, key=itemgetter(0)), itemgetter(0)):
            _, raws, *amounts = zip(*rows, strict=True)
            held = concepts.held(facets[at], raws)
            np.add.at(sizes, held.items, np.nan_to_num(np.array(amounts, float)).T[held.owners()])
    return sizes
