"""Finds the table in rows as people save them: titles above it, footers below, blank rows within."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ersm.columns.infer import MISSING
from ersm.columns.strings import among
from ersm.core.arrays import Array, chunks
from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.text import counted
from ersm.readers.context_draft import no_resources
from ersm.readers.tables.text_table import CellEncoder, Cells, TextTable, check_width

PREVIEW_ROWS = 500
_FOOTER = re.compile(
    r"(?i)(?:(?:grand )?totals?|sum)\s*(?:$|:|[0-9])|(?:source|note)s?\s*:|[#*]+ |©|```"
    r"|(?:generated|exported|printed|created)\b.*(?:[0-9:]|\b(?:by|on|from)\b)"
    r"|end of (?:report|file|table|data)|page [0-9]|\(?[0-9,]+ (?:rows?|records?)\b"
)
_UNIT = re.compile(r"[-–]|[(\[]?[^\W\d]{0,3}[%$€£°]?[^\W\d]{0,6}[23²³]?(?:/\w{1,4})?[)\]]?")
_TOTALS = re.compile(r"(?i)(?:grand )?(?:totals?|sum):?")
NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


@dataclass
class RawRow:
    line: int
    cells: Sequence[str]

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    @property
    def reach(self) -> int:
        """How many cells there are up to the last filled one."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip()), 0)

    def __str__(self) -> str:
        return f"line {self.line} ({' '.join(self.filled)[:50]!r})"


@dataclass(frozen=True)
class Layout:
    titles: list[RawRow]
    header: RawRow | None
    first: RawRow  # the header, or else the first row of data
    width: int
    body_line: int


def usual_width(rows: Sequence[RawRow]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return widths.most_common(1)[0][0] if widths else 1


def find_layout(preview: Sequence[RawRow], name: str, no_header: bool) -> Layout:
    rows = [row for row in preview if row.filled]
    if not rows:
        raise no_resources(name)
    width = min(usual_width(rows), max(row.reach for row in rows))
    gap = next((at for at in range(1, min(30, len(rows))) if rows[at].line > rows[at - 1].line + 1), 0)
    preamble = rows[:gap] if all(row.reach < width for row in rows[:gap]) and rows[gap].reach >= width else []
    if preamble and not no_header and _is_data(rows[gap], rows[gap + 1 :]):
        preamble = []

    def is_title(row: RawRow) -> bool:
        is_comment = row.cells[0].startswith("# ") and (len(row.filled) != width or ":" in row.cells[0])
        if is_comment or (row in preamble and not (no_header and len(row.cells) >= width)):
            return True
        if no_header:
            return len(row.cells) == 1 < width
        if row.reach < width and row.filled[0].endswith(":"):
            return True
        return len(row.filled) * 2 <= width and (width > 2 or bool(row.cells[0].strip()))

    start = next((at for at, row in enumerate(rows) if not is_title(row)), 0)
    if not no_header and _is_groups(rows[start], rows[start + 1 :]):
        start += 1
    first, rest = rows[start], rows[start + 1 :]
    has_header = not no_header and not _is_data(first, rest)
    if start and not has_header and not no_header and not rows[start - 1].cells[0].startswith("# "):
        raise ErsmError(
            f"{name}, {rows[start - 1]} is too short for a header, and line {first.line} looks like data; "
            "check --delimiter, or give --no-header"
        )
    if has_header and rest and _is_units(rest[0], rest[1:]):
        return Layout([*rows[:start], rest[0]], first, first, len(first.cells), rest[0].line + 1)
    return Layout(rows[:start], first if has_header else None, first, len(first.cells), first.line + has_header)


def _is_data(first: RawRow, rest: Sequence[RawRow]) -> bool:
    """A header's cells neither recur in their columns nor are all numbers."""
    own = list(map(str.strip, first.cells))
    others = [row.cells for row in rest if row.filled != first.filled and len(row.cells) == len(own)]
    if len(others) < 2 or not own[0]:
        return False
    recurs = [cell in column for cell, column in zip(first.cells, zip(*others, strict=True), strict=True)]
    is_value = [bool(NUMBER.fullmatch(cell) or _ISO_DATE.match(cell)) for cell in own]
    if all(recurs) or not any(recurs + is_value):
        return all(recurs)
    if {cell.strip().lower() for row in others for cell in row[1:]} <= {"0", "1", "x", ""}:
        return False
    like_data = sum(a or b for a, b in zip(recurs, is_value, strict=True))
    has_category = any(a and not b and cell for a, b, cell in zip(recurs, is_value, own, strict=True))
    return like_data == len(own) or (has_category and like_data >= max(2, 0.6 * len(own)))


def _is_groups(row: RawRow, rest: Sequence[RawRow]) -> bool:
    """A row with gaps over the true header, which has a word over a column of numbers."""
    if len(rest) < 4 or all(map(str.strip, row.cells[1:])) or len(rest[0].filled) != len(row.cells):
        return False
    header, others = rest[0], [other.cells for other in rest[1:50] if len(other.cells) == len(row.cells)]
    if not others or len(header.cells) != len(row.cells):
        return False
    columns = list(zip(header.cells, zip(*others, strict=True), strict=True))
    if any(cell in own or re.fullmatch(MISSING, cell) or not cell[:1].isalpha() for cell, own in columns):
        return False
    return any(all(map(NUMBER.fullmatch, own)) for _, own in columns)


def _is_units(row: RawRow, rest: Sequence[RawRow]) -> bool:
    """A row under the header that holds nothing but such as `kg` and `$`, each over a column of numbers."""
    others = [other.cells for other in rest[:50] if len(other.cells) == len(row.cells)]
    if len(others) < 3 or len(row.cells) < 2 or not all(map(_UNIT.fullmatch, row.filled)):
        return False
    columns = (column for cell, column in zip(row.cells, zip(*others, strict=True), strict=True) if cell.strip())
    is_placeholder = any(re.fullmatch(MISSING, cell) for cell in row.filled)
    return not is_placeholder and not row.cells[0].strip() and all(all(map(NUMBER.fullmatch, own)) for own in columns)


def footers(last: Sequence[RawRow], width: int) -> list[RawRow]:
    """The rows at the end that are no data."""
    found: list[RawRow] = []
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


def table_from_rows(rows: Sequence[RawRow], name: str, no_header: bool, notes: list[str]) -> TextTable:
    layout = find_layout(rows[:PREVIEW_ROWS], name, no_header)
    check_width(name, layout.width)
    below = footers(rows[-20:], layout.width)
    end = below[0].line if below else rows[-1].line + 1
    body = [row for row in rows if layout.body_line <= row.line < end]
    width = layout.width
    for at, row in enumerate(body):
        if len(row.cells) != width:
            if row.reach > width or (row.reach and len(row.cells) < layout.first.reach):
                found, wanted = counted(len(row.cells), "cell"), f"line {layout.first.line} has {width}"
                raise ErsmError(f"{name}, {row} has {found}, but {wanted}. For rows of items, give --format baskets.")
            body[at] = RawRow(row.line, [*row.cells, *[""] * width][:width])
    encoders = [CellEncoder() for _ in range(width)]
    for batch in chunks(len(body), 1024):
        for encoder, column in zip(encoders, zip(*(row.cells for row in body[batch]), strict=True), strict=True):
            encoder.add(column)
    lines = [row.line for row in body]
    table = assemble(name, layout, [encoder.cells() for encoder in encoders], below, notes)
    return without_stray_rows(replace(table, line_of=lines.__getitem__), layout, notes)


def assemble(name: str, layout: Layout, cells: list[Cells], below: list[RawRow], notes: list[str]) -> TextTable:
    notes += [Caveat(f"{name}: skipped {row} above the table") for row in layout.titles]
    notes += [Caveat(f"{name}: skipped {row} below the table") for row in below]
    if layout.header is None:
        notes.append(Caveat(f"{name}: no header, so columns are named by position"))
    header = layout.header.cells if layout.header else [""] * layout.width
    kept = [at for at, own in enumerate(cells) if header[at].strip() or not among(own.values, [""]).all()]
    return TextTable.of(
        name, [header[at] for at in kept], [cells[at] for at in kept], has_header=layout.header is not None
    )


def without_stray_rows(table: TextTable, layout: Layout, notes: list[str]) -> TextTable:
    """Drops blank rows, and the header where joined files repeat it."""

    def rows_of(texts: Sequence[str]) -> Array:
        is_found = np.ones(table.rows, bool)
        for own, text in zip(table.columns.values(), texts, strict=True):
            if not is_found.any():
                break
            is_found &= among(own.values, [text])[own.codes]
        return is_found

    is_stray = rows_of([""] * len(table.columns))
    if layout.header and len(table.columns) > 1 and (is_header := rows_of(list(table.columns))).any():
        notes.append(Caveat(f"{table.name}: skipped {counted(int(is_header.sum()), 'repeat')} of the header"))
        is_stray |= is_header
    return table.take(np.flatnonzero(~is_stray)) if is_stray.any() else table
