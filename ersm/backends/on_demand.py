"""The lattice from counts alone: Demko and Bertet, "Information retrieval by on-line navigation …".

The closure of B is B + {x : c(B + x) = c(B)}. Its successors are the largest of the sets B + x.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ersm.backends.patterns import bits_of
from ersm.backends.protocols import ROOT, ConceptCounts, Groups, Label, Tally
from ersm.core.arrays import Array, Ragged, integers, narrowed
from ersm.core.cancel import checkpoint

_CACHED_TALLY_ENTRIES = 2_000_000


@dataclass(slots=True)
class _Visited:
    intent: Label
    card: int
    weight: float
    predecessors: list[int] | None = None
    successors: list[int] | None = None
    successors_from: int = 0  # the lowest card that `successors` was looked for at


class OnDemandBackend:
    def __init__(self, counts: ConceptCounts) -> None:
        self.counts = counts
        self.visit_limit = counts.visit_limit
        self._schema = counts.schema
        self._visited: list[_Visited] = []
        self._numbers: dict[Label, int] = {}
        self._labels: dict[int, Label] = {}
        self.tally = lru_cache(max(4, _CACHED_TALLY_ENTRIES // (len(self._schema) + 100)))(counts.tally)

    def __len__(self) -> int:
        return len(self._visited)

    def find(self, concepts: Label) -> int | None:
        if concepts and self.find(()) is None:
            return None
        if concepts in self._numbers:
            return self._numbers[concepts]
        tally = self.tally(concepts)
        if tally.card == 0:
            return None
        space = self.number_of(np.flatnonzero(tally.cards == tally.card).tolist(), tally.card, tally.weight)
        self._labels.setdefault(space, concepts)
        return space

    def label(self, space: int) -> Label:
        """Few concepts that select the space: those it was first found by, so that their counts are at hand."""
        if space not in self._labels:
            lowest = self._schema.lowest(self.intents(np.array([space]))).items.tolist()
            self._labels[space] = tuple(sorted(set(lowest).difference(self._visited[ROOT].intent)))
        return self._labels[space]

    def number_of(self, intent: Iterable[int], card: int, weight: float) -> int:
        """The number of the space with this whole intent, which is given one if it has none."""
        key = tuple(sorted(intent))
        if key not in self._numbers:
            self._numbers[key] = len(self._visited)
            self._visited.append(_Visited(key, card, weight))
        return self._numbers[key]

    def cards(self, spaces: Array) -> Array:
        return integers(self._visited[space].card for space in spaces.tolist())

    def weights(self, spaces: Array) -> Array:
        return np.array([self._visited[space].weight for space in spaces.tolist()], float)

    def levels(self, spaces: Array) -> Array:
        return integers(len(self._visited[space].intent) for space in spaces.tolist())

    def intents(self, spaces: Array) -> Ragged:
        return Ragged.from_lists([self._visited[space].intent for space in spaces.tolist()])

    def successors(self, spaces: Array, min_card: int) -> Ragged:
        found = []
        for space in spaces.tolist():
            visited = self._visited[space]
            if visited.successors is None or visited.successors_from > min_card:
                checkpoint()
                visited.successors = self._find_successors(space, min_card) if visited.card > min_card else []
                visited.successors_from = min_card
            found.append(visited.successors)
        successors = Ragged.from_lists(found)
        return successors.where(self.cards(successors.items) >= min_card)

    def _find_successors(self, space: int, min_card: int) -> list[int]:
        """Algorithm 1, with its inclusion tests asked in one batch, and only of the highest concepts."""
        label, intent = self.label(space), self._visited[space].intent
        tally = self.tally(label)
        shrinking = np.setdiff1d(np.flatnonzero((tally.cards >= min_card) & (tally.cards < tally.card)), intent, True)
        parents = self._schema.parents.take(shrinking)
        candidates = shrinking[parents.where(tally.cards[parents.items] < tally.card).lengths() == 0]
        if not len(candidates):
            return []
        cards = tally.cards[candidates]
        implied = self.counts.implications(label, candidates, tally)

        # A candidate is eliminated by a larger one that it implies, and merged into the first equal one.
        owners = implied.owners()
        is_kept = np.ones(len(candidates), bool)
        is_kept[owners[(cards[implied.items] > cards[owners]) | (implied.items < owners)]] = False
        kept = np.flatnonzero(is_kept)
        firsts = Ragged(np.arange(len(kept) + 1), candidates[kept])
        gained = self._with_equal_descendants(firsts, implied.take(kept).mapped(candidates), tally)
        sizes = zip(cards[kept].tolist(), tally.weights[candidates[kept]].tolist(), strict=True)
        return [self.number_of({*intent, *more}, *size) for more, size in zip(gained.tolist(), sizes, strict=True)]

    def _with_equal_descendants(self, firsts: Ragged, equals: Ragged, tally: Tally) -> Ragged:
        parts = [Ragged.united([firsts, equals], len(firsts))]
        while len((level := parts[-1]).items):
            children = self._schema.children.take(level.items)
            is_equal = tally.cards[children.items] == np.repeat(tally.cards[level.items], children.lengths())
            rows = np.repeat(level.owners(), children.lengths())
            parts.append(Ragged.from_pairs(rows[is_equal], children.items[is_equal], len(firsts)))
        return Ragged.united(parts, len(firsts))

    def predecessors(self, spaces: Array) -> Ragged:
        found = []
        for space in spaces.tolist():
            visited = self._visited[space]
            if visited.predecessors is None:
                visited.predecessors = self._find_predecessors(visited)
            found.append(visited.predecessors)
        return Ragged.from_lists(found)

    def _find_predecessors(self, visited: _Visited) -> list[int]:
        """Their intents are the largest parts of this intent that a resource outside the space has."""
        root = self._visited[ROOT]
        own = np.setdiff1d(integers(visited.intent), root.intent, assume_unique=True)
        if len(own) < 2:
            return [ROOT] * len(own)
        largest: list[Groups] = []
        for groups in self.counts.groups(own):
            largest = [_largest_proper([*largest, groups], len(own))]
        if not largest or not len(largest[0].masks):
            return []  # the table has changed
        masks, cards, weights, concepts = largest[0]
        concepts = own if concepts is None else concepts
        return [
            self.number_of([*root.intent, *concepts[bits].tolist()], visited.card + card, visited.weight + weight)
            for bits, card, weight in zip(
                bits_of(masks)[:, : len(concepts)], cards.tolist(), weights.tolist(), strict=True
            )
        ]


def _largest_proper(parts: list[Groups], bits: int) -> Groups:
    """The groups whose masks lie in no other, apart from the full mask; equal ones merged."""
    masks, cards, weights = (np.concatenate([part[field] for part in parts]) for field in range(3))
    sizes = np.bitwise_count(masks).sum(axis=1, dtype=np.int64)
    rows = np.argsort(narrowed(bits - sizes), kind="stable")[int((sizes == bits).sum()) :]
    words = [np.ascontiguousarray(word) for word in masks[rows].T]
    firsts, merged_cards, merged_weights = [], [], []
    while len(rows):
        checkpoint()
        beyond = words[0] & ~words[0][0]
        for word in words[1:]:
            beyond |= word & ~word[0]
        covered = rows[beyond == 0]
        equal = covered[sizes[covered] == sizes[rows[0]]]
        firsts.append(rows[0])
        merged_cards.append(cards[equal].sum())
        merged_weights.append(weights[equal].sum())
        left = np.flatnonzero(beyond)
        rows, words = rows[left], [word[left] for word in words]
    return Groups(masks[firsts], integers(merged_cards), np.array(merged_weights, float), parts[-1].concepts)
