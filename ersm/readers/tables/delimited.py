"""CSV and its kin. Arrow reads a regular file; Python's csv module reads, or names the line of, any other."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, repeat

import pyarrow as pa
import pyarrow.csv

from ersm.columns.strings import matching
from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.readers.input_file import InputFile
from ersm.readers.tables import layout
from ersm.readers.tables.arrow import all_cells
from ersm.readers.tables.layout import PREVIEW_ROWS, RawRow
from ersm.readers.tables.text_table import TextTable, check_width

_DELIMITERS = "\t;,|"
_HINT = re.compile(rb'"?sep=(.)"?[^\n]*\n')  # as Excel writes and reads


class Delimited:
    def __init__(self, file: InputFile, delimiter: str | None) -> None:
        self._name, self._notes, self._data = file.name, file.notes, file.utf8
        if hint := _HINT.match(self._data):
            self._data, delimiter = self._data[hint.end() - 1 :], delimiter or hint[1].decode(errors="ignore")
        csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_BYTES))
        self.found = delimiter or self._sniff(file.suffix)
        self._delimiter = self.found or ("\t" if file.suffix == ".tsv" else ",")
        self._quoting: int = csv.QUOTE_MINIMAL
        if self._delimiter == "\t" and b'"' in self._data:
            try:
                all(self.rows())
            except ErsmError:  # a tab-separated file often has no quoting at all
                self._quoting = csv.QUOTE_NONE
        self.preview = list(islice(self.rows(), PREVIEW_ROWS))

    def _sniff(self, suffix: str) -> str | None:
        """The delimiter that gives most rows one width."""
        lines = self._data[: 1 << 17].decode(errors="ignore").split("\n")[:200]
        scores = {}
        for delimiter in _DELIMITERS:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
            rows = [RawRow(0, cells) for cells in reader if "".join(cells).strip()]
            width = layout.usual_width(rows)
            is_listed = delimiter in ";|" and suffix == ".csv" and self._is_one_column(rows)
            has_stray_quotes = any(cell.count('"') == 1 for row in rows[:-1] for cell in row.cells) and delimiter == ","
            if any(row.reach > 1 for row in rows) and not is_listed and not (has_stray_quotes and scores):
                scores[delimiter] = sum(len(row.cells) == width for row in rows) + sum(len(r.cells) > 1 for r in rows)
        return max(scores, key=scores.__getitem__, default=None)

    @staticmethod
    def _is_one_column(rows: list[RawRow]) -> bool:
        """A lone header over cells that hold lists of several lengths."""
        if not rows or len(rows[0].cells) > 1 or " " in rows[0].cells[0]:
            return False
        is_item = any(rows[0].cells[0] in row.cells for row in rows[1:])
        return not is_item and len({len(row.cells) for row in rows[1:]}) > 1

    def rows(self, data: bytes | None = None, first_line: int = 1) -> Iterator[RawRow]:
        lines = io.TextIOWrapper(io.BytesIO(self._data if data is None else data), encoding="utf-8", newline="")
        reader = csv.reader(
            (line.rstrip(" \n") + "\n" if line.endswith('" \n') else line for line in lines),
            delimiter=self._delimiter,
            quoting=self._quoting,  # type: ignore[arg-type]
            skipinitialspace=True,
            strict=data is None,
        )
        line = first_line
        try:
            for cells in reader:
                yield RawRow(line, cells)
                line = first_line + reader.line_num
        except csv.Error as error:
            is_long = "field limit" in str(error)
            cause = f"a cell of more than {limits.CELL_BYTES:,} bytes, or " if is_long else ""
            raise ErsmError(
                f"{self._name}, line {line}: {cause}a quote that is not closed where the cell ends"
            ) from error

    def table(self, no_header: bool) -> TextTable:
        notes: list[str] = []
        table = self._regular_table(no_header, notes)
        if table is None:
            table = layout.table_from_rows(list(self.rows()), self._name, no_header, notes)
        self._notes += notes
        return replace(table, may_use_decimal_comma=self._delimiter == ";")

    def _regular_table(self, no_header: bool, notes: list[str]) -> TextTable | None:
        data = self._data
        if (
            self._delimiter == " "
            or len(self.preview) < PREVIEW_ROWS
            or (b'"' in data and f'{self._delimiter} "'.encode() in data)
        ):
            return None
        found = layout.find_layout(self.preview, self._name, no_header)
        check_width(self._name, found.width)
        body_line = next((row.line for row in self.preview if row.line >= found.body_line), found.body_line)
        start, end = self._after_lines(0, body_line - 1), len(data)
        tail = end
        for _ in range(20):
            tail = data.rfind(b"\n", 0, tail - 1) + 1
        tail_line = data.count(b"\n", 0, tail) + 1
        if below := layout.footers(list(self.rows(data[tail:], tail_line)), found.width):
            end = self._after_lines(tail, below[0].line - tail_line)

        names = [str(position) for position in range(found.width)]
        try:
            arrow = pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)[start:end]),
                pyarrow.csv.ReadOptions(column_names=names),
                pyarrow.csv.ParseOptions(
                    delimiter=self._delimiter,
                    quote_char='"' if self._quoting == csv.QUOTE_MINIMAL else False,
                    newlines_in_values=b'"' in data,
                    invalid_row_handler=lambda row: "error" if row.text.strip(self._delimiter + " \t") else "skip",
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        cells = all_cells(arrow, repeat("UTC"))
        if b'"' in data and any(matching(own.values, "\n").any() for own in cells):
            all(self.rows())  # Arrow lets an unclosed quote swallow rows

        def line_of(row: int) -> int:
            lines = (own.line for own in self.rows() if own.line >= body_line and len(own.cells) == found.width)
            return next(islice(lines, row, None))

        table = replace(layout.assemble(self._name, found, cells, below, notes), line_of=line_of)
        return layout.without_stray_rows(table, found, notes)

    def _after_lines(self, start: int, count: int) -> int:
        for _ in range(count):
            start = self._data.index(b"\n", start) + 1
        return start
