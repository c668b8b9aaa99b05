"""Cancelling work that runs on another thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from ersm.core.errors import Cancelled


class Cancellation:
    """Work done inside `with cancellation.watching():` raises `Cancelled` soon after `cancel()`."""

    def __init__(self) -> None:
        self.cancelled = False

    def cancel(self) -> None:
        self.cancelled = True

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
