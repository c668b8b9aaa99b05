"""Merging the resources that have the same concepts into one row each."""

import math
from collections.abc import Sequence

import numpy as np

from ersm.backends.protocols import MergedRows
from ersm.core.arrays import MASK_BITS, Array, renumbered
from ersm.model.context import Block


def restricted(block: Block, is_wanted: Array, rows: Array | slice) -> Block | None:
    """These rows of a block, with only the wanted concepts. None if it has none of them."""
    is_kept = is_wanted[block.classes.items[:]]
    return Block(block.codes[rows], block.classes.where(is_kept)) if is_kept.any() else None


def merge_rows(blocks: Sequence[Block], cards: Array, sums: Sequence[Array]) -> MergedRows:
    """Merges the rows whose codes are equal in every block, adding up their cards and sums.

    Rows stay apart when their codes do not fit in one word together, since few of them are then equal.
    """
    possible = math.prod(len(block.classes) for block in blocks)
    if possible >> MASK_BITS:
        return MergedRows(list(blocks), cards, list(sums))
    # A search takes rare concepts first, and runs faster where their rows lie together.
    blocks = sorted(blocks, key=lambda block: -len(block.classes))
    keys: Array = np.zeros(len(cards), np.int32 if possible < 1 << 31 else np.int64)
    for block in blocks:
        keys *= len(block.classes)
        np.add(keys, block.codes, out=keys, casting="unsafe")
    distinct_keys, merged_row = renumbered(keys, possible)

    merged_blocks = []
    for block in reversed(blocks):
        distinct_keys, codes = np.divmod(distinct_keys, len(block.classes))
        merged_blocks.append(Block(codes, block.classes))
    return MergedRows(
        merged_blocks[::-1],
        np.bincount(merged_row, cards).astype(np.int64),
        [np.bincount(merged_row, numbers) for numbers in sums],
    )
