"""The cover edges among the spaces of a list."""

import numpy as np
from pyroaring import BitMap

from ersm.backends.extents import bitmap_of
from ersm.backends.on_demand import OnDemandBackend
from ersm.core.arrays import Array, Ragged, grouped
from ersm.core.progress import report
from ersm.explore.space import Spaces


class CoverEdges:
    """Spaces are named by their positions in the arrays of the list."""

    def __init__(self, spaces: Spaces) -> None:
        self._spaces = spaces
        self._lowest = max(int(spaces.cards.min(initial=spaces.lattice.min_card)), 1)
        self._position_of = np.full(int(spaces.numbers.max(initial=0)) + 1, -1)
        self._position_of[spaces.numbers] = np.arange(len(spaces))
        self._found = self._by_intents() if isinstance(spaces.backend, OnDemandBackend) else None

    def below(self, positions: Array) -> Ragged:
        """For each of these spaces, its successors that are listed too."""
        return self._asked(positions) if self._found is None else self._found.take(positions)

    def _asked(self, positions: Array) -> Ragged:
        below = self._spaces.backend.successors(self._spaces.numbers[positions], self._lowest)
        below = below.where(below.items < len(self._position_of)).mapped(self._position_of)
        return below.where(below.items >= 0)

    def _by_intents(self) -> Ragged:
        """Spares counting. No space can lie between two whose intents differ by one concept.

        So the back end is asked only about a space whose listed subsets do not all lie in such ones.
        """
        intents = self._spaces.backend.intents(self._spaces.numbers)
        owners, sizes, sums = intents.owners(), intents.lengths(), intents.sums().tolist()
        holders = {concept: bitmap_of(owners[at]) for concept, at in grouped(intents.items)}
        of_size = {size: bitmap_of(at) for size, at in grouped(sizes)}
        everything = BitMap(range(len(intents)))
        subsets = [BitMap.intersection(everything, *map(holders.__getitem__, row)) for row in intents.tolist()]
        found = []
        for position, (inside, size) in enumerate(zip(subsets, sizes.tolist(), strict=True)):
            report("finding edges", position / len(subsets))
            nearest = inside & of_size.get(size + 1, BitMap())
            if inside == BitMap.union(BitMap([position]), *(subsets[lower] for lower in nearest)):
                found.append(sorted(nearest, key=sums.__getitem__))  # by the concept that each adds
            else:
                found.append(self._asked(np.array([position])).items.tolist())
        return Ragged.from_lists(found)
