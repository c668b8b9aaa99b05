"""The base of every widget. Only the lines that changed are sent, which is what makes SSH bearable."""

from collections.abc import Callable
from functools import lru_cache
from itertools import zip_longest

from rich.cells import cell_len
from rich.style import Style
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.selection import Selection
from textual.strip import Strip
from textual.widget import Widget

from ersm_tui.lines import Line, Span, fit_line
from ersm_tui.screen.bars import Bar
from ersm_tui.screen.styles import Look, segments_of

_SELECTED = Style(reverse=True, underline=True)


@lru_cache(512)
def strip_of(line: tuple[Span, ...], look: Look, width: int) -> Strip:
    return Strip(segments_of(fit_line(line, width), look))


class Act(Message):
    """Asks the app to call a function in its turn, after the keys that were typed before it."""

    def __init__(self, act: Callable[[], None]) -> None:
        super().__init__()
        self.act = act


class LinesView(Widget):
    """Shows the lines that it is given. Their text can be selected with the mouse."""

    def __init__(self) -> None:
        super().__init__()
        self.wanted_size = Size(0, 0)
        self._lines: list[Line] = []
        self._look = Look()

    def show(self, lines: list[Line], width: int, look: Look) -> None:
        """Takes the size of the lines."""
        size = Size(width, len(lines))
        changed = [y for y, (old, new) in enumerate(zip_longest(self._lines, lines)) if old != new]
        self._lines = lines
        if (size, look) != (self.wanted_size, self._look):
            self.wanted_size, self._look = size, look
            self.styles.width, self.styles.height = size
            self.refresh()
        elif changed:
            self.refresh(*(Region(0, y, width, 1) for y in changed))

    def _strip(self, y: int) -> Strip:
        line = self._lines[y] if y < len(self._lines) else []
        return strip_of(tuple(line), self._look, self.outer_size.width)

    def _with_selection(self, y: int) -> Strip:
        strip, selection = self._strip(y), self.text_selection
        if selection and (span := selection.get_span(y)):
            start, stop = (strip.cell_length if at < 0 else cell_len(strip.text[:at]) for at in span)
            strip = Strip.join([strip.crop(0, start), strip.crop(start, stop).apply_style(_SELECTED), strip.crop(stop)])
        return strip

    def render_lines(self, crop: Region) -> list[Strip]:
        """There is no border or padding to add, so this skips Textual's styling, which is most of a repaint."""
        return [self._with_selection(y).crop(crop.x, crop.right) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        """Textual asks for this only to find the text under the mouse."""
        return self._strip(y).apply_offsets(0, y)

    def get_selection(self, selection: Selection) -> tuple[str, str]:
        return selection.extract("\n".join(self._strip(y).text for y in range(len(self._lines)))), "\n"

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()  # a double click would select all the text
        if not self.text_selection:
            self.clicked(event.x, event.y, event.chain == 2)

    def clicked(self, x: int, y: int, is_double: bool) -> None:
        pass

    def act(self, act: Callable[[], None]) -> None:
        self.app.post_message(Act(act))


class BarView(LinesView):
    def __init__(self, bar: Bar) -> None:
        super().__init__()
        self._bar = bar

    @property
    def allow_select(self) -> bool:
        return self._bar.is_text

    def clicked(self, x: int, y: int, is_double: bool) -> None:
        if action := self._bar.action_at(x, y):
            self.act(action)
