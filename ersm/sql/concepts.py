"""Concepts as SQL: the condition for having one, and the keys that sort rows by which of several they have."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ersm.columns.concepts import NO_CONCEPT
from ersm.core import limits
from ersm.core.arrays import MASK_BITS, NOTHING, Array, Ragged, chunks, distinct, grouped, integers, offsets
from ersm.core.errors import LimitError
from ersm.model.schema import Schema
from ersm.sql import syntax
from ersm.sql.facets import Facet
from ersm.sql.field import Raw

SHARED, UNUSED = -1, -2


class Split(NamedTuple):
    """Rows that are equal in `key` have the same concepts, among those asked about."""

    key: str
    concepts_of: Callable[[Raw], frozenset[int]]
    most_keys: float = math.inf


class SqlConcepts:
    def __init__(self, schema: Schema, facets: Iterable[Facet]) -> None:
        self.schema = schema
        self.facets = [facet for facet in facets if (facet.concepts != NO_CONCEPT).any()]
        self._firsts = offsets(integers(len(facet.concepts) for facet in self.facets))
        lowest = np.concatenate([NOTHING, *(facet.concepts for facet in self.facets)])
        self._held = schema.with_ancestors(Ragged(np.arange(len(lowest) + 1), lowest).where(lowest != NO_CONCEPT))
        self._entries = self._held.transposed(len(schema))
        self._facet_of_entry = np.repeat(np.arange(len(self.facets)), np.diff(self._firsts))

        holders = Ragged.from_pairs(self._held.items, self._facet_of_entry[self._held.owners()], len(schema))
        self.owners = np.where(holders.lengths() > 0, SHARED, UNUSED)  # or the one facet that gives the concept
        is_alone = holders.lengths() == 1
        self.owners[is_alone] = holders.items[holders.starts[:-1][is_alone]]
        self.has = lru_cache(4096)(lambda concept: self.has_any([concept]))

    def has_any(self, concepts: Sequence[int]) -> str:
        entries = distinct(self._entries.take(integers(concepts)).items).astype(np.int64)
        by_facet = grouped(self._facet_of_entry[entries]) if len(entries) else ()
        return syntax.any_of(self.facets[at].condition(entries[part] - self._firsts[at]) for at, part in by_facet)

    def held(self, facet: int, raws: Iterable[Raw]) -> Ragged:
        """For each key of a facet, the concepts that it gives."""
        entries = Ragged.from_lists([self.facets[facet].entries_of(raw) for raw in raws])
        concepts = self._held.take(entries.items + self._firsts[facet])
        return Ragged.from_pairs(np.repeat(entries.owners(), concepts.lengths()), concepts.items, len(entries))

    def held_by_entry(self, facet: int) -> Ragged:
        """For each entry of a facet, the concepts that it gives."""
        return self._held.take(np.arange(self._firsts[facet], self._firsts[facet + 1]))

    def cards_on_opening(self) -> tuple[Array, Array]:
        """The card of each concept as far as opening the table told it, and the concepts of which it did not."""
        by_entry = (np.full(len(each.concepts), np.nan) if each.cards is None else each.cards for each in self.facets)
        cards = np.bincount(
            self._held.items, np.concatenate([NOTHING, *by_entry])[self._held.owners()], len(self.schema)
        )
        is_unknown = np.isnan(cards) | (self.owners == SHARED)
        return np.where(is_unknown, 0, cards).astype(np.int64), np.flatnonzero(is_unknown)

    def left_open(self, label: Sequence[int]) -> Array:
        """All concepts but those of the columns whose one value the label names."""
        is_leaf = self.schema.children.take(integers(label)).lengths() == 0
        owners = self.owners[integers(label)[is_leaf]].tolist()
        settled = [owner for owner in owners if owner >= 0 and not self.facets[owner].is_list]
        return np.flatnonzero(~np.isin(self.owners, settled))

    def single_keys(self, intent: Array) -> set[str]:
        """The keys that have one value in all rows with these concepts."""
        entries = self._entries.take(intent[self._entries.lengths()[intent] == 1]).items
        facets = (self.facets[at] for at in self._facet_of_entry[entries].tolist())
        return {facet.key for facet in facets if not facet.is_list}

    def divided(self, concepts: Array, group_small: bool = False) -> tuple[dict[int, Array], list[int]]:
        """The concepts that are best found by grouping on their facet, by facet; and those to test one by one.

        With `group_small`, a facet is grouped however few concepts it gives, unless it has very many keys.
        """
        by_facet, tested = {}, []
        for shifted, places in grouped(self.owners[concepts] - UNUSED) if len(concepts) else ():
            owner = shifted + UNUSED
            most_tested = self.facets[owner].most_tested if owner >= 0 else math.inf
            if len(places) > most_tested or (group_small and most_tested < MASK_BITS):
                by_facet[owner] = concepts[places]
            elif owner != UNUSED:
                tested += concepts[places].tolist()
        return by_facet, tested

    def masks(self, concepts: Sequence[int], bits: int = MASK_BITS) -> list[str]:
        if len(concepts) > limits.SQL_CONCEPTS_A_QUERY:
            raise LimitError(f"that would test over {limits.SQL_CONCEPTS_A_QUERY:,} concepts at once; raise --min-card")
        return [syntax.mask_of(list(map(self.has, concepts[word]))) for word in chunks(len(concepts), bits)]

    def facet_split(self, facet: int, concepts: Array) -> Split:
        wanted, first = frozenset(concepts.tolist()), int(self._firsts[facet])
        key, entries_of = self.facets[facet].key, self.facets[facet].entries_of

        @lru_cache(1 << 16)
        def of_entry(entry: int) -> frozenset[int]:
            return wanted.intersection(self._held[first + entry].tolist())

        return Split(key, lru_cache(4096)(lambda raw: frozenset().union(*map(of_entry, entries_of(raw)))))

    def _coarse_split(self, facet: int, concepts: Array) -> Split:
        """Like `facet_split`, but values that give the same concepts share a key, where that makes far fewer keys."""
        held, numbers = self.held_by_entry(facet), dict[frozenset[int], int]()
        given = held.where(np.isin(held.items, concepts)).tolist()
        by_entry = integers(numbers.setdefault(frozenset(of_entry), len(numbers)) for of_entry in given)
        key = self.facets[facet].numbered(by_entry) if 3 * len(numbers) < 2 * len(by_entry) else None
        if key is None:
            is_list = self.facets[facet].is_list
            return self.facet_split(facet, concepts)._replace(most_keys=math.inf if is_list else len(by_entry) + 1)
        classes = list(numbers)
        return Split(key, lambda raw: frozenset() if raw is None else classes[int(raw)], len(classes) + 1)

    def splits(self, concepts: Array, bits: int = MASK_BITS, coarse: bool = False) -> list[Split]:
        """Keys that between them tell which of the concepts a row has. `coarse` ones make fewer groups, more slowly."""
        by_facet, tested = self.divided(concepts)
        words = zip(self.masks(tested, bits), chunks(len(tested), bits), strict=True)
        by_mask = [mask_split(mask, tested[word]) for mask, word in words]
        split_of = self._coarse_split if coarse else self.facet_split
        return [*(split_of(facet, held) for facet, held in by_facet.items()), *by_mask]


def mask_split(mask: str, concepts: Sequence[int]) -> Split:
    """For a mask that has a bit for each of the concepts."""
    return Split(mask, lambda raw: frozenset(in_mask(int(raw or 0), concepts)), 2 ** len(concepts))


def in_mask(mask: int, concepts: Sequence[int]) -> list[int]:
    found = []
    while mask:
        found.append(concepts[(mask & -mask).bit_length() - 1])
        mask &= mask - 1
    return found
