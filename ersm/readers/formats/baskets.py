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
    start = file.head[: 1 << 16]
    if not _NUMBERS_AND_SPACES.fullmatch(start) or " " not in start:
        return False
    rows = [line.split() for line in start.split("\n", 20)[:-1] if line.strip()]
    is_matrix = len(set(map(len, rows))) == 1 and 2 * sum(len(set(row)) < len(row) for row in rows) > len(rows)
    return not is_matrix


def read(file: InputFile, options: ReadOptions) -> ContextDraft:
    if not options.delimiter and not any(mark in file.utf8 for mark in b",;\t|"):
        return read_words(file, options.skip, is_guess=False)
    from ersm.readers.tables.basket_evidence import read_baskets
    from ersm.readers.tables.dialect import DelimitedText

    text = DelimitedText(file, options)
    if not text.delimiter:
        return read_words(file, options.skip, is_guess=False)
    file.notes += text.notes
    return read_baskets(file, text.rows(), is_guess=False)


FORMAT = Format(read, recognizes, aliases=("dat", "fimi", "basket"))
