"""Tells header rows from data, and makes one name for each column of a header that has several rows."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ersm.columns.hints import hints_of
from ersm.readers.tables.raw_rows import RawRow, cell_kind, column_kind, columns_of, is_placeholder

_UNIT = re.compile(r"[-–]|[(\[]?[^\W\d]{0,3}[%$€£°]?[^\W\d]{0,6}[23²³]?(?:/\w{1,4})?[)\]]?")
_YEAR = re.compile(r"(?:1[89]|20)[0-9]{2}")
_PERIOD = re.compile(r"(?:1[89]|20)[0-9]{2}\b|[0-9]{1,2}[./][0-9]{1,2}[./][0-9]{4}")
_RULE = re.compile(r":?[-=]{3,}:?")  # under the header of a Markdown table
_SURVEY_FILLERS = ("Response", "Open-Ended Response")  # SurveyMonkey's, under a question that has no options
_QUALTRICS_IDS = re.compile(r"""\{["']ImportId["']""")
_USUAL_NAME = re.compile(r"(?i)resource|tag|user|item|kind|type|class|category|group|status|value|city|country|text")
_MOST_FURTHER_ROWS = 4
_LEAST_CHANCE = 0.001  # that a header is a row of data, for the user to be told


def is_data(first: RawRow, rest: Sequence[RawRow]) -> bool:
    """Whether a row is like those under it, and so is no header."""
    cells = first.stripped
    columns = columns_of([row for row in rest if row.filled != first.filled], len(cells))
    if not cells[0]:
        return False
    if not columns or len(columns[0]) < 2:  # too little to compare with, but names are seldom dates and amounts
        has_amount = any(cell_kind(cell) == "number" and not cell.isdecimal() for cell in cells)
        return has_amount and "date" in map(cell_kind, cells) and not any(map(_names_values, cells, columns))
    if _numbers_columns(cells, columns):
        return False
    recurs = [cell in column for cell, column in zip(cells, columns, strict=True)]
    if all(recurs) or (len(cells) > 2 and set(cells) <= {"0", "1"}):
        return True
    is_cross_table = len(columns) > 1 and all(
        cell.lower() in ("0", "1", "x", "") for column in columns[1:] for cell in column
    )
    if is_cross_table and not all(recurs[1:]):
        return False
    kinds = list(map(cell_kind, cells))
    is_like = [recurring or bool(kind) for recurring, kind in zip(recurs, kinds, strict=True)]
    words = ((cell, column) for cell, column in zip(cells, columns, strict=True) if cell and not cell_kind(cell))
    has_category = any(cell in column and not _is_tick_box(cell, column) for cell, column in words)
    if has_category and sum(is_like) >= max(2, 0.6 * len(cells)):
        return True
    if any(map(_names_values, cells, columns)):
        return False
    if any(map(_is_common_value, cells, columns)):
        return True
    if any(kind and not any(map(cell_kind, column)) for kind, column in zip(kinds, columns, strict=True)):
        return False
    if all(is_like):
        return True
    values = [cell for cell, kind, column in zip(cells, kinds, columns, strict=True) if kind and column_kind(column)]
    return (bool(values) and not _is_series(values)) or any(map(_is_code_like, cells, columns))


def is_surely_header(row: RawRow, rest: Sequence[RawRow]) -> bool:
    """Whether a row has a word over a column of numbers or dates."""
    return any(map(_names_values, row.stripped, columns_of(rest, len(row.cells))))


def is_plain_header(row: RawRow, rest: Sequence[RawRow]) -> bool:
    """Whether a row has a word of its own over every column, several of which hold numbers or dates."""
    if len(set(row.filled)) < len(row.cells) or any(map(cell_kind, row.filled)):
        return False
    columns = columns_of(rest, len(row.cells))
    is_value = (cell in column for cell, column in zip(row.stripped, columns, strict=False))
    return sum(map(_names_values, row.stripped, columns)) > 1 and not any(is_value)


def _names_values(cell: str, column: Sequence[str]) -> bool:
    """Whether a cell is of another kind than the numbers or dates under it."""
    if is_placeholder(cell) or (kind := column_kind(column)) is None:
        return False
    return cell_kind(cell) != kind


def _is_tick_box(name: str, column: Sequence[str]) -> bool:
    """Whether a column holds this name where it is ticked, and else nothing."""
    return set(column) <= {name, "", "0", "-", "."} and set(column) != {name}


def _is_common_value(cell: str, column: Sequence[str]) -> bool:
    """Whether a word is often found under itself, as a category is."""
    is_common = column.count(cell) >= max(2, 0.05 * len(column))
    return is_common and not (_is_tick_box(cell, column) or is_placeholder(cell) or cell_kind(cell))


def may_be_data(header: RawRow, rest: Sequence[RawRow]) -> bool:
    """Whether a header leaves doubt: it has no word over numbers, and has a number or a cell that comes again.

    Or it has only words, which look like those under it.
    """
    if is_surely_header(header, rest):
        return False
    columns = columns_of([row for row in rest if row.filled != header.filled], len(header.cells))
    if any(
        cell and cell in column and "" not in column for cell, column in zip(header.stripped, columns, strict=False)
    ):
        return True
    if any(cell_kind(cell) and not _YEAR.fullmatch(cell) for cell in header.filled):
        return True
    if not columns or not header.stripped[0] or any(map(_is_usual_name, header.stripped)):
        return False
    return math.prod(map(_chance_as_value, header.stripped, columns)) >= _LEAST_CHANCE


def _is_usual_name(cell: str) -> bool:
    hints = hints_of(cell)
    return hints.is_key or hints.is_prose or hints.is_list or bool(_USUAL_NAME.fullmatch(cell))


def _chance_as_value(cell: str, column: Sequence[str]) -> float:
    """Roughly how likely one more value is to be new to the column, and written as this cell is."""

    def style(text: str) -> tuple[bool, ...]:
        return text[:1].isupper(), text.isupper(), "_" in text, any(map(str.isdigit, text))

    counts, wanted = Counter(column), style(cell)
    alike = [count for text, count in counts.items() if text and style(text) == wanted]
    if cell in counts:
        return 1.0
    return (alike.count(1) + 1) / (len(column) + 1) if alike else 0.0


def _is_year_label(cell: str, column: Sequence[str]) -> bool:
    return bool(_YEAR.fullmatch(cell)) and 2 * sum(bool(_YEAR.fullmatch(below)) for below in column) < len(column)


def _numbers_columns(cells: Sequence[str], columns: Sequence[Sequence[str]]) -> bool:
    """Whether the cells are 0, 1, 2, as pandas writes them, or years over other values."""
    if len(cells) > 2 and list(cells) == list(map(str, range(len(cells)))):
        return True
    labelled = [(cell, column) for cell, column in zip(cells, columns, strict=True) if cell_kind(cell)]
    is_alone = len(labelled) == len(cells) == 1
    return bool(labelled) and not is_alone and all(_is_year_label(cell, column) for cell, column in labelled)


def _is_series(cells: Sequence[str]) -> bool:
    """Whether numbers run as the labels of columns do: 1, 2 or 10, 20, 30 or 5, 25, 50, 95."""
    if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", cell) for cell in cells):
        return False
    steps = {float(after) - float(before) for before, after in pairwise(cells)}
    if len(cells) >= 4:
        return min(steps) > 0 or max(steps) < 0
    return steps in ({1}, {-1}) or (len(cells) == 3 and len(steps) == 1 and 0 not in steps)


def _is_code_like(cell: str, column: Sequence[str]) -> bool:
    """Whether a cell and nearly all under it differ only in their digits, as `GO:0003735` and `GO:0043043` do."""

    def pattern(text: str) -> set[str]:
        return set(re.split("[;,|]", re.sub("[0-9]+", "0", text)))

    if cell_kind(cell) or not re.search("[0-9]", cell):
        return False
    wanted, cells = pattern(cell), column[:30]
    if not any(pattern(below) == wanted for below in cells[:4]):
        return False
    return sum(pattern(below) == wanted for below in cells) >= 0.9 * len(cells)


def further_header_rows(header: RawRow, rest: Sequence[RawRow]) -> list[RawRow]:
    """The rows right under a header that are no data: units, the options of questions, the names under groups."""
    for count, row in enumerate(rest[:2], 1):
        if row.filled and all(map(_QUALTRICS_IDS.match, row.filled)):
            return list(rest[:count])
    found: list[RawRow] = []
    for at, row in enumerate(rest[:_MOST_FURTHER_ROWS]):
        is_rule = all(map(_RULE.fullmatch, row.filled))
        if not is_rule and not (len(row.cells) == len(header.cells) and _continues(header, row, rest[at + 1 :])):
            break
        found.append(row)
    return max(found, _rows_about_series(rest), key=len)


def _rows_about_series(rows: Sequence[RawRow]) -> list[RawRow]:
    """Rows such as `Unit,%` and `Source,…`, with no number in them, over rows that each start with a period."""
    count = next((at for at, row in enumerate(rows[:20]) if _PERIOD.match(row.stripped[0])), 0)
    series = rows[count : count + 10]
    if count < 2 or len(series) < 3 or not all(_PERIOD.match(row.stripped[0]) for row in series):
        return []
    if any(cell_kind(cell) == "number" for row in rows[:count] for cell in row.filled):
        return []
    columns = columns_of(series, len(series[0].cells))[1:]
    return list(rows[:count]) if columns and all(column_kind(column) == "number" for column in columns) else []


def _continues(header: RawRow, row: RawRow, rest: Sequence[RawRow]) -> bool:
    """Whether a row under the header is more of the header."""
    cells, columns = row.stripped, columns_of(rest, len(row.cells))
    if not columns or len(cells) < 2:
        return False
    if any(cell in _SURVEY_FILLERS and cell not in column for cell, column in zip(cells, columns, strict=True)):
        return not cells[0]
    filled = [(cell, column) for cell, column in zip(cells, columns, strict=True) if cell]
    if _has_groups(header) and not cells[0] and all(columns[0]) and _fills_groups(header, row):
        is_option = [set(column) <= {cell, ""} and "" in column for cell, column in filled]
        if sum(is_option) > 1 or not any(cell in column or cell_kind(cell) for cell, column in filled):
            return True
    if any(cell in column and not is_placeholder(cell) for cell, column in filled):
        return False
    over_values = [(cell, column) for cell, column in filled if column_kind(column)]
    words = {cell for cell, column in over_values if _names_values(cell, column) and not cell[0].isdigit()}
    has_values = any(cell_kind(cell) for cell, _ in filled)
    if len(columns[0]) < 3:
        return len(words) > 3 and not has_values
    are_labels = bool(over_values) and all(_names_values(*pair) or _is_year_label(*pair) for pair in over_values)
    if not cells[0] and len(over_values) == len(filled):
        if all(_UNIT.fullmatch(cell) for cell, _ in filled):
            return all(columns[0]) or not all(is_placeholder(cell) for cell, _ in filled)
        if not header.stripped[0] and all(columns[0]):  # the corner over the rows' labels is blank throughout
            return are_labels
    if _has_groups(header) and _fills_groups(header, row):
        return are_labels
    return len(words) > 1 and not has_values


def _has_groups(header: RawRow) -> bool:
    """Whether a name stands for several columns, by being repeated or followed by blanks."""
    return any(name in ("", before) for before, name in pairwise(header.stripped))


def _fills_groups(header: RawRow, row: RawRow) -> bool:
    """Whether the row has a cell under most of the header's blanks and repeats."""
    pairs = zip(pairwise(header.stripped), row.stripped[1:], strict=True)
    under = [cell for (before, name), cell in pairs if name in ("", before)]
    return 2 * sum(map(bool, under)) > len(under)


def names_columns_with(header: RawRow, lower: RawRow) -> bool:
    """Whether the second row of a header is needed to tell the columns apart."""
    return len(lower.cells) == len(header.cells) and _has_groups(header) and _fills_groups(header, lower)


def group_names(header: RawRow) -> list[str]:
    """For each column, the header's cell over it or else the nearest to the left."""
    names = [""]
    for cell in header.stripped:
        names.append(cell or names[-1])
    return names[1:]


def joined_names(header: RawRow, lower: RawRow) -> list[str]:
    """A name for each column, such as `Population - 2020`."""
    groups = group_names(header)
    sizes = Counter(groups)
    names = []
    for group, name in zip(groups, lower.stripped, strict=True):
        if group and (name in ("", group, *_SURVEY_FILLERS) or sizes[group] == 1):
            names.append(group)
        else:
            names.append(f"{group} - {name}" if group else name)
    return names
