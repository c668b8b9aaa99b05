"""One thread does all work on the lattice. The UI thread asks for it through slots, and never waits."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, Generic, NamedTuple, TypeVar

from ersm.frontend import Cancellation, Cancelled, ErsmError, describe, reporting_to

T = TypeVar("T")
_NO_KEY = object()
_OPTIONAL_DELAY = 0.03  # seconds, in which the screen is painted without a rival for the interpreter


class Progress(NamedTuple):
    task: str
    fraction: float | None


@dataclass(eq=False)
class _Job:
    work: Callable[[], Any]
    slot: Slot[Any]
    started: float = field(default_factory=time.monotonic)
    cancellation: Cancellation = field(default_factory=Cancellation)
    dropped: Event = field(default_factory=Event)
    progress: Progress | None = None

    def report(self, task: str, fraction: float | None) -> None:
        self.progress = Progress(task, fraction)


class Worker:
    """Runs jobs in the order asked. Their results reach their slots when the UI thread calls `collect`."""

    def __init__(self) -> None:
        self.on_finished: Callable[[], object] = lambda: None  # is called on the worker's thread, when it falls idle
        self._finished: SimpleQueue[tuple[_Job, Any, str | None]] = SimpleQueue()
        self._queue: SimpleQueue[_Job | None] = SimpleQueue()
        self.pending: dict[Slot[Any], _Job] = {}
        self.faults: list[Exception] = []  # our own mistakes, as opposed to bad input
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    @property
    def busy_for(self) -> float | None:
        """The seconds that the user has been waiting, if they are."""
        started = [job.started for slot, job in self.pending.items() if not slot.is_optional]
        return time.monotonic() - min(started) if started else None

    @property
    def progress(self) -> Progress | None:
        """What the running job last reported."""
        return next((job.progress for job in self.pending.values() if job.progress), None)

    def submit(self, slot: Slot[Any], work: Callable[[], Any]) -> None:
        for other in [other for other in self.pending if other.is_optional]:
            other.forget()
        self.pending[slot] = job = _Job(work, slot)
        self._queue.put(job)

    def collect(self, patience: float = 0) -> None:
        """Fills the slots whose work has finished. It waits for at most `patience` seconds for the first."""
        with suppress(Empty):
            while True:
                job, value, problem = self._finished.get(timeout=patience)
                patience = 0
                if self.pending.get(job.slot) is job:
                    del self.pending[job.slot]
                    job.slot.value, job.slot.problem = value, problem

    def drop(self, slot: Slot[Any]) -> None:
        if job := self.pending.pop(slot, None):
            job.cancellation.cancel()
            job.dropped.set()

    def drop_all(self) -> None:
        """Stops all unfinished work. What the screen still needs will be asked for again."""
        for slot in list(self.pending):
            slot.forget()

    def cancel(self) -> None:
        """Stops all unfinished work, which stays cancelled until the user retries it."""
        for slot in list(self.pending):
            self.drop(slot)
            slot.problem = "cancelled"

    def close(self) -> bool:
        """Stops the thread, and returns whether it did stop."""
        self.drop_all()
        self._queue.put(None)
        self._thread.join(1)
        return not self._thread.is_alive()

    def _work(self) -> None:
        while job := self._queue.get():
            if not job.dropped.wait(_OPTIONAL_DELAY if job.slot.is_optional else 0):
                self._run(job)
            if self._queue.empty() and not self._finished.empty():
                self.on_finished()

    def _run(self, job: _Job) -> None:
        value = problem = None
        try:
            with job.cancellation.watching(), reporting_to(job.report):
                value = job.work()
        except Cancelled:
            problem = "cancelled"
        except (ErsmError, OSError, MemoryError) as error:
            problem = describe(error)
        except Exception as error:
            self.faults.append(error)
            problem = f"internal error: {error!r}"
        self._finished.put((job, value, problem))


class Slot(Generic[T]):
    """Holds the result of the work last asked for. No earlier result can arrive in it."""

    def __init__(self, worker: Worker, is_optional: bool = False) -> None:
        self._worker = worker
        self.is_optional = is_optional  # nobody waits for it, and other work interrupts it
        self._key: object = _NO_KEY
        self.value: T | None = None
        self.problem: str | None = None

    @property
    def is_pending(self) -> bool:
        return self in self._worker.pending

    def want(self, key: object, work: Callable[[], T]) -> T | None:
        """Returns the result for `key`, or None until there is one. A new key starts `work` on the worker."""
        if key != self._key:
            self.forget()
            self._key = key
            self._worker.submit(self, work)
        return self.value

    def forget(self) -> None:
        self._worker.drop(self)
        self._key, self.value, self.problem = _NO_KEY, None, None

    def retry(self) -> None:
        """If the work failed or was cancelled, the next `want` starts it again."""
        if self.problem:
            self.forget()
