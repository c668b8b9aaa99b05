"""Ranks a database table whose distinct rows are too many to fetch, from a few of its columns at a time.

A candidate has at most `depth` columns, so it lies within one part, and so do all subsets of its terms. Only the
overlaps between findings need further counts.
"""

import math
from collections.abc import Callable, Sequence
from itertools import combinations, islice, product

import numpy as np

from ersm.backends.protocols import Counts, Label
from ersm.core import limits
from ersm.core.arrays import Array, chunks
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.findings.choosing import Choice, Chooser, is_near, tie_numbers
from ersm.findings.columns import ColumnConcepts
from ersm.model.scope import Scope, all_of, any_of
from ersm.model.variable import Variable

_CHECKED_AT_ONCE = 100
_LEAST_SLICE = 8  # values


def divide(columns: ColumnConcepts, concepts: Array, depth: int, most_cells: int) -> list[Array]:
    """Sets of the concepts, such that those of any candidate are together in one, and each makes few distinct rows."""
    by_column: dict[str | int, list[int]] = {}
    for concept in concepts.tolist():
        by_column.setdefault(columns.column_of(concept) or concept, []).append(concept)
    most_rows = most_cells / (2 * depth)
    bundles: list[list[str | int]] = []
    classes = math.inf
    for column in sorted(by_column, key=lambda column: len(by_column[column])):
        classes *= len(by_column[column]) + 1
        if classes > most_rows ** (1 / depth):
            bundles.append([])
            classes = len(by_column[column]) + 1
        bundles[-1].append(column)

    # A candidate needs only one value of such a column, so the values can be taken a slice at a time.
    sliceable = {c for c in by_column if isinstance(c, str) and c not in columns.spans and columns.is_single_valued(c)}
    parts: list[Array] = []
    for together in combinations(bundles, min(depth, len(bundles))):
        chosen = {column: by_column[column] for bundle in together for column in bundle}
        parts += _sliced(chosen, sliceable, min(most_rows, most_cells / len(chosen)))
        if len(parts) > limits.RANK_QUERIES:
            raise LimitError(
                f"ranking would take over {limits.RANK_QUERIES} queries; try a lower depth or fewer columns"
            )
    return parts


def _sliced(by_column: dict[str | int, list[int]], sliceable: set[str], most_rows: float) -> list[Array]:
    """The concepts of some columns, in as many parts as it takes for each to have at most so many combinations."""
    slices = dict.fromkeys(by_column, 1)

    def classes(column: str | int) -> int:
        return math.ceil(len(by_column[column]) / slices[column]) + 1

    # One column is sliced as finely as it must be before the next, since each sliced one slows the query.
    for column in sorted(sliceable.intersection(slices), key=lambda column: (-classes(column), column)):
        while math.prod(map(classes, slices)) > most_rows and classes(column) > _LEAST_SLICE:
            slices[column] += 1
    choices = (np.array_split(by_column[column], count) for column, count in slices.items())
    return [np.sort(np.concatenate(part)) for part in islice(product(*choices), limits.RANK_QUERIES + 1)]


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
        del chooser  # its rows would stay in memory beside the next part's

    chosen: list[Choice] = []
    ordered = _in_order(list(pooled.values()))
    for batch in chunks(len(ordered), _CHECKED_AT_ONCE):
        waiting = ordered[batch]
        for kept in chosen:
            waiting = _far_from(kept, waiting, counts, label, plain)
        while waiting:
            chosen.append(waiting[0])
            if len(chosen) == top:
                return chosen, len(terms)
            waiting = _far_from(waiting[0], waiting[1:], counts, label, plain)
    return chosen, len(terms)


def _far_from(kept: Choice, others: list[Choice], counts: Counts, label: Label, plain: bool) -> list[Choice]:
    """Those of the others that do not repeat a kept finding."""

    def repeats(other: Choice, shared: int) -> bool:
        return shared == kept.card == other.card if plain else is_near(kept.card, other.card, shared)

    report("comparing findings")
    rivals = [other for other in others if repeats(other, min(kept.card, other.card))]
    shared = counts.within(_scope(kept)).cards(label, [all_of(_scope(other)) for other in rivals])
    repeated = {other.names for other, both in zip(rivals, shared, strict=True) if repeats(other, both)}
    return [other for other in others if other.names not in repeated]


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
