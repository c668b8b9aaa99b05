"""How far long work has come, for whoever shows it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ersm.core.cancel import checkpoint

Reporter = Callable[[str, float | None], None]

_current: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    """Passes each `report` that this thread makes inside the block to `reporter`."""
    token = _current.set(reporter)
    try:
        yield
    finally:
        _current.reset(token)


@contextmanager
def reported_as(task: str, fraction: float | None) -> Iterator[None]:
    """Makes each `report` inside the block this one, for a step whose own progress would start again and again."""
    report(task, fraction)
    outer = _current.get()
    with reporting_to(lambda *_: outer(task, fraction) if outer else None):
        yield


def report(task: str, fraction: float | None = None) -> None:
    """Says what is being done, such as "ranking", and what share of it is done. Raises if the work is cancelled."""
    checkpoint()
    if reporter := _current.get():
        reporter(task, fraction)
