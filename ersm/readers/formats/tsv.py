"""A table parted by tabs, when the user names it so. Detection leaves such files to `csv`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

from ersm.readers.formats import csv


def read(file: InputFile, options: ReadOptions) -> ContextDraft | TextTable:
    return csv.read(file, replace(options, delimiter=options.delimiter or "\t"))


FORMAT = Format(read)
