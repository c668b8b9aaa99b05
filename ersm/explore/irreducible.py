"""Irreducible views, as minimal hitting sets (Zhuge and He, Theorem 13).

A view must meet each gap, `intent(S) − intent(P)` for a predecessor P. It is irreducible when each of its concepts
is alone in meeting some gap that none of that concept's parents meets. The search is Murakami and Uno's MMCS,
deepened step by step so that short views come first. Sets of gaps and of concepts are bits of Python integers.
"""

from collections.abc import Iterator

from ersm.core import limits
from ersm.core.cancel import checkpoint
from ersm.model.schema import Schema


def _bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def irreducible_views(schema: Schema, gaps: list[set[int]], limit: int) -> tuple[list[list[int]], bool]:
    """Up to `limit` views, and whether there may be more."""
    if not gaps:
        return [[]], False
    gaps = sorted(gaps, key=len)
    meets: dict[int, int] = {}
    for number, gap in enumerate(gaps):
        for concept in gap:
            meets[concept] = meets.get(concept, 0) | 1 << number
    beyond_parents = dict(meets)
    if not schema.is_flat:
        for concept in meets:
            for parent in schema.parents[concept].tolist():
                beyond_parents[concept] &= ~meets.get(parent, 0)
    concepts = sorted((concept for concept in meets if beyond_parents[concept]), key=schema.names.__getitem__)
    members = [0] * len(gaps)
    for position, concept in enumerate(concepts):
        for number in _bits(meets[concept]):
            members[number] |= 1 << position

    search = _Search(members, [meets[c] for c in concepts], [beyond_parents[c] for c in concepts])
    views: list[list[int]] = []
    for view in search.views():
        if len(views) == limit:
            return views, True
        views.append([concepts[position] for position in view])
    return views, search.steps > limits.VIEW_SEARCH_STEPS


class _Search:
    def __init__(self, members: list[int], meets: list[int], beyond_parents: list[int]) -> None:
        self._members, self._meets, self._beyond_parents = members, meets, beyond_parents
        self._all_gaps, self._all_concepts = (1 << len(members)) - 1, (1 << len(meets)) - 1
        self._has_longer = True
        self.steps = 0

    def views(self) -> Iterator[list[int]]:
        length = self._survey(self._all_gaps, self._all_concepts)[0]
        while self._has_longer and self.steps <= limits.VIEW_SEARCH_STEPS:
            self._has_longer = False
            yield from self._views_of(length)
            length += 1

    def _survey(self, unmet: int, allowed: int) -> tuple[int, int]:
        """At least how many more concepts are needed, and the fewest choices that any one gap leaves."""
        needed, used, choices = 0, 0, allowed
        for gap in _bits(unmet):
            options = self._members[gap] & allowed
            if not options & used:
                needed, used = needed + 1, used | options
            if options.bit_count() < choices.bit_count():
                choices = options
        self.steps += 1 + unmet.bit_count() // 16
        return needed, choices

    def _views_of(self, length: int) -> Iterator[list[int]]:
        stack: list[tuple[list[int], list[int], int, int]] = [([], [], self._all_gaps, self._all_concepts)]
        while stack and self.steps <= limits.VIEW_SEARCH_STEPS:
            checkpoint()
            view, critical, unmet, allowed = stack.pop()
            if not unmet:
                if len(view) == length:
                    yield view
                continue
            needed, choices = self._survey(unmet, allowed)
            if choices and len(view) + needed > length:
                self._has_longer = True
                continue
            for concept in reversed(list(_bits(choices))):
                meets = self._meets[concept]
                still = [gaps & ~meets for gaps in critical] + [self._beyond_parents[concept] & unmet]
                if all(still):
                    stack.append(([*view, concept], still, unmet & ~meets, allowed & ~choices))
                choices ^= 1 << concept
