"""Counts over a few concepts, from one grouped count of the resources.

A walk among near spaces meets only concepts that most of the origin has. So one query serves the whole walk.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ersm.backends.masks import bits_of, merged
from ersm.backends.protocols import Counts, Groups, Label, Tally
from ersm.core import limits
from ersm.core.arrays import MASK_BITS, Array, Ragged, chunks
from ersm.core.cancel import checkpoint

_MOST_CONCEPTS = 8 * MASK_BITS
_MOST_WORDS = 2_000_000
_ROWS_AT_ONCE = 1 << 12


class Patterns:
    visit_limit = limits.BITMAP_VISITS
    has_costly_scans = False

    def __init__(self, counts: Counts, concepts: Array, groups: Groups) -> None:
        self.schema, self._concepts, self._groups = counts.schema, concepts, groups

    @classmethod
    def of(cls, counts: Counts, concepts: Array) -> Patterns | None:
        """None where the patterns would be too many to hold."""
        if not 0 < len(concepts) <= _MOST_CONCEPTS:
            return None
        parts: list[Groups] = []
        for groups in counts.groups(concepts):
            checkpoint()
            parts.append(groups)
            if sum(part.masks.size for part in parts) > 2 * _MOST_WORDS:
                parts = [merged(parts)]
                if parts[0].masks.size > _MOST_WORDS:
                    return None
        return cls(counts, concepts, merged(parts)) if parts else None

    def _mask(self, concepts: Label | Array) -> Array:
        words, bits = np.divmod(np.searchsorted(self._concepts, concepts), MASK_BITS)
        mask = np.zeros(self._groups.masks.shape[1], np.int64)
        np.bitwise_or.at(mask, words, 1 << bits)
        return mask

    def _selected(self, label: Label) -> Groups:
        mask = self._mask(label)
        rows = np.flatnonzero((self._groups.masks & mask == mask).all(axis=1))
        return Groups(self._groups.masks[rows], self._groups.cards[rows], self._groups.weights[rows])

    def tally(self, label: Label) -> Tally:
        masks, cards, weights, _ = self._selected(label)
        amounts, totals = np.stack([cards, weights]), np.zeros((2, len(self.schema)))
        for part in chunks(len(masks), _ROWS_AT_ONCE):
            totals[:, self._concepts] += amounts[:, part] @ bits_of(masks[part])[:, : len(self._concepts)]
        return Tally(int(cards.sum()), float(weights.sum()), totals[0].astype(np.int64), totals[1])

    def implications(self, label: Label, candidates: Array, tally: Tally, sources: int) -> Ragged:
        masks, positions = self._selected(label).masks, np.searchsorted(self._concepts, candidates)
        holders = (masks[masks[:, at // MASK_BITS] >> at % MASK_BITS & 1 == 1] for at in positions[:sources].tolist())
        implied = bits_of(np.array([np.bitwise_and.reduce(rows) for rows in holders]))[:, positions]
        np.fill_diagonal(implied, False)
        owners, others = np.nonzero(implied)
        return Ragged.from_pairs(owners, others, sources)

    def groups(self, concepts: Array, needed: Sequence[Label] = ()) -> Iterator[Groups]:
        yield self._groups._replace(masks=self._groups.masks & self._mask(concepts), concepts=self._concepts)
