"""A list of sentences with their figures. A sentence that is too long goes on over further lines."""

from collections.abc import Collection
from functools import lru_cache

from rich.cells import chop_cells

from ersm.frontend import Space, visible
from ersm_tui.content.rows import Listing, Row
from ersm_tui.lines import Line, fit, fit_line, follow, under_cursor, width_of, wrapped
from ersm_tui.panes.lists import ListPane
from ersm_tui.panes.pane import Window, waiting_lines
from ersm_tui.worker import Worker

_TITLES = ("rows", "confidence", "lift", "exceptions")
_SHORT_TITLES = ("rows", "conf", "lift", "except")
_ROOMY = 76
_MOST_LINES = 6


class RulesPane(ListPane):
    """Its window counts lines, and its cursor rows."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker)
        self._row_of_line: list[int] = []

    @property
    def window(self) -> Window:
        return Window(self._first, self._height, len(self._row_of_line))

    def turn_page(self, pages: int) -> None:
        self.scroll(pages * max(1, self._height - 2))

    def scroll(self, rows: int) -> None:
        if lines := self._row_of_line:
            line = lines.index(min(self.cursor, lines[-1])) + rows
            self.move(0, lines[max(0, min(line, len(lines) - 1))] - self.cursor or rows)

    def title_at(self, x: int, y: int) -> None:
        return None

    def point(self, x: int, y: int) -> None:
        if 0 <= (line := self._first + y - self._top) < len(self._row_of_line):
            self.cursor = self._row_of_line[line]

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        if self.listing is None or self.problem:
            return waiting_lines(self.problem, width)
        header, body = _laid_out(self.listing, width - 1)
        lines = wrapped(self.listing.caption, width, "caption")[: height // 2] + header
        self._row_of_line = [row for row, _ in body]
        self._top, self._height = len(lines), max(1, height - len(lines))
        at_cursor = [at for at, row in enumerate(self._row_of_line) if row == self.cursor]
        for line in at_cursor[-1:] + at_cursor[:1]:
            self._first = follow(self._first, line, self._height, len(body))
        for at, (row, line_text) in enumerate(body[self._first : self._first + self._height], self._first):
            marked = [("▸" if [at] == at_cursor[:1] else " ", "key"), *line_text]
            lines.append(under_cursor(marked) if row == self.cursor and is_focused else marked)
        return lines


@lru_cache(2)
def _laid_out(listing: Listing, width: int) -> tuple[list[Line], list[tuple[int, Line]]]:
    """The line of titles, and each further line with the position of its row."""
    rows = list(listing.rows.values())
    titles = _TITLES if width >= _ROOMY else _SHORT_TITLES
    sizes = [
        1 + max(map(len, column)) for column in zip(titles, *(row.cells for row in rows if row.cells), strict=True)
    ]
    # In a narrow pane the figures get a line of their own.
    room = width - sum(sizes) if width - sum(sizes) >= 28 else width
    body = []
    for at, row in enumerate(rows):
        texts = _sentence_lines(row, width, room if row.cells else width)
        lines: list[Line] = [_coloured(text, row.style) for text in texts]
        if row.cells:
            figures = [(fit(cell, size, right=True), "") for cell, size in zip(row.cells, sizes, strict=True)]
            figures[-1] = figures[-1][0], "dim" if row.cells[-1] == "0" else "mark"
            last = lines.pop() if room < width else []
            lines.append([*fit_line(last, width - sum(sizes)), *figures])
        body += [(at, fit_line(line, width)) for line in lines]
    heading = "".join(title.rjust(size) for title, size in zip(titles, sizes, strict=True)).rjust(width + 1)
    return [[(heading, "dim")]] if any(row.cells for row in rows) else [], body


def _sentence_lines(row: Row, width: int, last_width: int) -> list[str]:
    """It breaks before "then" if it must break at all. What follows that shares its line with the figures."""
    start = "    " * row.depth + ("" if not row.fold else "▾ " if row.fold.is_open else "▹ ")
    text = start + visible(row.text[:1000])
    if width_of(text) <= last_width:
        return [text]
    premise, then, conclusion = text.partition(" then ")
    lines: list[str] = []
    for part, room in [(premise, width), (f"then {conclusion}", last_width)] if then else [(text, last_width)]:
        words = [piece for word in part.split(" ") for piece in chop_cells(word, max(2, room - 3)) or [""]]
        lines.append(("   " if lines else "") + words[0])
        for word in words[1:]:
            if width_of(lines[-1]) + 1 + width_of(word) <= room:
                lines[-1] += f" {word}"
            else:
                lines.append(f"   {word}")
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "   …"]


def _coloured(text: str, style: str) -> Line:
    before, then, after = text.partition(" then ")
    return [(before, style), (then, style or "dim"), (after, style or "held")]
