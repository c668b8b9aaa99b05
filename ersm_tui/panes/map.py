"""The Map's pane: a window on the picture, and a cursor that walks along its edges and levels."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from ersm.frontend import Space, Spaces
from ersm_tui.content.rows import Row
from ersm_tui.lines import Line, follow, line_width, spread, wrapped
from ersm_tui.panes.map_picture import MapPicture
from ersm_tui.panes.pane import Pane, Window, waiting_lines
from ersm_tui.worker import Slot, Worker

_EDGE = 7  # columns that are kept in view on each side of the cursor
_LINES_BELOW = 4  # and lines under it, which reach the names of the next level


class MapPane(Pane):
    def __init__(self, worker: Worker) -> None:
        self._made: Slot[MapPicture] = Slot(worker)
        self._subject: object = None
        self._last: MapPicture | None = None
        self.picture: MapPicture | None = None
        self.cursor = self._left = self._top = 0
        self._height = 24

    @property
    def problem(self) -> str | None:
        return self._made.problem

    @property
    def row(self) -> Row | None:
        return self.picture.content.nodes[self.cursor].row if self.picture and self.picture.xs else None

    @property
    def spaces(self) -> Sequence[Spaces]:
        return [node.space.alone() for node in self.picture.content.nodes] if self.picture else ()

    @property
    def window(self) -> Window:
        return Window(self._top, self._height, len(self.picture.cells) if self.picture else 0)

    def retry(self) -> None:
        self._made.retry()

    def load(self, subject: object, key: object, make: Callable[[], MapPicture]) -> None:
        """A new `subject` puts the cursor on the current space. A new `key` keeps it on its space, or on its level."""
        self.picture = picture = self._made.want((subject, key), make)
        if picture is None or picture is self._last:
            return
        last, cursor = self._last, picture.content.here
        if last and last.xs and subject == self._subject:
            spaces, space = [node.space for node in picture.content.nodes], last.content.nodes[self.cursor].space
            on_level = self._level(picture, last.levels[self.cursor])
            cursor = spaces.index(space) if space in spaces else on_level[0] if on_level else cursor
        self._last, self._subject, self.cursor = picture, subject, cursor

    @staticmethod
    def _level(picture: MapPicture, level: int) -> list[int]:
        return sorted((at for at, each in enumerate(picture.levels) if each == level), key=picture.xs.__getitem__)

    def is_at_end(self, across: int) -> bool:
        """Whether the cursor can go no further that way along its level."""
        if not (picture := self.picture) or not picture.xs:
            return False
        return self.cursor == self._level(picture, picture.levels[self.cursor])[-1 if across > 0 else 0]

    def move(self, across: int, down: int) -> None:
        """Up and down follow an edge where there is one."""
        if not (picture := self.picture) or not picture.xs:
            return
        level = self._level(picture, picture.levels[self.cursor])
        self.cursor = level[max(0, min(level.index(self.cursor) + across, len(level) - 1))]
        nodes, way = picture.content.nodes, 1 if down > 0 else -1
        for _ in range(min(abs(down), len(nodes))):
            here, x = picture.levels[self.cursor], picture.xs[self.cursor]
            uppers = [at for at, node in enumerate(nodes) if self.cursor in node.below]
            choices = (nodes[self.cursor].below if down > 0 else uppers) or self._level(picture, here + way)
            if choices:
                self.cursor = min(choices, key=lambda at: (abs(picture.levels[at] - here), abs(picture.xs[at] - x)))

    def scroll(self, rows: int) -> None:
        self.move(0, round(rows / 4) or rows)

    def turn_page(self, pages: int) -> None:
        self.scroll(pages * self._height)

    def point(self, x: int, y: int) -> None:
        if (picture := self.picture) and picture.xs:
            x, y = x + self._left, y - 1 + self._top
            self.cursor = min(
                range(len(picture.xs)), key=lambda at: abs(picture.xs[at] - x) + 3 * abs(picture.ys[at] - y)
            )

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        picture = self.picture
        if picture is None or self.problem:
            return waiting_lines(self.problem, width)
        if not picture.xs:
            return wrapped(picture.content.caption, width, "caption")
        self._height, x, y = max(1, height - 2), picture.xs[self.cursor], picture.ys[self.cursor]
        for column in (min(x + _EDGE, picture.width - 1), max(0, x - _EDGE)):
            self._left = follow(self._left, column, width, picture.width)
        for line in (min(y + _LINES_BELOW, len(picture.cells) - 1), max(0, y - 2), y):
            self._top = follow(self._top, line, self._height, len(picture.cells))
        cells = {at: list(row) for at, row in enumerate(picture.cells) if self._top <= at < self._top + self._height}
        for at, node in enumerate(picture.content.nodes):
            if picture.ys[at] in cells and node.space in marks:
                cells[picture.ys[at]][picture.xs[at]] = "◆", "mark"
        extent = picture.extents[self.cursor]
        cells[y][max(0, extent.start - 1)] = "▸", "key"
        if is_focused:
            cells[y][extent.start : x + 1] = [(text, "cursor") for text, _ in cells[y][extent.start : x + 1]]
        lines = [_joined(row[self._left : self._left + width]) for row in cells.values()]
        blank: list[Line] = [[] for _ in range(self._height - len(lines))]
        return [self._caption(picture, width), *lines, *blank, _legend(picture, width)]

    def _caption(self, picture: MapPicture, width: int) -> Line:
        has_more_right = self._left + width < picture.width or picture.content.has_next_page
        sides = (
            ("←", self._left),
            ("↑", self._top),
            ("↓", self._top + self._height < len(picture.cells)),
            ("→", has_more_right),
        )
        arrows = "".join(arrow for arrow, has_more in sides if has_more)
        return spread(
            [(f" {picture.content.caption}", "caption")], [(f"more {arrows} " if arrows else "", "dim")], width
        )


def _joined(cells: Line) -> Line:
    if cells and not cells[0][0]:  # the second half of a wide character
        cells = [(" ", ""), *cells[1:]]
    return [("".join(text for text, _ in run), style) for style, run in groupby(cells, lambda cell: cell[1])]


def _legend(picture: MapPicture, width: int) -> Line:
    """As many keys as fit, the most useful first."""
    nodes = picture.content.nodes
    keys = [("★", "mark", "result")] if any(node.is_result for node in nodes) else []
    keys += [("◉", "held", "here"), ("▅", "bar", "rows")]
    keys += [("▅", "weight", "weight")] if picture.is_weighted else []
    keys += [("▅", "held", "visits"), ("●", "", "new"), ("○", "", "seen in the last step")]
    line: Line = []
    for sign, style, meaning in keys:
        if line_width(entry := [(f" {sign}", style), (f" {meaning} ", "dim")]) + line_width(line) <= width:
            line += entry
    return line
