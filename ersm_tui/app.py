"""The Textual app. It lays out the widgets, and paces keys and painting against the worker."""

import asyncio
import signal
import sys
import traceback
from collections import deque
from itertools import zip_longest

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.driver import Driver
from textual.message import Message

from ersm_tui.browser import Browser
from ersm_tui.commands import perform
from ersm_tui.registry import command_for
from ersm_tui.screen.frame import BARS, BARS_ABOVE, draw_frame
from ersm_tui.screen.loading import Loading
from ersm_tui.screen.styles import Look
from ersm_tui.widgets.pane import PaneView
from ersm_tui.widgets.prompt_input import KEYS_ON_SUGGESTIONS, PromptInput
from ersm_tui.widgets.view import Act, BarView, LinesView

# Quick work is shown once, when it is done, and keys typed ahead of it act on its result.
_PAINT_AFTER = 0.15
_HOLD_KEYS_FOR = 1.0

UserInput = events.Key | events.Paste | Act


class Wake(Message):
    """There may be something to do: work has finished, keys have come, or the progress is due to be painted."""


class ErsmApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS = "Screen { layers: below above; overflow: hidden; }"

    browser: Browser  # once the source is open

    def __init__(self, start: Browser | Loading, driver: type[Driver] | None = None) -> None:
        super().__init__(driver, ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"
        self.worker, self._settings = start.worker, start.settings
        self._held: deque[UserInput] = deque()
        self._alarm: asyncio.TimerHandle | None = None
        self._is_waking = False
        self._loading = start if isinstance(start, Loading) else None
        self._first_rows = LinesView()  # which stay on screen until the browser has something to show
        if isinstance(start, Browser):
            self._make_widgets(start)
        self._paint()  # so that Textual's first frame is not a blank one

    def _make_widgets(self, browser: Browser) -> None:
        self.browser = browser
        self._bars = [BarView(bar(browser)) for bar in BARS]
        self._panes = PaneView(browser), PaneView(browser)
        self._input = PromptInput(browser)

    def compose(self) -> ComposeResult:
        if self._loading:
            yield self._first_rows
            return
        yield from self._bars[:BARS_ABOVE]
        yield Horizontal(*(widget for view in self._panes for widget in (view, view.scrollbar)))
        yield from self._bars[BARS_ABOVE:]
        yield self._input

    def on_mount(self) -> None:
        self.worker.on_finished = lambda: self.post_message(Wake())
        self.post_message(Wake())
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh())
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def _fatal_error(self) -> None:
        """In place of Textual's traceback, whose local variables could show a password."""
        self.panic(Text(traceback.format_exc()))

    @property
    def has_input(self) -> bool:
        """Whether some keys or clicks are still to be handled."""
        return bool(self._held) or self._is_waking

    @property
    def is_settled(self) -> bool:
        return not (self.has_input or self.worker.pending)

    async def on_resize(self, event: events.Resize) -> None:
        (self._loading or self.browser).size = event.size.width, event.size.height
        await self._advance()

    async def on_wake(self) -> None:
        self._is_waking = False
        await self._advance()

    async def on_act(self, message: Act) -> None:
        self._held.append(message)
        await self._advance()

    async def on_text_selected(self) -> None:
        if text := self.screen.get_selected_text():
            self.copy_to_clipboard("\n".join(line.rstrip() for line in text.split("\n")))
            if not self._loading:
                self.browser.say("copied the selected text")
            await self._advance()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        if self.screen.selections:
            self.screen.clear_selection()
        key = _key_name(event)
        if key == "ctrl+c":
            self.exit()
        elif key == "ctrl+z":
            self.action_suspend_process()
        elif self._loading:
            self._press_while_loading(self._loading, key, event)
        elif self._cancels(key):
            self._held.clear()
            self.worker.cancel()
            self.browser.prompt = None
        else:
            self._held.append(event)
        if not self._is_waking:  # it wakes behind the keys that came with this one
            self._is_waking = True
            self.post_message(Wake())

    def _press_while_loading(self, loading: Loading, key: str, event: UserInput) -> None:
        keys = self._settings.keys
        if self._held and key == "escape":
            self._held.clear()
        elif not self._held and key in (*keys["quit"], *keys["leave"]):
            self.exit()
        elif self._held or not loading.press(key):
            self._held.append(event)

    async def _advance_loading(self, loading: Loading) -> None:
        """Paints the first rows, or once the source is open puts the browser in their place."""
        if loading.opening.problem:
            self.exit()
        elif browser := loading.browser():
            self._loading, browser.size = None, loading.size
            self._make_widgets(browser)
            await self.screen.mount_all(self.compose())
        else:
            loading.begin()
            self._paint()
            self._set_alarm()

    def _cancels(self, key: str) -> bool:
        is_slow = (self.worker.busy_for or 0) >= _PAINT_AFTER
        return is_slow and key in self.browser.settings.keys["leave"] and (key == "escape" or not self.browser.prompt)

    def _must_wait(self, event: UserInput) -> bool:
        if (seconds := self.worker.busy_for) is None:
            return False
        if self.browser.prompt:
            return self.browser.is_stepping or isinstance(event, Act) or _key_name(event) in KEYS_ON_SUGGESTIONS
        return seconds < _HOLD_KEYS_FOR

    async def _advance(self) -> None:
        """Handles all the input that need not wait, and paints."""
        self.worker.collect()
        if self._loading:
            await self._advance_loading(self._loading)
        if self._loading:
            return
        browser = self.browser
        browser.sync()
        while self._held and not browser.is_done and not self._must_wait(self._held[0]):
            browser.begin_input()
            await self._handle(self._held.popleft())
            if not (browser.prompt and self._held and _is_letter(self._held[0])):
                browser.sync()  # but no suggestions are made for a text that is already out of date
            if self._held and not browser.prompt and self.worker.busy_for is None:
                self._paint()  # the next key may move by what is drawn
        if browser.copied:
            self.copy_to_clipboard(browser.copied)
            browser.copied = None
        if browser.is_done:
            self.exit()

        seconds = self.worker.busy_for
        if seconds is None or seconds >= _PAINT_AFTER:
            self._paint()
            browser.sync()  # a pane that has grown may lack rows
        if self.worker.busy_for is not None:
            self._set_alarm()

    def _set_alarm(self) -> None:
        """Paints again soon, even if no work has finished by then."""
        if self._alarm:
            self._alarm.cancel()
        self._alarm = asyncio.get_running_loop().call_later(_PAINT_AFTER, self.post_message, Wake())

    async def _handle(self, event: UserInput) -> None:
        if isinstance(event, Act):
            event.act()
        elif self.browser.prompt:
            await self._input.edit(self.browser.prompt, _key_name(event), event)
        elif command := command_for(self.browser, _key_name(event)):
            perform(self.browser, command)

    def _paint(self) -> None:
        look = Look.of(self._settings)
        if self._loading:
            self._first_rows.show(self._loading.lines(len(self._held)), self._loading.size[0], look)
            return
        self._first_rows.display = False
        self._input.show_prompt()
        frame = draw_frame(self.browser)
        for bar, lines in zip(self._bars, frame.bars, strict=True):
            bar.show(lines, self.browser.size[0], look)
        for view, pane in zip_longest(self._panes, frame.panes):
            view.draw(pane, look)

    def close_browser(self) -> bool:
        """Lets go of the source. Returns False if the worker is still inside it."""
        if self._loading:
            return self.worker.close()
        self.browser.memory.close()
        if has_stopped := self.worker.close():
            self.browser.state.lattice.close()
        return has_stopped


def _is_letter(event: UserInput) -> bool:
    return isinstance(event, events.Key) and event.is_printable


def _key_name(event: events.Key | events.Paste) -> str:
    """The character that a key types, or else Textual's name for it."""
    if isinstance(event, events.Paste):
        return "paste"
    if event.key == "ctrl+j":  # Enter, if it was typed before the terminal was made raw
        return "enter"
    return event.character if event.is_printable and event.character and event.character.strip() else event.key
