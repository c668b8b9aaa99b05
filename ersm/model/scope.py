"""Scopes: conditions that choose the resources of a lattice, as opposed to a space within it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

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
    """The cell is this text; or, unless `whole`, holds it in any letter case."""

    column: str
    text: str
    whole: bool

    def matches(self, values: Sequence[str]) -> Array:
        text = self.text.lower()
        found = (value == self.text if self.whole else bool(value) and text in value.lower() for value in values)
        return np.fromiter(found, bool, len(values))


Test = Has | Between | TextTest


@dataclass(frozen=True)
class Clause:
    """Holds when any test gives the outcome paired with it. A missing cell fails every test."""

    alternatives: frozenset[tuple[Test, bool]]
    text: str = field(compare=False)


Scope = tuple[Clause, ...]
