"""SQLite. A declared type promises nothing there, so cells are taken as they come."""

import math
import sqlite3
from contextlib import closing
from functools import lru_cache
from pathlib import Path

from ersm.sql.engines.base import Connection, Declared, Query, SqlEngine, TableName, by_short_name, require_file
from ersm.sql.field import Field, Raw, Storage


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


class SQLite(SqlEngine):
    text_type = "TEXT"
    double_type = "REAL"
    no_limit = "LIMIT -1"

    def connect(self) -> Connection:
        uri = Path(require_file(self.address.location)).as_uri()
        connection = sqlite3.connect(f"{uri}?mode=ro", uri=True, check_same_thread=False, isolation_level=None)
        connection.execute("PRAGMA query_only = ON")
        connection.create_aggregate("BIT_AND", 1, _BitAnd)  # type: ignore[arg-type, unused-ignore]
        connection.create_function("EXACT_REAL", 1, float, deterministic=True)
        return Connection(connection.execute, connection.interrupt, connection.close)

    def tables(self, query: Query) -> dict[str, TableName]:
        is_own = "type IN ('table', 'view') AND SUBSTR(name, 1, 7) <> 'sqlite_'"
        return by_short_name(query(f"SELECT 'main', name, 1 FROM sqlite_master WHERE {is_own}"))

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        listing = f"pragma_table_xinfo({self.string(table[-1])})"
        return [Declared(*row) for row in query(f"SELECT name, type, NULLIF(pk, 0) FROM {listing} WHERE hidden <> 1")]

    def field(self, column: str, declared: str, zone: str) -> Field:
        return Field("any", f"{column} COLLATE BINARY")

    def _character(self, code: int) -> str:
        return f"CHAR({code})"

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
        return f"CASE WHEN CAST({text} AS NUMERIC) = {text} THEN CAST({text} AS REAL) END"
