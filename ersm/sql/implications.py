"""The inclusion tests of Demko and Bertet's Algorithm 1, for all pairs of candidates in a few queries.

The first fetches a few rows, which refute nearly every inclusion, or settle all of them where there are no more rows.
On a file, where the first rows were too much alike, a sample from all over it follows.
Where scans are costly, the sample of a wider selection is tried before either.
The next groups the selection by the candidates that are left, and asks what all rows of a group share:
by BIT_AND of a mask, or for a column of many candidates by its least and greatest cell.
Two cells cannot prove an inclusion unless they are equal, so a last one may have to settle some by masks.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ersm.backends.protocols import Tally
from ersm.core.arrays import MASK_BITS, NOTHING, Array, Ragged, integers
from ersm.sql import syntax
from ersm.sql.concepts import Split, SqlConcepts, in_mask
from ersm.sql.engines.base import SqlRow
from ersm.sql.grouping import group_by_each
from ersm.sql.relation import Relation
from ersm.sql.sample import Sample, Samples

_GROUPED_BITS = 10  # so that a mask makes at most 1,024 groups
_MOST_SAMPLED_CELLS = 2_000_000
_MOST_SPREAD_ROWS = 100_000
_FEW_COLUMNS = 2
_MOST_WITNESSED = 200
_LONGEST_FILTER = 20_000


class _Implied(NamedTuple):
    possibly: frozenset[int]
    surely: frozenset[int]


class _Evidence(NamedTuple):
    """What some rows tell of the inclusions."""

    settled: Array  # a row of two concepts for each that is sure to hold
    suspects: set[tuple[int, int]]  # those that the rows do not refute
    unseen: Array  # the candidates that none of the rows has

    def narrowing(self, earlier: "_Evidence") -> "_Evidence":
        """What both samples tell together."""
        was_unseen, is_unseen = set(earlier.unseen.tolist()), set(self.unseen.tolist())
        suspects = {pair for pair in self.suspects if pair in earlier.suspects or pair[0] in was_unseen}
        suspects |= {pair for pair in earlier.suspects if pair[0] in is_unseen}
        settled = np.concatenate([earlier.settled, self.settled])
        return _Evidence(settled, suspects, np.intersect1d(earlier.unseen, self.unseen))


def _as_array(pairs: set[tuple[int, int]]) -> Array:
    return np.array(list(pairs), np.int64).reshape(-1, 2)


@dataclass(frozen=True)
class Inclusions:
    """Finds which concepts imply which others within one selection."""

    relation: Relation
    concepts: SqlConcepts
    samples: Samples
    tally: Tally
    proven: set[tuple[int, int]]  # inclusions that are known to hold here; those that take a query are added

    def among(self, candidates: Array, sources: int) -> Ragged:
        """For each of the first `sources` candidates, the positions of the others that all of its rows have."""
        if len(candidates) < 2:
            return Ragged.from_pairs(NOTHING, NOTHING, sources)
        found = _Evidence(_as_array(set()), set(), candidates[:sources])
        for next_sample in (self._earlier_sample, self._first_rows, self._spread_sample):
            if (len(found.unseen) or found.suspects - self.proven) and (sample := next_sample(found, candidates)):
                found = self._look_at(sample, candidates, sources).narrowing(found)
        holding = self._verified(found.suspects, found.unseen, candidates)
        position_of = np.zeros(len(self.tally.cards), np.int64)
        position_of[candidates] = np.arange(len(candidates))
        owners, targets = position_of[np.concatenate([found.settled, _as_array(holding)])].T
        return Ragged.from_pairs(owners, targets, sources)

    def _look_at(self, sample: Sample, candidates: Array, sources: int) -> _Evidence:
        cards, sample_tally = self.tally.cards, sample.rows.tally(sample.label)
        is_seen = sample_tally.cards[candidates] > 0
        seen = candidates[is_seen]
        implied = sample.rows.implications(sample.label, seen, sample_tally, int(is_seen[:sources].sum()))
        pairs = np.column_stack([seen[implied.owners()], seen[implied.items]])
        pairs = pairs[cards[pairs[:, 1]] >= cards[pairs[:, 0]]]
        is_settled = sample_tally.cards[pairs[:, 0]] >= cards[pairs[:, 0]]  # all of the source's rows were fetched
        unseen = candidates[:sources][~is_seen[:sources]]
        return _Evidence(pairs[is_settled], {(x, y) for x, y in pairs[~is_settled].tolist()}, unseen)

    def _earlier_sample(self, found: _Evidence, candidates: Array) -> Sample | None:
        return self.samples.earlier(is_spread=True) or self.samples.earlier(is_spread=False)

    def _first_rows(self, found: _Evidence, candidates: Array) -> Sample:
        return self.samples.fetch(candidates, self._sample_size(candidates))

    def _spread_sample(self, found: _Evidence, candidates: Array) -> Sample | None:
        """Rows from all over the selection, and all rows of the rarest open concepts, if that may spare much work.

        The first rows of a sorted table lack many concepts, and have much else in common.
        """
        cards, engine, unproven = self.tally.cards, self.relation.engine, found.suspects - self.proven
        target_columns = {self.concepts.owners[target] for _, target in unproven}
        most = min(_MOST_SPREAD_ROWS, _MOST_SAMPLED_CELLS // len(self.concepts.splits(candidates)))
        is_drawn = engine.one_row_in(1 + 2 * self.tally.card // most)
        is_worth_a_scan = len(found.unseen) or len(target_columns) > _FEW_COLUMNS
        if is_drawn is None or not is_worth_a_scan or self.samples.earlier(is_spread=True):
            return None
        sources = np.union1d(found.unseen, integers(source for source, _ in unproven)).astype(np.int64)
        sources = sources[np.argsort(cards[sources], kind="stable")]
        has_rare = self.concepts.has_any(sources[np.cumsum(cards[sources]) <= most // 2].tolist())
        return self.samples.fetch(candidates, 2 * most, syntax.any_of([is_drawn, has_rare]))

    def _sample_size(self, candidates: Array) -> int:
        keys = len(self.concepts.splits(candidates))
        size = 300 + 10 * len(candidates)
        if self.relation.engine.has_costly_scans:  # more rows leave fewer suspects, and often none
            size = max(size, min(10 * size, self.tally.card // 20))
        if self.tally.card < 4 * size:
            size = self.tally.card
        return min(size, _MOST_SAMPLED_CELLS // keys)

    def _verified(self, suspects: set[tuple[int, int]], unseen: Array, candidates: Array) -> set[tuple[int, int]]:
        """The suspects that hold on the whole selection, and what the concepts that no sampled row had imply."""
        cards, unproven = self.tally.cards, suspects - self.proven
        sources = {source for source, _ in unproven}.union(unseen.tolist())
        targets = {target for _, target in unproven}
        if len(unseen):
            targets.update(candidates[cards[candidates] >= cards[unseen].min()].tolist())
        found = self._implied(sorted(sources), sorted(targets))
        unsure = {source: left for source, each in found.items() if (left := each.possibly - each.surely)}
        settled = self._implied(unsure, frozenset().union(*unsure.values()), by_masks=True)
        holding = {(x, y) for implied in (found, settled) for x, each in implied.items() for y in each.surely}
        holding |= suspects & self.proven
        self.proven.update(holding)
        return holding

    def _implied(
        self, sources: Collection[int], targets: Collection[int], by_masks: bool = False
    ) -> dict[int, _Implied]:
        """For each source, the targets that its rows have."""
        if not sources or not targets:
            return {}
        by_masks = by_masks or len(targets) <= self.relation.engine.most_masked
        by_facet, masked = ({}, list(targets)) if by_masks else self.concepts.divided(integers(targets))
        while len(by_facet) > _MOST_WITNESSED:
            masked += by_facet.popitem()[1].tolist()
        witnesses = [self.concepts.facet_split(facet, held) for facet, held in by_facet.items()]
        masks = self.concepts.masks(masked)
        splits = self.concepts.splits(integers(sources), _GROUPED_BITS)
        rows = self.relation.rows(self._narrowed(sources))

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
                return syntax.all_of([self.samples.where, has_source])
        return self.samples.where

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
