"""How many resources two candidates share, and their sums, in a table that is too large to fetch."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from ersm.core.arrays import Array
from ersm.explore.columns import ColumnConcepts
from ersm.findings.choosing import Choice
from ersm.findings.terms import Term
from ersm.model.scope import Between, Has
from ersm.sql.regrouping import Regrouping

_MOST_GROUPS = 500_000
_MOST_TERMS = 120


class Overlaps:
    """Groups the rows by the terms of as many candidates as fit, and answers from that until another term is met."""

    def __init__(self, rows: Regrouping, columns: ColumnConcepts) -> None:
        self._rows, self._columns = rows, columns
        self._holders: dict[Term, Array] = {}
        self._cards, self._sums = np.empty(0), list[Array]()

    def shared(self, one: Choice, other: Choice, soon: Iterable[Choice]) -> int:
        """`soon` are those that will be asked about next, the likeliest first."""
        groups = self._groups_with([*one.terms, *other.terms], soon)
        return int(self._cards[groups].sum())

    def sums(self, choice: Choice, soon: Iterable[Choice]) -> list[float]:
        """The sum of each variable."""
        groups = self._groups_with(choice.terms, soon)
        return [float(by_group[groups].sum()) for by_group in self._sums]

    def _groups_with(self, terms: Sequence[Term], soon: Iterable[Choice]) -> Array:
        if not self._holders.keys() >= set(terms):
            wanted = dict.fromkeys(terms)
            for choice in soon:
                if not self._fit(more := wanted | dict.fromkeys(choice.terms)):
                    break
                wanted = more
            self._group_by(list(wanted))
        return np.flatnonzero(reduce(np.logical_and, map(self._holders.__getitem__, terms)))

    def _fit(self, terms: dict[Term, None]) -> bool:
        """Whether they make few enough groups. A range cuts its column twice, and any other term once."""
        cuts = Counter[str]()
        for term in terms:
            is_range = not term.is_limit and self._columns.column_of(term.place[0]) in self._columns.spans
            cuts[self._columns.source_of(term.place[0])] += 2 if is_range else 1
        groups = math.prod(count + 1 for count in cuts.values())
        return len(terms) <= _MOST_TERMS and groups <= min(_MOST_GROUPS, self._rows.most_cells / len(cuts))

    def _group_by(self, terms: list[Term]) -> None:
        blocks, self._cards, self._sums = self._rows.by_sets(list(map(self._concepts_of, terms)))
        holders = np.zeros((len(terms), len(self._cards)), bool)
        for block in blocks:
            by_class = np.zeros((len(terms), len(block.classes)), bool)
            by_class[block.classes.items, block.classes.owners()] = True
            used = np.flatnonzero(by_class.any(axis=1))
            holders[used] |= by_class[used].take(block.codes, axis=1)
        self._holders = dict(zip(terms, holders, strict=True))

    def _concepts_of(self, term: Term) -> frozenset[int]:
        """Those of which a resource has one where the term holds."""
        test = term.test
        if isinstance(test, Has):
            return frozenset([test.concept])
        assert isinstance(test, Between)
        spans = self._columns.spans[test.column].items()
        return frozenset(concept for concept, (low, high) in spans if test.low <= low and high <= test.high)
