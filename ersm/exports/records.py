"""Results as records: the JSON that the commands print, and rows for CSV."""

from collections.abc import Iterable, Iterator
from typing import Any

from ersm.backends.protocols import Resource
from ersm.core.text import unique_names
from ersm.explore.grid import Cell, Grid
from ersm.explore.space import Space

Record = dict[str, Any]


def space_record(space: Space, with_dist: bool = True) -> Record:
    record: Record = {"card": space.card, "weight": space.weight, "closed_view": space.closed_view}
    if with_dist and space.dist is not None:
        record["dist"] = space.dist
    if measures := space.measures:
        record["measures"] = {column: measure._asdict() for column, measure in measures.items()}
    return record


def space_rows(spaces: Iterable[Space]) -> Iterator[Record]:
    for space in spaces:
        row = space_record(space)
        measures = row.pop("measures", {})
        yield row | {f"{name}({column})": value for column, own in measures.items() for name, value in own.items()}


def _amounts(grid: Grid, cell: Cell) -> Record:
    measured = {} if grid.measure is None else {"sum": cell.sum, "mean": cell.mean}
    return {"card": cell.card, "weight": cell.weight, **measured}


def grid_record(grid: Grid) -> Record:
    return {"axes": grid.axes, "cells": [{"at": list(cell.at), **_amounts(grid, cell)} for cell in grid]}


def grid_rows(grid: Grid) -> Iterator[Record]:
    axes = unique_names(grid.axes, ["card", "weight", "sum", "mean"])
    for cell in grid:
        yield dict(zip(axes, (at or "(none)" for at in cell.at), strict=True)) | _amounts(grid, cell)


def resource_record(resource: Resource) -> Record:
    return {"id": resource.id, "weight": resource.weight, "cells": resource.cells}
