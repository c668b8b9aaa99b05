"""Counts the cells of a grid and their totals, as arrays.

A cell is a key: its place on each axis, as digits. After an axis's concepts come "(none)" and then the total. A
resource may fall in several cells, so a total is added up from cells only along axes on which none does.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ersm.backends.protocols import Counts, GridGroups, Label
from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, Ragged, narrowed, renumbered, run_starts
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.model.variable import Variable


class CellCounter:
    def __init__(self, counts: Counts, label: Label, axes: Sequence[Array]) -> None:
        self._counts, self._label, self._axes = counts, label, axes
        self.shape = [len(axis) + 2 for axis in axes]
        # Which axes are totalled: none, the rows, the columns, or both. A third axis has slices, with no total.
        self._totalled = [(), (0,)] if len(axes) == 1 else [(), (0,), (1,), (0, 1)]

    def sums(self, variables: Sequence[Variable]) -> tuple[Array, list[Array]]:
        """The keys that occur, ascending; and by key, card, weight, and each variable's sum and count."""
        keys = NOTHING
        amounts: list[Array] = [np.empty(0)] * (2 + 2 * len(variables))
        for groups in self._counts.grid_groups(self._label, self._axes, variables):
            cells = self._summed(*self._placed_amounts(groups, ()))
            parts = [(keys, amounts)]
            for totalled in self._totalled:
                report("counting cells")
                if all(groups.positions[axis].lengths().max(initial=0) <= 1 for axis in totalled):
                    parts.append((self._total_keys(cells[0], totalled), cells[1]))
                else:
                    parts.append(self._placed_amounts(groups, totalled))
            all_keys, all_amounts = zip(*parts, strict=True)
            keys, amounts = self._summed(
                np.concatenate(all_keys), list(map(np.concatenate, zip(*all_amounts, strict=True)))
            )
        return keys, amounts

    def statistics(self, column: str, keys: Array) -> dict[str, Array]:
        """For each of the keys, what needs the column's values: count, distinct, min, median and max; or NaN."""
        parts: list[tuple[Array, Array, Array]] = [(NOTHING, np.empty(0), np.empty(0))]
        for groups in self._counts.grid_groups(self._label, self._axes, (), column):
            parts += self._values_by_cell(groups)
            _check_entries(sum(len(part[0]) for part in parts))
        cells, values, cards = map(np.concatenate, zip(*parts, strict=True))
        if len(parts) > 1 + len(self._totalled):  # a cell's values came in several batches
            order = np.argsort(values)
            cells, values, cards = _distinct_pairs(cells[order], values[order], cards[order])
        starts = run_starts(cells)
        _, places, runs = np.intersect1d(keys, cells[starts], assume_unique=True, return_indices=True)
        first, end = np.zeros((2, len(keys)), np.int64)
        first[places], end[places] = starts[runs], np.append(starts, len(cells))[runs + 1]
        before = np.append(0, np.cumsum(cards))  # how many numbers precede each distinct one
        count, values = (before[end] - before[first]).astype(np.int64), np.append(values, np.nan)

        def ranked(rank: Array) -> Array:
            return np.where(count > 0, values[before.searchsorted(before[first] + rank, "right") - 1], np.nan)

        median = ranked((count - 1) // 2) / 2 + ranked(count // 2) / 2
        extremes = {"min": ranked(0 * count), "max": ranked(count - 1)}
        return {"count": count, "distinct": end - first, "median": median, **extremes}

    def _values_by_cell(self, groups: GridGroups) -> Iterator[tuple[Array, Array, Array]]:
        """The `_distinct_pairs` of the cells, and of each kind of total. One sort of the values serves them all."""
        assert groups.values is not None, "they were asked for"
        by_value = np.argsort(groups.values)[: np.count_nonzero(~np.isnan(groups.values))]
        for totalled in self._totalled:
            report("sorting each cell's values")
            members, keys = self._placing(groups, totalled, by_value)
            yield _distinct_pairs(keys, groups.values[members], groups.amounts[0][members])

    def _placed_amounts(self, groups: GridGroups, totalled: tuple[int, ...]) -> tuple[Array, list[Array]]:
        members, keys = self._placing(groups, totalled, np.arange(len(groups.amounts[0])))
        return keys, [amount[members] for amount in groups.amounts]

    def _summed(self, keys: Array, amounts: list[Array]) -> tuple[Array, list[Array]]:
        distinct_keys, place = renumbered(keys, int(np.prod(self.shape)))
        return distinct_keys, [np.bincount(place, amount, len(distinct_keys)) for amount in amounts]

    def _total_keys(self, keys: Array, totalled: tuple[int, ...]) -> Array:
        """For each cell, the key of its total over some axes."""
        places = list(np.unravel_index(keys, self.shape))
        for axis in totalled:
            places[axis] = np.full(len(keys), self.shape[axis] - 1)
        return np.asarray(np.ravel_multi_index(places, self.shape))

    def _placing(self, groups: GridGroups, totalled: tuple[int, ...], members: Array) -> tuple[Array, Array]:
        """Each of these groups, once for each cell in which it falls; and the key of that cell."""
        count = len(groups.amounts[0])
        if not totalled:
            _check_entries(np.prod([np.maximum(1, axis.lengths()) for axis in groups.positions], axis=0).sum())
        keys = np.zeros(len(members), np.int64)
        for number, (axis, size) in enumerate(zip(groups.positions, self.shape, strict=True)):
            if number in totalled:
                keys = keys * size + size - 1
                continue
            lengths = axis.lengths()
            filled = np.insert(axis.items, axis.starts[:-1][lengths == 0], size - 2)
            if len(filled) == count:
                keys = keys * size + filled[members]
                continue
            places = Ragged(np.append(0, np.cumsum(np.maximum(1, lengths))), filled).take(members)
            members, keys = (
                np.repeat(members, places.lengths()),
                np.repeat(keys, places.lengths()) * size + places.items,
            )
        return members, keys


def _check_entries(entries: int) -> None:
    if entries > limits.GRID_ENTRIES:
        raise LimitError(f"this grid would place resources over {limits.GRID_ENTRIES:,} times; choose narrower axes")


def _distinct_pairs(keys: Array, values: Array, cards: Array) -> tuple[Array, Array, Array]:
    """Each (key, value) once, in order, with the sum of its cards. The values of each key must come ascending."""
    order = np.argsort(narrowed(keys), kind="stable")
    keys, values = keys[order], values[order]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = (keys[1:] != keys[:-1]) | (values[1:] != values[:-1])
    starts = np.flatnonzero(is_first)
    return keys[starts], values[starts], np.add.reduceat(cards[order], starts)
