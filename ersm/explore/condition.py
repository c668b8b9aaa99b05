"""The language of `filter`: `card >= 100 and (weight < 5 or has MA)`."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Protocol

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError, LimitError
from ersm.core.exact import ROUNDING_ERROR, rational
from ersm.explore.selection import check_length
from ersm.model.names import NameFinder, masked, unquoted

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "!=": operator.ne,
    "==": operator.eq,
    "=": operator.eq,
    "<": operator.lt,
    ">": operator.gt,
}
_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?"
_NAME_END = re.compile(r"(?<!\s)\s+(?:and|or)\b|\)|$", re.IGNORECASE)
_NAME_ENDS_TRIED = 8


@dataclass(frozen=True)
class Quantity:
    name: str
    column: str | None = None


class Facts(Protocol):
    """About each space of a list."""

    def has(self, concept: int) -> Array: ...

    def values(self, quantity: Quantity) -> Array: ...

    def exact_value(self, quantity: Quantity, position: int) -> Fraction: ...


Condition = Callable[[Facts], Array]
Operand = Quantity | float


def parse_condition(text: str, finder: NameFinder) -> Condition:
    check_length(text)
    parser = _Parser(text, finder)
    condition = parser.disjunction(0)
    if parser.take(r"$") is None:
        raise parser.expected("and, or, or the end")
    return condition


class _Parser:
    def __init__(self, text: str, finder: NameFinder) -> None:
        self._text, self._masked, self._finder = text, masked(text), finder
        self._at = 0

    def take(self, pattern: str) -> str | None:
        match = re.compile(rf"\s*({pattern})", re.IGNORECASE).match(self._masked, self._at)
        if not match:
            return None
        self._at = match.end()
        return self._text[match.start(1) : match.end(1)]

    def expected(self, what: str) -> ErsmError:
        rest = self._text[self._at :].strip()
        return ErsmError(f"in the condition, expected {what} {f'at {rest[:40]!r}' if rest else 'at the end'}")

    def disjunction(self, depth: int) -> Condition:
        return self._joined(r"or\b", np.any, lambda: self._joined(r"and\b", np.all, lambda: self._factor(depth)))

    def _joined(self, word: str, combine: Callable[..., Any], part: Callable[[], Condition]) -> Condition:
        parts = [part()]
        while self.take(word):
            parts.append(part())
        return parts[0] if len(parts) == 1 else lambda facts: combine([each(facts) for each in parts], axis=0)

    def _factor(self, depth: int) -> Condition:
        if depth > limits.CONDITION_NESTING:
            raise LimitError(f"the condition is nested more than {limits.CONDITION_NESTING} deep")
        if self.take(r"not\b"):
            negated = self._factor(depth + 1)
            return lambda facts: ~negated(facts)
        if self.take(r"\("):
            inner = self.disjunction(depth + 1)
            if not self.take(r"\)"):
                raise self.expected("a closing parenthesis")
            return inner
        if self.take(r"has\b"):
            concept = self._concept()
            return lambda facts: facts.has(concept)
        left = self._operand()
        if (sign := self.take("|".join(_COMPARISONS))) is None:
            raise self.expected("a comparison such as >=")
        right = self._operand()
        if isinstance(left, float) and isinstance(right, float):
            raise ErsmError("in the condition, a comparison needs card, weight, hits, dist, sum(x) or mean(x)")
        return lambda facts: _compare(facts, left, _COMPARISONS[sign], right)

    def _concept(self) -> int:
        """A name may hold `and` or a parenthesis, so it ends at the first place that makes it a name."""
        ends = _NAME_END.finditer(self._masked, self._at)
        names = [self._text[self._at : end.start()] for end, _ in zip(ends, range(_NAME_ENDS_TRIED), strict=False)]
        name = next((name for name in names if self._finder.matches(name.strip())), names[0])
        self._at += len(name)
        return self._finder.require(name.strip())

    def _operand(self) -> Operand:
        if number := self.take(_NUMBER):
            return min(max(float(number), -1e300), 1e300)
        if name := self.take(r"(?:card|weight|hits|dist)\b"):
            return Quantity(name.lower())
        if call := self.take(r"(?:sum|mean)\s*\((?:[^()]|\([^()]*\))*\)"):
            name, _, column = call[:-1].partition("(")
            return Quantity(name.strip().lower(), unquoted(column))
        raise self.expected("card, weight, hits, dist, sum(x), mean(x), has, not or a number")


def _compare(facts: Facts, left: Operand, compare: Callable[[Any, Any], Any], right: Operand) -> Array:
    def exactly(side: Operand, position: int) -> Fraction:
        return facts.exact_value(side, position) if isinstance(side, Quantity) else rational(side)

    a, b = (facts.values(side) if isinstance(side, Quantity) else side for side in (left, right))
    holds: Array = compare(a, b) & ~np.isnan(a - b)
    if any(isinstance(side, Quantity) and side.name not in ("card", "hits") for side in (left, right)):
        for position in np.flatnonzero(np.abs(a - b) <= ROUNDING_ERROR * np.maximum(1, np.abs(a))).tolist():
            holds[position] = compare(exactly(left, position), exactly(right, position))
    return holds
