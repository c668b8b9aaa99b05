"""The one pane that serves every list."""

from collections.abc import Callable, Collection, Sequence

from ersm.frontend import Space, Spaces
from ersm_tui.content.rows import Listing, Row
from ersm_tui.lines import Line, follow, under_cursor, wrapped
from ersm_tui.panes.pane import Pane, Window, waiting_lines
from ersm_tui.panes.row_layout import RowLayout
from ersm_tui.worker import Slot, Worker

_CURSORS_KEPT = 200


class ListPane(Pane):
    def __init__(self, worker: Worker) -> None:
        self._made: Slot[Listing] = Slot(worker)
        self._pages: Slot[Listing] = Slot(worker)
        self._cursors: dict[object, tuple[int, int]] = {}
        self._last: Listing | None = None
        self._layout: RowLayout | None = None
        self.listing: Listing | None = None
        self.cursor = self._first = self._top = 0
        self._width, self._height = 80, 24

    @property
    def problem(self) -> str | None:
        return self._made.problem or self._pages.problem

    @property
    def row(self) -> Row | None:
        return self.listing.rows.get(self.cursor) if self.listing else None

    @property
    def spaces(self) -> Sequence[Spaces]:
        return self.listing.spaces if self.listing else ()

    @property
    def window(self) -> Window:
        return Window(self._first, self._height, len(self.listing) if self.listing else 0)

    def retry(self) -> None:
        self._made.retry()
        self._pages.retry()

    def load(self, key: object, make: Callable[[], Listing]) -> None:
        """Shows what `make` gives. It runs on the worker, whenever `key` changes."""
        self.show(self._made.want(key, make))

    def show(self, listing: Listing | None) -> None:
        self.listing = listing
        if listing is None:
            return
        if listing is not self._last:
            self._adopt(listing)
        if missing := listing.missing(self.cursor - self._height, self.cursor + self._height):
            self._pages.want((listing, missing), lambda: listing.load(missing))
        elif self._pages.value or self._pages.problem:
            self._pages.forget()

    def _adopt(self, listing: Listing) -> None:
        last, self._last = self._last, listing
        if last and last.name is not None:
            self._cursors = dict(list(self._cursors.items())[-_CURSORS_KEPT:]) | {last.name: (self.cursor, self._first)}
        row = last and last.rows.get(self.cursor)
        if last and row and (found := listing.locate(row, last.name)) is not None:
            has_unfolded = len(listing) > len(last) and self.cursor - self._first > self._height // 2
            self.cursor, self._first = found, found - 3 if has_unfolded else self._first + found - self.cursor
        else:
            self.cursor, self._first = self._cursors.get(listing.name, (listing.start, 0))
        self.cursor = max(0, min(self.cursor, len(listing) - 1))

    def move(self, across: int, down: int) -> None:
        if not self.listing or not down:
            return
        rows, last = self.listing.rows, len(self.listing) - 1
        wanted, way = max(0, min(self.cursor + down, last)), 1 if down > 0 else -1
        onward = (wanted + way * step for step in (0, 1, 2, -1, -2))
        self.cursor = next(
            (at for at in onward if 0 <= at <= last and not (at in rows and rows[at].is_heading)), wanted
        )

    def scroll(self, rows: int) -> None:
        """Moves the window, and the cursor only as far as it must."""
        if self.listing:
            self._first = max(0, min(self._first + rows, len(self.listing) - self._height))
            self.cursor = max(self._first, min(self.cursor, self._first + self._height - 1))

    def title_at(self, x: int, y: int) -> str | None:
        listing = self.listing
        if listing is None or self.problem:
            return None
        row = listing.rows.get(self._first + y - self._top) if y >= self._top else None
        if (row and row.is_heading) or (listing.title and y == self._top - 1):
            return self._layout_of(listing, self._width - 1).title_at(x - 1)
        return None

    def point(self, x: int, y: int) -> None:
        self.move(0, self._first + y - self._top - self.cursor)

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        if self.listing is None or self.problem:
            return waiting_lines(self.problem, width)
        lines = wrapped(self.listing.caption, width, "caption")[: height // 2] + self._header(self.listing, width)
        self._top, self._width, self._height = len(lines), width, max(1, height - len(lines))
        self._first = follow(self._first, self.cursor, self._height, len(self.listing))
        for at in range(self._first, min(self._first + self._height, len(self.listing))):
            row = self.listing.rows.get(at, Row("…", "dim"))
            line = [
                ("▸" if at == self.cursor and not row.is_heading else " ", "key"),
                *self._line(self.listing, row, width - 1, marks),
            ]
            lines.append(under_cursor(line) if at == self.cursor and is_focused and not row.is_heading else line)
        return lines

    def _layout_of(self, listing: Listing, width: int) -> RowLayout:
        """It is kept while the listing is, so that the columns stand still as the rows scroll."""
        if not (self._layout and self._layout.listing is listing and self._layout.width == width):
            self._layout = RowLayout(listing, width)
        return self._layout

    def _header(self, listing: Listing, width: int) -> list[Line]:
        if not listing.title:
            return []
        return [[(" ", ""), *self._line(listing, Row(listing.title, "heading"), width - 1, ())]]

    def _line(self, listing: Listing, row: Row, width: int, marks: Collection[Space]) -> Line:
        return self._layout_of(listing, width).line(row, bool(row.space) and row.space in marks)
