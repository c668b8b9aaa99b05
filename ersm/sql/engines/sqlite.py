"""SQLite. A declared type promises nothing there, so cells are taken as they come."""

import codecs
import math
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from ersm.core.errors import DatabaseError
from ersm.core.signature import file_head
from ersm.readers.tables.text_table import cell_text
from ersm.sql.engines.base import Connection, Declared, Query, SqlEngine, SqlRow, TableName, by_short_name, require_file
from ersm.sql.field import Field, Raw, Storage

# SQLite stores any bytes as text. One that is not UTF-8 is fetched as a private-use character, and sent back as itself.
_FIRST_STAND_IN = 0x10FF00


class _BitAnd:
    bits = -1

    def step(self, bits: int) -> None:
        self.bits &= bits

    def finalize(self) -> int:
        return self.bits


@lru_cache(4096)
def _is_read_exactly(number: float) -> bool:
    with closing(sqlite3.connect(":memory:")) as scratch:
        return math.isfinite(number) and bool(scratch.execute(f"SELECT {number!r}").fetchone()[0] == number)


def _stand_ins(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return "".join(chr(_FIRST_STAND_IN + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error("ersm-stand-ins", _stand_ins)


def _on_text(function: Callable[..., Any]) -> Callable[..., Any]:
    """As a SQL function, which gives NULL for NULL."""
    return lambda cell, *rest: None if cell is None else function(cell_text(cell), *rest)


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "EXACT_REAL": float,
    "CASEFOLD": _on_text(str.casefold),
    "REGEXP_MATCHES": _on_text(lambda text, pattern: re.search(pattern, text) is not None),
    "REGEXP_REPLACE": _on_text(lambda text, pattern, replacement: re.sub(pattern, replacement, text)),
}


def _opened(path: Path, parameters: str) -> sqlite3.Connection:
    uri = f"{path.as_uri()}?{parameters}"
    connection = sqlite3.connect(uri, uri=True, check_same_thread=False, isolation_level=None)
    connection.text_factory = partial(str, encoding="utf-8", errors="ersm-stand-ins")
    connection.execute("PRAGMA query_only = ON")
    connection.create_aggregate("BIT_AND", 1, _BitAnd)  # type: ignore[arg-type, unused-ignore]
    for name, function in _FUNCTIONS.items():
        connection.create_function(name, -1, function, deterministic=True)
    return connection


def _is_wal(path: Path) -> bool:
    return file_head(path)[18:19] == b"\2"


def _beside(path: Path, suffix: str) -> Path:
    return Path(f"{path.resolve()}{suffix}")


class _UnsharedReader:
    """Reads a WAL database in a folder where SQLite cannot make the file through which it shares locks.

    Each query opens the database anew, and fails if someone wrote to it meanwhile.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._current: sqlite3.Connection | None = None

    def connection(self) -> Connection:
        return Connection(self._rows, self._interrupt, self._close)

    def _rows(self, sql: str) -> Iterator[SqlRow]:
        written = self._path.stat().st_mtime_ns
        if _beside(self._path, "-shm").exists():  # a writer has come
            self._current = _opened(self._path, "mode=ro")
        elif _beside(self._path, "-wal").exists():  # as in a backup; the log's index is then kept in memory
            self._current = _opened(self._path, "mode=ro&vfs=unix-none")
            self._current.execute("PRAGMA locking_mode = EXCLUSIVE")
        else:
            self._current = _opened(self._path, "immutable=1")
        yield from self._current.execute(sql)
        self._close()
        if self._path.stat().st_mtime_ns != written:
            raise DatabaseError(f"{self._path} was written to while it was read; try again")

    def _interrupt(self) -> None:
        if self._current:
            self._current.interrupt()

    def _close(self) -> None:
        if self._current:
            self._current.close()


class SQLite(SqlEngine):
    added_functions = tuple(_FUNCTIONS)
    text_type = "TEXT"
    double_type = "REAL"
    no_limit = "LIMIT -1"
    no_filter = " WHERE 1 = 1"  # a bare COUNT(*) reads any index, even one whose collation is unknown here
    folds_case = True
    spelled_by_number = re.compile("([\x00-\x1f\x7f\U0010ff80-\U0010ffff])")

    def connect(self) -> Connection:
        path = Path(require_file(self.address.location))
        if _is_wal(path) and not os.access(path.resolve().parent, os.W_OK) and not _beside(path, "-shm").exists():
            return _UnsharedReader(path).connection()
        connection = _opened(path, f"mode={self._mode}")
        return Connection(connection.execute, connection.interrupt, connection.close)

    @cached_property
    def _mode(self) -> str:
        """Reading a WAL database makes two files beside it, which a connection in `ro` mode would leave behind."""
        path = Path(self.address.location)
        return "rw" if _is_wal(path) and not _beside(path, "-wal").exists() else "ro"

    def is_refusal(self, error: BaseException) -> bool:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return super().is_refusal(error) or code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_TOOBIG)

    def tables(self, query: Query) -> dict[str, TableName]:
        is_own = "type IN ('table', 'view') AND SUBSTR(name, 1, 7) <> 'sqlite_'"
        return by_short_name(query(f"SELECT 'main', name, 1 FROM sqlite_master WHERE {is_own}"))

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        listing = f"pragma_table_xinfo({self.string(table[-1])})"
        return [Declared(*row) for row in query(f"SELECT name, type, NULLIF(pk, 0) FROM {listing} WHERE hidden <> 1")]

    def field(self, column: str, declared: str, zone: str) -> Field:
        return Field("any", f"{column} COLLATE BINARY")

    def passed_on(self, column: str) -> str:
        return f"t.{self.name(column)} COLLATE BINARY AS {self.name(column)}"

    def _character(self, code: int) -> str:
        return f"CHAR({code})" if code < _FIRST_STAND_IN else f"CAST(X'{code - _FIRST_STAND_IN:02x}' AS TEXT)"

    def number(self, number: float) -> str:
        """SQLite reads some decimals as the neighbouring float."""
        return super().number(number) if _is_read_exactly(float(number)) else f"EXACT_REAL('{float(number)!r}')"

    def literal(self, storage: Storage, value: Raw) -> str:
        if isinstance(value, bytes):
            return f"X'{value.hex()}'"
        if isinstance(value, float):
            return self.number(value)
        return self.string(value) if isinstance(value, str) else str(value)

    def fetched(self, key: str) -> str:
        return key

    def parsed(self, text: str) -> str:
        # Comparing with a number converts the text only where all of it is one.
        return f"CASE WHEN CAST({text} AS NUMERIC) = {text} THEN EXACT_REAL({text}) END"

    def replaced(self, text: str, pattern: str, replacement: str) -> str:
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, {self.string(replacement)})"

    def lower(self, text: str) -> str:
        return f"CASEFOLD({text})"
