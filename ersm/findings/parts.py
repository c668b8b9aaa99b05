"""Ranks a database table whose distinct rows are too many to fetch, from a few of its columns at a time.

A candidate has at most `depth` columns, so it lies within one part, and so do all subsets of its terms. Only the
overlaps between findings need further counts.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, islice, product

import numpy as np

from ersm.backends.protocols import MergedRows
from ersm.core import limits
from ersm.core.arrays import Array
from ersm.core.errors import LimitError
from ersm.core.exact import ROUNDING_ERROR
from ersm.core.progress import reported_as
from ersm.findings.choosing import Choice, Chooser, is_near, tie_numbers
from ersm.findings.columns import ColumnConcepts
from ersm.findings.overlaps import Overlaps
from ersm.sql.regrouping import Regrouping

_POOLED_A_FINDING = 1000
_LOOKED_AHEAD = 500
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


@dataclass(frozen=True)
class Parts:
    """A population in parts. `chooser_of` searches the merged rows of one."""

    rows: Regrouping
    concepts: Sequence[Array]
    chooser_of: Callable[[MergedRows], Chooser]
    overlaps: Overlaps

    def choose(self, top: int, plain: bool) -> tuple[list[Choice], int]:
        """The findings, and how many terms there are."""
        most = _POOLED_A_FINDING * top
        while True:
            ordered, is_cut, terms = self._pool(most)
            chosen = self._unlike(ordered, top, plain)
            if len(chosen) == top or not is_cut:
                return chosen, terms
            most *= 10

    def _pool(self, most: int) -> tuple[list[Choice], bool, int]:
        """At least the `most` best candidates in order; whether any were left out; and how many terms there are."""
        pooled, terms, least_z, room = dict[tuple[str, ...], Choice](), set[str](), -math.inf, 2 * most
        for done, concepts in enumerate(self.concepts):
            with reported_as("ranking", done / len(self.concepts)):
                chooser = self.chooser_of(self.rows.by_concepts(concepts))
                terms.update(chooser.terms.names())
                for choice in chooser.shortlist(least_z):
                    if not _reaches(choice, least_z):
                        break
                    pooled[choice.names] = choice
                    if len(pooled) > room:
                        least_z = sorted(each.z for each in pooled.values())[-most]
                        pooled = {names: each for names, each in pooled.items() if _reaches(each, least_z)}
                        room = 2 * len(pooled)
                del chooser  # its rows would stay in memory beside the next part's
        return _in_order(list(pooled.values())), least_z > -math.inf, len(terms)

    def _unlike(self, ordered: list[Choice], top: int, plain: bool) -> list[Choice]:
        """The first `top` that repeat none before them."""

        def repeats(choice: Choice, other: Choice, shared: int) -> bool:
            return shared == choice.card == other.card if plain else is_near(choice.card, other.card, shared)

        chosen: list[Choice] = []
        for place, choice in enumerate(ordered):
            rivals = [other for other in chosen if repeats(choice, other, min(choice.card, other.card))]
            rivals.sort(key=lambda other: -len(set(other.terms) & set(choice.terms)))
            soon = [*rivals, *ordered[place + 1 : place + _LOOKED_AHEAD]]
            with reported_as("comparing findings", len(chosen) / top):
                if not any(repeats(choice, other, self.overlaps.shared(choice, other, soon)) for other in rivals):
                    chosen.append(choice)
            if len(chosen) == top:
                break
        return chosen


def _reaches(choice: Choice, least_z: float) -> bool:
    return choice.z + ROUNDING_ERROR * max(1, abs(choice.z)) >= least_z


def _in_order(choices: list[Choice]) -> list[Choice]:
    """By falling z, then fewer terms, then names."""
    choices = sorted(choices, key=lambda choice: -choice.z)
    ties = tie_numbers(np.array([choice.z for choice in choices])).tolist()
    keyed = sorted(zip(ties, choices, strict=True), key=lambda pair: (pair[0], len(pair[1].terms), pair[1].names))
    return [choice for _, choice in keyed]
