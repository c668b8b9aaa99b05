"""Reads the first bytes of a file without dropping this process's locks on it.

POSIX releases all of a process's locks on a file when any one descriptor for it is closed. SQLite and DuckDB rely on
those locks, so a database file is closed here only once nothing else in the process has it open.
"""

import os
import threading
from contextlib import suppress

FilePath = str | os.PathLike[str]

_HEAD_BYTES = 32
_kept: dict[tuple[int, int], int] = {}  # descriptors of database files, by device and inode
_lock = threading.Lock()


def file_head(path: FilePath) -> bytes:
    """The first 32 bytes of a regular file. Anything else gives none: reading a pipe would rob its reader."""
    if not os.path.isfile(path):
        return b""
    if os.name != "posix":
        with open(path, "rb") as file:
            return file.read(_HEAD_BYTES)
    with _lock:
        if (descriptor := _kept.get(_identity(path))) is not None:
            return os.pread(descriptor, _HEAD_BYTES, 0)
        _close_unshared()
        descriptor, head = os.open(path, os.O_RDONLY), None
        try:
            head = os.pread(descriptor, _HEAD_BYTES, 0)
            return head
        finally:
            if head == b"" or (head and _kind_of(head)):  # a new database is empty until its first commit
                _kept[_identity(descriptor)] = descriptor
            else:
                os.close(descriptor)


def database_kind(path: FilePath) -> str | None:
    """Gives "sqlite" or "duckdb" for a readable file of theirs, else None."""
    try:
        return _kind_of(file_head(path))
    except OSError:
        return None


def _kind_of(head: bytes) -> str | None:
    if head.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "duckdb" if head[8:12] == b"DUCK" and b"\0" in head[12:] else None


def _identity(file: FilePath | int) -> tuple[int, int]:
    status = os.stat(file)
    return status.st_dev, status.st_ino


def _close_unshared() -> None:
    """Closes the kept descriptors of files that the process has not otherwise open, and so holds no lock on."""
    if not _kept or not os.path.isdir("/dev/fd"):
        return
    shared = set()
    for descriptor in set(map(int, os.listdir("/dev/fd"))).difference(_kept.values()):
        with suppress(OSError):  # such as the one that listed the folder
            shared.add(_identity(descriptor))
    for identity in _kept.keys() - shared:
        os.close(_kept.pop(identity))
