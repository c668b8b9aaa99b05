"""Reads any input. Readers are imported as they are needed: Arrow alone takes longer to load than many builds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ersm.core.errors import ErsmError
from ersm.model.context import Context
from ersm.model.schema import SchemaBuilder
from ersm.options import COLUMN_OPTIONS, FilePath, ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import detect_format, format_named
from ersm.readers.formats.native import read_document
from ersm.readers.hierarchy import apply_hierarchy, read_hierarchy
from ersm.readers.input_file import read_file
from ersm.readers.item_lists import read_tag_lists
from ersm.readers.yaml_json import from_python

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable


def read(source: Any, options: ReadOptions, notes: list[str]) -> Context:
    """`notes` gains a line for each choice that was made."""
    draft = read_draft(source, options, notes)
    add_hierarchy(draft.builder, options, notes)
    return draft.finish(_name(source), options.epsilon)


def add_hierarchy(builder: SchemaBuilder, options: ReadOptions, notes: list[str]) -> None:
    if options.schema is not None:
        file = read_file(options.schema, options.encoding, notes)
        apply_hierarchy(read_hierarchy(file), builder, file.name, notes)


def _name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) and source != "-" else "the input"


def read_draft(source: Any, options: ReadOptions, notes: list[str]) -> ContextDraft:
    parsed = _parse(source, options, notes)
    if isinstance(parsed, ContextDraft):
        for option in (*COLUMN_OPTIONS, "missing", "lowercase"):
            if getattr(options, option):
                flag = option.replace("_", "-")
                raise ErsmError(f"--{flag} is for tables, but {_name(source)} has no columns; see --format")
        return parsed
    from ersm.readers.tables.resources import read_rows
    from ersm.readers.tables.tagging import as_tagging, read_tagging, tagging_hints

    def read_companion(path: FilePath) -> TextTable:
        file = read_file(path, options.encoding, notes)
        name = detect_format(file)
        table = format_named(name).read(file, ReadOptions(format=name))
        if isinstance(table, ContextDraft):
            raise ErsmError(f"{file.name} is not a table")
        return table

    if tagging := as_tagging(parsed, options):
        return read_tagging(parsed, tagging, read_companion, notes)
    draft = read_rows(parsed, options, notes)
    if draft.ids is None:
        notes += tagging_hints(parsed)
    return draft


def _parse(source: Any, options: ReadOptions, notes: list[str]) -> ContextDraft | TextTable:
    if isinstance(source, str | os.PathLike):
        file = read_file(source, options.encoding, notes, options.member)
        name = options.format or detect_format(file)
        if options.sheet is not None and name != "xlsx":
            raise ErsmError(f"--sheet is for workbooks, and {file.name} is not one")
        return format_named(name).read(file, options)
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "reset_index"):
        from ersm.readers.tables.arrow import read_frame

        return read_frame(source, options)
    if isinstance(source, Mapping):
        return read_document(from_python(source if "resources" in source else {"resources": source}), "the input")
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        rows = list(source)
        if rows and isinstance(rows[0], Mapping):
            return read_document(from_python(rows), "the input")
        return read_tag_lists(rows)
    from ersm.readers.tables.text_table import TextTable

    if isinstance(source, TextTable):  # the rows of a database
        return source
    raise ErsmError(f"cannot read a {type(source).__name__}: give a path, a data frame or a list of tag lists")
