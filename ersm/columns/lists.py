"""Lists in a cell, and paths."""

import re

import numpy as np
import pyarrow.compute as pc

from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.columns.strings import Strings, encoded, matching, picked, to_numpy
from ersm.core import limits
from ersm.core.arrays import Ragged, distinct
from ersm.core.errors import LimitError

_LEAST_RECURRING = 0.4


def split_cells(cells: Strings, separator: str) -> tuple[Ragged, Strings]:
    """Each cell as codes into the distinct members, which are as they were written."""
    lists = pc.split_pattern(cells, separator)
    codes, members = encoded(lists.values)
    return Ragged(to_numpy(lists.offsets).astype(np.int64), codes), members


def cleaned(members: Strings, brackets: bool) -> Strings:
    if brackets:
        members = pc.replace_substring_regex(members, r"""^\s*[\[{]?\s*["']?|["']?\s*[\]}]?\s*$""", "")
    return pc.utf8_trim_whitespace(members)


def has_brackets(cells: Strings) -> bool:
    return bool(matching(cells, r"^(?:\[.*\]|\{[^:]*\})$").all() and matching(cells, """^.["']|,""").any())


def find_separator(cells: Strings) -> str | None:
    """A column is split only where its members recur in different combinations."""
    for separator in (NATIVE_SEPARATOR, "|", ";", ","):
        is_list = to_numpy(pc.match_substring(cells, separator))
        if is_list.any() and (separator == NATIVE_SEPARATOR or _members_recur(cells, separator)):
            return separator
    return None


def _members_recur(cells: Strings, separator: str) -> bool:
    rows, members = split_cells(cells, separator)
    codes, names = encoded(cleaned(members, brackets=False))
    rows = rows.mapped(codes)
    rows = rows.where(matching(names, ".")[rows.items])
    cells_with = np.bincount(Ragged.from_pairs(rows.owners(), rows.items, len(rows)).items, minlength=len(names))
    lists = rows.take(np.flatnonzero(rows.lengths() > 1))
    # Prose has the odd separator too, but there most cells hold a text that is found nowhere else.
    if not len(lists) or (cells_with[rows.items] > 1).mean() < _LEAST_RECURRING:
        return False
    recurring = (cells_with[lists.items] > 1).mean()
    if separator != ",":
        return bool(recurring >= _LEAST_RECURRING)
    # Commas also part names and places, as in "Boston, MA"; there each member keeps to its position.
    leading = rows.items[rows.starts[:-1][rows.lengths() > 0]]
    following = distinct(np.delete(lists.items, lists.starts[:-1]))
    moving = np.isin(following, leading).mean()
    return bool((recurring >= 0.5 and moving >= 0.1) or (recurring >= 0.75 and np.ptp(lists.lengths()) > 0))


def find_path(values: Strings) -> str | None:
    filled = picked(values, matching(values, "."))
    return "::" if len(filled) and matching(filled, r"^[^\s:]+::[^:]").mean() >= 0.3 else None


def prefixes(value: str, separator: str) -> list[str]:
    """`devel::lang:perl` gives `devel`, `devel::lang` and itself."""
    pattern = ":+" if separator == "::" else f"(?:{re.escape(separator)})+"
    ends = [match.start() for match in re.finditer(pattern, value)] if separator in value else []
    if len(ends) > limits.SCHEMA_DEPTH:
        raise LimitError(f"the path {value[:40]!r}… is more than {limits.SCHEMA_DEPTH:,} levels deep")
    return [*(value[:end] for end in ends if end), value]
