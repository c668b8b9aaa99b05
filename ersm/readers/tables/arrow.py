"""Typed columns as text cells: Arrow tables, and pandas and Polars frames."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.columns.strings import picked, strings_of, to_numpy
from ersm.core.arrays import Array, integers, narrowed, offsets
from ersm.core.errors import ErsmError
from ersm.core.progress import report
from ersm.options import ReadOptions
from ersm.readers.tables.arrow_text import as_text, with_pandas_types_as_text
from ersm.readers.tables.text_table import CellEncoder, Cells, TextTable, cell_text

FRAME = "the data frame"
_MOST_MAP_KEYS = 200  # a map with more is one column of `key: value` lists


def read_frame(frame: Any, options: ReadOptions) -> TextTable:
    """A pandas frame or series, or anything that Arrow can make a table of."""
    if hasattr(frame, "to_frame"):
        frame = frame.to_frame()
    if not hasattr(frame, "reset_index"):
        try:
            return from_arrow(pa.table(frame), FRAME, options)
        except (pa.ArrowException, TypeError) as error:
            raise ErsmError(f"cannot read this {type(frame).__name__} as a table: {error}") from error
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    names, columns = [], []
    for name, series in frame.items():
        names.append(" - ".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name))
        try:
            columns.append(pa.array(series))
        except (pa.ArrowException, OverflowError, TypeError):  # Python objects of several types
            texts = ("" if is_null else cell_text(value) for value, is_null in zip(series, series.isna(), strict=True))
            columns.append(strings_of(texts))
    return from_arrow(pa.Table.from_arrays(columns, names), FRAME, options)


def from_arrow(table: Any, name: str, options: ReadOptions) -> TextTable:
    """Nested columns become several, named like `address.city`, as they do in JSON."""
    names, columns = [], []
    for field, column in zip(table.schema, table.columns, strict=True):
        top_name = "index" if field.name == "__index_level_0__" else field.name
        for flat_name, flat in _flattened(top_name, with_pandas_types_as_text(column, field.metadata)):
            names.append(flat_name)
            columns.append(flat)
    zones = [str(options.columns.get(column, {}).get("zone", "UTC")) for column in names]
    return TextTable.of(name, names, all_cells(columns, zones))


def _is_list(kind: Any) -> bool:
    tests = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(test(kind) for test in (*tests, pa.types.is_list_view, pa.types.is_large_list_view))


def _flattened(name: str, column: Any) -> Iterator[tuple[str, Any]]:
    """Columns of plain values, or of lists of them."""
    kind = column.type
    if pa.types.is_struct(kind):
        for field, child in zip(kind, column.flatten(), strict=True):
            yield from _flattened(f"{name}.{field.name}", child)
    elif pa.types.is_map(kind):
        yield from _flattened_map(name, column)
    elif _is_list(kind) and pa.types.is_nested(kind.value_type):
        starts, members = _members(column)
        for flat_name, flat in _flattened(name, members):
            if _is_list(flat.type):
                inner_starts, inner = _members(flat)
                yield flat_name, _lists(inner_starts[starts], inner)
            else:
                yield flat_name, _lists(starts, flat)
    else:
        yield name, column


def _flattened_map(name: str, column: Any) -> Iterator[tuple[str, Any]]:
    kind = column.type
    starts, entries = _members(column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    keys, values = entries.flatten()
    distinct = pc.unique(keys)
    if len(distinct) <= _MOST_MAP_KEYS:
        for key in distinct:
            yield from _flattened(f"{name}.{cell_text(key.as_py())}", pc.map_lookup(column, key, "last"))
    else:
        texts = (arrow_cells(part).texts() for part in (keys, values))
        yield name, _lists(starts, pa.chunked_array([strings_of(map("{}: {}".format, *texts))]))


def _members(lists: Any) -> tuple[Array, Any]:
    """Where each list starts among all the members, and those."""
    lengths = pc.list_value_length(lists).combine_chunks()
    return offsets(np.maximum(_with_nulls_below_zero(lengths, 0), 0)), pc.list_flatten(lists)


def _lists(starts: Array, members: Any) -> Any:
    starts = pa.Array.from_buffers(pa.int64(), len(starts), [None, pa.py_buffer(np.ascontiguousarray(starts))])
    return pa.chunked_array([pa.LargeListArray.from_arrays(starts, members.combine_chunks())])


def all_cells(columns: list[Any], zones: Iterable[str]) -> list[Cells]:
    """Encodes Arrow columns, several at a time where they are long."""
    pool = ThreadPoolExecutor(min(8, pa.cpu_count()))
    apply = pool.map if columns and len(columns[0]) > 5_000 else map
    encoded: list[Cells] = []
    try:
        for cells in apply(arrow_cells, columns, zones):
            encoded.append(cells)
            report("reading columns", len(encoded) / len(columns))
    finally:
        pool.shutdown(cancel_futures=True)
    return encoded


def arrow_cells(column: Any, zone: str = "UTC") -> Cells:
    """A chunked array as cells. Zoned timestamps are given in `zone`."""
    kind = column.type
    if pa.types.is_dictionary(kind) and column.num_chunks:
        parts = [chunk.dictionary for chunk in column.chunks]
        firsts = offsets(integers(map(len, parts)))
        chunks = zip(column.chunks, firsts, strict=False)
        entries = [_with_nulls_below_zero(chunk.indices, first) for chunk, first in chunks]
        categories = arrow_cells(with_pandas_types_as_text(pa.chunked_array(parts), None), zone)
        if kind.ordered:
            categories = replace(categories, order=tuple(categories.values.to_pylist()))
        return categories.take(np.concatenate(entries))
    if _is_list(kind) and column.num_chunks:
        starts, members = _members(column)
        cells = arrow_cells(members, zone)
        lists = _lists(starts, pa.chunked_array([picked(cells.values, cells.codes)]))
        return replace(arrow_cells(pc.binary_join(lists, strings_of([NATIVE_SEPARATOR])[0])), is_list=True)
    try:
        is_plain = not (pa.types.is_string_view(kind) or pa.types.is_null(kind))
        coded = pc.dictionary_encode(column if is_plain else column.cast(pa.large_string()), null_encoding="encode")
        values = as_text(coded.chunks[-1].dictionary, zone) if coded.num_chunks else strings_of([])
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return CellEncoder().add(map(cell_text, column.to_pylist())).cells()
    codes = np.concatenate([np.empty(0, np.int32), *(to_numpy(chunk.indices) for chunk in coded.chunks)])
    if pa.types.is_string(kind) and not column.null_count and pc.utf8_trim_whitespace(values).equals(values):
        return Cells(narrowed(codes), values)  # distinct, trimmed and all in use already
    return Cells.of(codes, values)


def _with_nulls_below_zero(numbers: Any, added: int) -> Array:
    """Arrow integers plus `added`, with -1 for a null."""
    if not numbers.null_count:
        return to_numpy(numbers).astype(np.int64) + added
    found = np.full(len(numbers), -1)
    found[to_numpy(numbers.is_valid())] = _with_nulls_below_zero(numbers.drop_null(), added)
    return found
