"""dist = 1 − size(A ∩ B) / size(A ∪ B), by card or by weight, compared with δ exactly."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ersm.backends.protocols import Backend, Counts
from ersm.core.arrays import Array
from ersm.core.exact import ROUNDING_ERROR, rational


def exact_sum(distribution: Iterable[tuple[float, int]]) -> Fraction:
    return sum((rational(number) * count for number, count in distribution), Fraction())


@dataclass(frozen=True)
class Distance:
    """From one space, `origin`. Every other space comes with its meet with the origin."""

    backend: Backend
    counts: Counts
    origin: int
    weighted: bool

    def _sizes(self, spaces: Array) -> Array:
        return self.backend.weights(spaces) if self.weighted else self.backend.cards(spaces)

    def _common_and_union(self, spaces: Array, meets: Array) -> tuple[Array, Array]:
        common = self._sizes(meets)
        return common, self._sizes(spaces) - common + self._sizes(np.array([self.origin]))

    def to(self, spaces: Array, meets: Array) -> Array:
        common, union = self._common_and_union(spaces, meets)
        return np.asarray((union - common) / union)

    def exactly_to(self, space: int, meet: int) -> Fraction:
        trio = np.array([self.origin, space, meet])
        if self.weighted:
            labels = self.counts.schema.lowest(self.backend.intents(trio)).tolist()
            origin, other, common = (exact_sum(self.counts.distribution(tuple(label), None)) for label in labels)
        else:
            origin, other, common = map(Fraction, self.backend.cards(trio).tolist())
        return 1 - common / (origin + other - common)

    def is_under(self, delta: float, spaces: Array, meets: Array) -> Array:
        common, union = self._common_and_union(spaces, meets)
        margins = (union - common) / union - delta
        is_under: Array = margins < 0
        unsure = np.flatnonzero(np.abs(margins) <= ROUNDING_ERROR)
        exact = rational(delta)
        if self.weighted:
            pairs = list(zip(spaces[unsure].tolist(), meets[unsure].tolist(), strict=True))
            settled = {pair: self.exactly_to(*pair) < exact for pair in set(pairs)}
            is_under[unsure] = [settled[pair] for pair in pairs]
        elif len(unsure):
            apart, whole = (union - common)[unsure].astype(object), union[unsure].astype(object)
            is_under[unsure] = apart * exact.denominator < whole * exact.numerator
        return is_under
