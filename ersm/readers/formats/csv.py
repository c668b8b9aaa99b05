"""Delimited text. Unless the user has said that it is a table, it may turn out to be baskets."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from ersm.core.errors import ErsmError, LimitError
from ersm.core.notes import Caveat
from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.tables.basket_evidence import (
    are_words_baskets,
    is_baskets,
    is_spaced_table,
    lacks_header,
    read_baskets,
)
from ersm.readers.tables.dialect import DelimitedText, has_columns
from ersm.readers.tables.headers import is_data, is_surely_header
from ersm.readers.tables.raw_rows import RawRow, cell_kind

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

from ersm.readers.item_lists import read_words

_BASKET_SUFFIXES = (".dat", ".basket", ".baskets")


def read(file: InputFile, options: ReadOptions) -> ContextDraft | TextTable:
    try:
        return _read_text(file, options)
    except ErsmError as error:
        is_claimed = file.suffix in (".csv", ".tsv") or options.delimiter or not options.allows_baskets
        is_plain_fault = (
            isinstance(error, LimitError) or "--format baskets" in str(error) or "\n" not in file.head.strip()
        )
        if is_claimed or is_plain_fault or has_columns(file.head):
            raise
        raise _no_columns(file) from error  # the true cause, of which a stray quote or comma is only a sign


def _no_columns(file: InputFile) -> ErsmError:
    return ErsmError(
        f"{file.name} is text with no columns, or with columns of fixed width: no comma, semicolon, tab or | parts its "
        "lines evenly. --delimiter names another mark, and --format csv takes each line for one value"
    )


def _read_text(file: InputFile, options: ReadOptions) -> ContextDraft | TextTable:
    text = DelimitedText(file, options)
    is_named_baskets = file.suffix in _BASKET_SUFFIXES
    if not text.delimiter and file.suffix not in (".csv", ".tsv"):
        return _read_undelimited(file, text, options)
    if (
        text.delimiter
        and options.allows_baskets
        and (is_baskets(text.preview) or (is_named_baskets and _is_headless(text.preview)))
    ):
        file.notes += text.notes
        return read_baskets(file, text.rows(), is_guess=not is_named_baskets)
    return _read_table(file, text, options)


def _is_headless(rows: list[RawRow]) -> bool:
    """Whether rows lack a header, and no item comes twice in most of them, as it would in a table of numbers."""
    return lacks_header(rows) and 2 * sum(len(set(row.filled)) < len(row.filled) for row in rows) <= len(rows)


def _read_undelimited(file: InputFile, text: DelimitedText, options: ReadOptions) -> ContextDraft | TextTable:
    """Words parted by spaces are baskets or a table, if there is a sign of either."""
    words = [RawRow(row.line, " ".join(row.cells).split()) for row in text.preview if row.filled]
    is_named_baskets = file.suffix in _BASKET_SUFFIXES
    if not words:
        return _read_table(file, text, options)
    if options.allows_baskets and are_words_baskets(words):
        return read_words(file, options.skip, is_guess=not is_named_baskets)
    with suppress(ErsmError):
        spaced = DelimitedText(file, replace(options, delimiter=" "))
        if (
            is_spaced_table(spaced.preview)
            and _has_clear_top(spaced.preview)
            and (not is_named_baskets or not _is_headless(words) or _has_decimals(words))
        ):
            file.notes.append(Caveat(f"{file.name}: taken for a table whose cells are parted by spaces"))
            text = spaced
    if text.delimiter is None and options.allows_baskets:
        if is_named_baskets:
            return read_words(file, options.skip, is_guess=False)
        if any(len(row.cells) > 1 for row in words):
            raise _no_columns(file)
    return _read_table(file, text, options)


def _has_clear_top(preview: list[RawRow]) -> bool:
    """Whether the first row is plainly a header or plainly data."""
    first, *rest = (row for row in preview if row.filled)
    return not re.search("[0-9]", "".join(first.cells)) or is_surely_header(first, rest) or is_data(first, rest)


def _has_decimals(rows: list[RawRow]) -> bool:
    return any("." in cell and cell_kind(cell) for cell in rows[-1].cells)


def _read_table(file: InputFile, text: DelimitedText, options: ReadOptions) -> TextTable:
    from ersm.readers.tables.delimited import read_table

    return read_table(text, options, file.notes)


FORMAT = Format(read, aliases=("table",))
