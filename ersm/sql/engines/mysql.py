"""MySQL and MariaDB, through PyMySQL. Their collations ignore case and trailing blanks, so bytes are compared."""

import os
from collections.abc import Iterator
from contextlib import closing
from typing import Any
from urllib.parse import unquote, urlsplit

from ersm.core.errors import ErsmError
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
    "SET SESSION sql_mode = 'NO_BACKSLASH_ESCAPES', time_zone = '+00:00', max_sort_length = 8192,"
    " sort_buffer_size = GREATEST(@@sort_buffer_size, 16777216), sql_select_limit = 18446744073709551615",
    "SET SESSION TRANSACTION READ ONLY",
)
_TEXT_PARAMETERS = ("user", "password", "unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "ssl_key_password")
_FLAG_PARAMETERS = ("ssl_disabled", "ssl_verify_cert", "ssl_verify_identity")


class MySQL(SqlEngine):
    quote = "`"
    no_limit = f"LIMIT {(1 << 63) - 1}"
    password_variables = ("MYSQL_PWD",)

    def _keywords(self) -> dict[str, Any]:
        url = urlsplit(f"//{self.address.location}")
        keywords: dict[str, Any] = {"host": url.hostname, "port": url.port or 3306, "charset": "utf8mb4"}
        keywords |= {"database": unquote(url.path[1:]) or None, "user": unquote(self.address.user) or None}
        keywords["password"] = unquote(self.address.password) or os.environ.get("MYSQL_PWD", "")
        for name, value in self.address.parameters:
            if name not in (known := _TEXT_PARAMETERS + _FLAG_PARAMETERS):
                raise ErsmError(f"a MySQL URL takes only these parameters: {', '.join(known)}")
            keywords[name] = unquote(value) if name in _TEXT_PARAMETERS else value.lower() in ("1", "true", "yes")
        keywords["password"] = keywords["password"].encode()  # PyMySQL would encode it as Latin-1
        return keywords | {"connect_timeout": CONNECT_SECONDS, "autocommit": True}

    def connect(self) -> Connection:
        pymysql, keywords = driver("pymysql", "mysql"), self._keywords()
        connection = pymysql.connect(**keywords)
        for setting in _SETTINGS:
            connection.query(setting)
        cursor = connection.cursor(pymysql.cursors.SSCursor)

        def rows(sql: str) -> Iterator[SqlRow]:
            cursor.execute(sql)
            return fetch_all(cursor)

        def interrupt() -> None:
            with closing(pymysql.connect(**keywords)) as other:
                other.query(f"KILL QUERY {connection.thread_id():d}")

        def close() -> None:
            if connection._result is not None:  # else the driver would read an abandoned result to its end
                connection._result.unbuffered_active = False
            connection.close()

        return Connection(rows, interrupt, close)

    def tables(self, query: Query) -> dict[str, TableName]:
        return by_short_name(
            query(
                "SELECT table_schema, table_name, table_schema = DATABASE() FROM information_schema.tables"
                " WHERE COALESCE(table_schema = DATABASE(),"
                " table_schema NOT IN ('information_schema', 'performance_schema', 'mysql', 'sys'))"
            )
        )

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        keys = query(f"SHOW KEYS FROM {self.name(*table)} WHERE Key_name = 'PRIMARY'")
        places = {name: place for _, _, _, place, name, *_ in keys}
        return [
            Declared(name, declared.decode() if isinstance(declared, bytes) else declared, places.get(name))
            for name, declared, *_ in query(f"SHOW COLUMNS FROM {self.name(*table)}")
        ]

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
            case "float" | "double":
                return self.single(f"CONCAT({column})")  # a conversion alone would be optimized away
            case "date":
                return Field("date", column)
            case "timestamp" if zone != "UTC":
                return Field("timestamp", f"CONVERT_TZ({column}, '+00:00', {self.string(zone)})")
            case "datetime" | "timestamp":
                return Field("timestamp", column)
            case "binary" | "varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" | "geometry" | "point":
                return Field("text", self.exact(f"LOWER(HEX({column}))"))
        return Field("text", self.exact(column), column if kind in ("char", "varchar") else None)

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
