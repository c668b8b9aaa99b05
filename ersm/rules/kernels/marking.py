"""Turns one block of rows into bitmaps, or into lists."""

from typing import NamedTuple

from ersm.core.arrays import Array
from ersm.kernels import Kernel


class Marking(NamedTuple):
    codes: Array
    class_starts: Array
    class_items: Array
    # For bitmaps
    bitmaps: Array
    bits: Array  # by row, its bit in a bitmap
    # For lists: the items of each row and the rows of each item, and how far each list is filled
    row_items: Array
    row_ends: Array
    holders: Array
    holder_ends: Array


def mark(s: Marking, words: int) -> None:
    """Fills bitmaps of so many words, or at 0 the lists."""
    for row in range(len(s.codes)):
        for at in range(s.class_starts[s.codes[row]], s.class_starts[s.codes[row] + 1]):
            item = s.class_items[at]
            if words:
                s.bitmaps[item * words + (s.bits[row] >> 6)] |= 1 << (s.bits[row] & 63)
            else:
                s.row_items[s.row_ends[row]], s.holders[s.holder_ends[item]] = item, row
                s.row_ends[row] += 1
                s.holder_ends[item] += 1


MARKING = Kernel(mark, "the bitmaps for rules")
