"""The inclusion tests of Demko and Bertet's Algorithm 1, for all pairs of candidates in at most three queries.

Each query groups the rows by the candidates that they have, and asks what all rows of a group share:
by BIT_AND of a mask, or for a column of many candidates by its least and greatest cell.
The first reads a few rows, which refute nearly every inclusion. The second reads the selection, for the rest.
Two cells cannot prove an inclusion unless they are equal, so a third may have to settle some by masks.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ersm.backends.protocols import Tally
from ersm.core.arrays import MASK_BITS, Array, Ragged, integers
from ersm.sql import syntax
from ersm.sql.concepts import Split, SqlConcepts, in_mask
from ersm.sql.engines.base import SqlRow
from ersm.sql.grouping import group_by_each
from ersm.sql.relation import Relation

_GROUPED_BITS = 10  # so that a mask makes at most 1,024 groups
_MOST_SAMPLED = 20_000
_MOST_WITNESSED = 200
_LONGEST_FILTER = 20_000


class _Implied(NamedTuple):
    possibly: frozenset[int]
    surely: frozenset[int]


@dataclass(frozen=True)
class Inclusions:
    relation: Relation
    concepts: SqlConcepts
    where: str
    tally: Tally

    def among(self, candidates: Array) -> Ragged:
        places = {concept: place for place, concept in enumerate(candidates.tolist())}
        sources, targets = self._suspects(places) if len(places) > 1 else ((), ())
        found = self._implied(sources, targets)
        unsure = {source: left for source, each in found.items() if (left := each.possibly - each.surely)}
        settled = self._implied(unsure, frozenset().union(*unsure.values()), by_masks=True)
        pairs = [
            (places[source], places[target])
            for implied in (found, settled)
            for source, each in implied.items()
            for target in each.surely
        ]
        return Ragged.from_pairs(integers(x for x, _ in pairs), integers(y for _, y in pairs), len(places))

    def _suspects(self, candidates: Collection[int]) -> tuple[Collection[int], Collection[int]]:
        """Those that may still imply another after a look at a few rows, and those that may be implied."""
        sample, cards = min(_MOST_SAMPLED, 300 + 10 * len(candidates)), self.tally.cards
        if self.tally.card < 4 * sample:
            return candidates, candidates
        found = self._implied(candidates, candidates, sample)
        unseen = [concept for concept in candidates if concept not in found]
        rarest = min(cards[unseen], default=self.tally.card)
        targets = {concept for concept in candidates if cards[concept] >= rarest}
        sources = [*unseen, *(source for source, each in found.items() if each.possibly)]
        return sources, targets.union(*(each.possibly for each in found.values()))

    def _implied(
        self, sources: Collection[int], targets: Collection[int], sample: int | None = None, by_masks: bool = False
    ) -> dict[int, _Implied]:
        """For each source that occurs in the rows read, the targets that they have with it."""
        if not sources or not targets:
            return {}
        by_facet, masked = ({}, list(targets)) if by_masks else self.concepts.divided(integers(targets))
        while len(by_facet) > _MOST_WITNESSED:
            masked += by_facet.popitem()[1].tolist()
        witnesses = [self.concepts.facet_split(facet, own) for facet, own in by_facet.items()]
        masks = self.concepts.masks(masked)
        splits = self.concepts.splits(integers(sources), _GROUPED_BITS)
        rows = self.relation.rows(self._narrowed(sources)) + (f" LIMIT {sample}" if sample else "")

        shared: dict[int, tuple[int, frozenset[int], frozenset[int]]] = {}
        for at, key, *summary in self._summaries(rows, splits, masks, witnesses):
            mask = sum(int(word) << MASK_BITS * place for place, word in enumerate(summary[: len(masks)]))
            possibly, surely = _witnessed(witnesses, summary[len(masks) :])
            for source in splits[at].concepts_of(key):
                old = shared.get(source, (mask, possibly, surely))
                shared[source] = old[0] & mask, old[1] & possibly, old[2] & surely

        def plausible(source: int, *parts: Iterable[int]) -> frozenset[int]:
            cards = self.tally.cards
            return frozenset(y for part in parts for y in part if y != source and cards[y] >= cards[source])

        return {
            source: _Implied(*(plausible(source, in_mask(mask, masked), part) for part in witnessed))
            for source, (mask, *witnessed) in shared.items()
        }

    def _narrowed(self, sources: Collection[int]) -> str:
        if 2 * self.tally.cards[list(sources)].sum() < self.tally.card:
            has_source = self.concepts.has_any(list(sources))
            if len(has_source) < _LONGEST_FILTER:
                return syntax.all_of([self.where, has_source])
        return self.where

    def _summaries(self, rows: str, splits: list[Split], masks: list[str], witnesses: list[Split]) -> Iterator[SqlRow]:
        """For each group of each split: its key, the bits that its rows share, and their least and greatest cells."""
        fetched = self.relation.engine.fetched
        mask_items, words = syntax.aliased(masks, "m")
        witness_items, cells = syntax.aliased((witness.key for witness in witnesses), "w")
        ends = [end for w in cells for end in (syntax.only_if(f"COUNT({w}) = COUNT(*)", f"MIN({w})"), f"MAX({w})")]
        summary = [*(f"BIT_AND({word})" for word in words), *map(fetched, ends)]
        keys, inputs = [split.key for split in splits], [*mask_items, *witness_items]
        for batch in group_by_each(self.relation.session, rows, keys, inputs, summary, once=True):
            yield from batch


def _witnessed(witnesses: list[Split], ends: SqlRow) -> _Implied:
    possibly: frozenset[int] = frozenset()
    surely = possibly
    for witness, least, greatest in zip(witnesses, ends[::2], ends[1::2], strict=True):
        if common := witness.concepts_of(least) & witness.concepts_of(greatest):
            possibly |= common
            surely |= common if least == greatest else frozenset()
    return _Implied(possibly, surely)
