"""A space laid out along one to three concepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ersm.backends.protocols import Counts, GridGroups, Label, Tally
from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, Ragged
from ersm.core.cancel import checkpoint
from ersm.core.errors import ErsmError, LimitError


@dataclass(frozen=True)
class Cell:
    at: tuple[str | None, ...]  # None is "(none)"
    card: int
    weight: float
    sum: float | None = None
    mean: float | None = None


@dataclass(frozen=True)
class Grid:
    axes: list[str]
    headings: list[list[str | None]]  # along each axis, those that occur
    cells: list[Cell]  # those that are not empty
    measure: str | None = None

    def __iter__(self) -> Iterator[Cell]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)


def make_grid(counts: Counts, label: Label, tally: Tally | None, by: Sequence[int], measure: str | None) -> Grid:
    if not 1 <= len(by) <= 3:
        raise ErsmError(f"a grid has one to three axes, not {len(by)}")
    names = counts.schema.names
    if tally is None:
        return Grid([names[concept] for concept in by], [[] for _ in by], [], measure)
    axes = [children if len(children := counts.schema.children[c]) else np.array([c]) for c in by]
    axes = [axis[tally.cards[axis] > 0] for axis in axes]
    shape = [len(axis) + 1 for axis in axes]

    keys = NOTHING
    amounts: list[Array] = [np.empty(0)] * (2 if measure is None else 4)
    for placed in counts.grid_groups(label, axes, measure):
        checkpoint()
        groups, new_keys = _cell_keys(placed, shape)
        keys, cell_of = _numbered(np.append(keys, new_keys), int(np.prod(shape)))
        amounts = [
            np.bincount(cell_of, np.append(old, new[groups]), len(keys))
            for old, new in zip(amounts, placed.amounts, strict=True)
        ]

    positions = np.unravel_index(keys, shape)
    headings: list[list[str | None]] = [[*(names[concept] for concept in axis.tolist()), None] for axis in axes]
    places = zip(*([own[at] for at in ats.tolist()] for own, ats in zip(headings, positions, strict=True)), strict=True)
    cells = [_cell(*fields) for fields in zip(places, *(amount.tolist() for amount in amounts), strict=True)]
    occurring = [own if (ats == len(own) - 1).any() else own[:-1] for own, ats in zip(headings, positions, strict=True)]
    return Grid([names[concept] for concept in by], occurring, cells, measure)


def _cell(at: tuple[str | None, ...], card: float, weight: float, total: float | None = None, held: float = 0) -> Cell:
    return Cell(at, int(card), weight, total, total / held if total is not None and held else None)


def _numbered(keys: Array, possible: int) -> tuple[Array, Array]:
    """The distinct keys, and the place of each key among them."""
    if possible > len(keys):
        return np.unique(keys, return_inverse=True)
    occurs = np.bincount(keys, minlength=possible) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[keys]


def _cell_keys(placed: GridGroups, shape: list[int]) -> tuple[Array, Array]:
    """Each (group, cell) in which it falls. The last place on an axis is "(none)"."""
    count = len(placed.amounts[0])
    if np.prod([np.maximum(1, axis.lengths()) for axis in placed.positions], axis=0).sum() > limits.GRID_ENTRIES:
        raise LimitError(f"this grid would place resources over {limits.GRID_ENTRIES:,} times; choose narrower axes")
    groups, keys = np.arange(count), np.zeros(count, np.int64)
    for axis, size in zip(placed.positions, shape, strict=True):
        lengths = axis.lengths()
        filled = np.insert(axis.items, axis.starts[:-1][lengths == 0], size - 1)
        if len(filled) == count:
            keys = keys * size + filled[groups]
            continue
        places = Ragged(np.append(0, np.cumsum(np.maximum(1, lengths))), filled).take(groups)
        groups, keys = np.repeat(groups, places.lengths()), np.repeat(keys, places.lengths()) * size + places.items
    return groups, keys
