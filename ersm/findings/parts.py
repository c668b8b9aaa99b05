"""Ranks a database table whose distinct rows are too many to fetch, from a few of its columns at a time.

A candidate has at most `depth` columns, so it lies within one part, and so do all subsets of its terms. Only the
overlaps between findings need further counts.
"""

import math
from collections.abc import Callable, Iterator
from itertools import combinations, islice, product

import numpy as np

from ersm.backends.protocols import MergedRows
from ersm.core.arrays import Array
from ersm.core.errors import LimitError
from ersm.core.progress import reported_as
from ersm.core.text import counted
from ersm.explore.columns import ColumnConcepts
from ersm.findings.choosing import Choice, Chooser, is_near, tie_numbers
from ersm.findings.overlaps import Overlaps
from ersm.sql.regrouping import Regrouping

_BOUND_ERROR = 1e-6  # of sums of floats
_LOOKED_AHEAD = 500
_LEAST_SLICE = 8  # values


def _divide(columns: ColumnConcepts, concepts: Array, depth: int, most_cells: int, most_parts: int) -> list[Array]:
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
        parts += islice(_sliced(chosen, sliceable, min(most_rows, most_cells / len(chosen))), most_parts + 1)
        if len(parts) > most_parts:
            raise LimitError(f"ranking would take over {most_parts:,} counts; try a lower depth or fewer columns")
    return parts


def _sliced(by_column: dict[str | int, list[int]], sliceable: set[str], most_rows: float) -> Iterator[Array]:
    """The concepts of some columns, in as many parts as it takes for each to have at most so many combinations."""
    slices = dict.fromkeys(by_column, 1)

    def classes(column: str | int) -> int:
        return math.ceil(len(by_column[column]) / slices[column]) + 1

    # One column is sliced as finely as it must be before the next, since each sliced one slows the query.
    for column in sorted(sliceable.intersection(slices), key=lambda column: (-classes(column), column)):
        while math.prod(map(classes, slices)) > most_rows and classes(column) > _LEAST_SLICE:
            slices[column] += 1
    choices = (np.array_split(by_column[column], count) for column, count in slices.items())
    return (np.sort(np.concatenate(part)) for part in product(*choices))


class Parts:
    """Chooses as a `Chooser` does, from the `usable` concepts. `chooser_of` searches the merged rows of one part.

    `highest_z` has for each concept a z that no group with it can pass.
    """

    def __init__(
        self,
        rows: Regrouping,
        columns: ColumnConcepts,
        usable: Array,
        highest_z: Array,
        chooser_of: Callable[[MergedRows], Chooser],
        top: int,
        plain: bool,
    ) -> None:
        self._rows, self._columns, self._chooser_of, self._top, self._plain = rows, columns, chooser_of, top, plain
        self._usable, self._highest_z = usable, highest_z.copy()
        for spans in columns.spans.values():
            self._highest_z[list(spans)] = math.inf  # a limit takes in several of them
        self._overlaps, self._terms = Overlaps(rows, columns), set[str]()
        self._chosen: list[Choice] = []

    @property
    def term_count(self) -> int:
        return len(self._terms)

    def choose(self, depth: int, least_z: float) -> list[Choice]:
        concepts = self._usable
        if depth > 1:  # the first depth meets every term, to count them
            concepts = concepts[self._highest_z[concepts] * (1 + _BOUND_ERROR) >= least_z]
        parts = _divide(self._columns, concepts, depth, self._rows.most_cells, self._rows.most_counts)
        pooled = {}
        for done, part in enumerate(parts):
            with reported_as(f"ranking by {counted(depth, 'term')}", done / len(parts)):
                chooser = self._chooser_of(self._rows.by_concepts(part))
                pooled.update({choice.names: choice for choice in chooser.shortlist(depth, least_z)})
                self._terms.update(chooser.terms.names())
                del chooser  # its rows would stay in memory beside the next part's
        self._chosen = self._unlike(_in_order(list(pooled.values())))
        return self._chosen

    def sums(self, choice: Choice) -> list[float]:
        """The sum of each variable over one of the latest choices."""
        return self._overlaps.sums(choice, self._chosen)

    def _unlike(self, ordered: list[Choice]) -> list[Choice]:
        """The first that repeat none before them."""

        def repeats(choice: Choice, other: Choice, shared: int) -> bool:
            return shared == choice.card == other.card if self._plain else is_near(choice.card, other.card, shared)

        chosen: list[Choice] = []
        for place, choice in enumerate(ordered):
            rivals = [other for other in chosen if repeats(choice, other, min(choice.card, other.card))]
            rivals.sort(key=lambda other: -len(set(other.terms) & set(choice.terms)))
            soon = [*rivals, *ordered[place + 1 : place + _LOOKED_AHEAD]]
            with reported_as("comparing findings", len(chosen) / self._top):
                if not any(repeats(choice, other, self._overlaps.shared(choice, other, soon)) for other in rivals):
                    chosen.append(choice)
            if len(chosen) == self._top:
                break
        return chosen


def _in_order(choices: list[Choice]) -> list[Choice]:
    """By falling z, then fewer terms, then names."""
    choices = sorted(choices, key=lambda choice: -choice.z)
    ties = tie_numbers(np.array([choice.z for choice in choices])).tolist()
    keyed = sorted(zip(ties, choices, strict=True), key=lambda pair: (pair[0], len(pair[1].terms), pair[1].names))
    return [choice for _, choice in keyed]
