"""Parquet files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ersm.core.errors import ErsmError
from ersm.options import ReadOptions
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.unpacking import check_unzipped

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable


def read(file: InputFile, options: ReadOptions) -> TextTable:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from ersm.readers.tables.arrow import from_arrow

    try:
        parquet = pq.ParquetFile(pa.BufferReader(file.data))
        groups = map(parquet.metadata.row_group, range(parquet.metadata.num_row_groups))
        size = sum(max(group.total_byte_size, group.num_rows * group.num_columns) for group in groups)
        check_unzipped(file.name, size, len(file.data))
        texts = [field.name for field in parquet.schema_arrow if field.type in (pa.string(), pa.large_string())]
        table = pq.ParquetFile(pa.BufferReader(file.data), read_dictionary=texts).read()
        return from_arrow(table, file.name, options)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ErsmError(f"{file.name} cannot be read as Parquet: {error}") from error


FORMAT = Format(read, lambda file: file.data.startswith(b"PAR1"), suffixes=(".parquet",))
