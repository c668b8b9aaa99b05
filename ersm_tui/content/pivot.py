"""What the Grid tab draws: the engine's cross table, along axes that follow the exploration."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ersm.frontend import ErsmError, Grid, Pivot
from ersm_tui.state.exploration import Exploration

Place = tuple[str | None, ...]
_FEW_CHILDREN = 12


class ShadedPivot(NamedTuple):
    grid: Grid
    pivot: Pivot
    extents: dict[str, tuple[float, float]]  # by figure, the values of the lightest and the darkest shade
    highest: dict[Place, str]  # by slice, the cell in which the first measure is highest


def count_grid(state: Exploration) -> Grid:
    if not state.space.card:
        raise ErsmError("No resources, so no grid.")
    axes = [_drilled(state, axis) for axis in state.axes or _first_axes(state)]
    return state.lattice.grid(state.space, axes, state.grid.measures, state.target if state.grid.shows_target else None)


def lay_out(state: Exploration, grid: Grid) -> ShadedPivot:
    """A step can take away the column that was sorted by or subtracted. The table then does without."""
    settings = state.grid
    share = "all" if settings.share and len(grid.axes) == 1 else settings.share
    pivot = grid.pivot(None, False, share, None, settings.weighted)
    pair = settings.difference if len(settings.difference) == 2 else None
    for sort, difference in dict.fromkeys([(settings.sort, pair), (None, pair), (settings.sort, None)]):
        with suppress(ErsmError):
            pivot = grid.pivot(sort, bool(sort) and settings.descending, share, difference, settings.weighted)
            break
    extents = {}
    for figure in pivot.figures:
        values = [value for cell in grid if (value := figure.value(cell.at)) is not None] or [0]
        extents[figure.name] = min([0, *values] if figure.adds_up else values), max(values)
    for page in pivot.slices:
        pivot.rows(page)  # sorted here, on the worker
    slices: dict[Place, list[Place]] = {}
    if len(grid.axes) > 1 and (settings.measures or pivot.cells.target is not None):
        for cell in grid:
            slices.setdefault(cell.at[2:], []).append(cell.at)
    return ShadedPivot(grid, pivot, extents, {page: _highest(pivot, places) for page, places in slices.items()})


def _highest(pivot: Pivot, places: list[Place]) -> str:
    """Such as "7 × JFK (20.19)", as four shades cannot tell it. Empty if no one cell is highest."""
    figure, labels = pivot.figures[0], pivot.cells.labels
    values = {place: value for place in places if (value := figure.value(place)) is not None}
    most = max(values.values(), default=None)
    best = [place for place, value in values.items() if value == most]
    if len(best) != 1:
        return ""
    return f"{labels[0][best[0][0]]} × {labels[1][best[0][1]]} ({figure.text(most, False)})"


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
    within = (asked for asked in state.place.asked if len(schema.children[asked]) and concept in schema.above([asked]))
    return schema.names[next(within, concept)]
