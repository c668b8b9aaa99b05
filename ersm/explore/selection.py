"""Parses a SPACE: concepts separated by commas, and the terms that narrow the scope."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.core.exact import as_float
from ersm.core.text import number_text
from ersm.model.context import Order
from ersm.model.names import (
    Concept,
    find_column,
    masked,
    quoted,
    require_column,
    split_outside_quotes,
    split_terms,
    unquoted,
)
from ersm.model.schema import Schema
from ersm.model.scope import Between, Clause, Has, Scope, Test, TextTest

_OPERATOR = re.compile(r"[<>!]=|[<>=~]")
_MISSING_WORDS = {"na", "n/a", "nan", "null", "none", "(none)"}
_DAY = re.compile(r"([0-9]{4})(?:-(0?[1-9]|1[0-2])(?:-(0?[1-9]|[12][0-9]|3[01]))?)?")


@dataclass(frozen=True)
class Selection:
    concepts: tuple[int, ...]
    scope: Scope


def check_length(text: str) -> None:
    if len(text) > limits.QUERY_CHARACTERS:
        raise LimitError(f"the query is longer than {limits.QUERY_CHARACTERS:,} characters")


class SelectionParser:
    def __init__(self, schema: Schema, columns: Mapping[str, Order]) -> None:
        self._schema = schema
        self._finder = schema.finder
        self._columns = columns

    def terms(self, space: str | Iterable[object]) -> list[str]:
        if not isinstance(space, str):
            return [str(term) for term in space]
        check_length(space)
        return [space] if "," in space and self._spelled(space) is not None else split_terms(space)

    def parse(self, space: str | Iterable[object]) -> Selection:
        parsed = dict.fromkeys(map(self.term, self.terms(space)))
        concepts = sorted(own for own in parsed if isinstance(own, int))
        return Selection(tuple(concepts), tuple(own for own in parsed if isinstance(own, Clause)))

    def axes(self, text: str) -> list[int]:
        def axis(name: str) -> int:
            if (concept := self._finder.find(name)) is None:
                raise self._unknown(name)
            return concept

        return list(map(axis, self.terms(text)))

    def _unknown(self, text: str) -> ErsmError:
        left, _, value = (unquoted(side) for side in text.partition("="))
        if column := find_column(unquoted(text), list(self._columns)):
            name = quoted(column)
            return ErsmError(f"column {name} is shown, but is no facet: {name}~text searches it; --facets makes it one")
        if value.casefold() in _MISSING_WORDS and (column := find_column(left, list(self._columns))):
            return ErsmError(f"no concept is named {text!r}. For missing cells, write !{quoted(column)}")
        if re.search(r"(?i)\s(?:and|or|&&?)\s", masked(text)):
            return ErsmError(f"no concept is named {text[:200]!r}. For both, write a, b; for either, a|b")
        return self._finder.unknown(text)

    def _spelled(self, text: str) -> int | None:
        """The concept with exactly this name, even where it lacks the quotes that it needs."""
        if text in self._finder.exact:
            return self._finder.exact[text]
        found = [c for c in self._finder.matches(text) if self._schema.concepts[c].spelling == text]
        return found[0] if len(found) == 1 else None

    def term(self, term: str) -> int | Clause:
        check_length(term)
        if (concept := self._spelled(term)) is not None:
            return concept
        try:
            alternatives = self._alternatives(term)
        except ErsmError:
            if (concept := self._finder.find(term)) is None:
                raise
            return concept
        test, holds = alternatives[0]
        if len(set(alternatives)) == 1 and holds and isinstance(test, Has):
            return test.concept
        return Clause(frozenset(alternatives), term)

    def _alternatives(self, term: str) -> list[tuple[Test, bool]]:
        alternatives: list[tuple[Test, bool]] = []
        column = None  # `origin=JFK|LGA` stays in its column
        for part in split_outside_quotes(term, "|"):
            text = part.strip().removeprefix("!").strip()
            if not text:
                raise ErsmError(f"{term!r} lacks a concept after ! or beside |")
            sibling = self._finder.exact.get(Concept(column, unquoted(text)).name) if column else None
            test, holds = (Has(sibling), True) if sibling is not None else self._test(text)
            alternatives.append((test, holds != part.strip().startswith("!")))
            column = self._schema.concepts[test.concept].column if isinstance(test, Has) else None
        return alternatives

    def _test(self, text: str) -> tuple[Test, bool]:
        if (concept := self._finder.find(text)) is not None:
            return Has(concept), True
        if not (match := _OPERATOR.search(masked(text))):
            raise self._unknown(text)
        left, operator, value = unquoted(text[: match.start()]), match[0], unquoted(text[match.end() :])
        if operator in ("=", "!="):
            return self._equality(left, value, text), operator == "="
        column = require_column(left, list(self._columns), repr(text))
        if operator == "~":
            return TextTest(column, value, whole=False), True
        first, last = self._bounds(column, value)
        if operator.startswith("<"):
            return Between(column, high=last if "=" in operator else first, with_high="=" in operator), True
        return Between(column, low=first if "=" in operator else last, with_low="=" in operator), True

    def _equality(self, left: str, value: str, text: str) -> Test:
        column = find_column(left, list(self._columns))
        order = self._columns[column] if column else "text"
        if order == "number" and math.isfinite(as_float(value)) and ".." not in value:
            value = number_text(as_float(value))
        if (concept := self._finder.find(Concept(column or left, value).name)) is not None:
            return Has(concept)
        is_facet = any(concept.column == column for concept in self._schema.concepts)
        if column is None or (order == "text" and is_facet):
            raise self._unknown(text)
        if order == "text":
            return TextTest(column, value, whole=True)
        low, dots, high = value.partition("..")
        if not dots:
            return Between(column, *self._bounds(column, value), with_high=True)
        return Between(
            column,
            self._bounds(column, low)[0] if low.strip() else -math.inf,
            self._bounds(column, high)[0] if high.strip() else math.inf,
        )

    def _bounds(self, column: str, value: str) -> tuple[float, float]:
        """The first and last number that a value stands for: a month is all of its days."""
        if self._columns[column] == "text":
            raise ErsmError(f"{column!r} holds text, which has no order; {column}~text finds text in it")
        if self._columns[column] == "number":
            if not math.isfinite(number := as_float(value)):
                raise ErsmError(f"{column!r} holds numbers, and {value!r} is not one")
            return number, number
        if not (match := _DAY.fullmatch(value.strip())):
            raise ErsmError(f"{column!r} holds dates, and {value!r} is not one: write 2013, 2013-01 or 2013-01-05")
        year, month, day = (int(part or 0) for part in match.groups())
        return year * 10000 + month * 100 + day, year * 10000 + (month or 99) * 100 + (day or 99)
