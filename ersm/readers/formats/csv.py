"""Delimited text. Unless the user has said that it is a table, it may turn out to be baskets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

from ersm.readers.item_lists import read_words


def read(file: InputFile, options: ReadOptions) -> ContextDraft | TextTable:
    from ersm.readers.tables.basket_evidence import is_baskets, lacks_header, read_baskets
    from ersm.readers.tables.delimited import Delimited

    text = Delimited(file, options.delimiter)
    if not options.allows_baskets:
        return text.table(options.no_header)
    if not text.found:
        return text.table(False) if file.suffix in (".csv", ".tsv") else read_words(file)
    if is_baskets(text.preview) or (file.suffix in (".dat", ".basket", ".baskets") and lacks_header(text.preview)):
        return read_baskets(file, text.rows())
    return text.table(False)


FORMAT = Format(read, aliases=("table",))
