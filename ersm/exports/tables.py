"""Records as CSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

from ersm.backends.protocols import Page
from ersm.core.progress import report
from ersm.core.results import Record, Result, flat
from ersm.core.text import number_text
from ersm.exports import bulk
from ersm.rules.table import RuleTable, TableRules

_FORMULA_START = frozenset("=+-@\t\r\n ＝＋－＠")
_FORMULA = re.compile(r"(?![-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?\Z)(?:[\t\r]|\s*[-=+@＝＋－＠])")
_PARTING = re.compile(r"\r|[;\t]\s*[-=+@]")


def _cell(value: Any) -> str:
    """A spreadsheet takes a leading apostrophe to mean text."""
    value = flat(value)
    if isinstance(value, str):
        return "'" + value if value[:1] in _FORMULA_START and _FORMULA.match(value) else value
    return number_text(value) if isinstance(value, float) else "" if value is None else str(value)


def _cells(column: Sequence[Any]) -> tuple[Iterable[Any], bool]:
    """The column as it is to be written, and whether a spreadsheet could part a cell of it."""
    kinds = set(map(type, column))
    if kinds == {int}:
        return column, False
    values = set(column)
    if kinds != {str} or not _FORMULA_START.isdisjoint([value[:1] for value in values]):
        spelled = {value: _cell(value) for value in values}
        column, values = list(map(spelled.__getitem__, column)), set(spelled.values())
    text = ",".join(values)
    return column, any(mark in text for mark in "\r;\t") and bool(_PARTING.search(text))


def _write_lines(file: IO[str], columns: Iterable[Sequence[Any]]) -> None:
    cells, risks = zip(*map(_cells, columns), strict=True)
    # Where a spreadsheet parts cells at ; or a tab, an unquoted one could start a formula.
    lines = io.StringIO()
    writer = csv.writer(lines, lineterminator="\n", quoting=csv.QUOTE_ALL if any(risks) else csv.QUOTE_MINIMAL)
    writer.writerows(zip(*cells, strict=True))
    file.write(lines.getvalue())


def write_columns(file: IO[str], parts: Iterable[Mapping[str, Sequence[Any]]], header: Sequence[str] = ()) -> int:
    count = 0
    if header:
        _write_lines(file, ([name] for name in header))
    for part in parts:
        if not count and not header:
            _write_lines(file, ([name] for name in part))
        _write_lines(file, part.values())
        count += len(next(iter(part.values())))
        report(f"writing, {count:,} so far")
    return count


def write_csv(file: IO[str], rows: Iterable[Record], fields: Sequence[str] = ()) -> int:
    """Returns how many rows it wrote. With `fields`, the header is written even where there are none."""
    parts = ({name: [row[name] for row in batch] for name in fields or batch[0]} for batch in _batches(rows))
    return write_columns(file, parts, fields)


def write_result(file: IO[str], result: Result, as_json: bool, limit: int | None = None) -> int:
    """Writes a result as JSON or CSV, a list cut at `limit`. Returns how many records it wrote."""
    if isinstance(result, TableRules) and limit is None:
        return _write_rules(file, result.table(), result.fields(), as_json)
    if not as_json:
        return write_csv(file, islice(result.records(), limit), result.fields())
    value = result.json_value()
    if not isinstance(value, dict):
        return write_json(file, islice(value, limit))
    file.write(json.dumps(value) + "\n")
    return len(result)


def _write_rules(file: IO[str], table: RuleTable, fields: list[str], as_json: bool) -> int:
    """The same text as their records would give, without an object for each of millions."""
    names = bulk.spelled(table.items.names, json.dumps if as_json else str)

    def columns(part: RuleTable) -> list[list[Any]]:
        sides = bulk.joined(part.premise_items(part.premises), names), names[part.conclusions].tolist()
        return [*sides, *(numbers.tolist() for numbers in part.numbers.values())]

    parts = (columns(table.where(batch)) for batch in bulk.batches(len(table), "writing rules"))
    if not as_json:
        return write_columns(file, (dict(zip(fields, part, strict=True)) for part in parts), fields)
    record = ',\n {"if": [%s], "then": [%s], "card": %d, "confidence": %r, "lift": %r, "exceptions": %d}'
    file.write("[")
    bulk.write_members(file, (bulk.filled(record, *part) for part in parts), ",\n ")
    file.write("]\n")
    return len(table)


def write_resources(file: IO[str], pages: Iterable[Page], as_json: bool) -> int:
    if as_json:
        return write_json(file, map(vars, chain.from_iterable(pages)))
    return write_columns(file, (page.columns for page in pages))


def write_json(file: IO[str], records: Iterable[Record]) -> int:
    """An array with one record a line. Returns how many it wrote."""
    count = 0
    file.write("[")
    for batch in _batches(records):
        # Records start with the same key, and no text can hold that with its quotes.
        start = "{" + json.dumps(next(iter(batch[0]))) + ":"
        file.write((",\n " if count else "") + json.dumps(batch)[1:-1].replace("}, " + start, "},\n " + start))
        count += len(batch)
        report(f"writing, {count:,} so far")
    file.write("]\n")
    return count


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    rest = iter(records)
    return iter(lambda: list(islice(rest, bulk.ROWS_AT_ONCE)), [])
