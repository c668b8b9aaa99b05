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
_UNIT = rf"(?:[{_SPACES}]?[$€£¥%][{_SPACES}]?)?"


def _pattern(decimal: str) -> str:
    point, grouping = (r"\.", ",") if decimal == "." else (",", r"\.")
    whole = rf"(?:{_WHOLE}|[1-9][0-9]{{0,2}}(?:[{grouping}{_SPACES}][0-9]{{3}}){{1,4}})"
    number = rf"{_UNIT}[-+−]?(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+){_EXPONENT}{_UNIT}"
    return rf"^(?:[-+−]?{number}|\({number}\))$"


def is_number(values: Strings, decimal: str) -> Array:
    return matching(values, _pattern(decimal)) & ~matching(values, "[-+−][^0-9]*[-+−]|^\\(.*[-+−]")


def is_plain(values: Strings) -> Array:
    return matching(values, _PLAIN)


def parse_numbers(values: Strings, decimal: str) -> Array:
    """NaN for what is no number."""
    numbers = np.full(len(values), np.nan)
    plain = is_plain(values) if decimal == "." else np.zeros(len(values), bool)
    numbers[plain] = to_numpy(picked(values, plain).cast(pa.float64()))
    others = np.flatnonzero(~plain)
    others = others[is_number(picked(values, others), decimal)]
    cleaned = pc.replace_substring_regex(picked(values, others), "[(−]", "-")
    cleaned = pc.replace_substring_regex(cleaned, f"[^-0-9eE{decimal}]", "")
    numbers[others] = to_numpy(pc.replace_substring(cleaned, ",", ".").cast(pa.float64()))
    numbers[np.isinf(numbers)] = np.nan
    return numbers + 0.0  # -0 is 0
