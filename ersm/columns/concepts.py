"""Applies a rule: each value of a column gets its lowest concept, under the column's own."""

import bisect
import math
import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from ersm.columns import lists
from ersm.columns.dates import day_names, parse_days
from ersm.columns.numbers import parse_numbers
from ersm.columns.rule import Rule
from ersm.columns.strings import Strings, among, picked
from ersm.core.arrays import Array, distinct, integers
from ersm.core.text import natural_key, number_text
from ersm.model.names import Concept
from ersm.model.schema import SchemaBuilder

MARKS = ("x", "1", "1.0", "true", "✓", "✔", "×")
NON_MARKS = ("0", "0.0", "false", ".", "-")
NO_CONCEPT = -1


def is_missing(rule: Rule, values: Strings) -> Array:
    return among(values, ["", *rule.missing])


def numbers_of(rule: Rule, values: Strings) -> Array | None:
    """What comparisons and measures see: a number, or a day as yyyymmdd; else NaN."""
    if rule.type == "text":
        return None
    numbers = parse_numbers(values, rule.decimal) if rule.type == "number" else parse_days(values, rule.date_order)
    numbers[is_missing(rule, values)] = np.nan
    return numbers


def value_concepts(
    builder: SchemaBuilder, column: str | None, rule: Rule, values: Strings, numbers: Array | None
) -> Array:
    """For a column of lists, `values` are the members. With no `column`, the concepts are bare tags."""
    top = None if column is None else builder.add(Concept(None, column))
    concepts = np.full(len(values), NO_CONCEPT)
    if rule.kind == "mark":
        concepts[among(pc.utf8_lower(values), [*MARKS, "yes", "y", "t"])] = top
        return concepts
    if rule.kind == "list":
        values, numbers = lists.cleaned(values, rule.brackets), None

    taken = {concept.value for concept in builder.numbers if concept.column is None} if column is None else set()

    def add_path(names: Iterable[str]) -> int:
        concept = top
        for name in names:
            child = builder.add(Concept(column, f"{name} (tag)" if name in taken else name))
            if concept is not None and child != concept:
                builder.link(child, concept)
            concept = child
        assert concept is not None
        return concept

    is_text = ~is_missing(rule, values)
    if numbers is not None:
        is_number = ~np.isnan(numbers)
        is_text &= ~is_number
        keys = _floors(rule, numbers[is_number]) if rule.kind == "ranges" else numbers[is_number]
        ordered = distinct(keys)
        paths = (_number_names(rule, key) for key in ordered.tolist())
        concepts[is_number] = integers(map(add_path, paths))[np.searchsorted(ordered, keys)]

    texts = [unicodedata.normalize("NFC", text) for text in picked(values, is_text).to_pylist()]
    if rule.lowercase or all(text.lower() in ("true", "false") for text in texts):
        texts = [text.lower() for text in texts]
    by_text = {
        text: add_path(lists.prefixes(text, rule.path) if rule.path else [text])
        for text in sorted(set(texts), key=natural_key)
    }
    concepts[is_text] = integers(map(by_text.__getitem__, texts))
    return concepts


def finest_limits(rule: Rule) -> list[float]:
    return sorted({-math.inf, *(limit for level in rule.limits for limit in level)})


def _floors(rule: Rule, numbers: Array) -> Array:
    limits = np.array(finest_limits(rule))
    return limits[np.searchsorted(limits, numbers, side="right") - 1]


def _number_names(rule: Rule, number: float) -> list[str]:
    """From the highest concept to the lowest."""
    if rule.type == "date":
        return day_names(int(number))[None if rule.kind == "dates" else -1 :]
    if rule.kind != "ranges":
        return [number_text(number)]
    names: list[str] = []
    limits: list[float] = []
    for level in rule.limits:
        limits = sorted({*limits, *level})
        at = bisect.bisect_right(limits, number)
        low, high = limits[at - 1 : at] if at else [], limits[at : at + 1]
        names.append("..".join("".join(map(number_text, end)) for end in (low, high)))
    return names
