"""What a condition may ask about a list of spaces."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from ersm.backends.protocols import Label
from ersm.core.arrays import Array, chunks
from ersm.core.cancel import checkpoint
from ersm.core.errors import ErsmError
from ersm.explore.condition import Quantity
from ersm.explore.distance import exact_sum
from ersm.explore.space import Spaces
from ersm.explore.sums import means_of
from ersm.explore.user_state import hit_key

_BATCH = 1 << 14


class ListFacts:
    def __init__(self, spaces: Spaces, hits: Mapping[str, int]) -> None:
        self._spaces = spaces
        self._hits = hits

    def _label(self, position: int) -> Label:
        return self._spaces.at(np.array([position]))[0].label

    def has(self, concept: int) -> Array:
        has = np.zeros(len(self._spaces), bool)
        for batch in chunks(len(has), _BATCH):
            checkpoint()
            intents = self._spaces.backend.intents(self._spaces.numbers[batch])
            has[batch] = intents.where(intents.items == concept).lengths() > 0
        return has

    def values(self, quantity: Quantity) -> Array:
        spaces = self._spaces
        if quantity.column is not None:
            known, sums = spaces.sums(spaces.lattice.measure_column(quantity.column))
            return sums if quantity.name == "sum" else means_of(known, sums)
        if quantity.name == "hits":
            if not self._hits:
                return np.zeros(len(spaces))
            return np.array([self._hits.get(hit_key(space.terms), 0) for space in spaces.unordered()], float)
        if quantity.name == "dist":
            if spaces.dists is None and len(spaces):
                raise ErsmError("these spaces have no dist: only neighbours, expand, shrink and maxsim do")
            return np.empty(0) if spaces.dists is None else spaces.dists
        return spaces.cards if quantity.name == "card" else spaces.weights

    def exact_value(self, quantity: Quantity, position: int) -> Fraction:
        spaces, counts = self._spaces, self._spaces.lattice.counts
        if quantity.column is not None:
            numbers = list(counts.distribution(self._label(position), spaces.lattice.measure_column(quantity.column)))
            return exact_sum(numbers) / (sum(count for _, count in numbers) if quantity.name == "mean" else 1)
        if quantity.name == "dist" and spaces.distance and spaces.meets is not None:
            return spaces.distance.exactly_to(spaces.numbers[position], spaces.meets[position])
        if quantity.name == "weight" and counts.is_weighted:
            return exact_sum(counts.distribution(self._label(position), None))
        return Fraction(int(self.values(quantity)[position]))
