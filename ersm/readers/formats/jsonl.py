"""JSON Lines: an object, or a list of items, on each line."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

_START = re.compile(r"\s*(?:\{[^\n]*\}[ \t]*\n\s*\{|\[(?:\"[^\n]*|[0-9, ]*)\][ \t]*\n\s*\[)")


def read(file: InputFile, options: ReadOptions) -> ContextDraft | TextTable:
    from ersm.readers.formats.native import read_document
    from ersm.readers.tables.records import json_lines, read_records

    lines = json_lines(file.text, file.name)
    if file.head.lstrip().startswith("["):
        return read_document(list(lines), file.name, file.notes)
    return read_records(lines, file.name)


FORMAT = Format(read, lambda file: bool(_START.match(file.head)), suffixes=(".jsonl", ".ndjson"), aliases=("ndjson",))
