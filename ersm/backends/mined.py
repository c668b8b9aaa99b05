"""The mined lattice: every primitive is a look-up in the index."""

import numpy as np

from ersm.backends.protocols import ROOT, Label
from ersm.core import limits
from ersm.core.arrays import Array, Ragged
from ersm.model.mined import Mined


class MinedBackend:
    def __init__(self, mined: Mined) -> None:
        self.mined = mined
        self.visit_limit = limits.MINED_VISITS

    def __len__(self) -> int:
        return len(self.mined.cards)

    def find(self, concepts: Label) -> int | None:
        """The paper's moveDown. A concept with no pair is either held already or too rare."""
        mined, space = self.mined, ROOT
        positions = np.flatnonzero(np.isin(mined.concepts_of_rank.items[:], concepts))
        ranks = np.searchsorted(mined.concepts_of_rank.starts[:], positions, side="right") - 1
        for rank in ranks[::-1].tolist():
            pairs = mined.pairs[space]
            at = int(np.searchsorted(pairs, 2 * rank))
            if at < len(pairs) and pairs[at] >> 1 == rank:
                space = int(mined.pair_spaces[int(mined.pairs.starts[space]) + at])
        return space if set(concepts) <= set(self.intents(np.array([space])).items.tolist()) else None

    def cards(self, spaces: Array) -> Array:
        return self.mined.cards[spaces].astype(np.int64)

    def weights(self, spaces: Array) -> Array:
        return (self.mined.cards if self.mined.weights is None else self.mined.weights)[spaces].astype(float)

    def levels(self, spaces: Array) -> Array:
        return self.mined.intent_sizes[spaces]

    def intents(self, spaces: Array) -> Ragged:
        mined, count = self.mined, len(spaces)
        rows = np.arange(count)
        owners, concepts = [np.repeat(rows, len(mined.root_intent))], [np.tile(mined.root_intent[:], count)]
        while (below_root := spaces != ROOT).any():
            rows, spaces = rows[below_root], spaces[below_root]
            added = mined.added.take(spaces)
            gained = mined.concepts_of_rank.take(added.items)
            owners.append(np.repeat(rows, np.diff(gained.starts[added.starts])))
            concepts.append(gained.items)
            spaces = mined.tree_parents[spaces]
        return Ragged.from_pairs(np.concatenate(owners), np.concatenate(concepts), count)

    def predecessors(self, spaces: Array) -> Ragged:
        return self.mined.predecessors.take(spaces)

    def successors(self, spaces: Array, min_card: int) -> Ragged:
        pairs = self.mined.pairs.locate(spaces)
        successors = pairs.where(self.mined.pairs.items[pairs.items] & 1 == 1).mapped(self.mined.pair_spaces)
        if min_card <= self.mined.min_card:
            return successors
        return successors.where(self.mined.cards[successors.items] >= min_card)

    def spaces(self, min_card: int) -> Array:
        is_space = self.mined.cards >= min_card
        is_space[ROOT] = True
        return np.flatnonzero(is_space)

    def size(self, min_card: int) -> tuple[int, int]:
        """How many spaces and edges there are at a threshold no lower than the mined one."""
        if min_card == self.mined.min_card:
            return len(self), len(self.mined.predecessors.items)
        spaces = self.spaces(min_card)
        return len(spaces), int(self.mined.predecessors.lengths()[spaces].sum())
