"""Numbers the concepts that are mined, rarest first. Concepts that have the same resources share a rank."""

import numpy as np

from ersm.core.arrays import Array, Ragged, run_starts
from ersm.core.progress import report
from ersm.model.context import Context


def concepts_of_ranks(context: Context, min_card: int) -> Ragged:
    """By rank from 1, the concepts that shrink the root to `min_card` or more. Row 0 is empty."""
    cards = context.cards
    concepts = np.flatnonzero((cards >= min_card) & (cards < len(context)))
    is_tied = np.bincount(cards[concepts])[cards[concepts]] > 1
    hashes = _resource_hashes(context, concepts[is_tied])[concepts]

    order = np.lexsort((hashes, cards[concepts]))
    concepts, hashes = concepts[order], hashes[order]
    firsts = np.union1d(run_starts(cards[concepts]), run_starts(hashes))
    equals = Ragged(np.append(firsts, len(concepts)), concepts)
    ranked = equals.take(np.lexsort((concepts[firsts], cards[concepts[firsts]])))
    return Ragged(np.append(0, ranked.starts), ranked.items)


def _resource_hashes(context: Context, concepts: Array) -> Array:
    """By concept: for those given, the sum of a random 64-bit key for each of its resources; for the rest, 0."""
    hashes, is_wanted = np.zeros(len(context.schema), np.uint64), np.zeros(len(context.schema), bool)
    is_wanted[concepts] = True
    keys = np.random.PCG64(0).random_raw(len(context) if len(concepts) else 0)
    for block in context.blocks if len(concepts) else []:
        report("comparing concepts")
        classes = block.classes
        if is_wanted.take(classes.items).any():
            by_class = np.zeros(len(classes), np.uint64)
            np.add.at(by_class, block.codes, keys)
            np.add.at(hashes, classes.items, np.repeat(by_class, classes.lengths()))
    return hashes * is_wanted
