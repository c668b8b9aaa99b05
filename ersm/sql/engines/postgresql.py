"""PostgreSQL, through psycopg."""

from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.sql.engines.base import (
    CONNECT_SECONDS,
    PLAIN_NUMBER,
    WHITESPACE,
    Connection,
    Declared,
    Query,
    SqlEngine,
    SqlRow,
    TableName,
    by_short_name,
    driver,
)
from ersm.sql.field import Field

# JIT is off because compiling a query of many small aggregates takes longer than running it.
_BEGIN = """
    BEGIN READ ONLY; SET LOCAL standard_conforming_strings = on; SET LOCAL jit = off;
    SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 3
"""
_REFUSED_STATES = ("0A", "22", "42")  # not supported; bad data; bad query or no privilege
_MOST_SORT_KEYS = 32

# Follows each column's domains down to the type that it is stored as.
_COLUMNS = """
    WITH RECURSIVE typed AS (
        SELECT attrelid, attnum, attname, atttypid AS type FROM pg_attribute
        WHERE attrelid = CAST({table} AS regclass) AND attnum > 0 AND NOT attisdropped
        UNION ALL
        SELECT attrelid, attnum, attname, typbasetype FROM typed JOIN pg_type ON pg_type.oid = type WHERE typtype = 'd'
    )
    SELECT attname,
        CASE WHEN typcategory = 'A' THEN 'array' WHEN typcategory IN ('C', 'G', 'R') THEN 'structure'
            ELSE format_type(type, NULL) END,
        (SELECT array_position(conkey, attnum) FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p')
    FROM typed JOIN pg_type ON pg_type.oid = type WHERE typtype <> 'd' ORDER BY attnum
"""


class PostgreSQL(SqlEngine):
    text_type = "TEXT"
    double_type = "DOUBLE PRECISION"
    password_variables = ("PGPASSWORD",)

    def connect(self) -> Connection:
        psycopg, address = driver("psycopg", "postgresql"), self.address
        given = [("user", address.user), ("password", address.password), *address.parameters]
        keywords = {"connect_timeout": str(CONNECT_SECONDS), "keepalives_idle": "30", "application_name": "ersm"}
        keywords |= {unquote(name): unquote(value) for name, value in given if value} | {"client_encoding": "utf8"}
        # Prepared statements would outlast their transaction.
        url = f"postgresql://{address.location}"
        connection = psycopg.connect(url, autocommit=True, prepare_threshold=None, **keywords)
        size = 2048 if psycopg.capabilities.has_stream_chunked() else 1

        def rows(sql: str) -> Iterator[SqlRow]:
            connection.execute(_BEGIN)
            yield from connection.cursor().stream(sql, size=size)
            connection.execute("ROLLBACK")

        return Connection(rows, lambda: connection.cancel_safe(timeout=CONNECT_SECONDS), connection.close)

    def is_refusal(self, error: BaseException) -> bool:
        return str(getattr(error, "sqlstate", "")).startswith(_REFUSED_STATES)

    def tables(self, query: Query) -> dict[str, TableName]:
        return by_short_name(
            query(
                "SELECT nspname, relname, pg_table_is_visible(c.oid)"
                " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                " WHERE relkind IN ('r', 'v', 'm', 'f', 'p') AND nspname <> 'information_schema' AND nspname !~ '^pg_'"
            )
        )

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        sql = " ".join(_COLUMNS.split()).format(table=self.string(self.name(*table)))
        return [Declared(*row) for row in query(sql)]

    def field(self, column: str, declared: str, zone: str) -> Field:
        match declared:
            case "smallint" | "integer" | "bigint":
                return Field("integer", column)
            case "numeric" | "money":
                return Field("decimal", column if declared == "numeric" else f"CAST({column} AS NUMERIC)")
            case "double precision":
                return Field("float", column)
            case "real":
                return self.single(column)
            case "boolean":
                return Field("boolean", f"CAST({column} AS INTEGER)")
            case "date":
                return Field("date", column)
            case "timestamp without time zone":
                return Field("timestamp", column)
            case "timestamp with time zone":
                return Field("timestamp", f"TIMEZONE({self.string(zone)}, {column})")
            case "array":
                return Field("list", self.exact(f"ARRAY_TO_STRING({column}, {self.string(NATIVE_SEPARATOR)})"))
            case "structure":
                return Field("text", self.exact(column), is_structured=True)
            case "bytea":
                return Field("text", self.exact(f"ENCODE({column}, 'hex')"))
        return Field("text", self.exact(column), column if declared in ("text", "character varying") else None)

    def exact(self, expression: str) -> str:
        return f'(CAST({expression} AS TEXT) COLLATE "C")'

    def parsed(self, text: str) -> str:
        return f"CASE WHEN {text} ~ '{PLAIN_NUMBER}' THEN {self.double(text)} END"

    def ordering_by_all(self, keys: Sequence[str]) -> list[str]:
        """Sort keys count against the 1,664 items that a query may select, but a row of them counts as one."""
        return [f"ROW({', '.join(keys)})"] if len(keys) > _MOST_SORT_KEYS else super().ordering_by_all(keys)

    def matches(self, text: str, pattern: str) -> str:
        return f"({text} ~ {self.string(pattern)})"

    def position(self, needle: str, text: str) -> str:
        return f"STRPOS({text}, {needle})"

    def trimmed(self, text: str) -> str:
        return f"BTRIM({text}, {self.string(WHITESPACE)})"
