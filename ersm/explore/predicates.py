"""A selection as conditions on the cells of its table, from which SQL and pandas are written."""

import math
import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache
from typing import NamedTuple

from ersm.backends.protocols import Counts
from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.core.exact import as_float
from ersm.explore import literals
from ersm.model.scope import Between, Clause, Has, Named, Test, TextTest, any_of, opposite

Value = str | float
_FEW_CELLS = 8
_SEPARATORS = ("|", ", ", ",", "; ", ";", "/", " ")
_NUMBERED = re.compile(r" #[0-9]+$|^row [0-9]+$")  # the name of a repeated or blank id
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Compared(NamedTuple):
    column: str
    operator: str
    value: Value


class OneOf(NamedTuple):
    column: str
    values: tuple[Value, ...]


class Contains(NamedTuple):
    """With a `separator`, as a whole member of a list, in its exact letter case. Otherwise in any."""

    column: str
    text: str
    separator: str | None = None


class Present(NamedTuple):
    column: str


class Not(NamedTuple):
    """Holds for a missing cell too."""

    condition: "Condition"


class Joined(NamedTuple):
    is_all: bool
    parts: "tuple[Condition, ...]"


Condition = Compared | OneOf | Contains | Present | Not | Joined


def joined(is_all: bool, conditions: Iterable[Condition]) -> Condition:
    """All or any of some conditions, flat, with the alternatives of one column in one list."""
    parts: list[Condition] = []
    for condition in conditions:
        parts += condition.parts if isinstance(condition, Joined) and condition.is_all == is_all else [condition]
    lists: dict[str, list[Value]] = {}
    others = []
    for part in parts:
        # "Any of these lists" is one list, and so is "none of these lists".
        listed = (part.condition if isinstance(part, Not) else None) if is_all else part
        if isinstance(listed, OneOf):
            lists.setdefault(listed.column, []).extend(listed.values)
        else:
            others.append(part)
    merged = [OneOf(column, tuple(dict.fromkeys(values))) for column, values in lists.items()]
    parts = [*others, *map(Not, merged)] if is_all else [*merged, *others]
    return parts[0] if len(parts) == 1 else Joined(is_all, tuple(parts))


class Translator:
    """A concept's name suggests its condition, and the data confirms it; failing that, its cells are listed."""

    def __init__(self, counts: Counts) -> None:
        self._counts, self._schema = counts, counts.schema
        self._cells = cache(counts.cells)

    def condition(self, test: Test) -> Condition:
        if isinstance(test, Clause):
            parts = (self.condition(part) if holds else Not(self.condition(part)) for part, holds in test.alternatives)
            return joined(False, sorted(parts, key=repr))
        if isinstance(test, Has):
            return self._concept(test)
        if isinstance(test, Named):
            return self._named(test)
        if isinstance(test, Between):
            return self._between(test)
        if not test.whole:
            return Contains(test.column, test.text) if test.text else Present(test.column)
        return self._listed(test.column, test) if test.text else Not(Present(test.column))

    def _is_same(self, first: Test, second: Test) -> bool:
        return len(set(self._counts.cards((), [any_of([first]), any_of([second]), any_of([first, second])]))) == 1

    def _listed(self, column: str, test: Test) -> Condition:
        cells = self._cells(column, any_of([test]))
        if len(cells) > limits.LISTED_CELLS:
            raise LimitError(f"that condition would list over {limits.LISTED_CELLS:,} values of {column!r}")
        is_number = self._counts.columns[column] != "text"
        values = [as_float(cell) if is_number and math.isfinite(as_float(cell)) else cell for cell in sorted(cells)]
        found = OneOf(column, tuple(dict.fromkeys(value for value in values if value != "")))
        return joined(False, [found, Not(Present(column))]) if "" in cells else found

    def _named(self, test: Named) -> Condition:
        column = self._counts.lookup.id_column
        if (
            column is None
            or self._counts.lookup.spellings([f"{name} #2" for name in test.names])
            or any(map(_NUMBERED.search, test.names))
        ):
            raise ErsmError("no one column tells these resources from the others, so no condition can; try --id")
        return self._listed(column, test)

    def _between(self, test: Between) -> Condition:
        column = test.column
        if self._counts.columns[column] == "date":
            if not all(_ISO_DAY.match(cell) for cell in self._counts.lookup.values(column, 100)):
                return self._listed(column, test)  # text such as 31/01/2024 does not sort as its day does
            low, high = _day_from(test.low, not test.with_low), _day_from(test.high, test.with_high)
            ends = [Compared(column, operator, day) for operator, day in ((">=", low), ("<", high)) if day]
        elif test.low == test.high and test.with_high:
            return OneOf(column, (test.low,))
        else:
            sides = ((">=" if test.with_low else ">", test.low), ("<=" if test.with_high else "<", test.high))
            ends = [Compared(column, operator, number) for operator, number in sides if math.isfinite(number)]
        return joined(True, ends) if ends else Present(column)

    def _concept(self, test: Has) -> Condition:
        column, value = self._schema.concepts[test.concept]
        children = [Has(child) for child in self._schema.children[test.concept].tolist()]
        if column is None and value not in self._counts.columns:
            if not children or not self._is_same(test, any_of(children)):
                raise ErsmError(f"{value!r} is a tag, which no column holds, so no condition on columns selects it")
            return joined(False, map(self._concept, children))
        if column is None:
            is_few = self._counts.columns[value] == "text" and len(children) <= _FEW_CELLS
            is_present = not is_few and self._is_same(test, TextTest(value, "", whole=False))
            return Present(value) if is_present else self._listed(value, test)
        if column not in self._counts.columns:
            raise ErsmError(f"the cells of {column!r} are not kept, so no condition can be written on them")
        if (between := self._range_named(column, value)) is not None and self._is_same(test, between):
            return self._between(between)
        return self._as_member(column, value, test) or self._listed(column, test)

    def _range_named(self, column: str, value: str) -> Between | None:
        try:
            return literals.between(self._counts, column, value)[0]
        except ErsmError:
            return None

    def _as_member(self, column: str, member: str, test: Has) -> Condition | None:
        """For a concept of many cells: that it is a member of a list, under whichever separator makes that so."""
        ours = self._cells(column, any_of([test]))
        if len(ours) <= 1 or self._counts.columns[column] != "text":
            return None
        others = self._cells(column, opposite(test))
        for separator in _SEPARATORS:
            if all(member in cell.split(separator) for cell in ours) and not any(
                member in cell.split(separator) for cell in others
            ):
                return Contains(column, member, separator)
        return None


def _day_from(number: float, is_after: bool) -> str | None:
    """The first day at, or after, a number yyyymmdd, whose month and day may be 0 or 99."""
    if not math.isfinite(number):
        return None
    wanted = int(number) + is_after
    day = date(min(max(wanted // 10000, 1), 9999), 1, 1)
    while day.year * 10000 + day.month * 100 + day.day < wanted:
        if day == date.max:
            return None
        day += timedelta(1)
    return day.isoformat()
