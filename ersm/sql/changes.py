"""Notices that a live table has changed, when a new count contradicts an earlier one."""

import math
import threading

from ersm.backends.protocols import Label, Tally
from ersm.sql.syntax import ALWAYS

_REMEMBERED = 32
_WEIGHT_TOLERANCE = 1e-6  # sums of floats depend on their order


class ChangeWatch:
    """Compares each count with the latest tallies and the table's first. It makes no query of its own."""

    def __init__(self) -> None:
        self.has_changed = False
        self._tallies: dict[tuple[str, Label], Tally] = {}  # by scope and label, oldest first
        self._lock = threading.Lock()

    def check_tally(self, scope: str, label: Label, tally: Tally) -> None:
        with self._lock:
            for (old_scope, old_label), old in self._tallies.items():
                is_inside = old_scope in (scope, ALWAYS) and not _narrowing(tally, old_label)
                if is_inside and (tally.card > old.card or (tally.cards > old.cards).any()):
                    self.has_changed = True
                then, now = _size_with(old, label), _size_with(tally, old_label)
                if old_scope == scope and then and now:
                    self.has_changed |= then[0] != now[0] or not math.isclose(
                        then[1], now[1], rel_tol=_WEIGHT_TOLERANCE
                    )
            self._tallies[scope, label] = tally
            if len(self._tallies) > _REMEMBERED:
                del self._tallies[list(self._tallies)[1]]

    def check_card(self, scope: str, label: Label, found: int, start: int = 0, most: int | None = None) -> None:
        """Takes the number of rows that another query found in a selection, from row `start` and up to `most`."""
        with self._lock:
            for (old_scope, old_label), old in self._tallies.items():
                if old_scope == scope and set(old_label) <= set(label) and (size := _size_with(old, label)):
                    left = max(0, size[0] - start)
                    self.has_changed |= found != (left if most is None else min(left, most))

    def latest(self, scope: str, label: Label) -> Tally | None:
        """The tally of a selection, if it is remembered and nothing has contradicted it."""
        return None if self.has_changed else self._tallies.get((scope, label))

    def likely_card(self, scope: str, label: Label) -> float:
        """A guess from the tallies so far, which takes the concepts that narrow them to be independent."""
        with self._lock:
            wider = [old for key, old in self._tallies.items() if key[0] == scope and set(key[1]) <= set(label)]
        if not wider:
            return math.inf
        nearest = min(wider, key=lambda old: (len(_narrowing(old, label)), old.card))
        return nearest.card * math.prod(float(nearest.cards[c]) / nearest.card for c in _narrowing(nearest, label))


def _narrowing(tally: Tally, label: Label) -> list[int]:
    """The concepts of a label that some of the tally's rows lack."""
    return [concept for concept in label if tally.cards[concept] != tally.card]


def _size_with(tally: Tally, label: Label) -> tuple[int, float] | None:
    """The card and the weight of the tally's rows that have all the concepts, where the tally tells them."""
    match _narrowing(tally, label):
        case []:
            return tally.card, tally.weight
        case [concept]:
            return int(tally.cards[concept]), float(tally.weights[concept])
    return None
