"""Finds the table in rows as people save them: titles above it, footers below, blank rows within."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ersm.columns.strings import among
from ersm.core.arrays import Array, chunks
from ersm.core.errors import ErsmError
from ersm.core.text import counted
from ersm.readers.draft import no_resources
from ersm.readers.table import CellEncoder, Cells, Table, check_width

PREVIEW_ROWS = 500
_FOOTER = re.compile(
    r"(?i)(?:(?:grand )?totals?|sum|source|notes?|generated|exported|printed|created|end of|page \d+)\b|[#©*]|\(?\d+ (?:rows?|records?)\b"
)
_TOTALS = re.compile(r"(?i)(?:grand )?(?:totals?|sum):?")
_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")


class Row(NamedTuple):
    line: int
    cells: Sequence[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in map(str.strip, self.cells) if cell]

    @property
    def reach(self) -> int:
        """How many cells there are up to the last filled one."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip()), 0)

    def __str__(self) -> str:
        return f"line {self.line} ({' '.join(self.filled)[:50]!r})"


@dataclass(frozen=True)
class Layout:
    titles: list[Row]
    header: Row | None
    first: Row  # the header, or else the first row of data
    width: int

    @property
    def body_line(self) -> int:
        return self.first.line + (self.header is not None)


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def find_layout(preview: Sequence[Row], name: str, no_header: bool) -> Layout:
    rows = [row for row in preview if row.filled]
    if not rows:
        raise no_resources(name)
    width = min(usual_width(rows), max(row.reach for row in rows))
    filled_lines = {row.line for row in rows}

    def is_title(row: Row) -> bool:
        if row.cells[0].startswith("# ") or (len(row.cells) < width and row.line + 1 not in filled_lines):
            return True
        if no_header:
            return len(row.cells) == 1 < width
        if row.reach < width and row.filled[0].endswith(":"):
            return True
        return len(row.filled) * 2 <= width and (width > 2 or bool(row.cells[0].strip()))

    start = next((at for at, row in enumerate(rows) if not is_title(row)), 0)
    has_header = not no_header and not _is_data(rows[start], rows[start + 1 :])
    if start and not has_header and not no_header:
        raise ErsmError(
            f"{name}, {rows[start - 1]} is too short for a header, and line {rows[start].line} looks like data; "
            "check --delimiter, or give --no-header"
        )
    return Layout(rows[:start], rows[start] if has_header else None, rows[start], len(rows[start].cells))


def _is_data(first: Row, rest: Sequence[Row]) -> bool:
    """A header's cells neither recur in their columns nor are all numbers."""
    others = [row.cells for row in rest if row.cells != first.cells and len(row.cells) == len(first.cells)]
    if len(others) < 2 or not first.cells[0].strip():
        return False
    recurs = [any(row[at] == cell for row in others) for at, cell in enumerate(first.cells)]
    is_number = [bool(_NUMBER.fullmatch(cell.strip())) for cell in first.cells]
    is_marks = {cell.strip().lower() for row in others for cell in row} <= {"0", "1", "x", ""}
    return all(recurs) or (not is_marks and all(a or b for a, b in zip(recurs, is_number, strict=True)))


def lacks_header(preview: Sequence[Row]) -> bool:
    rows = [row for row in preview if row.filled]
    later = {item for row in rows[1:] for item in row.filled}
    return bool(rows) and (bool(later.intersection(rows[0].filled)) or all(map(_NUMBER.fullmatch, rows[0].filled)))


def is_baskets(preview: Sequence[Row]) -> bool:
    """Ragged rows whose items move between positions, with no header."""
    rows = [row for row in preview if row.filled]
    reaches = Counter(row.reach for row in rows)
    if len(reaches) < 2 or any(len(row.filled) < row.reach for row in rows):
        return False
    uses = Counter(item for row in rows for item in set(row.filled))
    widest = usual_width(rows)
    first = next((row for row in rows if len(row.filled) * 2 > widest), rows[0])
    has_header = first.reach == max(reaches) and all(uses[item] == 1 for item in first.filled)
    body = Counter(len(row.cells) for row in rows if row.line >= first.line)
    is_even = body.most_common(1)[0][1] >= 0.6 * body.total()
    if is_even and all(uses[item] == 1 for row in rows if row.line <= first.line for item in row.filled):
        return False
    places = Counter(item for item, _ in {(item, at) for row in rows for at, item in enumerate(row.filled)})
    moving = sum(count > 1 for count in places.values()) / max(1, sum(count > 1 for count in uses.values()))
    if is_even:
        return moving > 0.5 or any(uses[item] > 1 for row in rows if len(row.cells) == 1 for item in row.filled)
    return not has_header or moving > 0.3


def footers(last: Sequence[Row], width: int) -> list[Row]:
    """The rows at the end that are no data."""
    found: list[Row] = []
    filled = [row for row in last if row.filled]
    for at in range(len(filled) - 1, 0, -1):
        row, above = filled[at], filled[at - 1]
        is_lone = width > 1 and len(row.filled) == 1
        is_totals = _TOTALS.fullmatch(row.cells[0].strip()) and all(any(map(str.isdigit, c)) for c in row.filled[1:])
        is_apart = row.line > above.line + 1 and (width > 2 or len(row.cells) < width)
        if (is_lone and (_FOOTER.match(row.filled[0]) or (is_apart and " " in row.filled[0]))) or (
            width > 1 and is_totals and not any(other.cells[0] == row.cells[0] for other in filled[:at])
        ):
            found.insert(0, row)
        else:
            break
    return found


def table_from_rows(rows: Sequence[Row], name: str, no_header: bool, notes: list[str]) -> Table:
    layout = find_layout(rows[:PREVIEW_ROWS], name, no_header)
    check_width(name, layout.width)
    below = footers(rows[-20:], layout.width)
    end = below[0].line if below else rows[-1].line + 1
    body = [row for row in rows if layout.first.line <= row.line < end and row is not layout.header]
    width = layout.width
    for at, row in enumerate(body):
        if len(row.cells) != width:
            if row.reach > width or (row.reach and len(row.cells) < layout.first.reach):
                found, wanted = counted(len(row.cells), "cell"), f"line {layout.first.line} has {width}"
                raise ErsmError(f"{name}, {row} has {found}, but {wanted}. For rows of items, give --format baskets.")
            body[at] = Row(row.line, [*row.cells, *[""] * width][:width])
    encoders = [CellEncoder() for _ in range(width)]
    for batch in chunks(len(body), 1024):
        for encoder, column in zip(encoders, zip(*(row.cells for row in body[batch]), strict=True), strict=True):
            encoder.add(column)
    lines = [row.line for row in body]
    table = assemble(name, layout, [encoder.cells() for encoder in encoders], below, notes)
    return without_stray_rows(replace(table, line_of=lines.__getitem__), layout, notes)


def assemble(name: str, layout: Layout, cells: list[Cells], below: list[Row], notes: list[str]) -> Table:
    notes += [f"{name}: skipped {row} above the table" for row in layout.titles]
    notes += [f"{name}: skipped {row} below the table" for row in below]
    if layout.header is None:
        notes.append(f"{name}: no header, so columns are named by position")
    header = layout.header.cells if layout.header else [""] * layout.width
    kept = [at for at, own in enumerate(cells) if header[at].strip() or not among(own.values, [""]).all()]
    return Table.of(name, [header[at] for at in kept], [cells[at] for at in kept], has_header=layout.header is not None)


def without_stray_rows(table: Table, layout: Layout, notes: list[str]) -> Table:
    """Drops blank rows, and the header where joined files repeat it."""

    def rows_of(texts: Sequence[str]) -> Array:
        flags = [among(own.values, [text]) for own, text in zip(table.columns.values(), texts, strict=True)]
        if not all(own.any() for own in flags):
            return np.zeros(table.rows, bool)
        return np.asarray(np.all([f[own.codes] for f, own in zip(flags, table.columns.values(), strict=True)], axis=0))

    is_stray = rows_of([""] * len(table.columns))
    if layout.header and len(table.columns) > 1 and (is_header := rows_of(list(table.columns))).any():
        notes.append(f"{table.name}: skipped {counted(int(is_header.sum()), 'repeat')} of the header")
        is_stray |= is_header
    return table.take(np.flatnonzero(~is_stray)) if is_stray.any() else table
