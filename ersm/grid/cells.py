"""The cells of a grid, with their totals and the labels along its axes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from itertools import repeat
from typing import Any

import numpy as np

from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.progress import report
from ersm.core.text import tidy, tidy_sum, unique_names
from ersm.explore.space import Space
from ersm.findings.population import Effect
from ersm.findings.target import Target
from ersm.grid.amounts import Amount
from ersm.grid.counting import CellCounter
from ersm.model.schema import Schema

Heading = str | None  # a concept's name; None is "(none)"
At = tuple[Heading, ...]
Measured = dict[str, dict[str, list[float | None]]]
TOTAL = ""  # the heading of a total; no concept has an empty name


class _Measures(Mapping[str, Mapping[str, float | None]]):
    """One cell's numbers, by column and function. They are read from the grid's lists only when asked for."""

    def __init__(self, measured: Measured, number: int) -> None:
        self._measured, self._number = measured, number

    def __getitem__(self, column: str) -> dict[str, float | None]:
        return {function: numbers[self._number] for function, numbers in self._measured[column].items()}

    def __iter__(self) -> Iterator[str]:
        return iter(self._measured)

    def __len__(self) -> int:
        return len(self._measured)

    def __repr__(self) -> str:
        return repr(dict(self))


@dataclass(frozen=True)
class Cell:
    """`sum` and `mean` are of the first column of numbers that was measured. `measures` has all, by column."""

    at: At
    card: int
    weight: float
    sum: float | None = None
    mean: float | None = None
    measures: Mapping[str, Mapping[str, float | None]] = field(default_factory=dict, repr=False, compare=False)
    target: Effect | None = field(default=None, repr=False)


@dataclass(frozen=True, repr=False)
class Cells:
    axes: list[str]
    headings: list[list[Heading]]  # along each axis, those that occur
    cells: list[Cell]  # those that are not empty
    measure: str | None  # the column of each cell's `sum` and `mean`
    totals: list[Cell]  # in their `at`, a totalled axis has TOTAL
    amounts: list[Amount]
    space: Space = field(compare=False)
    target: Target | None = field(compare=False)

    @cached_property
    def by_place(self) -> dict[At, Cell]:
        """Cells and totals by their `at`."""
        return {cell.at: cell for cell in (*self.cells, *self.totals)}

    @cached_property
    def labels(self) -> list[dict[Heading, str]]:
        """For each axis, its headings as they are shown: without the name of the axis's own column."""
        schema, labels = self.space.lattice.schema, []
        for axis, headings in zip(self.axes, self.headings, strict=True):
            top = schema.concepts[schema.finder.exact[axis]]
            concepts = {name: schema.concepts[schema.finder.exact[name]] for name in headings if name is not None}
            texts = [c.value if c.column in (None, top.column or top.value) else name for name, c in concepts.items()]
            distinct = unique_names(texts, ["(none)", "total"])
            labels.append(dict(zip([None, TOTAL, *concepts], ["(none)", "total", *distinct], strict=True)))
        return labels

    def terms(self, at: At) -> list[str]:
        """What narrows the grid's space to a cell or a total."""
        schema, terms = self.space.lattice.schema, []
        for axis, heading, headings in zip(self.axes, at, self.headings, strict=True):
            if heading is None:
                terms += _under_no_child(self.space, schema, axis, [name for name in headings if name])
            elif heading != TOTAL:
                terms.append(heading)
        return terms


def _under_no_child(space: Space, schema: Schema, axis: str, children: list[str]) -> list[str]:
    """`!axis` where that is enough, and otherwise each child negated."""
    negated = [f"!{name}" for name in children]
    return negated if space.lattice.search([*space.terms, axis, *negated]).card else [f"!{axis}"]


def count_cells(space: Space, by: Sequence[int], amounts: list[Amount], target: Target | None) -> Cells:
    """Splits a space by the children of one to three concepts."""
    if not 1 <= len(by) <= 3:
        raise ErsmError(f"a grid has one to three axes, not {len(by)}")
    counts, schema, tally = space.lattice.counts, space.lattice.schema, space.lattice.tally(space)
    axis_names = [schema.names[concept] for concept in by]
    summed = list(dict.fromkeys(amount.column for amount in amounts if counts.columns[amount.column] == "number"))
    measure = summed[0] if summed else None
    if not space.card:
        return Cells(axis_names, [[] for _ in by], [], measure, [], amounts, space, target)

    axes = [children if len(children := schema.children[concept]) else np.array([concept]) for concept in by]
    axes = [axis[tally.cards[axis] > 0] for axis in axes]
    counter = CellCounter(counts, space.label, axes)
    keys, (cards, weights, *sums) = counter.sums([*summed, *([target.variable] if target else [])])
    by_column = {column: _tidied(space, column, *sums[2 * at : 2 * at + 2]) for at, column in enumerate(summed)}
    measured = _measures(counter, keys, amounts, by_column)

    positions = np.unravel_index(keys, counter.shape)
    names: list[list[Heading]] = [[*(schema.names[c] for c in axis.tolist()), None, TOTAL] for axis in axes]
    is_total = np.any([places == size - 1 for places, size in zip(positions, counter.shape, strict=True)], axis=0)

    def make(chosen: Array) -> list[Cell]:
        report("listing cells")
        places = zip(*(np.array(names[n], object)[each[chosen]] for n, each in enumerate(positions)), strict=True)
        effects = target.population(space).effects(sums[-1][chosen], sums[-2][chosen]) if target else None
        numbers = chosen.tolist()
        columns: list[Iterable[Any]] = [places, cards[chosen].astype(np.int64).tolist()]
        columns.append(_tidy_list(weights[chosen]) if counts.is_weighted else weights[chosen].tolist())
        for function in ("sum", "mean"):
            columns.append(repeat(None) if measure is None else map(measured[measure][function].__getitem__, numbers))
        columns.append(map(_Measures, repeat(measured), numbers) if measured else repeat({}))
        return list(map(Cell, *columns, repeat(None) if effects is None else effects))

    headings = [
        axis[:-1] if (places == len(axis) - 2).any() else axis[:-2]
        for axis, places in zip(names, positions, strict=True)
    ]
    cells, totals = make(np.flatnonzero(~is_total)), make(np.flatnonzero(is_total))
    return Cells(axis_names, headings, cells, measure, totals, amounts, space, target)


def _tidied(space: Space, column: str, sums: Array, counts: Array) -> list[Array]:
    """The cells' sums without the noise of numbers that cancel, and their counts."""
    extremes, noisy = cache(partial(space.extremes, column)), _may_be_noisy(sums)
    sums[noisy] = list(map(tidy_sum, sums[noisy].tolist(), counts[noisy].tolist(), repeat(extremes)))
    return [sums, counts]


def _may_be_noisy(numbers: Array) -> Array:
    """Tidying is slow, and leaves alone a whole number and one of few digits, as most in a large grid are."""
    return np.asarray((np.round(np.clip(numbers, -1e5, 1e5), 3) != numbers) & (np.floor(numbers) < numbers))


def _tidy_list(numbers: Array) -> list[float | None]:
    """None stands for NaN."""
    found, noisy = numbers.astype(object), _may_be_noisy(numbers)
    found[noisy], found[np.isnan(numbers)] = list(map(tidy, numbers[noisy].tolist())), None
    return list(found.tolist())


def _measures(counter: CellCounter, keys: Array, amounts: list[Amount], sums: dict[str, list[Array]]) -> Measured:
    """By column and function, a number for each key. Every column has a count, and one of numbers a sum and a mean."""
    measured = {}
    for column in dict.fromkeys(amount.column for amount in amounts):
        arrays: dict[str, Array] = {}
        if column in sums:
            total, count = sums[column]
            arrays = {"sum": total, "mean": total / np.where(count > 0, count, np.nan), "count": count.astype(np.int64)}
        asked = [amount.function for amount in amounts if amount.column == column and amount.function]
        if missing := [function for function in ("count", *asked) if function not in arrays]:
            statistics = counter.statistics(column, keys)
            arrays |= {function: statistics[function] for function in missing}
        measured[column] = {function: _tidy_list(numbers) for function, numbers in arrays.items()}
    return measured
