"""Spaces as rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ersm.frontend import Array, Space, Spaces, counted, integers, natural_key, rounded_text, share_text
from ersm_tui.content.rows import Row, Section
from ersm_tui.content.target import space_order
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.memory import Memory

DEFAULT_ORDER = "default"
ORDERS = {
    DEFAULT_ORDER: "common values, then ranges, then rare values",
    "rows": "largest first (card)",
    "weight": "heaviest first",
    "dist": "nearest first",
    "name": "by what it adds or drops",
    "visits": "most visited first (hits)",
}


@dataclass(frozen=True)
class SpaceRows:
    state: Exploration
    memory: Memory
    last_step: Sequence[Spaces]

    def name(self, space: Space) -> str:
        here, wording = self.state.space, self.state.wording
        is_comparable = here.card and space.lattice.scope_key == here.lattice.scope_key and space != here
        return wording.difference(here, space) if is_comparable else wording.view(space)

    def row(self, space: Space, name: str | None = None) -> Row:
        wording, here = self.state.wording, self.state.space
        is_comparable = here.card and space.lattice.scope_key == here.lattice.scope_key
        step = wording.step(here, space) if is_comparable else None
        gained = set(space.intent).difference(here.intent)
        differing = wording.lowest(gained or set(here.intent).difference(space.intent))
        changed = step.concepts if step else wording.most_telling(differing)
        text, facts = name or self.name(space), []
        if is_comparable and space < here:
            facts.append(f"{share_text(space.card / here.card)} of here")
        if self.state.lattice.counts.is_weighted:
            facts.append(f"weight {rounded_text(space.weight)}")
        if hits := self.memory.hits_of(space):
            facts.append(counted(hits, "visit"))
        return Row(
            text,
            "old" if any(space in spaces for spaces in self.last_step) else "",
            short=f"+ {wording.short(step.concepts[0])}" if step and name is None else "",
            aside=wording.along(here, space) if step else "",
            card=space.card,
            weight=space.weight,
            go=lambda state: state.go(space),
            space=space,
            concept=next(iter(changed), None),
            note=" · ".join([text, *facts]),
        )

    def section(
        self, spaces: Spaces, default_order: Array | None = None, row: Callable[[Space], Row] | None = None
    ) -> Section:
        """In the user's order; or else at the positions `default_order`; or else largest first."""
        order = default_order if self.state.order == DEFAULT_ORDER else self.order(spaces)

        def make(start: int, stop: int) -> Iterator[Row]:
            positions = spaces.positions(start, stop) if order is None else order[start:stop]
            return map(row or self.row, spaces.at(positions))

        return Section(len(spaces), make)

    def filtered(self, spaces: Spaces) -> Spaces:
        condition = self.state.listed.condition
        return self.state.lattice.filter(spaces, condition, self.memory.hits) if condition else spaces

    def largest(self, *lists: Spaces) -> tuple[int, float | None]:
        """The card that fills a bar, and the weight too if there are weights."""
        card = max(int(spaces.cards.max(initial=0)) for spaces in lists)
        weight = max(float(spaces.weights.max(initial=0)) for spaces in lists)
        return card, weight if self.state.lattice.counts.is_weighted else None

    def order(self, spaces: Spaces) -> Array | None:
        """Their positions in the user's order. None for largest first."""
        match self.state.order:
            case "weight":
                return np.argsort(-spaces.weights, kind="stable")
            case "dist" if spaces.dists is not None:
                return np.argsort(spaces.dists, kind="stable")
            case "visits":
                return np.lexsort((-spaces.cards, -integers(map(self.memory.hits_of, spaces.unordered()))))
            case "name":
                names = [natural_key(self.name(space)) for space in spaces.unordered()]
                return np.array(sorted(range(len(names)), key=names.__getitem__), np.intp)
        return space_order(self.state, spaces, self.state.order)
