"""Ranks a database table whose distinct rows are too many to fetch, from a few of its columns at a time.

A candidate has at most `depth` columns, so it lies within one part, and so do all subsets of its terms. Only the
overlaps between findings need further counts.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from ersm.backends.protocols import Counts, Label
from ersm.core import limits
from ersm.core.arrays import Array
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.findings.choosing import Choice, Chooser, is_near, tie_numbers
from ersm.findings.columns import ColumnConcepts
from ersm.model.scope import Scope, all_of, any_of
from ersm.model.variable import Variable


def divide(columns: ColumnConcepts, concepts: Array, depth: int) -> list[Array]:
    """Sets of the concepts, such that those of any `depth` columns are together in one."""
    by_column: dict[str | int, list[int]] = {}
    for concept in concepts.tolist():
        by_column.setdefault(columns.column_of(concept) or concept, []).append(concept)
    most_classes = (limits.SQL_MERGED_CELLS / (3 * depth)) ** (1 / depth)
    bundles: list[list[int]] = []
    classes = math.inf
    for members in sorted(by_column.values(), key=len):
        classes *= len(members) + 1
        if classes > most_classes:
            bundles.append([])
            classes = len(members) + 1
        bundles[-1] += members
    if math.comb(len(bundles), depth) > limits.RANK_QUERIES:
        raise LimitError(f"ranking would take over {limits.RANK_QUERIES} queries; try a lower depth or fewer columns")
    return [np.sort(np.concatenate(part)) for part in combinations(bundles, min(depth, len(bundles)))]


def choose_in_parts(
    parts: Sequence[Array], chooser_of: Callable[[Array], Chooser], counts: Counts, label: Label, top: int, plain: bool
) -> tuple[list[Choice], int]:
    """The findings of the population that `counts` and `label` select, and how many terms there are."""
    pooled, terms = {}, set()
    for done, part in enumerate(parts):
        report(f"ranking part {done + 1} of {len(parts)}", done / len(parts))
        chooser = chooser_of(part)
        pooled.update({choice.names: choice for choice in chooser.shortlist()})
        terms.update(chooser.terms.names())

    chosen: list[Choice] = []
    waiting = _in_order(list(pooled.values()))
    while waiting and len(chosen) < top:
        kept, *waiting = waiting
        chosen.append(kept)
        rivals = [other for other in waiting if other.card == kept.card or not plain]
        shared = counts.within(_scope(kept)).cards(label, [all_of(_scope(other)) for other in rivals])
        repeats = {
            other.names
            for other, both in zip(rivals, shared, strict=True)
            if (both == kept.card if plain else is_near(kept.card, other.card, both))
        }
        waiting = [other for other in waiting if other.names not in repeats]
    return chosen, len(terms)


def sums_by_query(counts: Counts, label: Label, choice: Choice, variables: Sequence[Variable]) -> list[float]:
    return [total.sum for total in counts.within(_scope(choice)).totals(label, variables)]


def _scope(choice: Choice) -> Scope:
    return tuple(any_of([term.test]) for term in choice.terms)


def _in_order(choices: list[Choice]) -> list[Choice]:
    """By falling z, then fewer terms, then names."""
    choices = sorted(choices, key=lambda choice: -choice.z)
    ties = tie_numbers(np.array([choice.z for choice in choices])).tolist()
    keyed = sorted(zip(ties, choices, strict=True), key=lambda pair: (pair[0], len(pair[1].terms), pair[1].names))
    return [choice for _, choice in keyed]
