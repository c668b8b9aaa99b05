"""DuckDB."""

import re

from ersm.columns.rule import NATIVE_SEPARATOR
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


class DuckDB(SqlEngine):
    most_counted = 4

    def connect(self) -> Connection:
        import duckdb

        # With no extension, a view can read local files but nothing on a network.
        connection = duckdb.connect(
            require_file(self.address.location),
            read_only=True,
            config={"autoinstall_known_extensions": False, "autoload_known_extensions": False},
        )
        connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        return Connection(lambda sql: fetch_all(connection.execute(sql)), connection.interrupt, connection.close)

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
        return Field("text", self.exact(column))

    def exact(self, expression: str) -> str:
        return f'(CAST({expression} AS VARCHAR) COLLATE "binary")'
