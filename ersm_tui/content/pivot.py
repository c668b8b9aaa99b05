"""The Grid tab's table: rows, columns and slices, with totals."""

from dataclasses import dataclass

import numpy as np

from ersm.frontend import Cell, ErsmError, Grid
from ersm_tui.content.facets import under_no_child
from ersm_tui.state.exploration import Exploration

TOTAL = ""  # no concept has an empty name
At = tuple[str | None, ...]
_FEW_CHILDREN = 12


@dataclass(frozen=True, eq=False)
class Pivot:
    grid: Grid
    headings: list[list[str | None]]  # rows, columns and slices; an axis that is absent has only its total
    cells: dict[At, Cell]
    amount: str
    extent: tuple[float, float]  # of the amounts, totals aside

    def value(self, at: At) -> float | None:
        cell = self.cells.get(at)
        return getattr(cell, self.amount) if cell else None

    def terms(self, state: Exploration, at: At) -> list[str]:
        """What selects a cell."""
        exact, places = state.lattice.schema.finder.exact, zip(self.grid.axes, at, strict=False)
        return [
            term
            for axis, own in places
            if own != TOTAL
            for term in ([own] if own else under_no_child(state, exact[axis]))
        ]


def make_pivot(state: Exploration) -> Pivot:
    lattice, space, (amount, measure) = state.lattice, state.space, state.amount
    if not space.card:
        raise ErsmError("No resources, so no grid.")
    axes = [_drilled(state, axis) for axis in state.axes or _first_axes(state)]
    grid = lattice.grid(space, axes, measure)
    cells: dict[At, Cell] = {}
    # A resource may fall in several cells, so totals are counted, not added up.
    for kept in dict.fromkeys(tuple(at for at in own if at < len(axes)) for own in ((0, 1, 2), (0, 2), (1, 2), (2,))):
        if not kept:
            total = None if measure is None else space.measure(measure)
            cells[TOTAL, TOTAL, TOTAL] = Cell((), space.card, space.weight, *(total or ()))
            continue
        for cell in grid if len(kept) == len(axes) else lattice.grid(space, [axes[at] for at in kept], measure):
            place = dict(zip(kept, cell.at, strict=True))
            cells[tuple(place.get(at, TOTAL) for at in range(3))] = cell
    rows, columns, slices = [*grid.headings, [], []][:3]
    values = [value for cell in grid if (value := getattr(cell, amount)) is not None] or [0]
    return Pivot(
        grid, [[*rows, TOTAL], [*columns, TOTAL], slices or [TOTAL]], cells, amount, (min(values), max(values))
    )


def _first_axes(state: Exploration) -> list[str]:
    """Until the user pins some: two concepts that split the space a few ways."""
    schema, tally = state.lattice.schema, state.lattice.tally(state.space)
    ways = schema.children.where(tally.cards[schema.children.items] > 0).lengths()
    splits = np.where(
        ways > 0, ways > 1, (tally.cards > 0) & (tally.cards < tally.card) & (schema.parents.lengths() == 0)
    )
    if not len(schema):
        raise ErsmError("There are no concepts to lay a grid along.")
    best = np.lexsort((ways > _FEW_CHILDREN, ways == 0, schema.depths, ~splits))
    return [schema.names[concept] for concept in best[: min(2, max(1, int(splits.sum())))].tolist()]


def _drilled(state: Exploration, axis: str) -> str:
    """Going to a heading that has children puts those children on the axis."""
    schema = state.lattice.schema
    concept = schema.finder.exact[axis]
    within = (own for own in state.place.asked if len(schema.children[own]) and concept in schema.above([own]))
    return schema.names[next(within, concept)]
