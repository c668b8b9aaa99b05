"""Tails of the hypergeometric distribution, for many tables at once and in logarithms, so that none underflows.

Throughout, `size` resources are drawn from `population`, of which `marked` are marked, and `hits` of the drawn are.
Arguments are whole numbers, or arrays of them that broadcast.
"""

import numpy as np
from numpy.typing import ArrayLike

from ersm.core.arrays import Array

_FIRST_STEPS = 32
_MOST_TERMS_AT_ONCE = 1 << 20
_NEGLIGIBLE = 1e-17
_TIE = 1e-7  # tables whose log probabilities differ by less are equally likely, as in R's fisher.test


def _as_arrays(*arguments: ArrayLike) -> list[Array]:
    return [np.array(argument, float, ndmin=1) for argument in np.broadcast_arrays(*arguments)]


def _log_choose(n: Array, k: Array) -> Array:
    from scipy.special import gammaln

    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def _log_probability(hits: Array, size: Array, marked: Array, population: Array) -> Array:
    """−inf where that many hits are impossible."""
    ways = _log_choose(marked, hits) + _log_choose(population - marked, size - hits)
    return np.asarray(ways - _log_choose(population, size))


def _mode(size: Array, marked: Array, population: Array) -> Array:
    return np.asarray(np.floor((size + 1) * (marked + 1) / (population + 2)))


def _log_falling_tail(hits: Array, size: Array, marked: Array, population: Array) -> Array:
    """log P(X ≥ hits), for hits from the mode up, where each term is smaller than the one before."""
    first = _log_probability(hits, size, marked, population)
    sums, terms, reached = np.ones(len(hits)), np.ones(len(hits)), hits.copy()
    active, steps = np.flatnonzero(np.isfinite(first)), _FIRST_STEPS
    while len(active):
        k = reached[active, None] + np.arange(steps)
        n, m, whole = size[active, None], marked[active, None], population[active, None]
        ratios = (m - k) * (n - k) / ((k + 1) * (whole - m - n + k + 1))
        following = terms[active, None] * np.cumprod(np.where(k < np.minimum(m, n), ratios, 0), axis=1)
        sums[active] += following.sum(axis=1)
        terms[active] = following[:, -1]
        reached[active] += steps
        active = active[terms[active] > _NEGLIGIBLE]
        steps = min(4 * steps, _FIRST_STEPS + _MOST_TERMS_AT_ONCE // (len(active) + 1))
    return np.asarray(np.minimum(first + np.log(sums), 0))


def log_upper_tail(hits: ArrayLike, size: ArrayLike, marked: ArrayLike, population: ArrayLike) -> Array:
    """log P(X ≥ hits). For the lower tail, pass the misses and the unmarked."""
    k, n, m, whole = _as_arrays(hits, size, marked, population)
    is_high = k > _mode(n, m, whole)
    # Below the mode, take the other tail from 1: fewer hits are more misses.
    tails = _log_falling_tail(np.where(is_high, k, n - k + 1), n, np.where(is_high, m, whole - m), whole)
    tails[~is_high] = np.log1p(-np.exp(tails[~is_high]))
    return tails


def log_fisher(hits: ArrayLike, size: ArrayLike, marked: ArrayLike, population: ArrayLike) -> Array:
    """The log of Fisher's two-sided p: the probability of all tables that are no likelier than the one seen."""
    k, n, m, whole = _as_arrays(hits, size, marked, population)
    is_low = k < _mode(n, m, whole)
    k, m = np.where(is_low, n - k, k), np.where(is_low, whole - m, m)  # so the table seen is in the upper tail
    seen = _log_probability(k, n, m, whole) + _TIE

    # Bisect for the most hits below the mode that are no likelier.
    unlikely, likely = np.maximum(0, n + m - whole) - 1, _mode(n, m, whole)
    is_likeliest = _log_probability(likely, n, m, whole) <= seen
    while len(active := np.flatnonzero(likely - unlikely > 1)):
        middle = (likely[active] + unlikely[active]) // 2
        is_unlikely = _log_probability(middle, n[active], m[active], whole[active]) <= seen[active]
        unlikely[active[is_unlikely]] = middle[is_unlikely]
        likely[active[~is_unlikely]] = middle[~is_unlikely]

    both = np.logaddexp(_log_falling_tail(k, n, m, whole), _log_falling_tail(n - unlikely, n, whole - m, whole))
    return np.where(is_likeliest, 0, np.minimum(both, 0))
