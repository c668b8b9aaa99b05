"""Records as CSV or JSON."""

import csv
import json
import re
from collections.abc import Iterable
from typing import IO, Any

from ersm.core.text import number_text
from ersm.exports.records import Record

_FORMULA_START = frozenset("=+-@\t\r\n ＝＋－＠")
_FORMULA = re.compile(r"(?![-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?\Z)(?:[\t\r]|\s*[-=+@＝＋－＠])")
_PARTING = re.compile(r"\r|[;\t]\s*[-=+@]")


def _cell(value: Any) -> Any:
    """A spreadsheet takes a leading apostrophe to mean text."""
    if isinstance(value, list | tuple):
        value = ", ".join(value)
    if isinstance(value, str):
        return "'" + value if value[:1] in _FORMULA_START and _FORMULA.match(value) else value
    return number_text(value) if isinstance(value, float) else value


def write_csv(file: IO[str], rows: Iterable[Record]) -> int:
    """Returns how many rows it wrote."""
    writer = csv.writer(file, lineterminator="\n")
    quoting = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL)
    count = 0
    for count, row in enumerate(rows, 1):
        for values in [row, row.values()] if count == 1 else [row.values()]:
            cells = [_cell(value) for value in values]
            # Where a spreadsheet parts cells at ; or a tab, an unquoted one could start a formula.
            (quoting if _PARTING.search("".join(map(str, cells))) else writer).writerow(cells)
    return count


def write_json(file: IO[str], records: Iterable[Record], end: str = "\n") -> int:
    """An array with one record a line. Returns how many it wrote."""
    count = 0
    file.write("[")
    for count, record in enumerate(records, 1):
        file.write((",\n " if count > 1 else "") + json.dumps(record))
    file.write("]" + end)
    return count
