"""Looking at a database file leaves this process's locks on it in place."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import duckdb
import psutil
import pytest

import ersm
from ersm.explore.user_state import UserState
from ersm.sql.address import is_database, public_address
from tests.conftest import PENGUINS

FRUIT = "CREATE TABLE fruit AS SELECT 'apple' AS kind UNION ALL SELECT 'pear'"
WAYS_TO_LOOK = {
    "open": lambda path: ersm.open(path).close(),
    "build": lambda path: ersm.build(path),
    "address": public_address,
    "as a hierarchy": lambda path: ersm.open(PENGUINS, schema=path),
    "as a config": lambda path: ersm.open(PENGUINS, config=path),
    "as a companion": lambda path: ersm.open(PENGUINS, resource="island", tag="sex", resource_table=path),
    "in a folder": lambda path: ersm.open(path.parent),
    "by a glob": lambda path: ersm.open(f"{path.parent}/*"),
}


def is_locked(path):
    """For another process."""
    script = "import fcntl, sys; fcntl.lockf(open(sys.argv[1], 'r+'), fcntl.LOCK_EX | fcntl.LOCK_NB)"
    return (
        "BlockingIOError" in subprocess.run([sys.executable, "-Sc", script, path], capture_output=True).stderr.decode()
    )


@pytest.mark.parametrize("way", WAYS_TO_LOOK)
def test_a_writer_in_this_process_keeps_its_lock(way, tmp_path):
    path = tmp_path / "l.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute(FRUIT)
        assert not is_locked(path)
        writer.execute("BEGIN IMMEDIATE")
        with suppress(ersm.ErsmError):
            WAYS_TO_LOOK[way](path)
        assert not is_database(PENGUINS)
        assert is_locked(path)


def test_an_open_duckdb_file_stays_locked(tmp_path):
    path = tmp_path / "k.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(FRUIT)
    with ersm.open(path) as lattice:
        assert lattice.root.card == 2
        assert public_address(path) == str(path)
        assert is_locked(path)
    assert not is_locked(path)


def test_the_state_file_stays_locked(tmp_path):
    path = tmp_path / "state.sqlite"
    with closing(UserState("a", path=path)) as first, closing(UserState("b", path=path)) as second:
        first.add_hit("x")
        first._database.execute("BEGIN IMMEDIATE")
        assert second.hits() == {}
        assert is_locked(path)


def test_descriptors_do_not_pile_up(tmp_path):
    for number in range(30):
        with closing(sqlite3.connect(tmp_path / f"{number}.db")) as connection:
            connection.execute(FRUIT)
        assert is_database(tmp_path / f"{number}.db")
    assert sum(os.path.dirname(file.path) == str(tmp_path) for file in psutil.Process().open_files()) <= 1
