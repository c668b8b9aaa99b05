"""Arrow files and streams, which Feather files are too."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ersm.core.errors import ErsmError
from ersm.options import ReadOptions
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.unpacking import check_unzipped

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable


def recognizes(file: InputFile) -> bool:
    return file.data.startswith((b"ARROW1\0", b"FEA1\0", b"\xff\xff\xff\xff"))


def read(file: InputFile, options: ReadOptions) -> TextTable:
    import pyarrow as pa

    from ersm.readers.tables.arrow import from_arrow

    source = pa.BufferReader(file.data)
    try:
        if file.data.startswith(b"FEA1"):
            raise ErsmError(f"{file.name} is in Feather's first version, which ersm does not read; save it again")
        if file.data.startswith(b"ARROW1"):
            reader = pa.ipc.open_file(source)
            parts = map(reader.get_batch, range(reader.num_record_batches))
        else:
            parts = reader = pa.ipc.open_stream(source)
        batches, size = [], 0
        for batch in parts:
            batch.validate(full=True)  # Arrow trusts the offsets in a file, and would crash on wrong ones
            size += max(batch.nbytes, batch.num_rows)
            check_unzipped(file.name, size, len(file.data))
            batches.append(batch)
        return from_arrow(pa.Table.from_batches(batches, reader.schema), file.name, options)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise ErsmError(f"{file.name} cannot be read as Arrow: {error}") from error


FORMAT = Format(read, recognizes, suffixes=(".arrow", ".arrows", ".feather"), aliases=("feather", "ipc"))
