"""A line of the screen is a list of (text, style) spans. Text is only ever shown, never parsed as markup."""

import textwrap
from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size

from ersm.frontend import visible

Span = tuple[str, str]
Line = list[Span]
_EIGHTHS = " ▏▎▍▌▋▊▉█"


def width_of(text: str) -> int:
    return cell_len(visible(text[:1000]))


def line_width(line: Iterable[Span]) -> int:
    return sum(width_of(text) for text, _ in line)


def cut(text: str, width: int) -> str:
    shown = visible(text[: 4 * width + 1])
    return shown if cell_len(shown) <= width else set_cell_size(shown, width - 1) + "…" if width > 0 else ""


def shortened(text: str, width: int) -> str:
    """Cuts a list of names at its end; but a first name that is too long in its middle, as names differ at the end."""
    first = visible(text[:1000]).partition(", ")[0]
    if cell_len(first) < width or width < 8 or cell_len(first) == width == width_of(text):
        return cut(text, width)
    head = cut(first, width * 2 // 5)
    return head + set_cell_size(first[::-1], width - cell_len(head))[::-1]


def fit(text: str, width: int, right: bool = False) -> str:
    shown = cut(text, width)
    gap = " " * (width - cell_len(shown))
    return gap + shown if right else shown + gap


def fit_line(line: Iterable[Span], width: int) -> Line:
    fitted = []
    for text, style in line:
        if shown := cut(text, width):
            fitted.append((shown, style))
            width -= cell_len(shown)
    return [*fitted, (" " * width, "")]


def spread(left: Line, right: Line, width: int) -> Line:
    """One at each end. The left one gives way."""
    return [*fit_line(left, max(0, width - line_width(right))), *right]


def styled(line: Line, style: str) -> Line:
    return [(text, style) for text, _ in line]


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
