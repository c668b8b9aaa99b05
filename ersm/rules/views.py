"""The exact rules that a space's views give."""

from collections.abc import Iterator

from ersm.core.errors import LimitError
from ersm.explore.space import Space
from ersm.rules.rule import Rule


def view_rules(space: Space) -> Iterator[Rule]:
    """Each irreducible view implies the rest of the closed view, with no exception. Their lift is not counted."""
    views = space.irreducible_views
    if views.truncated:
        raise LimitError(f"{space!r} has too many irreducible views to list its rules; try a larger --min-card")
    for view in views:
        if implied := tuple(name for name in space.closed_view if name not in view):
            yield Rule(space.lattice.root, view, implied, space.card, 1.0, None, 0)
