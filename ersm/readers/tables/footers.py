"""Finds the notes and totals under a table."""

import re
from collections.abc import Sequence

from ersm.options import ReadOptions
from ersm.readers.tables.layout import TOTAL_WORD, Layout
from ersm.readers.tables.raw_rows import RawRow, cell_kind, is_placeholder

_LAST_ROWS = 50
_NOTE = re.compile(
    r"(?i)(?:(?:grand )?totals?|sum)\s*(?:$|:|[0-9])|(?:source|note|footnote|quelle|fuente)s?\s*(?::|$)|[#*]+ |©|```"
    r"|(?:generated|exported|printed|created)\b.*(?:[0-9:]|\b(?:by|on|from)\b)|[-_=]{4,}$"
    r"|end of (?:report|file|table|data)|page [0-9]|\(?[0-9,]+ (?:rows?|records?)\b"
)
_TOTALS = re.compile(rf"(?i:grand )?{TOTAL_WORD}:?")


def rows_to_inspect(options: ReadOptions) -> int:
    """How many of the last rows `find_footer` needs."""
    return _LAST_ROWS + (options.skip_footer or 0)


def find_footer(last: Sequence[RawRow], layout: Layout, options: ReadOptions) -> list[RawRow]:
    """Those of the last rows that are no data, without the blank ones."""
    last = [row for row in last if row.line >= layout.body_line]
    filled = [row for row in last if row.filled]
    if options.skip_footer is not None:
        return filled[max(0, len(filled) - options.skip_footer) :]
    start, has_remarks = len(last), False
    for at in range(len(last) - 1, 0, -1):
        row = last[at]
        if not row.filled:
            continue
        if layout.width == 1 or row is filled[0]:
            break
        is_sparse = 3 * len(row.filled) <= layout.width and not any(map(cell_kind, row.filled))
        has_remarks |= is_sparse and not row.stripped[0] and layout.has_words_among_values(row)
        if (has_remarks and is_sparse) or _is_note(row, not last[at - 1].filled, layout) or _is_totals(row, last[:at]):
            start = at
        elif len(row.filled) > 1 and layout.first.reach <= len(row.cells) and row.reach <= layout.width:
            break
    return [row for row in last[start:] if row.filled]


def _is_note(row: RawRow, is_apart: bool, layout: Layout) -> bool:
    """Whether a row starts a note. What follows it belongs to the note, unless that is a row of the table."""
    text = row.filled[0]
    is_misfit = len(row.cells) < layout.first.reach or row.reach > layout.width
    if len(row.filled) > 1 and not is_misfit:
        return False
    if _NOTE.match(text) or (is_apart and (is_misfit or (" " in text and layout.width > 2))):
        return True
    if len(row.filled) > 1 or not row.stripped[0] or is_placeholder(text):
        return False
    if layout.starts_with_values:
        return cell_kind(text) is None and " " in text
    return text.count(" ") > 4 + 2 * max((cell.count(" ") for cell in layout.first_column), default=0)


def _is_totals(row: RawRow, above: Sequence[RawRow]) -> bool:
    """A row of numbers under the label `Total`, unless that is one of the column's usual values."""
    label, *numbers = row.filled
    if not _TOTALS.fullmatch(label) or not all(re.search("[0-9]", cell) for cell in numbers):
        return False
    return not any(label in other.filled for other in above)
