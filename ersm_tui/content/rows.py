"""Lists of any length, of which only the rows near the cursor are ever made."""

from __future__ import annotations

import bisect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from ersm.frontend import Space, Spaces
from ersm_tui.state.exploration import Exploration

Step = Callable[[Exploration], Exploration]
_PAGE = 32
_ROWS_KEPT = 4096


@dataclass(frozen=True)
class Row:
    text: str
    style: str = ""
    aside: str = ""  # dimmed, after the text
    card: int | None = None
    weight: float | None = None
    extra: str = ""  # a last column: a distance or a lift
    go: Step | None = None
    fold: tuple[str, bool] | None = None  # in a tree: the concept, and whether it is open
    depth: int = 0
    to_parent: int = 0  # how many rows up its parent is
    space: Space | None = None
    concept: int | None = None
    note: str = ""  # the preview
    value: str = ""  # what choosing it in a prompt gives
    cells: Sequence[str] = ()

    @property
    def is_heading(self) -> bool:
        return self.style == "heading"


@dataclass(frozen=True)
class Section:
    count: int
    make: Callable[[int, int], Iterable[Row]]


def fixed(*rows: Row) -> Section:
    return Section(len(rows), lambda start, stop: rows[start:stop])


def heading(text: str) -> Section:
    return fixed(Row(text, "heading"))


@dataclass(eq=False)
class Listing:
    sections: Sequence[Section]
    caption: str = ""
    name: object = None  # a listing of the same name gets its cursor back
    start: int = 0
    largest: tuple[int, float | None] = (0, None)  # the card, and the weight if shown, that fill a bar
    extra_title: str = ""
    columns: Sequence[str] = ()
    spaces: Sequence[Spaces] = ()
    is_tree: bool = False
    locate: Callable[[Row, object], int | None] = lambda *_: None  # where a row of the listing of that name now is
    rows: dict[int, Row] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._starts = [0, *accumulate(section.count for section in self.sections)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __bool__(self) -> bool:
        return True

    def missing(self, start: int, stop: int) -> range:
        absent = [at for at in range(max(0, start), min(stop, len(self))) if at not in self.rows]
        return (
            range(absent[0] // _PAGE * _PAGE, min(len(self), -(-(absent[-1] + 1) // _PAGE) * _PAGE))
            if absent
            else range(0)
        )

    def load(self, wanted: range) -> Listing:
        rows = {at: row for at, row in self.rows.items() if abs(at - wanted.start) < _ROWS_KEPT}
        rows |= dict.fromkeys(wanted, Row("(gone: the table has changed)", "dim"))
        for number in range(bisect.bisect_right(self._starts, wanted.start) - 1, len(self.sections)):
            first, section = self._starts[number], self.sections[number]
            start, stop = max(0, wanted.start - first), min(section.count, wanted.stop - first)
            if start < stop:
                rows.update(enumerate(section.make(start, stop), first + start))
        self.rows = rows
        return self


def plain_listing(rows: Iterable[Row], caption: str = "") -> Listing:
    listed = list(rows)
    largest = max((row.card or 0 for row in listed), default=0)
    return Listing([fixed(*listed)], caption, largest=(largest, None), rows=dict(enumerate(listed)))
