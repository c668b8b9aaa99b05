"""Puts lines on the terminal. Only those that changed are sent, which is what makes SSH bearable."""

from functools import cache
from itertools import groupby, zip_longest

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from ersm.frontend import visible
from ersm_tui.lines import Line

# Dark keeps the terminal's own background and palette. No style is told from the rest by colour alone.
_DARK = {
    "": "default on default",
    "dim": "dim",
    "old": "dim",
    "heading": "bold",
    "focus": "bold reverse",
    "cursor": "reverse",
    "key": "bold cyan",
    "column": "cyan",
    "caption": "italic",
    "held": "green",
    "mark": "bold yellow",
    "problem": "bold red",
    "bar": "blue",
    "weight": "magenta",
}
_LIGHT = _DARK | {
    "": "color(16) on color(231)",
    "dim": "color(242)",
    "old": "color(242) italic",
    "key": "bold color(25)",
    "column": "color(24)",
    "held": "color(22)",
    "mark": "bold color(130)",
    "problem": "bold color(124)",
    "bar": "color(32)",
    "weight": "color(97)",
}
_ASCII = str.maketrans("▸▹▾◆●○…›−×·δ↑↓←→│─┌└├┘┐┬┴", ">+-#*o~>-x.d^v<>|-+++++++") | str.maketrans(
    "█▉▊▋▌▍▎▏░▒▓", "###===--.:*"
)


@cache
def _style(theme: str, name: str, has_colour: bool) -> Style:
    styles = _LIGHT if theme == "light" and has_colour else _DARK
    style = Style.parse(styles[""]) + Style.parse(styles[name])
    return style if has_colour else Style.parse(_DARK[""]) + style.without_color


def _in_ascii(text: str) -> str:
    text = text.translate(_ASCII)
    return text if text.isascii() else "".join(own if own.isascii() else "?" * cell_len(own) for own in text)


class Canvas(Widget):
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._strips: list[Strip] = []

    def show(self, lines: list[Line], theme: str, is_ascii: bool) -> None:
        def strip(line: Line) -> Strip:
            runs = (
                (style, visible("".join(text for text, _ in spans))) for style, spans in groupby(line, lambda s: s[1])
            )
            has_colour = not self.app.no_color
            return Strip(
                Segment(_in_ascii(text) if is_ascii else text, _style(theme, name, has_colour)) for name, text in runs
            )

        old, self._strips = self._strips, [strip(line) for line in lines]
        changed = [
            y for y, (was, now) in enumerate(zip_longest(old, self._strips)) if was is None or now is None or was != now
        ]
        if changed:
            self.refresh(*(Region(0, y, self.app.size.width, 1) for y in changed))

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        return self._strips[y].adjust_cell_length(width) if y < len(self._strips) else Strip.blank(width)
