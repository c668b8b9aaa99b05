"""A folder: a resource for each file in it, at any depth."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ersm.core.errors import ErsmError
from ersm.options import ReadOptions
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable


def read(file: InputFile, options: ReadOptions) -> TextTable:
    from ersm.readers.folders import read_folder

    if file.folder is None:
        raise ErsmError(f"{file.name} is not a folder")
    return read_folder(file.folder, file.name, options, file.notes)


FORMAT = Format(read, lambda file: file.folder is not None, aliases=("directory", "files"))
