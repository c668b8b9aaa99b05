"""The numbers and dates in a SPACE, as people type them: `5,000`, `$12.50`, `20%`, `2013-01`."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

from ersm.backends.protocols import Counts
from ersm.core.errors import ErsmError
from ersm.core.exact import as_float
from ersm.core.text import number_text
from ersm.model.scope import Between, any_of

_DAY = re.compile(r"([0-9]{4})(?:-(0?[1-9]|1[0-2])(?:-(0?[1-9]|[12][0-9]|3[01]))?)?")


class Bounds(NamedTuple):
    """The first and last number that a value stands for, as a month is all of its days; and its plain spelling."""

    first: float
    last: float
    text: str


def number(text: str) -> float:
    """The number that a text spells, as a cell would, or NaN."""
    if not math.isnan(plain := as_float(text)) or not re.fullmatch(r"[^A-Za-z(]*[0-9][^A-Za-z]*", text):
        return plain
    # These load pyarrow, which a plain number does not wait for.
    from ersm.columns.numbers import parse_numbers
    from ersm.columns.strings import strings_of

    return float(parse_numbers(strings_of([text.strip()]), ".")[0])


def check_no_decimal_comma(counts: Counts, column: str, text: str) -> None:
    """Refuses `2,250` on a column whose cells have decimal commas, where it could mean either of two numbers."""
    if "," in text and counts.rules.get(column, {}).get("decimal") == ",":
        raise ErsmError(f"{column!r} has decimal commas, so {text[:200]!r} is unclear: write a point, and no thousands")


def bounds(counts: Counts, column: str, text: str) -> Bounds:
    """What a value means in a column of numbers or dates. Days are numbers, as yyyymmdd."""
    order, text = counts.columns.get(column, "text"), text.strip()
    if order == "text":
        raise ErsmError(f"{column!r} holds text, which has no order; {column}~text finds text in it")
    if order == "number":
        check_no_decimal_comma(counts, column, text)
        if not math.isfinite(value := number(_without_unit(counts, column, text))):
            raise ErsmError(f"{column!r} holds numbers, and {text[:200]!r} is not one")
        if "%" in text:
            value = _percentage(counts, column, value)
        return Bounds(value, value, number_text(value))
    if not (match := _DAY.fullmatch(text)):
        raise ErsmError(f"{column!r} holds dates, and {text[:200]!r} is not one: write 2013, 2013-01 or 2013-01-05")
    year, month, day = (int(part or 0) for part in match.groups())
    return Bounds(year * 10000 + month * 100 + day, year * 10000 + (month or 99) * 100 + (day or 99), text)


def _without_unit(counts: Counts, column: str, text: str) -> str:
    """`90` for `90 min`, in a column whose cells are written so."""
    units = counts.rules.get(column, {}).get("units", ())
    return min((text.removesuffix(unit).strip() for unit in units), key=len, default=text)


def between(counts: Counts, column: str, text: str) -> tuple[Between, str]:
    """What `column=text` selects, for one value or a range `low..high`; and the plain spelling of the text."""
    low, dots, high = text.partition("..")
    if not dots:
        value = bounds(counts, column, text)
        return Between(column, value.first, value.last, with_high=True), value.text
    start = bounds(counts, column, low) if low.strip() else Bounds(-math.inf, -math.inf, "")
    stop = bounds(counts, column, high) if high.strip() else Bounds(math.inf, math.inf, "")
    return Between(column, start.first, stop.first), f"{start.text}..{stop.text}"


def _percentage(counts: Counts, column: str, percent: float) -> float:
    """20% is 20 among cells that are written so, and 0.2 among fractions."""
    if counts.rules.get(column, {}).get("unit") == "%":
        return percent
    beyond_one = any_of([Between(column, high=-1), Between(column, low=1, with_low=False)])
    # An index of format 1 does not say how its cells were written.
    if column not in counts.rules or counts.cards((), [beyond_one])[0]:
        either = f"{number_text(percent)} or {number_text(_fraction(percent))}"
        raise ErsmError(f"{column!r} holds neither percentages nor fractions, as far as is known: write {either}")
    return _fraction(percent)


def _fraction(percent: float) -> float:
    return float(Decimal(repr(percent)) / 100)
