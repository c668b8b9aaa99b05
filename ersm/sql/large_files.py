"""Opens a table that is too large for memory, through DuckDB.

Parquet files of plain types are queried where they lie. Any others, and text files, are read a piece at a time by the
usual readers, and their cells kept as Parquet files of text in a scratch folder.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, cast

import pyarrow as pa
import pyarrow.parquet as pq

from ersm.backends.protocols import Counts, Label
from ersm.core.errors import ErsmError, describe
from ersm.core.notes import Caveat
from ersm.core.scratch import Scratch
from ersm.core.text import counted
from ersm.options import ReadOptions
from ersm.readers.context_draft import no_resources
from ersm.readers.formats import detect_format, format_named
from ersm.readers.input_file import read_start
from ersm.readers.reading import options_for_cells
from ersm.readers.table_files import TableFiles, find_table_files
from ersm.readers.tables.pieces import read_pieces
from ersm.readers.tables.raw_rows import column_names
from ersm.readers.tables.tagging import as_tagging
from ersm.readers.tables.text_table import TextTable
from ersm.sql.counts import SqlCounts
from ersm.sql.engines.parquet import POSITION, RESERVED_NAMES, VIEW, ParquetFiles
from ersm.sql.field import Field
from ersm.sql.opening import open_relation
from ersm.sql.relation import Relation, find_relation
from ersm.sql.session import Session

RowFinder = Callable[[Counts], tuple[Counts, Label]]  # the counts and the label of the space that --rows names


def holds_resources(files: TableFiles, options: ReadOptions) -> bool:
    """Whether each row is a resource. Baskets and tagging rows are read into memory at any size."""
    if files.is_parquet:
        top = TextTable.from_rows(files.name, files.footers[0].schema.to_arrow_schema().names, [])
        return as_tagging(top, options, []) is None
    start = read_start(files.paths[0], options.encoding)
    try:
        name = options.format or detect_format(start)
        table = format_named(name).read(start, options) if name in ("csv", "tsv") else None
    except ErsmError:  # the start may end inside a cell, and a real fault is met again
        return options.tag is None
    return isinstance(table, TextTable) and as_tagging(table, options, []) is None


def open_files(files: TableFiles, options: ReadOptions, notes: list[str], find_rows: RowFinder) -> SqlCounts:
    """The counts of the files' rows. Closing them removes the scratch folder. `find_rows` serves --rows."""
    scratch = Scratch()
    engine = ParquetFiles(files.name, scratch)
    session = Session(engine, options.timeout, options.show_sql)

    def reopen() -> SqlCounts:
        if (again := find_table_files(files.name, options)) is None:
            raise ErsmError(f"{files.name} is gone, or is no longer one table")
        return open_files(again, options, [], find_rows)

    try:
        if files.is_parquet and (columns := _plain_columns(files)):
            paths, rows = [str(path.absolute()) for path in files.paths], [each.num_rows for each in files.footers]
            engine.show(paths, rows, columns, list(files.partitions[0]))
            relation, defaults = _relation(session, files, options), options
        else:
            relation, defaults = _copy(session, files, options, scratch, notes)
        if options.rows:
            whole = open_relation(relation, options_for_cells(defaults), [], reopen)
            scoped, label = find_rows(whole)
            if not scoped.tally(label).card:
                raise ErsmError(f"--rows: no row of {files.name} is in {options.rows!r}")
            relation = replace(
                relation, sql_name=f"(SELECT * {relation.rows(cast(SqlCounts, scoped).selecting(label))})"
            )
        counts = open_relation(relation, defaults, notes, reopen)
    except BaseException:
        session.release()
        raise
    way = "as --engine says" if options.engine else "as that is too much to read into memory (--engine memory does so)"
    notes.append(Caveat(f"{files.name}: {counted(counts.table_rows, 'row')}, counted on disk by DuckDB, {way}"))
    return counts


def _relation(session: Session, files: TableFiles, options: ReadOptions) -> Relation:
    relation = find_relation(session, options)
    columns = [name for name in relation.fields if name != POSITION]
    return replace(relation.only(columns), name=files.name, position=Field("integer", f"t.{POSITION}"))


def _plain_columns(files: TableFiles) -> list[str] | None:
    """The files' own columns, if DuckDB gives the same names and cells as the reader of Parquet files."""
    types: dict[str, Any] = {}
    for footer in files.footers:
        schema = footer.schema.to_arrow_schema()
        if len(set(schema.names)) < len(schema):
            return None
        for field in schema:
            if (
                not _is_plain(field.type)
                or _is_extension(field)
                or types.setdefault(field.name, field.type) != field.type
            ):
                return None
    keys = list(files.partitions[0])
    if any(list(partition) != keys for partition in files.partitions):
        return None
    names = [*types, *keys]
    # DuckDB takes partitions from the whole path, and ignores the case of names.
    outer_keys = (
        [part.partition("=")[0] for part in files.root.absolute().parts if "=" in part] if files.root and keys else []
    )
    taken = [name.lower() for name in (*names, *outer_keys, *RESERVED_NAMES, "__index_level_0__")]
    return list(types) if len(set(taken)) == len(taken) and column_names(names) == names else None


def _is_extension(field: Any) -> bool:
    """Such as pandas' periods, which are stored as integers."""
    return b"ARROW:extension:name" in (field.metadata or {})


def _is_plain(kind: Any) -> bool:
    types = pa.types
    if types.is_dictionary(kind):
        return not kind.ordered and _is_plain(kind.value_type)
    is_list = types.is_list(kind) or types.is_large_list(kind)
    if is_list:
        kind = kind.value_type
    if types.is_integer(kind) or kind in (pa.string(), pa.large_string(), pa.string_view()):
        return True
    is_number = kind in (pa.float32(), pa.float64(), pa.bool_()) or types.is_decimal128(kind)
    return not is_list and (is_number or types.is_date32(kind) or types.is_timestamp(kind))


def _copy(
    session: Session, files: TableFiles, options: ReadOptions, scratch: Scratch, notes: list[str]
) -> tuple[Relation, ReadOptions]:
    """Writes the cells to scratch files. The options gain what the readers know of the columns."""
    stored: dict[str, str] = {}  # names of our own, which DuckDB cannot confuse
    lists: set[str] = set()
    orders: dict[str, dict[str, None]] = {}
    paths, rows, may_use_decimal_comma = list[str](), list[int](), False
    for piece in read_pieces(files, options, notes):
        for name, cells in piece.columns.items():
            stored.setdefault(name, f"c{len(stored)}")
            if cells.is_list:
                lists.add(name)
            if cells.order:
                orders.setdefault(name, {}).update(dict.fromkeys(cells.order))
        may_use_decimal_comma |= piece.may_use_decimal_comma
        paths.append(str(scratch.path / f"{len(paths)}.parquet"))
        rows.append(piece.rows)
        _write(piece, map(stored.__getitem__, piece.columns), paths[-1])
    if not sum(rows):
        raise no_resources(files.name)
    assert isinstance(session.engine, ParquetFiles)
    session.engine.show(paths, rows, list(stored.values()))
    fields = {name: Field("list" if name in lists else "text", f"t.{column}") for name, column in stored.items()}
    position = Field("integer", f"t.{POSITION}")
    relation = Relation(session, files.name, VIEW, fields, (), None, stored, position, may_use_decimal_comma)
    ordered = {name: {"order": tuple(order)} for name, order in orders.items()}
    return relation, replace(options, columns=ordered | dict(options.columns))


def _write(piece: TextTable, names: Iterable[str], path: str) -> None:
    columns = [
        pa.DictionaryArray.from_arrays(cells.codes.astype("int32"), cells.values) for cells in piece.columns.values()
    ]
    try:
        pq.write_table(pa.table(columns, names=list(names)), path, store_schema=False)
    except OSError as error:
        raise ErsmError(f"cannot write {path}: {describe(error)}; ERSM_CACHE_DIR names another folder") from error
