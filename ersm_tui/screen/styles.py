"""Turns a line's spans into what the terminal shows: colours by theme, and ASCII where that is asked for."""

import os
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style

from ersm.frontend import visible
from ersm_tui.lines import Line
from ersm_tui.settings import Settings

# Dark keeps the terminal's background and palette. No style is told from the rest by colour alone.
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
    "higher": "bold yellow",
    "lower": "bold cyan",
    "chance": "dim",
    "cursor_chance": "reverse dim",
    "side_a": "yellow",
    "side_b": "cyan",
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
    "higher": "bold color(130)",
    "lower": "bold color(25)",
    "chance": "color(242)",
    "cursor_chance": "reverse color(242)",
    "side_a": "color(172)",
    "side_b": "color(32)",
}
_ASCII = (
    str.maketrans("▸▹▾◆●○…›‹−×·δμ↑↓←→⇒", ">+-#*o~><-x.du^v<>>")
    | str.maketrans("│┃─┌└├┤┘┐┬┴┼", "|#-+++++++++")
    | str.maketrans("█▉▊▋▌▍▎▏░▒▓", "###===--.:*")
    | str.maketrans("★◉", "!@")
    | dict.fromkeys(range(0x2801, 0x2900), ".")  # the Map's edges, in braille
    | str.maketrans("▁▂▃▄▅▆▇–", "_.:-=+*-")
)


class Look(NamedTuple):
    theme: str = "dark"
    is_ascii: bool = False
    has_colour: bool = True

    @classmethod
    def of(cls, settings: Settings) -> "Look":
        return cls(settings.theme, settings.ascii, "NO_COLOR" not in os.environ)


@lru_cache(1024)
def _style(look: Look, name: str) -> Style:
    name, _, address = name.partition(" ")
    if address:
        return _style(look, name) + Style(underline=True, link=address)
    styles = _LIGHT if look.theme == "light" and look.has_colour else _DARK
    style = Style.parse(styles[""]) + Style.parse(styles[name])
    return style if look.has_colour else Style.parse(_DARK[""]) + style.without_color


def _in_ascii(text: str) -> str:
    text = text.translate(_ASCII)
    return text if text.isascii() else "".join(c if c.isascii() else "?" * cell_len(c) for c in text)


def segments_of(line: Line, look: Look) -> list[Segment]:
    segments = []
    for name, spans in groupby(line, lambda span: span[1]):
        text = visible("".join(text for text, _ in spans))
        segments.append(Segment(_in_ascii(text) if look.is_ascii else text, _style(look, name)))
    return segments
