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
from ersm_tui.commands import perform
from ersm_tui.layout import sides
from ersm_tui.registry import command_for, new_browser
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.widgets.bars import Footer, SearchBar, StatusBar, TabBar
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

    def __init__(self, state: Exploration, source: Source, settings: Settings) -> None:
        super().__init__(ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"
        self.worker = Worker(lambda deliver: self.post_message(WorkDone(deliver)))
        self.browser = browser = new_browser(state, source, settings, self.worker)
        self._bars = SearchBar(browser), TabBar(browser), StatusBar(browser), Footer(browser)
        self._panes = PaneView(browser), PaneView(browser)
        self._input = PromptInput(browser)
        self._held: deque[UserInput] = deque()
        self._alarm: asyncio.TimerHandle | None = None

    def compose(self) -> ComposeResult:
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
        return not self._held and not self.worker.pending

    async def on_resize(self, event: events.Resize) -> None:
        self.browser.size = event.size.width, event.size.height
        await self._advance()

    async def on_work_done(self, message: WorkDone) -> None:
        message.deliver()
        await self._advance()

    async def on_act(self, message: Act) -> None:
        self._held.append(message)
        await self._advance()

    async def on_text_selected(self) -> None:
        if text := self.screen.get_selected_text():
            self.browser.copied = "\n".join(line.rstrip() for line in text.split("\n"))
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
        elif self._cancels(key):
            self._held.clear()
            self.worker.cancel()
            self.browser.prompt = None
        else:
            self._held.append(event)
        await self._advance()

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
        browser = self.browser
        self._sync()
        while self._held and not browser.is_done and not self._must_wait(self._held[0]):
            browser.begin_input()
            await self._handle(self._held.popleft())
            self._sync()
        if browser.copied:
            self.copy_to_clipboard(browser.copied)
            browser.copied = None
        if browser.is_done:
            self.exit()

        seconds = self.worker.busy_for
        if seconds is None or seconds >= _PAINT_AFTER:
            self._paint()
            browser.sync()  # a pane that has grown may lack rows
        if self._alarm:
            self._alarm.cancel()
        if self.worker.busy_for is not None:
            self._alarm = asyncio.get_running_loop().call_later(_PAINT_AFTER, self.post_message, WorkDone(lambda: None))

    async def _handle(self, event: UserInput) -> None:
        if isinstance(event, Act):
            event.act()
        elif self.browser.prompt:
            await self._input.edit(self.browser.prompt, _key_name(event), event)
        elif command := command_for(self.browser, _key_name(event)):
            perform(self.browser, command)

    def _sync(self) -> None:
        self.browser.sync()
        self._input.follow_prompt()

    def _paint(self) -> None:
        browser, (width, height) = self.browser, self.browser.size
        look = Look(browser.settings.theme, browser.settings.ascii, not self.no_color)
        height -= sum(len(bar.lines()) for bar in self._bars)
        for view, side in zip(self._panes, [*sides(browser), None], strict=False):
            view.draw(side, max(0, height), look)
        for bar in self._bars:  # after the panes, as the status line tells where they have scrolled to
            bar.show(bar.lines(), width, look)

    def close_browser(self) -> bool:
        """Lets go of the source. Returns False if the worker is still inside it."""
        self.browser.memory.close()
        if has_stopped := self.worker.close():
            self.browser.state.lattice.close()
        return has_stopped


def _key_name(event: events.Key | events.Paste) -> str:
    """The character that a key types, or else Textual's name for it."""
    if isinstance(event, events.Paste):
        return "paste"
    return event.character if event.is_printable and event.character and event.character.strip() else event.key
