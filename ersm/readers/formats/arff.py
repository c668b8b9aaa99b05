"""Weka's ARFF: declared attributes, then rows that are dense or sparse."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ersm.core.errors import ErsmError
from ersm.core.text import counted
from ersm.options import ReadOptions
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

_START = re.compile(r"(?>(?:\s*+%[^\n]*\n)*)\s*@(?i:relation)\s")
_QUOTED = r"""'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)\""""
_ATTRIBUTE = re.compile(rf"@(?i:attribute)\s+({_QUOTED}|[^\s{{]+)\s*(.+)")
_VALUE = re.compile(rf"\s*({_QUOTED}|[^,\t%]*?) *(?:[,\t]|%.*|$)")
_SPARSE_ROW = re.compile(rf"\{{((?>(?:{_QUOTED}|[^}}])*))\}}\s*(?:%.*)?")
_SPARSE_VALUE = re.compile(rf"\s*([0-9]{{1,9}})\s+({_QUOTED}|[^,]*?)\s*(?:,|$)")
_ROW_WEIGHT = re.compile(r",\s*\{([0-9.eE+-]+)\}$")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Attribute:
    name: str
    choices: list[str] | None  # of a nominal attribute
    omitted: str  # the value that a sparse row means by leaving it out


def read(file: InputFile, options: ReadOptions) -> TextTable:
    from ersm.readers.tables.text_table import TextTable, check_width

    lines = ((number, line.strip()) for number, line in enumerate(file.text.split("\n"), 1))
    lines = ((number, line) for number, line in lines if line and not line.startswith("%"))
    attributes = _read_header(lines, file.name)
    check_width(file.name, len(attributes))
    numbers: list[int] = []
    weights: list[str] = []

    def rows() -> Iterator[list[str]]:
        for number, line in lines:
            weight = _ROW_WEIGHT.search(line) if line.endswith("}") else None
            numbers.append(number)
            weights.append(weight[1] if weight else "1")
            row = _read_row(line[: weight.start()] if weight else line, attributes, f"{file.name}, line {number}")
            yield [*row, weights[-1]]

    names = [attribute.name for attribute in attributes]
    table = TextTable.from_rows(file.name, [*names, "weight"], rows(), line_of=numbers.__getitem__)
    *columns, weight_column = table.columns
    # Weka writes baskets with an attribute {t} for each item.
    marks = {name: {"kind": "mark"} for name, kind in zip(columns, attributes, strict=True) if kind.choices == ["t"]}
    if set(weights) - {"1"}:
        return replace(table, defaults=ReadOptions(weight=weight_column, columns=marks))
    return replace(table, columns={name: table.columns[name] for name in columns}, defaults=ReadOptions(columns=marks))


def _read_header(lines: Iterator[tuple[int, str]], name: str) -> list[Attribute]:
    """Takes the lines up to `@data`."""
    attributes: list[Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if line.lower().startswith("@relation"):
            continue
        if not (declared := _ATTRIBUTE.fullmatch(line)):
            raise ErsmError(f"{name}, line {number}: expected @attribute with a name and a type, or @data")
        kind = declared[2]
        while kind.startswith("{") and "}" not in kind and (further := next(lines, None)):
            kind += further[1]
        if kind.lower().startswith("relational"):
            raise ErsmError(f"{name}, line {number}: ersm does not read relational attributes")
        if kind.startswith("{"):
            choices = _split(kind[1 : kind.rfind("}")])
            attributes.append(Attribute(_unquoted(declared[1]), choices, choices[0]))
        else:
            is_number = kind.lower().startswith(("numeric", "real", "integer"))
            attributes.append(Attribute(_unquoted(declared[1]), None, "0" if is_number else ""))
    raise ErsmError(f"{name} has no @data line, so it is not a whole ARFF file")


def _read_row(line: str, attributes: Sequence[Attribute], where: str) -> list[str]:
    if sparse := _SPARSE_ROW.fullmatch(line):
        row = [attribute.omitted for attribute in attributes]
        if _SPARSE_VALUE.sub("", sparse[1]).strip():
            raise ErsmError(f"{where}: expected an attribute's number before each value")
        for position, value in _SPARSE_VALUE.findall(sparse[1]):
            if int(position) >= len(row):
                raise ErsmError(f"{where}: there is no attribute {position}; they are numbered from 0")
            row[int(position)] = _unquoted(value)
        return row
    row = _split(line)
    if len(row) != len(attributes):
        row = _split(line.rstrip(", ")) if "," in line else list(map(_unquoted, re.findall(rf"{_QUOTED}|\S+", line)))
    if len(row) != len(attributes):
        raise ErsmError(f"{where} has {counted(len(row), 'value')} for {counted(len(attributes), 'attribute')}")
    return row


def _split(text: str) -> list[str]:
    """The values between commas."""
    if not re.search("""['"%\t?]""", text):
        return [value.strip() for value in text.split(",")]
    return [_unquoted(value[1]) for value in _VALUE.finditer(text) if value[0] or text.endswith(",")]


def _unquoted(value: str) -> str:
    """The text of a value as it is written. A bare `?` is missing."""
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return "" if value == "?" else value


FORMAT = Format(read, lambda file: bool(_START.match(file.head)), suffixes=(".arff",))
