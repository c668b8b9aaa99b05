"""One thread does all work on the lattice, and the UI thread only hears of it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from threading import Thread
from typing import Any, Generic, TypeVar

from ersm.frontend import Cancellation, Cancelled, ErsmError, describe

T = TypeVar("T")
_NO_KEY = object()


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    slot: Slot[Any]
    started: float = field(default_factory=time.monotonic)
    cancellation: Cancellation = field(default_factory=Cancellation)


class Engine:
    def __init__(self, on_ui_thread: Callable[[Callable[[], None]], object]) -> None:
        self._on_ui_thread = on_ui_thread
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()
        self.pending: dict[Slot[Any], _Job] = {}
        self.faults: list[Exception] = []  # our own mistakes, as opposed to bad input
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def busy_for(self) -> float | None:
        """The seconds that the user has been waiting, if they are."""
        started = [job.started for slot, job in self.pending.items() if not slot.is_quiet]
        return time.monotonic() - min(started) if started else None

    def submit(self, slot: Slot[Any], work: Callable[[], Any]) -> None:
        if not slot.is_quiet:
            self.make_way(lambda other: other.is_quiet)
        self.pending[slot] = job = _Job(work, slot)
        self._queue.put(job)

    def drop(self, slot: Slot[Any]) -> None:
        if job := self.pending.pop(slot, None):
            job.cancellation.cancel()

    def make_way(self, among: Callable[[Slot[Any]], bool] = lambda _: True) -> None:
        """Drops unfinished work. What is still wanted will be asked for again."""
        for slot in list(filter(among, self.pending)):
            slot.forget()

    def cancel(self) -> None:
        for slot in list(self.pending):
            self.drop(slot)
            slot.problem = "cancelled"

    def close(self) -> bool:
        """Whether the thread has stopped."""
        self.make_way()
        self._queue.put(None)
        self._thread.join(1)
        return not self._thread.is_alive()

    def _work(self) -> None:
        while job := self._queue.get():
            if not job.cancellation.cancelled:
                self._run(job)

    def _run(self, job: _Job) -> None:
        value = problem = None
        try:
            with job.cancellation.watching():
                value = job.work()
        except Cancelled:
            problem = "cancelled"
        except (ErsmError, OSError, MemoryError) as error:
            problem = describe(error)
        except Exception as error:
            self.faults.append(error)
            problem = f"internal error: {error!r}"

        def land() -> None:
            if self.pending.get(job.slot) is job:
                del self.pending[job.slot]
                job.slot.value, job.slot.problem = value, problem

        self._on_ui_thread(land)


class Slot(Generic[T]):
    """Holds the result of the work last asked for. No earlier result can land in it."""

    def __init__(self, engine: Engine, is_quiet: bool = False) -> None:
        self._engine = engine
        self.is_quiet = is_quiet  # nobody waits for it
        self._key: object = _NO_KEY
        self.value: T | None = None
        self.problem: str | None = None

    @property
    def is_pending(self) -> bool:
        return self in self._engine.pending

    def want(self, key: object, work: Callable[[], T]) -> T | None:
        """The result for this key, once there is one."""
        if key != self._key:
            self.forget()
            self._key = key
            self._engine.submit(self, work)
        return self.value

    def forget(self) -> None:
        self._engine.drop(self)
        self._key, self.value, self.problem = _NO_KEY, None, None
