"""The resources nearest to one, by the Jaccard distance of their concepts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ersm.backends.protocols import Resource
from ersm.core.arrays import chunks, integers
from ersm.core.errors import ErsmError
from ersm.core.results import Record, Result, table_lines
from ersm.explore.identity import Identity
from ersm.explore.space import Space
from ersm.model.scope import Named, any_of, opposite

_FETCHED_AT_ONCE = 64


@dataclass(frozen=True)
class Neighbour:
    """A resource, and its distance from the one asked about."""

    id: str
    dist: float


class Similar(list[Neighbour], Result):
    """Nearest first; ties in the order in which resources are listed. `origin` is the space of the one asked about."""

    def __init__(self, origin: Space, neighbours: Iterable[Neighbour]) -> None:
        super().__init__(neighbours)
        self.origin = origin

    def fields(self) -> list[str]:
        return ["id", "dist"]

    def records(self) -> Iterator[Record]:
        return ({"id": neighbour.id, "dist": neighbour.dist} for neighbour in self)

    @cached_property
    def _name_column(self) -> str | None:
        return Identity(self.origin.lattice.whole).name_column

    @property
    def titles(self) -> list[str]:
        """Of the texts that `described` gives. Where ids say little, a column such as a film's title goes with them."""
        return ["id", *([self._name_column] if self._name_column else []), "dist", "difference"]

    def described(self, neighbours: Sequence[Neighbour]) -> Iterator[tuple[Resource, list[str]]]:
        """Each one's resource, and its texts for a person to read."""
        home = self.origin.lattice.whole
        for batch in chunks(len(neighbours), _FETCHED_AT_ONCE):
            named = home.counts.within((any_of([Named(frozenset(each.id for each in neighbours[batch]))]),))
            resources = {resource.id: resource for page in named.pages((), 0, None, None) for resource in page}
            for neighbour in neighbours[batch]:
                if resource := resources.get(neighbour.id):  # a live table may have lost it
                    space = home.search([home.parser.resource_term(neighbour.id)])
                    name = [resource.cells[self._name_column]] if self._name_column else []
                    yield resource, [neighbour.id, *name, f"{neighbour.dist:.3f}", self._difference(space)]

    def _difference(self, other: Space) -> str:
        """What a neighbour has that the origin lacks; and what it lacks, unless another value already says so."""
        schema, ours, theirs = self.origin.lattice.schema, set(self.origin.intent), set(other.intent)
        gained = [c for c in schema.label_of(theirs) if c not in ours and not schema.is_bare[c]]
        changed = {schema.concepts[c].column for c in gained} - {None}
        lost = [c for c in schema.label_of(ours) if c not in theirs and schema.concepts[c].column not in changed]
        sides = [(sign, [schema.names[c] for c in side]) for sign, side in (("+", gained), ("−", lost)) if side]
        return "  ".join(f"{sign} {_first_few(names)}" for sign, names in sides) or "the same concepts"

    def lines(self, limit: int | None = None) -> Iterable[str]:
        return table_lines(self.titles, [texts for _, texts in self.described(self[:limit])])


def _first_few(names: list[str], shown: int = 4) -> str:
    return ", ".join(names[:shown]) + (f" and {len(names) - shown:,} more" if len(names) > shown else "")


def similar_resources(root: Space, name: str, top: int) -> Similar:
    """The `top` resources of a lattice's root that are nearest to the one with that name."""
    if top < 0:
        raise ErsmError("a number of resources cannot be negative")
    home = root.lattice
    found = home.parser.resource(name)
    origin = home.whole.search([home.parser.resource_term(found)])
    is_counted, intent = ~home.schema.is_bare, integers(origin.intent)
    others = home.counts.within((opposite(Named(frozenset([found]))),))
    nearest = others.nearest(intent[is_counted[intent]], np.flatnonzero(is_counted), top) if top else []
    return Similar(origin, (Neighbour(*each) for each in nearest))
