"""Parquet files."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, Any

from ersm.core.errors import ErsmError
from ersm.options import ReadOptions
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.unpacking import check_unzipped

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable


def open_parquet(source: Any) -> Any:
    """Opens a path or an Arrow file, so that text stays encoded and old timestamps keep their year."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pq.ParquetFile(source).schema_arrow
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    # As nanoseconds, INT96 timestamps after 2262 or before 1677 would overflow.
    return pq.ParquetFile(source, read_dictionary=texts, coerce_int96_timestamp_unit="us")


def read(file: InputFile, options: ReadOptions) -> TextTable:
    import pyarrow as pa

    try:
        parquet = open_parquet(pa.BufferReader(file.data))
        groups = map(parquet.metadata.row_group, range(parquet.metadata.num_row_groups))
        size = sum(max(group.total_byte_size, group.num_rows * group.num_columns) for group in groups)
        check_unzipped(file.name, size, len(file.data))
        return as_text(parquet.read(), parquet.schema, file.name, options)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ErsmError(f"{file.name} cannot be read as Parquet: {error}") from error


def as_text(table: Any, schema: Any, name: str, options: ReadOptions) -> TextTable:
    """The cells of an Arrow table that was read from a Parquet file with this schema."""
    from ersm.readers.tables.arrow import from_arrow

    return from_arrow(_with_intervals_as_text(table, schema), name, options)


def _with_intervals_as_text(table: Any, schema: Any) -> Any:
    """Arrow leaves Parquet's INTERVAL as twelve bytes: months, days and milliseconds."""
    from ersm.columns.strings import strings_of
    from ersm.readers.tables.arrow_text import interval_text

    def spelled(packed: bytes) -> str:
        months, days, milliseconds = struct.unpack("<3I", packed)
        return interval_text(months, days, milliseconds * 10**6)

    for column in schema:
        if column.converted_type == "INTERVAL" and (at := table.schema.get_field_index(column.path)) >= 0:
            texts = strings_of(spelled(packed) if packed else "" for packed in table[at].to_pylist())
            table = table.set_column(at, column.path, texts)
    return table


FORMAT = Format(read, lambda file: file.data.startswith(b"PAR1"), suffixes=(".parquet",))
