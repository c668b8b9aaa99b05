"""A sheet of a workbook."""

import io
import re
import zipfile
import zlib
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ersm.core.arrays import chunks
from ersm.core.errors import ErsmError, LimitError
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.model.names import find_column
from ersm.readers.input_file import InputFile
from ersm.readers.tables.raw_rows import PREVIEW_ROWS, RawRow
from ersm.readers.tables.text_table import cell_text
from ersm.readers.unpacking import check_unzipped

_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})[0-9]+"[^>]*(?<!/)>')
_FAR_ROW = re.compile(rb'<c r="[A-Z]+([0-9]{4,9})"[^>]*(?<!/)>')
_ALWAYS_LOADED_CELLS = 30_000_000


def sheet_rows(file: InputFile, wanted: str | None) -> list[RawRow]:
    """Unless a sheet is named: the first that holds a table, past covers and hidden sheets."""
    try:
        if file.data.startswith(b"PK"):
            _check_size(file)
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        has_merges = b"opendocument" not in file.data[:100]  # Calamine refuses to look for them in ODS
        if wanted is not None:
            return _rows(book, _sheet_name(wanted, book.sheet_names, file.name), has_merges)
        sheets: dict[str, list[RawRow]] = {}
        for sheet in sorted(book.sheets_metadata, key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible):
            name = sheet.name
            sheets[name] = _rows(book, name, has_merges)
            if sum(len(row.filled) > 1 for row in sheets[name][:PREVIEW_ROWS]) >= 3:
                break
        else:
            name = max(sheets, key=lambda name: len(sheets[name]), default="")
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        fault = (
            "is a damaged zip file or workbook"
            if isinstance(error, zipfile.BadZipFile)
            else "cannot be read as a workbook"
        )
        raise ErsmError(f"{file.name} {fault}: {error}") from error
    if len(book.sheet_names) > 1:
        file.notes.append(Caveat(f"{file.name}: read {name!r} of {', '.join(book.sheet_names)}; --sheet picks another"))
    return sheets.get(name, [])


def _rows(book: CalamineWorkbook, name: str, has_merges: bool) -> list[RawRow]:
    """A cell that is merged down over several rows belongs to each."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python()
    for batch in chunks(len(rows), 4096):
        report("reading", batch.start / len(rows))
        rows[batch] = [list(map(cell_text, row)) for row in rows[batch]]
    for (first, column), (last, _) in sheet.merged_cell_ranges if has_merges else ():
        if 0 <= first - top < len(rows) and 0 <= (at := column - left) < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[at] = rows[first - top][at]
    return [RawRow(line, row) for line, row in enumerate(rows, top + 1)]


def _check_size(file: InputFile) -> None:
    """Calamine makes room for every cell between a sheet's corners, and aborts the process if it cannot."""
    archive = zipfile.ZipFile(io.BytesIO(file.data))
    check_unzipped(file.name, sum(part.file_size for part in archive.infolist()), len(file.data))
    for xml in (archive.read(part) for part in archive.namelist() if part.startswith("xl/worksheets/")):
        column = max(set(_FAR_COLUMN.findall(xml)), key=lambda letters: (len(letters), letters), default=b"Z")
        columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(column)))
        rows = max(map(int, set(_FAR_ROW.findall(xml))), default=1000)
        if rows * columns > max(_ALWAYS_LOADED_CELLS, len(xml)):
            raise LimitError(
                f"{file.name}: a sheet is nearly empty but reaches column {column.decode()} and row {rows:,}; "
                "delete its stray cells"
            )


def _sheet_name(wanted: str, names: list[str], file: str) -> str:
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    if name := find_column(wanted, names) or by_position.get(wanted):
        return name
    raise ErsmError(f"{file} has no sheet {wanted!r}; its sheets are {', '.join(names)}")
