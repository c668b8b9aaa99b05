"""Counts every concept in a selection with at most two queries: a COUNT each for some, a GROUP BY for the rest."""

from collections import defaultdict
from itertools import groupby
from operator import itemgetter

import numpy as np

from ersm.backends.protocols import Tally
from ersm.core.arrays import Array, chunks
from ersm.sql import syntax
from ersm.sql.concepts import SqlConcepts
from ersm.sql.grouping import KEYS_A_QUERY, group_by_each
from ersm.sql.relation import Relation

_NARROW_SHARE = 0.25  # of the table: up to here, setting a selection aside is cheaper than a scan for each column
_SHORT_TABLE = 200_000  # rows; under this, many grouping sets take longer to set up than the scans that they spare


def tally_on_opening(relation: Relation, concepts: SqlConcepts, table_rows: int) -> Tally | None:
    """That of a whole, unweighted table, from the counts that opening made. None if it changed meanwhile."""
    cards, unknown = concepts.cards_on_opening()
    if cards.max(initial=0) > table_rows:
        return None
    if len(unknown):
        rest = count_concepts(relation, concepts, syntax.ALWAYS, None, table_rows, unknown)
        if rest.card != table_rows:
            return None
        cards[unknown] = rest.cards[unknown]
    return Tally(table_rows, float(table_rows), cards, cards.astype(float))


def count_concepts(
    relation: Relation,
    concepts: SqlConcepts,
    where: str,
    weight: str | None,
    table_rows: int,
    wanted: Array | None = None,
) -> Tally:
    """The tally of the rows that meet `where`, of all concepts or the `wanted`. Its weights are sums of `weight`."""
    wanted = np.arange(len(concepts.schema)) if wanted is None else wanted
    by_facet, tested = concepts.divided(wanted)
    sizes = np.zeros((len(concepts.schema), 2 if weight else 1))
    conditions: dict[str, list[int]] = defaultdict(list, {syntax.ALWAYS: []})
    in_one_query = relation.engine.prefers_grouping_sets and by_facet and len(concepts.facets) <= KEYS_A_QUERY
    if in_one_query:  # the small columns are grouped too, which spares a second scan
        by_facet, tested = concepts.divided(wanted, group_small=True)
        sizes, whole = _count_groups(relation, concepts, list(by_facet), where, weight, once=True)
    if tested or not in_one_query:
        for concept in tested:
            conditions[concepts.has(concept)].append(concept)
        counted = _count_each(relation, list(conditions), where, weight)
        whole = counted[0]
        if whole[0] and by_facet and not in_one_query:
            is_narrow = whole[0] <= _NARROW_SHARE * table_rows
            if relation.engine.prefers_grouping_sets and table_rows < _SHORT_TABLE:
                is_narrow = False
            sizes, _ = _count_groups(relation, concepts, list(by_facet), where, weight, once=is_narrow)
        for same_concepts, size in zip(conditions.values(), counted, strict=True):
            sizes[same_concepts] = size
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
    relation: Relation, concepts: SqlConcepts, facets: list[int], where: str, weight: str | None, once: bool
) -> tuple[Array, Array]:
    """The count and weight of each concept that these facets give, and those of all the rows."""
    keys = [concepts.facets[facet].key for facet in facets]
    inputs, aggregates = ([f"{weight} AS w"], ["COUNT(*)", "SUM(w)"]) if weight else ([], ["COUNT(*)"])
    sizes, whole = np.zeros((len(concepts.schema), len(aggregates))), np.zeros(len(aggregates))
    for batch in group_by_each(relation.session, relation.rows(where), keys, inputs, aggregates, once=once):
        for at, rows in groupby(sorted(batch, key=itemgetter(0)), itemgetter(0)):
            _, raws, *columns = zip(*rows, strict=True)
            held, amounts = concepts.held(facets[at], raws), np.nan_to_num(np.array(columns, float)).T
            np.add.at(sizes, held.items, amounts[held.owners()])
            if at == 0:
                whole += amounts.sum(axis=0)
    return sizes, whole
