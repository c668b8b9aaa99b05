"""Variables: a number for each resource, or none where it is missing. Back ends count and sum them."""

from dataclasses import dataclass

from ersm.model.scope import Between, Scope, any_of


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


def can_be_squared(least: float, greatest: float) -> bool:
    """Whether the squared deviations of numbers in this range neither overflow nor vanish."""
    size = max(abs(least), abs(greatest))
    return size == 0 or 1e-130 < size < 1e130


def known_scope(variable: Variable) -> Scope:
    """Selects the resources for which the variable has a number."""
    if isinstance(variable, Indicator):
        return variable.known
    column = variable if isinstance(variable, str) else variable.column
    return (any_of([Between(column, with_high=True)]),)


def where_known(variable: Variable) -> Indicator:
    """1 where the variable has a number, and 0 elsewhere."""
    return Indicator(known_scope(variable))
