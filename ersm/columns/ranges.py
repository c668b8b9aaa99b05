"""Round limits that split numbers into nested ranges of about equal counts."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np

from ersm.core.arrays import Array

QUANTILES = 96
_FEW_ROWS = 1000


def count_cap(total: int, commonest: int) -> int:
    """No one number counts for more than this, so that a column of mostly zeros still has its other ranges."""
    return max(1, (total - commonest) // 4)


def quantiles(numbers: Array, counts: Array) -> list[float]:
    """The quantiles, from the least to the greatest, of distinct ascending numbers that occur `counts` times."""
    running = np.cumsum(np.minimum(counts, count_cap(int(counts.sum()), int(counts.max()))))
    return quantiles_at(numbers, running)


def quantiles_at(numbers: Array, running: Array) -> list[float]:
    """The quantiles of ascending numbers, given the running total of their counts."""
    return list(map(float, numbers[np.searchsorted(running * QUANTILES, np.arange(QUANTILES + 1) * running[-1])]))


def range_limits(quantiles: Sequence[float], rows: int) -> tuple[tuple[float, ...], ...]:
    """The limits of a coarse and a fine level. Where the quantiles are whole numbers, so are the limits."""
    least, greatest = quantiles[0], quantiles[-1]
    coarse, fine = (3, 6) if rows < _FEW_ROWS else (4, 12)
    cuts: set[float] = set()
    levels = []
    for parts in (coarse, fine):
        step = QUANTILES // parts
        slack = step * 2 // 5
        for at in range(step, QUANTILES, step):
            if parts == coarse or at % (QUANTILES // coarse):
                low, high = quantiles[at - slack], quantiles[at + slack]
                cuts.add(_roundest(max(low, math.nextafter(least, math.inf)), max(high, low), quantiles[at]))
        levels.append(sorted(cut for cut in cuts if least < cut <= greatest))
    inner = levels[-1] or [least, greatest]
    first = _roundest(least - (inner[0] - least), least, least)
    margin = (greatest - inner[-1]) / 2 or (greatest - least) / 4 or 1
    if all(number.is_integer() for number in quantiles):
        margin = max(margin, 1)
    last = _roundest(math.nextafter(greatest, math.inf), greatest + margin, greatest)
    return tuple(dict.fromkeys((first, *level, last) for level in levels))


def _roundest(low: float, high: float, near: float) -> float:
    """The number from `low` to `high` with the fewest digits."""
    if low >= high or math.isinf(low) or math.isinf(high):
        return min(low, high, key=lambda end: (math.isinf(end), len(repr(end))))
    if low <= 0 <= high:
        return 0.0
    first, last = Decimal(repr(low)), Decimal(repr(high))
    for step in _steps(max(abs(first), abs(last)).adjusted() + 1):
        lowest, highest = math.ceil(first / step), math.floor(last / step)
        if lowest <= highest:
            return float(min(max(round(Decimal(repr(near)) / step), lowest), highest) * step)
    return high


def _steps(exponent: int) -> Iterator[Decimal]:
    for power in range(exponent, exponent - 20, -1):
        yield from (Decimal(1).scaleb(power), Decimal(5).scaleb(power - 1))
