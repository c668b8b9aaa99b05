"""The table in delimited text. Arrow reads a regular file; the csv module reads, or names the line of, any other."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, repeat
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ersm.columns.strings import matching, strings_of
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.options import ReadOptions
from ersm.readers.tables.arrow import all_cells
from ersm.readers.tables.assembly import finished, table_from_rows
from ersm.readers.tables.dialect import DelimitedText, after_lines
from ersm.readers.tables.footers import find_footer, rows_to_inspect
from ersm.readers.tables.layout import Layout, find_layout
from ersm.readers.tables.raw_rows import RawRow, usual_width
from ersm.readers.tables.text_table import Cells, TextTable, check_width

_SLAB_BYTES = 32 << 20  # parsed between two reports of progress


def read_table(text: DelimitedText, options: ReadOptions, notes: list[str]) -> TextTable:
    notes += text.notes
    table = _read_with_arrow(text, options, notes)
    if table is None:
        table = table_from_rows(list(text.rows()), text.name, options, notes)
    has_line_breaks = (matching(cells.values, "\n").any() for cells in table.columns.values())
    # This also refuses a quote that is never closed, which Arrow lets swallow rows.
    if text.quote and text.quote.encode() in text.data and any(has_line_breaks) and (row := text.swallowing_row()):
        notes.append(Caveat(f"{text.name}: a quoted cell in line {row.line} runs over lines that look like rows"))
    return replace(table, may_use_decimal_comma=text.separator == ";")


def _read_with_arrow(text: DelimitedText, options: ReadOptions, notes: list[str]) -> TextTable | None:
    """None where the file is short, or has rows or quotes that Arrow does not read as the csv module does."""
    data = text.data
    has_quotes = text.quote is not None and text.quote.encode() in data
    if text.separator == " " or (has_quotes and f"{text.separator} {text.quote}".encode() in data):
        return None
    if next(islice(text.rows(), len(text.preview), None), None) is None:
        return None
    layout = find_layout(text.preview, text.name, options)
    check_width(text.name, layout.width)
    width = usual_width(layout.sample)  # a separator at the end of the header, or of each row, makes it another
    if not layout.sample or width < layout.first.reach:
        return None
    body_line = layout.sample[0].line
    start = after_lines(data, 0, body_line - text.first_line)
    footer, end = _footer(text, layout, options)
    try:
        slabs = [_parse(text, slab, width, has_quotes) for slab in _slabs(text, start, end, has_quotes)]
        columns = all_cells(pa.concat_tables(slabs).columns, repeat("UTC"))
    except pa.ArrowInvalid:
        return None
    if any(matching(cells.values, ".").any() for cells in columns[layout.width :]):
        return None
    blank = Cells(np.zeros(len(columns[0].codes), np.uint8), strings_of([""]))

    def line_of(position: int) -> int:
        lines = (row.line for row in text.rows() if row.line >= body_line and len(row.cells) == width)
        return next(islice(lines, position, None))

    columns = [*columns, *[blank] * layout.width][: layout.width]
    return finished(TextTable.of(text.name, layout.names, columns, line_of=line_of), layout, footer, options, notes)


def _footer(text: DelimitedText, layout: Layout, options: ReadOptions) -> tuple[list[RawRow], int]:
    """The rows under the table, and the offset at which they start."""
    data, quote = text.data, (text.quote or "\0").encode()
    start = len(data)
    for count in range(4 * rows_to_inspect(options)):
        if not start or (count >= rows_to_inspect(options) and data.count(quote, start) % 2 == 0):
            break  # an even number of quotes follows, so this is not the middle of a cell
        start = data.rfind(b"\n", 0, start - 1) + 1
    # Counting the lines of a large file takes time, so that waits until there is a footer to tell of.
    unknown_line = len(data) + text.first_line if start else text.first_line
    if not find_footer(list(text.rows(data[start:], unknown_line)), layout, options):
        return [], len(data)
    line = data.count(b"\n", 0, start) + text.first_line
    footer = find_footer(list(text.rows(data[start:], line)), layout, options)
    return footer, after_lines(data, start, footer[0].line - line) if footer else len(data)


def _slabs(text: DelimitedText, start: int, end: int, has_quotes: bool) -> Iterator[Any]:
    """The bytes between two offsets, in parts that end with a row."""
    data = text.data
    while start < end:
        report("reading", start / end)
        stop = after_lines(data, start + _SLAB_BYTES, 1)
        if has_quotes and stop < end:
            quote = str(text.quote).encode()
            quotes = data.count(quote, start, stop)
            while quotes % 2 and stop < end:
                line, stop = stop, after_lines(data, stop, 1)
                quotes += data.count(quote, line, stop)
        yield pa.py_buffer(data)[start : min(stop, end)]
        start = stop


def _parse(text: DelimitedText, slab: Any, width: int, has_quotes: bool) -> Any:
    names = [str(position) for position in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(slab),
        pyarrow.csv.ReadOptions(column_names=names, block_size=max(1 << 20, min(width << 14, 16 << 20))),
        pyarrow.csv.ParseOptions(
            delimiter=text.separator,
            quote_char=text.quote or False,
            newlines_in_values=has_quotes,
            invalid_row_handler=lambda row: "error" if row.text.strip(text.separator + " \t") else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
