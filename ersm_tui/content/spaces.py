"""Spaces as rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ersm.frontend import Array, Space, Spaces, integers, natural_key, rounded_text
from ersm_tui.content.rows import Row, Section
from ersm_tui.content.target import space_order
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.memory import Memory

ORDERS = {
    "card": "largest first",
    "weight": "heaviest first",
    "dist": "nearest first",
    "name": "by what it adds or drops",
    "hits": "most visited first",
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
        changed = wording.lowest(set(space.intent).difference(here.intent) or set(here.intent).difference(space.intent))
        is_old = any(space in own for own in self.last_step)
        facts = [f"{min(0.99, space.card / here.card):.0%} of here"] if here.card and space < here else []
        facts += [f"weight {rounded_text(space.weight)}"] * self.state.lattice.counts.is_weighted
        facts += [f"hits {hits}"] if (hits := self.memory.hits_of(space)) else []
        facts += ["under min_card"] * space.below_min_card
        return Row(
            name or self.name(space),
            "old" if is_old else "",
            card=space.card,
            weight=space.weight,
            go=lambda state: state.go(space),
            space=space,
            concept=next(iter(wording.most_telling(changed)), None),
            note=" · ".join([name or self.name(space), *facts]),
        )

    def section(self, spaces: Spaces, skip: int = 0, count: int | None = None, under: Space | None = None) -> Section:
        order = self.order(spaces)

        def make(start: int, stop: int) -> Iterator[Row]:
            start, stop = start + skip, stop + skip
            positions = spaces.positions(start, stop) if order is None else order[start:stop]
            for space in spaces.at(positions):
                yield (
                    replace(self.row(space, self.state.wording.difference(under, space)), depth=1)
                    if under
                    else self.row(space)
                )

        return Section(len(spaces) - skip if count is None else count, make)

    def order(self, spaces: Spaces) -> Array | None:
        """None for their own order."""
        match self.state.order:
            case "weight":
                return np.argsort(-spaces.weights, kind="stable")
            case "dist" if spaces.dists is not None:
                return np.argsort(spaces.dists, kind="stable")
            case "hits":
                return np.lexsort((-spaces.cards, -integers(map(self.memory.hits_of, spaces.unordered()))))
            case "name":
                names = [natural_key(self.name(space)) for space in spaces.unordered()]
                return np.array(sorted(range(len(names)), key=names.__getitem__), np.intp)
        return space_order(self.state, spaces, self.state.order)
