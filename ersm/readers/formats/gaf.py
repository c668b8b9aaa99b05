"""Gene Ontology annotations, GAF 2.x: tagging rows that give a gene a term."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.text import counted, unique_names
from ersm.options import ReadOptions
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

_START = re.compile(r"(?:(?:![^\n]*)?\n)*?!\s*gaf-version:")
_FIELDS = (
    *("db", "object_id", "symbol", "qualifier", "go_id", "reference", "evidence", "with", "aspect", "object_name"),
    *("synonyms", "object_type", "taxon", "date", "assigned_by", "extension", "product_form"),
)
_REQUIRED_FIELDS = 15


def read(file: InputFile, options: ReadOptions) -> TextTable:
    from ersm.readers.tables.text_table import CellEncoder, TextTable

    numbers: list[int] = []
    keys: list[tuple[str, str]] = []
    symbols: dict[tuple[str, str], str] = {}
    negated: list[int] = []

    def rows() -> Iterator[list[str]]:
        for number, line in enumerate(file.text.split("\n"), 1):
            if not line.strip() or line.startswith("!"):
                continue
            cells = line.split("\t")
            if len(cells) < _REQUIRED_FIELDS or any(map(str.strip, cells[len(_FIELDS) :])):
                raise ErsmError(f"{file.name}, line {number} has {counted(len(cells), 'field')}, but GAF has 15 to 17")
            if "NOT" in cells[3].strip().upper().split("|"):
                negated.append(number)
                continue
            numbers.append(number)
            keys.append((cells[0], cells[1]))
            symbols.setdefault(keys[-1], cells[2].strip() or cells[1])
            yield [*cells, "", ""][: len(_FIELDS)]

    table = TextTable.from_rows(file.name, _FIELDS, rows(), line_of=numbers.__getitem__)
    if negated:
        count = counted(len(negated), "annotation")
        file.notes.append(Caveat(f"{file.name}: skipped {count} qualified by NOT, the first in line {negated[0]}"))
    if options.schema is None:
        file.notes.append(f"{file.name}: --schema go.obo gives the terms their names and their hierarchy")
    # A gene is its id. Its symbol only names it, since two genes may share one.
    names = dict(zip(symbols, unique_names(symbols.values()), strict=True))
    genes = CellEncoder().add(map(names.__getitem__, keys)).cells()
    return replace(table, columns={"gene": genes} | table.columns, defaults=ReadOptions(resource="gene", tag="go_id"))


FORMAT = Format(read, lambda file: bool(_START.match(file.head[: 1 << 16])), suffixes=(".gaf",))
