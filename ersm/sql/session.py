"""Runs queries. Every driver call is made on a thread of its own, so that the caller can always give up on it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

from ersm.core.cancel import checkpoint
from ersm.core.errors import DatabaseError, ErsmError
from ersm.core.text import number_text
from ersm.sql.engines.base import Connection, FetchedColumn, SqlEngine, SqlRow

T = TypeVar("T")

_LOG = logging.getLogger("ersm.sql")
_BATCH = 8192
_POLL_SECONDS = 0.03
_GRACE_SECONDS = 3.0


class RefusedQuery(DatabaseError):
    """The database works, but will not run this query: a privilege is lacking, say, or a cell cannot be read."""

    def __init__(self, address: str, cause: str) -> None:
        super().__init__(address, cause)
        self.cause = cause

    def __str__(self) -> str:
        return ": ".join(self.args)


def _started(call: Callable[[], T], future: Future[T] | None = None) -> Future[T]:
    """Runs `call` on a daemon thread. A pool's threads would keep the process waiting for a dead server."""
    outcome = future or Future()

    def run() -> None:
        try:
            if outcome.set_running_or_notify_cancel():
                outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="ersm-sql", daemon=True).start()
    return outcome


class _Reading:
    """One query on one connection."""

    def __init__(self, engine: SqlEngine, connection: Connection | None, sql: str, as_arrow: bool) -> None:
        self.connection, self._engine, self._sql, self._as_arrow = connection, engine, sql, as_arrow
        self.batch_size = 1 if as_arrow else _BATCH  # an item is then a whole record batch
        self._rows: Iterator[SqlRow] | None = None
        self._is_abandoned = False

    def next_batch(self) -> list[SqlRow]:
        if self._rows is None:
            self.connection = self.connection or self._engine.connect()
            run = self.connection.arrow_batches if self._as_arrow else self.connection.rows
            assert run is not None
            self._rows = iter(()) if self._is_abandoned else run(self._sql)
        return list(islice(self._rows, self.batch_size))

    def abandon(self, call: Future[Any]) -> None:
        self._is_abandoned = True
        is_running = not call.cancel() and not (call.done() and call.exception())
        while is_running:  # an interrupt that comes before its query is lost
            if self.connection:
                with suppress(Exception):
                    self.connection.interrupt()
            is_running = bool(wait([call], 0.2).not_done)
        if self.connection:
            self.connection.close()


class Session:
    """Runs queries on one database, with a timeout and cancelling.

    A result that is still being read keeps its connection; a query made meanwhile gets another.
    """

    def __init__(self, engine: SqlEngine, timeout: float | None = None, show_sql: bool = False) -> None:
        self.engine = engine
        self._timeout, self._show_sql = timeout, show_sql
        self._idle: list[Connection] = []
        self._lock = threading.Lock()

    def query(self, sql: str) -> list[SqlRow]:
        return list(self.stream(sql))

    def stream(self, sql: str) -> Iterator[SqlRow]:
        for batch in self.batches(sql):
            yield from batch

    def batches(self, sql: str) -> Iterator[list[SqlRow]]:
        """The result's rows, some thousands at a time."""
        return self._run(sql, as_arrow=False)

    def column_batches(self, sql: str) -> Iterator[list[FetchedColumn]]:
        """The result in batches, each a list of columns. Where the engine has Arrow, no cell becomes an object."""
        if self.engine.speaks_arrow:
            return (batch.columns for (batch,) in self._run(sql, as_arrow=True) if batch.num_rows)
        return (list(zip(*batch, strict=True)) for batch in self.batches(sql))

    def _run(self, sql: str, as_arrow: bool) -> Iterator[list[Any]]:
        checkpoint()
        if self._show_sql:
            _LOG.info("%s", sql)
        with self._lock:
            reading = _Reading(self.engine, self._idle.pop() if self._idle else None, sql, as_arrow)
        waited = 0.0
        while True:
            call, start = Future[list[SqlRow]](), time.monotonic()  # made first: Ctrl-C may come as its thread starts
            try:
                batch = self._awaited(_started(reading.next_batch, call), start - waited)
                waited += time.monotonic() - start
                if len(batch) < reading.batch_size:
                    break
                yield batch
            except BaseException:
                self._abandon(reading, call)
                raise
        assert reading.connection is not None
        with self._lock:
            self._idle.append(reading.connection)
        if batch:
            yield batch

    def _awaited(self, call: Future[list[SqlRow]], start: float) -> list[SqlRow]:
        address = self.engine.address.public
        while wait([call], _POLL_SECONDS).not_done:
            checkpoint()
            if self._timeout is not None and time.monotonic() - start > self._timeout:
                raise DatabaseError(f"{address}: no answer within the --timeout of {number_text(self._timeout)} s")
        checkpoint()
        error = call.exception()
        if error is None or isinstance(error, ErsmError | MemoryError):
            return call.result()
        # The driver's error may hold a secret, so it is not chained.
        if self.engine.is_refusal(error):
            raise RefusedQuery(address, self._cause(error))
        self.close()  # what broke this connection has most likely broken the idle ones
        raise DatabaseError(f"{address}: {self._cause(error)}")

    def _cause(self, error: BaseException) -> str:
        """The driver's message in one line, without passwords."""
        text = str(error.args[1] if len(error.args) == 2 and isinstance(error.args[0], int) else error)
        from_environment = filter(None, map(os.environ.get, self.engine.password_variables))
        for secret in sorted([*self.engine.address.secrets, *from_environment], key=len, reverse=True):
            text = text.replace(secret, "***")
        return self.engine.cause(text.strip())[:400] or "the connection was lost"

    def _abandon(self, reading: _Reading, call: Future[Any]) -> None:
        with suppress(RuntimeError):  # no thread starts once the interpreter is exiting
            wait([_started(lambda: reading.abandon(call))], _GRACE_SECONDS)

    def close(self) -> None:
        """Closes the idle connections. A later query connects again."""
        with self._lock:
            idle, self._idle = self._idle, []
        wait([_started(connection.close) for connection in idle], _GRACE_SECONDS)

    def release(self) -> None:
        """Closes the connections, and removes any scratch files."""
        self.close()
        self.engine.release()
