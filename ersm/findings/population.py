"""A target within one space: its mean and spread there, and how far any group of that space differs from it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, overload

import numpy as np

from ersm.core.arrays import Array
from ersm.core.text import rounded_text, tidy
from ersm.explore.space import Space, Spaces
from ersm.explore.sums import means_of
from ersm.model.variable import Indicator, SquaredDeviation, Variable
from ersm.stats import chernoff
from ersm.stats.hypergeometric import log_upper_tail
from ersm.stats.inference import SIGNIFICANT

_NOISE = 1e-12  # of the range of the numbers: what is left of a sum that cancels
_STEPS_IN_RANGE = 20
_MOST_DECIMALS = 6
_TESTED_AT_ONCE = 256


class Population:
    """The resources of a space that have a number for the target. `mean` is NaN when there are none."""

    def __init__(self, space: Space, variable: Variable, is_rate: bool) -> None:
        self.space, self.variable, self.is_rate = space, variable, is_rate
        self.card, self.sum, self.least, self.greatest = (0, 0.0, math.nan, math.nan)
        if space.card:
            self.card, self.sum, self.least, self.greatest = space.lattice.counts.totals(space.label, [variable])[0]
        self.varies = self.least < self.greatest
        self.mean = self.sum / self.card if self.varies else self.least

    @cached_property
    def sd(self) -> float:
        """The standard deviation, divided by N."""
        if not self.varies:
            return 0.0
        if self.is_rate:
            return math.sqrt(self.mean * (1 - self.mean))
        return math.sqrt(self.space.lattice.counts.totals(self.space.label, [self.squares])[0].sum / self.card)

    @property
    def squares(self) -> SquaredDeviation:
        """For a column: each number's squared distance from `mean`."""
        assert not isinstance(self.variable, Indicator | SquaredDeviation)
        return SquaredDeviation(self.variable, self.mean)

    @cached_property
    def _tail_bound(self) -> chernoff.TailBound:
        edges = chernoff.bin_edges((self.least - self.mean) / self.sd, (self.greatest - self.mean) / self.sd)
        counts, sums = self.space.lattice.counts.histogram(
            self.space.label, self.squares.column, self.mean + self.sd * edges[1:-1]
        )
        return chernoff.TailBound(edges, counts, (sums - counts * self.mean) / self.sd)

    def log_tail(self, cards: Array, sums: Array, sign: int) -> Array:
        """At least the log of how often random groups of these sizes have sums as high, or for sign −1 as low."""
        if not self.is_rate:
            return self._tail_bound.log_tail(cards, (sums / cards - self.mean) / self.sd, sign)
        hits, marked = np.rint(sums), round(self.sum)
        if sign > 0:
            return log_upper_tail(hits, cards, marked, self.card)
        return log_upper_tail(cards - hits, cards, self.card - marked, self.card)

    def effects(self, cards: Array, sums: Array, listed: int = 0) -> "Effects":
        """For groups of this population: how many of each have a number, and the sum of those numbers.

        If they are only some of a list, `listed` is its length.
        """
        return Effects(self, np.asarray(cards), np.asarray(sums, float), listed)

    def by_concept(self) -> "Effects":
        """For each concept by number, the part of the population that has it."""
        return self._by_concept

    @cached_property
    def _by_concept(self) -> "Effects":
        tally = self.space.lattice.variable_tally(self.space, self.variable)
        return self.effects(tally.cards, tally.weights)

    def highest_z(self, low: bool) -> Array:
        """For each concept, a z that no group of its resources can pass, upward or with `low` downward.

        By Cauchy–Schwarz, z² is at most the sum of the squared deviations of those that lie on that side.
        """
        if not self.is_rate:
            squares = self.space.lattice.variable_tally(self.space, self.squares).weights
        elif low:
            squares = (self._by_concept.cards - self._by_concept.sums) * self.mean**2
        else:
            squares = self._by_concept.sums * (1 - self.mean) ** 2
        return np.asarray(np.sqrt(squares) / self.sd)

    def without(self, concept: int) -> "Effect":
        """For the part of the population that lacks a concept."""
        having = self.by_concept()
        return self.effects(self.card - having.cards[[concept]], self.sum - having.sums[[concept]], having.listed)[0]

    def of_spaces(self, spaces: Spaces) -> "Effects":
        """For spaces that lie in this one, in the order of the list's arrays."""
        return self.effects(*spaces.sums(self.variable))

    def of(self, space: Space) -> "Effect":
        """For one space that lies in this one. It may have another scope."""
        part = Population(space, self.variable, self.is_rate)
        return self.effects(np.array([part.card]), np.array([part.sum]))[0]

    def text(self, mean: float | None, signed: bool = False) -> str:
        """A rate as a percentage, or a mean rounded. With `signed`, a difference of two."""
        if mean is None or math.isnan(mean):
            return "-"
        if not self.is_rate:
            digits = self._mean_text(abs(mean))
            return ("−" if mean < 0 and digits != "0" else "+" if signed else "") + digits
        percent = 100 * abs(mean)
        if 0 < percent < 0.05 or 99.95 <= percent < 100:  # none and all are said only when exact
            digits = "0.0" if signed and percent < 1 else "<0.1" if percent < 1 else ">99.9"
        else:
            digits = f"{percent:.1f}" if 0 < percent < 9.95 or 99 < percent < 100 else f"{percent:.0f}"
        return ("−" if mean < 0 else "+" if signed else "") + digits + ("" if signed else "%")

    def _mean_text(self, size: float) -> str:
        """Three digits; or more, where the numbers lie so close together that three would not tell groups apart."""
        spread = self.greatest - self.least if self.varies else size
        if size <= _NOISE * spread:
            return "0"
        decimals = max(0, 2 - math.floor(math.log10(size)), -math.floor(math.log10(spread / _STEPS_IN_RANGE)))
        if size >= 1e15 or decimals > _MOST_DECIMALS:
            return rounded_text(size)
        text = f"{size:,.{decimals}f}"
        return text.rstrip("0").rstrip(".") if decimals else text


@dataclass(frozen=True)
class Effect:
    """A group's rate or mean beside its population's. `mean` and `difference` are None if it has no numbers."""

    card: int
    mean: float | None
    difference: float | None
    z: float
    could_be_chance: bool

    def record(self) -> dict[str, Any]:
        return vars(self).copy()


class Effects(Sequence[Effect]):
    """The effects of a list of groups. `cards`, `means` and `z` are arrays, to sort by.

    An effect could be chance when a list this long would show one as large in over 5% of shuffles of the target.
    """

    def __init__(self, population: Population, cards: Array, sums: Array, listed: int = 0) -> None:
        self.population, self.cards, self.sums = population, cards, sums
        self.listed = max(1, listed, int(self._is_part.sum()))
        self.means = means_of(cards, sums)
        self._is_tested, self._could_be_chance = np.zeros(len(cards), bool), np.ones(len(cards), bool)

    @cached_property
    def z(self) -> Array:
        if not self.population.varies:
            return np.zeros(len(self))
        return np.asarray(np.nan_to_num(np.sqrt(self.cards) * (self.means - self.population.mean) / self.population.sd))

    @cached_property
    def _is_part(self) -> Array:
        return np.asarray((self.cards > 0) & (self.cards < self.population.card))

    def _test(self, batch: Array) -> None:
        """Settles a batch of groups. A screen reads only a few of thousands."""
        self._is_tested[batch] = True
        allowed = math.log(SIGNIFICANT / 2 / self.listed)
        for sign in (1, -1):
            if len(groups := batch[self._is_part[batch] & (sign * self.z[batch] > 0)]):
                tails = self.population.log_tail(self.cards[groups], self.sums[groups], sign)
                self._could_be_chance[groups] = tails > allowed

    def take(self, groups: Array) -> "Effects":
        """Those at these positions, still judged as part of the whole list."""
        return Effects(self.population, self.cards[groups], self.sums[groups], self.listed)

    @property
    def spread(self) -> float:
        """How far the groups' means are from each other, beyond what chance gives: the sum of z² − 1."""
        return float((self.z[self._is_part] ** 2 - 1).sum())

    def order(self, low: bool = False) -> Array:
        """Positions by falling mean, or with `low` by rising mean.

        Those that could be chance stand between the clearly high and the clearly low, so that no tiny group leads.
        """
        self._test(np.flatnonzero(~self._is_tested))
        sign = 1 if low else -1
        side = np.where(self._could_be_chance, 0, np.sign(self.z))
        return np.lexsort((-self.cards, sign * np.nan_to_num(self.means), sign * side, self.cards == 0))

    def __len__(self) -> int:
        return len(self.cards)

    @overload
    def __getitem__(self, index: int) -> Effect: ...
    @overload
    def __getitem__(self, index: slice) -> list[Effect]: ...
    def __getitem__(self, index: int | slice) -> Effect | list[Effect]:
        at = range(len(self))[index]
        if isinstance(at, range):
            return [self[each] for each in at]
        if not self.cards[at]:
            return Effect(0, None, None, 0.0, True)
        if not self._is_tested[at]:
            first = at - at % _TESTED_AT_ONCE
            self._test(np.arange(first, min(first + _TESTED_AT_ONCE, len(self))))
        mean = float(self.means[at])
        difference = mean - self.population.mean if self._is_part[at] else 0.0
        return Effect(
            int(self.cards[at]), tidy(mean), tidy(difference), float(self.z[at]), bool(self._could_be_chance[at])
        )
