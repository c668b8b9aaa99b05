"""Inner loops in plain Python, which run interpreted while the work is small and as machine code after that.

    class Bits(NamedTuple):
        words: Array
        counts: Array

    def count_rows(s: Bits, first: int, end: int) -> None:
        for row in range(first, end):
            s.counts[row] = count_bits(s.words[row])

    COUNTING = Kernel(count_rows, "the bit counter", vectorize=True)
    COUNTING.run(Bits(words, counts), 0, len(words), work=len(words))

The entry function takes a named tuple of arrays, then any `int` and `float` arguments. It returns an `int`, a `float`
or `None`. It and the functions that it calls keep to these rules:

- Arrays are contiguous, of one or two dimensions. `s.field[i]`, `s.field[i, j]` and `len(s.field)` are all that can be
  done with one. Nothing is allocated, and an array that is written overlaps no other.
- Machine code checks no bounds and takes no negative index, so try a change interpreted first.
- Every integer is read as a signed 64-bit one. A `uint64` with its top bit set is good only as a set of bits:
  `&`, `|`, `^`, `x & ~y`, `x & (x - 1)`, `(x >> k) & 1` and `==` work on it.
- Each combination of dtypes is compiled anew, which takes seconds. Give each field the same dtype on every call.
"""

from ersm.kernels.instructions import (
    BLOCK_WORDS,
    choose,
    count_bits,
    count_common,
    extract_bits,
    intersect,
    lowest_bit,
    move_down,
    prefetch,
    shift_left,
    shift_right,
    sqrt,
    sum_where,
)
from ersm.kernels.kernel import CORES, Kernel
from ersm.kernels.program import Field

__all__ = [
    "BLOCK_WORDS",
    "CORES",
    "Field",
    "Kernel",
    "choose",
    "count_bits",
    "count_common",
    "extract_bits",
    "intersect",
    "lowest_bit",
    "move_down",
    "prefetch",
    "shift_left",
    "shift_right",
    "sqrt",
    "sum_where",
]
