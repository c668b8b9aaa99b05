"""Everything that the kernel holds, so that it can stop after any step and go on."""

from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array

# Registers. The tops come first: how much of each group of buffers is in use.
PENDING_TOP, LINK_TOP, ROW_TOP, ITEM_TOP, OCCURRENCE_TOP, WORD_TOP, BIT_TOP = range(7)
STACK_TOPS = 7  # these fall back when a space is closed
SPACE_TOP, PAIR_TOP, LATER_TOP, ADDED_TOP = range(7, 11)
TOPS = 11
PHASE, WORK, POSITION, END, DEPTH, MIN_CARD, FIRST_MASKED, SCOUTED, BLOCKS, RANKS = range(11, 21)
SCOUT_DEPTH = 21  # down to which children are mined as if no earlier concept existed: 0 but for a scout or a sample
AMOUNTS = 22  # how many numbers of each resource are summed for each space
MOST_WORDS = 23  # that one space's bitmaps may take
STRIDE = 24  # a sample mines one in so many of those children
REGISTERS = 25

DONE, SORT, SEARCH, COVER, PRUNE, TRANSPOSE = range(6)
ROOT_PAIR = 1  # the pending pair that makes the root, from frame 0 and rank 0

# A frame, one for each open space, starts with the stack tops as they were before it.
SPACE, CURSOR, FIRST_LATER, LATER_BITS, COMMON_BITS, BITMAP_WORDS, FIRST_BIT = range(STACK_TOPS, STACK_TOPS + 7)
FRAME_FIELDS = STACK_TOPS + 7
REPLAYED = -1  # as LATER_BITS: the space's later pairs come from the scout

_UNUSED: Array = np.empty(0, np.uint32)


class State(NamedTuple):
    """A phase needs only the fields that it uses."""

    registers: Array
    room: Array = _UNUSED  # for each top, how far it may be and still leave room for any one step
    frames: Array = _UNUSED

    # By space.
    card: Array = _UNUSED
    amounts: Array = _UNUSED
    intent_size: Array = _UNUSED
    pair_start: Array = _UNUSED
    masked_start: Array = _UNUSED  # its first later pair of a rank from FIRST_MASKED on
    later_mask: Array = _UNUSED  # of those ranks, the ones of its later pairs
    intent_mask: Array = _UNUSED  # and the ones of its intent
    later_end: Array = _UNUSED  # where its part of `later_space` ends
    added_start: Array = _UNUSED
    tree_parent: Array = _UNUSED
    unreached: Array = _UNUSED  # its intent size, less the pairs of the space in hand that lead to it
    predecessor_count: Array = _UNUSED

    added: Array = _UNUSED
    pair_rank: Array = _UNUSED
    pair_space: Array = _UNUSED  # 0 where MIN_CARD rose above the pair before it was followed
    later_space: Array = _UNUSED  # the same for later pairs alone: all that a look-up reads, kept close for the cache

    # By pending pair: the pairs of open spaces whose concepts come later than the one that made the space.
    pending_card: Array = _UNUSED
    pending_space: Array = _UNUSED  # 0 until known
    pending_link: Array = _UNUSED
    pending_link_count: Array = _UNUSED
    pending_from: Array = _UNUSED  # its bit, or where its occurrences or its bitmap start, or the scout's space
    pending_to: Array = _UNUSED
    pending_hidden: Array = _UNUSED  # the slot that it hides

    # Pairs handed on to a pending pair, newest first.
    link_rank: Array = _UNUSED
    link_space: Array = _UNUSED
    link_next: Array = _UNUSED

    # Projected rows: a bit mask, or the start of a list of falling ranks in `items`.
    row_key: Array = _UNUSED
    row_card: Array = _UNUSED
    row_amounts: Array = _UNUSED
    items: Array = _UNUSED
    occurrences: Array = _UNUSED
    words: Array = _UNUSED  # bitmaps
    bit_amounts: Array = _UNUSED  # from FIRST_BIT on: for each amount in turn, that of each bit of a bitmap

    # By rank.
    mask_of_rank: Array = _UNUSED  # 0 before FIRST_MASKED
    slot: Array = _UNUSED  # the innermost pending pair
    held: Array = _UNUSED  # whether the innermost open space has the concept
    tally: Array = _UNUSED
    touched: Array = _UNUSED
    marks: Array = _UNUSED  # a bit set

    # By bit.
    rank_of_bit: Array = _UNUSED
    bit_tally: Array = _UNUSED

    # What the scout found, laid out as above.
    scout_card: Array = _UNUSED
    scout_amounts: Array = _UNUSED
    scout_pair_start: Array = _UNUSED
    scout_added_start: Array = _UNUSED
    scout_added: Array = _UNUSED
    scout_pair_rank: Array = _UNUSED
    scout_pair_space: Array = _UNUSED

    # Before the search: each row has a class in each block, and each class has ranks.
    row_classes: Array = _UNUSED
    class_start: Array = _UNUSED
    class_ranks: Array = _UNUSED
    next_item: Array = _UNUSED

    # After it.
    new_number: Array = _UNUSED
    next_predecessor: Array = _UNUSED
    predecessors: Array = _UNUSED
