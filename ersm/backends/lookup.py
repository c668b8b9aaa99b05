"""Scopes, names and cells over resources in memory or in an index."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property, lru_cache
from itertools import compress, islice

import numpy as np
from pyroaring import BitMap

from ersm.backends.extents import Extents, bitmap_of
from ersm.core.arrays import Array, distinct, integers, spans, text_codes
from ersm.model.context import Context
from ersm.model.scope import Between, Clause, Has, Test, TextTest


class ContextLookup:
    """Looks among all the resources of a context, whatever the scope."""

    def __init__(self, context: Context) -> None:
        self._context, self.extents = context, Extents(context)
        self._columns = {column.name: column for column in context.columns}
        self.id_column = context.ids.name if context.ids and context.ids.name in self._columns else None
        self._texts = lru_cache(32)(lambda column: self._columns[column].values.tolist())
        self._folded = lru_cache(32)(lambda column: list(map(str.casefold, self._texts(column))))
        self.passing = lru_cache(64)(self._passing)

    def _passing(self, test: Test) -> BitMap:
        """The resources for which a test holds."""
        if isinstance(test, Has):
            return self.extents[test.concept]
        if isinstance(test, Clause):
            everyone = BitMap(range(len(self._context)))
            sides = (
                self.passing(part) if holds else everyone - self.passing(part) for part, holds in test.alternatives
            )
            return BitMap.union(BitMap(), *sides)
        if isinstance(test, Between | TextTest):
            column = self._columns[test.column]
            if isinstance(test, TextTest):
                by_value = test.matches(self._texts(test.column), self._folded(test.column))
            else:
                assert column.numbers is not None, "only columns of numbers or dates are compared"
                by_value = test.matches(column.numbers)
            return bitmap_of(np.flatnonzero(by_value[column.codes[:]]))
        return bitmap_of(self._numbers_of(test.names))

    @cached_property
    def _names(self) -> list[str]:
        return self._context.names(np.arange(len(self._context)))

    @cached_property
    def _lowered(self) -> list[str]:
        return list(map(str.lower, self._names))

    @cached_property
    def _by_hash(self) -> tuple[Array, Array]:
        """The hashes of the names in lower case, sorted, and the resource of each. A dict is far slower to make."""
        hashes = integers(map(hash, self._lowered))
        order = np.argsort(hashes)
        return hashes[order], order

    def _named_in_any_case(self, names: Collection[str]) -> list[int]:
        wanted, (hashes, resources) = set(map(str.lower, names)), self._by_hash
        keys = distinct(integers(map(hash, wanted)))
        firsts = hashes.searchsorted(keys)
        suspects = resources[spans(firsts, hashes.searchsorted(keys, side="right") - firsts)]
        return [number for number in suspects.tolist() if self._lowered[number] in wanted]

    def _numbers_of(self, names: Collection[str]) -> Array:
        if self._context.ids is None:
            rows = integers(int(name) for name in names if name.isascii() and name.isdigit() and len(name) < 16)
            return np.flatnonzero(np.isin(self._context.positions[:], rows))
        exact = set(names)
        return integers(number for number in self._named_in_any_case(names) if self._names[number] in exact)

    def spellings(self, names: Collection[str]) -> list[str]:
        if self._context.ids is None:
            return self._context.names(self._numbers_of(names))
        return list({self._names[number] for number in self._named_in_any_case(names)})

    def names(self, containing: str, limit: int) -> list[str]:
        text = containing.lower()
        return list(islice(compress(self._names, (text in name for name in self._lowered)), limit))

    def values(self, column: str, limit: int) -> list[str]:
        return list(islice(filter(None, self._texts(column)), limit))

    def value_keys(self, column: str) -> Array:
        """For each value of a column: its number, or else a code for its text; NaN where it is missing."""
        found = self._columns[column]
        if found.order == "number" and found.numbers is not None:
            return np.asarray(found.numbers[:])
        return text_codes(self._texts(column), {})
