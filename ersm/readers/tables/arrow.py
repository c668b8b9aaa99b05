"""Typed columns as text cells: Arrow tables, and pandas and Polars frames."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.columns.strings import strings_of, to_numpy
from ersm.core.arrays import Array, integers, offsets
from ersm.core.errors import ErsmError
from ersm.options import ReadOptions
from ersm.readers.tables.text_table import CellEncoder, Cells, TextTable, cell_text

FRAME = "the data frame"


def read_frame(frame: Any, options: ReadOptions) -> TextTable:
    if hasattr(frame, "to_frame"):
        frame = frame.to_frame()
    if not hasattr(frame, "reset_index"):
        try:
            return from_arrow(pa.table(frame), FRAME, options)
        except pa.ArrowException as error:
            raise ErsmError(f"cannot read this {type(frame).__name__} as a table: {error}") from error
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    names, cells = [], []
    for name, series in frame.items():
        names.append(str(name))
        try:
            cells.append(arrow_cells(pa.chunked_array([pa.array(series)]), _zone(options, names[-1])))
        except (pa.ArrowException, OverflowError, TypeError):  # Python objects of several types
            texts = ("" if is_null else cell_text(value) for value, is_null in zip(series, series.isna(), strict=True))
            cells.append(CellEncoder().add(texts).cells())
    return TextTable.of(FRAME, names, cells)


def _zone(options: ReadOptions, column: str) -> str:
    return str(options.columns.get(column, {}).get("zone", "UTC"))


def from_arrow(table: Any, name: str, options: ReadOptions) -> TextTable:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    names = table.column_names
    return TextTable.of(name, names, all_cells(table, [_zone(options, column) for column in names]))


def all_cells(table: Any, zones: Iterable[str]) -> list[Cells]:
    with ThreadPoolExecutor(min(8, pa.cpu_count()) if table.num_rows > 10_000 else 1) as pool:
        return list(pool.map(arrow_cells, table.columns, zones))


def arrow_cells(column: Any, zone: str = "UTC") -> Cells:
    kind = column.type
    if pa.types.is_dictionary(kind) and column.num_chunks:
        parts = [chunk.dictionary for chunk in column.chunks]
        firsts = offsets(integers(map(len, parts)))
        entries = (_positions(chunk.indices, first) for chunk, first in zip(column.chunks, firsts, strict=False))
        categories = arrow_cells(pa.chunked_array(parts), zone)
        if kind.ordered:
            categories = replace(categories, order=tuple(categories.values.to_pylist()))
        return categories.take(np.concatenate(list(entries)))
    is_list = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    try:
        if is_list and not any(chunk.values.null_count for chunk in column.chunks):
            column = pc.binary_join(column.cast(pa.large_list(pa.large_string())), strings_of([NATIVE_SEPARATOR])[0])
        coded = pc.dictionary_encode(column.cast(_plain(column.type)), null_encoding="encode")
        values = _as_text(coded.chunks[-1].dictionary, zone) if coded.num_chunks else strings_of([])
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return CellEncoder().add(map(cell_text, column.to_pylist())).cells(is_list)
    codes = np.concatenate([np.empty(0, np.int32), *(to_numpy(chunk.indices) for chunk in coded.chunks)])
    return Cells.of(codes, values, is_list)


def _positions(indices: Any, first: int) -> Array:
    """-1 for a null."""
    if not indices.null_count:
        return to_numpy(indices) + np.int64(first)
    positions = np.full(len(indices), -1)
    positions[to_numpy(indices.is_valid())] = _positions(indices.drop_null(), first)
    return positions


def _plain(kind: Any) -> Any:
    return pa.large_string() if pa.types.is_string_view(kind) or pa.types.is_null(kind) else kind


def _as_text(values: Any, zone: str) -> Any:
    kind = values.type
    if pa.types.is_timestamp(kind) and kind.tz:
        values = pc.local_timestamp(values.cast(pa.timestamp(kind.unit, zone)))
    texts = values.cast(pa.large_string())
    if pa.types.is_timestamp(kind):
        texts = pc.replace_substring_regex(texts, r"(?: 00:00:00)?(?:\.0+)?$", "")
    elif pa.types.is_floating(kind):
        texts = pc.replace_substring(texts, "nan", "")
    return pc.coalesce(texts, strings_of([""])[0]) if texts.null_count else texts
