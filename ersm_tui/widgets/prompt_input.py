"""The one line of input, which lies over the search bar while a prompt is open."""

from textual import events
from textual.binding import Binding
from textual.widgets import Input

from ersm.frontend import visible
from ersm_tui.browser import Browser
from ersm_tui.prompts.prompt import Prompt

_EDITING = {key: binding.action for binding in Binding.make_bindings(Input.BINDINGS) for key in binding.key.split(",")}
_MOVES = {"down": 1, "up": -1, "ctrl+n": 1, "ctrl+p": -1, "shift+tab": -1, "pagedown": 10, "pageup": -10}
KEYS_ON_SUGGESTIONS = ("enter", "tab", *_MOVES)


class PromptInput(Input):
    DEFAULT_CSS = """
    PromptInput { layer: above; display: none; width: 100%; }
    PromptInput > .input--cursor { background: transparent; color: ansi_default; text-style: reverse; }
    PromptInput.light, PromptInput.light:ansi { background: #ffffff; color: #000000; }
    """

    def __init__(self, browser: Browser) -> None:
        super().__init__(compact=True, select_on_focus=False)
        self.cursor_blink = False
        self._browser = browser
        self._prompt: Prompt | None = None  # that is on screen
        self._edited: Prompt | None = None  # whose text it holds

    def show_prompt(self) -> None:
        """Shows or hides itself. This costs a layout, so it waits for a paint."""
        prompt = self._browser.prompt
        if prompt is not self._prompt:
            self._prompt, self.display = prompt, prompt is not None
            self.styles.margin = (0, 0, 0, len(prompt.label) + 2 if prompt else 0)
            self.set_class(self._browser.settings.theme == "light" and not self.app.no_color, "light")
            self.screen.set_focus(self if prompt else None, scroll_visible=False)
        if prompt:
            self._take_text(prompt)

    def _take_text(self, prompt: Prompt) -> None:
        if self.value != prompt.text or prompt is not self._edited:
            self._edited, self.value = prompt, prompt.text
            self.cursor_position = len(prompt.text)

    async def edit(self, prompt: Prompt, key: str, event: events.Key | events.Paste) -> None:
        """Applies a key at once. Posted to the widget, it could be overtaken by the next."""
        browser = self._browser
        if prompt is not self._edited and isinstance(event, events.Key) and event.is_printable:
            prompt.text += event.character or ""  # typed ahead of the screen, where the cursor is still at the end
        elif key == "escape":
            browser.close_prompt()
        elif key == "enter":
            prompt.submit(browser.row)
        elif key == "tab":
            prompt.take(browser.row)
        elif key in _MOVES:
            browser.suggestions.move(0, _MOVES[key])
        else:
            await self._edit_text(prompt, key, event)

    async def _edit_text(self, prompt: Prompt, key: str, event: events.Key | events.Paste) -> None:
        self._take_text(prompt)
        if not (key == "backspace" and self.cursor_position == len(self.value) and prompt.erase()):
            if isinstance(event, events.Paste):
                self.replace(visible(event.text.strip("\r\n")), *sorted(self.selection))
            elif event.is_printable:
                self.replace(event.character or "", *sorted(self.selection))
            elif key in _EDITING:
                await self.run_action(_EDITING[key])
            prompt.text = self.value
