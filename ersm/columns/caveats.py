"""What the user must be told about a column, because its rule guessed at what the cells mean."""

from collections.abc import Iterator

import numpy as np

from ersm.columns.infer import Inference
from ersm.columns.number_style import FEW_STRAYS
from ersm.columns.numbers import unit_pattern
from ersm.columns.rule import Rule
from ersm.columns.strings import Strings, matching, picked
from ersm.core.arrays import Array, distinct
from ersm.core.notes import Caveat
from ersm.core.text import natural_key

_AS_TEXT = "`type: text` in a --config keeps them as written"


def column_caveats(column: Inference, rule: Rule) -> list[Caveat]:
    return [Caveat(f"{column.name}: {text}") for text in _guesses(column, rule)]


def _guesses(column: Inference, rule: Rule) -> Iterator[str]:
    values, numbers = column.values, column.numbers
    if rule.type == "text" and column.may_be_dates:
        yield f"values such as {_examples(values, 1)} are read as codes; --date-order reads them as dates"
    if rule.type == "text" and column.has_section_numbers and not column.hints.is_text:
        yield "values such as 1.1 and 1.10 stay apart, as text; `type: number` in a --config merges them"
    if numbers is None or rule.kind == "mark":
        return
    if (is_stray := np.isnan(numbers)).any():
        listed = _examples(picked(values, is_stray), FEW_STRAYS)
        yield f"text among the {rule.type}s, such as {listed}, stays text; --missing leaves it out"
    if rule.type != "number" or (column.is_plain and not _has_twins(numbers)):
        return
    if rule.units and "units" not in column.given:
        has_unit = matching(values, unit_pattern(rule.units))
        if (~has_unit & ~is_stray).any():
            yield f"what follows a number, as in {_examples(picked(values, has_unit & ~is_stray), 1)}, is dropped"
    if column.given.get("type") == "number" and not column.is_remembered:
        return
    if (is_padded := matching(values, "^-?0[0-9]") & ~is_stray).any():
        yield f"leading zeros, as in {_examples(picked(values, is_padded), 1)}, are dropped; {_AS_TEXT}"
    if twins := _twins(values, numbers):
        yield f"values such as {twins[0]} and {twins[1]} are one number; {_AS_TEXT}"


def _examples(values: Strings, count: int) -> str:
    """The same ones in whatever order the values come."""
    return ", ".join(repr(text[:30]) for text in sorted(values.to_pylist(), key=natural_key)[:count])


def _has_twins(numbers: Array) -> bool:
    return len(distinct(numbers)) < len(numbers)


def _twins(values: Strings, numbers: Array) -> tuple[str, str] | None:
    """Two values like `1.1` and `1.10`, which a reader may mean to keep apart. Nobody means that by `1` and `1.0`."""
    if not _has_twins(numbers):
        return None
    texts = set(picked(values, matching(values, "^[0-9]+[.][0-9]*[1-9]0?$")).to_pylist())
    return min(((text, text + "0") for text in texts if text + "0" in texts), default=None)
