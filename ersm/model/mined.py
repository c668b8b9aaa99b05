"""What the miner finds and the index keeps."""

from dataclasses import dataclass

from ersm.core.arrays import Array, Ragged


@dataclass(frozen=True)
class Mined:
    """Spaces are numbered in the preorder of the shrinking tree; the root is 0.

    Concepts appear here by rank: from 1, rarest first, among those that shrink the root to `min_card` or more.
    Concepts that have the same resources may share a rank.
    """

    min_card: int
    concepts_of_rank: Ragged  # row 0 is empty
    root_intent: Array
    cards: Array
    weights: Array | None  # none when every resource weighs 1
    intent_sizes: Array  # in ranks, beyond the root's
    tree_parents: Array
    added: Ragged  # the ranks that a space has and its tree parent has not
    pairs: Ragged  # rank × 2, plus 1 where the pair is a cover edge; ascending
    pair_spaces: Array  # where each pair leads
    predecessors: Ragged
