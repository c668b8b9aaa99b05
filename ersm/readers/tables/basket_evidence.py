"""Tells rows of items from a table."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

from ersm.core.notes import Caveat
from ersm.readers.context_draft import ContextDraft
from ersm.readers.input_file import InputFile
from ersm.readers.item_lists import read_basket_lines
from ersm.readers.tables.layout import NUMBER, PREVIEW_ROWS, RawRow, usual_width


def lacks_header(preview: Sequence[RawRow]) -> bool:
    rows = [row for row in preview if row.filled]
    later = {item for row in rows[1:] for item in row.filled}
    return bool(rows) and (bool(later.intersection(rows[0].filled)) or all(map(NUMBER.fullmatch, rows[0].filled)))


def is_baskets(preview: Sequence[RawRow]) -> bool:
    """Rows, most often ragged, whose items move between positions, with no header."""
    rows = [row for row in preview if row.filled]
    reaches = Counter(row.reach for row in rows)
    if not rows or any(len(row.filled) < row.reach for row in rows):
        return False
    if len(reaches) == 1 and any(len(set(row.filled)) < row.reach or NUMBER.fullmatch(row.filled[0]) for row in rows):
        return False
    uses = Counter(item for row in rows for item in set(row.filled))
    if len(reaches) == 1 and (rows[0].reach < 2 or any(uses[item] == 1 for item in rows[0].filled)):
        return False
    widest = usual_width(rows)
    first = next((row for row in rows if len(row.filled) * 2 > widest), rows[0])
    has_header = first.reach == max(reaches) and all(uses[item] == 1 for item in first.filled)
    body = Counter(len(row.cells) for row in rows if row.line >= first.line)
    is_even = body.most_common(1)[0][1] >= 0.6 * body.total()
    if is_even and all(uses[item] == 1 for row in rows if row.line <= first.line for item in row.filled):
        return False
    places = Counter(item for item, _ in {(item, at) for row in rows for at, item in enumerate(row.filled)})
    moving = sum(count > 1 for count in places.values()) / max(1, sum(count > 1 for count in uses.values()))
    if is_even:
        return moving > 0.5 or any(uses[item] > 1 for row in rows if len(row.cells) == 1 for item in row.filled)
    return not has_header or moving > 0.3


def read_baskets(file: InputFile, rows: Iterable[RawRow]) -> ContextDraft:
    rest = iter(rows)
    preview = list(islice(rest, PREVIEW_ROWS))
    titles = _titles(preview)
    file.notes += [Caveat(f"{file.name}: skipped {row} above the baskets") for row in titles if row.filled]
    body = chain(preview[len(titles) :], rest)
    return read_basket_lines(file, ((row.line, row.filled) for row in body if row.filled != ["```"]))


def _titles(preview: Sequence[RawRow]) -> Sequence[RawRow]:
    """Leading comments, and a phrase that stands apart and never comes again."""
    uses = Counter(item for row in preview for item in row.filled)
    for at, row in enumerate(preview):
        if not row.filled or row.filled[0].startswith(("# ", "```")):
            continue
        is_apart = at + 2 < len(preview) and not preview[at + 1].filled
        if not (is_apart and len(row.filled) == 1 and " " in row.filled[0] and uses[row.filled[0]] == 1):
            return preview[:at]
    return []
