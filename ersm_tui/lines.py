"""A line of the screen is a list of (text, style) spans. Text is only ever shown, never parsed as markup."""

import textwrap
from collections.abc import Collection, Iterable
from functools import lru_cache

from rich.cells import cell_len, set_cell_size

from ersm.frontend import visible

Span = tuple[str, str]
Line = list[Span]
_EIGHTHS = " ▏▎▍▌▋▊▉█"


@lru_cache(4096)
def width_of(text: str) -> int:
    return cell_len(visible(text[:1000]))


def line_width(line: Iterable[Span]) -> int:
    return sum(width_of(text) for text, _ in line)


def cut(text: str, width: int) -> str:
    return _cut(text[: 4 * width + 1], width)


@lru_cache(4096)
def _cut(text: str, width: int) -> str:
    shown = visible(text)
    return shown if cell_len(shown) <= width else set_cell_size(shown, width - 1) + "…" if width > 0 else ""


def shortened(text: str, width: int, others: Collection[str] = ()) -> str:
    """Cuts a list of names at its end.

    If even the first is too long, it is cut so as to differ from `others`, and its column gives way before its value.
    """
    first = visible(text[:1000]).partition(", ")[0]
    if cell_len(first) < width or width < 8 or cell_len(first) == width == width_of(text):
        return cut(text, width)
    sign, column, value = _parts(first)
    room = width - len(sign)
    if not column:
        head = room * 2 // 5
        is_shared = sum(_parts(other)[2][:head] == value[:head] for other in others) > 2  # as "Abnormality of" is
        return sign + _without_middle(value, 1 if is_shared else head, room)
    columns = {_parts(other)[1] for other in others}
    column = abbreviated(column, max(room - 1 - cell_len(value), room * 2 // 5), columns)
    room -= cell_len(column) + 1
    return f"{sign}{column}={_without_middle(value, room * 2 // 3, room)}"


def _parts(name: str) -> tuple[str, str, str]:
    """The sign, the column and the value of a name such as `+ island=Dream`. The first two may be empty."""
    sign = name[:2] if name.startswith(("+ ", "− ")) else ""
    column, equals, value = name[len(sign) :].partition("=")
    return (sign, column, value) if equals else (sign, "", column)


def _without_middle(text: str, head: int, width: int) -> str:
    """The first `head` cells, an ellipsis among them, and as much of the end as fits."""
    if cell_len(text) <= width:
        return text
    start = cut(text, head)
    return start + set_cell_size(text[::-1], width - cell_len(start))[::-1]


def abbreviated(name: str, width: int, others: Collection[str]) -> str:
    """The cut with the longest start that no other name shares; failing that, its initials."""
    for head in range(width, 1, -1):
        short = _without_middle(name, head, width)
        if not any(other != name and _without_middle(other, head, width) == short for other in others):
            return short
    initials = "".join(word[0] for word in name.replace("_", " ").split())
    return initials if 1 < cell_len(initials) <= width else cut(name, width)


def fit(text: str, width: int, right: bool = False) -> str:
    shown = cut(text, width)
    gap = " " * (width - cell_len(shown))
    return gap + shown if right else shown + gap


def fit_line(line: Iterable[Span], width: int) -> Line:
    fitted = []
    for text, style in line:
        if shown := cut(text, width):
            fitted.append((shown, style))
            width -= width_of(shown)
    return [*fitted, (" " * width, "")]


def spread(left: Line, right: Line, width: int) -> Line:
    """One at each end. The left one gives way."""
    return [*fit_line(left, max(0, width - line_width(right))), *right]


def linked(style: str, address: str) -> str:
    """The style for a hyperlink to the address, if there is one."""
    return f"{style} {address}" if address else style


def under_cursor(line: Line) -> Line:
    """What could be chance stays dim there, and a link stays a link. A bar is left as it is: reversed, it would lie."""
    kept = {"chance": "cursor_chance", "bar": "bar", "weight": "weight"}
    return [(text, kept.get(style) or linked("cursor", style.partition(" ")[2])) for text, style in line]


def wrapped(text: str, width: int, style: str = "") -> list[Line]:
    parts = (part for line in text[:2000].split("\n") for part in textwrap.wrap(visible(line), max(1, width - 2)))
    return [[(" " + part, style)] for part in parts]


def bar(share: float, width: int) -> str:
    """Anything more than nothing shows."""
    eighths = min(8 * width, max(share > 0, round(share * 8 * width)))
    return ("█" * (eighths // 8) + _EIGHTHS[eighths % 8])[:width].ljust(width)


def follow(first: int, cursor: int, shown: int, count: int) -> int:
    """Where a window starts so as to hold the cursor. It jumps, as scrolling by one would repaint it at every key."""
    if not first <= cursor < first + shown:
        first = cursor - shown // 2
    return max(0, min(first, count - shown))
