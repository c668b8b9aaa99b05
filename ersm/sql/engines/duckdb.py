"""DuckDB."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import pyarrow as pa

from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.core.errors import ErsmError
from ersm.sql.engines.base import (
    Connection,
    Declared,
    Query,
    SqlEngine,
    TableName,
    by_short_name,
    fetch_all,
    require_file,
)
from ersm.sql.field import Field

# With no extension, a view can read local files but nothing on a network.
NO_EXTENSIONS: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}


class DuckDB(SqlEngine):
    most_counted = 4
    prefers_grouping_sets = True
    speaks_arrow = True

    def connect(self) -> Connection:
        connection, is_writable = self._open()
        connection.execute("SET SESSION TimeZone = 'UTC'; SET SESSION enable_progress_bar = false")

        def read_only(run: Callable[[str], Iterable[Any]], sql: str) -> Iterator[Any]:
            if is_writable:
                connection.execute("BEGIN TRANSACTION READ ONLY")
            yield from run(sql)
            if is_writable:
                connection.execute("ROLLBACK")

        rows = partial(read_only, lambda sql: fetch_all(connection.execute(sql)))
        arrow_batches = partial(read_only, lambda sql: pa.RecordBatchReader.from_stream(connection.sql(sql)))
        return Connection(rows, connection.interrupt, connection.close, arrow_batches)

    def _open(self) -> tuple[Any, bool]:
        """A connection, and whether it could write.

        Where this process has the file open already, DuckDB shares it, but only under the same settings.
        """
        import duckdb

        path = require_file(self.address.location)
        for read_only, config in ((True, NO_EXTENSIONS), (True, {}), (False, {})):
            with suppress(duckdb.ConnectionException):
                return duckdb.connect(path, read_only=read_only, config=dict(config)), not read_only
        raise ErsmError(
            f"{path} is open in this process with a config of its own, which DuckDB cannot share; "
            "close that connection, or apply its settings with SET"
        )

    def tables(self, query: Query) -> dict[str, TableName]:
        rows = query(
            "SELECT table_schema, table_name, table_schema = current_schema(), table_catalog"
            " FROM information_schema.tables WHERE table_catalog = current_database()"
        )
        # A file named like a schema makes a name of two parts ambiguous.
        return {name: (rows[0][3], *parts) for name, parts in by_short_name([row[:3] for row in rows]).items()}

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        keys = query(
            "SELECT constraint_column_names FROM duckdb_constraints() WHERE constraint_type = 'PRIMARY KEY'"
            f" AND schema_name = {self.string(table[-2])} AND table_name = {self.string(table[-1])}"
        )
        places = {name: place for (names,) in keys for place, name in enumerate(names, 1)}
        described = query(f"DESCRIBE SELECT * FROM {self.name(*table)}")
        return [Declared(name, declared, places.get(name)) for name, declared, *_ in described]

    def field(self, column: str, declared: str, zone: str) -> Field:
        if declared.endswith("]"):
            joined = f"ARRAY_TO_STRING(CAST({column} AS VARCHAR[]), {self.string(NATIVE_SEPARATOR)})"
            return Field("list", self.exact(joined))
        if re.fullmatch("U?(TINYINT|SMALLINT|INTEGER|BIGINT|HUGEINT)", declared):
            return Field("integer", column)
        match declared.partition("(")[0]:
            case "DECIMAL":
                return Field("decimal", column)
            case "DOUBLE":
                return Field("float", column)
            case "FLOAT":
                return self.single(column)
            case "BOOLEAN":
                return Field("boolean", f"CAST({column} AS INTEGER)")
            case "DATE":
                return Field("date", column)
            case "TIMESTAMP" | "TIMESTAMP_S" | "TIMESTAMP_MS" | "TIMESTAMP_NS":
                return Field("timestamp", column)
            case "TIMESTAMP WITH TIME ZONE":
                return Field("timestamp", f"TIMEZONE({self.string(zone)}, {column})")
            case "BLOB":
                return Field("text", f"LOWER(HEX({column}))")
        return Field("text", self.exact(column), column if declared == "VARCHAR" else None)

    def exact(self, expression: str) -> str:
        return f'(CAST({expression} AS VARCHAR) COLLATE "binary")'

    def distinct_estimate(self, keys: Sequence[str]) -> str | None:
        return f"APPROX_COUNT_DISTINCT(HASH({', '.join(keys)}))"
