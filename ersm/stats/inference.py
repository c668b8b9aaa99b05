"""Intervals, Welch's test, and control of false discoveries."""

import math
from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array

SIGNIFICANT = 0.05
_Z_95 = 1.959963984540054
_MUCH_FREEDOM = 200  # from here the series is right to nine digits


class Sample(NamedTuple):
    size: int
    mean: float
    squares: float  # the sum of squared deviations from the mean

    @property
    def variance_of_mean(self) -> float:
        return self.squares / (self.size - 1) / self.size


def rate_interval(rate: float, size: int) -> tuple[float, float]:
    """Wilson's 95% interval."""
    spread = _Z_95**2 / size
    centre, half = rate + spread / 2, math.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    return max(0.0, min(rate, (centre - half) / (1 + spread))), min(1.0, max(rate, (centre + half) / (1 + spread)))


def mean_interval(sample: Sample) -> tuple[float, float]:
    """Student's 95% interval, for a sample of two or more."""
    half = _t_95(sample.size - 1) * math.sqrt(sample.variance_of_mean)
    return sample.mean - half, sample.mean + half


def _t_95(freedom: int) -> float:
    """Student's quantile at 0.975. Large groups take a series, and so do not wait for scipy to load."""
    if freedom < _MUCH_FREEDOM:
        from scipy.special import stdtrit

        return float(stdtrit(freedom, 0.975))
    z = _Z_95
    terms = z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return sum(term / freedom**power for power, term in enumerate(terms))


def welch(a: Sample, b: Sample) -> tuple[float, float] | None:
    """|t| and the two-sided p that two samples have one mean. None if they are too small, or all alike."""
    from scipy.special import stdtr

    if min(a.size, b.size) < 2 or math.isnan(a.squares + b.squares):
        return None
    variance = a.variance_of_mean + b.variance_of_mean
    if variance == 0:
        return None if a.mean == b.mean else (math.inf, 0.0)
    freedom = 1 / sum((sample.variance_of_mean / variance) ** 2 / (sample.size - 1) for sample in (a, b))
    t = abs(a.mean - b.mean) / math.sqrt(variance)
    return t, 2 * float(stdtr(freedom, -t))


def benjamini_hochberg(rising_p: Array) -> Array:
    """The q of each p, which must come in rising order."""
    scaled = rising_p * len(rising_p) / np.arange(1, len(rising_p) + 1)
    return np.minimum.accumulate(scaled[::-1])[::-1]
