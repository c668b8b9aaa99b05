"""Named arrays in one memory-mapped file, with checksums that are verified as the blocks are first read."""

import json
import mmap
import struct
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


class Container:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            preamble = file.read(_PREAMBLE.size)
            if not preamble.startswith(MAGIC):
                raise ErsmError(f"{path} is not an ersm index")
            if len(preamble) < _PREAMBLE.size:
                raise damaged(path, "it is cut short")
            # The mapping outlives a rebuild, which puts a new file in this one's place.
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        _, version, length, expected = _PREAMBLE.unpack(preamble)
        if version > VERSION:
            raise ErsmError(f"{path} has index format {version}, which is newer than this ersm reads. Upgrade ersm.")
        start = _PREAMBLE.size + length
        if start > len(mapping):
            raise damaged(path, "it is cut short")
        if version < 1 or checksum(mapping[_PREAMBLE.size : start]) != expected:
            raise damaged(path, "its header fails its checksum")
        try:
            header = json.loads(mapping[_PREAMBLE.size : start])
            if start + header["size"] != len(mapping):
                raise damaged(path, "it is cut short" if start + header["size"] > len(mapping) else "it is too long")
            self.meta: dict[str, Any] = header["meta"]
            self._arrays = {
                name: _CheckedArray(path, mapping, dtype, start + offset, count)  # type: ignore[abstract]
                for name, (dtype, offset, count) in header["arrays"].items()
            }
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError) as error:
            raise damaged(path, "its header makes no sense") from error

    def __getitem__(self, name: str) -> Array:
        return cast(Array, self._arrays[name])

    def verify(self) -> None:
        for array in self._arrays.values():
            np.asarray(array)


class _CheckedArray(NDArrayOperatorsMixin):
    """Stands in for an array. Indexing checks the blocks that it reads; any other use checks them all."""

    def __init__(self, path: Path, mapping: mmap.mmap, dtype: str, offset: int, count: int) -> None:
        if dtype not in _DTYPES or count < 0:
            raise ValueError(dtype)
        self._path = path
        self._data = data = np.frombuffer(mapping, dtype, count, offset)
        self.dtype = data.dtype
        self._shift = (BLOCK_BYTES // data.itemsize).bit_length() - 1
        self._left = -(-data.nbytes // BLOCK_BYTES)
        self._sums = np.frombuffer(mapping, "<u8", self._left, offset + data.nbytes + _padding(data.nbytes))
        self._unchecked = np.ones(self._left, bool)

    def __len__(self) -> int:
        return len(self._data)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self[:], dtype, copy=copy)

    def __getitem__(self, key: Any) -> Any:
        if self._left:
            if isinstance(key, slice):
                start, stop, _ = key.indices(len(self._data))
                blocks = np.arange(start >> self._shift, ((stop - 1) >> self._shift) + 1)
            else:
                blocks = np.ravel(key).astype(np.intp, copy=False) >> self._shift
            unchecked = blocks[self._unchecked[blocks]]
            if len(unchecked):
                self._check(distinct(unchecked))
        return self._data[key]

    def _check(self, blocks: Array) -> None:
        for block in blocks.tolist():
            if checksum(self._data[block << self._shift : (block + 1) << self._shift].data) != self._sums[block]:
                raise damaged(self._path, "a block fails its checksum")
            self._unchecked[block] = False
        self._left = int(self._unchecked.sum())
