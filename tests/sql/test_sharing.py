"""Other users of a database find it as it was."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import pyarrow as pa
import pytest

import ersm
from ersm.options import ReadOptions
from ersm.sql.engines import mysql
from ersm.sql.opening import session_for
from tests.conftest import command, refusal, require, run_json
from tests.sql.conftest import on

FRUIT = pa.table({"kind": ["apple", "pear", "apple"]})
_SETTINGS = {
    "postgresql": "SELECT name, setting FROM pg_settings WHERE name <> 'application_name' ORDER BY name",
    "mysql": "SHOW SESSION VARIABLES WHERE Variable_name REGEXP 'read_only|sql_|time_zone|sort'",
}


@on("pgbouncer")
def test_a_pool_is_left_as_it_was(database):
    name = database.load(FRUIT)
    before = database.execute(_SETTINGS["postgresql"])
    assert run_json("search", database.url, "--table", name, "apple")["card"] == 2
    assert database.execute(_SETTINGS["postgresql"]) == before  # the pool hands out the connection used last
    database.insert(name, FRUIT)
    assert database.execute("SELECT name FROM pg_prepared_statements") == []


@on("postgresql", "mysql")
def test_no_setting_outlasts_its_query(database, monkeypatch):
    driver = pytest.importorskip({"postgresql": "psycopg", "mysql": "pymysql"}[database.engine])
    connect, seen = driver.connect, []

    def settings(connection):
        cursor = connection.cursor()
        cursor.execute(_SETTINGS[database.engine])
        return cursor.fetchall()

    def watched(*arguments, **keywords):
        connection = connect(*arguments, **keywords)
        seen.append((connection, settings(connection)))
        return connection

    name = database.load(FRUIT)
    with monkeypatch.context() as patch:
        patch.setattr(driver, "connect", watched)
        with ersm.open(database.url, table=name) as lattice:
            assert lattice.search("apple").card == 2
            ((connection, before),) = seen
            assert settings(connection) == before


@on("mysql")
def test_a_servers_own_settings_change_no_answer(database, live, monkeypatch):
    name = database.new_name("TABLE")
    database.execute(
        f"CREATE TABLE {name} (kind TEXT, seen TIMESTAMP NULL)",
        rf"INSERT INTO {name} VALUES ('a\\', '2024-01-01 23:00'), ('b', '2024-01-01 01:00'), ('c', NULL)",
    )
    keywords = mysql.MySQL._keywords
    odd = "SET time_zone = '+09:00', sql_select_limit = 1, sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES,ONLY_FULL_GROUP_BY'"
    monkeypatch.setattr(mysql.MySQL, "_keywords", lambda engine: keywords(engine) | {"init_command": odd})
    lattice = live(name, facets=["kind", "seen"])
    assert lattice.search("seen=2024-01-01").card == 2
    assert [space.card for space in lattice.root.successors] == [2, 1]
    assert lattice.search("kind~\\").card == 1
    with closing(session_for(database.url, ReadOptions())) as session:
        assert session.query("WITH one AS (SELECT ')') SELECT @@time_zone FROM one") == [("+00:00",)]


@on("postgresql", "mysql")
def test_the_server_itself_refuses_a_query_that_writes(database):
    name = database.load(FRUIT)
    with closing(session_for(database.url, ReadOptions())) as session:
        with pytest.raises(ersm.DatabaseError, match=r"(?i)read.only transaction"):
            session.query(f"INSERT INTO {name} SELECT 'fig'")
        assert session.query(f"SELECT COUNT(*) FROM {name}") == [(3,)]


@pytest.mark.parametrize("database", ["mysql"], indirect=True)
def test_ssl_ca_verifies_the_server(database, tmp_path):
    authority, name = os.environ.get("ERSM_TEST_MYSQL_CA"), database.load(FRUIT)
    require(authority, "the server's authority; set ERSM_TEST_MYSQL_CA")
    assert run_json("search", f"{database.url}?ssl_ca={authority}", "--table", name, "apple")["card"] == 2
    other = tmp_path / "other.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout /dev/null -out"
    subprocess.run([*making.split(), other], check=True, capture_output=True)
    assert "certificate verify failed" in refusal("info", f"{database.url}?ssl_ca={other}", "--table", name)
    assert run_json("search", f"{database.url}?ssl_disabled=true", "--table", name, "apple")["card"] == 2


@pytest.mark.parametrize("read_only", [False, True])
def test_a_duckdb_file_that_this_process_has_open(tmp_path, read_only):
    path = tmp_path / "k.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE fruit AS FROM (VALUES ('apple'), ('pear')) v(kind)")
    with duckdb.connect(path, read_only=read_only) as connection:
        connection.execute("SET GLOBAL TimeZone = 'Asia/Tokyo'")
        with ersm.open(path) as lattice:
            assert lattice.search("apple").card == 1
            assert connection.execute("SELECT current_setting('TimeZone')").fetchall() == [("Asia/Tokyo",)]
        with closing(session_for(path, ReadOptions())) as session, pytest.raises(ersm.DatabaseError, match="read-only"):
            session.query("DELETE FROM fruit")
        assert connection.execute("SELECT COUNT(*) FROM fruit").fetchall() == [(2,)]
    with duckdb.connect(path, config={"threads": 1}), pytest.raises(ersm.ErsmError, match="close that connection"):
        ersm.open(path)


def write_wal(path):
    connection = sqlite3.connect(path, isolation_level=None)
    connection.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (kind); INSERT INTO t VALUES ('a'), ('b')")
    return closing(connection)


def test_a_wal_database_gets_no_files_beside_it(tmp_path):
    with write_wal(path := tmp_path / "w.db"):
        pass
    before = path.read_bytes()
    assert run_json("search", path, "kind=a")["card"] == 1
    assert (list(tmp_path.glob("w.db*")), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("has_log", [False, True])
def test_a_wal_database_in_a_read_only_folder(tmp_path, has_log):
    folder = tmp_path / "locked"
    folder.mkdir()
    with write_wal(tmp_path / "w.db") as connection:
        if not has_log:
            connection.close()
        for file in set(tmp_path.glob("w.db*")) - {tmp_path / "w.db-shm"}:
            shutil.copy(file, folder)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    folder.chmod(0o555)
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*bound_by_modes, *command("resources", folder / "w.db", "kind=b")], capture_output=True)
    folder.chmod(0o755)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split()[1:] == [b"b,1,b"]
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
