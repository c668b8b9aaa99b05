"""`build`, `update` and `open`. Readers, the miner and SQL are imported only for a source that needs them."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, cast

from ersm.backends.bitmaps import Bitmaps
from ersm.backends.protocols import Counts, Label
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.exact import resolve_min_card
from ersm.core.notes import Caveat
from ersm.core.text import counted
from ersm.explore.lookups import listed_names
from ersm.index import container, origin, store
from ersm.lattice import Lattice
from ersm.mining.listener import Listener
from ersm.model.context import Context, Origin
from ersm.model.mined import Mined
from ersm.options import ReadOptions
from ersm.sql.address import is_database, public_address

MinCard = int | str


def build(
    source: Any,
    min_card: MinCard = "auto",
    epsilon: float | None = None,
    *,
    max_memory: int | None = None,
    listener: Listener | None = None,
    **options: Any,
) -> Lattice:
    """Mines a file, a database table, a data frame or a list of tag lists.

    `min_card` is a count, a percentage such as `"2%"`, or `"auto"`. `max_memory` is in bytes.
    The other keywords are the reading flags of the command line, such as `facets=["a", "b"]`.
    """
    listener, notes = listener or Listener(), list[str]()
    if not _is_auto(min_card):
        resolve_min_card(min_card, 1)  # a slip is refused before a long read
    try:
        given, names = _with_names(options | {"epsilon": epsilon}, notes)
        context = _read_with_origin(source, given, min_card, notes)
        counts = Bitmaps(context)
        listed = None if names is None else listed_names(counts, names, notes)
    finally:
        for note in notes:
            listener.note(note)
    mined = _mine(context, min_card, max_memory, listener, notes)
    return Lattice(counts, mined.min_card, mined, notes, listed=listed)


def update(
    index: str | os.PathLike[str],
    source: Any = None,
    min_card: MinCard | None = None,
    *,
    max_memory: int | None = None,
    listener: Listener | None = None,
) -> Lattice:
    """Reads an index's source again as it was read before, mines it, and saves the result in the index's place.

    Concepts keep their names, and ranges their limits. `source` and `min_card` replace those that the index remembers.
    """
    path, listener = Path(index).expanduser(), listener or Listener()
    earlier, _ = store.load(path)
    if earlier.origin is None:
        raise ErsmError(
            f"{path} was made by ersm 0.1, and does not know its source. Build it once more, with the flags that you "
            f"gave then: ersm build SOURCE -o {shlex.quote(str(path))}. From then on it can be updated."
        )
    if source is None and (source := earlier.origin.source) is None:
        raise ErsmError(f"{path} was made from a pipe or a Python object, so name the new data: --from SOURCE")
    if source == earlier.origin.source and source in earlier.origin.stamps and not origin.stamps_of([source]):
        raise ErsmError(f"{path} was made from {source}, which is gone or empty; if it has moved, give --from SOURCE")
    min_card = earlier.origin.min_card if min_card is None else min_card
    options, notes = replace(read_options(earlier.origin.options), earlier_rules=earlier.rules), list[str]()
    try:
        context = origin.with_earlier_spellings(_read_with_origin(source, options, min_card, notes), earlier)
        notes += origin.differences(context, earlier)
    finally:
        for note in notes:
            listener.note(note)
    mined = _mine(context, min_card, max_memory, listener, notes)
    store.save(path, context, mined)
    return Lattice(Bitmaps(context), mined.min_card, mined, notes)


def _read_with_origin(source: Any, options: ReadOptions, min_card: MinCard, notes: list[str]) -> Context:
    """The context, with what an index needs in order to read it again."""
    from ersm.readers.config import given_options

    name = address(os.fspath(source)) if isinstance(source, str | os.PathLike) else "-"
    # Taken first, so that a change during the reading shows. A config is not read again.
    stamps = origin.stamps_of(input_files(name, replace(options, config=None)))
    is_lasting = is_database(name) or (name in stamps and not name.startswith(("/dev/std", "/dev/fd/")))
    made = Origin(name if is_lasting else None, given_options(options), str(min_card), stamps)
    return replace(read_context(source, options, notes), origin=made)


def _mine(context: Context, min_card: MinCard, max_memory: int | None, listener: Listener, notes: list[str]) -> Mined:
    from ersm.mining import threshold

    memory = max_memory or threshold.default_memory()
    if not _is_auto(min_card):
        return threshold.mine(context, resolve_min_card(min_card, len(context)), memory, listener)
    mined = threshold.mine_auto(context, memory, listener)
    reason = "the whole lattice fits" if mined.min_card == 1 else "the lowest whose lattice fits the budget"
    notes.append(f"chose min_card {mined.min_card:,} of {counted(len(context), 'resource')}: {reason}")
    listener.note(notes[-1])
    return mined


def open(source: Any, min_card: MinCard | None = None, **options: Any) -> Lattice:
    """Opens an index; or a file, a data frame or a database table, to explore on demand.

    `min_card` defaults to the mined one for an index, else to 1.
    """
    notes, mined = list[str](), None
    given, names = _with_names(options, notes)
    if _is_index(source):
        context, mined = store.load(Path(source).expanduser())
        changed = _with_options(context, given, source, notes)
        if changed.schema is not context.schema:
            mined = None
            notes.append("its concepts are changed, so the index is explored on demand")
        counts: Any = Bitmaps(changed)
    elif is_database(source) and given.tag is None and not given.rows:
        from ersm.sql.opening import open_table

        counts = open_table(os.fspath(source), given, notes)
    else:
        counts = _open_files(source, given, notes) or Bitmaps(read_context(source, given, notes))
    listed = None if names is None else listed_names(counts, names, notes)
    lattice = Lattice(counts, mined.min_card if mined else 1, mined, notes, listed=listed)
    if min_card is None or _is_auto(min_card):
        return lattice
    return Lattice(counts, resolve_min_card(min_card, lattice.root.card), mined, notes, listed=listed)


def _open_files(source: Any, options: ReadOptions, notes: list[str]) -> Counts | None:
    """The counts of CSV or Parquet files that stay on disk. None for a source that is read into memory."""
    from ersm.readers.table_files import find_table_files

    files = None if options.engine == "memory" else find_table_files(source, options)
    if files and (options.engine or files.is_large):
        from ersm.sql.large_files import holds_resources, open_files

        if holds_resources(files, options):
            return open_files(files, options, notes, partial(_space_of_rows, text=str(options.rows), notes=notes))
    if options.engine == "duckdb":
        raise ErsmError("--engine duckdb is for CSV and Parquet files that have a resource in each row")
    return None


def read_options(keywords: dict[str, Any]) -> ReadOptions:
    if all(value is None for value in keywords.values()):
        return ReadOptions()
    from ersm.readers.config import make_options

    return make_options(keywords)


def _with_names(keywords: dict[str, Any], notes: list[str]) -> tuple[ReadOptions, Sequence[str] | None]:
    """The options for reading the source; and apart from them the names of `list`, which may be no file."""
    options = read_options(keywords | {"list": None})
    source = options.list if keywords.get("list") is None else keywords["list"]
    if source is None:
        return options, None
    from ersm.readers.name_list import read_names

    return replace(options, list=None), read_names(source, notes)


def readable(source: Any, options: ReadOptions, notes: list[str]) -> Any:
    """What the readers take: the source itself, the rows of its database table, or those that `rows` names."""
    if options.rows:
        from ersm.readers.reading import table_of_rows

        whole = readable(source, replace(options, rows=None), notes)
        return table_of_rows(whole, options, notes, lambda context: _rows_in(context, str(options.rows), notes))
    if is_database(source):
        from ersm.sql.opening import read_table

        return read_table(os.fspath(source), options, notes)
    if isinstance(source, str) and "://" in source and not os.path.exists(source):
        raise ErsmError(f"cannot open {source.partition('://')[0]}:// addresses; docs/databases.md lists the databases")
    if options.table is not None:
        if isinstance(source, str | os.PathLike) and not Path(source).expanduser().exists():
            raise ErsmError(f"{source}: No such file or directory")
        raise ErsmError("--table is for databases; for a workbook, --sheet picks the sheet")
    from ersm.readers.table_files import find_table_files

    if (files := find_table_files(source, options)) and files.root:
        from ersm.readers.tables.pieces import joined, read_pieces

        notes.append(f"{files.name}: one table of {counted(len(files.paths), 'file')}")
        return joined(files.name, read_pieces(files, options, notes))
    return source


def _rows_in(context: Context, text: str, notes: list[str]) -> Array:
    """The resources of a context that are in the space that --rows names."""
    counts, label = _space_of_rows(Bitmaps(context), text, notes)
    return cast(Bitmaps, counts).members(label)


def _space_of_rows(counts: Counts, text: str, notes: list[str]) -> tuple[Counts, Label]:
    """The counts in scope and the label of the space that --rows names."""
    lattice = Lattice(counts, 1)
    try:
        space = lattice.search(text)
    except ErsmError as error:
        raise ErsmError(f"--rows: {error}") from error
    remarks = lattice.parser.remarks(text)
    if not space.card:
        raise ErsmError(" ".join([f"--rows: no row is in {text!r}.", *remarks]))
    notes += map(Caveat, remarks)
    return space.lattice.counts, space.label


def read_context(source: Any, options: ReadOptions, notes: list[str]) -> Context:
    from ersm.readers.reading import read

    context = read(readable(source, options, notes), options, notes)
    is_pandas = hasattr(source, "reset_index") and not context.tagged  # a tagged resource is several rows
    return replace(context, frame_index=source.index) if is_pandas else context


def address(source: str) -> str:
    """How to name a source from any folder, without its secrets."""
    if is_database(source):
        return public_address(source)
    return source if source == "-" else os.path.abspath(os.path.expanduser(source))


def input_files(name: str, options: ReadOptions) -> list[str]:
    """The paths that are read for the source of this `address`, under these options."""
    named = (getattr(options, field.name) for field in fields(options) if field.metadata.get("metavar") == "FILE")
    paths = [os.path.abspath(os.path.expanduser(path)) for path in named if path]
    if name == "-":
        return paths
    from ersm.readers.table_files import files_of, is_glob, is_table_file

    if is_glob(name):
        return [*map(os.fspath, files_of(name)), *paths]
    if os.path.isdir(name) and options.format != "folder":
        paths += (os.fspath(path) for path in files_of(name) if is_table_file(path))
    return [name.partition(":///")[2] if "://" in name and not os.path.exists(name) else name, *paths]


def _is_auto(min_card: MinCard) -> bool:
    return str(min_card).strip().lower() == "auto"


def _is_index(source: Any) -> bool:
    return isinstance(source, str | os.PathLike) and container.is_index(Path(source).expanduser())


def _with_options(context: Context, options: ReadOptions, source: Any, notes: list[str]) -> Context:
    """An index is read already, so only its measures and the rules of single columns can still change."""
    defaults = ReadOptions()
    for name in (field.name for field in fields(options) if field.name not in ("measures", "read_as", "config")):
        if getattr(options, name) != getattr(defaults, name):
            raise ErsmError(f"{source} is an index, so --{name.replace('_', '-')} cannot apply; give it to ersm build")
    if options.read_as:
        from ersm.columns.rereading import with_column_rules

        context = with_column_rules(context, options.read_as, notes)
    lattice = Lattice(Bitmaps(context), 1)
    return replace(context, measures=[lattice.measure_column(name) for name in options.measures] or context.measures)
