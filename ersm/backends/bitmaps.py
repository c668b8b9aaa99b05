"""Counts over resources in memory or in an index."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from pyroaring import BitMap

from ersm.backends.extents import bitmap_of, members
from ersm.backends.implications import inclusions
from ersm.backends.lookup import ContextLookup
from ersm.backends.merging import merge_rows, restricted
from ersm.backends.protocols import GridGroups, Groups, Label, MergedRows, Page, Quoting, Sorting, Tally, Total
from ersm.core import limits
from ersm.core.arrays import MASK_BITS, Array, Ragged, chunks
from ersm.core.cancel import checkpoint
from ersm.core.text import natural_key, unique_names
from ersm.model.context import Column, Context, Order
from ersm.model.scope import Clause, Scope
from ersm.model.variable import Indicator, SquaredDeviation, Variable

_PAGE = 1 << 14
_FEW_RESOURCES = 50  # one in so many
_ROWS_AT_ONCE = 1 << 21


class Bitmaps:
    is_live = has_costly_scans = False
    has_changed = False

    def __init__(self, context: Context, lookup: ContextLookup | None = None, scope: BitMap | None = None) -> None:
        self.context = context
        self.schema = context.schema
        self.measures = context.measures
        self.is_weighted = context.weights is not None
        self.has_names = context.ids is not None
        self.visit_limit = limits.BITMAP_VISITS
        self._columns = {column.name: column for column in context.columns}
        self.columns: dict[str, Order] = {column.name: column.order for column in context.columns}
        self.rules = context.rules
        self._tags_column = unique_names(["concepts"], self.columns)[0]
        self.lookup = lookup or ContextLookup(context)
        self._extents = self.lookup.extents
        self._scope = BitMap(range(len(context))) if scope is None else scope
        self._selected = lru_cache(8)(self._select)
        self._indicated = lru_cache(2)(self._indicate)
        self._sorted = lru_cache(1)(self._sort)

    def within(self, scope: Scope) -> Bitmaps:
        return Bitmaps(self.context, self.lookup, BitMap.intersection(self._scope, *map(self.lookup.passing, scope)))

    def cards(self, label: Label, clauses: Sequence[Clause]) -> list[int]:
        return [self._selected(label).intersection_cardinality(self.lookup.passing(clause)) for clause in clauses]

    def refreshed(self) -> Bitmaps:
        return self

    def recounted(self) -> Bitmaps:
        return self

    def close(self) -> None:
        pass

    def _select(self, label: Label) -> BitMap:
        return BitMap.intersection(*sorted([self._scope, *(self._extents[c] for c in label)], key=len))

    def members(self, label: Label) -> Array:
        return members(self._selected(label))

    def context_of(self, label: Label) -> Context:
        if len(self._selected(label)) == len(self.context):
            return self.context
        return self.context.subset(self.members(label))

    def _weights(self, resources: Array) -> Array:
        return np.ones(len(resources)) if self.context.weights is None else self.context.weights[resources]

    def tally(self, label: Label) -> Tally:
        card = len(self._selected(label))
        resources = slice(None) if card == len(self.context) else self.members(label)
        cards = self.context.cards if isinstance(resources, slice) else self.context.count(resources)
        if self.context.weights is None:
            return Tally(card, float(card), cards, cards.astype(float))
        weights = self.context.weights[resources]
        return Tally(card, float(weights.sum()), cards, self.context.count(resources, weights))

    def implications(self, label: Label, candidates: Array, tally: Tally, sources: int) -> Ragged:
        selected, part_of = self._selected(label), self._parts(label, candidates[:sources])
        return inclusions(self.context, selected, candidates, tally.cards[candidates], sources, part_of)

    def _parts(self, label: Label, concepts: Array) -> Callable[[int], BitMap]:
        """Gives the selected resources that have a concept. Few rows cost less than new extents for `concepts`."""
        selected = self._selected(label)
        if len(selected) * _FEW_RESOURCES < len(self.context) and not self._extents.has_all(concepts):
            resources = members(selected)
            holders = self.context.rows(resources).transposed(len(self.schema))
            return lambda concept: bitmap_of(resources[holders[concept]])
        return lambda concept: selected & self._extents[concept]

    def groups(self, concepts: Array, needed: Sequence[Label] = ()) -> Iterator[Groups]:
        label = tuple(choices[0] for choices in needed if len(choices) == 1)
        selected = self._rows(label)
        for part in chunks(len(self._selected(label)), _ROWS_AT_ONCE):
            resources = part if isinstance(selected, slice) else selected[part]
            words = [self.context.masks(concepts[word], resources) for word in chunks(len(concepts), MASK_BITS)]
            count, weights = len(words[0]), None if self.context.weights is None else self.context.weights[resources]
            if 1 << len(concepts) > count:
                ones = np.ones(count, np.int64)
                yield Groups(np.stack(words, axis=1), ones, ones.astype(float) if weights is None else weights)
                continue
            cards = np.bincount(words[0])  # there are fewer possible masks than resources
            masks, sums = np.flatnonzero(cards), cards if weights is None else np.bincount(words[0], weights)
            yield Groups(masks[:, None], cards[masks], sums[masks].astype(float))

    def grid_groups(
        self, label: Label, axes: Sequence[Array], variables: Sequence[Variable], column: str | None = None
    ) -> Iterator[GridGroups]:
        selected, keys = self.members(label), None if column is None else self.lookup.value_keys(column)
        for part in chunks(len(selected), _ROWS_AT_ONCE):
            resources = selected[part]
            amounts = [np.ones(len(resources)), self._weights(resources)]
            for variable in variables:
                numbers = self.numbers(variable, resources)
                amounts += [np.nan_to_num(numbers), ~np.isnan(numbers)]
            values = None if keys is None else keys[self._columns[str(column)].codes[resources]]
            yield GridGroups([self._positions(axis, resources) for axis in axes], amounts, values)

    def _positions(self, axis: Array, resources: Array) -> Ragged:
        position_of = np.full(len(self.schema), -1)
        position_of[axis] = np.arange(len(axis))
        parts = []
        for block in self.context.blocks:
            positions = block.classes.mapped(position_of)
            if (on_axis := positions.items >= 0).any():
                parts.append(positions.where(on_axis).take(block.codes[resources]))
        return parts[0] if len(parts) == 1 else Ragged.united(parts, len(resources))

    def _rows(self, label: Label) -> Array | slice:
        """The selected resources, as an index into arrays."""
        return slice(None) if len(self._selected(label)) == len(self.context) else self.members(label)

    def numbers(self, variable: Variable, resources: Array | slice) -> Array:
        """The variable's number for each of the resources, or NaN."""
        if isinstance(variable, Indicator):
            return self._indicated(variable)[resources]
        column = self._columns[variable.column if isinstance(variable, SquaredDeviation) else variable]
        numbers = _numbers(column)[:]
        if isinstance(variable, SquaredDeviation):
            numbers = (numbers - variable.centre) ** 2
        return np.asarray(numbers.take(column.codes[resources]))

    def _indicate(self, indicator: Indicator) -> Array:
        numbers, known = np.full(len(self.context), np.nan), self.within(indicator.known)
        numbers[known._rows(())] = 0
        numbers[known.within(indicator.holds)._rows(())] = 1
        return numbers

    def totals(self, label: Label, variables: Sequence[Variable]) -> list[Total]:
        resources, totals = self._rows(label), []
        for variable in variables:
            numbers = self.numbers(variable, resources)
            if (is_missing := np.isnan(numbers)).any():
                numbers = numbers[~is_missing]
            extremes = (float(numbers.min()), float(numbers.max())) if len(numbers) else (np.nan, np.nan)
            totals.append(Total(len(numbers), float(numbers.sum()), *extremes))
        return totals

    def variable_tally(self, label: Label, variable: Variable, tally: Tally) -> Tally:
        """Counts only the resources that change something: those with no number, and those whose number is not 0."""
        resources = self.members(label)
        numbers = self.numbers(variable, resources)
        is_missing = np.isnan(numbers)
        missing, added = resources[is_missing], np.flatnonzero((numbers != 0) & ~is_missing)
        cards = tally.cards - self.context.count(missing) if len(missing) else tally.cards
        sums = self.context.count(resources[added], None if isinstance(variable, Indicator) else numbers[added])
        return Tally(len(resources) - len(missing), float(numbers[added].sum()), cards, sums.astype(float))

    def histogram(self, label: Label, column: str, edges: Array) -> tuple[Array, Array]:
        numbers = _numbers(self._columns[column])[:]
        counts = np.bincount(self._columns[column].codes[self._rows(label)], minlength=len(numbers))
        numbers, counts = numbers[~np.isnan(numbers)], counts[~np.isnan(numbers)]
        bins = np.searchsorted(edges, numbers, side="right")
        return np.bincount(bins, counts, len(edges) + 1), np.bincount(bins, counts * numbers, len(edges) + 1)

    def merged_rows(self, label: Label, concepts: Array, variables: Sequence[Variable] = ()) -> MergedRows:
        resources, is_wanted = self._rows(label), np.zeros(len(self.schema), bool)
        is_wanted[concepts] = True
        blocks = [kept for block in self.context.blocks if (kept := restricted(block, is_wanted, resources))]
        numbers = [self.numbers(variable, resources) for variable in variables]
        sums = [np.where(np.isnan(each), 0, each) for each in numbers]
        return merge_rows(blocks, np.ones(len(self._selected(label)), np.int64), sums)

    def distribution(self, label: Label, column: str | None) -> Iterable[tuple[float, int]]:
        resources = self.members(label)
        numbers = self._weights(resources) if column is None else self.numbers(column, resources)
        values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
        return zip(values.tolist(), counts.tolist(), strict=True)

    def frame_index(self, label: Label) -> Any:
        index = self.context.frame_index
        return None if index is None else index.take(self.context.positions[self.members(label)].astype(np.int64) - 1)

    def cells(self, column: str, clause: Clause) -> list[str]:
        found, resources = self._columns[column], members(self._scope & self.lookup.passing(clause))
        return list(set(found.values.take(np.unique(found.codes[resources]))))

    def where(self, scope: Scope, write: Callable[[Quoting], str]) -> None:
        return None

    def nearest(self, concepts: Array, counted: Array, count: int) -> list[tuple[str, float]]:
        resources = self.members(())
        shared = self.context.sizes(concepts, resources)
        united = len(concepts) + self.context.sizes(counted, resources) - shared
        dists = (united - shared) / np.maximum(1, united)
        first = np.argsort(dists, kind="stable")[:count]
        return list(zip(self.context.names(resources[first]), dists[first].tolist(), strict=True))

    def constants(self, label: Label) -> dict[str, str]:
        selected = self._selected(label)
        few = members(selected[:: len(selected) // 32 + 1])
        found = {}
        for column in self.context.columns:
            if _is_constant(column, few) and _is_constant(column, members(selected)):
                found[column.name] = column.cells(few[:1])[0]
        return {name: value for name, value in found.items() if value}

    def _sort(self, label: Label, sorting: Sorting) -> Array:
        resources, column = self.members(label), self._columns[sorting.column]
        if column.numbers is None:
            codes, code_of = np.unique(column.codes[resources], return_inverse=True)
            values = column.values.take(codes)
            ranks = np.full(len(codes), np.nan)
            order = sorted((at for at, value in enumerate(values) if value), key=lambda at: natural_key(values[at]))
            ranks[order] = np.arange(len(order))
            keys = ranks[code_of]
        else:
            keys = self.numbers(column.name, resources)
        return resources[np.argsort(-keys if sorting.descending else keys, kind="stable")]

    def pages(self, label: Label, start: int, count: int | None, sorting: Sorting | None) -> Iterator[Page]:
        wanted = slice(start, None if count is None else start + count)
        selected = self._sorted(label, sorting)[wanted] if sorting else members(self._selected(label)[wanted])
        for page in chunks(len(selected), _PAGE):
            checkpoint()
            resources = selected[page]
            cells = {column.name: column.cells(resources) for column in self.context.columns}
            if self.context.tagged:
                cells[self._tags_column] = self._tags(resources)
            yield Page(self.context.names(resources), self._weights(resources).tolist(), cells)

    def _tags(self, resources: Array) -> list[str]:
        names, concepts = self.schema.names, self.schema.concepts
        lowest = self.schema.lowest(self.context.rows(resources)).tolist()
        return [", ".join(names[c] for c in row if concepts[c].column is None) for row in lowest]


def _numbers(column: Column) -> Array:
    assert column.numbers is not None, "only columns of numbers or dates are compared and summed"
    return column.numbers


def _is_constant(column: Column, resources: Array) -> bool:
    codes = column.codes[resources]
    keys = _numbers(column)[codes] if column.order == "number" else codes
    return bool(len(keys) and keys.min() == keys.max())
