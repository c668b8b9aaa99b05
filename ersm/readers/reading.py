"""Reads any input. Readers are imported as they are needed: Arrow alone takes longer to load than many builds."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.text import counted
from ersm.model.context import Context
from ersm.model.schema import SchemaBuilder
from ersm.options import COLUMN_OPTIONS, FilePath, ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import detect_format, format_named
from ersm.readers.formats.native import read_document
from ersm.readers.input_file import read_file
from ersm.readers.item_lists import read_tag_lists
from ersm.readers.tag_case import merge_tag_case
from ersm.readers.yaml_json import from_python

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

_CELL_OPTIONS = ("missing", "decimal", "date_order", "lowercase", "keep_case")
_FORMATS_OF_LINES = ("csv", "tsv", "xlsx", "baskets")


def read(source: Any, options: ReadOptions, notes: list[str]) -> Context:
    """`notes` gains a line for each choice that was made."""
    options, add_hierarchy = with_schema(options, notes)
    draft = read_draft(source, options, notes)
    add_hierarchy(draft.builder)
    return draft.finish(_name(source), options.epsilon)


def with_schema(options: ReadOptions, notes: list[str]) -> tuple[ReadOptions, Callable[[SchemaBuilder], None]]:
    """Reads `--schema`. Returns the options with the names that it declares, and what lays it over the concepts."""
    if options.schema is None:
        if options.relations is not None:
            raise ErsmError("--relations chooses among those of an ontology, which --schema must name")
        return options, lambda builder: None
    from ersm.readers.hierarchies import read_hierarchy
    from ersm.readers.hierarchies.terms import apply_hierarchy

    file = read_file(options.schema, options.encoding, notes)
    hierarchy = read_hierarchy(file, options)
    terms = {term for edge in hierarchy.edges for term in edge if term is not None}.union(hierarchy.names.values())
    declared = frozenset(terms.union(term.partition("=")[2] for term in terms))
    return replace(options, declared_names=declared), partial(apply_hierarchy, hierarchy, name=file.name, notes=notes)


def _name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) and source != "-" else "the input"


def options_for_cells(options: ReadOptions) -> ReadOptions:
    """Only the options that say what a cell means, for finding the rows that --rows names."""
    return replace(ReadOptions(columns=options.columns), **{name: getattr(options, name) for name in _CELL_OPTIONS})


def table_of_rows(source: Any, options: ReadOptions, notes: list[str], select: Callable[[Context], Array]) -> TextTable:
    """The source's table, cut to the rows that --rows names. `select` finds them, given a resource for each row."""
    from ersm.readers.tables.resources import read_rows

    table = _parse(source, options, notes)
    if isinstance(table, ContextDraft):
        raise _needs_table("rows", source)
    rules = {name: rule for name, rule in _with_defaults(options, table).columns.items() if name in table.columns}
    kept = select(read_rows(table, options_for_cells(replace(options, columns=rules)), []).finish(table.name, 0))
    notes.append(f"{table.name}: --rows kept {len(kept):,} of {counted(table.rows, 'row')}")
    return replace(table.take(kept), row_numbers=kept + 1)


def _needs_table(option: str, source: Any) -> ErsmError:
    return ErsmError(f"--{option.replace('_', '-')} is for tables, but {_name(source)} has no columns; see --format")


def _with_defaults(options: ReadOptions, table: TextTable) -> ReadOptions:
    """The user's options, filled in from those that the table's format implies."""
    defaults = table.defaults
    roles = {name: getattr(options, name) or getattr(defaults, name) for name in ("id", "weight", "resource", "tag")}
    return replace(options, **roles, columns={**defaults.columns, **options.columns})


def read_draft(source: Any, options: ReadOptions, notes: list[str]) -> ContextDraft:
    """The resources of a source, before any hierarchy applies."""
    parsed = _parse(source, options, notes)
    if isinstance(parsed, ContextDraft):
        for option in (*COLUMN_OPTIONS, "missing", "lowercase"):
            if getattr(options, option):
                raise _needs_table(option, source)
        merge_tag_case(parsed, options, notes)
        return parsed
    from ersm.readers.tables.resources import read_rows
    from ersm.readers.tables.tagging import as_tagging, read_tagging
    from ersm.readers.tables.tagging_hints import tagging_hints

    def read_companion(path: FilePath) -> TextTable:
        file = read_file(path, options.encoding, notes)
        name = detect_format(file)
        table = format_named(name).read(file, ReadOptions(format=name))
        if isinstance(table, ContextDraft):
            raise ErsmError(f"{file.name} is not a table")
        return table

    options = _with_defaults(options, parsed)
    if tagging := as_tagging(parsed, options, notes):
        return read_tagging(parsed, tagging, read_companion, notes)
    draft = read_rows(parsed, options, notes)
    if parsed.row_numbers is not None:
        draft.positions = parsed.row_numbers
    if draft.ids is None and options.facets is None and not options.columns:
        notes += tagging_hints(parsed)
    return draft


def _parse(source: Any, options: ReadOptions, notes: list[str]) -> ContextDraft | TextTable:
    if isinstance(source, str | os.PathLike):
        file = read_file(source, options.encoding, notes, options.member)
        name = options.format or detect_format(file)
        if options.sheet is not None and name != "xlsx":
            raise ErsmError(f"--sheet is for workbooks, and {file.name} is not one")
        if file.member is not None and name != "native":
            raise ErsmError(f"--member is for zip archives and JSON documents, and {file.name} is neither")
        for option in ("header_row", "skip", "skip_footer"):
            if getattr(options, option) is not None and name not in _FORMATS_OF_LINES:
                raise ErsmError(f"--{option.replace('_', '-')} cannot apply to {file.name}, whose format is {name}")
        return format_named(name).read(file, options)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "reset_index"):
        from ersm.readers.tables.arrow import read_frame

        return read_frame(source, options)
    if isinstance(source, Mapping):
        return read_document(
            from_python(source if "resources" in source else {"resources": source}), "the input", notes
        )
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        rows = list(source)
        if rows and isinstance(rows[0], Mapping):
            return read_document(from_python(rows), "the input", notes)
        return read_tag_lists(rows)
    from ersm.readers.tables.text_table import TextTable

    if isinstance(source, TextTable):  # the rows of a database
        return source
    raise ErsmError(f"cannot read a {type(source).__name__}: give a path, a data frame or a list of tag lists")
