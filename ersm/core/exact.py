"""Thresholds mean their shortest decimal spelling: floats decide, except within rounding error."""

import math
import sys
from fractions import Fraction

from ersm.core.errors import ErsmError

ROUNDING_ERROR = 1e-9


def rational(number: float) -> Fraction:
    return Fraction(repr(float(number)))


def as_float(text: object) -> float:
    """The number that a text spells, or NaN."""
    try:
        return float(str(text))
    except ValueError:
        return math.nan


def resolve_min_card(min_card: int | str, resources: int) -> int:
    """A count, or a percentage of the resources, which rounds up."""
    text = str(min_card).strip()
    number = as_float(text.removesuffix("%"))
    if text.endswith("%") and 0 <= number <= 100:
        return max(1, math.ceil(rational(number) * resources / 100))
    if not text.endswith("%") and 1 <= number < 1 << 62 and number.is_integer():
        return int(number)
    raise ErsmError(f"min_card must be a whole number from 1, or a percentage such as 2%, not {text!r}")


def bad_weight(where: str, text: object) -> ErsmError:
    shown = repr(str(text)) if str(text) else "blank"
    return ErsmError(
        f"{where}: the weight is {shown}, but a weight must be a positive number. "
        "To sum numbers that may be zero, negative or blank, use them as a measure (--measures)."
    )


def check_weights_add_up(greatest: float, count: int) -> None:
    if greatest > sys.float_info.max / (2 * count):
        raise ErsmError("the weights are too large to add up")


def parse_weight(text: object, where: str) -> float:
    weight = as_float(text)
    if not 0 < weight < math.inf:
        raise bad_weight(where, text)
    return weight
