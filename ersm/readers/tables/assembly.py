"""Makes a table of the rows between header and footer, and leaves out those that are no data."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ersm.columns.numbers import parse_numbers
from ersm.columns.strings import among, matching
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.text import counted
from ersm.options import ReadOptions
from ersm.readers.tables.basket_evidence import may_be_baskets
from ersm.readers.tables.footers import find_footer, rows_to_inspect
from ersm.readers.tables.layout import TOTAL_WORD, Layout, find_layout
from ersm.readers.tables.list_columns import with_list_columns
from ersm.readers.tables.raw_rows import DATE, NUMBER, PLACEHOLDER, RawRow, cell_kind, column_kind, preview_of, skipped
from ersm.readers.tables.text_table import Cells, TextTable, check_width

_LEAST_SHORT_ROWS = 3  # so many are a habit of the program that wrote them, and fewer are damage


def table_from_rows(rows: Sequence[RawRow], name: str, options: ReadOptions, notes: list[str]) -> TextTable:
    """The table in rows that start where --header-row or --skip says."""
    layout = find_layout(preview_of(rows), name, options)
    width = layout.width
    check_width(name, width)
    footer = find_footer(rows[-rows_to_inspect(options) :], layout, options)
    end = footer[0].line if footer else rows[-1].line + 1
    body, headings, short = [], [], []
    for row in rows:
        if not layout.body_line <= row.line < end:
            continue
        if len(row.cells) == width:
            body.append(row)
            continue
        if row.reach and (row.reach > width or len(row.cells) < layout.first.reach):
            if _is_heading(row, layout):
                headings.append(row)
                continue
            if not _lacks_last_cells(row, layout):
                raise _misfit(row, layout, name)
            short.append(row)
        body.append(RawRow(row.line, [*row.cells, *[""] * width][:width]))
    if short and (len(short) < _LEAST_SHORT_ROWS or _may_be_items(layout)):
        raise _misfit(short[0], layout, name)
    if short:
        notes.append(Caveat(f"{name}: {len(short):,} rows end early, as {short[0]} does; their last cells are blank"))
    lines = [row.line for row in body]
    table = TextTable.from_rows(name, layout.names, (row.cells for row in body), line_of=lines.__getitem__)
    table = finished(table, layout, footer, options, notes)
    notes += skipped(name, headings, "between the rows")
    return table


def _is_heading(row: RawRow, layout: Layout) -> bool:
    """Whether a row of the wrong width is a comment or the heading of a section, and not a damaged row."""
    text = row.filled[0]
    if text.startswith("# "):
        return True
    if len(row.filled) > 1 or cell_kind(text):
        return False
    has_codes = len(layout.first_column) > 1 and all(re.search("[0-9]", cell) for cell in layout.first_column)
    return layout.starts_with_values or text.endswith(":") or (has_codes and not re.search("[0-9]", text))


def _lacks_last_cells(row: RawRow, layout: Layout) -> bool:
    """Whether a row may be short only because its blank cells at the end were not written."""
    is_cut = len(row.cells) < layout.width and layout.header is not None
    return is_cut and len(row.filled) > 1 and not layout.has_words_among_values(row)


def _may_be_items(layout: Layout) -> bool:
    names_values = layout.header is not None and layout.has_words_among_values(layout.header)
    return not names_values and may_be_baskets([layout.first, *layout.sample])


def _misfit(row: RawRow, layout: Layout, name: str) -> ErsmError:
    if _may_be_items(layout):
        advice = "For rows of items, give --format baskets."
    elif layout.sample and row.line == layout.sample[0].line:
        advice = "If that is not the header, give --header-row."
    else:
        advice = "Correct it, or give --skip-footer if the table has ended there."
    found = counted(len(row.cells), "cell")
    return ErsmError(f"{name}, {row} has {found}, but line {layout.first.line} has {layout.width}. {advice}")


def finished(
    table: TextTable, layout: Layout, footer: Sequence[RawRow], options: ReadOptions, notes: list[str]
) -> TextTable:
    """Drops the rows that are no data and the blank columns that have no name, and notes all that was skipped."""
    notes += layout.notes
    if options.skip_footer is None:
        notes += skipped(table.name, footer, "below the table")
    table = _without_stray_rows(table, layout, options, notes)
    table = with_list_columns(table, layout, notes)
    return replace(table, has_header=layout.header is not None)


def _without_stray_rows(table: TextTable, layout: Layout, options: ReadOptions, notes: list[str]) -> TextTable:
    columns = list(table.columns.values())
    is_stray = _rows_holding(columns, [""] * len(columns), table.rows)
    if len(columns) > 1 and table.rows:
        if layout.header and (is_header := _rows_holding(columns, layout.names, table.rows)).any():
            notes.append(Caveat(f"{table.name}: skipped {counted(int(is_header.sum()), 'repeat')} of the header"))
            is_stray |= is_header
        is_inserted = np.zeros(table.rows, bool)
        if options.skip_footer is None:
            is_inserted = _headings_and_totals(columns, layout)
            data_rows = np.flatnonzero(~is_stray & ~is_inserted)
            if len(data_rows) > 3 and _sums_the_rest(columns, data_rows):
                is_inserted[data_rows[-1]] = True
            is_inserted &= ~is_stray
        if len(inserted := np.flatnonzero(is_inserted)):
            row = int(inserted[0])
            text = " ".join(filter(None, (_cell(cells, row) for cells in columns)))
            first = RawRow(table.line_of(row) if table.line_of else row + 1, [text])
            others = f" and {counted(len(inserted) - 1, 'more line')} like it" if len(inserted) > 1 else ""
            notes.append(
                Caveat(
                    f"{table.name}: skipped {first}{others}, as a heading or a total; --skip-footer 0 keeps such rows"
                )
            )
            is_stray |= is_inserted
    return table.take(np.flatnonzero(~is_stray)) if is_stray.any() else table


def _cell(cells: Cells, row: int) -> str:
    return str(cells.values[int(cells.codes[row])].as_py())


def _rows_holding(columns: Sequence[Cells], texts: Sequence[str], rows: int) -> Array:
    is_found = np.ones(rows, bool)
    for cells, text in zip(columns, texts, strict=True):
        if not is_found.any():
            break
        is_found &= among(cells.values, [text])[cells.codes]
    return is_found


def _headings_and_totals(columns: Sequence[Cells], layout: Layout) -> Array:
    """The rows that have words in a first column of numbers or dates: alone, or as the label of a total."""
    first, *others = columns
    rows = len(first.codes)
    if not layout.starts_with_values:
        return np.zeros(rows, bool)
    is_words = ~matching(first.values, f"^(?:{NUMBER}|{DATE}|{PLACEHOLDER})$")
    if not is_words.any():
        return np.zeros(rows, bool)
    is_alone = _rows_holding(others, [""] * len(others), rows)
    is_found: Array = is_words[first.codes] & (is_alone | matching(first.values, TOTAL_WORD)[first.codes])
    return is_found


def _sums_the_rest(columns: Sequence[Cells], rows: Array) -> bool:
    """Whether the last of these rows has no label, or a total's, and holds the sums of the others."""
    last = [_cell(cells, int(rows[-1])) for cells in columns]
    labels = [cell for cell in last if cell and cell_kind(cell) != "number"]
    is_named = any(re.search(rf"{TOTAL_WORD}|(?i:^(?:all|overall)\b)", label) for label in labels)
    # Under dates or numbers, a word is a label in any language.
    is_misplaced = (
        labels == last[:1]
        and not cell_kind(last[0])
        and column_kind([_cell(columns[0], row) for row in rows[:-1][:30].tolist()])
    )
    if not (is_named or is_misplaced) and (labels or last[0]):
        return False
    for decimal in ".,":
        is_sum = []
        for cells, cell in zip(columns, last, strict=True):
            if cell_kind(cell) == "number":
                numbers = parse_numbers(cells.values, decimal)[cells.codes[rows]]
                is_sum.append(
                    np.count_nonzero(np.nan_to_num(numbers[:-1])) > 1
                    and np.isclose(np.nansum(numbers[:-1]), numbers[-1])
                )
        if any(is_sum) and (is_named or all(is_sum)):
            return True
    return False
