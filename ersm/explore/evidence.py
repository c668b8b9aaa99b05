"""How much commoner each concept is in a space than overall, and how strong the evidence is."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ersm.backends.protocols import Tally
from ersm.core.arrays import Array
from ersm.model.schema import Schema

_FIRST_OF_A_COLUMN = 3
_CLEAR = 10.83  # χ² with one degree of freedom, at p = 0.001


class Lifts(NamedTuple):
    """By concept."""

    ratios: Array  # its share here over its share overall
    evidence: Array  # the G statistic of here against the rest; negative where it is rarer here

    def is_clear(self, concept: int) -> bool:
        return bool(abs(self.evidence[concept]) >= _CLEAR)

    def ranked(self, concepts: Array, schema: Schema) -> Array:
        """The strongest evidence first, but so that no one column fills the top of the list."""
        concepts = concepts[np.argsort(-self.evidence[concepts].round(9), kind="stable")]
        is_late, seen = self.evidence[concepts] < _CLEAR, Counter[str]()
        for at in np.flatnonzero(~is_late).tolist():
            if column := schema.concepts[concepts[at]].column:
                seen[column] += 1
                is_late[at] = seen[column] > _FIRST_OF_A_COLUMN
        return concepts[np.argsort(is_late, kind="stable")]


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
