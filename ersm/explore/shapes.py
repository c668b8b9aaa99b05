"""The shape of a column of numbers or dates in a space."""

from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array
from ersm.explore.space import Space

_FEWEST_BARS = 6
_FINE_BINS = 4096
_TAIL = 0.01  # this share of the cells may be folded into the last bar


class Shape(NamedTuple):
    """A histogram: bars of equal width from `low` to `high`."""

    low: str
    high: str  # with a + after it, the last bar holds a long tail too
    counts: list[float]


def column_shape(space: Space, column: int, bars: int) -> Shape | None:
    """The shape of a column, given by its concept, in at most `bars` bars.

    None if it has too few values, or if finding out would cost a query.
    """
    schema, cards = space.lattice.schema, space.lattice.tally(space).cards
    level = schema.children[column]
    if any(".." in schema.concepts[concept].value for concept in level.tolist()):
        return None if space.lattice.counts.is_live else _of_ranges(space, column, level[cards[level] > 0], bars)
    # Dates go down from years to months to days, until there are enough.
    while len(level := _occurring_span(level, cards)) < _FEWEST_BARS:
        if not len(level := schema.children.take(level).items):
            return None
    values = [schema.concepts[concept].value for concept in level.tolist()]
    numbers = _numbers(values)
    if numbers is None:
        return Shape(values[0], values[-1], _binned(np.arange(len(level)), cards[level], bars))
    counts = _binned(numbers, cards[level], bars)
    is_spread = np.count_nonzero(counts) > 3
    return Shape(values[numbers.argmin()], values[numbers.argmax()], counts) if is_spread else None


def _of_ranges(space: Space, column: int, ranges: Array, bars: int) -> Shape | None:
    concepts = space.lattice.schema.concepts
    ends = _numbers([end for concept in ranges.tolist() for end in concepts[concept].value.split("..") if end])
    if ends is None:
        return None
    edges = np.linspace(ends.min(), ends.max(), _FINE_BINS)
    counts, sums = space.lattice.counts.histogram(space.label, concepts[column].value, edges)
    numbers, counts = (sums / np.maximum(1, counts))[counts > 0], counts[counts > 0]
    if len(numbers) < _FEWEST_BARS or not np.isfinite(numbers[-1] - numbers[0]):
        return None
    low, high = numbers[0], numbers[counts.cumsum().searchsorted((1 - _TAIL) * counts.sum())]
    has_tail = 0 < 2 * (high - low) < numbers[-1] - low
    high = high if has_tail else numbers[-1]
    end = _label(high, high - low) + ("+" if has_tail else "")
    return Shape(_label(low, high - low), end, _binned(np.minimum(numbers, high), counts, bars))


def _label(number: float, span: float) -> str:
    """Whole, or to a thousandth of a small span."""
    number = round(float(number), max(0, 2 - int(np.floor(np.log10(span)))))
    return f"{number + 0:.0f}" if span >= 100 and abs(number) < 1e9 else f"{number + 0:g}"


def _binned(numbers: Array, cards: Array, bars: int) -> list[float]:
    """Few whole numbers get bars of a whole width, or some bars would hold more of them than others."""
    offsets = numbers - numbers.min()
    if (numbers != numbers.round()).any() or offsets.max() > bars * bars:
        return list(np.histogram(offsets, bars, weights=cards)[0].tolist())
    width = np.ceil((offsets.max() + 1) / bars)
    counts = np.bincount((offsets // width).astype(np.intp), cards)
    counts[-1] *= width / (offsets.max() % width + 1)  # the last bar may be narrower
    return list(counts.tolist())


def _numbers(texts: list[str]) -> Array | None:
    try:
        numbers = np.array([float(text) for text in texts])
    except ValueError:
        return None
    return numbers if len(numbers) and np.abs(numbers).max() < 1e300 else None


def _occurring_span(concepts: Array, cards: Array) -> Array:
    """Without those at either end that no resource here has."""
    occurring = np.flatnonzero(cards[concepts])
    return concepts[occurring[0] : occurring[-1] + 1] if len(occurring) else concepts[:0]
