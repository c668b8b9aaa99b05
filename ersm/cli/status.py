"""A line on the terminal that says what a command is doing, once it has been silent for a second."""

import math
import os
import stat
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

from ersm.frontend import reporting_to

_SILENT_SECONDS = 1.0
_STALE_SECONDS = 2.0
_REDRAW_SECONDS = 0.2
_UNNAMED_TASK = "working"
_ERASE = "\r\x1b[K"


class _StatusLine:
    def __init__(self, terminal: TextIO) -> None:
        self._terminal, self._lock = terminal, threading.Lock()
        self._task, self._silent_since, self._is_shown = _UNNAMED_TASK, time.monotonic(), False
        self._is_inside_a_line, self._task_ends = False, math.inf

    def report(self, task: str, fraction: float | None) -> None:
        self._task = task if fraction is None else f"{task} {fraction:.0%}"
        # A task that tells its share does so often. When it stops, it is over.
        self._task_ends = math.inf if fraction is None else time.monotonic() + _STALE_SECONDS

    def draw_until(self, done: threading.Event) -> None:
        while not done.wait(_REDRAW_SECONDS):
            with self._lock:
                seconds = time.monotonic() - self._silent_since
                if self._task and seconds > _SILENT_SECONDS and not self._is_inside_a_line:
                    task = self._task if time.monotonic() < self._task_ends else _UNNAMED_TASK
                    self._terminal.write(f"{_ERASE}{task}… {seconds:.0f} s")
                    self._terminal.flush()
                    self._is_shown = True

    def make_room(self, text: str, next_task: str = "") -> None:
        """Erases the line before a text is written. With no `next_task`, it stays away until the next report."""
        with self._lock:
            if self._is_shown:
                self._terminal.write(_ERASE)
                self._terminal.flush()
            self._task, self._silent_since, self._is_shown = next_task, time.monotonic(), False
            if text:
                self._is_inside_a_line = not text.endswith("\n")


class _Output:
    """A stream that erases the status line before it writes."""

    def __init__(self, stream: TextIO, status: _StatusLine) -> None:
        self._stream, self._status = stream, status
        # A pipe may lead to a pager, which holds the output up and has the screen.
        self._next_task = _UNNAMED_TASK if stream.isatty() else ""

    def write(self, text: str) -> int:
        self._status.make_room(text, self._next_task)
        return self._stream.write(text)

    def flush(self) -> None:
        self.write("")
        self._stream.flush()

    def writelines(self, lines: Any) -> None:
        for line in lines:
            self.write(line)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def status_line() -> Iterator[None]:
    """Shows the latest `report` of the block, if standard error is a terminal."""
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb":
        yield
        return
    status, done = _StatusLine(sys.stderr), threading.Event()
    output, errors = (cast(TextIO, _Output(stream, status)) for stream in (sys.stdout, sys.stderr))
    if not sys.stdout.isatty() and not stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode):
        output = sys.stdout  # what goes to a file breaks no silence
    threading.Thread(target=status.draw_until, args=[done], name="ersm-status", daemon=True).start()
    try:
        with redirect_stdout(output), redirect_stderr(errors), reporting_to(status.report):
            yield
    finally:
        done.set()
        status.make_room("")
