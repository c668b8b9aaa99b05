"""A pane for a short list whose names must be read whole: they wrap beside their figures."""

import textwrap
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any

from ersm.frontend import Space, visible
from ersm_tui.content.rows import Row
from ersm_tui.lines import Line, follow, line_width, spread, under_cursor, width_of
from ersm_tui.panes.pane import Pane, Window
from ersm_tui.worker import Slot

_LEAST_ROOM = 20  # for a name; with less, its figures go under it
_LEAST_WIDTH = 78  # beyond this, figures stay near their names
_MOST_LINES = 4
_BAR_STYLES = "bar", "side_a", "side_b"
_CURSORS_KEPT = 50


def bar_width(screen_width: int) -> int:
    return 8 if screen_width < 140 else 16


class ReportPane(Pane):
    """Shows rows that are already made. A row's `cells`, if any, are the parts of its text that a line may end at.

    The cursor stops only on a row with a step, a fold or a value. `slots` are the work that the rows come from.
    """

    def __init__(self, *slots: Slot[Any]) -> None:
        self._slots = slots
        self._rows: Sequence[Row] = ()
        self._stops: list[int] = []
        self._name: object = None
        self._left_at: dict[object, tuple[str, int]] = {}  # the text and the place of the row last moved to
        self._blocks: list[list[Line]] = []  # each row's lines, at `_width`
        self._starts = [0]
        self._width: int | None = None  # None until these rows have been drawn
        self._cursor = self._first = self._height = 0

    @property
    def row(self) -> Row | None:
        return self._rows[self._cursor] if self._stops else None

    @property
    def problem(self) -> str | None:
        return next((slot.problem for slot in self._slots if slot.problem), None)

    @property
    def window(self) -> Window:
        return Window(self._first, self._height, self._starts[-1])

    def retry(self) -> None:
        for slot in self._slots:
            slot.retry()

    def show(self, name: object, rows: Sequence[Row], start: int = 0) -> None:
        """The cursor returns to where it was left in rows of that name, or else to the first stop from `start`."""
        if name != self._name:
            self._name, self._first = name, 0
        self._rows, self._width = rows, None
        self._stops = [at for at, row in enumerate(rows) if row.go or row.fold or row.value]
        text, place = self._left_at.get(name, (None, start))
        same = [at for at in self._stops if rows[at].text == text]
        onward = [at for at in self._stops if at >= place]
        self._cursor = min(same, key=lambda at: abs(at - place)) if same else [*onward, *self._stops[-1:], 0][0]

    def _move_to(self, at: int) -> None:
        self._cursor = at
        self._left_at = dict(list(self._left_at.items())[-_CURSORS_KEPT:]) | {self._name: (self._rows[at].text, at)}

    def move(self, across: int, down: int) -> None:
        if self._stops:
            self._move_to(self._stops[max(0, min(self._stops.index(self._cursor) + down, len(self._stops) - 1))])

    def reveal_below(self) -> None:
        """Scrolls so that what follows the cursor has at least half of the pane."""
        self._first = max(self._first, self._starts[min(self._cursor, len(self._starts) - 1)] - self._height // 2)

    def _move_near(self, line: int) -> None:
        if self._stops and self._width is not None:
            self._move_to(
                min(self._stops, key=lambda at: max(self._starts[at] - line, line - self._starts[at + 1] + 1, 0))
            )

    def point(self, x: int, y: int) -> None:
        self._move_near(self._first + y)

    def turn_page(self, pages: int) -> None:
        if self._width is not None:
            self._move_near(self._starts[self._cursor] + pages * max(_MOST_LINES, self._height - 2))
        else:  # typed ahead of the first drawing, when no row has its lines yet
            super().turn_page(pages)

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        if width != self._width:
            needed = max([_LEAST_WIDTH, *(_unbroken_width(row) for row in self._rows if row.figures)])
            self._blocks = [_lines(row, min(width - 1, needed)) for row in self._rows]
            self._width, self._starts = width, [0, *accumulate(map(len, self._blocks))]
        self._height, total = max(1, height), self._starts[-1]
        cursor_lines = range(0)
        if self._stops:
            cursor_lines = range(*self._starts[self._cursor : self._cursor + 2])
            if self._cursor == self._stops[0]:
                self._first = 0  # so that what stands over the first stop can be seen
            for line_number in (cursor_lines[-1], cursor_lines[0]):
                self._first = follow(self._first, line_number, self._height, total)
        lines = [line for block in self._blocks for line in block][self._first : self._first + height]
        for at, line in enumerate(lines, self._first):
            shown = [("▸" if cursor_lines and at == cursor_lines[0] else " ", "key"), *line]
            lines[at - self._first] = _highlighted(shown) if is_focused and at in cursor_lines else shown
        return lines


def _highlighted(line: Line) -> Line:
    """Bars keep their colour under the cursor: in reverse, a long one would read as a gap."""
    return [span if span[1] in _BAR_STYLES else lit for span, lit in zip(line, under_cursor(line), strict=True)]


def _unbroken_width(row: Row) -> int:
    return width_of(row.text + row.aside) + sum(map(line_width, row.figures)) + 2 * row.depth + 8


def _lines(row: Row, width: int) -> list[Line]:
    figures = [span for figure in row.figures for span in figure]
    lead = "" if row.is_heading else " " + "  " * row.depth
    fold = "" if row.fold is None else "▾ " if row.fold.is_open else "▹ "
    aside = f"  {fold}{row.aside}" if row.aside else ""
    if not aside:
        lead += fold
    is_beside = width - line_width(figures) >= _LEAST_ROOM
    room = max(4, width - len(lead) - (line_width(figures) + 1 if is_beside and figures else 0))
    first, *others = _broken(row, room)
    left = room - 1 - width_of([first, *others][-1])
    if width_of(aside) > left:
        aside = f" {fold.strip() or row.aside}"
    lines = [[(lead, "dim"), (first, row.style)], *([(" " * (len(lead) + 1) + text, row.style)] for text in others)]
    lines[-1].append((aside, "mark" if row.aside == "◆" else "dim"))
    if not is_beside:
        return [*(spread(line, [], width) for line in lines), spread([], figures, width)]
    return [spread(line, [] if at else figures, width) for at, line in enumerate(lines)]


def _broken(row: Row, room: int) -> list[str]:
    """The row's text in lines that fit. Later ones leave a cell for their indent."""
    if width_of(row.text) <= room:
        return [row.text]
    lines: list[str] = []
    for part in [*(f"{cell}," for cell in row.cells[:-1]), *row.cells[-1:]] or [row.text]:
        if lines and width_of(f"{lines[-1]} {part}") < room:
            lines[-1] += f" {part}"
        else:
            lines += textwrap.wrap(
                visible(part[:1000]), room - 1, subsequent_indent=" ", max_lines=_MOST_LINES, placeholder="…"
            )
    return lines or [""]
