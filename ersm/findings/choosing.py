"""Picks the findings among the candidates: one for each distinct group, or by default only those that are news."""

from collections.abc import Iterator
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array
from ersm.core.cancel import checkpoint
from ersm.core.exact import ROUNDING_ERROR
from ersm.findings.search import Candidates, Searcher, z_of_distinct
from ersm.findings.terms import Terms, as_words

LEAST_Z = 3.0
GAIN = 1.1  # times the z of each subset of a finding's terms
_FIRST_GUESS, _NEXT_GUESS = 0.97, 0.75


class Choice(NamedTuple):
    terms: tuple[int, ...]
    z: float
    card: int
    holders: Array  # its rows, as words of bits


class Chooser:
    """`cards` and `sums` are by row of `terms`: its resources, and the sum of their standardized targets."""

    def __init__(
        self, terms: Terms, cards: Array, sums: Array, min_size: int, depth: int, top: int, plain: bool
    ) -> None:
        self._terms, self._cards, self._depth, self._top, self._plain = terms, cards, depth, top, plain
        self._searcher = Searcher(terms, cards, sums, min_size, depth, None if plain else GAIN)

    def deepening(self) -> Iterator[list[Choice]]:
        """The choice among candidates of one term, of up to two, and so on. Only the last is exact.

        Each depth tells the next how high the last finding will be, which is what makes its search short.
        """
        least_z = -np.inf if self._plain else LEAST_Z
        for depth in range(1, self._depth + 1):
            chosen = self._choose(depth, least_z)
            # A long finding can displace two short ones, so the default list may end lower than it did.
            while depth == self._depth and len(chosen) < self._top and not self._plain and least_z > LEAST_Z:
                least_z = max(LEAST_Z, least_z * _NEXT_GUESS)
                chosen = self._choose(depth, least_z)
            yield chosen
            if len(chosen) == self._top:
                least_z = chosen[-1].z if self._plain else max(LEAST_Z, chosen[-1].z * _FIRST_GUESS)

    def _choose(self, depth: int, least_z: float) -> list[Choice]:
        if self._plain:
            return self._distinct(self._searcher.find(depth, least_z, lambda found: z_of_distinct(found, self._top)))
        return self._news(self._searcher.find(depth, least_z), least_z)

    def _in_order(self, candidates: Candidates) -> Iterator[tuple[tuple[int, ...], float, int]]:
        """Terms, z and card: by falling z, then fewer terms, then names."""
        order = np.argsort(-candidates.z)
        z = candidates.z[order]
        ties = np.cumsum(-np.diff(z, prepend=z[:1]) > ROUNDING_ERROR * np.maximum(1, np.abs(z)))
        used = np.flatnonzero(np.bincount(candidates.terms.ravel() + 1)[1:]).tolist()
        rank_of = np.full(len(self._terms.selectors) + 1, -1)
        rank_of[sorted(used, key=lambda term: self._terms.term(term).name)] = np.arange(len(used))
        ranks = np.sort(rank_of[candidates.terms[order]], axis=1)  # shorter ones begin with −1, so they sort first
        order = order[np.lexsort((*ranks.T[::-1], ties))]
        for at in order:
            checkpoint()
            terms = tuple(term for term in candidates.terms[at].tolist() if term >= 0)
            yield terms, float(candidates.z[at]), int(candidates.cards[at])

    def _holders(self, terms: tuple[int, ...]) -> Array:
        return reduce(np.bitwise_and, map(self._terms.holders, terms))

    def _distinct(self, candidates: Candidates) -> list[Choice]:
        chosen: dict[bytes, Choice] = {}
        for terms, z, card in self._in_order(candidates):
            holders = self._holders(terms)
            chosen.setdefault(holders.tobytes(), Choice(terms, z, card, holders))
            if len(chosen) == self._top:
                break
        return list(chosen.values())

    def _news(self, candidates: Candidates, least_z: float) -> list[Choice]:
        """Those that beat every subset of their terms by `GAIN`, and are far from each one kept before."""
        is_short = candidates.terms[:, 0] < 0
        short = zip(candidates.terms[is_short].tolist(), candidates.z[is_short].tolist(), strict=True)
        z_of = {tuple(term for term in terms if term >= 0): z for terms, z in short}
        chosen: list[Choice] = []
        for terms, z, card in self._in_order(candidates):
            generous = z * (1 + ROUNDING_ERROR)
            if generous < least_z or len(chosen) == self._top:
                break
            subsets = (subset for size in range(1, len(terms)) for subset in combinations(terms, size))
            if all(generous >= GAIN * z_of.get(subset, 0) for subset in subsets):
                choice = Choice(terms, z, card, self._holders(terms))
                if not any(self._is_near(choice, kept) for kept in chosen):
                    chosen.append(choice)
        return chosen

    @cached_property
    def _card_bits(self) -> Array:
        """For each binary digit, the rows whose card has it."""
        return np.array(
            [as_words(self._cards >> digit & 1 == 1) for digit in range(int(self._cards.max()).bit_length())]
        )

    def _is_near(self, one: Choice, other: Choice) -> bool:
        """Whether their dist is under a half: they share more than half of their union."""
        if 3 * min(one.card, other.card) <= one.card + other.card:
            return False
        by_digit = np.bitwise_count(self._card_bits & (one.holders & other.holders)).sum(axis=1).tolist()
        return 3 * sum(count << digit for digit, count in enumerate(by_digit)) > one.card + other.card
