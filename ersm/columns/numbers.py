"""The one grammar of numbers as people write them: `1234.5`, `1.234,5`, `$1,200`, `(12)`, `12 %`, `90 min`.

Databases run these same patterns, so they keep to the syntax that RE2, Python, PostgreSQL, ICU and Java share.
"""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns.strings import Strings, matching, picked, to_numpy
from ersm.core.arrays import Array

SIGNS = "$€£¥%"
MINUS_MARKS = "(−"  # each stands for a minus; any other mark in a number is dropped
SPACE = "[ \xa0\u202f\u2009]"
_GROUPING = " \xa0\u202f\u2009'’"
_EXPONENT = "(?:[eE][-+]?[0-9]{1,3})?"
_PLAIN = f"^-?(?:(?:0|[1-9][0-9]{{0,14}})(?:[.][0-9]*)?|[.][0-9]+){_EXPONENT}$"


def number_pattern(decimal: str, units: Sequence[str] = ()) -> str:
    """A regular expression for the cells that are numbers, given the decimal mark and the words that may follow."""
    point, thousands = ("[.]", ",") if decimal == "." else (",", ".")
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{thousands}{_GROUPING}][0-9]{{3}}){{1,6}})"
    digits = f"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}"
    sign = f"(?:{SPACE}?[{SIGNS}]{SPACE}?)?"
    unit = f"(?:{unit_pattern(units)})?" if units else ""
    return f"^(?:(?:[-+−]?{sign}|{sign}[-+−]){digits}{sign}{unit}|[(]{sign}{digits}{sign}[)])$"


def unit_pattern(units: Sequence[str]) -> str:
    """A regular expression for any of these words at the end of a cell."""
    return f"{SPACE}?(?:{'|'.join(map(re.escape, units))})$"


def is_number(values: Strings, decimal: str, units: Sequence[str] = ()) -> Array:
    return matching(values, number_pattern(decimal, units))


def is_plain(values: Strings) -> Array:
    """Which values are spelled as a program would: no marks, no leading zeros, and at most 15 whole digits."""
    return matching(values, _PLAIN)


def parse_numbers(values: Strings, decimal: str, units: Sequence[str] = ()) -> Array:
    """The number of each value, or NaN where it is none or is too large for a float."""
    plain = is_plain(values) if decimal == "." else np.zeros(len(values), bool)
    if plain.all():
        return parse_plain(values)
    numbers: Array = np.full(len(values), np.nan)
    numbers[plain] = parse_plain(picked(values, plain))
    others = np.flatnonzero(~plain)
    others = others[is_number(picked(values, others), decimal, units)]
    if len(others):
        texts = picked(values, others)
        if units:
            texts = pc.replace_substring_regex(texts, unit_pattern(units), "")
        texts = pc.replace_substring_regex(texts, f"[{MINUS_MARKS}]", "-")
        texts = pc.replace_substring_regex(texts, f"[^-0-9eE{decimal}]", "")
        numbers[others] = parse_plain(pc.replace_substring(texts, ",", "."))
    return numbers


def parse_plain(values: Strings) -> Array:
    """`parse_numbers` for values that have no marks."""
    numbers: Array = to_numpy(values.cast(pa.float64())) + 0.0  # -0 is 0
    numbers[np.isinf(numbers)] = np.nan
    return numbers
