"""The lattice from counts alone: Demko and Bertet, "Information retrieval by on-line navigation …".

The closure of B is B + {x : c(B + x) = c(B)}. Its successors are the largest of the sets B + x.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ersm.backends.masks import bits_of, maximal
from ersm.backends.protocols import ROOT, ConceptCounts, Groups, Label, Tally
from ersm.core.arrays import Array, Ragged, chunks, distinct, integers, offsets
from ersm.core.cancel import checkpoint

_CACHED_TALLY_ENTRIES = 2_000_000
_INTENTS_AT_ONCE = 1024
_MOST_LOOKED_UP = 16
_RARE_SHARE = 0.2


@dataclass(slots=True)
class _Visited:
    intent: bytes  # its sorted concepts, as 32-bit integers: a long list of wide intents must stay small
    card: int
    weight: float
    predecessors: list[int] | None = None
    successors: list[int] | None = None
    successors_from: int = 0  # the lowest card that `successors` was looked for at
    listed_by: int | None = None  # a space that has it as a successor


class OnDemandBackend:
    def __init__(self, counts: ConceptCounts) -> None:
        self.counts = counts
        self.visit_limit = counts.visit_limit
        self._schema = counts.schema
        self._visited: list[_Visited] = []
        self._numbers: dict[bytes, int] = {}
        self._labels: dict[int, Label] = {}
        self.tally = lru_cache(max(4, _CACHED_TALLY_ENTRIES // (len(self._schema) + 100)))(counts.tally)

    def __len__(self) -> int:
        return len(self._visited)

    def find(self, concepts: Label) -> int | None:
        if concepts and self.find(()) is None:
            return None
        if (key := _key(concepts)) in self._numbers:
            return self._numbers[key]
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
            self._labels[space] = tuple(sorted(set(lowest).difference(_concepts(self._visited[ROOT].intent).tolist())))
        return self._labels[space]

    def number_of(self, intent: Iterable[int], card: int, weight: float) -> int:
        """The number of the space with this whole intent, which is given one if it has none."""
        return self._number(_key(intent), card, weight)

    def _number(self, key: bytes, card: int, weight: float) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self._visited)
            self._visited.append(_Visited(key, card, weight))
        return self._numbers[key]

    def cards(self, spaces: Array) -> Array:
        return integers(self._visited[space].card for space in spaces.tolist())

    def weights(self, spaces: Array) -> Array:
        return np.array([self._visited[space].weight for space in spaces.tolist()], float)

    def levels(self, spaces: Array) -> Array:
        return integers(len(self._visited[space].intent) for space in spaces.tolist()) // 4

    def intents(self, spaces: Array) -> Ragged:
        keys = [self._visited[space].intent for space in spaces.tolist()]
        return Ragged(offsets(integers(map(len, keys)) // 4), _concepts(b"".join(keys)).astype(np.int64))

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
        label, intent = self.label(space), _concepts(self._visited[space].intent)
        tally = self.tally(label)
        shrinking = np.setdiff1d(np.flatnonzero((tally.cards >= min_card) & (tally.cards < tally.card)), intent, True)
        parents = self._schema.parents.take(shrinking)
        candidates = shrinking[parents.where(tally.cards[parents.items] < tally.card).lengths() == 0]
        if not len(candidates):
            return []
        cards = tally.cards[candidates]
        implied = self.counts.implications(label, candidates, tally, len(candidates))

        # A candidate is eliminated by a larger one that it implies, and merged into the first equal one.
        owners = implied.owners()
        is_kept = np.ones(len(candidates), bool)
        is_kept[owners[(cards[implied.items] > cards[owners]) | (implied.items < owners)]] = False
        kept = np.flatnonzero(is_kept)
        firsts = Ragged(np.arange(len(kept) + 1), candidates[kept])
        gained = self._with_equal_descendants(firsts, implied.take(kept).mapped(candidates), tally)
        sizes = zip(cards[kept].tolist(), tally.weights[candidates[kept]].tolist(), strict=True)
        keys = (distinct(np.concatenate([intent, gained[at]], dtype=np.int32)).tobytes() for at in range(len(gained)))
        found = [self._number(key, *size) for key, size in zip(keys, sizes, strict=True)]
        for successor in found:
            self._visited[successor].listed_by = space
        return found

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
                visited.predecessors = self._find_predecessors(space)
            found.append(visited.predecessors)
        return Ragged.from_lists(found)

    def _find_predecessors(self, space: int) -> list[int]:
        """Their intents are the largest parts of this intent that a resource outside the space has.

        Each has a concept that any other lacks. So those that are known narrow the scan for the rest, or spare it.
        """
        visited, label = self._visited[space], self._labels.get(space)
        intent = _concepts(visited.intent)
        beyond_root = np.setdiff1d(intent, _concepts(self._visited[ROOT].intent), assume_unique=True).astype(np.int64)
        if len(beyond_root) < 2:
            return [ROOT] * len(beyond_root)
        if label is None:
            return self._scan_for_predecessors(visited, beyond_root, [])
        one_less = (intent[intent != concept].tobytes() for concept in label[:_MOST_LOOKED_UP])
        known = {each for each in (visited.listed_by, *map(self._numbers.get, one_less)) if each is not None} - {space}
        gaps = self._gaps(intent, known)
        if self.counts.has_costly_scans and all(len(gap) > 1 for gap in gaps):
            everyone = self.tally(())
            rarest = int(beyond_root[everyone.cards[beyond_root].argmin()])
            if everyone.cards[rarest] < _RARE_SHARE * everyone.card:  # two narrow scans beat a whole one
                known.update(self._scan_for_predecessors(visited, beyond_root, [(rarest,)]))
                gaps = self._gaps(intent, known)
        if not gaps or any((concept,) not in gaps for concept in label):
            known.update(self._scan_for_predecessors(visited, beyond_root, gaps))
        return sorted(known)

    def _gaps(self, intent: Array, spaces: Iterable[int]) -> list[Label]:
        """For each space, the concepts of the intent that it lacks."""
        others = (_concepts(self._visited[space].intent) for space in spaces)
        return [tuple(np.setdiff1d(intent, other, assume_unique=True).tolist()) for other in others]

    def _scan_for_predecessors(self, visited: _Visited, beyond_root: Array, needed: list[Label]) -> list[int]:
        """At least those that have a concept of each of the `needed` sets."""
        intent, largest = _concepts(visited.intent), list[Groups]()
        for groups in self.counts.groups(beyond_root, needed):
            largest = [maximal([*largest, groups], len(beyond_root))]
        if not largest:
            return []  # the table has changed
        masks, cards, weights, concepts = largest[0]
        bits = np.arange(len(beyond_root)) if concepts is None else concepts.searchsorted(beyond_root)
        found = []
        for batch in chunks(len(masks), _INTENTS_AT_ONCE):
            checkpoint()
            has = np.ones((batch.stop - batch.start, len(intent)), bool)
            has[:, intent.searchsorted(beyond_root)] = bits_of(masks[batch])[:, bits]
            for row, card, weight in zip(has, cards[batch].tolist(), weights[batch].tolist(), strict=True):
                found.append(self._number(intent[row].tobytes(), visited.card + card, visited.weight + weight))
        return found


def _key(concepts: Iterable[int]) -> bytes:
    return np.sort(np.fromiter(concepts, np.int32)).tobytes()


def _concepts(key: bytes) -> Array:
    return np.frombuffer(key, np.int32)
