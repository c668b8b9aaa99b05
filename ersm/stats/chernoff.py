"""A bound on how seldom a random group has a high mean, which holds however skewed the numbers are.

For any t ≥ 0, P(mean of n ≥ m) ≤ exp(n · (log E[exp(t · X)] − t · m)). Hoeffding (1963, Theorem 4) shows that it
holds for drawing without replacement too.
"""

import numpy as np
from numpy.typing import ArrayLike

from ersm.core.arrays import Array

_BINS = 96
_SLOPES = np.geomspace(1e-5, 1e3, 400)  # the values of t that are tried


def bin_edges(least: float, greatest: float) -> Array:
    """Edges from the least to the greatest of some standardized numbers: close near 0, and far apart in the tails."""
    return np.asarray(np.sinh(np.linspace(np.arcsinh(least), np.arcsinh(greatest), _BINS + 1)))


class TailBound:
    """Made from a histogram of standardized numbers: the count and the sum between each two edges."""

    def __init__(self, edges: Array, counts: Array, sums: Array) -> None:
        # Moving a bin's numbers to its two edges, with their sum kept, can only raise E[exp(t · X)].
        upper = np.clip((sums - counts * edges[:-1]) / np.diff(edges), 0, counts)
        shares = (np.append(counts - upper, 0) + np.append(0, upper)) / counts.sum()
        points, shares = edges[shares > 0], shares[shares > 0]
        self._log_moments = {}
        for sign in (1, -1):
            highest = (sign * points).max()
            moments = np.exp(np.outer(_SLOPES, sign * points - highest)) @ shares
            self._log_moments[sign] = np.log(moments) + _SLOPES * highest

    def log_tail(self, size: ArrayLike, mean: ArrayLike, sign: int) -> Array:
        """A bound on log P(a random group of `size` has a standardized mean this far up, or for sign −1 down)."""
        exponents = self._log_moments[sign] - np.outer(sign * np.asarray(mean, float), _SLOPES)
        return np.asarray(np.asarray(size) * np.minimum(exponents.min(axis=1), 0))
