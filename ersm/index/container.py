"""Named arrays in one file. Each block of an array is read, and checked against its checksum, when it is first used.

The file is copied into memory and not mapped: a mapping of a file that someone then overwrites kills the process.
"""

import json
import mmap
import os
import struct
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from xxhash import xxh3_64_intdigest as checksum

from ersm.core.arrays import Array, chunks, distinct
from ersm.core.errors import ErsmError
from ersm.core.signature import file_head

MAGIC = b"\x89ERSMIDX"
VERSION = 2
BLOCK_BYTES = 1 << 16
_PREAMBLE = struct.Struct("<8sIIQ")  # magic, version, length of the header, checksum of the header
_ALIGNMENT = 64
_READ_AT_ONCE = 4 << 20  # a file of up to this size needs nothing from the disk once it is open
_DTYPES = {"|u1", "<u2", "<u4", "<i4", "<i8", "<f8"}


def is_index(path: Path) -> bool:
    return file_head(path).startswith(MAGIC)


def _padding(size: int) -> int:
    return -size % _ALIGNMENT


def _block_sums(array: Array) -> Array:
    data = array.view(np.uint8)
    return np.array([checksum(data[block].data) for block in chunks(len(data), BLOCK_BYTES)], "<u8")


def write(file: IO[bytes], meta: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    """Each array is followed by its block checksums."""
    parts: list[bytes | memoryview] = []
    entries, size = {}, 0
    for name, given in arrays.items():
        array = np.ascontiguousarray(given, given.dtype.newbyteorder("<"))
        entries[name] = [array.dtype.str, size, len(array)]
        for part in (array, _block_sums(array)):
            parts += [part.data, bytes(_padding(part.nbytes))]
            size += part.nbytes + _padding(part.nbytes)
    header = json.dumps({"meta": meta, "arrays": entries, "size": size}).encode()
    header += b" " * _padding(_PREAMBLE.size + len(header))
    file.writelines([_PREAMBLE.pack(MAGIC, VERSION, len(header), checksum(header)), header, *parts])


def damaged(path: Path, how: str) -> ErsmError:
    return ErsmError(f"{path} is damaged: {how}. Build it again.")


class _FileCopy:
    """Memory as large as a file, which holds the parts of it that have been fetched and costs nothing for the rest."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.Lock()
        # The descriptor outlives a rebuild, which puts a new file in this one's place.
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor)
        self._opened = self._status()
        self.size = self._opened[0]
        self._memory = memoryview(mmap.mmap(-1, max(1, self.size), access=mmap.ACCESS_COPY))
        self.data = self._memory.toreadonly()
        self._is_whole = False
        if self.size <= _READ_AT_ONCE:
            self.fetch(0, self.size)
            self._is_whole = True

    def _status(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def fetch(self, start: int, stop: int) -> memoryview:
        at = start
        while at < stop and not self._is_whole:
            if not (count := os.preadv(self._descriptor, [self._memory[at:stop]], at)):
                raise self.fault("it is cut short")
            at += count
        return self.data[start:stop]

    def check_unchanged(self) -> None:
        if self._status() != self._opened:
            raise ErsmError(f"{self.path} has been overwritten since it was opened. Open it again.")

    def fault(self, how: str) -> ErsmError:
        """The error for bytes that are not as they should be."""
        self.check_unchanged()
        return damaged(self.path, how)


class Container:
    """An open file: its `meta`, and its arrays by name."""

    def __init__(self, path: Path) -> None:
        if not is_index(path):
            path.stat()  # raises where there is no such file
            raise ErsmError(f"{path} is not an ersm index")
        file = _FileCopy(path)
        if file.size < _PREAMBLE.size:
            raise file.fault("it is cut short")
        _, version, length, expected = _PREAMBLE.unpack(file.fetch(0, _PREAMBLE.size))
        if version > VERSION:
            raise ErsmError(f"{path} has index format {version}, which is newer than this ersm reads. Upgrade ersm.")
        start = _PREAMBLE.size + length
        if start > file.size:
            raise file.fault("it is cut short")
        text = bytes(file.fetch(_PREAMBLE.size, start))
        if version < 1 or checksum(text) != expected:
            raise file.fault("its header fails its checksum")
        try:
            header = json.loads(text)
            if start + header["size"] != file.size:
                raise file.fault("it is cut short" if start + header["size"] > file.size else "it is too long")
            self.meta: dict[str, Any] = header["meta"]
            self._arrays = {
                name: _CheckedArray(file, dtype, start + offset, count)  # type: ignore[abstract]
                for name, (dtype, offset, count) in header["arrays"].items()
            }
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise damaged(path, "its header makes no sense") from error
        file.check_unchanged()  # so the header and all checksums are of one file, and no block of another can pass

    def __getitem__(self, name: str) -> Array:
        return cast(Array, self._arrays[name])

    def verify(self) -> None:
        for array in self._arrays.values():
            np.asarray(array)


class _CheckedArray(NDArrayOperatorsMixin):
    """Stands in for an array. Indexing fetches and checks the blocks that it reads; any other use, all of them."""

    def __init__(self, file: _FileCopy, dtype: str, offset: int, count: int) -> None:
        if dtype not in _DTYPES or count < 0:
            raise ValueError(dtype)
        self._file, self._offset = file, offset
        self._data = data = np.frombuffer(file.data, dtype, count, offset)
        self.dtype = data.dtype
        self._shift = (BLOCK_BYTES // data.itemsize).bit_length() - 1
        self._left = -(-data.nbytes // BLOCK_BYTES)
        sums = offset + data.nbytes + _padding(data.nbytes)
        self._sums = np.frombuffer(file.fetch(sums, sums + 8 * self._left), "<u8", self._left)
        self._unchecked = np.ones(self._left, bool)

    def __len__(self) -> int:
        return len(self._data)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self[:], dtype, copy=copy)

    def __getitem__(self, key: Any) -> Any:
        if self._left:
            blocks = self._blocks_of(key)
            unchecked = blocks[self._unchecked[blocks]]
            if len(unchecked):
                self._check(distinct(unchecked))
        return self._data[key]

    def _blocks_of(self, key: Any) -> Array:
        if isinstance(key, slice):
            places = range(len(self._data))[key]
            first, last = sorted((places[0], places[-1])) if places else (0, -1)
            return np.arange(first >> self._shift, (last >> self._shift) + 1)
        positions = np.ravel(key)
        positions = np.flatnonzero(positions) if positions.dtype == bool else positions.astype(np.intp, copy=False)
        if positions.min(initial=0) < 0:
            positions = positions % len(self._data)
        return positions >> self._shift

    def _check(self, blocks: Array) -> None:
        end = self._offset + self._data.nbytes
        with self._file.lock:  # a block that one thread has checked must not be fetched again by another
            for block in blocks[self._unchecked[blocks]].tolist():
                start = self._offset + block * BLOCK_BYTES
                if checksum(self._file.fetch(start, min(start + BLOCK_BYTES, end))) != self._sums[block]:
                    raise self._file.fault("a block fails its checksum")
                self._unchecked[block] = False
                self._left -= 1
