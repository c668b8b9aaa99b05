"""Finds where the table starts in rows as people save them, and what its columns are called."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.options import ReadOptions
from ersm.readers.context_draft import no_resources
from ersm.readers.tables import headers
from ersm.readers.tables.raw_rows import (
    COMMENT_MARKS,
    RawRow,
    cell_kind,
    column_kind,
    is_placeholder,
    skipped,
    usual_width,
)

TOTAL_WORD = r"(?i:\b(?:(?:sub-?)?totals?|sum|summe|gesamt|insgesamt|totaal|totale|totalt)\b)"
_MOST_TITLES = 100


@dataclass(frozen=True)
class Layout:
    """The top of a table."""

    names: list[str]  # blank for a column that has none
    header: RawRow | None
    first: RawRow  # the header, or else the first row of data
    body_line: int  # where the data starts
    sample: list[RawRow]  # the first rows of data
    notes: list[str]
    questions: list[str] | None = None  # under a header of two rows: each column's name in the upper one
    options: list[str] | None = None  # and in the lower one

    @property
    def width(self) -> int:
        return len(self.names)

    @cached_property
    def first_column(self) -> list[str]:
        """The first cells of those sample rows that are plainly data."""
        cells = (row.stripped[0] for row in self.sample if len(row.filled) > 1)
        return [cell for cell in cells if not re.search(TOTAL_WORD, cell)]

    @cached_property
    def kinds(self) -> list[str | None]:
        """For each column that the sample fills: "number", "date" or None."""
        rows = (row.stripped for row in self.sample if 2 * len(row.filled) > self.width)
        return list(map(column_kind, zip_longest(*rows, fillvalue="")))

    def has_words_among_values(self, row: RawRow) -> bool:
        """Whether a row has text in a column of numbers or dates."""
        pairs = zip(row.stripped, self.kinds, strict=False)
        return any(kind and cell_kind(cell) != kind and not is_placeholder(cell) for cell, kind in pairs)

    @cached_property
    def starts_with_values(self) -> bool:
        """Whether the first column holds numbers or dates, so that words there are no data."""
        return len(self.first_column) > 1 and column_kind(self.first_column) is not None


def find_layout(preview: Sequence[RawRow], name: str, options: ReadOptions) -> Layout:
    """Judges by the first rows, which start where --header-row or --skip says."""
    rows = [row for row in preview if row.filled]
    if not rows:
        raise no_resources(name)
    if options.header_row:
        if rows[0].line != options.header_row:
            raise ErsmError(f"{name}, line {options.header_row} is blank, so it cannot be the --header-row")
        body_line = max(options.header_row, options.skip or 0) + 1
        return _with_header(rows[0], [row for row in rows if row.line >= body_line], body_line, name, [])

    start = _count_titles(preview, options.no_header) if options.skip is None else 0
    notes: list[str] = [*skipped(name, rows[:start], "above the table")]
    first, rest = rows[start], rows[start + 1 :]
    if options.no_header or headers.is_data(first, rest):
        if not options.no_header:
            if start and not rows[start - 1].cells[0].startswith("#"):
                raise ErsmError(
                    f"{name}, {rows[start - 1]} is too short for a header, and line {first.line} looks like data; "
                    "check --delimiter, or give --no-header"
                )
            remedy = f"--header-row {first.line} makes it the header"
            notes.append(Caveat(f"{name}: no header, as {first} looks like data; {remedy}"))
        return Layout([""] * len(first.cells), None, first, first.line, rows[start:], notes)

    further = headers.further_header_rows(first, rest)
    body, body_line = rest[len(further) :], [first, *further][-1].line + 1
    if further and headers.names_columns_with(first, lower := further[0]):
        notes += skipped(name, further[1:], "under the header")
        if _is_whole_header(lower):
            return _with_header(lower, body, body_line, name, [*notes, *skipped(name, [first], "above the table")])
        notes.append(Caveat(f"{name}: lines {first.line} and {lower.line} are one header; --header-row picks one"))
        names = headers.joined_names(first, lower)
        return Layout(names, first, first, body_line, body, notes, headers.group_names(first), lower.stripped)
    notes += skipped(name, further, "under the header")
    if headers.may_be_data(first, body):
        notes.append(Caveat(f"{name}: took {first} for the header; --no-header makes it data"))
    return _with_header(first, body, body_line, name, notes)


def _is_whole_header(row: RawRow) -> bool:
    """Whether a row names every column, each in its own way."""
    return len(set(row.filled)) == len(row.cells)


def _with_header(header: RawRow, body: list[RawRow], body_line: int, name: str, notes: list[str]) -> Layout:
    names = header.stripped
    if _lacks_row_names(header, body):
        names = ["", *names]
        notes.append(Caveat(f"{name}: the header is one cell short, so the first column was taken for row names"))
    return Layout(names, header, header, body_line, body, notes)


def _lacks_row_names(header: RawRow, body: Sequence[RawRow]) -> bool:
    """R writes a name before each row, and no name over them."""
    width = len(header.cells) + 1
    if width < 3 or len(body) < 2 or any(len(row.cells) != width for row in body):
        return False
    return any(row.reach == width for row in body) and len({row.cells[0] for row in body}) == len(body)


def _count_titles(preview: Sequence[RawRow], no_header: bool) -> int:
    """How many of the filled rows stand above the table."""
    rows = [row for row in preview if row.filled]
    width = min(usual_width(rows), max(row.reach for row in rows))
    preamble = _count_preamble(preview, width, no_header)

    def is_title(at: int) -> bool:
        row, rest = rows[at], rows[at + 1 :]
        if at < preamble and not (no_header and len(row.cells) >= width):
            return True
        is_marked = row.cells[0].startswith(COMMENT_MARKS)
        if len(row.filled) == width == len(row.cells) and not is_marked:
            return False
        heads_table = bool(rest) and rest[0].reach >= width and headers.is_surely_header(rest[0], rest[1:])
        if is_marked and rest and headers.is_plain_header(rest[0], rest[1:]):
            return True
        if row.cells[0].startswith("# ") and (len(row.filled) != width or ":" in row.cells[0]):
            return True
        if no_header:
            return len(row.cells) == 1 < width
        if row.reach < width and (row.filled[0].endswith(":") or (len(row.cells) < width and heads_table)):
            return True
        is_sparse = len(row.filled) * 2 <= width and (width > 2 or bool(row.stripped[0]))
        if is_sparse:
            return not _is_upper_header(row, rest)
        whole = next((at for at, below in enumerate(rest[:5]) if len(below.filled) == width), None)
        if whole is None or not all(cell_kind(cell) is None for above in rest[:whole] for cell in above.filled):
            return False
        return whole > 0 and headers.is_plain_header(rest[whole], rest[whole + 1 :])

    return next((at for at in range(min(len(rows), _MOST_TITLES)) if not is_title(at)), 0)


def _count_preamble(preview: Sequence[RawRow], width: int, no_header: bool) -> int:
    """How many narrow rows stand, set apart by a blank row, above the first that is as wide as the table."""
    at = next((at for at, row in enumerate(preview) if row.reach >= width), 0)
    while at and preview[at - 1].filled:
        at -= 1
    above, below = [row for row in preview[:at] if row.filled], [row for row in preview[at:] if row.filled]
    if not above or len(above) > 30 or below[0].reach < width:
        return 0
    return 0 if not no_header and headers.is_data(below[0], below[1:]) else len(above)


def _is_upper_header(row: RawRow, rest: Sequence[RawRow]) -> bool:
    """Whether a row of few cells names groups of columns, which the next row cannot name by itself."""
    if len(row.filled) < 2 or not rest or rest[0].line != row.line + 1:
        return False
    lower = rest[0]
    has_repeats = len(set(lower.filled)) < len(lower.filled) or not lower.stripped[0]
    return has_repeats and headers.names_columns_with(row, lower) and bool(headers.further_header_rows(row, rest))
