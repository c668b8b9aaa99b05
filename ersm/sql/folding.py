"""Text in any letter case, and its natural order, inside the database. Both equal what Python does for a file."""

import sys
from functools import cache

from ersm.core.text import NUMBER_MARK, NUMBER_WIDTH
from ersm.sql.engines.base import SqlEngine
from ersm.sql.relation import Relation

_SAMPLE = 1000


@cache
def _foldable_letters() -> frozenset[str]:
    """Those beyond ASCII, on which the engines' LOWER cannot be trusted."""
    return frozenset(
        letter for letter in map(chr, range(128, min(sys.maxunicode, 0x1F000))) if letter.casefold() != letter
    )


def folded(relation: Relation, text: str) -> str:
    """SQL for `str.casefold` of a text. It looks up which letters beyond ASCII occur, and folds those by name."""
    engine = relation.engine
    if engine.folds_case:
        return engine.lower(text)
    unseen, result = set(_foldable_letters()), text
    while unseen:
        has_unseen = engine.matches(text, f"[{''.join(sorted(unseen))}]")
        rows = relation.session.query(f"SELECT {engine.fetched(text)} {relation.rows(has_unseen)} LIMIT {_SAMPLE}")
        letters = unseen.intersection("".join(cell for (cell,) in rows))
        for letter in sorted(letters):
            result = f"REPLACE({result}, {engine.string(letter)}, {engine.string(letter.casefold())})"
        if len(rows) < _SAMPLE or not letters:
            break
        unseen -= letters
    return engine.lower(result)


def with_padded_numbers(engine: SqlEngine, text: str) -> str:
    """SQL that gives each run of digits the mark and the width that `natural_key` gives it."""
    padded = engine.replaced(text, "([0-9]+)", NUMBER_MARK + "0" * (NUMBER_WIDTH - 1) + r"\1")
    return engine.replaced(padded, f"{NUMBER_MARK}0*([0-9]{{{NUMBER_WIDTH}}})", NUMBER_MARK + r"\1")
