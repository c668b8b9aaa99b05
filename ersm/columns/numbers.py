"""Numbers as people write them: `1234.5`, `1.234,5`, `$1,200`, `12 %`."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns.strings import Strings, matching, picked, to_numpy
from ersm.core.arrays import Array

_SPACES = r" \x{a0}\x{202f}\x{2009}'’"
_EXPONENT = r"(?:[eE][-+]?[0-9]{1,3})?"
# Leading zeros mark a code, and over fifteen digits would not survive as a float.
_WHOLE = r"(?:0|[1-9][0-9]{0,14})"
_PLAIN = rf"^-?(?:{_WHOLE}(?:\.[0-9]*)?|\.[0-9]+){_EXPONENT}$"
_LONG_WHOLE = r"^-?[1-9][0-9]{15,}$"  # a number only in a column that is known to hold numbers, such as the weight
_SIGNS = "$€£¥%"
_UNIT = rf"(?:[{_SPACES}]?[{_SIGNS}][{_SPACES}]?)?"
STRAY_VALUES = 3  # such as "?" or "unknown" among numbers


def _pattern(decimal: str) -> str:
    point, grouping = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:{_WHOLE}|[1-9][0-9]{{0,2}}(?:[{grouping}{_SPACES}][0-9]{{3}}){{1,4}})"
    number = rf"{_UNIT}[-+−]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}{_UNIT}"
    return rf"^(?:[-+−]?{number}|\({number}\))$"


def is_number(values: Strings, decimal: str) -> Array:
    return matching(values, _pattern(decimal)) & ~matching(values, "[-+−][^0-9]*[-+−]|^\\(.*[-+−]")


def is_plain(values: Strings) -> Array:
    return matching(values, _PLAIN)


def nearly_all(passes: Array) -> bool:
    return bool(passes.any()) and int((~passes).sum()) <= min(STRAY_VALUES, int(passes.sum()) // 4)


def decimal_marks(values: Strings) -> list[str]:
    """The decimal marks under which these are numbers. Two leave it open, as `1,234` does."""
    others = picked(values, ~is_plain(values))
    if not len(others):
        is_open = matching(values, r"\.").any() and is_number(values, ",").all()
        return [".", ","] if is_open else ["."] if len(values) else []
    if len(others) > STRAY_VALUES and not matching(others[: STRAY_VALUES + 1], rf"^[^\pL]+{_EXPONENT}$").any():
        return []
    is_code = matching(others, "^-?0[0-9]+$|^[0-9]{16,}$")
    is_phone = matching(others, r"^\+[0-9][0-9 ]{7,}$").any() and not matching(values, "^[-−]").any()
    if is_code.any() or is_phone or sum(matching(others, f"[{sign}]").any() for sign in _SIGNS) > 1:
        return []
    passing = {mark: is_number(values, mark) for mark in ".,"}
    if matching(picked(values, ~passing["."] & ~passing[","]), "^[0-9]+(?:, ?[0-9]+)+$").any():
        return []  # lists of numbers
    most = max(passes.sum() for passes in passing.values())
    return [mark for mark, passes in passing.items() if passes.sum() == most and nearly_all(passes)]


def parse_numbers(values: Strings, decimal: str) -> Array:
    """NaN for what is no number."""
    numbers: Array = np.full(len(values), np.nan)
    plain = is_plain(values) if decimal == "." else np.zeros(len(values), bool)
    plain = plain | matching(values, _LONG_WHOLE)
    numbers[plain] = to_numpy(picked(values, plain).cast(pa.float64()))
    if len(others := np.flatnonzero(~plain)):
        others = others[is_number(picked(values, others), decimal)]
        cleaned = pc.replace_substring_regex(picked(values, others), "[(−]", "-")
        cleaned = pc.replace_substring_regex(cleaned, f"[^-0-9eE{decimal}]", "")
        numbers[others] = to_numpy(pc.replace_substring(cleaned, ",", ".").cast(pa.float64()))
    numbers[np.isinf(numbers)] = np.nan
    return numbers + 0.0  # -0 is 0
