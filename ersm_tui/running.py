"""Runs the browser in the terminal, from its first frame to its end."""

import gc
import os
import sys
import time
from typing import TYPE_CHECKING, NamedTuple

from ersm_tui.browser import Browser
from ersm_tui.screen.frame import draw_frame
from ersm_tui.screen.loading import Loading
from ersm_tui.screen.styles import Look

if TYPE_CHECKING:
    from textual.driver import Driver

_FIRST_FRAME_WAIT = 0.15  # seconds; after that, what is not ready is shown as such


class Outcome(NamedTuple):
    status: int
    has_stopped: bool  # if not, the worker is still inside the source
    problem: str | None  # why the source did not open


def run_browser(start: Browser | Loading) -> Outcome:
    if sys.platform == "win32":
        return _run_app(start, None)
    from ersm_tui.terminal import PosixTerminal

    with PosixTerminal() as terminal:
        columns, rows = os.get_terminal_size(2)
        width, height = start.size = columns or 80, rows or 24
        if isinstance(start, Browser):
            _load_first_screen(start)
        lines = start.lines() if isinstance(start, Loading) else draw_frame(start).lines()
        terminal.show_first_frame(lines[:height], width, Look.of(start.settings))
        if isinstance(start, Loading):
            start.begin()
        from ersm_tui.widgets.driver import driver_for

        return _run_app(start, driver_for(terminal))


def _load_first_screen(browser: Browser) -> None:
    deadline = time.monotonic() + _FIRST_FRAME_WAIT
    browser.sync()
    while browser.worker.busy_for is not None and (left := deadline - time.monotonic()) > 0:
        browser.worker.collect(left)
        browser.sync()


def _run_app(start: Browser | Loading, driver: "type[Driver] | None") -> Outcome:
    from ersm_tui.app import ErsmApp

    app = ErsmApp(start, driver)
    gc.freeze()
    gc.set_threshold(20_000)  # a step makes thousands of small objects, and few cycles
    gc.enable()
    sys.setswitchinterval(0.0005)  # so that a key is read at once while the worker computes
    app.run(mouse=start.settings.mouse)
    return Outcome(
        app.return_code or 0, app.close_browser(), start.opening.problem if isinstance(start, Loading) else None
    )
