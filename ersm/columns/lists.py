"""Lists in a cell, and paths."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns.hints import NameHints
from ersm.columns.rule import NATIVE_SEPARATOR
from ersm.columns.strings import Strings, encoded, matching, picked, strings_of, to_numpy
from ersm.core import limits
from ersm.core.arrays import Array, Ragged, distinct
from ersm.core.errors import LimitError

_LEAST_RECURRING = 0.4
_STAND_IN = "\uffff"  # for a separator that does not split; it is no character


def enclosure_pattern(brackets: bool) -> str:
    """A regular expression for the parts of a cell in which a separator does not split: `Small (mouse, rat)`.

    In a list that is itself written in brackets, those parts are its quoted members.
    """
    return r"""[\[ ]'[^']*'|"[^"]*\"""" if brackets else r"\([^()\[\]]*\)|\[[^()\[\]]*\]"


def _protected(cell: str, separator: str, brackets: bool) -> str:
    return re.sub(enclosure_pattern(brackets), lambda part: part[0].replace(separator, _STAND_IN), cell)


def split_cell(cell: str, separator: str, brackets: bool) -> list[str]:
    """The members of one cell, as they were written."""
    if separator == NATIVE_SEPARATOR or not re.search(enclosure_pattern(brackets), cell):
        return cell.split(separator)
    return [member.replace(_STAND_IN, separator) for member in _protected(cell, separator, brackets).split(separator)]


def _enclosing(cells: Strings, separator: str, brackets: bool) -> Array:
    """The positions of the cells that hold a separator which does not split."""
    positions = np.flatnonzero(matching(cells, "[\"']" if brackets else r"[(\[]"))
    suspects = picked(cells, positions)
    emptied = pc.replace_substring_regex(suspects, enclosure_pattern(brackets), "()")
    before, after = (to_numpy(pc.count_substring(texts, separator)) for texts in (suspects, emptied))
    return np.asarray(positions[before != after])


def split_cells(cells: Strings, separator: str, brackets: bool) -> tuple[Ragged, Strings]:
    """`split_cell` for many: each cell as codes into the distinct members, and those members."""
    enclosing = np.zeros(0, np.int64) if separator == NATIVE_SEPARATOR else _enclosing(cells, separator, brackets)
    if len(enclosing):
        protected = strings_of(_protected(cell, separator, brackets) for cell in picked(cells, enclosing).to_pylist())
        sources = np.arange(len(cells))
        sources[enclosing] = len(cells) + np.arange(len(enclosing))
        cells = picked(pa.concat_arrays([cells, protected]), sources)
    lists = pc.split_pattern(cells, separator)
    codes, members = encoded(lists.values)
    return Ragged(to_numpy(lists.offsets).astype(np.int64), codes), pc.replace_substring(members, _STAND_IN, separator)


def cleaned(members: Strings, brackets: bool) -> Strings:
    """The members without the blanks, and if `brackets` the brackets and quotes, around them."""
    if brackets:
        members = pc.replace_substring_regex(members, r"""^\s*[\[{]?\s*["']?|["']?\s*[\]}]?\s*$""", "")
    return pc.utf8_trim_whitespace(members)


def has_brackets(cells: Strings) -> bool:
    return bool(matching(cells, r"^(?:\[.*\]|\{[^:]*\})$").all() and matching(cells, """^.["']|,""").any())


def find_separator(cells: Strings, hints: NameHints) -> str | None:
    """What parts the members of these distinct cells, if they are lists."""
    for separator in (NATIVE_SEPARATOR, "|", ";", ","):
        if not to_numpy(pc.match_substring(cells, separator)).any():
            continue
        if separator == NATIVE_SEPARATOR or _Split(cells, separator).is_list(hints):
            return separator
    return None


def likeliest_separator(cells: Strings) -> str:
    """For a column that the user says is one of lists. A comma is the last resort, since members hold commas too."""
    return next((separator for separator in "|;" if matching(cells, f"[{separator}]").mean() >= 0.05), ",")


class _Split:
    """Distinct cells split on trial."""

    def __init__(self, cells: Strings, separator: str) -> None:
        self.separator = separator
        rows, members = split_cells(cells, separator, brackets=False)
        codes, self.names = encoded(cleaned(members, brackets=False))
        rows = rows.mapped(codes)
        self.rows = rows.where(matching(self.names, ".")[rows.items])
        self.lists = self.rows.take(np.flatnonzero(self.rows.lengths() > 1))  # the cells with several members
        once_a_cell = Ragged.from_pairs(self.rows.owners(), self.rows.items, len(self.rows)).items
        self.recurs: Array = np.bincount(once_a_cell, minlength=len(self.names)) > 1

    def is_list(self, hints: NameHints) -> bool:
        if not len(self.lists):
            return False
        return self._has_few_members() or (not hints.is_prose and self._has_many_members(hints))

    def _has_few_members(self) -> bool:
        """Most members recur, in different combinations, as genres do."""
        rows, lists = self.rows, self.lists
        # Prose has the odd separator too, but there most cells hold a text that is found nowhere else.
        if self.recurs[rows.items].mean() < _LEAST_RECURRING:
            return False
        recurring = self.recurs[lists.items].mean()
        if self.separator != ",":
            return bool(recurring >= _LEAST_RECURRING)
        # Commas also part names and places, as in "Boston, MA"; there each member keeps to its position.
        leading = rows.items[rows.starts[:-1][rows.lengths() > 0]]
        following = distinct(np.delete(lists.items, lists.starts[:-1]))
        moving = np.isin(following, leading).mean()
        return bool((recurring >= 0.5 and moving >= 0.1) or (recurring >= 0.75 and np.ptp(lists.lengths()) > 0))

    def _has_many_members(self, hints: NameHints) -> bool:
        """Most members occur once, as in a cast. They are short, and those that recur do so in any position."""
        words = to_numpy(pc.count_substring(self.names, " "))[self.lists.items] + 1
        if words.mean() > 4:
            return False
        if hints.is_list:
            return self.separator != "," or bool((words > 1).mean() >= 0.8) or self._members_move()
        is_usual = len(self.lists) >= 0.3 * len(self.rows)
        return is_usual and bool(self.recurs[self.lists.items].mean() >= 0.02) and self._members_move()

    def _members_move(self) -> bool:
        """The town of an address keeps its place, counted from one end or the other. An actor does not."""
        rows = self.rows
        owners = rows.owners()
        from_start = np.arange(len(rows.items)) - rows.starts[owners]
        moves = self.recurs.copy()
        for places in (from_start, rows.lengths()[owners] - from_start):
            moves &= Ragged.from_pairs(rows.items, places, len(self.names)).lengths() > 1
        return bool(moves.any() and moves.sum() >= 0.3 * self.recurs.sum())


def find_path(values: Strings) -> str | None:
    if not to_numpy(pc.match_substring(values, "::")).any():
        return None
    filled = picked(values, matching(values, "."))
    return "::" if matching(filled, r"^[^\s:]+::[^:]").mean() >= 0.3 else None


def prefixes(value: str, separator: str) -> list[str]:
    """`devel::lang:perl` gives `devel`, `devel::lang` and itself."""
    pattern = ":+" if separator == "::" else f"(?:{re.escape(separator)})+"
    ends = [match.start() for match in re.finditer(pattern, value)] if separator in value else []
    if len(ends) > limits.SCHEMA_DEPTH:
        raise LimitError(f"the path {value[:40]!r}… is more than {limits.SCHEMA_DEPTH:,} levels deep")
    return [*(value[:end] for end in ends if end), value]
