"""Dates as people write them. A day is the number yyyymmdd, as written: no time zone is applied."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from ersm.columns.numbers import parse_numbers
from ersm.columns.strings import Strings, among, encoded, matching, picked
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: at + 1 for at, name in enumerate(_MONTH_NAMES.split()) for length in (3, 4, 9)}
_ZONE = r"(?:[A-Z]{1,4}|(?:GMT|UTC)?[-+][0-9:]{2,5})"
_TIME = rf"(?i)(?:T|,? +(?:at )?)[0-9]{{1,2}}:[0-9]{{2}}(?::[0-9]{{2}}(?:[.,][0-9]+)?)? ?(?:[ap]m)? ?{_ZONE}?$"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _YEAR, _NAME = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th)?", r"(?P<y>[0-9]{4}|[0-9]{2})", r"(?P<m>[a-z]{3,9})\.?"
_SPELLINGS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?P<y>[0-9]{4})(?P<s>[-/.])(?P<m>[0-9]{1,2})(?P=s)(?P<d>[0-9]{1,2})",
        r"(?P<y>[0-9]{4})-(?P<m>[0-9]{2})",
        rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME}[-/, ]*{_YEAR}",
        rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY}[-/, ]+{_YEAR}",
    )
]
_ALL_DIGITS = re.compile(rf"(?P<d>[0-9]{{1,2}})(?P<s>[-/.])(?P<m>[0-9]{{1,2}})(?P=s){_YEAR}")
_MAY_BE_DATE = r"^.{0,24}[0-9]{2}.{0,40}$"
_ENDLESS_DAYS = {10**9: "infinity", -(10**9): "-infinity"}  # PostgreSQL's and DuckDB's, after and before any date
ORDERS = ("dmy", "mdy", "ymd")


class _Count(NamedTuple):
    """Time since an epoch. Numbers from `least` to `most` are taken for it."""

    epoch: str
    a_day: int
    least: float
    most: float


_COUNTS = {
    "excel": _Count("1899-12-30", 1, 20_000, 60_000),
    "unix": _Count("1970-01-01", 86_400, 5e8, 4e9),
    "unix-ms": _Count("1970-01-01", 86_400_000, 5e11, 4e12),
}


def _day_texts(values: Strings) -> tuple[Array, Array, list[str]]:
    """The positions of the values that may be dates, and their codes among the distinct texts without times."""
    positions = np.flatnonzero(matching(values, _MAY_BE_DATE))
    codes, texts = encoded(pc.replace_substring_regex(picked(values, positions), _TIME, ""))
    return positions, codes, texts.to_pylist()


def parse_days(values: Strings, order: str | None) -> Array:
    """NaN for what is no date. A month alone has day 0."""
    if order in _COUNTS:
        return _counted_days(parse_numbers(values, "."), _COUNTS[order])
    positions, codes, texts = _day_texts(values)
    days = np.full(len(values), np.nan)
    days[positions] = np.array([_day(text, order) for text in texts], float)[codes]
    for day, name in _ENDLESS_DAYS.items():
        days[among(values, [name])] = day
    return days


def _counted_days(numbers: Array, count: _Count) -> Array:
    is_day = np.abs(numbers / count.a_day) < 500_000
    days = np.datetime64(count.epoch) + (numbers[is_day] // count.a_day).astype("timedelta64[D]")
    months = days.astype("datetime64[M]")
    years, month = np.divmod(months.astype(np.int64), 12)
    found = np.full(len(numbers), np.nan)
    found[is_day] = (years + 1970) * 10000 + (month + 1) * 100 + (days - months).astype(np.int64) + 1
    return found


def numeric_order(values: Strings) -> str | None:
    """How a column that is named as a date spells its dates, if it does so in numbers."""
    numbers = parse_numbers(values, ".")
    if not len(numbers) or np.isnan(numbers).any():
        return None
    if all(19000101 <= end <= 20991231 for end in (numbers.min(), numbers.max())):
        return None if np.isnan(parse_days(values, "ymd")).any() else "ymd"
    fitting = (name for name, count in _COUNTS.items() if count.least <= numbers.min() and numbers.max() < count.most)
    return next(fitting, None)


def _day(text: str, order: str | None) -> int | None:
    if match := _ALL_DIGITS.fullmatch(text):
        parts = dict(zip(order or "dmy", match.group("d", "m", "y"), strict=True))
        year, month, day = parts["y"], parts["m"], parts.get("d")
    elif order == "ymd" and len(text) == 8 and text.isdecimal():
        year, month, day = text[:4], text[4:6], text[6:]
    elif match := next(filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None):
        year, month, day = match["y"], match["m"], match.groupdict().get("d")
    else:
        return None
    full_year = int(year) if len(year) == 4 else int(year) + (2000 if int(year) < 69 else 1900)
    try:
        found = date(full_year, int(month) if month.isdigit() else _MONTHS[month.lower()], int(day or 1))
    except (ValueError, KeyError):
        return None
    return found.year * 10000 + found.month * 100 + (found.day if day else 0)


def proven_order(values: Strings) -> str | None:
    """The one order in which all such dates as 13/01/2024 are real days."""
    orders = _possible_orders(open_dates(values))
    return orders[0] if len(orders) == 1 else None


def date_order(values: Strings, column: str, usual: str | None) -> str | None:
    """The order of a column's dates, or None if they need none. `usual` is what the table's other columns prove."""
    texts = open_dates(values)
    if not (orders := _possible_orders(texts)):
        raise ErsmError(
            f"column {column!r} has the day first in {next(text for text in texts if not _day(text, 'mdy'))} "
            f"and the month first in {next(text for text in texts if not _day(text, 'dmy'))}"
        )
    if usual in orders:
        return usual
    if unclear := next((text for text in texts if len({_day(text, order) for order in orders}) > 1), None):
        choices = " or ".join(f"--date-order {order}" for order in orders)
        raise ErsmError(f"column {column!r}: the date {unclear} can be read in several ways; say which with {choices}")
    return orders[0] if texts else None


def are_days(values: Strings) -> Array:
    """Which values are dates under some order of day, month and year."""
    is_day = np.zeros(len(values), bool)
    for order in ORDERS:
        is_day[~is_day] = ~np.isnan(parse_days(picked(values, ~is_day), order))
    return is_day


def may_be_codes(values: Strings) -> bool:
    """Whether these dates are all like `2-1-17`, as shelf marks are too, with little to say that they are dates."""
    if not matching(values, r"^[0-9]{1,2}[-.][0-9]{1,2}[-.][0-9]{2}$").all():
        return False
    is_unpadded = matching(values, r"^[0-9][-.]|[-.][0-9][-.]").any()
    return bool(is_unpadded) and (len(values) < 8 or proven_order(values) is None)


def open_dates(values: Strings) -> list[str]:
    """The dates in digits alone that do not start with a year of four, so that their order has to be settled."""
    texts = _day_texts(picked(values, matching(values, "^[0-9]{1,2}[-/.][0-9]")))[2]
    return [text for text in texts if _ALL_DIGITS.fullmatch(text) and any(_day(text, order) for order in ORDERS)]


def _possible_orders(texts: list[str]) -> list[str]:
    """By custom, dots put the day first, and only hyphens put a short year first, unless nothing else fits."""
    orders = [order for order in ORDERS if all(_day(text, order) for text in texts)]
    customary = {".": ["dmy"], "/": ["dmy", "mdy"]}.get(texts[0].lstrip("0123456789")[0], ORDERS) if texts else ORDERS
    return [order for order in orders if order in customary] or orders


def day_names(day: int) -> list[str]:
    """The year, the month and the day."""
    if day in _ENDLESS_DAYS:
        return [_ENDLESS_DAYS[day]]
    names = [f"{day // 10000:04}", f"{day // 10000:04}-{day // 100 % 100:02}"]
    return [*names, f"{names[1]}-{day % 100:02}"] if day % 100 else names
