"""A selection's concepts as a scratch file of codes, from which a few columns at a time are counted very fast."""

import math
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO, NamedTuple

import numpy as np

from ersm.backends.protocols import MergedRows
from ersm.core.arrays import Array, chunks, narrowed
from ersm.core.errors import ErsmError, describe
from ersm.core.progress import report
from ersm.core.scratch import Scratch
from ersm.kernels import CORES, Kernel
from ersm.model.context import Block
from ersm.sql.concepts import Split
from ersm.sql.engines.base import FetchedColumn
from ersm.sql.fetched import floats
from ersm.sql.merging import Classes, Kept

_MOST_THREADS = 4  # each has a table of its own
_BATCHES_AT_ONCE = 64  # between two reports


class Counting(NamedTuple):
    codes: Array  # a row for each column
    places: Array  # by column and code, what it adds to a resource's place in the table
    numbers: Array  # a row for each variable
    cells: Array  # by resource, its place in the table
    table: Array  # for each combination of classes, a count and then the sums


def count_batch(s: Counting, columns: int, variables: int) -> None:
    for column in range(columns):
        for row in range(len(s.cells)):
            s.cells[row] += s.places[column, s.codes[column, row]]
    for row in range(len(s.cells)):
        s.table[s.cells[row]] += 1
        for variable in range(variables):
            s.table[s.cells[row] + 1 + variable] += s.numbers[variable, row]


COUNTING = Kernel(count_batch, "the counter of stored rows")


class _Stored(NamedTuple):
    """Where an array lies in the file."""

    offset: int
    dtype: np.dtype[np.generic]
    length: int

    def read(self, file: BinaryIO) -> Array:
        file.seek(self.offset)
        return np.frombuffer(file.read(self.length * self.dtype.itemsize), self.dtype)


class StoredRows:
    """For each resource: a code for each of some splits, and some numbers. `close` removes the file."""

    def __init__(self, splits: Sequence[Split]) -> None:
        self._scratch, self._classes = Scratch(), [Classes(split) for split in splits]
        self._path = self._scratch.path / "codes"
        self._batches: list[list[_Stored]] = []

    def close(self) -> None:
        self._scratch.remove()

    def fill(self, batches: Iterable[list[FetchedColumn]], card: int) -> None:
        """Each batch has a column of keys for each split, and then those of numbers."""
        rows = 0
        try:
            with self._path.open("wb") as file:
                for columns in batches:
                    report("reading the rows", min(1.0, rows / card))
                    arrays = [classes.encoded(keys) for classes, keys in zip(self._classes, columns, strict=False)]
                    arrays += [_compact(floats(numbers)) for numbers in columns[len(arrays) :]]
                    self._batches.append([_written(array, file) for array in arrays])
                    rows += len(columns[0])
        except OSError as error:
            raise ErsmError(
                f"cannot write {self._path}: {describe(error)}; ERSM_CACHE_DIR names another folder"
            ) from error

    def merged(self, kept: Kept, variables: int, most_cells: int) -> MergedRows | None:
        """The rows merged by what is kept, with sums of the first `variables`. None if they could be too many."""
        blocks = {at: classes.restricted(kept) for at, classes in enumerate(self._classes)}
        # A search takes rare concepts first, and runs faster where their rows lie together.
        columns = [at for at, block in blocks.items() if len(block.classes.items)]
        columns.sort(key=lambda at: -len(blocks[at].classes))
        shape = [len(blocks[at].classes) for at in columns]
        if not columns or math.prod(shape) * len(shape) > most_cells:
            return None
        places = np.zeros((len(columns), max(len(blocks[at].codes) for at in columns)), np.int32)
        for place, at in enumerate(columns):
            places[place, : len(blocks[at].codes)] = blocks[at].codes * (1 + variables) * math.prod(shape[place + 1 :])

        cards, *sums = self._count(columns, places, math.prod(shape), variables).T
        cells = np.flatnonzero(cards)
        codes = map(narrowed, np.unravel_index(cells, shape))
        merged = [Block(of_column, blocks[at].classes) for of_column, at in zip(codes, columns, strict=True)]
        return MergedRows(merged, cards[cells].astype(np.int64), [by_cell[cells] for by_cell in sums])

    def _count(self, columns: list[int], places: Array, cells: int, variables: int) -> Array:
        """The table of `Counting` over all batches, with a row for each cell."""
        tables = np.zeros((min(CORES, _MOST_THREADS), cells * (1 + variables)))

        def state(batch: list[_Stored], table: Array, file: BinaryIO) -> Counting:
            codes = np.array([batch[at].read(file) for at in columns], np.int32)
            numbers = np.array([each.read(file) for each in batch[len(self._classes) :][:variables]], float)
            return Counting(codes, places, numbers, np.zeros_like(codes[0]), table)

        def count(batches: list[list[_Stored]], table: Array) -> None:
            with self._path.open("rb") as file:
                for batch in batches:
                    COUNTING.run(state(batch, table, file), len(columns), variables)

        COUNTING.expect(sum(batch[-1].length for batch in self._batches) * len(columns))
        with self._path.open("rb") as file, ThreadPoolExecutor(len(tables)) as threads:
            for part in chunks(len(self._batches), _BATCHES_AT_ONCE):
                report("counting", part.start / len(self._batches))
                COUNTING.prepare(state(self._batches[0], tables[0], file))
                shares = [self._batches[part][first :: len(tables)] for first in range(len(tables))]
                list(threads.map(count, shares, tables))
        return np.asarray(tables.sum(axis=0)).reshape(cells, -1)


def _compact(numbers: Array) -> Array:
    """A rate's 0 and 1 take a byte each."""
    is_one = numbers == 1
    return is_one if (is_one == numbers).all() else numbers


def _written(array: Array, file: BinaryIO) -> _Stored:
    stored = _Stored(file.tell(), array.dtype, len(array))
    file.write(array.data)
    return stored
