"""The categorized resources: which concepts each has, its weight, and the cells that it came with."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from ersm.core.arrays import NOTHING, Array, Ragged, Texts, distinct, integers, narrowed, occurrences, offsets
from ersm.core.exact import check_weights_add_up
from ersm.model.schema import Schema

Order = Literal["text", "number", "date"]


@dataclass(frozen=True)
class Block:
    """Resource `r` has the concepts `classes[codes[r]]`. A column is a block with a class for each value or range."""

    codes: Array
    classes: Ragged

    @classmethod
    def of(cls, rows: Ragged) -> Block:
        return cls(np.arange(len(rows), dtype=np.uint32), rows)

    def rows(self, resources: Array) -> Ragged:
        return self.classes.take(self.codes[resources])

    def class_counts(self, resources: Array | slice, weights: Array | None) -> Array:
        return np.bincount(self.codes[resources], weights, len(self.classes))

    def count_into(self, totals: Array, resources: Array | slice, weights: Array | None) -> None:
        _add_by_concept(totals, self.classes, self.class_counts(resources, weights))


def _add_by_concept(totals: Array, classes: Ragged, amounts: Array) -> None:
    """Adds the amount of each class to the totals of its concepts."""
    if 2 * len(present := np.flatnonzero(amounts)) <= len(amounts):
        classes, amounts = classes.take(present), amounts[present]
    if amounts.min(initial=1) == amounts.max(initial=1):
        totals += occurrences(classes.items, len(totals))
    else:
        np.add.at(totals, np.asarray(classes.items), np.repeat(amounts, classes.lengths()))


def joined_classes(blocks: Sequence[Block]) -> Ragged:
    """The classes of all the blocks, numbered in one sequence."""
    if len(blocks) == 1:
        return blocks[0].classes
    starts = offsets(np.concatenate([NOTHING, *(block.classes.lengths() for block in blocks)]))
    return Ragged(starts, np.concatenate([np.empty(0, np.uint8), *(block.classes.items for block in blocks)]))


@dataclass(frozen=True)
class Column:
    """Cells as codes into the distinct values. A missing cell is the empty value."""

    name: str
    codes: Array
    values: Texts
    order: Order = "text"
    numbers: Array | None = None  # for each value: the number, a day as yyyymmdd, or an ordered text's place

    def cells(self, resources: Array) -> list[str]:
        codes = self.codes[resources]
        if len(codes) < len(self.values):
            return self.values.take(codes)
        return list(np.array(self.values.tolist(), object).take(codes).tolist())


@dataclass(frozen=True)
class Origin:
    """How a mined context was read, so that it can be read again. It holds no password."""

    source: str | None  # an absolute path or a URL; None for a pipe or a Python object
    options: dict[str, Any]  # the reading options by keyword
    min_card: str  # as it was asked for: a count, a percentage, or auto
    stamps: dict[str, list[int]]  # the state of each input file just before it was read


@dataclass(frozen=True)
class Votes:
    """Where several users tagged: by resource, the weight of those who gave each of its concepts, and of them all."""

    concepts: Ragged
    amounts: Ragged  # in the same places as `concepts`
    totals: Array

    def subset(self, resources: Array) -> Votes:
        return Votes(self.concepts.take(resources), self.amounts.take(resources), self.totals[resources])


@dataclass(frozen=True)
class Context:
    """Resources are numbered by falling weight, so topK is the first K members of any set."""

    schema: Schema
    blocks: list[Block]  # no concept is in two of them
    positions: Array  # each resource's row or line in the input, from 1: its id when there are no `ids`
    weights: Array | None = None
    ids: Column | None = None
    columns: list[Column] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)
    tagged: bool = False  # some concepts come from tags, which no column shows
    rules: dict[str, dict[str, Any]] = field(default_factory=dict)  # how each column was read; see `Plan.settled`
    origin: Origin | None = None
    votes: Votes | None = None
    frame_index: Any = None  # of the pandas frame whose rows they are, by position; an index file does not keep it

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def cards(self) -> Array:
        """How many resources have each concept."""
        return self.count(slice(None))

    @cached_property
    def classes(self) -> Ragged:
        """Those of all blocks. Work on them all at once spares a wide table thousands of small steps."""
        return joined_classes(self.blocks)

    @cached_property
    def first_classes(self) -> Array:
        """Where each block's classes start among the `classes`, and their end."""
        return offsets(integers(len(block.classes) for block in self.blocks))

    def count(self, resources: Array | slice, weights: Array | None = None) -> Array:
        """By concept, how many of the resources have it, or the sum of their weights."""
        totals = np.zeros(len(self.schema), np.int64 if weights is None else np.float64)
        by_block = (block.class_counts(resources, weights) for block in self.blocks)
        _add_by_concept(totals, self.classes, np.concatenate([NOTHING, *by_block]))
        return totals

    def masks(self, concepts: Array, resources: Array | slice) -> Array:
        """For each resource, which of a word's worth of concepts it has, as bits."""
        return self._sums(concepts, 1 << np.arange(len(concepts)), resources)

    def sizes(self, concepts: Array, resources: Array) -> Array:
        """For each resource, how many of the concepts it has."""
        return self._sums(concepts, np.ones(len(concepts), np.int64), resources)

    def _sums(self, concepts: Array, numbers: Array, resources: Array | slice) -> Array:
        """For each resource, the sum of the numbers that go with those of the concepts that it has."""
        number_of = np.zeros(len(self.schema), np.int64)
        number_of[concepts] = numbers
        sums = np.zeros(len(self.positions[resources]), narrowed(numbers.sum(keepdims=True)).dtype)
        by_class = self.classes.sums_of(number_of).astype(sums.dtype)
        for at in np.flatnonzero(np.diff(np.flatnonzero(by_class).searchsorted(self.first_classes))).tolist():
            sums += by_class[self.first_classes[at] :].take(self.blocks[at].codes[resources])
        return sums.astype(np.int64, copy=False)

    def rows(self, resources: Array) -> Ragged:
        """The concepts of these resources."""
        if len(self.blocks) == 1:
            return self.blocks[0].rows(resources)
        codes = np.array([block.codes[resources] for block in self.blocks], np.int64)
        held = self.classes.take((codes.reshape(len(self.blocks), len(resources)).T + self.first_classes[:-1]).ravel())
        owners = np.repeat(np.arange(len(resources)), np.diff(held.starts[np.arange(len(resources) + 1) * len(codes)]))
        return Ragged.from_pairs(owners, held.items, len(resources))

    def names(self, resources: Array) -> list[str]:
        return self.ids.cells(resources) if self.ids else list(map(str, self.positions[resources].tolist()))

    def subset(self, resources: Array) -> Context:
        def taken(column: Column) -> Column:
            return replace(column, codes=column.codes[resources])

        return replace(
            self,
            blocks=[Block(block.codes[resources], block.classes) for block in self.blocks],
            positions=self.positions[resources],
            weights=None if self.weights is None else self.weights[resources],
            ids=self.ids and taken(self.ids),
            votes=self.votes and self.votes.subset(resources),
            columns=[taken(column) for column in self.columns],
        )

    def heaviest_first(self) -> Context:
        if self.weights is None:
            return self
        check_weights_add_up(self.weights.max(), len(self))
        return self.subset(np.argsort(-self.weights, kind="stable"))


def id_column(names: Sequence[str], name: str = "id") -> Column:
    return Column(name, np.arange(len(names), dtype=np.uint32), Texts.of(names))


def with_ancestors(blocks: Sequence[Block], schema: Schema) -> list[Block]:
    """The blocks with everything above their concepts, found for all of a wide table's columns at once."""
    if len(blocks) < 2 or schema.is_flat:
        return [Block(block.codes, schema.with_ancestors(block.classes)) for block in blocks]
    whole = schema.with_ancestors(joined_classes(blocks))
    found, first = [], 0
    for block in blocks:
        starts = whole.starts[first : first + len(block.classes) + 1]
        found.append(Block(block.codes, Ragged(starts - starts[0], whole.items[starts[0] : starts[-1]])))
        first += len(block.classes)
    return found


def disjoint(blocks: Iterable[Block], concepts: int) -> list[Block]:
    """Merges the blocks that share a concept, as columns do under one parent, so that counts add up."""
    blocks = list(blocks)
    if len(blocks) < 2:
        return blocks
    held = [distinct(block.classes.items) for block in blocks]
    holders = np.bincount(np.concatenate(held), minlength=concepts)
    shares = [bool((holders[concepts_held] > 1).any()) for concepts_held in held]
    if not any(shares):
        return blocks
    sharing = [block.classes.take(block.codes) for block, shared in zip(blocks, shares, strict=True) if shared]
    merged = Ragged.united(sharing, len(blocks[0].codes))
    alone = [block for block, shared in zip(blocks, shares, strict=True) if not shared]
    return [*alone, Block.of(Ragged(merged.starts, narrowed(merged.items)))]
