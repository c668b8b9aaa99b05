"""The exact rules that views give: each irreducible view of a space implies the rest of its closed view."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby
from typing import IO, Any

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array, Ragged, integers
from ersm.core.errors import LimitError
from ersm.core.text import tidy
from ersm.explore.irreducible import irreducible_views
from ersm.explore.space import Spaces
from ersm.exports.bulk import batches, joined, spelled
from ersm.exports.tables import write_columns
from ersm.model.schema import Schema

Gaps = tuple[tuple[int, ...], ...]
_KEPT_GAPS = 1 << 15


def write_view_rules(file: IO[str], spaces: Spaces) -> None:
    schema = spaces.lattice.schema
    names, views_of = spelled(sorted(schema.names)), lru_cache(_KEPT_GAPS)(partial(_views_meeting, schema))

    def columns(batch: Spaces) -> dict[str, list[Any]]:
        intents = batch.backend.intents(batch.numbers)
        owners, views = _irreducible_views(batch, intents, views_of)
        views = schema.name_places(views)
        closed = schema.name_places(schema.lowest(intents)).take(owners)
        implied = closed.where(~_holds(views, closed.owners(), closed.items))
        kept = np.flatnonzero(implied.lengths())
        premises, conclusions = (joined(side.take(kept), names) for side in (views, implied))
        weights = list(map(tidy, batch.weights[owners[kept]].tolist()))
        return {"if": premises, "then": conclusions, "card": batch.cards[owners[kept]].tolist(), "weight": weights}

    parts = (columns(spaces.where(batch)) for batch in batches(len(spaces), "writing rules"))
    write_columns(file, parts, ["if", "then", "card", "weight"])


def _holds(lists: Ragged, rows: Array, items: Array) -> Array:
    """Whether each of these rows, which are sorted, holds that item."""
    keys, wanted = np.append(lists.owners() << 32 | lists.items, 1 << 62), rows << 32 | items
    return np.asarray(keys[keys.searchsorted(wanted)] == wanted)


def _gaps(spaces: Spaces, intents: Ragged) -> tuple[Array, Ragged]:
    """For each edge from above, the position of its space, and what that space has and the predecessor has not."""
    above = spaces.backend.predecessors(spaces.numbers)
    predecessors, predecessor_of = np.unique(above.items, return_inverse=True)
    gained = intents.where(~np.isin(intents.items, spaces.lattice.root.intent)).take(above.owners())
    is_shared = _holds(spaces.backend.intents(predecessors), predecessor_of[gained.owners()], gained.items)
    return above.owners(), gained.where(~is_shared)


def _irreducible_views(
    spaces: Spaces, intents: Ragged, views_of: Callable[[Gaps], list[list[int]] | None]
) -> tuple[Array, Ragged]:
    """The position of each view's space, and its concepts.

    A gap of one concept puts it in every view. The gaps that those leave unmet are few, and recur among spaces.
    """
    owners, gaps = _gaps(spaces, intents)
    singles = np.flatnonzero(gaps.lengths() == 1)
    needed = Ragged.from_pairs(owners[singles], gaps.take(singles).items, len(spaces))
    unmet = np.flatnonzero(gaps.where(_holds(needed, owners[gaps.owners()], gaps.items)).lengths() == 0)
    endings: list[list[list[int]]] = [[[]]] * len(spaces)
    for owner, pairs in groupby(zip(owners[unmet].tolist(), gaps.take(unmet).tolist(), strict=True), lambda p: p[0]):
        if (found := views_of(tuple(tuple(gap) for _, gap in pairs))) is None:
            space = spaces.at(np.array([owner]))[0]
            raise LimitError(f"{space!r} has too many irreducible views to list its rules; try a larger --min-card")
        endings[owner] = found
    owners = np.repeat(np.arange(len(spaces)), integers(map(len, endings)))
    rest = Ragged.from_lists([view for views in endings for view in views])
    return owners, Ragged.united([needed.take(owners), rest], len(owners))


def _views_meeting(schema: Schema, gaps: Gaps) -> list[list[int]] | None:
    """Short ones first, and then by name. None if they are too many."""
    concepts = sorted(set().union(*gaps))
    holds = np.array([[concept in gap for concept in concepts] for gap in map(set, gaps)], bool)
    views, is_cut = irreducible_views(schema, concepts, holds, limits.IRREDUCIBLE_VIEWS)
    return None if is_cut else sorted(views, key=lambda view: (len(view), sorted(schema.names[c] for c in view)))
