"""Many grouped counts of one selection, whose distinct rows are too many to fetch at once."""

from collections.abc import Sequence

import numpy as np

from ersm.backends.protocols import Counts, Label, MergedRows
from ersm.core import limits
from ersm.core.arrays import MASK_BITS, NOTHING, Array, chunks
from ersm.model.variable import Variable
from ersm.sql import syntax
from ersm.sql.concepts import mask_split
from ersm.sql.counts import SqlCounts
from ersm.sql.merging import Kept
from ersm.sql.stored_rows import StoredRows

_STORED_BITS = 7  # so that a mask's code takes a byte
_LEAST_STEPS = 20_000_000  # what setting up a count and searching it cost, in rows


class Regrouping:
    """A database is asked for each count. A file is read once, by `store`, and counted from stored codes."""

    def __init__(self, counts: Counts, label: Label, concepts: Array, variables: Sequence[Variable]) -> None:
        assert isinstance(counts, SqlCounts), "rows in memory are never too many"
        self._counts, self._label, self._concepts, self._variables = counts, label, concepts, variables
        self._stored: StoredRows | None = None
        self._stored_concepts = NOTHING
        self.most_cells = counts.relation.engine.most_merged_cells  # of one count
        self.most_counts = limits.RANK_QUERIES

    def store(self, card: int) -> None:
        """Reads the `card` rows of a file. Its lists are left out, since they may be as many as the rows."""
        counts, relation = self._counts, self._counts.relation
        if relation.position is None:
            return
        by_facet, _ = counts.concepts.divided(self._concepts)
        listed = (held for facet, held in by_facet.items() if counts.concepts.facets[facet].is_list)
        self._stored_concepts = np.setdiff1d(self._concepts, np.concatenate([NOTHING, *listed]))
        splits = counts.concepts.splits(self._stored_concepts, _STORED_BITS)
        keys = [relation.engine.fetched(split.key) for split in splits]
        items, _ = syntax.aliased([*keys, *map(counts.number, self._variables)], "k")
        sql = f"SELECT {', '.join(items)} {relation.rows(counts.selecting(self._label))}"
        self._stored = StoredRows(splits)
        self._stored.fill(relation.session.column_batches(sql), card)
        if len(self._stored_concepts) == len(self._concepts):
            self.most_counts = max(self.most_counts, limits.RANK_STEPS // max(card, _LEAST_STEPS))

    def close(self) -> None:
        if self._stored:
            self._stored.close()

    def by_concepts(self, concepts: Array) -> MergedRows:
        """The merged rows over some of the concepts, with the sums of the first variable."""
        stored = self._from_stored(concepts, frozenset(concepts.tolist()).intersection, 1)
        return stored or self._counts.merged_rows(self._label, concepts, self._variables[:1])

    def by_sets(self, sets: Sequence[frozenset[int]]) -> MergedRows:
        """Merged rows that hold, in place of concepts, the positions of the sets of which they have a concept.

        A position may be in several blocks.
        """

        def positions(held: frozenset[int]) -> frozenset[int]:
            return frozenset(at for at, concepts in enumerate(sets) if not held.isdisjoint(concepts))

        if stored := self._from_stored(np.array(list(frozenset().union(*sets))), positions, len(self._variables)):
            return stored
        conditions = [self._counts.concepts.has_any(list(concepts)) for concepts in sets]
        words = chunks(len(sets), MASK_BITS)
        splits = [mask_split(syntax.mask_of(conditions[word]), range(len(sets))[word]) for word in words]
        return self._counts.merged_by(self._label, splits, self._variables)

    def _from_stored(self, concepts: Array, kept: Kept, variables: int) -> MergedRows | None:
        if self._stored is None or not np.isin(concepts, self._stored_concepts).all():
            return None
        return self._stored.merged(kept, variables, self.most_cells)
