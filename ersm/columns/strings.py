"""Arrow string arrays to and from numpy. Arrow's own converters would import pandas, which takes 0.3 s."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.core.arrays import Array, Ragged, Texts

Strings = Any  # an Arrow array of large strings with no nulls


def strings_of(values: Iterable[str]) -> Strings:
    encoded = Texts.of(values).encoded
    return pa.LargeStringArray.from_buffers(len(encoded), pa.py_buffer(encoded.starts), pa.py_buffer(encoded.items))


def texts_of(strings: Strings) -> Texts:
    if not len(strings):
        return Texts.of([])
    _, starts, data = strings.buffers()
    starts = np.frombuffer(starts, np.int64, len(strings) + 1, 8 * strings.offset)
    return Texts(Ragged(starts - starts[0], np.frombuffer(data or b"", np.uint8)[starts[0] : starts[-1]]))


def to_numpy(array: Any) -> Array:
    """For numbers or booleans with no nulls."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).astype(bool)
    return np.from_dlpack(array)


def picked(strings: Strings, which: Array) -> Strings:
    """By positions, or by a mask."""
    positions = np.ascontiguousarray(np.flatnonzero(which) if which.dtype == bool else which, np.int64)
    return strings.take(pa.Array.from_buffers(pa.int64(), len(positions), [None, pa.py_buffer(positions)]))


def matching(strings: Strings, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(strings, pattern)) if len(strings) else np.zeros(0, bool)


def among(strings: Strings, values: Iterable[str]) -> Array:
    return to_numpy(pc.is_in(strings, value_set=strings_of(values)))


def encoded(strings: Strings) -> tuple[Array, Strings]:
    """Codes, and the distinct values in order of appearance."""
    dictionary = strings.dictionary_encode()
    return to_numpy(dictionary.indices), dictionary.dictionary
