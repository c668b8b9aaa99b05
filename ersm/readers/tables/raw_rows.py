"""Rows as they were saved, before anyone knows which are titles, header, data or footers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from ersm.core.notes import Caveat
from ersm.core.text import unique_names
from ersm.options import ReadOptions

# These patterns are for Python and Arrow alike. They tell a value from a word; `ersm.columns` reads the value.
NUMBER = r"[-+−(]?[$€£]? ?[-+]?(?:[0-9][0-9.,']*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)? ?[%€]?\)?"
DATE = (
    r"(?:[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}"
    r"|[0-9]{1,2}[- ][A-Za-z]{3}[- ][0-9]{2,4}|[A-Z][a-z]{2,8} [0-9]{1,2},? [0-9]{4})(?:[ T].*)?"
)
PLACEHOLDER = r"(?i:na|n/a|n\.a\.|nan|nat|null|none|<na>|unknown|missing|\\N|#[a-z/0]+[!?]?|[-–?:.*x]{0,3})"
_NUMBER, _DATE, _PLACEHOLDER = map(re.compile, (NUMBER, DATE, PLACEHOLDER))

COMMENT_MARKS = ("#", "//", "%", "!")
PREVIEW_ROWS = 500
_PREVIEW_CELLS = 40_000
_LEAST_PREVIEW_ROWS = 30


@dataclass
class RawRow:
    line: int
    cells: Sequence[str]

    @cached_property
    def stripped(self) -> list[str]:
        return list(map(str.strip, self.cells))

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.stripped))

    @cached_property
    def reach(self) -> int:
        """How many cells there are up to the last filled one."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip()), 0)

    def __str__(self) -> str:
        return f"line {self.line} ({' '.join(self.filled)[:50]!r})"


def first_line(options: ReadOptions) -> int:
    """The first line that --header-row and --skip leave to be read."""
    return options.header_row or (options.skip or 0) + 1


def preview_of(rows: Iterable[RawRow]) -> list[RawRow]:
    """The first rows, by which the layout is judged: fewer where they are wide."""
    preview, cells = [], 0
    for row in rows:
        preview.append(row)
        cells += len(row.cells)
        if len(preview) >= PREVIEW_ROWS or (cells > _PREVIEW_CELLS and len(preview) >= _LEAST_PREVIEW_ROWS):
            break
    return preview


def usual_width(rows: Sequence[RawRow]) -> int:
    """The width of the table: of the widths that recur, the one whose rows hold most cells."""
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=lambda width: width * widths[width] if widths[width] > 1 else 0, default=1)


def columns_of(rows: Sequence[RawRow], width: int) -> list[tuple[str, ...]]:
    """The columns of those rows that have this width."""
    return list(zip(*(row.stripped for row in rows if len(row.cells) == width), strict=True))


def column_names(header: Sequence[str]) -> list[str]:
    """A name for each column, all different."""
    return unique_names(name.strip() or f"column {position}" for position, name in enumerate(header, 1))


@lru_cache(1 << 12)
def is_placeholder(cell: str) -> bool:
    """Blank, or such as `NA` and `-`."""
    return bool(_PLACEHOLDER.fullmatch(cell))


@lru_cache(1 << 12)
def cell_kind(cell: str) -> str | None:
    """Gives "date", "number", or None for any other text."""
    return "date" if _DATE.fullmatch(cell) else "number" if _NUMBER.fullmatch(cell) else None


def column_kind(cells: Sequence[str]) -> str | None:
    """The kind of nearly all of a column's first values."""
    kinds = [cell_kind(cell) for cell in cells[:30] if not is_placeholder(cell)]
    return next((kind for kind in ("number", "date") if kinds.count(kind) >= 0.9 * len(kinds) > 0), None)


def skipped(name: str, rows: Sequence[RawRow], place: str) -> list[Caveat]:
    """Says that these rows were left out, in a few lines however many they are."""
    if len(rows) <= 3:
        return [Caveat(f"{name}: skipped {row} {place}") for row in rows]
    return [Caveat(f"{name}: skipped {len(rows):,} lines {place}, from {rows[0]} to {rows[-1]}")]
