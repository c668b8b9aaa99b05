"""Fetches the concepts of a bounded number of rows, for work that is far quicker in memory than in SQL."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ersm.backends.bitmaps import Bitmaps
from ersm.backends.protocols import Label, Tally
from ersm.core.arrays import MASK_BITS, Array
from ersm.model.context import Context
from ersm.sql import syntax
from ersm.sql.concepts import SqlConcepts
from ersm.sql.fetched import floats
from ersm.sql.merging import Classes
from ersm.sql.relation import Relation

_MOST_TESTED = 500
_ARROW_BITS = 12  # of a mask: more columns cost little there, and each distinct mask much
_FETCHING_COST = 100  # of a row, against scanning it
_FEW_ROWS = 20_000
_MOST_KEPT_CELLS = 8_000_000

KeptSamples = dict[bool, tuple[Label, Bitmaps]]  # the last that was spread and the last that was not, with their labels


def fetch_rows(
    relation: Relation,
    concepts: SqlConcepts,
    wanted: Array,
    where: str,
    most: int,
    weight: str | None = None,
    in_order: bool = False,
) -> Bitmaps:
    """Up to `most` rows of a selection, with those of the `wanted` concepts that they have."""
    splits = concepts.splits(wanted, _ARROW_BITS if relation.engine.speaks_arrow else MASK_BITS)
    items, _ = syntax.aliased([*(relation.engine.fetched(split.key) for split in splits), weight or "1"], "ersm_")
    classes, weights = [Classes(split) for split in splits], [np.empty(0)]
    # Under a bare LIMIT, DuckDB scans on one thread, and Spark a few partitions at a time.
    order = f" ORDER BY {relation.position.key if relation.position else 1}" if in_order else ""
    sql = f"SELECT {', '.join(items)} {relation.rows(where)}{order}{relation.engine.page(0, most)}"
    for *keys, batch_weights in relation.session.column_batches(sql):
        for split_classes, column in zip(classes, keys, strict=True):
            split_classes.add(column)
        weights.append(floats(batch_weights))
    row_weights = np.concatenate(weights)
    blocks, positions = [each.block() for each in classes], np.arange(len(row_weights))
    return Bitmaps(Context(concepts.schema, blocks, positions, row_weights if weight else None))


def _cells_a_row(concepts: SqlConcepts) -> float:
    """What fetching all concepts of a row costs. Infinite where too many would have to be tested one by one."""
    by_facet, tested = concepts.divided(np.arange(len(concepts.schema)))
    return 1 + len(by_facet) + len(tested) // 8 if len(tested) <= _MOST_TESTED else math.inf


class Sample(NamedTuple):
    """Those of the `rows` that a label selects."""

    rows: Bitmaps
    label: Label = ()


@dataclass(frozen=True)
class Samples:
    """Some rows of one selection. Where scans are costly, they are kept for the narrower selections too."""

    relation: Relation
    concepts: SqlConcepts
    where: str
    label: Label
    tally: Tally
    kept: KeptSamples

    def earlier(self, is_spread: bool) -> Sample | None:
        """The rows of this selection in the last sample of a kind, if that was of a wider one."""
        if is_spread not in self.kept:
            return None
        label, rows = self.kept[is_spread]
        is_inside = (self.tally.cards[list(label)] == self.tally.card).all()
        return Sample(rows, self.label) if is_inside else None

    def fetch(self, candidates: Array, most: int, drawn: str | None = None) -> Sample:
        """The first rows, or those that meet `drawn`, which are then spread all over the selection."""
        where, is_spread = syntax.all_of([self.where, drawn or syntax.ALWAYS]), drawn is not None
        is_kept = self.relation.engine.has_costly_scans and most * _cells_a_row(self.concepts) <= _MOST_KEPT_CELLS
        wanted = np.flatnonzero(self.tally.cards) if is_kept else candidates
        rows = fetch_rows(self.relation, self.concepts, wanted, where, most, in_order=is_spread)
        if is_kept:
            self.kept[is_spread] = self.label, rows
        return Sample(rows)


class SmallSelections:
    """Keeps the latest selection that the engine's `cells_in_memory` allows, which then answers for all its parts."""

    def __init__(self, relation: Relation, concepts: SqlConcepts, weight: str | None, table_rows: int) -> None:
        self._relation, self._concepts, self._weight, self._table_rows = relation, concepts, weight, table_rows
        self._latest: tuple[Label, Bitmaps] | None = None

    @cached_property
    def _most_rows(self) -> int:
        if not self._relation.engine.cells_in_memory:
            return 0
        fitting = int(self._relation.engine.cells_in_memory / _cells_a_row(self._concepts))
        return min(fitting, max(_FEW_ROWS, self._table_rows // _FETCHING_COST))

    def fits(self, card: float) -> bool:
        return card < self._most_rows

    def around(self, label: Label) -> Bitmaps | None:
        """Rows in memory that include all of this selection's, if there are any."""
        if self._latest and set(self._latest[0]) <= set(label):
            return self._latest[1]
        return None

    def fetch(self, label: Label, where: str, likely_card: float) -> Bitmaps | None:
        """The selection in memory, if it is likely to be small and turns out so."""
        if not self.fits(likely_card):
            return None
        everything = np.arange(len(self._concepts.schema))
        rows = fetch_rows(self._relation, self._concepts, everything, where, self._most_rows + 1, self._weight, True)
        if not 0 < len(rows.context) <= self._most_rows:
            return None
        self._latest = label, rows
        return rows
