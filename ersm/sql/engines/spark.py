"""Spark SQL, through Spark Connect. Spark has no read-only session; it is sent nothing that writes."""

import re
import warnings
from collections.abc import Sequence

from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.sql.engines.base import WHITESPACE, Connection, Declared, Query, SqlEngine, TableName, by_short_name, driver
from ersm.sql.field import Field

_SETTINGS = {
    "spark.sql.variable.substitute": "false",  # else ${…} in a value would be expanded
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.groupByOrdinal": "true",
}


def _quieten() -> None:
    """PySpark would write over the screen: a warning about pandas, and each failed query with its stack."""
    warnings.filterwarnings("ignore", module=r"pyspark\.")
    driver("grpc", "spark")
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        driver("pyspark.logger", "spark").PySparkLogger.getLogger(name).disabled = True


class Spark(SqlEngine):
    text_type = "STRING"
    quote = "`"
    widest_select = 200
    most_counted = 4
    prefers_grouping_sets = True
    most_masked = 300  # it sorts all rows to find the MIN of a text
    has_costly_scans = True
    cells_in_memory = 200_000
    password_variables = ("SPARK_CONNECT_AUTHENTICATE_TOKEN",)

    def connect(self) -> Connection:
        parameters = "".join(f";{name}={value}" for name, value in self.address.parameters)
        url = f"sc://{self.address.location.rstrip('/;')}/{parameters}"
        _quieten()
        # A shared channel would remember a failure, and refuse a retry.
        builder = driver("pyspark.sql.connect.client", "spark").DefaultChannelBuilder
        channel = builder(url, [("grpc.use_local_subchannel_pool", 1)])
        session = driver("pyspark.sql.connect.session", "spark").SparkSession(channel)
        # By default a server that is down is tried for ten minutes.
        session.client.set_retry_policies([driver("pyspark.sql.connect.client.retries", "spark").DefaultPolicy(2)])
        for name, value in _SETTINGS.items():
            session.conf.set(name, value)
        return Connection(lambda sql: session.sql(sql).toLocalIterator(), session.interruptAll, session.stop)

    def is_refusal(self, error: BaseException) -> bool:
        return bool(re.search("SQLSTATE: (0A|22|42)", str(error)))

    def cause(self, message: str) -> str:
        details = re.search(r'details = "(.*)"', message)
        return details[1] if details else super().cause(message)

    def tables(self, query: Query) -> dict[str, TableName]:
        return by_short_name([(schema, table, True) for schema, table, _ in query("SHOW TABLES")])

    def unlisted_table(self, name: str) -> TableName | None:
        """Catalogs are too many to list."""
        return tuple(name.split(".")) if "." in name else None

    def columns(self, query: Query, table: TableName) -> list[Declared]:
        return [Declared(name, kind) for name, kind, _ in query(f"DESCRIBE QUERY SELECT * FROM {self.name(*table)}")]

    def field(self, column: str, declared: str, zone: str) -> Field:
        match declared.replace("<", "(").partition("(")[0]:
            case "tinyint" | "smallint" | "int" | "bigint":
                return Field("integer", column)
            case "decimal":
                return Field("decimal", column)
            case "double":
                return Field("float", column)
            case "float":
                return self.single(column)
            case "boolean":
                return Field("boolean", f"CAST({column} AS INT)")
            case "date":
                return Field("date", column)
            case "timestamp" if zone != "UTC":
                return Field("timestamp", f"FROM_UTC_TIMESTAMP({column}, {self.string(zone)})")
            case "timestamp" | "timestamp_ntz":
                return Field("timestamp", column)
            case "array":
                members = f"CAST({column} AS ARRAY<STRING>)"
                return Field("list", f"ARRAY_JOIN({members}, {self.string(NATIVE_SEPARATOR)})")
            case "binary":
                return Field("text", f"LOWER(HEX({column}))")
            case "string":
                return Field("text", column)
        return Field(
            "text", f"({self.exact(column)} COLLATE UTF8_BINARY)" if "collate" in declared else self.exact(column)
        )

    def string(self, text: str) -> str:
        """Here a doubled quote would be two strings side by side."""
        return "'" + "".join(f"\\u{ord(each):04x}" if each < " " or each in "'\\" else each for each in text) + "'"

    def matches(self, text: str, pattern: str) -> str:
        return f"({text} RLIKE {self.string(pattern)})"

    def replaced(self, text: str, pattern: str, replacement: str) -> str:
        with_dollars = self.string(replacement.replace("\\", "$"))
        return f"REGEXP_REPLACE({text}, {self.string(pattern)}, {with_dollars})"

    def trimmed(self, text: str) -> str:
        return f"BTRIM({text}, {self.string(WHITESPACE)})"

    def distinct_estimate(self, keys: Sequence[str]) -> str | None:
        return f"APPROX_COUNT_DISTINCT(XXHASH64({', '.join(keys)}))"
