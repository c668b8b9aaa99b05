"""The first rows of a table, at once however large its file is, to show while the rest is read."""

import os
from pathlib import Path
from typing import NamedTuple

from ersm.core.errors import ErsmError
from ersm.core.signature import database_kind, file_head
from ersm.options import FilePath, ReadOptions
from ersm.readers.formats import detect_format
from ersm.readers.input_file import read_start
from ersm.readers.tables.basket_evidence import is_baskets
from ersm.readers.tables.dialect import DelimitedText
from ersm.readers.tables.layout import find_layout
from ersm.readers.tables.raw_rows import column_names


class FirstRows(NamedTuple):
    """Cells as they are written, under their columns' names."""

    columns: list[str]
    rows: list[list[str]]


def first_rows(path: FilePath, options: ReadOptions, limit: int) -> FirstRows | None:
    """Up to `limit` rows of a delimited or Parquet file. None for anything else, and where reading would fail."""
    path = Path(path).expanduser()
    if not os.path.isfile(path) or database_kind(path) or options.rows:
        return None
    try:
        if file_head(path).startswith(b"PAR1"):
            return _of_parquet(path, limit)
        return _of_text(path, options, limit)
    except (ErsmError, OSError):  # the full reading names the cause
        return None


def _of_text(path: Path, options: ReadOptions, limit: int) -> FirstRows | None:
    file = read_start(path, options.encoding)
    if (options.format or detect_format(file)) not in ("csv", "tsv"):
        return None
    text = DelimitedText(file, options)
    if not text.delimiter or (options.allows_baskets and is_baskets(text.preview)):
        return None
    layout = find_layout(text.preview, text.name, options)
    rows = [row.stripped for row in layout.sample if len(row.cells) == layout.width]
    return FirstRows(column_names(layout.names), rows[:limit])


def _of_parquet(path: Path, limit: int) -> FirstRows | None:
    import pyarrow as pa

    from ersm.columns.rule import NATIVE_SEPARATOR
    from ersm.readers.formats.parquet import open_parquet
    from ersm.readers.tables.arrow import from_arrow

    try:
        batch = next(open_parquet(path).iter_batches(limit), None)
        if batch is None:
            return None
        table = from_arrow(pa.table(batch), str(path), ReadOptions())
    except pa.ArrowException:
        return None
    columns = [cells.texts() for cells in table.columns.values()]
    return FirstRows(
        list(table.columns),
        [[cell.replace(NATIVE_SEPARATOR, ", ") for cell in row] for row in zip(*columns, strict=True)],
    )
