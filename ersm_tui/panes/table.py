"""A list whose rows are cells under a header."""

from collections.abc import Collection

from ersm.frontend import Sorting, Space
from ersm_tui.content.rows import Listing, Row
from ersm_tui.lines import Line, fit, fit_line, width_of
from ersm_tui.panes.lists import ListPane
from ersm_tui.worker import Worker

_WIDEST = 40


class TablePane(ListPane):
    """The first column stays put while the others scroll."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker)
        self.first_column = 1
        self.sorting: Sorting | None = None
        self.marked_rows: Collection[str] = ()
        self._widths: dict[int, int] = {}

    def move(self, across: int, down: int) -> None:
        super().move(0, down)
        if self.listing:
            self.first_column = max(1, min(self.first_column + across, len(self.listing.headers) - 1))

    def title_at(self, x: int, y: int) -> str | None:
        if self.listing and self.listing.headers and y == self._top - 1:
            for at, size in self._widths.items():
                if (x := x - size - 2) < 0:
                    return self.listing.headers[at]
        return None

    def _title(self, name: str) -> str:
        return (
            name + ("↓" if self.sorting.descending else "↑") if self.sorting and self.sorting.column == name else name
        )

    def _header(self, listing: Listing, width: int) -> list[Line]:
        if not listing.headers:
            return []
        rows = [row.cells for row in listing.rows.values() if row.cells][:200]
        self._widths, room = {}, width
        for at in [0, *range(self.first_column, len(listing.headers))]:
            widest = max([width_of(self._title(listing.headers[at])), *(width_of(row[at]) for row in rows)])
            is_last = at == len(listing.headers) - 1
            self._widths[at] = min(widest, width if is_last else min(_WIDEST, max(8, width // 3)))
            if (room := room - self._widths[at] - 2) <= 0:
                break
        titles = Row("", "heading", cells=[self._title(name) for name in listing.headers])
        return [[(" ", ""), *self._line(listing, titles, width - 1, ())]]

    def _line(self, listing: Listing, row: Row, width: int, marks: Collection[Space]) -> Line:
        if not row.cells:
            return fit_line([(row.text, row.style)], width)
        cells = [
            (fit(row.cells[at], size) + "  ", row.style or ("" if at else "column"))
            for at, size in self._widths.items()
        ]
        if row.resource and row.resource.id in self.marked_rows:
            cells[0] = f"{cells[0][0][:-2]}◆ ", "mark"
        return fit_line(cells, width)
