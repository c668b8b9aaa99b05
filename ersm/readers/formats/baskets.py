"""Baskets: a resource on each line, with its items parted by spaces (FIMI) or by a delimiter."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    pass

from ersm.readers.item_lists import read_words

_NUMBERS_AND_SPACES = re.compile(r"[0-9 \n]+")


def recognizes(file: InputFile) -> bool:
    """Only FIMI files. The `csv` format tells other baskets from a table."""
    return bool(_NUMBERS_AND_SPACES.fullmatch(file.head)) and " " in file.head


def read(file: InputFile, options: ReadOptions) -> ContextDraft:
    if not options.delimiter and not any(mark in file.utf8 for mark in b",;\t|"):
        return read_words(file)
    from ersm.readers.tables.basket_evidence import read_baskets
    from ersm.readers.tables.delimited import Delimited

    text = Delimited(file, options.delimiter)
    return read_baskets(file, text.rows()) if text.found else read_words(file)


FORMAT = Format(read, recognizes, aliases=("dat", "fimi", "basket"))
