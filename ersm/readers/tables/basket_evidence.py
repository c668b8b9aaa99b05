"""Tells rows of items from a table, and from text that is neither."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from ersm.readers.context_draft import ContextDraft
from ersm.readers.input_file import InputFile
from ersm.readers.item_lists import read_basket_lines
from ersm.readers.tables.raw_rows import PREVIEW_ROWS, RawRow, cell_kind, column_kind, columns_of, skipped, usual_width

_PUNCTUATED = re.compile(r"""[.,;:!?)\]}"]$|^[(\[{"<]|^[=|*-]+$|^[0-9]+:[0-9]{2}""")  # as the words of prose and logs


def lacks_header(preview: Sequence[RawRow]) -> bool:
    """Whether the first row is all numbers, or has an item that comes again."""
    rows = [row for row in preview if row.filled]
    later = {item for row in rows[1:] for item in row.filled}
    return bool(rows) and (bool(later.intersection(rows[0].filled)) or all(map(cell_kind, rows[0].filled)))


def may_be_baskets(preview: Sequence[RawRow]) -> bool:
    """Whether rows look like sets: no gaps, hardly an item twice in a row, and items that recur in other positions."""
    rows = [row for row in preview if row.filled]
    if not rows or any(len(row.filled) < row.reach for row in rows):
        return False
    if sum(len(set(row.filled)) < row.reach for row in rows) > max(1, 0.3 * len(rows)):
        return False
    recurring = _recurring_share(rows)
    return (recurring > 0.1 and _moving_share(rows) > 0.3) or (recurring > 0.3 and len({row.reach for row in rows}) > 2)


def is_baskets(preview: Sequence[RawRow]) -> bool:
    """Whether delimited rows are surely baskets: they look like sets, and no header stands over them."""
    rows = [row for row in preview if row.filled]
    reaches = Counter(row.reach for row in rows)
    if len(reaches) == 1 and any(len(set(row.filled)) < row.reach or cell_kind(row.filled[0]) for row in rows):
        return False
    if not may_be_baskets(rows):
        return False
    uses = Counter(item for row in rows for item in set(row.filled))
    if len(reaches) == 1 and (rows[0].reach < 2 or any(uses[item] == 1 for item in rows[0].filled)):
        return False
    widest = usual_width(rows)
    first = next((row for row in rows if len(row.filled) * 2 > widest), rows[0])
    body = Counter(len(row.cells) for row in rows if row.line >= first.line)
    if body.most_common(1)[0][1] < 0.6 * body.total():
        has_header = first.reach == max(reaches) and all(uses[item] == 1 for item in first.filled)
        return not has_header or _moving_share(rows) > 0.3
    if all(uses[item] == 1 for row in rows if row.line <= first.line for item in row.filled):
        return False
    return _moving_share(rows) > 0.5 or any(uses[row.filled[0]] > 1 for row in rows if len(row.cells) == 1)


def are_words_baskets(preview: Sequence[RawRow]) -> bool:
    """Whether lines of words, parted by spaces, are baskets rather than prose, a log or a table."""
    rows = [row for row in preview if row.filled]
    words = [word for row in rows for word in row.filled]
    if sum(bool(_PUNCTUATED.search(word)) for word in words) > 0.03 * len(words):
        return False
    if len({row.reach for row in rows}) > 1:
        return may_be_baskets(rows) and _recurring_share(rows) > 0.3 and not is_spaced_table(rows)
    has_values = any(map(column_kind, columns_of(rows[1:], rows[0].reach)))
    return not has_values and lacks_header(rows) and all(len(set(row.filled)) == row.reach for row in rows)


def is_spaced_table(preview: Sequence[RawRow]) -> bool:
    """Whether rows that were split at spaces have one width, a header that may be one cell short aside."""
    reaches = [row.reach for row in preview if row.filled]
    return len(reaches) > 2 and len(set(reaches[1:])) == 1 and reaches[1] - reaches[0] in (0, 1) and reaches[0] > 1


def _recurring_share(rows: Sequence[RawRow]) -> float:
    """The share of the cells whose item is in another row too."""
    uses = Counter(item for row in rows for item in set(row.filled))
    return sum(count for count in uses.values() if count > 1) / uses.total()


def _moving_share(rows: Sequence[RawRow]) -> float:
    """The share of the recurring items that are found in more than one position."""
    uses = Counter(item for row in rows for item in set(row.filled))
    places = Counter(item for item, _ in {(item, at) for row in rows for at, item in enumerate(row.filled)})
    recurring = [item for item, count in uses.items() if count > 1]
    return sum(places[item] > 1 for item in recurring) / max(1, len(recurring))


def read_baskets(file: InputFile, rows: Iterable[RawRow], is_guess: bool) -> ContextDraft:
    """A resource for each row, past any titles."""
    rest = iter(rows)
    preview = list(islice(rest, PREVIEW_ROWS))
    titles = _titles(preview)
    file.notes += skipped(file.name, [row for row in titles if row.filled], "above the baskets")
    body = chain(preview[len(titles) :], rest)
    return read_basket_lines(file, ((row.line, row.filled) for row in body), is_guess)


def _titles(preview: Sequence[RawRow]) -> Sequence[RawRow]:
    """Leading comments, and a phrase that stands apart and never comes again."""
    uses = Counter(item for row in preview for item in row.filled)
    for at, row in enumerate(preview):
        if not row.filled or row.filled[0].startswith("# "):
            continue
        is_apart = at + 2 < len(preview) and not preview[at + 1].filled
        if not (is_apart and len(row.filled) == 1 and " " in row.filled[0] and uses[row.filled[0]] == 1):
            return preview[:at]
    return []
