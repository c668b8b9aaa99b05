"""Workbooks: xlsx, xls and ods."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable


def read(file: InputFile, options: ReadOptions) -> ContextDraft | TextTable:
    from ersm.readers.tables import assembly, basket_evidence, raw_rows, workbook

    rows = [row for row in workbook.sheet_rows(file, options.sheet) if row.line >= raw_rows.first_line(options)]
    if options.allows_baskets and basket_evidence.is_baskets(raw_rows.preview_of(rows)):
        return basket_evidence.read_baskets(file, rows, is_guess=True)
    return assembly.table_from_rows(rows, file.name, options, file.notes)


FORMAT = Format(read, lambda file: file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")))
