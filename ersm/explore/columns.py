"""What a lattice's concepts say about the columns that they came from."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ersm.core.arrays import NOTHING, Array, integers
from ersm.core.exact import as_float
from ersm.explore.space import Owner
from ersm.model.names import Concept, quoted
from ersm.model.scope import Between, Has, Test, TextTest

_YES_AND_NO = {"yes": "no", "y": "n", "true": "false", "t": "f"}


class ColumnConcepts:
    """Works from names and counts alone, so that an index, a file and a database agree."""

    def __init__(self, lattice: Owner) -> None:
        self._lattice, self._schema = lattice, lattice.schema
        self._single_valued: dict[str, bool] = {}
        by_column = defaultdict(list)
        for number, concept in enumerate(self._schema.concepts):
            if concept.column is not None:
                by_column[concept.column].append(number)
        self.values = {column: integers(numbers) for column, numbers in by_column.items()}
        exact = self._schema.finder.exact
        self.tops = {column: exact[name] for column in self.values if (name := Concept(None, column).name) in exact}

        marked = (column for column in lattice.counts.columns if column not in self.values)
        self.marks = {column: exact[name] for column in marked if (name := Concept(None, column).name) in exact}

    def column_of(self, concept: int) -> str | None:
        """The column that a value or a bare column belongs to. None for a tag."""
        column, value = self._schema.concepts[concept]
        return value if self._schema.is_bare[concept] else column

    def is_single_valued(self, column: str) -> bool:
        """Whether no cell is a list of several members. A column that gives no concepts is not split into any."""
        if column not in self._single_valued:
            self._single_valued[column] = column not in self.tops or self._has_no_overlap(column)
        return self._single_valued[column]

    def _has_no_overlap(self, column: str) -> bool:
        cards = self._lattice.tally(self._lattice.root).cards
        concepts = np.append(self.values[column], self.tops[column])
        children = self._schema.children.take(concepts)
        siblings = children.where(np.isin(children.items, self.values[column]))
        return bool((siblings.mapped(cards).sums() <= cards[concepts]).all())

    def source_of(self, concept: int) -> str:
        """The name of a value's single-valued column; or a tag's or a list member's own name."""
        column = self.column_of(concept)
        return quoted(column) if column is not None and self.is_single_valued(column) else self._schema.names[concept]

    def named_by(self, tests: Iterable[Test]) -> tuple[set[str], Array]:
        """The single-valued columns that some tests name, and the concepts that would give their outcome away."""
        columns, concepts = set(), [NOTHING]
        for test in tests:
            column = test.column if isinstance(test, Between | TextTest) else None
            if isinstance(test, Has):
                column = self.column_of(test.concept)
            if column is not None and self.is_single_valued(column):
                columns.add(column)
            elif isinstance(test, Has):
                concepts.append(self.with_relatives(test.concept))
            elif column is not None:  # on the text of a list, which any of its members may settle
                concepts.append(self.given_by({column}))
        return columns, np.unique(np.concatenate([*concepts, self.given_by(columns)]))

    def presence(self, column: str) -> Test:
        """The test that a cell is not missing."""
        return Has(self.tops[column]) if column in self.tops else TextTest(column, "", whole=False)

    def yes_value(self, column: str) -> int | None:
        """The concept for yes or true, in a column that holds only that and its opposite."""
        concepts = self.values.get(column, ())
        if not 1 <= len(concepts) <= 2:
            return None
        by_word = {self._schema.concepts[concept].value.casefold(): int(concept) for concept in concepts}
        return next((by_word[yes] for yes, no in _YES_AND_NO.items() if set(by_word) - {no} == {yes}), None)

    def with_relatives(self, concept: int) -> Array:
        """The concept, its ancestors and its descendants."""
        return np.union1d(integers(self._schema.above([concept])), self.with_descendants(concept))

    def with_descendants(self, concept: int) -> Array:
        levels = [np.array([concept])]
        while len(levels[-1]):
            levels.append(np.unique(self._schema.children.take(levels[-1]).items).astype(np.int64))
        return np.unique(np.concatenate(levels))

    def given_by(self, columns: set[str]) -> Array:
        """The concepts of these columns, with those of a hierarchy that lie over nothing else."""
        is_given = np.zeros(len(self._schema), bool)
        for column in columns & self.values.keys():
            is_given[self.values[column]] = True
        is_given[[self.marks[column] for column in columns & self.marks.keys()]] = True
        children = self._schema.children
        while True:
            is_over = (children.lengths() > 0) & (children.mapped(is_given).sums() == children.lengths())
            if not (is_over & ~is_given).any():
                return np.flatnonzero(is_given)
            is_given |= is_over

    @cached_property
    def spans(self) -> dict[str, dict[int, tuple[float, float]]]:
        """For each column of numbers, its values and ranges: the lowest number of each, and the limit above it."""
        orders, found = self._lattice.counts.columns, {}
        for column, concepts in self.values.items():
            if orders.get(column) == "number":
                spans = {concept: _span(self._schema.concepts[concept].value) for concept in concepts.tolist()}
                found[column] = {concept: span for concept, span in spans.items() if span}
        return found


def _span(name: str) -> tuple[float, float] | None:
    """What `3`, `10..20`, `..20` or `10..` covers. None for any other name, such as stray text."""
    low, dots, high = name.partition("..")
    if not dots:
        number = as_float(name)
        return (number, math.nextafter(number, math.inf)) if math.isfinite(number) else None
    start, end = as_float(low or "-inf"), as_float(high or "inf")
    return (start, end) if start < end else None
