"""Cancelling work that runs on another thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ersm.core.errors import Cancelled


class Cancellation:
    """Work done inside `with cancellation.watching():` raises `Cancelled` soon after `cancel()`."""

    def __init__(self) -> None:
        self.cancelled = False
        self.interrupt: Callable[[], object] | None = None

    def cancel(self) -> None:
        self.cancelled = True
        if interrupt := self.interrupt:
            interrupt()

    @contextmanager
    def watching(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def checkpoint() -> None:
    if (cancellation := _current.get()) and cancellation.cancelled:
        raise Cancelled


@contextmanager
def interrupted_by(interrupt: Callable[[], object]) -> Iterator[None]:
    """Lets a cancellation reach a blocking call, such as a query."""
    cancellation = _current.get() or Cancellation()
    cancellation.interrupt = interrupt
    try:
        checkpoint()
        yield
    finally:
        cancellation.interrupt = None
