"""Dates as people write them. A day is the number yyyymmdd, as written: no time zone is applied."""

import re
from collections.abc import Iterable
from datetime import date

import numpy as np
import pyarrow.compute as pc

from ersm.columns.strings import Strings, encoded, matching, picked
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: at + 1 for at, name in enumerate(_MONTH_NAMES.split()) for length in (3, 4, 9)}
_TIME = r"(?i)(?:T|,? +(?:at )?)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)? ?(?:[ap]m)? ?(?:[A-Z]{1,4}|[-+][0-9:]{2,5})?$"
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


def _day_texts(values: Strings) -> tuple[Array, Array, list[str]]:
    """The positions of the values that may be dates, and their codes among the distinct texts without times."""
    positions = np.flatnonzero(matching(values, _MAY_BE_DATE))
    codes, texts = encoded(pc.replace_substring_regex(picked(values, positions), _TIME, ""))
    return positions, codes, texts.to_pylist()


def parse_days(values: Strings, order: str | None) -> Array:
    """NaN for what is no date. A month alone has day 0."""
    positions, codes, texts = _day_texts(values)
    days = np.full(len(values), np.nan)
    days[positions] = np.array([_day(text, order) for text in texts], float)[codes]
    return days


def _day(text: str, order: str | None) -> int | None:
    if match := _ALL_DIGITS.fullmatch(text):
        year, month, day = match["y"], *(match.group("d", "m") if order == "mdy" else match.group("m", "d"))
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


def date_order(values: Strings, column: str) -> str | None:
    """Whether the day or the month comes first in dates such as 13/01/2024."""
    matches = [match for text in _day_texts(values)[2] if (match := _ALL_DIGITS.fullmatch(text))]
    day_first = _first(match for match in matches if int(match["d"]) > 12 or match["s"] == ".")
    month_first = _first(match for match in matches if int(match["m"]) > 12)
    if month_first and (proof := _first(match for match in matches if int(match["d"]) > 12)):
        raise ErsmError(f"column {column!r} has the day first in {proof} and the month first in {month_first}")
    if day_first or month_first:
        return "mdy" if month_first else "dmy"
    if unclear := _first(match for match in matches if int(match["d"]) != int(match["m"])):
        raise ErsmError(
            f"column {column!r}: the date {unclear} may have the day or the month first; "
            "say which with --date-order dmy or --date-order mdy"
        )
    return None


def _first(matches: Iterable[re.Match[str]]) -> str | None:
    return next((match[0] for match in matches), None)


def day_names(day: int) -> list[str]:
    """The year, the month and the day."""
    names = [f"{day // 10000:04}", f"{day // 10000:04}-{day // 100 % 100:02}"]
    return [*names, f"{names[1]}-{day % 100:02}"] if day % 100 else names
