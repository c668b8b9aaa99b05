"""SQL for how many of some concepts a row has, from which the nearest rows are found in the database."""

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array, distinct
from ersm.core.errors import LimitError
from ersm.sql import syntax
from ersm.sql.concepts import SqlConcepts


def concept_count(sql_concepts: SqlConcepts, concepts: Array) -> str:
    """A facet in which a row has one value takes a test for each possible count, and any other one for each concept."""
    by_facet, tested = sql_concepts.divided(concepts)
    terms = []
    for number, members in by_facet.items():
        facet = sql_concepts.facets[number]
        if facet.is_list:
            tested += members.tolist()
            continue
        held = sql_concepts.held_by_entry(number)
        sizes = held.where(np.isin(held.items, members)).lengths()
        terms += [
            (facet.condition(np.flatnonzero(sizes == size)), size) for size in distinct(sizes[sizes > 0]).tolist()
        ]
    if len(tested) > limits.SQL_CONCEPTS_A_QUERY:
        raise LimitError(
            f"that would test over {limits.SQL_CONCEPTS_A_QUERY:,} concepts at once; choose fewer --facets"
        )
    return syntax.sum_of([*terms, *((sql_concepts.has(concept), 1) for concept in tested)])
