"""A list whose rows are cells under a header."""

from collections.abc import Collection

from ersm.frontend import Space
from ersm_tui.content.rows import Listing, Row
from ersm_tui.lines import Line, cut, fit_line, linked, width_of
from ersm_tui.panes.lists import ListPane
from ersm_tui.worker import Worker

_WIDEST = 40


class TablePane(ListPane):
    """The first columns stay put while the others scroll."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker)
        self._scrolled = 0  # how many columns are hidden after the pinned ones
        self.marked_rows: Collection[str] = ()
        self._widths: dict[int, int] = {}

    def move(self, across: int, down: int) -> None:
        super().move(0, down)
        if self.listing:
            self._scrolled = max(0, min(self._scrolled + across, len(self.listing.headers) - self.listing.pinned - 1))

    @property
    def first_scrolling_title(self) -> str | None:
        """That of the leftmost column that is in view and not pinned."""
        titles = self.listing.headers[self.listing.pinned + self._scrolled :] if self.listing else []
        return next(iter(titles), None)

    def title_at(self, x: int, y: int) -> str | None:
        if self.listing and self.listing.headers and y == self._top - 1:
            for at, size in self._widths.items():
                if (x := x - size - 2) < 0:
                    return self.listing.headers[at]
        return None

    def _header(self, listing: Listing, width: int) -> list[Line]:
        if not listing.headers:
            return []
        column, descending = listing.sorting or (None, False)
        headers = [name + ("↓" if descending else "↑") if name == column else name for name in listing.headers]
        rows = [row.cells for row in listing.rows.values() if row.cells][:200]
        self._widths, room = {}, width
        for at in [*range(listing.pinned), *range(listing.pinned + self._scrolled, len(headers))]:
            widest = max([width_of(headers[at]), *(width_of(row[at]) for row in rows)])
            is_last = at == len(listing.headers) - 1
            self._widths[at] = min(widest, width if is_last else min(_WIDEST, max(8, width // 3)))
            if (room := room - self._widths[at] - 2) <= 0:
                break
        titles = Row("", "heading", cells=headers)
        return [[(" ", ""), *self._line(listing, titles, width - 1, ())]]

    def _line(self, listing: Listing, row: Row, width: int, marks: Collection[Space]) -> Line:
        if not row.cells:
            return fit_line([(row.text, row.style)], width)
        cells: Line = []
        for at, size in self._widths.items():
            text, style = cut(row.cells[at], size), row.style or ("" if at else "column")
            is_marked = at == 0 and row.resource is not None and row.resource.id in self.marked_rows
            gap = " " * (size - width_of(text)) + ("◆ " if is_marked else "  ")
            cells += [(text, linked(style, row.links[at] if row.links else "")), (gap, "mark" if is_marked else style)]
        if cells[-1][1] != "mark":
            cells.pop()  # or the gap after the last cell would look cut
        return fit_line(cells, width)
