"""Variables: a number for each resource, or none where it is missing. Back ends count and sum them."""

from dataclasses import dataclass

from ersm.model.scope import Scope


@dataclass(frozen=True)
class Indicator:
    """1 where all of `holds` hold and 0 elsewhere; missing unless all of `known` hold."""

    holds: Scope
    known: Scope = ()


@dataclass(frozen=True)
class SquaredDeviation:
    """(cell − centre)². Summing these near the mean gives a variance without the cancellation of plain squares."""

    column: str
    centre: float


Variable = str | Indicator | SquaredDeviation  # a string names a column of numbers
