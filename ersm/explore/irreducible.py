"""Irreducible views, as minimal hitting sets (Zhuge and He, Theorem 13).

A view must meet each gap, `intent(S) − intent(P)` for a predecessor P. It is irreducible when each of its concepts
is alone in meeting some gap that none of that concept's parents meets. The search is Murakami and Uno's MMCS,
deepened step by step so that short views come first. Sets of gaps and of concepts are bits of Python integers.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array
from ersm.core.cancel import checkpoint
from ersm.model.schema import Schema

_GREEDY_VIEWS = 20


def _bits(mask: int) -> Iterator[int]:
    digits, at = bin(mask)[:1:-1], -1  # clearing bits one by one would copy a long mask for each
    while (at := digits.find("1", at + 1)) >= 0:
        yield at


def _masks(rows: Array) -> list[int]:
    packed = np.packbits(np.ascontiguousarray(rows), axis=1, bitorder="little")
    return [int.from_bytes(row, "little") for row in packed]


def irreducible_views(schema: Schema, concepts: list[int], gaps: Array, limit: int) -> tuple[list[list[int]], bool]:
    """Up to `limit` views, and whether there may be more. `gaps` has a row for each, of which `concepts` it holds."""
    if not len(gaps):
        return [[]], False
    gaps = gaps[np.argsort(gaps.sum(axis=1), kind="stable")]
    meets = dict(zip(concepts, _masks(gaps.T), strict=True))
    beyond_parents = dict(meets)
    if not schema.is_flat:
        for concept in meets:
            for parent in schema.parents[concept].tolist():
                beyond_parents[concept] &= ~meets.get(parent, 0)
    places = [at for at, concept in enumerate(concepts) if beyond_parents[concept]]
    places.sort(key=lambda at: schema.names[concepts[at]])
    useful = [concepts[at] for at in places]

    search = _Search(_masks(gaps[:, places]), [meets[c] for c in useful], [beyond_parents[c] for c in useful])
    views: list[list[int]] = []
    for view in search.views():
        if len(views) == limit:
            return views, True
        views.append([useful[position] for position in view])
    return views, search.is_cut


class _Search:
    def __init__(self, members: list[int], meets: list[int], beyond_parents: list[int]) -> None:
        self._members, self._meets, self._beyond_parents = members, meets, beyond_parents
        self._all_gaps, self._all_concepts = (1 << len(members)) - 1, (1 << len(meets)) - 1
        self._has_longer = True
        self._steps = 0
        self.is_cut = False

    def views(self) -> Iterator[list[int]]:
        """Short ones first. Where even the shortest are out of reach, as for one row of a wide table, some others."""
        length, has_any = self._survey(self._all_gaps, self._all_concepts)[0], False
        while self._has_longer and not self.is_cut:
            self._has_longer = False
            for view in self._views_up_to(length):
                if len(view) == length:
                    has_any = True
                    yield view
            length += 1
        if self.is_cut and not has_any:
            self._steps = limits.VIEW_SEARCH_STEPS // 2
            yield from islice(self._views_up_to(len(self._meets), is_greedy=True), _GREEDY_VIEWS)

    def _survey(self, unmet: int, allowed: int) -> tuple[int, int]:
        """At least how many more concepts are needed, and the fewest choices that any one gap leaves."""
        needed, used, choices = 0, 0, allowed
        for gap in _bits(unmet):
            options = self._members[gap] & allowed
            if not options & used:
                needed, used = needed + 1, used | options
            if options.bit_count() < choices.bit_count():
                choices = options
        self._steps += 1 + unmet.bit_count() // 16
        self.is_cut |= self._steps > limits.VIEW_SEARCH_STEPS
        return needed, choices

    def _views_up_to(self, length: int, is_greedy: bool = False) -> Iterator[list[int]]:
        stack: list[tuple[list[int], list[int], int, int]] = [([], [], self._all_gaps, self._all_concepts)]
        while stack and self._steps <= limits.VIEW_SEARCH_STEPS:
            checkpoint()
            view, critical, unmet, allowed = stack.pop()
            if not unmet:
                yield view
                continue
            needed, choices = self._survey(unmet, allowed)
            if choices and len(view) + needed > length:
                self._has_longer = True
                continue
            order = list(_bits(choices))
            if is_greedy:
                order.sort(key=lambda concept: -(self._meets[concept] & unmet).bit_count())
            for concept in reversed(order):
                meets = self._meets[concept]
                still = [gaps & ~meets for gaps in critical] + [self._beyond_parents[concept] & unmet]
                if all(still):
                    stack.append(([*view, concept], still, unmet & ~meets, allowed & ~choices))
                choices ^= 1 << concept
