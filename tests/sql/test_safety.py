"""Connections only read, secrets stay secret, and a failing database leaves the lattice usable."""

import signal
import subprocess
import sys
import threading
import traceback
from contextlib import closing
from functools import partial
from urllib.parse import urlsplit

import pyarrow as pa
import pytest

import ersm
from ersm.core.cancel import Cancellation
from ersm.core.errors import Cancelled, DatabaseError, ErsmError
from ersm.options import ReadOptions
from ersm.sql.opening import session_for
from tests.conftest import command, refusal, run, run_json
from tests.sql.conftest import on
from tests.sql.relay import Relay
from tests.terminal import Terminal

FRUIT = pa.table({"kind": ["apple", "pear", "apple", "fig"], "colour": ["red", "green", "green", "green"]})
WITH_PASSWORDS = on("postgresql", "mysql")
_RUNNING = {
    "postgresql": "SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND pid <> pg_backend_pid() AND query LIKE",
    "mysql": "SELECT 1 FROM information_schema.processlist WHERE id <> CONNECTION_ID() AND info LIKE",
}


def endless_query(database):
    if database.engine == "spark":  # it cannot stop a task in the middle of a cross join
        return f"SELECT 'apple' AS kind, 'red' AS colour FROM RANGE({10**12}) WHERE id % 7 = 8"
    numbers = database.load(pa.table({"n": range(1000)}))
    joined = " CROSS JOIN ".join(f"{numbers} {alias}" for alias in "abcde")
    return f"SELECT 'apple' AS kind, 'red' AS colour FROM {joined} WHERE (a.n + b.n + c.n + d.n + e.n) % 7 = 1"


def still_runs(database, view):
    """Where the server can tell."""
    return database.engine in _RUNNING and bool(database.execute(f"{_RUNNING[database.engine]} '%{view}%'"))


def redefine(database, lattice, view, query):
    lattice.close()  # DuckDB lets nobody write to a file that is open
    database.execute(f"DROP VIEW {view}", f"CREATE VIEW {view} AS {query}")


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_a_session_cannot_write(database):
    name = database.load(FRUIT)
    with closing(session_for(database.url, ReadOptions())) as session:
        for statement in (f"DELETE FROM {name}", f"DROP TABLE {name}"):
            with pytest.raises(DatabaseError, match=r"(?i)read.?only"):
                session.query(statement)
    assert database.execute(f"SELECT COUNT(*) FROM {name}") == [(4,)]


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_missing_file_is_not_created(engine, tmp_path):
    assert "no such database file" in refusal("info", f"{engine}:///{tmp_path}/none.db")
    assert not (tmp_path / "none.db").exists()


@on("sqlite", "duckdb")
def test_the_only_table_needs_no_name(database):
    first = database.load(FRUIT)
    assert run_json("search", database.url.partition(":///")[2], "apple")["card"] == 2
    second = database.load(FRUIT)
    assert all(text in refusal("info", database.url) for text in ("--table", first, second))


def test_an_unknown_table_gets_a_suggestion(database):
    name = database.load(FRUIT)
    assert f"Did you mean {name}" in refusal("info", database.url, "--table", name + "s")


@WITH_PASSWORDS
def test_a_password_is_never_told_or_kept(database, tmp_path):
    name, password = database.load(FRUIT), urlsplit(database.url).password
    index = tmp_path / "fruit.idx"
    results = [
        run("build", database.url, "--table", name, "-o", index, "--show-sql"),
        run("info", database.url, "--table", name, "--show-sql"),
        run("info", database.url, "--table", "none"),
        run("info", database.url.replace(password, f"{password}x"), "--table", name),
        run("info", database.url + password, "--table", name),
    ]
    assert [result.exit_code for result in results] == [0, 0, 2, 2, 2]
    assert not any(password in result.output for result in results[:4])
    assert results[4].output.count(password) == 1  # in the address, as the database's name
    assert password.encode() not in index.read_bytes()

    wrong = database.url.replace(password, f"{password}x")
    with pytest.raises(DatabaseError) as raised:
        ersm.open(wrong, table=name)
    assert password not in "".join(traceback.format_exception(raised.value))


@WITH_PASSWORDS
def test_a_password_can_come_from_the_environment(database, monkeypatch):
    name, password = database.load(FRUIT), urlsplit(database.url).password
    monkeypatch.setenv({"postgresql": "PGPASSWORD", "mysql": "MYSQL_PWD"}[database.engine], password)
    assert run_json("search", database.url.replace(f":{password}", ""), "--table", name, "fig")["card"] == 1


@pytest.mark.parametrize(
    ("scheme", "module", "extra"),
    [("postgresql", "psycopg", "postgresql"), ("mysql", "pymysql", "mysql"), ("sc", "grpc", "spark")],
)
def test_a_missing_driver_names_its_extra(scheme, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ErsmError, match=rf"pip install '\.\[{extra}\]'"):
        ersm.open(f"{scheme}://", table="t")


@on("postgresql", "mysql", "spark")
def test_a_lost_connection_can_be_retried(database):
    name = database.load(FRUIT)
    with closing(Relay(database.url)) as relay, ersm.open(relay.url, table=name) as lattice:
        green = lattice.search("green")
        relay.cut()
        for _ in ("lost", "refused"):
            with pytest.raises(DatabaseError, match=r"127\.0\.0\.1:\d+\S*: \w[^\n]*$"):
                green.top(3)
        relay.is_cut = False
        assert [resource.cells["kind"] for resource in green.top(3)] == ["apple", "fig", "pear"]


def test_a_slow_query_can_be_cancelled_and_retried(database, live):
    quick, endless = f"SELECT * FROM {database.load(FRUIT)}", endless_query(database)
    view = database.view(quick)
    lattice, cancellation = live(view), Cancellation()
    assert lattice.root.card == 4
    redefine(database, lattice, view, endless)
    threading.Timer(3 if database.engine == "spark" else 0.3, cancellation.cancel).start()
    with cancellation.watching(), pytest.raises(Cancelled):
        lattice.search("apple")
    assert not still_runs(database, view)
    redefine(database, lattice, view, quick)
    assert lattice.search("apple").card == 2


def test_a_timeout_stops_the_query(database):
    view = database.view(endless_query(database))
    assert "no answer within the --timeout of 0.5 s" in refusal("info", database.url, "--table", view, "--timeout", 0.5)
    assert not still_runs(database, view)


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_ctrl_c_stops_the_query(database):
    view = database.view(endless_query(database))
    arguments = command("info", database.url, "--table", view, "--show-sql")
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True, preexec_fn=heed_ctrl_c) as process:
        assert any("GROUP BY" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == 130
    assert not still_runs(database, view)


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_a_half_read_result_blocks_nothing(database, live):
    name = database.load(pa.table({"n": range(20_000), "is_odd": ["no", "yes"] * 10_000}), key=["n"])
    lattice = live(name)
    resources = lattice.root.resources()
    assert next(resources).id == "0"
    assert lattice.search("is_odd=yes").card == 10_000
    assert sum(1 for _ in resources) == 19_999
    assert next(lattice.root.resources(start=7)).id == "7"
    assert lattice.search("is_odd=no").card == 10_000


@on("sqlite")
def test_a_slow_command_says_what_it_is_doing(database):
    with Terminal(command("info", database.url, "--table", database.view(endless_query(database)))) as terminal:
        terminal.wait_for("reading columns 0%… 2 s")
        terminal.send("\x03")
        terminal.wait_for("ersm: interrupted")
        assert "reading columns" not in terminal.text
