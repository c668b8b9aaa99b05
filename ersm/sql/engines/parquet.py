"""Parquet files, through a DuckDB of our own that keeps to a memory limit."""

import glob
import os
import threading
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.core.scratch import Scratch
from ersm.readers.table_files import BLANK_PARTITION
from ersm.sql.address import Address
from ersm.sql.engines.duckdb import NO_EXTENSIONS, DuckDB
from ersm.sql.field import Field

VIEW, POSITION = "ersm_table", "ersm_position"
RESERVED_NAMES = ("file_row_number", "ersm_file", POSITION)
_MOST_THREADS = 8  # each needs its share of the memory limit


class ParquetFiles(DuckDB):
    """Shows the files as the one view `VIEW`, whose column `POSITION` numbers the rows from 1."""

    has_costly_scans = True
    cells_in_memory = 2_000_000

    def __init__(self, name: str, scratch: Scratch) -> None:
        super().__init__(Address("duckdb", "", name))
        self._scratch, self._lock = scratch, threading.Lock()
        self._database: Any = None

    @property
    def most_merged_cells(self) -> int:
        return limits.ON_DISK_MERGED_CELLS

    def show(self, paths: Sequence[str], rows: Sequence[int], columns: Sequence[str], keys: Sequence[str] = ()) -> None:
        """Makes the view: `columns` of these files, which have so many `rows` each, and their partitions' `keys`."""
        import duckdb

        config: dict[str, Any] = NO_EXTENSIONS | {
            "memory_limit": f"{limits.DUCKDB_BYTES}B",
            "threads": min(_MOST_THREADS, os.cpu_count() or 1),
            "temp_directory": str(self._scratch.path / "spill"),
            "enable_external_file_cache": False,
            "allocator_flush_threshold": "16MB",
        }
        patterns = ", ".join(self.string(glob.escape(path)) for path in paths)
        hive = f"hive_partitioning = {bool(keys)}, hive_types_autocast = false"
        files = (
            f"READ_PARQUET([{patterns}], filename = 'ersm_file', file_row_number = true, union_by_name = true, {hive})"
        )
        first = "1"
        if len(paths) > 1:
            firsts = list(accumulate(rows[:-1], initial=1))
            first = f"{firsts}[LIST_POSITION([{', '.join(map(self.string, paths))}], ersm_file)]"
        # Only recent versions of DuckDB know Hive's name for a missing cell.
        partitions = (f"NULLIF({key}, '{BLANK_PARTITION}') AS {key}" for key in map(self.name, keys))
        selected = ", ".join([*map(self.name, columns), *partitions, f"file_row_number + {first} AS {POSITION}"])
        self._database = duckdb.connect(config=config)
        try:
            self._database.execute(
                f"SET parquet_metadata_cache = true; CREATE VIEW {VIEW} AS SELECT {selected} FROM {files}"
            )
        except duckdb.Error as error:
            raise ErsmError(f"{self.address.location} cannot be read as Parquet: {self.cause(str(error))}") from error

    def _open(self) -> tuple[Any, bool]:
        with self._lock:
            if self._database is None:
                raise ErsmError(f"{self.address.location} was closed; open it again")
            return self._database.cursor(), False

    def release(self) -> None:
        with self._lock:
            if self._database is not None:
                self._database.close()
            self._database = None
        self._scratch.remove()

    def field(self, column: str, declared: str, zone: str) -> Field:
        """Parquet has no collations. A bare column lets DuckDB skip row groups and partitions."""
        return Field("text", column) if declared == "VARCHAR" else super().field(column, declared, zone)

    def one_row_in(self, count: int) -> str | None:
        return f"HASH(t.{POSITION}) % {count} = 0"
