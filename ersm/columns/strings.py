"""Arrow string arrays to and from numpy. Arrow's own converters would import pandas, which takes 0.3 s."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.core.arrays import Array, Ragged, Texts

Strings = Any  # an Arrow array of large strings with no nulls
_FEW, _SHORT = 24, 100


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
    if which.dtype == bool and which.all():
        return strings
    positions = np.ascontiguousarray(np.flatnonzero(which) if which.dtype == bool else which, np.int64)
    return strings.take(pa.Array.from_buffers(pa.int64(), len(positions), [None, pa.py_buffer(positions)]))


def _as_few(strings: Strings) -> list[str] | None:
    """The strings, if so few that Python is quicker than one call of Arrow, which compiles its pattern anew."""
    if len(strings) > _FEW:
        return None
    texts: list[str] = strings.to_pylist()
    return texts if all(len(text) <= _SHORT and "\n" not in text for text in texts) else None


def matching(strings: Strings, pattern: str) -> Array:
    """Which strings hold a match. The pattern must mean the same to RE2 and to Python's `re`."""
    if (texts := _as_few(strings)) is not None:
        search = re.compile(pattern, re.ASCII if pattern.isascii() else 0).search
        return np.array([search(text) is not None for text in texts], bool)
    return to_numpy(pc.match_substring_regex(strings, pattern))


def ends_in_digit(strings: Strings) -> Array:
    text = texts_of(strings).encoded
    last = np.append(np.uint8(0), text.items)[text.starts[1:]]
    return np.asarray((last >= ord("0")) & (last <= ord("9")) & (text.lengths() > 0))


def among(strings: Strings, values: Iterable[str]) -> Array:
    """Which strings are one of the values."""
    wanted = set(values)
    if (texts := _as_few(strings)) is not None:
        return np.array([text in wanted for text in texts], bool)
    if wanted == {""}:
        return np.asarray(to_numpy(pc.binary_length(strings)) == 0)
    return to_numpy(pc.is_in(strings, value_set=strings_of(wanted)))


def encoded(strings: Strings) -> tuple[Array, Strings]:
    """Codes, and the distinct values in order of appearance."""
    dictionary = strings.dictionary_encode()
    return to_numpy(dictionary.indices), dictionary.dictionary
