"""Everything that the search holds, so that it can stop after any step and go on."""

from typing import NamedTuple

from ersm.core.arrays import Array

# Registers. The tops come first: how much of each group of buffers is in use.
PENDING_TOP, LINK_TOP, ROW_TOP, ITEM_TOP, OCCURRENCE_TOP, SPACE_TOP, PAIR_TOP, ADDED_TOP = range(8)
STACK_TOPS = 5  # these fall back when a space is closed
TOPS = 8
DEPTH, MIN_CARD, WEIGHTED, WORK, PHASE, POSITION = range(TOPS, TOPS + 6)
REGISTERS = TOPS + 6

DONE, SEARCH, PRUNE, TRANSPOSE = range(4)
ROOT_PAIR = 1  # the pending pair that makes the root, from frame 0 and rank 0

# A frame, one for each open space, starts with the stack tops as they were before it.
SPACE, CURSOR, FIRST_LATER, LATER_BITS, COMMON_BITS = range(STACK_TOPS, STACK_TOPS + 5)
FRAME_FIELDS = STACK_TOPS + 5


class State(NamedTuple):
    registers: Array
    room: Array  # for each top, how far it may be and still leave room for any one step
    frames: Array

    # By space.
    card: Array
    weight: Array
    intent_size: Array
    tree_parent: Array
    predecessor_count: Array
    leads: Array  # how many pairs of the space being closed lead here
    pair_start: Array
    added_start: Array

    added: Array
    pair_rank: Array
    pair_space: Array

    # By pending pair: the pairs of open spaces whose concepts come later than the one that made the space.
    pending_card: Array
    pending_space: Array  # 0 until known
    pending_link: Array
    pending_link_count: Array
    pending_from: Array  # its bit, or where its occurrences start
    pending_to: Array
    pending_hidden: Array  # the slot that it hides

    # Pairs handed on to a pending pair, newest first.
    link_rank: Array
    link_space: Array
    link_next: Array

    # Projected rows: a bit mask, or the start of a list of falling ranks in `items`.
    row_key: Array
    row_card: Array
    row_weight: Array
    items: Array
    occurrences: Array

    # By rank.
    slot: Array  # the innermost pending pair
    held: Array  # whether the innermost open space has the concept
    tally: Array
    touched: Array
    marks: Array  # a bit set

    # By bit.
    rank_of_bit: Array
    bit_tally: Array

    predecessors: Array
