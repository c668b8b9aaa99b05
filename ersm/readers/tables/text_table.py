"""A table of text cells, column by column. Every tabular format becomes one."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import count, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns.profile import Profile
from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.columns.strings import Strings, encoded, picked, strings_of, to_numpy
from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, narrowed
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.core.text import number_text
from ersm.model.names import require_column
from ersm.options import ReadOptions
from ersm.readers.tables.raw_rows import column_names

KEY_SEPARATOR = ", "  # between the cells of an id that takes several


@dataclass(frozen=True)
class Cells:
    codes: Array
    values: Strings  # distinct, trimmed and all in use; a null is the empty string
    is_list: bool = False
    order: tuple[str, ...] | None = None  # of ordered categories: their texts, lowest first

    @classmethod
    def of(cls, codes: Array, values: Strings, is_list: bool = False) -> Cells:
        recoded, values = encoded(pc.utf8_trim_whitespace(values))
        return cls(narrowed(recoded).take(codes), values, is_list)._without_unused()

    def _without_unused(self) -> Cells:
        is_used = np.bincount(self.codes, minlength=len(self.values)) > 0
        if is_used.all():
            return self
        codes = narrowed(np.cumsum(is_used) - is_used)[self.codes]
        return replace(self, codes=codes, values=picked(self.values, is_used))

    def texts(self) -> list[str]:
        """The cell of each row."""
        return list(picked(self.values, self.codes).to_pylist())

    def take(self, rows: Array) -> Cells:
        """Row -1 is blank."""
        blank = len(self.values)
        values = pa.concat_arrays([self.values, strings_of([""])])
        taken = Cells.of(narrowed(np.append(self.codes, blank)).take(rows), values, self.is_list)
        return replace(taken, order=self.order)


@dataclass(frozen=True)
class TextTable:
    name: str
    columns: dict[str, Cells]
    rows: int
    line_of: Callable[[int], int] | None = None
    has_header: bool = True
    may_use_decimal_comma: bool = False
    primary_key: tuple[str, ...] | None = None  # of a database table, where it may be empty
    text_columns: tuple[str, ...] = ()  # by their declared type, even where a cell looks like a number
    row_numbers: Array | None = None  # from 1, where --rows has left some out
    defaults: ReadOptions = field(default_factory=ReadOptions)  # what its format implies, unless the user says else

    @classmethod
    def of(cls, name: str, header: Sequence[str], cells: Sequence[Cells], **fields: Any) -> TextTable:
        check_width(name, len(header))
        names = column_names(header)
        for column, column_cells in zip(names, cells, strict=True):
            if to_numpy(pc.binary_length(column_cells.values)).max(initial=0) > limits.CELL_BYTES:
                raise LimitError(f"{name}: column {column!r} has a cell of more than {limits.CELL_BYTES:,} bytes")
        return cls(name, dict(zip(names, cells, strict=True)), len(cells[0].codes) if cells else 0, **fields)

    @classmethod
    def from_rows(cls, name: str, header: Sequence[str], rows: Iterable[Sequence[str]], **fields: Any) -> TextTable:
        """Each row has a cell for each name in the header."""
        encoders, remaining = [CellEncoder() for _ in header], iter(rows)
        while batch := list(islice(remaining, 1024)):
            report("reading")
            for encoder, column in zip(encoders, zip(*batch, strict=True), strict=True):
                encoder.add(column)
        return cls.of(name, header, [encoder.cells() for encoder in encoders], **fields)

    def where(self, row: int) -> str:
        return f"{self.name}, row {row + 1}" + (f" (line {self.line_of(row)})" if self.line_of else "")

    def column_name(self, text: str, role: str) -> str:
        return require_column(text, list(self.columns), f"{role} in {self.name}")

    def take(self, rows: Array) -> TextTable:
        line_of = self.line_of
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, rows=len(rows), line_of=line_of and (lambda row: line_of(rows[row])))

    def profiles(self) -> list[Profile]:
        return [
            Profile(
                name,
                cells.values,
                np.bincount(cells.codes, minlength=len(cells.values)),
                self.rows,
                is_list=cells.is_list,
                order=cells.order or (),
            )
            for name, cells in self.columns.items()
        ]


def check_width(name: str, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise LimitError(f"{name} has more than {limits.COLUMNS:,} columns")


def cell_text(value: object) -> str:
    """One spelling for a typed value, wherever it comes from."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return "" if value != value else number_text(value)
    if isinstance(value, Decimal):
        text = format(value, "f")  # `normalize` would round to 28 digits
        return text.rstrip("0").removesuffix(".") if "." in text else text
    if isinstance(value, datetime.timedelta):
        return duration_text(value // datetime.timedelta(microseconds=1) * 1000)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time() and not value.tzinfo:
        return str(value.date())
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return NATIVE_SEPARATOR.join(map(cell_text, value))
    return value.hex() if isinstance(value, bytes | bytearray | memoryview) else str(value)


def duration_text(nanoseconds: int) -> str:
    """Hours, minutes and seconds, such as `26:05:00` or `-0:00:01.5`."""
    seconds, fraction = divmod(abs(nanoseconds), 10**9)
    clock = f"{'-' if nanoseconds < 0 else ''}{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return f"{clock}.{fraction:09}".rstrip("0") if fraction else clock


class CellEncoder:
    """Collects a column of hashable Python values, a batch at a time."""

    def __init__(self) -> None:
        self._codes: dict[object, int] = defaultdict(count().__next__)
        self._batches = [NOTHING.astype(np.uint8)]

    def add(self, values: Iterable[object]) -> CellEncoder:
        self._batches.append(narrowed(np.fromiter(map(self._codes.__getitem__, values), np.uint32)))
        return self

    def cells(self, is_list: bool = False) -> Cells:
        return Cells.of(np.concatenate(self._batches), strings_of(map(cell_text, self._codes)), is_list)
