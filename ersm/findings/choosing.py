"""Picks the findings among the candidates: one for each distinct group, or by default only those that are news."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array
from ersm.core.cancel import checkpoint
from ersm.core.exact import ROUNDING_ERROR
from ersm.findings.search import Candidates, Searcher, z_of_distinct
from ersm.findings.terms import Term, Terms, as_words

LEAST_Z = 3.0
GAIN = 1.1  # times the z of each subset of a finding's terms
_FIRST_GUESS, _NEXT_GUESS = 0.97, 0.75


class Choice(NamedTuple):
    terms: tuple[Term, ...]  # in the order of a view
    z: float
    card: int
    numbers: tuple[int, ...]  # of the terms, in the `Terms` that it was found in

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(term.name for term in self.terms))


def tie_numbers(falling_z: Array) -> Array:
    """Numbers that rise as z falls, and are equal where it differs only by rounding."""
    return np.cumsum(-np.diff(falling_z, prepend=falling_z[:1]) > ROUNDING_ERROR * np.maximum(1, np.abs(falling_z)))


def is_near(card: int, other_card: int, shared: int) -> bool:
    """Whether the dist of two groups is under a half: they share more than half of their union."""
    return 2 * shared > card + other_card - shared


def deepening(
    choose: Callable[[int, float], list[Choice]], deepest: int, top: int, plain: bool
) -> Iterator[list[Choice]]:
    """The choice among candidates of one term, of up to two, and so on. Only the last is exact.

    `choose` takes a depth and a least z. Each depth tells the next how high the last finding will be, which is what
    makes its search short.
    """
    least_z = -np.inf if plain else LEAST_Z
    for depth in range(1, deepest + 1):
        chosen = choose(depth, least_z)
        # A long finding can displace two short ones, so the default list may end lower than it did.
        while depth == deepest and len(chosen) < top and not plain and least_z > LEAST_Z:
            least_z = max(LEAST_Z, least_z * _NEXT_GUESS)
            chosen = choose(depth, least_z)
        yield chosen
        if len(chosen) == top:
            least_z = chosen[-1].z if plain else max(LEAST_Z, chosen[-1].z * _FIRST_GUESS)


class Chooser:
    """`standardized` has, for each of the rows of `terms`, the sum of its resources' standardized targets."""

    def __init__(self, terms: Terms, standardized: Array, min_size: int, depth: int, top: int, plain: bool) -> None:
        self.terms, self._cards, self._top, self._plain = terms, terms.rows.cards, top, plain
        self._searcher = Searcher(terms, self._cards, standardized, min_size, depth, None if plain else GAIN)

    def sums(self, choice: Choice) -> list[float]:
        """The sum of each of the rows' variables over a group."""
        members = np.flatnonzero(np.unpackbits(self._holders(choice.numbers).view(np.uint8)).view(bool))
        return [float(by_row[members].sum()) for by_row in self.terms.rows.sums]

    @property
    def term_count(self) -> int:
        return self.terms.count

    def choose(self, depth: int, least_z: float) -> list[Choice]:
        shortlist = self.shortlist(depth, least_z)
        return list(shortlist) if self._plain else self._far_apart(shortlist)

    def shortlist(self, depth: int, least_z: float) -> Iterable[Choice]:
        """In order, every candidate that could be a finding, even if those of other columns were added."""
        if self._plain:
            return self._distinct(self._searcher.find(depth, least_z, lambda found: z_of_distinct(found, self._top)))
        return self._gaining(self._searcher.find(depth, least_z), least_z)

    def _in_order(self, candidates: Candidates) -> Iterator[tuple[tuple[int, ...], float, int]]:
        """Terms, z and card: by falling z, then fewer terms, then names."""
        order = np.argsort(-candidates.z)
        ties = tie_numbers(candidates.z[order])
        used = np.flatnonzero(np.bincount(candidates.terms.ravel() + 1)[1:]).tolist()
        rank_of = np.full(len(self.terms.selectors) + 1, -1)
        rank_of[sorted(used, key=lambda term: self.terms.term(term).name)] = np.arange(len(used))
        ranks = np.sort(rank_of[candidates.terms[order]], axis=1)  # shorter ones begin with −1, so they sort first
        order = order[np.lexsort((*ranks.T[::-1], ties))]
        for at in order:
            checkpoint()
            terms = tuple(term for term in candidates.terms[at].tolist() if term >= 0)
            yield terms, float(candidates.z[at]), int(candidates.cards[at])

    def _holders(self, terms: tuple[int, ...]) -> Array:
        return reduce(np.bitwise_and, map(self.terms.holders, terms))

    def _choice(self, numbers: tuple[int, ...], z: float, card: int) -> Choice:
        return Choice(tuple(sorted(map(self.terms.term, numbers))), z, card, numbers)

    def _distinct(self, candidates: Candidates) -> list[Choice]:
        chosen: dict[bytes, Choice] = {}
        for numbers, z, card in self._in_order(candidates):
            if (holders := self._holders(numbers).tobytes()) not in chosen:
                chosen[holders] = self._choice(numbers, z, card)
            if len(chosen) == self._top:
                break
        return list(chosen.values())

    def _gaining(self, candidates: Candidates, least_z: float) -> Iterator[Choice]:
        """In order, those that beat every subset of their terms by `GAIN`."""
        is_short = candidates.terms[:, 0] < 0
        short = zip(candidates.terms[is_short].tolist(), candidates.z[is_short].tolist(), strict=True)
        z_of = {tuple(term for term in terms if term >= 0): z for terms, z in short}
        for numbers, z, card in self._in_order(candidates):
            generous = z * (1 + ROUNDING_ERROR)
            if generous < least_z:
                return
            subsets = (subset for size in range(1, len(numbers)) for subset in combinations(numbers, size))
            if all(generous >= GAIN * z_of.get(subset, 0) for subset in subsets):
                yield self._choice(numbers, z, card)

    def _far_apart(self, choices: Iterable[Choice]) -> list[Choice]:
        """Those that are near none kept before."""
        kept: list[tuple[Choice, Array]] = []
        for choice in choices:
            holders = self._holders(choice.numbers)
            rivals = (pair for pair in kept if is_near(choice.card, pair[0].card, min(choice.card, pair[0].card)))
            if not any(is_near(choice.card, other.card, self._card(holders & rows)) for other, rows in rivals):
                kept.append((choice, holders))
            if len(kept) == self._top:
                break
        return [choice for choice, _ in kept]

    @cached_property
    def _card_bits(self) -> Array:
        """For each binary digit, the rows whose card has it."""
        return np.array(
            [as_words(self._cards >> digit & 1 == 1) for digit in range(int(self._cards.max()).bit_length())]
        )

    def _card(self, holders: Array) -> int:
        by_digit = np.bitwise_count(self._card_bits & holders).sum(axis=1).tolist()
        return int(sum(count << digit for digit, count in enumerate(by_digit)))
