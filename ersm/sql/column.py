"""A column under its rule: how to compare it, search it, sort by it and show it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ersm.columns.blocks import shown_values
from ersm.columns.concepts import numbers_of
from ersm.columns.rule import NATIVE_SEPARATOR, Rule
from ersm.core.arrays import Array, text_codes
from ersm.core.text import natural_key
from ersm.model.scope import Between, TextTest
from ersm.sql import syntax
from ersm.sql.engines.base import SqlEngine
from ersm.sql.field import Field, Raw
from ersm.sql.folding import folded, with_padded_numbers
from ersm.sql.numeric import Numeric, numbers_in, read_as_numbers
from ersm.sql.relation import Relation
from ersm.sql.values import Values, trimmed_texts, without_minutes

FEW_VALUES = 2000  # few enough to name in a query, or to fetch with their counts at every step


@dataclass(frozen=True)
class SqlColumn:
    relation: Relation
    name: str
    rule: Rule
    values: Values  # perhaps only the commonest

    @property
    def engine(self) -> SqlEngine:
        return self.relation.engine

    @property
    def field(self) -> Field:
        return self.values.field

    @property
    def has_few_values(self) -> bool:
        return self.values.is_complete and len(self.values) <= FEW_VALUES

    @property
    def text(self) -> str:
        return self.field.key if self.field.storage in ("text", "list") else self.engine.exact(self.field.key)

    @cached_property
    def numeric(self) -> Numeric:
        return read_as_numbers(self.relation, self.values, self.rule)

    @cached_property
    def days(self) -> Values:
        """Values that tell a cell's day, and are not many more than the days."""
        if self.field.storage == "timestamp":
            return Values.every(self.relation, Field("date", f"CAST({self.field.key} AS DATE)"), self.name)
        if self.has_few_values or (self.values.is_complete and not self.field.is_textual):
            return self.values
        field = Field("text", without_minutes(self.engine, self.text)) if self.field.is_textual else self.field
        return Values.every(self.relation, field, self.name)

    def shown(self, raws: Sequence[Raw]) -> list[str]:
        return self._shown_texts(trimmed_texts(self.field, self.field.values(raws)))

    def value_keys(self, raws: Sequence[Raw], codes: dict[str, int]) -> Array:
        """For each cell: its number, or else a code for its text, kept in `codes`; NaN where it is missing."""
        texts = trimmed_texts(self.field, self.field.values(raws))
        numbers = numbers_of(self.rule, texts) if self.rule.type == "number" else None
        return text_codes(self._shown_texts(texts), codes) if numbers is None else numbers

    def _shown_texts(self, texts: object) -> list[str]:
        numbers = numbers_of(self.rule, texts) if self.rule.type == "number" else None
        return list(shown_values(self.rule, texts, numbers).to_pylist())

    @cached_property
    def _shown_sql(self) -> str:
        """`shown`, in the database."""
        text, engine = self.engine.trimmed(self.text), self.engine
        is_missing = syntax.one_of(text, [engine.string(marker) for marker in ("", *self.rule.missing)])
        if self.rule.separator == NATIVE_SEPARATOR:
            text = f"REPLACE({text}, {engine.string(NATIVE_SEPARATOR)}, ', ')"
        return f"CASE WHEN {is_missing} THEN NULL ELSE {text} END"

    @cached_property
    def _folded_sql(self) -> str:
        return folded(self.relation, self._shown_sql)

    def between(self, test: Between) -> str:
        if self.rule.type == "date":
            return self.days.among(np.flatnonzero(test.matches(numbers_in(self.days, self.rule))))
        number, literal = self.numeric.sql, self.engine.number
        bounds = [(">=" if test.with_low else ">", test.low), ("<=" if test.with_high else "<", test.high)]
        conditions = [f"{number} {operator} {literal(bound)}" for operator, bound in bounds if math.isfinite(bound)]
        return syntax.all_of(conditions or [f"{number} IS NOT NULL"])

    def matching(self, test: TextTest) -> str:
        if self.values.is_complete:
            places = np.flatnonzero(test.matches(self._shown_texts(self.values.texts)))
            if len(places) <= FEW_VALUES and test.text:
                return self.values.among(places)
        engine, text = self.engine, self._shown_sql
        if test.whole and not test.any_case:
            return f"COALESCE({text}, '') = {engine.string(test.text)}"
        needle = engine.string(test.text.casefold())
        if test.whole:
            return f"COALESCE({self._folded_sql}, '') = {needle}"
        return f"{engine.position(needle, self._folded_sql)} > 0" if test.text else f"{text} IS NOT NULL"

    @cached_property
    def comparable(self) -> str:
        """Equal for cells that are shown alike."""
        if self.rule.type == "number":
            return self.numeric.sql
        return self.engine.trimmed(self.text) if self.field.is_textual else self.field.key

    @cached_property
    def sort_keys(self) -> list[str]:
        """SQL to order the rows by, as a file's are ordered. It is NULL for a missing cell."""
        if self.rule.type == "number":
            return [self.numeric.sql]
        if self.rule.type == "date":
            return [self.days.ranked(numbers_in(self.days, self.rule))]
        if self.rule.order:
            values = self.values if self.values.is_complete else Values.every(self.relation, self.field, self.name)
            return [values.ranked(numbers_in(values, self.rule))]
        if not self.has_few_values:
            return [with_padded_numbers(self.engine, self._folded_sql), self._shown_sql]
        shown = self._shown_texts(self.values.texts)
        ranks = {text: rank for rank, text in enumerate(sorted(set(shown) - {""}, key=natural_key))}
        return [self.values.ranked(np.array([ranks.get(text) for text in shown], float))]
