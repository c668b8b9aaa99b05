"""MySQL and MariaDB, through PyMySQL. Their collations ignore case and trailing blanks, so bytes are compared."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from urllib.parse import unquote, urlsplit

from ersm.core.errors import DatabaseError, ErsmError
from ersm.sql.engines.base import (
    CONNECT_SECONDS,
    PLAIN_NUMBER,
    Connection,
    Declared,
    Query,
    SqlEngine,
    SqlRow,
    TableName,
    by_short_name,
    driver,
    fetch_all,
)
from ersm.sql.field import Field

_SETTINGS = (
    "sql_mode = 'NO_ENGINE_SUBSTITUTION'",  # as good as none, which a hint cannot spell
    "time_zone = '+00:00'",
    "max_sort_length = 8192",
    "sort_buffer_size = 16777216",
    f"sql_select_limit = {(1 << 63) - 1}",
)
_MARIADB_PREFIX = f"/*M! SET STATEMENT {', '.join(_SETTINGS)} FOR */ "
_MYSQL_HINT = f" /*+ {' '.join(f'SET_VAR({setting})' for setting in _SETTINGS)} */"
_TOKEN = re.compile(r"'[^']*'|`[^`]*`|[()]|\bSELECT\b")
# No privilege on a column, a bad string, unlike collations, a number out of range, bad arguments, a bad conversion.
_REFUSED_CODES = (1143, 1300, 1267, 1270, 1271, 1690, 1210, 3854, 4079)
_GEOMETRY = re.compile("geometry|geom(etry)?collection|(multi)?(point|linestring|polygon)")
_TEXT_PARAMETERS = ("user", "password", "unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_key_password")
_FLAG_PARAMETERS = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")


def _with_settings(sql: str) -> str:
    """The query with settings that last for it alone. Each server takes the other's spelling for a comment."""
    depth = 0
    for token in _TOKEN.finditer(sql):
        if token[0] in ("(", ")"):
            depth += 1 if token[0] == "(" else -1
        elif token[0] == "SELECT" and depth == 0:
            return _MARIADB_PREFIX + sql[: token.end()] + _MYSQL_HINT + sql[token.end() :]
    # A statement such as DROP would end the read-only transaction, and then run.
    raise DatabaseError("the connection is read-only, and runs nothing but SELECT")


class MySQL(SqlEngine):
    quote = "`"
    no_limit = f"LIMIT {(1 << 63) - 1}"
    password_variables = ("MYSQL_PWD",)
    spelled_by_number = re.compile(r"([\x00-\x1f\x7f\\])")  # what a backslash means depends on the server's sql_mode

    def _keywords(self) -> dict[str, Any]:
        url = urlsplit(f"//{self.address.location}")
        keywords: dict[str, Any] = {"host": url.hostname, "port": url.port or 3306, "charset": "utf8mb4"}
        keywords |= {"database": unquote(url.path[1:]) or None, "user": unquote(self.address.user) or None}
        keywords["password"] = unquote(self.address.password) or os.environ.get("MYSQL_PWD", "")
        for name, value in self.address.parameters:
            if name not in (known := _TEXT_PARAMETERS + _FLAG_PARAMETERS):
                raise ErsmError(f"a MySQL URL takes only these parameters: {', '.join(known)}")
            keywords[name] = unquote(value) if name in _TEXT_PARAMETERS else value.lower() in ("1", "true", "yes")
        if keywords.get("ssl_ca"):
            keywords.setdefault("ssl_verify_cert", True)  # else PyMySQL would load the authority and check nothing
        keywords["password"] = keywords["password"].encode()  # PyMySQL would encode it as Latin-1
        return keywords | {"connect_timeout": CONNECT_SECONDS, "autocommit": True}

    def connect(self) -> Connection:
        pymysql, keywords = driver("pymysql", "mysql"), self._keywords()
        connection = pymysql.connect(**keywords)
        cursor = connection.cursor(pymysql.cursors.SSCursor)

        def rows(sql: str) -> Iterator[SqlRow]:
            cursor.execute("START TRANSACTION READ ONLY")
            cursor.execute(_with_settings(sql))
            yield from fetch_all(cursor)
            cursor.execute("ROLLBACK")

        def interrupt() -> None:
            with closing(pymysql.connect(**keywords)) as other:
                other.query(f"KILL QUERY {connection.thread_id():d}")

        def close() -> None:
            if connection._result is not None:  # else the driver would read an abandoned result to its end
                connection._result.unbuffered_active = False
            connection.close()

        return Connection(rows, interrupt, close)

    def is_refusal(self, error: BaseException) -> bool:
        return super().is_refusal(error) or (bool(error.args) and error.args[0] in _REFUSED_CODES)

    def tables(self, query: Query) -> dict[str, TableName]:
        return by_short_name(
            query(
                "SELECT table_schema, table_name, table_schema = DATABASE() FROM information_schema.tables"
                " WHERE COALESCE(table_schema = DATABASE(),"
                " table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys'))"
            )
        )

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        of_table = f"WHERE table_schema = {self.string(table[0])} AND table_name = {self.string(table[1])}"
        keys = f"SELECT column_name, seq_in_index FROM information_schema.statistics {of_table}"
        places = {row[0]: row[1] for row in query(f"{keys} AND index_name = 'PRIMARY'")}
        columns = f"SELECT column_name, {self.fetched('column_type')} FROM information_schema.columns {of_table}"
        return [Declared(name, kind, places.get(name)) for name, kind in query(f"{columns} ORDER BY ordinal_position")]

    def check_zone(self, query: Query, zone: str) -> None:
        if query(f"SELECT CONVERT_TZ(NOW(), '+00:00', {self.string(zone)})")[0][0] is None:
            raise ErsmError(f"the server does not know the time zone {zone}; load its time zone tables")

    def field(self, column: str, declared: str, zone: str) -> Field:
        match kind := declared.replace("(", " ").split()[0].lower():
            case "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "year" | "bit":
                is_padded = kind in ("year", "bit") or "zerofill" in declared
                return Field("integer", f"CAST({column} AS UNSIGNED)" if is_padded else column)
            case "decimal":
                return Field("decimal", f"({column} + 0)" if "zerofill" in declared else column)
            case "double" if declared == kind:
                return Field("float", column)
            case "float" if "(" not in declared:
                return self.single(column)
            case "float" | "double":  # with a declared number of decimals
                return Field("float", self.double(f"CONCAT({column})"))
            case "date":
                return Field("date", column)
            case "timestamp" if zone != "UTC":
                return Field("timestamp", f"CONVERT_TZ({column}, '+00:00', {self.string(zone)})")
            case "datetime" | "timestamp":
                return Field("timestamp", column)
            case "binary" | "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" | "vector":
                return Field("text", self.exact(f"LOWER(HEX({column}))"))
        if _GEOMETRY.fullmatch(kind):
            return Field("text", self.exact(f"ST_AsText({column})"))
        return Field("text", self.exact(column), column if kind in ("char", "varchar") else None)

    def single(self, column: str) -> Field:
        """The server prints only six digits, so longer spellings are tried until one gives the float back."""
        stored = self.double(column)
        rounded = (f"ROUND({stored}, {digits - 1} - FLOOR(LOG10(ABS({column}))))" for digits in (7, 8, 9))
        spellings = [self.double(f"CONCAT({column})"), *rounded]  # a conversion alone would be optimized away
        tries = " ".join(f"WHEN CAST({spelling} AS FLOAT) = {column} THEN {spelling}" for spelling in spellings)
        # Rounding the very largest floats would overflow.
        return Field("float", f"CASE WHEN ABS({column}) > 3.4e38 THEN {stored} {tries} ELSE {stored} END")

    def _character(self, code: int) -> str:
        return f"_utf8mb4 X'{code:02x}'"

    def fetched(self, key: str) -> str:
        return f"CONVERT({key} USING utf8mb4)"

    def exact(self, expression: str) -> str:
        return f"CAST({self.fetched(expression)} AS BINARY)"

    def double(self, expression: str) -> str:
        return f"({expression} + 0e0)"

    def parsed(self, text: str) -> str:
        return f"CASE WHEN {self.fetched(text)} REGEXP '{PLAIN_NUMBER}' THEN {self.double(text)} END"

    def matches(self, text: str, pattern: str) -> str:
        return f"({self.fetched(text)} REGEXP {self.string('(?-i)' + pattern)})"

    def replaced(self, text: str, pattern: str, replacement: str) -> str:
        for_mariadb, for_mysql = self.string(replacement), self.string(replacement.replace("\\", "$"))
        either = f"COALESCE(/*M! {for_mariadb}, */ {for_mysql})"
        return self.exact(f"REGEXP_REPLACE({self.fetched(text)}, {self.string('(?-i)' + pattern)}, {either})")

    def concat(self, *texts: str) -> str:
        return f"CONCAT({', '.join(texts)})"

    def lower(self, text: str) -> str:
        return self.exact(f"LOWER({self.fetched(text)})")

    def trimmed(self, text: str) -> str:
        return self.exact(f"REGEXP_REPLACE({self.fetched(text)}, '^[[:space:]]+|[[:space:]]+$', '')")

    def count_if(self, condition: str) -> str:
        return f"COUNT(CASE WHEN {condition} THEN 1 END)"

    def ordering(self, key: str, descending: bool = False) -> str:
        return f"{key} DESC" if descending else f"{key} IS NULL, {key}"
