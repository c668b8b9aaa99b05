"""Scopes: conditions that choose the resources of a lattice, as opposed to a space within it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from operator import contains

import numpy as np

from ersm.core.arrays import Array


@dataclass(frozen=True)
class Has:
    concept: int


@dataclass(frozen=True)
class Between:
    """On a column of numbers, or of days as yyyymmdd."""

    column: str
    low: float = -math.inf
    high: float = math.inf
    with_low: bool = True
    with_high: bool = False

    def matches(self, numbers: Array) -> Array:
        above = numbers >= self.low if self.with_low else numbers > self.low
        return np.asarray(above & (numbers <= self.high if self.with_high else numbers < self.high))


@dataclass(frozen=True)
class TextTest:
    """The cell holds this text, in any letter case. If `whole`, it is this text: exactly, or else in `any_case`."""

    column: str
    text: str
    whole: bool
    any_case: bool = False

    def matches(self, values: Sequence[str], folded: Sequence[str] | None = None) -> Array:
        """`folded` holds the values' `casefold`, for a caller that keeps it."""
        found: Iterable[bool]
        if self.whole and not self.any_case:
            found = map(self.text.__eq__, values)
        else:
            text, cells = self.text.casefold(), map(str.casefold, values) if folded is None else folded
            if self.whole:
                found = map(text.__eq__, cells)
            else:
                found = map(contains, cells, repeat(text)) if text else map(bool, cells)
        return np.fromiter(found, bool, len(values))


@dataclass(frozen=True)
class Named:
    """The resource has one of these names."""

    names: frozenset[str]


@dataclass(frozen=True)
class Clause:
    """Holds when any test gives the outcome paired with it. A missing cell fails every test."""

    alternatives: frozenset[tuple[Test, bool]]
    text: str = field(compare=False)

    def tests(self) -> Iterator[Has | Between | TextTest | Named]:
        """Its tests, with those of the clauses within it."""
        for test, _ in self.alternatives:
            yield from test.tests() if isinstance(test, Clause) else [test]


Test = Has | Between | TextTest | Named | Clause
Scope = tuple[Clause, ...]


def any_of(tests: Iterable[Test]) -> Clause:
    """The clause, with no text, that holds when any of the tests does."""
    return Clause(frozenset((test, True) for test in tests), "")


def opposite(test: Test) -> Clause:
    """The clause, with no text, that holds when the test does not."""
    return not_all_of([test])


def not_all_of(tests: Iterable[Test]) -> Clause:
    """The clause, with no text, that holds when any of the tests fails."""
    return Clause(frozenset((test, False) for test in tests), "")


def all_of(tests: Iterable[Test]) -> Clause:
    return opposite(not_all_of(tests))
