"""The Textual app. It lays out the widgets, and paces keys and painting against the worker."""

import asyncio
import signal
import sys
import traceback
from collections import deque
from collections.abc import Callable

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.message import Message

from ersm.frontend import Source
from ersm_tui.browser import Browser
from ersm_tui.commands import perform
from ersm_tui.layout import sides
from ersm_tui.registry import TAB_NAMES, command_for, new_browser
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.widgets.bars import Footer, SearchBar, StatusBar, TabBar
from ersm_tui.widgets.loading import LoadingView
from ersm_tui.widgets.pane import PaneView
from ersm_tui.widgets.prompt_input import KEYS_ON_SUGGESTIONS, PromptInput
from ersm_tui.widgets.styles import Look
from ersm_tui.widgets.view import Act
from ersm_tui.worker import Worker

# Quick work is shown once, when it is done, and keys typed ahead of it act on its result.
_PAINT_AFTER = 0.15
_HOLD_KEYS_FOR = 1.0

UserInput = events.Key | events.Paste | Act


class WorkDone(Message):
    def __init__(self, deliver: Callable[[], None]) -> None:
        super().__init__()
        self.deliver = deliver


class ErsmApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS = "Screen { layers: below above; overflow: hidden; }"

    browser: Browser  # once the source is open

    def __init__(
        self, start: Exploration | Callable[[], Exploration], source: Source, settings: Settings, tab: str | None = None
    ) -> None:
        """`start` is the first state, or slow work that gives it. `tab` names the tab to start on."""
        super().__init__(ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"
        self.worker = Worker(lambda deliver: self.post_message(WorkDone(deliver)))
        self.problem: str | None = None  # why the source did not open
        self._source, self._settings, self._first_tab = source, settings, tab
        self._held: deque[UserInput] = deque()
        self._alarm: asyncio.TimerHandle | None = None
        self._screen_size = 80, 24
        self._is_advance_posted = False
        self._loading: LoadingView | None = None
        if isinstance(start, Exploration):
            self._make_browser(start)
        else:
            self._loading = LoadingView(start, source, settings, self.worker)
        self._first_rows = self._loading  # which stay on screen until the browser has something to show

    def _make_browser(self, state: Exploration) -> None:
        self.browser = browser = new_browser(state, self._source, self._settings, self.worker)
        browser.size = self._screen_size
        if self._first_tab:
            browser.focus_on(browser.tabs[TAB_NAMES.index(self._first_tab)])
        self._status = StatusBar(browser)
        self._bars = SearchBar(browser), TabBar(browser), self._status, Footer(browser)
        self._panes = PaneView(browser), PaneView(browser)
        self._input = PromptInput(browser)

    def compose(self) -> ComposeResult:
        if self._loading:
            yield self._loading
            return
        yield from self._bars[:2]
        yield Horizontal(*(widget for view in self._panes for widget in (view, view.scrollbar)))
        yield from self._bars[2:]
        yield self._input

    def on_mount(self) -> None:
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh())
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def _fatal_error(self) -> None:
        """In place of Textual's traceback, whose local variables could show a password."""
        self.panic(Text(traceback.format_exc()))

    @property
    def is_settled(self) -> bool:
        return not (self._held or self._is_advance_posted or self.worker.pending)

    async def on_resize(self, event: events.Resize) -> None:
        self._screen_size = event.size.width, event.size.height
        if not self._loading:
            self.browser.size = self._screen_size
        await self._advance()

    async def on_work_done(self, message: WorkDone) -> None:
        message.deliver()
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
        if not self._is_advance_posted:  # behind the keys that came with this one
            self._is_advance_posted = True
            self.post_message(WorkDone(self._advance_taken))

    def _advance_taken(self) -> None:
        self._is_advance_posted = False

    def _press_while_loading(self, loading: LoadingView, key: str, event: UserInput) -> None:
        keys = self._settings.keys
        if self._held and key == "escape":
            self._held.clear()
        elif not self._held and key in (*keys["quit"], *keys["leave"]):
            self.exit()
        elif self._held or not loading.press(key):
            self._held.append(event)

    async def _advance_loading(self, loading: LoadingView) -> None:
        """Paints the first rows, or once the source is open puts the browser in their place."""
        if loading.opening.problem:
            self.problem = loading.opening.problem
            self.exit()
        elif loading.opening.value:
            self._loading = None
            self._make_browser(loading.opening.value)
            await self.screen.mount_all(self.compose())
        else:
            loading.draw(*self._screen_size, self._look(), len(self._held))
            self.call_after_refresh(loading.begin)  # reading would slow the first paint down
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
        self._alarm = asyncio.get_running_loop().call_later(_PAINT_AFTER, self.post_message, WorkDone(lambda: None))

    async def _handle(self, event: UserInput) -> None:
        if isinstance(event, Act):
            event.act()
        elif self.browser.prompt:
            await self._input.edit(self.browser.prompt, _key_name(event), event)
        elif command := command_for(self.browser, _key_name(event)):
            perform(self.browser, command)

    def _look(self) -> Look:
        return Look(self._settings.theme, self._settings.ascii, not self.no_color)

    def _paint(self) -> None:
        browser, (width, height) = self.browser, self.browser.size
        look = self._look()
        self._input.show_prompt()
        if self._first_rows:
            self._first_rows.display = False
        lines = {bar: bar.lines() for bar in self._bars}
        height -= sum(map(len, lines.values()))
        for view, side in zip(self._panes, [*sides(browser), None], strict=False):
            view.draw(side, max(0, height), look)
        lines[self._status] = self._status.lines()  # again, as it tells where the panes have scrolled to
        for bar in self._bars:
            bar.show(lines[bar], width, look)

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
    return event.character if event.is_printable and event.character and event.character.strip() else event.key
