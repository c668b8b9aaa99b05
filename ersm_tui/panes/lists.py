"""The one list that serves every list."""

from collections.abc import Callable, Collection
from typing import Protocol

from ersm.frontend import Space, rounded_text
from ersm_tui.content.rows import Listing, Row
from ersm_tui.engine import Engine, Slot
from ersm_tui.lines import Line, bar, follow, shortened, spread, styled, wrapped

WORKING = "working…"
_CURSORS_KEPT = 200


class Pane(Protocol):
    @property
    def row(self) -> Row | None:
        """What is under the cursor."""

    @property
    def problem(self) -> str | None: ...

    def move(self, across: int, down: int) -> None: ...

    def point(self, x: int, y: int) -> None:
        """Puts the cursor under the mouse."""

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]: ...

    def retry(self) -> None: ...


def waiting_lines(problem: str | None, width: int) -> list[Line]:
    return wrapped(problem, width, "problem") if problem else wrapped(WORKING, width, "dim")


class ListPane:
    def __init__(self, engine: Engine) -> None:
        self._made: Slot[Listing] = Slot(engine)
        self._pages: Slot[Listing] = Slot(engine)
        self._cursors: dict[object, tuple[int, int]] = {}
        self._last: Listing | None = None
        self.listing: Listing | None = None
        self.cursor = self._first = self._top = 0
        self._height = 24

    @property
    def problem(self) -> str | None:
        return self._made.problem or self._pages.problem

    @property
    def row(self) -> Row | None:
        return self.listing.rows.get(self.cursor) if self.listing else None

    def retry(self) -> None:
        for slot in (self._made, self._pages):
            if slot.problem:
                slot.forget()

    def load(self, key: object, make: Callable[[], Listing]) -> None:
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

    def point(self, x: int, y: int) -> None:
        self.move(0, self._first + y - self._top - self.cursor)

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        if self.listing is None or self.problem:
            return waiting_lines(self.problem, width)
        lines = wrapped(self.listing.caption, width, "caption")[: height // 2] + self._header(self.listing, width)
        self._top, self._height = len(lines), max(1, height - len(lines))
        self._first = follow(self._first, self.cursor, self._height, len(self.listing))
        for at in range(self._first, min(self._first + self._height, len(self.listing))):
            row = self.listing.rows.get(at, Row("…", "dim"))
            line = [
                ("▸" if at == self.cursor and not row.is_heading else " ", "key"),
                *self._line(self.listing, row, width - 1, marks),
            ]
            lines.append(styled(line, "cursor") if at == self.cursor and is_focused and not row.is_heading else line)
        return lines

    def _header(self, listing: Listing, width: int) -> list[Line]:
        return []

    def _line(self, listing: Listing, row: Row, width: int, marks: Collection[Space]) -> Line:
        if row.is_heading:
            return spread([(row.text, "heading")], _numbers(listing, None, width), width)
        mark = "◆" if row.space and row.space in marks else "○" if row.style == "old" else " "
        fold = "  " * listing.is_tree if row.fold is None else "▾ " if row.fold[1] else "▹ "
        indent = " " * min(width // 4, row.depth + min(row.depth, 1 if listing.is_tree else 3)) + fold
        if row.card is None:
            text, numbers = row.text, []
        else:
            numbers = _numbers(listing, row, width)
            text = shortened(row.text, width - 1 - len(indent) - sum(len(own) for own, _ in numbers))
        left = [(mark, "mark" if mark == "◆" else "dim"), (indent, "dim"), (text, row.style)]
        return spread([*left, (f"  {row.aside}" if row.aside else "", "dim")], numbers, width)


def _numbers(listing: Listing, row: Row | None, width: int) -> Line:
    """The columns at the right of a row; with no row, their titles."""
    most, heaviest = listing.largest
    if not most:
        return [] if row is None else [(f" {row.card:,} ", "")]
    card, weight, bar_width = (row and row.card) or 0, (row and row.weight) or 0, max(3, min(12, width // 9))
    columns = [("card", f"{card:,}", max(4, len(f"{most:,}")), ""), ("", bar(card / most, bar_width), bar_width, "bar")]
    if heaviest and width >= 48:
        columns.append(("weight", rounded_text(weight), max(6, len(rounded_text(heaviest))), ""))
    if heaviest:
        columns.append(("" if width >= 48 else "wt ", bar(weight / heaviest, bar_width), bar_width, "weight"))
    if listing.extra_title:
        columns.append((listing.extra_title, row.extra if row else "", 5, "dim"))
    if row is None:
        return [(f" {title:>{size}}", "dim") for title, _, size, _ in columns]
    return [(f" {text:>{size}}", style) for _, text, size, style in columns]
