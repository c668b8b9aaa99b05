"""The concepts that a search uses, numbered commonest first, and which rows of a space have them."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ersm.backends.protocols import MergedRows
from ersm.core.arrays import NOTHING, Array, Ragged, integers, occurrences, offsets, spans
from ersm.core.errors import TooManyRows
from ersm.core.progress import report
from ersm.explore.space import Space
from ersm.rules.kernels.marking import MARKING, Marking

WORD_BITS = 64


class Items:
    """An *item* is a concept's position in `concepts`.

    The order is the same on every back end, and an ancestor comes before its descendants.
    """

    def __init__(self, space: Space, is_wanted: Array) -> None:
        self.space, self.schema = space, space.lattice.schema
        cards, wanted = space.lattice.tally(space).cards, np.flatnonzero(is_wanted)
        by_name = integers(sorted(wanted.tolist(), key=self.schema.names.__getitem__))
        # Of concepts with the same resources, the one with the shortest name is met first.
        lengths = integers(len(self.schema.names[concept]) for concept in by_name.tolist())
        by_rank = np.lexsort((lengths, self.schema.depths[by_name], -cards[by_name]))
        self.concepts: Array = by_name[by_rank]
        self.cards: Array = cards[self.concepts].astype(np.int64)
        self.name_ranks: Array = by_rank  # by item, its place in the order of names
        self.item_of = np.full(len(self.schema), -1)
        self.item_of[self.concepts] = np.arange(len(self.concepts))

    def __len__(self) -> int:
        return len(self.concepts)

    @cached_property
    def names(self) -> list[str]:
        return [self.schema.names[concept] for concept in self.concepts.tolist()]

    def as_labels(self) -> Ragged:
        """Each item's concept, as a row of its own."""
        return Ragged(np.arange(len(self) + 1), self.concepts)

    def parents(self) -> Ragged:
        """For each item, the nearest items above it."""
        rows, concepts = np.arange(len(self)), self.concepts
        found_rows, found = [NOTHING], [NOTHING]
        while len(rows):
            parents = self.schema.parents.take(concepts)
            rows, items = np.repeat(rows, parents.lengths()), self.item_of[parents.items]
            found_rows.append(rows[items >= 0])
            found.append(items[items >= 0])
            rows, concepts = np.unique([rows[items < 0], parents.items[items < 0]], axis=1)
        return Ragged.from_pairs(np.concatenate(found_rows), np.concatenate(found), len(self))

    @cached_property
    def rows(self) -> ItemRows:
        try:
            merged = self.space.lattice.counts.merged_rows(self.space.label, np.sort(self.concepts))
        except TooManyRows as error:
            raise TooManyRows(error.most_cells, "raise --min-size, narrow the space or choose --facets") from None
        return ItemRows(merged, self.item_of, len(self))


class ItemRows:
    """Rows of items. A row stands for `2 ** shift` resources, so that a word of rows is counted by one shift.

    A merged row is split by the binary digits of its card. Rows come by rising shift, and a word holds only one shift.
    """

    def __init__(self, merged: MergedRows, item_of: Array, items: int) -> None:
        self._items = items
        digits = range(int(merged.cards.max(initial=1)).bit_length())
        parts = [np.flatnonzero(merged.cards >> digit & 1) for digit in digits]
        lengths = integers(map(len, parts))
        words = -(-lengths // WORD_BITS)
        self.shifts = np.repeat(np.arange(len(parts)), lengths)
        self.word_shifts = np.repeat(np.arange(len(parts)), words)
        self._bits = spans(offsets(words)[:-1] * WORD_BITS, lengths)
        rows = np.concatenate(parts) if len(parts) > 1 else slice(None)
        self._blocks = [(np.asarray(block.codes[rows]), block.classes.mapped(item_of)) for block in merged.blocks]

    def __len__(self) -> int:
        return len(self.shifts)

    def bitmaps(self, items: Array) -> Array:
        """For each of these items, a row of words whose bits are the rows that have it."""
        bitmaps, place_of = np.zeros((len(items), len(self.word_shifts)), np.uint64), np.full(self._items, -1)
        place_of[items] = np.arange(len(items))
        no_lists = [np.empty(0, np.int32), NOTHING] * 2
        self._mark(place_of, [bitmaps.reshape(-1), self._bits, *no_lists], bitmaps.shape[1])
        return bitmaps

    def count(self, bitmap: Array) -> int:
        """How many resources the set bits stand for."""
        return int((np.bitwise_count(bitmap).astype(np.int64) << self.word_shifts).sum())

    @cached_property
    def lists(self) -> tuple[Ragged, Ragged]:
        """The items of each row, in no order; and the rows of each item, ascending."""
        lengths, holders = np.zeros(len(self), np.int64), np.zeros(self._items, np.int64)
        for codes, classes in self._blocks:
            lengths += classes.lengths().take(codes)
            np.add.at(holders, classes.items, np.repeat(occurrences(codes, len(classes)), classes.lengths()))
        by_row, by_item = (Ragged(offsets(each), np.empty(lengths.sum(), np.int32)) for each in (lengths, holders))
        filled = [by_row.items, by_row.starts.copy(), by_item.items, by_item.starts.copy()]
        self._mark(np.arange(self._items), [np.empty(0, np.uint64), NOTHING, *filled], 0)
        return by_row, by_item

    def _mark(self, place_of: Array, filled: list[Array], words: int) -> None:
        MARKING.expect(len(self) * len(self._blocks))  # or the first blocks would be interpreted
        for codes, classes in self._blocks:
            report("finding rules")
            classes = classes.mapped(place_of)
            classes = classes.where(classes.items >= 0)
            if len(classes.items):
                arrays = (np.ascontiguousarray(array, np.int64) for array in (codes, classes.starts, classes.items))
                MARKING.run(Marking(*arrays, *filled), words, work=len(codes) * len(classes.items) // len(classes))
