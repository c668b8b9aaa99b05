"""Reads any input. Readers are imported as they are needed: Arrow alone takes longer to load than many builds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ersm.core.errors import ErsmError
from ersm.model.context import Context
from ersm.model.schema import SchemaBuilder
from ersm.options import TAGGING_OPTIONS, FilePath, ReadOptions
from ersm.readers.baskets import read_basket_lines, read_tag_lists
from ersm.readers.burmeister import read_burmeister
from ersm.readers.content import Content, read_content
from ersm.readers.draft import Draft
from ersm.readers.formats import detect_format
from ersm.readers.hierarchy import apply_hierarchy, read_hierarchy
from ersm.readers.native import read_native
from ersm.readers.structured import Pairs, from_python, load_json, load_yaml

if TYPE_CHECKING:
    from ersm.readers.table import Table

_COLUMN_OPTIONS = ("id", "weight", "facets", "measures", "columns", *TAGGING_OPTIONS)


def read(source: Any, options: ReadOptions, notes: list[str]) -> Context:
    """`notes` gains a line for each choice that was made."""
    draft = read_draft(source, options, notes)
    add_hierarchy(draft.builder, options, notes)
    return draft.finish(_name(source), options.epsilon)


def add_hierarchy(builder: SchemaBuilder, options: ReadOptions, notes: list[str]) -> None:
    if options.schema is not None:
        content = read_content(options.schema, options.encoding, notes)
        apply_hierarchy(read_hierarchy(content), builder, content.name, notes)


def _name(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) and source != "-" else "the input"


def read_draft(source: Any, options: ReadOptions, notes: list[str]) -> Draft:
    parsed = _parse(source, options, notes)
    if isinstance(parsed, Draft):
        for option in (*_COLUMN_OPTIONS, "missing", "lowercase"):
            if getattr(options, option):
                flag = option.replace("_", "-")
                raise ErsmError(f"--{flag} is for tables, but {_name(source)} has no columns; see --format")
        return parsed
    from ersm.readers.tabular import read_rows
    from ersm.readers.tagging import as_tagging, read_tagging, tagging_hints

    def read_companion(path: FilePath) -> Table:
        content = read_content(path, options.encoding, notes)
        table = _parse_file(content, ReadOptions(), wants_table=True)
        if isinstance(table, Draft):
            raise ErsmError(f"{content.name} is not a table")
        return table

    if tagging := as_tagging(parsed, options):
        return read_tagging(parsed, tagging, read_companion, notes)
    draft = read_rows(parsed, options, notes)
    if draft.ids is None:
        notes += tagging_hints(parsed)
    return draft


def _parse(source: Any, options: ReadOptions, notes: list[str]) -> Draft | Table:
    if isinstance(source, str | os.PathLike):
        wants_table = options.no_header or any(getattr(options, option) for option in _COLUMN_OPTIONS)
        return _parse_file(read_content(source, options.encoding, notes), options, wants_table)
    if hasattr(type(source), "line_of"):
        table: Table = source
        return table
    if hasattr(source, "__arrow_c_stream__") or hasattr(source, "reset_index"):
        from ersm.readers.frames import read_frame

        return read_frame(source, options)
    if isinstance(source, Mapping):
        return _parse_document(from_python(source if "resources" in source else {"resources": source}), "the input")
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise ErsmError(f"cannot read a {type(source).__name__}: give a path, a data frame or a list of tag lists")
    rows = list(source)
    return (
        _parse_document(from_python(rows), "the input")
        if rows and isinstance(rows[0], Mapping)
        else read_tag_lists(rows)
    )


def _parse_file(content: Content, options: ReadOptions, wants_table: bool) -> Draft | Table:
    name = content.name
    kind = options.format or detect_format(content)
    if options.sheet is not None and kind != "xlsx":
        raise ErsmError(f"--sheet is for workbooks, and {name} is not one")
    match kind:
        case "cxt":
            return read_burmeister(content.text, name)
        case "native":
            is_json = content.suffix not in (".yaml", ".yml") and content.utf8.lstrip()[:1] in (b"{", b"[")
            return _parse_document((load_json if is_json else load_yaml)(content.text, name), name)
        case "jsonl":
            from ersm.readers.records import json_lines, read_records

            lines = json_lines(content.text, name)
            return (
                _parse_document(list(lines), name) if content.utf8.lstrip()[:1] == b"[" else read_records(lines, name)
            )
        case "parquet":
            from ersm.readers.frames import read_parquet

            return read_parquet(content, options)
        case "xlsx":
            from ersm.readers import layout, shape, workbook

            rows = workbook.sheet_rows(content, options.sheet)
            if not wants_table and shape.is_baskets(rows[: layout.PREVIEW_ROWS]):
                return _baskets(content, shape.basket_lines(rows, name, content.notes))
            return layout.table_from_rows(rows, name, options.no_header, content.notes)
    if kind == "tsv":
        options = replace(options, delimiter=options.delimiter or "\t")
    return _parse_text(content, options, kind, wants_table or kind in ("csv", "tsv"))


def _parse_text(content: Content, options: ReadOptions, kind: str | None, wants_table: bool) -> Draft | Table:
    def words() -> Draft:
        lines = enumerate(content.text.split("\n"), 1)
        return _baskets(content, ((number, line.split()) for number, line in lines if not line.startswith("# ")))

    if kind == "baskets" and not options.delimiter and not any(mark in content.utf8 for mark in b",;\t|"):
        return words()
    from ersm.readers import shape
    from ersm.readers.delimited import Delimited

    text = Delimited(content, options.delimiter)
    is_basket_file = content.suffix in (".dat", ".basket", ".baskets")
    if kind != "baskets" and wants_table:
        return text.table(options.no_header)
    if not text.found:
        return text.table(False) if kind is None and content.suffix in (".csv", ".tsv") else words()
    if kind == "baskets" or shape.is_baskets(text.preview) or (is_basket_file and shape.lacks_header(text.preview)):
        return _baskets(content, shape.basket_lines(text.rows(), content.name, content.notes))
    return text.table(False)


def _baskets(content: Content, lines: Iterable[tuple[int, list[str]]]) -> Draft:
    content.notes.append(f"{content.name}: baskets, with one resource a line and each item a concept")
    return read_basket_lines(lines)


def _parse_document(document: Any, name: str) -> Draft | Table:
    if isinstance(document, Pairs) and not {key.lower() for key, _ in document} & {"schema", "users", "resources"}:
        lists = [value for _, value in document if type(value) is list and value and isinstance(value[0], Pairs)]
        document = lists[0] if len(lists) == 1 else document  # records in an envelope, as web services send them
    if not isinstance(document, list):
        return read_native(document, name)
    if not any(isinstance(member, Pairs) for member in document):
        return read_native(Pairs([("resources", document)]), name)
    from ersm.readers.records import read_records

    return read_records(document, name)
