"""Finds the table inside a JSON document, such as the reply of a web service."""

from collections.abc import Iterator
from typing import Any

from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.text import counted, unique_names
from ersm.readers.tables.raw_rows import cell_kind
from ersm.readers.yaml_json import Pairs

_MOST_DEPTH = 6
_COLUMN_LISTS = ("columns", "fields", "header", "headers", "cols", "column_names", "columnnames", "columnheaders")
_NAME_KEYS = ("name", "fieldName", "label", "title", "id")


def find_records(document: Pairs, wanted: str | None, name: str, notes: list[str]) -> list[Any] | None:
    """The longest list of records, or the one whose path is `wanted`. None where there is no such list."""
    lists = dict(_lists_in(document, "", 0))
    headers = {path: names for path, value in lists.items() if (names := _column_names(path, value))}
    tables: dict[str, list[Any]] = {}
    used_headers = set()
    for path, value in lists.items():
        if isinstance(value[0], Pairs):
            tables[path] = value
        elif header := next((found for found, names in headers.items() if _are_rows(value, len(names))), None):
            tables[path] = [Pairs(zip(headers[header], row, strict=True)) for row in value]
            used_headers.add(header)
        elif records := rows_under_header(value):
            tables[path] = records
    if wanted is not None:
        if wanted not in tables:
            raise ErsmError(f"{name} has no list of records at {wanted!r}; it has {', '.join(tables) or 'none'}")
        return tables[wanted]
    paths = sorted(tables.keys() - used_headers, key=lambda path: (path in headers, -len(tables[path]), path))
    if not paths or (paths[0] in headers and any(type(value[0]) is list for value in lists.values())):
        return None
    told = f"{name}: read the {counted(len(tables[paths[0]]), 'record')} at {paths[0]}"
    others = ", ".join(path for path in paths[1:6] if path not in headers)
    notes.append(Caveat(f"{told}, and not those at {others}; --member picks them") if others else told)
    return tables[paths[0]]


def rows_under_header(rows: list[Any]) -> list[Pairs] | None:
    """Records from arrays of one length, if the first holds names and some column under it holds numbers."""
    header, body = rows[0], rows[1:]
    if type(header) is not list or len(body) < 2 or len(header) < 2 or not _are_rows(body, len(header)):
        return None
    if not all(isinstance(cell, str) and not cell_kind(cell) for cell in header):
        return None
    columns = list(zip(*body[:100], strict=True))
    has_numbers = any(all(isinstance(cell, str) and cell_kind(cell) for cell in column) for column in columns)
    if any(cell in header for row in body[:100] for cell in row) or not (has_numbers or len(body) >= 10):
        return None
    names = unique_names(header)
    return [Pairs(zip(names, row, strict=True)) for row in body]


def _lists_in(node: Pairs, prefix: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """Each list that is not empty and not inside another, with its path."""
    for key, value in node:
        if type(value) is list and value:
            yield prefix + key, value
        elif isinstance(value, Pairs) and depth < _MOST_DEPTH:
            yield from _lists_in(value, f"{prefix}{key}.", depth + 1)


def _column_names(path: str, members: list[Any]) -> list[str] | None:
    """The names in a list that describes the columns of another."""
    if path.rpartition(".")[2].lower() not in _COLUMN_LISTS:
        return None
    names = []
    for member in members:
        fields = dict(member) if isinstance(member, Pairs) else {"name": member}
        if not isinstance(name := next((fields[key] for key in _NAME_KEYS if key in fields), None), str):
            return None
        names.append(name)
    return unique_names(names)


def _are_rows(rows: list[Any], width: int) -> bool:
    return all(type(row) is list and len(row) == width for row in rows)
