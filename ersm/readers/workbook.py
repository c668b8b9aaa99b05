"""A sheet of a workbook."""

import io
import zipfile

from python_calamine import CalamineError, CalamineWorkbook

from ersm.core.errors import ErsmError
from ersm.model.names import find_column
from ersm.readers.content import Content, check_unzipped
from ersm.readers.draft import no_resources
from ersm.readers.layout import Row
from ersm.readers.table import cell_text


def sheet_rows(content: Content, wanted: str | None) -> list[Row]:
    """Those of the first sheet that has any, unless one is named."""
    try:
        if content.data.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content.data)).infolist()
            check_unzipped(content.name, sum(part.file_size for part in parts), len(content.data))
        book = CalamineWorkbook.from_filelike(io.BytesIO(content.data))
        names = book.sheet_names
        for name in names if wanted is None else [_sheet_name(wanted, names, content.name)]:
            sheet = book.get_sheet_by_name(name)
            if values := sheet.to_python():
                if len(names) > 1 and wanted is None:
                    content.notes.append(f"{content.name}: read {name!r} of {', '.join(names)}; --sheet picks another")
                first = (sheet.start or (0, 0))[0] + 1
                return [Row(line, list(map(cell_text, row))) for line, row in enumerate(values, first)]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ErsmError(f"{content.name} cannot be read as a workbook: {error}") from error
    raise no_resources(content.name)


def _sheet_name(wanted: str, names: list[str], file: str) -> str:
    by_position = {str(position): name for position, name in enumerate(names, 1)}
    if name := find_column(wanted, names) or by_position.get(wanted):
        return name
    raise ErsmError(f"{file} has no sheet {wanted!r}; its sheets are {', '.join(names)}")
