"""Applies a rule: each value of a column gets its lowest concept, under the column's own."""

import bisect
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from ersm.columns import lists
from ersm.columns.case import merge_case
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
    """What each value is compared and sorted by: a number, a day as yyyymmdd, or a place in the rule's `order`.

    A missing cell or a stray word has NaN. Text with no `order` has no numbers at all.
    """
    if rule.type == "number":
        numbers = parse_numbers(values, rule.decimal, rule.units)
    elif rule.type == "date":
        numbers = parse_days(values, rule.date_order)
    elif rule.order:
        places = {text: place for place, text in enumerate(rule.order)}
        numbers = np.array([places.get(text, len(places)) for text in values.to_pylist()], float)
    else:
        return None
    numbers[is_missing(rule, values)] = np.nan
    return numbers


@dataclass(frozen=True)
class ConceptMaker:
    """Adds the concepts of one column to a schema. With no `column`, they are bare tags."""

    builder: SchemaBuilder
    column: str | None
    rule: Rule
    notes: list[str]

    def concepts(self, values: Strings, counts: Array, numbers: Array | None) -> Array:
        """The lowest concept of each value, or `NO_CONCEPT`. For a column of lists, `values` are the members.

        `counts` says how often each value occurs, and `numbers` is what `numbers_of` gives.
        """
        rule = self.rule
        top = None if self.column is None else self.builder.add(Concept(None, self.column))
        concepts = np.full(len(values), NO_CONCEPT)
        if rule.kind == "mark":
            is_mark = among(pc.utf8_lower(values), [*MARKS, "yes", "y", "t"])
            concepts[is_mark] = top
            self._add_aliases(values, concepts, is_mark)
            return concepts
        if rule.kind == "list":
            values = lists.cleaned(values, rule.brackets)
        is_text = ~is_missing(rule, values)
        if numbers is not None and rule.type != "text":
            is_number = ~np.isnan(numbers)
            is_text &= ~is_number
            concepts[is_number] = self._number_concepts(top, numbers[is_number])
            if rule.units and rule.kind == "values":
                self._add_aliases(values, concepts, is_number)
        if is_text.any():
            concepts[is_text] = self._text_concepts(top, picked(values, is_text).to_pylist(), counts[is_text])
        return concepts

    def _add_aliases(self, values: Strings, concepts: Array, which: Array) -> None:
        """So that a cell as it is written finds its concept: `flies=1` finds `flies`."""
        for text, concept in zip(picked(values, which).to_pylist(), concepts[which].tolist(), strict=True):
            self.builder.aliases[Concept(self.column, text).spelling] = concept

    def _add_path(self, top: int | None, names: Iterable[str]) -> int:
        """Adds each name under the one before it, and returns the last."""
        concept = top
        for name in names:
            child = self.builder.add(Concept(self.column, name))
            if concept is not None and child != concept:
                self.builder.link(child, concept)
            concept = child
        assert concept is not None
        return concept

    def _number_concepts(self, top: int | None, numbers: Array) -> Array:
        if self.rule.kind == "ranges":
            floors = np.array(finest_limits(self.rule))
            places = np.searchsorted(floors, numbers, side="right") - 1
            concepts = np.full(len(floors), NO_CONCEPT)
            for place in np.flatnonzero(np.bincount(places)):
                concepts[place] = self._add_path(top, _range_names(self.rule, float(floors[place])))
            return concepts[places]
        ordered = distinct(numbers)
        found = integers(self._add_path(top, _number_names(self.rule, number)) for number in ordered.tolist())
        return found[np.searchsorted(ordered, numbers)]

    def _text_concepts(self, top: int | None, texts: list[str], counts: Array) -> Array:
        rule = self.rule
        texts = [unicodedata.normalize("NFC", text) for text in texts]
        if rule.lowercase or all(text.lower() in ("true", "false") for text in texts):
            texts = [text.lower() for text in texts]
        paths = {text: lists.prefixes(text, rule.path) if rule.path else [text] for text in texts}
        if spellings := self._merged_spellings(paths, texts, counts):
            paths = {text: [spellings.get(name, name) for name in path] for text, path in paths.items()}
        if self.column is None:  # a tag must not be taken for a column of the same name
            taken = {concept.value for concept in self.builder.numbers if concept.column is None}
            paths = {
                text: [f"{name} (tag)" if name in taken else name for name in path] for text, path in paths.items()
            }
        places = {text: place for place, text in enumerate(rule.order)}
        ordered = sorted(paths, key=lambda text: (places.get(text, len(places)), natural_key(paths[text][-1])))
        by_text = {text: self._add_path(top, paths[text]) for text in ordered}
        return integers(map(by_text.__getitem__, texts))

    def _merged_spellings(self, paths: dict[str, list[str]], texts: list[str], counts: Array) -> dict[str, str]:
        if self.rule.keep_case or self.rule.lowercase or self.rule.order:
            return {}

        def counts_of_names() -> Counter[str]:
            totals = Counter[str]()
            for text, count in zip(texts, counts.tolist(), strict=True):
                for name in paths[text]:
                    totals[name] += count
            return totals

        names = {name for path in paths.values() for name in path}
        spellings, caveats = merge_case(
            names, counts_of_names, self.rule.declared, self.column or "tags", "--lowercase merges them"
        )
        self.notes.extend(caveats)
        return spellings


def finest_limits(rule: Rule) -> list[float]:
    """Where each of the narrowest ranges starts."""
    return sorted({-math.inf, *(limit for level in rule.limits for limit in level)})


def _number_names(rule: Rule, number: float) -> list[str]:
    """The concepts of a number or a day, from the highest to the lowest."""
    if rule.type == "date":
        names = day_names(int(number))
        return names if rule.kind == "dates" else names[-1:]
    if rule.kind == "years" and 100 <= number < 3000:
        return [f"{number // 10:.0f}0s", number_text(number)]
    return [number_text(number)]


def _range_names(rule: Rule, number: float) -> list[str]:
    """The ranges that hold a number, from the widest to the narrowest."""
    names: list[str] = []
    limits: list[float] = []
    for level in rule.limits:
        limits = sorted({*limits, *level})
        at = bisect.bisect_right(limits, number)
        low = number_text(limits[at - 1]) if at else ""
        high = number_text(limits[at]) if at < len(limits) else ""
        names.append(f"{low}..{high}")
    return names
