"""Records as CSV or JSON."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

from ersm.backends.protocols import Page
from ersm.core.results import Record, Result, flat
from ersm.core.text import number_text

_ROWS_AT_ONCE = 2048
_FORMULA_START = frozenset("=+-@\t\r\n ＝＋－＠")
_FORMULA = re.compile(r"(?![-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?\Z)(?:[\t\r]|\s*[-=+@＝＋－＠])")
_PARTING = re.compile(r"\r|[;\t]\s*[-=+@]")


def _cell(value: Any) -> str:
    """A spreadsheet takes a leading apostrophe to mean text."""
    value = flat(value)
    if isinstance(value, str):
        return "'" + value if value[:1] in _FORMULA_START and _FORMULA.match(value) else value
    return number_text(value) if isinstance(value, float) else "" if value is None else str(value)


def _write_lines(file: IO[str], columns: Iterable[Sequence[Any]]) -> None:
    spellings = [(column, {value: _cell(value) for value in set(column)}) for column in columns]
    # Where a spreadsheet parts cells at ; or a tab, an unquoted one could start a formula.
    is_risky = any(_PARTING.search(",".join(spelled.values())) for _, spelled in spellings)
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL if is_risky else csv.QUOTE_MINIMAL)
    writer.writerows(zip(*(map(spelled.__getitem__, column) for column, spelled in spellings), strict=True))


def _write_columns(file: IO[str], parts: Iterable[Mapping[str, Sequence[Any]]], header: Sequence[str] = ()) -> int:
    count = 0
    if header:
        _write_lines(file, ([name] for name in header))
    for part in parts:
        if not count and not header:
            _write_lines(file, ([name] for name in part))
        _write_lines(file, part.values())
        count += len(next(iter(part.values())))
    return count


def write_csv(file: IO[str], rows: Iterable[Record], fields: Sequence[str] = ()) -> int:
    """Returns how many rows it wrote. With `fields`, the header is written even where there are none."""
    rest = iter(rows)
    batches = iter(lambda: list(islice(rest, _ROWS_AT_ONCE)), [])
    parts = ({name: [row[name] for row in batch] for name in fields or batch[0]} for batch in batches)
    return _write_columns(file, parts, fields)


def write_result(file: IO[str], result: Result, as_json: bool, limit: int | None = None) -> int:
    """Writes a result as JSON or CSV, a list cut at `limit`. Returns how many records it wrote."""
    if not as_json:
        return write_csv(file, islice(result.records(), limit), result.fields())
    value = result.json_value()
    if not isinstance(value, dict):
        return write_json(file, islice(value, limit))
    file.write(json.dumps(value) + "\n")
    return len(result)


def write_resources(file: IO[str], pages: Iterable[Page], as_json: bool) -> int:
    if as_json:
        return write_json(file, map(vars, chain.from_iterable(pages)))
    return _write_columns(file, (page.columns for page in pages))


def write_json(file: IO[str], records: Iterable[Record], end: str = "\n") -> int:
    """An array with one record a line. Returns how many it wrote."""
    count = 0
    file.write("[")
    for count, record in enumerate(records, 1):
        file.write((",\n " if count > 1 else "") + json.dumps(record))
    file.write("]" + end)
    return count
