"""Writes tables, through each engine's own driver. The tests and the benchmark read them through ersm."""

import sqlite3
import uuid
from contextlib import closing, contextmanager
from urllib.parse import unquote, urlsplit

import pyarrow as pa

SERVER_VARIABLES = {
    name: f"ERSM_TEST_{name.upper()}" for name in ("postgresql", "pgbouncer", "mysql", "mariadb", "spark")
}
SAME_ENGINE = {"pgbouncer": "postgresql", "mariadb": "mysql"}
ENGINES = ["sqlite", "duckdb", *SERVER_VARIABLES]


class Database:
    """Tables go in as Arrow tables. A text column gets a collation that ignores case, where there is one."""

    quote, placeholder = '"', "?"

    def __init__(self, url):
        self.url = url
        self._made = []

    def quoted(self, name):
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def execute(self, *statements):
        """Returns the rows of the last."""
        with self.connected() as connection:
            cursor = connection.cursor()
            for statement in statements:
                cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def new_name(self, kind, stem="t"):
        self._made.append((kind, f"{stem}_{uuid.uuid4().hex[:8]}"))
        return self._made[-1][1]

    def load(self, table, key=(), stem="t"):
        name = self.new_name("TABLE", stem)
        columns = [f"{self.quoted(field.name)} {self.types[str(field.type)]}" for field in table.schema]
        columns += [f"PRIMARY KEY ({', '.join(map(self.quoted, key))})"] if key else []
        self.execute(f"CREATE TABLE {self.quoted(name)} ({', '.join(columns)})")
        self.insert(name, table)
        return name

    def view(self, query):
        name = self.new_name("VIEW")
        self.execute(f"CREATE VIEW {name} AS {query}")
        return name

    def stored(self, value):
        return value

    def rows(self, table):
        return zip(*(map(self.stored, column.to_pylist()) for column in table.columns), strict=True)

    def insert(self, name, table):
        target = self.quoted(name).replace("%", "%%" if self.placeholder == "%s" else "%")
        statement = f"INSERT INTO {target} VALUES ({', '.join([self.placeholder] * table.num_columns)})"
        with self.connected() as connection:
            connection.cursor().executemany(statement, list(self.rows(table)))

    def drop_all(self):
        if self._made:
            self.execute(*(f"DROP {kind} IF EXISTS {self.quoted(name)}" for kind, name in reversed(self._made)))


_TYPES = {
    "int64": "BIGINT",
    "int8": "SMALLINT",
    "double": "DOUBLE PRECISION",
    "float": "REAL",
    "decimal128(10, 2)": "DECIMAL(10, 2)",
    "bool": "BOOLEAN",
    "date32[day]": "DATE",
    "timestamp[us]": "TIMESTAMP",
    "timestamp[us, tz=UTC]": "TIMESTAMPTZ",
    "list<item: string>": "TEXT[]",
}


class SQLite(Database):
    engine = "sqlite"
    types = _TYPES | {"string": "TEXT COLLATE NOCASE", "list<item: string>": "TEXT"}

    @contextmanager
    def connected(self):
        with closing(sqlite3.connect(self.url.partition(":///")[2])) as connection, connection:
            yield connection

    def stored(self, value):
        if isinstance(value, list):
            return "|".join(value)
        return value if value is None or type(value) in (int, float, str) else str(value).lower()


class DuckDB(Database):
    engine = "duckdb"
    types = _TYPES | {"string": "TEXT COLLATE NOCASE"}

    def connected(self):
        import duckdb

        return duckdb.connect(self.url.partition(":///")[2])

    def insert(self, name, table):
        with self.connected() as connection:
            connection.register("given", table)
            connection.execute(f"INSERT INTO {self.quoted(name)} SELECT * FROM given")


class PostgreSQL(Database):
    engine = "postgresql"
    types = _TYPES | {"string": "TEXT"}

    def connected(self):
        import psycopg

        return psycopg.connect(self.url, autocommit=True, prepare_threshold=None)

    def insert(self, name, table):
        with self.connected() as connection, connection.cursor().copy(f"COPY {self.quoted(name)} FROM STDIN") as copy:
            for row in self.rows(table):
                copy.write_row(row)


class MySQL(Database):
    engine = "mysql"
    quote, placeholder = "`", "%s"
    types = _TYPES | {"string": "VARCHAR(200)", "float": "FLOAT", "list<item: string>": "TEXT", "bool": "CHAR(5)"}
    types |= {"timestamp[us]": "DATETIME", "timestamp[us, tz=UTC]": "TIMESTAMP NULL"}
    stored = SQLite.stored

    def connected(self):
        import pymysql

        url = urlsplit(self.url)
        login = {"user": unquote(url.username), "password": unquote(url.password or ""), "database": url.path[1:]}
        zone = "SET time_zone = '+00:00'"
        return pymysql.connect(host=url.hostname, port=url.port or 3306, autocommit=True, init_command=zone, **login)

    def rows(self, table):
        naive = [
            field.with_type(pa.timestamp("us")) if pa.types.is_timestamp(field.type) else field
            for field in table.schema
        ]
        return super().rows(table.cast(pa.schema(naive)))


class Spark(Database):
    engine = "spark"
    quote = "`"

    @contextmanager
    def connected(self):
        from pyspark.sql.connect.session import SparkSession

        with SparkSession(self.url) as session:
            session.conf.set("spark.sql.variable.substitute", "false")
            yield session

    def execute(self, *statements):
        with self.connected() as session:
            return [session.sql(statement).collect() for statement in statements][-1]

    def load(self, table, key=(), stem="t"):
        """Spark has no keys, and only plain table names."""
        name = self.new_name("TABLE")
        self.insert(name, table)
        return name

    def insert(self, name, table):
        with self.connected() as session:
            session.conf.set("spark.sql.timestampType", "TIMESTAMP_NTZ")
            session.createDataFrame(table).write.mode("append").saveAsTable(name)


def database_at(engine, folder, environment):
    """None for a server that the environment does not name."""
    kind = {each.engine: each for each in Database.__subclasses__()}[SAME_ENGINE.get(engine, engine)]
    url = (
        environment.get(SERVER_VARIABLES[engine]) if engine in SERVER_VARIABLES else f"{engine}:///{folder}/d.{engine}"
    )
    return kind(url) if url else None
