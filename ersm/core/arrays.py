"""Lists of lists and lists of strings, held in flat arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

NOTHING: Array = np.empty(0, np.int64)
_MANY_TEXTS = 500
_CACHED_ITEMS = 1 << 16
MASK_BITS = 62  # a mask stays positive in a signed 64-bit integer, in numba and in SQL alike
_DENSE_KEYS = 8  # with no more possible keys than this for each one given, a table is faster than a sort


def integers(values: Iterable[int]) -> Array:
    return np.fromiter(values, np.int64)


def text_codes(texts: Iterable[str], codes: dict[str, int]) -> Array:
    """A float for each text, equal for equal ones, and NaN for the empty one. `codes` holds those given so far."""
    return np.array([codes.setdefault(text, len(codes)) if text else np.nan for text in texts], float)


def run_starts(ordered: Array) -> Array:
    """Where each run of equal neighbours begins."""
    changed = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=changed[1:])
    return np.flatnonzero(changed)


def distinct(values: Array) -> Array:
    """Sorted and without repeats. Several times faster than `np.unique`, which hashes."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def renumbered(keys: Array, possible: int) -> tuple[Array, Array]:
    """The distinct keys in ascending order, and the place of each key among them. Keys are from 0 to `possible`."""
    if possible > _DENSE_KEYS * len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.zeros(possible, bool)
    occurs[keys] = True
    distinct_keys = np.flatnonzero(occurs)
    place = np.empty(possible, np.int32)
    place[distinct_keys] = np.arange(len(distinct_keys))
    return distinct_keys, place.take(keys).astype(np.intp)


def narrowed(values: Array) -> Array:
    """Non-negative integers in the smallest type that holds them."""
    largest = int(values.max(initial=0))
    return values.astype(np.min_scalar_type(largest) if largest < 1 << 32 else np.int64, copy=False)


def occurrences(values: Array, count: int) -> Array:
    """How often each number below `count` occurs. `np.bincount` alone would first widen them all."""
    totals = np.zeros(count, np.int64)
    for part in chunks(len(values), max(_CACHED_ITEMS, 8 * count)):
        totals += np.bincount(values[part], minlength=count)
    return totals


def offsets(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def spans(firsts: Array, lengths: Array) -> Array:
    """The ranges `first .. first + length`, run together."""
    starts = offsets(lengths)
    positions = np.repeat(firsts - starts[:-1], lengths)
    positions += np.arange(starts[-1])
    return positions


def grouped(keys: Array) -> Iterator[tuple[int, Array]]:
    """Each distinct non-negative key, with the positions that hold it."""
    order = np.argsort(narrowed(keys), kind="stable")
    for start, end in pairwise([*run_starts(keys[order]), len(keys)]):
        yield int(keys[order[start]]), order[start:end]


def chunks(count: int, size: int) -> Iterator[slice]:
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `items[starts[i]:starts[i + 1]]`."""

    starts: Array
    items: Array

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]]) -> Ragged:
        return cls(offsets(integers(map(len, rows))), integers(chain.from_iterable(rows)))

    @classmethod
    def from_pairs(cls, rows: Array, items: Array, count: int) -> Ragged:
        """`count` rows, each sorted and without repeats."""
        shift = int(items.max(initial=0)).bit_length()
        dtype: Any = np.int32 if count << shift < 1 << 31 else np.int64
        keys = distinct(rows.astype(dtype) << shift | items.astype(dtype, copy=False))
        return cls(np.searchsorted(keys, np.arange(count + 1, dtype=dtype) << shift), keys & ((1 << shift) - 1))

    @classmethod
    def united(cls, parts: Sequence[Ragged], count: int) -> Ragged:
        """The union, row by row."""
        rows = np.concatenate([NOTHING, *(part.owners() for part in parts)])
        return cls.from_pairs(rows, np.concatenate([NOTHING, *(part.items for part in parts)]), count)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Array:
        start, end = self.starts[row : row + 2].tolist()
        return self.items[start:end]

    def lengths(self) -> Array:
        return np.diff(self.starts).astype(np.int64, copy=False)

    def owners(self) -> Array:
        """The row of each item."""
        return np.repeat(np.arange(len(self)), self.lengths())

    def locate(self, rows: Array) -> Ragged:
        """Where in `items` these rows lie."""
        rows = rows.astype(np.int64, copy=False)
        firsts = self.starts[rows].astype(np.int64, copy=False)
        lengths = self.starts[rows + 1] - firsts
        return Ragged(offsets(lengths), spans(firsts, lengths))

    def take(self, rows: Array) -> Ragged:
        return self.locate(rows).mapped(self.items)

    def mapped(self, table: Array) -> Ragged:
        return Ragged(self.starts, table[np.asarray(self.items, np.intp)])

    def where(self, keep: Array) -> Ragged:
        if keep.all():
            return self
        kept = np.flatnonzero(keep)
        return Ragged(np.searchsorted(kept, self.starts), self.items[kept])

    def sums(self) -> Array:
        filled = np.flatnonzero(self.lengths())
        sums = np.zeros(len(self), np.result_type(self.items.dtype, np.int64))
        sums[filled] = np.add.reduceat(self.items, self.starts[filled], dtype=sums.dtype)
        return sums

    def sums_of(self, table: Array) -> Array:
        """As `mapped(table).sums()`, a few rows at a time, so that what is looked up stays in the cache."""
        starts, items, sums = np.asarray(self.starts), np.asarray(self.items), [table[:0]]
        for rows in chunks(len(self), max(1, _CACHED_ITEMS * len(self) // max(1, len(items)))):
            part = starts[rows.start : rows.stop + 1]
            sums.append(Ragged(part - part[0], table.take(items[part[0] : part[-1]])).sums())
        return np.concatenate(sums)

    def transposed(self, count: int) -> Ragged:
        items = narrowed(np.asarray(self.items))
        order = np.argsort(items, kind="stable")
        return Ragged(offsets(np.bincount(items, minlength=count)), self.owners().astype(np.uint32)[order])

    def tolist(self) -> list[list[int]]:
        items = np.asarray(self.items).tolist()
        return [items[start:end] for start, end in pairwise(np.asarray(self.starts).tolist())]


@dataclass(frozen=True)
class Texts:
    """Strings as rows of UTF-8 bytes."""

    encoded: Ragged

    @classmethod
    def of(cls, strings: Iterable[str]) -> Texts:
        parts = [string.encode(errors="replace") for string in strings]
        return cls(Ragged(offsets(integers(map(len, parts))), np.frombuffer(b"".join(parts), np.uint8)))

    def __len__(self) -> int:
        return len(self.encoded)

    def take(self, rows: Array) -> list[str]:
        return Texts(self.encoded.take(rows)).tolist()

    def tolist(self) -> list[str]:
        items = np.asarray(self.encoded.items)
        if len(self) > _MANY_TEXTS and items.all():  # with a NUL between them, one call decodes them all
            return np.insert(items, np.asarray(self.encoded.starts[1:-1], np.intp), 0).tobytes().decode().split("\0")
        data = items.tobytes()
        return [data[start:end].decode() for start, end in pairwise(np.asarray(self.encoded.starts).tolist())]
