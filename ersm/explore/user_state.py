"""What a user has done with a source: hits, bookmarks and searches, in a SQLite file in their state folder."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import platformdirs

FORMAT = 1
_TABLES = """
    CREATE TABLE IF NOT EXISTS hits (source TEXT, space TEXT, count INTEGER, PRIMARY KEY (source, space));
    CREATE TABLE IF NOT EXISTS bookmarks (source TEXT, space TEXT, PRIMARY KEY (source, space));
    CREATE TABLE IF NOT EXISTS searches (source TEXT, space TEXT, PRIMARY KEY (source, space));
"""
_SEARCHES_KEPT = 200


def hit_key(terms: Iterable[str]) -> str:
    """Names survive a rebuild, where numbers would not."""
    return json.dumps(sorted(terms))


def state_path() -> Path:
    return Path(os.environ.get("ERSM_STATE_DIR") or platformdirs.user_state_path("ersm")) / "state.sqlite"


class UserState:
    """Every change is one statement, so browsers that run together lose nothing.

    Where the file cannot be written, the state lasts for this run, and `problem` says why.
    """

    def __init__(self, address: str, table: str | None = None, path: Path | None = None) -> None:
        source = address if table is None else f"{address} --table {table}"
        self._source = source.encode(errors="replace").decode()
        self._path = path or state_path()
        self._database: sqlite3.Connection | None = None
        self.problem: str | None = None

    def _connect(self) -> sqlite3.Connection:
        self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with suppress(FileExistsError):  # closing a file that is in use would drop this process's locks on it
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600))
        database = sqlite3.connect(self._path, timeout=5, isolation_level=None, check_same_thread=False)
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            database.close()
            raise sqlite3.DatabaseError("it was written by a newer ersm")
        if version == 0:
            database.executescript(f"BEGIN IMMEDIATE; {_TABLES} PRAGMA user_version = {FORMAT}; COMMIT;")
        return database

    def _go_on_in_memory(self) -> sqlite3.Connection:
        memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
        try:
            with closing(sqlite3.connect(f"{self._path.absolute().as_uri()}?mode=ro", timeout=0, uri=True)) as saved:
                if saved.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
                    saved.backup(memory)
        except sqlite3.Error:
            pass
        memory.executescript(_TABLES)
        return memory

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            self._database = self._database or self._connect()
            return self._database.execute(statement, (self._source, *values)).fetchall()
        except (OSError, sqlite3.Error) as error:
            self.close()
            self.problem = f"bookmarks and hits will not be saved: {self._path}: {getattr(error, 'strerror', error)}"
            self._database = self._go_on_in_memory()
            return self._database.execute(statement, (self._source, *values)).fetchall()

    def close(self) -> None:
        if self._database:
            self._database.close()
            self._database = None

    def hits(self) -> dict[str, int]:
        return dict(self._run("SELECT space, count FROM hits WHERE source = ?"))

    def add_hit(self, key: str) -> None:
        self._run("INSERT INTO hits VALUES (?, ?, 1) ON CONFLICT (source, space) DO UPDATE SET count = count + 1", key)

    def bookmarks(self) -> list[str]:
        return [space for (space,) in self._run("SELECT space FROM bookmarks WHERE source = ? ORDER BY rowid DESC")]

    def toggle_bookmark(self, space: str) -> bool:
        """Whether the space is now bookmarked."""
        if self._run("SELECT 1 FROM bookmarks WHERE source = ? AND space = ?", space):
            self._run("DELETE FROM bookmarks WHERE source = ? AND space = ?", space)
            return False
        self._run("INSERT OR IGNORE INTO bookmarks VALUES (?, ?)", space)
        return True

    def searches(self) -> list[str]:
        """Newest first."""
        statement = "SELECT space FROM searches WHERE source = ? ORDER BY rowid DESC LIMIT ?"
        return [space for (space,) in self._run(statement, _SEARCHES_KEPT)]

    def add_search(self, text: str) -> None:
        self._run("INSERT OR REPLACE INTO searches VALUES (?, ?)", text)
