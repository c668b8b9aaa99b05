"""The files that make up one table: a CSV or Parquet file, a glob, or a folder with Hive partitions.

This loads on every open, so it imports no parser until it has found such files.
"""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.core.progress import report
from ersm.core.signature import database_kind, file_head
from ersm.core.text import natural_key
from ersm.options import ReadOptions

_TEXT_NAME = re.compile(r"(?i)\.[ct]sv(\.(gz|bz2|xz|zst))?$")
_PARQUET_NAME = re.compile(r"(?i)\.(parquet|parq|pq)$")
BLANK_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_USUAL_PACKING = 5  # times smaller than the text


@dataclass(frozen=True)
class TableFiles:
    """Files whose rows follow each other."""

    name: str  # as the user gave it
    paths: list[Path]
    is_parquet: bool
    root: Path | None = None  # of a glob or a folder

    @cached_property
    def partitions(self) -> list[dict[str, str]]:
        """For each file, the cells that its folders give, such as `year=2024`."""
        return [dict(_partition_cells(path.relative_to(self.root))) if self.root else {} for path in self.paths]

    @cached_property
    def footers(self) -> list[Any]:
        """The metadata of each Parquet file."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        found = []
        for done, path in enumerate(self.paths):
            report("reading", done / len(self.paths))
            try:
                found.append(pq.read_metadata(path))
            except (pa.ArrowException, OSError, UnicodeError) as error:
                raise ErsmError(f"{path if self.root else self.name} cannot be read as Parquet: {error}") from error
        return found

    @property
    def is_large(self) -> bool:
        """Whether it is past the size that is read into memory."""
        if self.is_parquet:
            return sum(each.num_rows * each.num_columns for each in self.footers) > limits.PARQUET_CELLS_IN_MEMORY
        is_packed = (path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst") for path in self.paths)
        sizes = zip((path.stat().st_size for path in self.paths), is_packed, strict=True)
        return sum(size * _USUAL_PACKING if packed else size for size, packed in sizes) > limits.TEXT_BYTES_IN_MEMORY


def find_table_files(source: object, options: ReadOptions) -> TableFiles | None:
    """None for any other source, such as a folder of unlike files. A glob that makes no table is refused."""
    if not isinstance(source, str | os.PathLike) or options.format not in (None, "csv", "tsv", "parquet"):
        return None
    if options.sheet is not None or options.member is not None or options.table is not None:
        return None  # the readers say what is wrong with that
    name, path = os.fspath(source), Path(source).expanduser()
    if path.is_file():
        if file_head(path).startswith(b"PAR1"):
            is_parquet = options.format in (None, "parquet") and not _counts_lines(options)
            return TableFiles(name, [path], True) if is_parquet else None
        is_text = _TEXT_NAME.search(path.name) or options.format in ("csv", "tsv")
        return TableFiles(name, [path], False) if is_text and options.format != "parquet" else None
    if not path.is_dir() and not is_glob(name):
        return None
    try:
        return _of_several(name, options)
    except _NoTable:
        if path.is_dir():
            return None
        raise


def is_glob(source: str) -> bool:
    return "://" not in source and glob.has_magic(source) and not os.path.exists(os.path.expanduser(source))


def is_table_file(path: Path) -> bool:
    return bool(_TEXT_NAME.search(path.name) or _PARQUET_NAME.search(path.name))


def files_of(source: str) -> Iterator[Path]:
    """The files that a glob or a folder names, without hidden ones and such as `_SUCCESS`."""
    pattern = os.path.expanduser(source)
    for path in map(Path, glob.iglob(pattern, recursive=True) if is_glob(source) else [pattern]):
        if path.is_dir():
            for folder, subfolders, names in os.walk(path):
                subfolders[:] = filter(_is_data, subfolders)
                yield from (Path(folder, name) for name in names if _is_data(name))
        elif all(map(_is_data, path.relative_to(_root_of(source)).parts)):
            yield path


class _NoTable(ErsmError):
    pass


def _counts_lines(options: ReadOptions) -> bool:
    return any(option is not None for option in (options.header_row, options.skip, options.skip_footer))


def _is_data(name: str) -> bool:
    return not name.startswith(".") and (not name.startswith("_") or "=" in name)


def _root_of(source: str) -> Path:
    """The folder itself, or the one in which a glob starts."""
    path = Path(source).expanduser()
    return next(folder for folder in (path, *path.parents) if not is_glob(str(folder)))


def _of_several(name: str, options: ReadOptions) -> TableFiles:
    kinds: dict[bool, Path] = {}
    paths = set()
    for path in files_of(name):
        is_parquet = bool(_PARQUET_NAME.search(path.name)) or options.format == "parquet"
        is_text = not is_parquet and (_TEXT_NAME.search(path.name) or options.format)
        if not path.is_file() or database_kind(path) or not (is_parquet or is_text):
            raise _NoTable(f"{name} includes {path}, which is neither CSV nor Parquet")
        kinds.setdefault(is_parquet, path)
        if path.stat().st_size:
            paths.add(path)
    if not paths:
        raise _NoTable(f"{name} matches no file that has rows" if kinds else f"{name} matches no file")
    if len(kinds) > 1:
        raise _NoTable(f"{name} includes both {kinds[False]} and {kinds[True]}; a table is of one format")
    if True in kinds and _counts_lines(options):
        raise ErsmError(f"--header-row, --skip and --skip-footer cannot apply to {name}, whose format is parquet")
    ordered = sorted(paths, key=lambda path: list(map(natural_key, path.parts)))
    files = TableFiles(name, ordered, True in kinds, _root_of(name))
    _check_columns(files, options)
    return files


def _check_columns(files: TableFiles, options: ReadOptions) -> None:
    """Text files need the same columns. A Parquet file may lack some, as those of an older schema do."""
    from ersm.readers.tables.pieces import header_of

    try:
        if files.is_parquet:
            headers = [footer.schema.to_arrow_schema().names for footer in files.footers]
        else:
            headers = [header_of(path, options) for path in files.paths]
    except ErsmError as error:
        raise _NoTable(str(error)) from error
    widest = max(range(len(headers)), key=lambda at: len(headers[at]))
    for path, header in zip(files.paths, headers, strict=True):
        unlike = set(header) ^ set(headers[widest])
        if header and unlike and not (files.is_parquet and unlike.isdisjoint(header)):
            raise _NoTable(
                f"{files.paths[widest]} and {path} differ in the column {min(unlike)!r}, so they are no one table"
            )


def _partition_cells(relative: Path) -> Iterator[tuple[str, str]]:
    for key, equals, value in (folder.partition("=") for folder in relative.parent.parts):
        if key and equals:
            yield unquote(key), "" if value == BLANK_PARTITION else unquote(value)
