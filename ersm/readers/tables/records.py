"""JSON Lines, and JSON arrays of objects. Nested objects become columns such as `address.city`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.core.progress import report
from ersm.readers.tables.text_table import CellEncoder, Cells, TextTable, cell_text, check_width
from ersm.readers.yaml_json import Pairs, load_json


def json_lines(text: str, name: str) -> Iterator[Any]:
    return (load_json(line, name, number) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _by_field(objects: list[Pairs]) -> Pairs:
    """A list of objects as an object of lists."""
    fields: dict[str, list[object]] = {}
    for pairs in objects:
        for key, value in pairs:
            fields.setdefault(key, []).append(value)
    return Pairs(fields.items())


def read_records(records: Iterable[Any], name: str) -> TextTable:
    columns: dict[str, tuple[list[int], list[object]]] = {}
    lists: set[str] = set()
    count = 0

    def deeper(depth: int) -> int:
        if depth >= limits.YAML_NESTING:
            raise LimitError(f"{name}, record {count + 1} is nested more than {limits.YAML_NESTING} deep")
        return depth + 1

    def flattened(members: Iterable[Any], depth: int) -> list[Any]:
        found = []
        for member in members:
            found += flattened(member, deeper(depth)) if isinstance(member, (list, tuple)) else [member]
        return found

    def add(record: Pairs, prefix: str, depth: int) -> None:
        for key, value in record:
            key = prefix + key
            if type(value) is Pairs:
                add(value, key + ".", deeper(depth))
                continue
            if type(value) is list and value and all(type(member) is Pairs for member in value):
                add(_by_field(value), key + ".", deeper(depth))
                continue
            if type(value) is list:
                lists.add(key)
                value = cell_text(flattened(value, deeper(depth)))
            if key not in columns:
                columns[key] = [], []
                check_width(name, len(columns))
            rows, values = columns[key]
            rows.append(count)
            values.append(value)

    for record in records:
        if not isinstance(record, Pairs):
            raise ErsmError(f"{name}, record {count + 1}: expected an object with named fields")
        add(record, "", 0)
        count += 1
        if not count % 4096:
            report("reading")

    def cells(key: str) -> Cells:
        report("reading the columns")
        rows, values = columns[key]
        if len(repeats := np.flatnonzero(np.diff(rows) == 0)):
            raise ErsmError(f"{name}, record {rows[repeats[0]] + 1}: the field {key!r} comes twice")
        entry_of = np.zeros(count, np.int64)
        entry_of[rows] = np.arange(1, len(rows) + 1)
        return CellEncoder().add([None]).add(values).cells(key in lists).take(entry_of)

    table = TextTable.of(name, list(columns), [cells(key) for key in columns])
    return replace(table, rows=count)  # records may have no fields at all
