"""Turns one block of rows into bitmaps."""

from typing import NamedTuple

from ersm.core.arrays import Array
from ersm.kernels import Kernel


class Marking(NamedTuple):
    bitmaps: Array
    bits: Array  # by row, its bit in a bitmap
    codes: Array
    class_starts: Array
    class_items: Array


def mark(s: Marking, words: int) -> None:
    for row in range(len(s.codes)):
        word, bit = s.bits[row] >> 6, 1 << (s.bits[row] & 63)
        for at in range(s.class_starts[s.codes[row]], s.class_starts[s.codes[row] + 1]):
            s.bitmaps[s.class_items[at] * words + word] |= bit


MARKING = Kernel(mark, "the bitmaps for rules")
