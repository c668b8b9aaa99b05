"""The Textual app: it paces keys and painting against the engine, and holds the one line of input."""

import asyncio
from collections import deque
from collections.abc import Callable

from textual import events
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.message import Message
from textual.widgets import Input

from ersm.frontend import Source, visible
from ersm_tui import screen
from ersm_tui.actions import Actions
from ersm_tui.browser import LATTICE, Browser
from ersm_tui.canvas import Canvas
from ersm_tui.engine import Engine
from ersm_tui.prompts import Prompt
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.memory import Memory

# Quick work is shown once, when it is done, and keys typed ahead of it act on its result.
_PAINT_AFTER = 0.15
_HOLD_KEYS_FOR = 1.0
_EDITING = {key: own.action for own in Binding.make_bindings(Input.BINDINGS) for key in own.key.split(",")}
_PROMPT_MOVES = {"down": 1, "up": -1, "ctrl+n": 1, "ctrl+p": -1, "shift+tab": -1, "pagedown": 10, "pageup": -10}


class Landed(Message):
    def __init__(self, land: Callable[[], None]) -> None:
        super().__init__()
        self.land = land


class ErsmApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    AUTO_FOCUS = None
    CSS = """
    Screen { layers: below above; overflow: hidden; }
    Input { layer: above; display: none; width: 100%; }
    Input > .input--cursor { background: transparent; color: ansi_default; text-style: reverse; }
    Input.light { background: #ffffff; color: #000000; }
    """

    def __init__(self, state: Exploration, source: Source, settings: Settings) -> None:
        super().__init__(ansi_color=True)
        self.theme, self.animation_level = "ansi-dark", "none"
        self.engine = Engine(lambda land: self.post_message(Landed(land)))
        self.browser = Browser(state, source, Memory(source.user_state()), settings, self.engine)
        self._actions = Actions(self.browser)
        self._canvas, self._input = Canvas(), Input(compact=True, select_on_focus=False)
        self._input.cursor_blink = False
        self._held: deque[events.Key | events.Paste] = deque()
        self._asking: Prompt | None = None
        self._alarm: asyncio.TimerHandle | None = None

    def compose(self) -> ComposeResult:
        yield self._canvas
        yield self._input

    @property
    def is_settled(self) -> bool:
        return not self._held and not self.engine.pending

    async def on_resize(self, event: events.Resize) -> None:
        self.browser.size = event.size.width, event.size.height
        await self._advance()

    async def on_landed(self, message: Landed) -> None:
        message.land()
        await self._advance()

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        key = _key_name(event)
        is_slow = (self.engine.busy_for or 0) >= _PAINT_AFTER
        if key == "ctrl+c":
            self.exit()
        elif (
            is_slow and self.browser.settings.keys.get(key) == "leave" and (key == "escape" or not self.browser.prompt)
        ):
            self._held.clear()
            self.engine.cancel()
            self.browser.prompt = None
        else:
            self._held.append(event)
        await self._advance()

    def _must_wait(self, event: events.Key | events.Paste) -> bool:
        if (seconds := self.engine.busy_for) is None:
            return False
        if self.browser.prompt:
            return self.browser.is_stepping or _key_name(event) in ("enter", "tab", *_PROMPT_MOVES)
        return seconds < _HOLD_KEYS_FOR

    async def _advance(self) -> None:
        browser = self.browser
        self._sync()
        while self._held and not browser.is_done and not self._must_wait(self._held[0]):
            browser.message = None
            event = self._held.popleft()
            if browser.prompt:
                await self._edit(browser.prompt, event)
            elif command := browser.settings.keys.get(_key_name(event)):
                self._actions.do(command)
            self._sync()
        if browser.copied:
            self.copy_to_clipboard(browser.copied)
            browser.copied = None
        if browser.is_done:
            self.exit()

        seconds = self.engine.busy_for
        if seconds is None or seconds >= _PAINT_AFTER:
            self._canvas.show(screen.draw(browser), browser.settings.theme, browser.settings.ascii)
            browser.sync()  # a pane that has grown may lack rows
        if self._alarm:
            self._alarm.cancel()
        if self.engine.busy_for is not None:
            self._alarm = asyncio.get_running_loop().call_later(_PAINT_AFTER, self.post_message, Landed(lambda: None))

    def _sync(self) -> None:
        self.browser.sync()
        prompt, field = self.browser.prompt, self._input
        if prompt is not self._asking:
            self._asking, field.display = prompt, prompt is not None
            field.styles.margin = (0, 0, 0, len(prompt.label) + 2 if prompt else 0)
            field.set_class(self.browser.settings.theme == "light" and not self.no_color, "light")
            self.screen.set_focus(field if prompt else None, scroll_visible=False)
        if prompt and field.value != prompt.text:
            field.value = prompt.text
            field.cursor_position = len(prompt.text)

    async def _edit(self, prompt: Prompt, event: events.Key | events.Paste) -> None:
        """Edits here and now, as a key sent on to the input could be overtaken by the next."""
        key, field, row = _key_name(event), self._input, self.browser.popup.row
        if key == "escape":
            self.browser.close_popup()
        elif key == "enter":
            prompt.submit(row)
        elif key == "tab":
            prompt.take(row)
        elif key in _PROMPT_MOVES:
            self.browser.popup.move(0, _PROMPT_MOVES[key])
        elif not (key == "backspace" and field.cursor_position == len(field.value) and prompt.erase()):
            if isinstance(event, events.Paste):
                field.replace(visible(event.text.strip("\r\n")), *sorted(field.selection))
            elif event.is_printable:
                field.replace(event.character or "", *sorted(field.selection))
            elif key in _EDITING:
                await field.run_action(_EDITING[key])
            prompt.text = field.value

    async def on_click(self, event: events.Click) -> None:
        browser, x, y = self.browser, event.screen_x, event.screen_y - screen.BODY_TOP
        is_covered, left = browser.prompt or browser.page, screen.left_width(browser)
        if y == -1 and not is_covered:
            browser.focus = screen.title_at(browser, x)
            browser.tab = browser.tab if browser.focus == LATTICE else browser.focus
        elif 0 <= y < screen.body_height(browser):
            if not is_covered:
                browser.focus = LATTICE if x < left else browser.tab
            browser.pane.point(x - left - 1 if 0 < left < x else x, y)
            self._held.extend([events.Key("enter", None)] * (event.chain == 2))
        await self._advance()

    async def _scroll(self, lines: int) -> None:
        self.browser.pane.move(0, lines)
        await self._advance()

    async def on_mouse_scroll_down(self) -> None:
        await self._scroll(3)

    async def on_mouse_scroll_up(self) -> None:
        await self._scroll(-3)

    def close_browser(self) -> bool:
        """Whether the engine has stopped, and let go of its source."""
        self.browser.memory.close()
        if has_stopped := self.engine.close():
            self.browser.state.lattice.close()
        return has_stopped


def _key_name(event: events.Key | events.Paste) -> str:
    if isinstance(event, events.Paste):
        return "paste"
    return (event.character or "").strip() * event.is_printable or event.key
