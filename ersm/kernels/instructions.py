"""What a processor does in one instruction. `translation` puts the instruction in place of each call."""

import math

from ersm.core.arrays import Array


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
