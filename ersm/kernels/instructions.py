"""What a processor does in one instruction, or one for each block of words. `lowering` has their machine code."""

import math

from ersm.core.arrays import Array

BLOCK_WORDS = 8  # the widest vector register


def lowest_bit(mask: int) -> int:
    return (mask & -mask).bit_length() - 1


def count_bits(mask: int) -> int:
    return mask.bit_count()


def sqrt(number: float) -> float:
    return math.sqrt(number)


def choose(condition: int, if_so: int, if_not: int) -> int:
    """For where a branch would often be guessed wrong."""
    return if_so if condition else if_not


def prefetch(field: Array, at: int) -> None:
    """Starts to fetch an element that will soon be read."""


def shift_left(word: int, places: int) -> int:
    """Within 64 bits, by fewer than 64 places."""
    return (word << places) & ((1 << 64) - 1)


def shift_right(word: int, places: int) -> int:
    """Of an unsigned word, by fewer than 64 places."""
    return word >> places


def extract_bits(word: int, mask: int) -> int:
    """The bits of `word` that `mask` selects, moved together at the low end."""
    extracted = 0
    word &= mask
    while word:
        extracted |= 1 << count_bits(mask & (word - 1) & ~word)
        word &= word - 1
    return extracted


def count_common(words: Array, first: int, second: int, length: int) -> int:
    """How many bits two bitmaps in `words` share. `length` is a multiple of `BLOCK_WORDS`, and not 0."""
    return (_bitmap(words, first, length) & _bitmap(words, second, length)).bit_count()


def intersect(words: Array, to: int, first: int, second: int, length: int) -> None:
    """Writes the bits that two bitmaps share at `to`. `length` is as in `count_common`."""
    for at in range(length):
        words[to + at] = words[first + at] & words[second + at]


def sum_where(values: Array, first: int, words: Array, start: int, length: int) -> float:
    """The sum of `values[first + i]` over the bits `i` of a bitmap, added in the order that the machine code has."""
    lanes = [0.0] * 64
    for at in range(length):
        word = words[start + at]
        while word:
            lanes[lowest_bit(word)] += values[first + 64 * at + lowest_bit(word)]
            word &= word - 1
    while half := len(lanes) // 2:
        lanes = [low + high for low, high in zip(lanes[:half], lanes[half:], strict=True)]
    return lanes[0]


def move_down(field: Array, to: int, start: int, length: int) -> None:
    """Copies elements of a contiguous array to a lower position, where they may overlap."""
    field[to : to + length] = field[start : start + length]


def _bitmap(words: Array, start: int, length: int) -> int:
    return int.from_bytes(words[start : start + length].tobytes())
