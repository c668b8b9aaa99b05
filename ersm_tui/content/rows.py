"""Lists of any length, of which only the rows near the cursor are ever made."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import NamedTuple

from ersm.frontend import Resource, Sorting, Space, Spaces
from ersm_tui.lines import Line
from ersm_tui.state.exploration import Exploration

Step = Callable[[Exploration], Exploration]
_PAGE = 32
_ROWS_KEPT = 4096


class Fold(NamedTuple):
    """A branch of a tree."""

    name: str
    is_open: bool


@dataclass(frozen=True)
class Row:
    """One line of a list, or whatever else a cursor can be on."""

    text: str
    style: str = ""
    aside: str = ""  # dimmed, after the text
    short: str = ""  # in place of the text, where that does not fit
    summary: Callable[[int], Line] | None = None  # in place of figures: a line for the width that is left
    card: int | None = None
    weight: float | None = None
    figures: Sequence[Line] = ()  # one for each of the listing's columns, which fills them in
    go: Step | None = None  # what Enter does
    fold: Fold | None = None
    depth: int = 0
    to_parent: int = 0  # how many rows up its parent is
    space: Space | None = None  # if the row stands for one
    concept: int | None = None  # with a card and no space, the row stands for the part of here that has it
    lacks: int | None = None  # the row stands for the part of here that does not have this concept
    resource: Resource | None = None
    note: str = ""  # the preview
    value: str = ""  # what choosing it in a prompt gives; elsewhere, what can be copied of it
    cells: Sequence[str] = ()  # in a table
    links: Sequence[str] = ()  # for each cell, or else for the text: the address that it links to, if any

    @property
    def is_heading(self) -> bool:
        return self.style == "heading"


class Column(NamedTuple):
    """A column of figures after a list's counts. `cells` runs on the worker, for a page of rows."""

    title: str
    width: int
    cells: Callable[[Sequence[Row]], Iterable[Line]]


@dataclass(frozen=True)
class Section:
    """`make(start, stop)` gives some of its `count` rows. It runs on the worker."""

    count: int
    make: Callable[[int, int], Iterable[Row]]


def fixed(*rows: Row) -> Section:
    return Section(len(rows), lambda start, stop: rows[start:stop])


def heading(text: str, aside: str = "") -> Section:
    return fixed(Row(text, "heading", aside))


@dataclass(eq=False)
class Listing:
    """All that a list pane shows. `rows` holds those made so far, by position."""

    sections: Sequence[Section]
    caption: str = ""
    title: str = ""  # of a line that stays on top, with the titles of the columns
    name: object = None  # a listing of the same name gets its cursor back
    start: int = 0  # where the cursor starts
    largest: tuple[int, float | None] = (0, None)  # the card, and the weight if shown, that fill a bar
    columns: Sequence[Column] = ()
    headers: Sequence[str] = ()  # of a table's cells
    pinned: int = 1  # how many of them stay in view
    sorting: Sorting | None = None  # of a table
    spaces: Sequence[Spaces] = ()  # that it lists
    is_tree: bool = False
    locate: Callable[[Row, object], int | None] = lambda *_: None  # where a row of the listing of that name now is
    rows: dict[int, Row] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._starts = [0, *accumulate(section.count for section in self.sections)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __bool__(self) -> bool:
        return True

    def with_columns(self, columns: Sequence[Column]) -> Listing:
        """The same with further columns, and with its first rows made."""
        listing = replace(self, columns=[*self.columns, *columns], rows={})
        return listing.load(listing.missing(self.start - _PAGE, self.start + 2 * _PAGE))

    def missing(self, start: int, stop: int) -> range:
        """The whole pages that hold the rows from `start` to `stop` that are not made yet."""
        absent = [at for at in range(max(0, start), min(stop, len(self))) if at not in self.rows]
        return (
            range(absent[0] // _PAGE * _PAGE, min(len(self), -(-(absent[-1] + 1) // _PAGE) * _PAGE))
            if absent
            else range(0)
        )

    def load(self, wanted: range) -> Listing:
        """Makes these rows, and lets go of those that are far from them."""
        rows = {at: row for at, row in self.rows.items() if abs(at - wanted.start) < _ROWS_KEPT}
        rows |= dict.fromkeys(wanted, Row("(gone: the table has changed)", "dim"))
        for number in range(bisect.bisect_right(self._starts, wanted.start) - 1, len(self.sections)):
            first, section = self._starts[number], self.sections[number]
            start, stop = max(0, wanted.start - first), min(section.count, wanted.stop - first)
            if start < stop:
                rows.update(enumerate(section.make(start, stop), first + start))
        counted = [at for at in wanted if rows[at].card is not None or rows[at].summary]
        if self.columns and counted:
            cells = [column.cells([rows[at] for at in counted]) for column in self.columns]
            for at, *figures in zip(counted, *cells, strict=True):
                rows[at] = replace(rows[at], figures=figures)
        self.rows = rows
        return self


def plain_listing(rows: Iterable[Row], caption: str = "") -> Listing:
    listed = list(rows)
    largest = max((row.card or 0 for row in listed), default=0)
    return Listing([fixed(*listed)], caption, largest=(largest, None), rows=dict(enumerate(listed)))
