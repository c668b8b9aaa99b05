"""How much commoner each concept is in a space than overall, and how strong the evidence is."""

from typing import NamedTuple

import numpy as np

from ersm.backends.protocols import Tally
from ersm.core.arrays import Array

_CLEAR = 10.83  # χ² with one degree of freedom, at p = 0.001


class Lifts(NamedTuple):
    """By concept."""

    ratios: Array  # its share here over its share overall
    evidence: Array  # the G statistic of here against the rest; negative where it is rarer here

    def is_clear(self, concept: int) -> bool:
        return bool(abs(self.evidence[concept]) >= _CLEAR)


def lifts(here: Tally, overall: Tally) -> Lifts:
    """`here` must be a part of `overall`."""
    share = overall.cards / max(1, overall.card)
    rest, rest_cards = overall.card - here.card, overall.cards - here.cards
    cells = (
        (here.cards, here.card * share),
        (here.card - here.cards, here.card * (1 - share)),
        (rest_cards, rest * share),
        (rest - rest_cards, rest * (1 - share)),
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.nan_to_num(here.cards / (here.card * share))
        g = 2 * sum(np.where(seen > 0, seen * np.log(seen / expected), 0) for seen, expected in cells)
    return Lifts(ratios, np.where(ratios >= 1, 1, -1) * np.nan_to_num(g))
