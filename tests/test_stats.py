"""The tails and intervals, against scipy.stats and exact sums."""

import math
import random

import numpy as np
import pytest
from scipy import stats

from ersm.stats import chernoff, inference
from ersm.stats.hypergeometric import log_fisher, log_upper_tail


def random_tables(largest, count=300):
    rng = random.Random(largest)
    for _ in range(count):
        population = rng.randint(2, largest)
        size = rng.choice([rng.randint(1, population - 1), population // 2])
        marked = rng.randint(0, population)
        low, high = max(0, size + marked - population), min(size, marked)
        likely = round(size * marked / population + rng.gauss(0, math.sqrt(size) / 3))
        yield rng.choice([rng.randint(low, high), min(high, max(low, likely))]), size, marked, population


@pytest.mark.parametrize("largest", [6, 40, 3000, 400_000])
def test_tails_equal_scipy(largest):
    tables = list(random_tables(largest, 100))
    hits, size, marked, population = np.array(tables).T
    upper = stats.hypergeom.sf(hits - 1, population, marked, size)
    assert np.exp(log_upper_tail(hits, size, marked, population)) == pytest.approx(upper, rel=1e-7, abs=1e-290)
    fisher = [stats.fisher_exact([[k, n - k], [m - k, whole - m - n + k]]).pvalue for k, n, m, whole in tables]
    assert np.exp(log_fisher(hits, size, marked, population)) == pytest.approx(fisher, rel=1e-7, abs=1e-290)


def test_a_tail_too_small_for_a_float():
    ways = sum(math.comb(3000, k) * math.comb(7000, 2000 - k) for k in range(1990, 2001))
    expected = math.log(ways) - math.log(math.comb(10000, 2000))
    assert expected < -1000
    assert log_upper_tail(1990, 2000, 3000, 10000)[0] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_tail_bound_holds_for_skewed_numbers_and_is_not_idle(sign):
    rng = np.random.default_rng(0)
    numbers = rng.lognormal(0, 1.5, 5000)
    numbers = (numbers - numbers.mean()) / numbers.std()
    edges = chernoff.bin_edges(numbers.min(), numbers.max())
    bins = np.searchsorted(edges[1:-1], numbers, side="right")
    bound = chernoff.TailBound(edges, np.bincount(bins), np.bincount(bins, numbers))
    means = np.sort(sign * rng.choice(numbers, (20_000, 10)).mean(axis=1))[::-1]
    for rank in (20, 200, 2000):
        assert 1 <= np.exp(bound.log_tail(10, sign * means[rank], sign)[0]) / (rank / len(means)) < 300


def test_intervals_and_tests_equal_scipy():
    a, b = np.random.default_rng(1).normal([[0], [1]], [[1], [3]], (2, 12))
    one, other = (inference.Sample(len(x), x.mean(), x.var() * len(x)) for x in (a, b[:7]))
    expected = stats.ttest_ind(a, b[:7], equal_var=False)
    assert inference.welch(one, other) == pytest.approx((abs(expected.statistic), expected.pvalue))
    assert inference.mean_interval(one) == pytest.approx(tuple(stats.ttest_1samp(a, 0).confidence_interval()))
    assert inference.rate_interval(3 / 17, 17) == pytest.approx(
        tuple(stats.binomtest(3, 17).proportion_ci(0.95, "wilson"))
    )
    rising = np.array([0.001, 0.02, 0.021, 0.5, 0.9])
    assert inference.benjamini_hochberg(rising) == pytest.approx(stats.false_discovery_control(rising))


@pytest.mark.parametrize("size", [200, 201, 5_000])
def test_the_interval_of_a_large_group_equals_scipy(size):
    expected = stats.t.interval(0.95, size - 1)
    assert inference.mean_interval(inference.Sample(size, 0, size * (size - 1))) == pytest.approx(expected, rel=1e-9)
