"""Turns the groups that a database returns into merged rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from ersm.backends.merging import merge_rows
from ersm.backends.protocols import MergedRows
from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, Ragged
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.model.context import Block
from ersm.sql.concepts import Split
from ersm.sql.engines.base import SqlRow
from ersm.sql.field import Raw


class _Classes(dict[Raw, int]):
    """Numbers the keys of one split, so that keys with the same concepts get the same number."""

    def __init__(self, split: Split) -> None:
        self._split = split
        self._numbers: dict[frozenset[int], int] = {}

    def __missing__(self, key: Raw) -> int:
        self[key] = self._numbers.setdefault(self._split.concepts_of(key), len(self._numbers))
        return self[key]

    def block(self, codes: Array) -> Block:
        return Block(codes, Ragged.from_lists([sorted(concepts) for concepts in self._numbers]))


def rows_of_groups(
    splits: Sequence[Split], batches: Iterable[tuple[list[SqlRow], Array]], variables: int
) -> MergedRows:
    """Each batch has a column of keys for each split; and a row each of cards, weights and the variables' sums."""
    classes = [_Classes(split) for split in splits]
    codes, amounts = [np.empty((len(splits), 0), np.uint32)], [np.empty((2 + variables, 0))]
    cells = 0
    for keys, batch in batches:
        report("counting in the database")
        cells += batch.shape[1] * len(splits)
        if cells > limits.SQL_MERGED_CELLS:
            raise LimitError(
                f"the distinct rows have over {limits.SQL_MERGED_CELLS:,} cells; narrow the space or choose --facets"
            )
        numbered = [list(map(numbers.__getitem__, column)) for numbers, column in zip(classes, keys, strict=True)]
        codes.append(np.array(numbered, np.uint32).reshape(len(splits), batch.shape[1]))
        amounts.append(batch)
    cards, _, *sums = np.concatenate(amounts, axis=1)
    if not len(cards):
        return MergedRows([], NOTHING, sums)
    blocks = [numbers.block(column) for numbers, column in zip(classes, np.concatenate(codes, axis=1), strict=True)]
    return merge_rows(blocks, cards.astype(np.int64), sums)
