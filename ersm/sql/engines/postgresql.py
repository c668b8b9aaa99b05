"""PostgreSQL, through psycopg."""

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
    TableName,
    by_short_name,
    driver,
)
from ersm.sql.field import Field

# Compiling a query of many small aggregates takes longer than running it.
_SETTINGS = """
    SET default_transaction_read_only = on; SET standard_conforming_strings = on; SET jit = off;
    SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3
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
        connection = psycopg.connect(f"postgresql://{address.location}", autocommit=True, **keywords)
        connection.execute(_SETTINGS)
        size = 2048 if psycopg.capabilities.has_stream_chunked() else 1
        return Connection(
            lambda sql: connection.cursor().stream(sql, size=size),
            lambda: connection.cancel_safe(timeout=CONNECT_SECONDS),
            connection.close,
        )

    def tables(self, query: Query) -> dict[str, TableName]:
        return by_short_name(
            query(
                "SELECT nspname, relname, pg_table_is_visible(c.oid)"
                " FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
                " WHERE relkind IN ('r', 'v', 'm', 'f', 'p') AND nspname <> 'information_schema' AND nspname !~ '^pg_'"
            )
        )

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        rows = query(
            "SELECT attname, CASE WHEN typcategory = 'A' THEN 'array'"
            " ELSE format_type(COALESCE(NULLIF(typbasetype, 0), atttypid), NULL) END,"
            " (SELECT array_position(conkey, attnum) FROM pg_constraint WHERE conrelid = attrelid AND contype = 'p')"
            " FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid WHERE attnum > 0 AND NOT attisdropped"
            f" AND attrelid = CAST({self.string(self.name(*table))} AS regclass) ORDER BY attnum"
        )
        return [Declared(*row) for row in rows]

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
            case "bytea":
                return Field("text", self.exact(f"ENCODE({column}, 'hex')"))
        return Field("text", self.exact(column), column if declared in ("text", "character varying") else None)

    def exact(self, expression: str) -> str:
        return f'(CAST({expression} AS TEXT) COLLATE "C")'

    def parsed(self, text: str) -> str:
        return f"CASE WHEN {text} ~ '{PLAIN_NUMBER}' THEN {self.double(text)} END"

    def position(self, needle: str, text: str) -> str:
        return f"STRPOS({text}, {needle})"

    def trimmed(self, text: str) -> str:
        return f"BTRIM({text}, {self.string(WHITESPACE)})"
