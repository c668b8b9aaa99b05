"""Reads a table of any size a piece at a time, each with the reader that a small file gets."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa

from ersm.columns.strings import strings_of
from ersm.core import limits
from ersm.core.arrays import integers, narrowed, offsets
from ersm.core.errors import ErsmError, describe
from ersm.core.progress import report, reporting_to
from ersm.options import ReadOptions
from ersm.readers import unpacking
from ersm.readers.formats import parquet
from ersm.readers.input_file import InputFile, read_start
from ersm.readers.table_files import TableFiles
from ersm.readers.tables.delimited import read_table
from ersm.readers.tables.dialect import DelimitedText
from ersm.readers.tables.layout import find_layout
from ersm.readers.tables.text_table import Cells, TextTable

_PIECE_BYTES = 16 << 20
_PIECE_CELLS = 4_000_000
_TOP_BYTES = 1 << 19  # holds all the rows by which the layout is judged
_LINE_NUMBER = re.compile(r"(?<=\bline )[0-9]+")


def header_of(path: Path, options: ReadOptions) -> list[str]:
    """The names in a delimited file's header. They are blank where it has no header."""
    text = DelimitedText(read_start(path, options.encoding), _with_delimiter(options))
    return [name.strip() for name in find_layout(text.preview, text.name, options).names]


def read_pieces(files: TableFiles, options: ReadOptions, notes: list[str]) -> Iterator[TextTable]:
    """The rows of all files in order, with a column for each key of their partitions."""
    firsts = offsets(integers(path.stat().st_size for path in files.paths))
    for path, partition, first in zip(files.paths, files.partitions, firsts, strict=False):
        name = str(path) if files.root else files.name
        try:
            with path.open("rb") as file:
                read = _parquet_pieces if files.is_parquet else _text_pieces
                pieces = read(file, name, options, notes)
                while True:
                    done = (first + file.tell()) / firsts[-1]
                    with reporting_to(lambda *_: None):  # each piece would count from nothing to all
                        piece = next(pieces, None)
                    report("reading", float(done))
                    if piece is None:
                        break
                    given = {key: _filled(piece.rows, value) for key, value in partition.items()}
                    yield replace(piece, columns=piece.columns | given | piece.columns)
        except unpacking.DAMAGE as error:
            raise ErsmError(f"{name} cannot be read: {describe(error)}") from error


def joined(name: str, pieces: Iterable[TextTable]) -> TextTable:
    """One table of the pieces' rows. Where a piece lacks a column, its cells are blank."""
    tables = list(pieces)
    columns = {}
    for column in dict.fromkeys(column for table in tables for column in table.columns):
        parts = [table.columns.get(column) or _filled(table.rows, "") for table in tables]
        firsts = offsets(integers(len(part.values) for part in parts))
        codes = np.concatenate([narrowed(part.codes + first) for part, first in zip(parts, firsts, strict=False)])
        cells = Cells.of(codes, pa.concat_arrays([part.values for part in parts]), any(part.is_list for part in parts))
        columns[column] = replace(cells, order=joined_order(parts))
    return replace(tables[0], name=name, columns=columns, rows=sum(table.rows for table in tables), line_of=None)


def joined_order(parts: Iterable[Cells]) -> tuple[str, ...] | None:
    return tuple(dict.fromkeys(text for part in parts for text in part.order or ())) or None


def _filled(rows: int, text: str) -> Cells:
    return Cells.of(np.zeros(rows, np.uint8), strings_of([text]))


def _parquet_pieces(file: IO[bytes], name: str, options: ReadOptions, notes: list[str]) -> Iterator[TextTable]:
    opened = parquet.open_parquet(file)
    if not opened.metadata.num_rows:
        yield parquet.as_text(opened.read(), opened.schema, name, options)
    for group in range(opened.num_row_groups):  # read all together, they would pile up in memory
        for batch in opened.iter_batches(_PIECE_CELLS // max(1, opened.metadata.num_columns), [group]):
            yield parquet.as_text(pa.Table.from_batches([batch]), opened.schema, name, options)


def _with_delimiter(options: ReadOptions) -> ReadOptions:
    return replace(options, delimiter=options.delimiter or "\t") if options.format == "tsv" else options


def _text_pieces(file: io.BufferedReader, name: str, options: ReadOptions, notes: list[str]) -> Iterator[TextTable]:
    """Each piece is read below the first lines of the file, to get the same layout, and is then cut from them."""
    start = read_start(Path(file.name), options.encoding)
    compression = unpacking.compression_of(file.peek(16))
    encoding = options.encoding or ("utf-16" if start.data[:2] in (b"\xff\xfe", b"\xfe\xff") else None)
    try:  # Latin-1 hands on the bytes as they are, for the reader to decode
        stream = io.TextIOWrapper(compression.open(file) if compression else file, encoding or "latin-1")
    except LookupError as error:
        raise ErsmError(f"{name} cannot be read as {encoding}: {error}") from error

    def read(text: str, is_last: bool, lines_left_out: int = 0) -> TextTable:
        def renumbered(message: str) -> str:
            return _LINE_NUMBER.sub(
                lambda n: str(int(n[0]) + (lines_left_out if int(n[0]) > top_lines else 0)), message
            )

        piece = InputFile(name, start.suffix, text.encode("utf-8" if encoding else "latin-1"), encoding and "utf-8", [])
        piece_options = _with_delimiter(options if is_last else replace(options, skip_footer=0))
        try:
            table = read_table(DelimitedText(piece, piece_options), piece_options, piece.notes)
        except ErsmError as error:
            raise type(error)(renumbered(str(error))) from error
        for note in (type(note)(renumbered(note)) for note in piece.notes):
            if not any(note[: len(name) + 24] == old[: len(name) + 24] for old in notes[-20:] if lines_left_out):
                notes.append(note)
        return table

    top, unpacked = _whole_rows(stream, _TOP_BYTES), 0
    body, top_lines, top_rows, lines_left_out = _whole_rows(stream, _PIECE_BYTES), top.count("\n"), 0, 0
    while True:
        following = _whole_rows(stream, _PIECE_BYTES)
        if len(following) < _TOP_BYTES:  # so that a footer is never cut from the table above it
            body, following = body + following, ""
        table = read(top + body, not following, lines_left_out)
        yield table.take(np.arange(top_rows, table.rows)) if top_rows else table
        if not following:
            stream.detach()
            return
        unpacked += len(body)
        unpacking.check_unzipped(name, unpacked, file.tell())
        lines_left_out += body.count("\n")
        top_rows, body = top_rows or read(top, False, lines_left_out).rows, following


def _whole_rows(stream: IO[str], size: int) -> str:
    """About `size` characters, up to the end of a line that is not inside quotes."""
    parts = [stream.read(size) + stream.readline()]
    quotes, added = parts[0].count('"'), 0
    # A quote that no other follows within the longest cell is a stray, such as an inch mark.
    while quotes % 2 and added < limits.CELL_BYTES and (line := stream.readline()):
        parts.append(line)
        quotes, added = quotes + line.count('"'), added + len(line)
    return "".join(parts)
