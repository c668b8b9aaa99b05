"""What differs between databases. Each module imports its driver only when it connects."""

from ersm.sql.address import Address
from ersm.sql.engines.base import SqlEngine
from ersm.sql.engines.duckdb import DuckDB
from ersm.sql.engines.mysql import MySQL
from ersm.sql.engines.postgresql import PostgreSQL
from ersm.sql.engines.spark import Spark
from ersm.sql.engines.sqlite import SQLite

_ENGINES: dict[str, type[SqlEngine]] = {
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "postgresql": PostgreSQL,
    "mysql": MySQL,
    "spark": Spark,
}


def engine_for(address: Address) -> SqlEngine:
    return _ENGINES[address.engine](address)
