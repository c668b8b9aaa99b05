"""Columns that the database refuses to give, for lack of a privilege or for what they hold."""

from collections import deque
from collections.abc import Callable
from typing import TypeVar

from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.model.names import find_column
from ersm.options import ReadOptions
from ersm.sql.relation import Relation
from ersm.sql.session import RefusedQuery

T = TypeVar("T")


def skipping_unreadable(read: Callable[[Relation], T], relation: Relation, options: ReadOptions, notes: list[str]) -> T:
    """Calls `read`. If the database refuses, calls it again without the columns that cannot be read.

    A column that the options name is never left out, as that would answer another question.
    """
    try:
        return read(relation)
    except RefusedQuery:
        causes = {name: cause for name in relation.fields if (cause := _why_unreadable(relation, name))}
        if len(causes) in (0, len(relation.fields)):
            raise
    asked = [options.id, options.weight, options.resource, options.tag, options.user, options.user_weight]
    asked += [*(options.facets or ()), *options.measures, *options.columns]
    needed = {find_column(text, list(relation.fields)) for text in asked if text is not None}
    for name, cause in causes.items():
        if name in needed:
            raise ErsmError(f"{relation.name}: column {name!r} cannot be read: {cause}")
        notes.append(Caveat(f"column {name!r} cannot be read, so it is left out: {cause}"))
    return read(relation.only([name for name in relation.fields if name not in causes]))


def _why_unreadable(relation: Relation, name: str) -> str | None:
    """Fetches each distinct cell, since one alone may be at fault."""
    cells = f"SELECT {relation.fields[name].key} AS k {relation.rows()} GROUP BY 1"
    try:
        deque(relation.session.batches(f"SELECT {relation.engine.fetched('k')} FROM ({cells}) g"), maxlen=0)
    except RefusedQuery as refusal:
        return refusal.cause
    return None
