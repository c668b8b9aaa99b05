"""Drives the browser by its keys, and reads its screen."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace
from unittest.mock import patch

import pytest
from textual import events

from ersm.frontend import Source
from ersm_tui import launch
from ersm_tui.app import ErsmApp
from ersm_tui.registry import USUAL_KEYS, new_browser
from ersm_tui.running import Outcome
from ersm_tui.screen.loading import Loading
from ersm_tui.settings import load_settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.widgets.view import LinesView
from ersm_tui.worker import Worker


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot, self.browser = app, pilot, app.browser

    def send(self, *keys):
        """All at once, as a fast typist's keys come over a slow link. `"=text"` types the text."""
        for key in keys:
            for name in key[1:] if key.startswith("=") and len(key) > 1 else [key]:
                name = "space" if name == " " else name
                self.app.post_message(events.Key(name, " " if name == "space" else name if len(name) == 1 else None))

    async def until(self, holds):
        async with asyncio.timeout(60):
            while True:
                turn = asyncio.Event()
                self.app.call_later(turn.set)
                await turn.wait()
                if holds():
                    return
                await asyncio.sleep(0.001)

    async def press(self, *keys):
        """Returns the screen once all work is done."""
        with patch("ersm_tui.app._HOLD_KEYS_FOR", 60):  # each key waits its turn, even if a kernel must be compiled
            self.send(*keys)
            await self.until(lambda: self.app.is_settled and self._is_laid_out())
        return self.text

    def _is_laid_out(self):
        placed = self.app.screen._compositor.full_map
        views = [view for view in self.app.query(LinesView) if view.display]
        is_sized = all(view in placed and view.size == view.wanted_size for view in views if view.wanted_size.area)
        return is_sized and all((w in placed) == w.display for w in self.app.query("PaneView, PromptInput"))

    async def click(self, text, times=1):
        """Clicks on the first place where the screen has the text."""
        await self.pilot.click(offset=self.where(text), times=times)
        return await self.press()

    def where(self, text):
        return next((line.index(text), y) for y, line in enumerate(self.text.split("\n")) if text in line)

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.strips)

    def line(self, containing):
        """The first line that has the text, with single spaces."""
        return " ".join(next(line for line in self.text.split("\n") if containing in line).split())

    @property
    def query(self):
        return self.browser.state.place.text


@asynccontextmanager
async def browsing(path, space="", size=(80, 24), min_card=None, **options):
    source = Source(str(path), min_card, options)
    app = ErsmApp(new_browser(Exploration.start(source.open(), space), source, load_settings(USUAL_KEYS), Worker()))
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(app, pilot)
            await pilot.pause()
            await driver.press()
            yield driver
    finally:
        app.close_browser()
    if app.worker.faults:
        raise app.worker.faults[0]


def launched(words, monkeypatch):
    """The browser that an `ersm-tui` command line starts."""
    started = []

    def run_browser(start):
        if isinstance(start, Loading):
            start.begin()
            start.worker.collect(60)
        started.append(start.browser() if isinstance(start, Loading) else start)
        return Outcome(0, start.worker.close(), None)

    monkeypatch.setattr(launch, "run_browser", run_browser)
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr(launch, "sys", SimpleNamespace(stdin=terminal, stderr=terminal))
    with pytest.raises(SystemExit):
        launch.app(words[1:])
    return started[0]
