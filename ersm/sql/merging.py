"""Turns the groups that a database returns into merged rows."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from ersm.backends.merging import merge_rows
from ersm.backends.protocols import MergedRows
from ersm.columns.strings import to_numpy
from ersm.core.arrays import NOTHING, Array, Ragged, integers, narrowed
from ersm.core.errors import TooManyRows
from ersm.core.progress import report
from ersm.model.context import Block
from ersm.sql.concepts import Split
from ersm.sql.engines.base import FetchedColumn
from ersm.sql.field import Raw
from ersm.sql.relation import Relation

_ESTIMATE_ERROR = 1.5  # times the true count, at most

Kept = Callable[[frozenset[int]], frozenset[int]]  # from the concepts of a class, to what tells it apart in a count


class Classes(dict[Raw, int]):
    """Collects the keys of one split as a block. Keys that give the same concepts get the same code."""

    def __init__(self, split: Split) -> None:
        self._split = split
        self._codes_by_concepts: dict[frozenset[int], int] = {}
        self._batches = [np.empty(0, np.uint8)]

    def __missing__(self, key: Raw) -> int:
        self[key] = self._codes_by_concepts.setdefault(self._split.concepts_of(key), len(self._codes_by_concepts))
        return self[key]

    def add(self, keys: FetchedColumn) -> None:
        self._batches.append(self.encoded(keys))

    def encoded(self, keys: FetchedColumn) -> Array:
        if not isinstance(keys, pa.Array):
            return self._codes(keys)
        encoded = keys.dictionary_encode(null_encoding="encode")
        return self._codes(encoded.dictionary.to_pylist()).take(to_numpy(encoded.indices))

    def _codes(self, keys: Iterable[Raw]) -> Array:
        return narrowed(integers(map(self.__getitem__, keys)))

    def block(self) -> Block:
        return Block(np.concatenate(self._batches), Ragged.from_lists(list(map(sorted, self._codes_by_concepts))))

    def restricted(self, kept: Kept) -> Block:
        """A block with a row for each code so far, and what is kept of its concepts."""
        numbers: dict[frozenset[int], int] = {}
        codes = integers(numbers.setdefault(kept(concepts), len(numbers)) for concepts in self._codes_by_concepts)
        return Block(codes, Ragged.from_lists(list(map(sorted, numbers))))


def refuse_too_many(relation: Relation, splits: Sequence[Split], where: str, table_rows: int) -> None:
    """Raises if the groups are clearly too many to fetch. The estimate takes one scan, and making them far longer."""
    most_cells, keys = relation.engine.most_merged_cells, [split.key for split in splits]
    at_most = min(table_rows, math.prod(float(min(split.most_keys, table_rows)) for split in splits))
    if at_most * len(keys) > _ESTIMATE_ERROR * most_cells and (estimate := relation.engine.distinct_estimate(keys)):
        ((groups,),) = relation.session.query(f"SELECT {estimate} {relation.rows(where)}")
        if groups * len(keys) > _ESTIMATE_ERROR * most_cells:
            raise TooManyRows(most_cells)


def rows_of_groups(
    splits: Sequence[Split], batches: Iterable[tuple[list[FetchedColumn], Array]], variables: int, most_cells: int
) -> MergedRows:
    """Each batch has a column of keys for each split; and a row each of cards, weights and the variables' sums."""
    classes, amounts = [Classes(split) for split in splits], [np.empty((2 + variables, 0))]
    cells = 0
    for keys, batch in batches:
        report("counting in the database")
        cells += batch.shape[1] * len(splits)
        if cells > most_cells:
            raise TooManyRows(most_cells)
        for split_classes, column in zip(classes, keys, strict=True):
            split_classes.add(column)
        amounts.append(batch)
    cards, _, *sums = np.concatenate(amounts, axis=1)
    if not len(cards):
        return MergedRows([], NOTHING, sums)
    return merge_rows([each.block() for each in classes], cards.astype(np.int64), sums)
