"""The resources of a space with how many of their users gave them its tags: μ (Zhuge and He §2.2)."""

from typing import NamedTuple

import numpy as np

from ersm.backends.bitmaps import Bitmaps
from ersm.backends.protocols import Label
from ersm.core.arrays import Array
from ersm.explore.space import Owner, Space
from ersm.model.context import Context


class Vote(NamedTuple):
    given: float  # the weight of the users who gave the concept; for several concepts, the least
    total: float  # the weight of all who tagged the resource

    @property
    def mu(self) -> float:
        return self.given / self.total if self.total else 0.0


def has_votes(lattice: Owner) -> bool:
    """Whether several users tagged the resources."""
    counts = lattice.whole.counts
    return not counts.is_live and counts.context_of(()).votes is not None


class VotedResources:
    """A space's resources, each with its `Vote` for some concepts."""

    def __init__(self, context: Context, given: Array, totals: Array) -> None:
        self._context, self._given, self._totals = context, given, totals
        self._position_of = {name: at for at, name in enumerate(context.names(np.arange(len(context))))}

    def vote(self, resource_id: str) -> Vote:
        at = self._position_of[resource_id]
        return Vote(float(self._given[at]), float(self._totals[at]))

    def ordered(self, by_mu: bool) -> Bitmaps:
        """The resources by falling votes, or by falling μ. Each breaks the ties of the other."""
        mus = self._given / np.where(self._totals > 0, self._totals, 1)
        return Bitmaps(self._context.subset(np.lexsort((-self._given, -mus) if by_mu else (-mus, -self._given))))


def voted_resources(space: Space, concepts: Label) -> VotedResources | None:
    """None if users voted on none of the concepts, which must hold in the space."""
    if not (space.card and concepts and has_votes(space.lattice)):
        return None
    context = space.lattice.counts.context_of(space.label)
    assert context.votes is not None
    voted, amounts = context.votes.concepts, context.votes.amounts.items[:]
    is_wanted = np.isin(voted.items[:], concepts)
    if not is_wanted.any():
        return None
    given = np.full(len(context), np.inf)
    np.minimum.at(given, voted.owners()[is_wanted], amounts[is_wanted])
    return VotedResources(context, np.where(np.isinf(given), 0, given), context.votes.totals[:])
