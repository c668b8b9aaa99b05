"""Counting where many concepts remain: rows are lists of falling ranks, delivered to the concepts in them."""

from ersm.core.arrays import MASK_BITS
from ersm.kernels import BLOCK_WORDS, lowest_bit, prefetch, shift_left
from ersm.mining.kernel.bitmaps import words_for
from ersm.mining.kernel.pairs import add_later_pair, add_to_intent
from ersm.mining.kernel.state import (
    AMOUNTS,
    BIT_TOP,
    BITMAP_WORDS,
    COMMON_BITS,
    FIRST_BIT,
    FIRST_LATER,
    ITEM_TOP,
    LATER_BITS,
    MIN_CARD,
    MOST_WORDS,
    OCCURRENCE_TOP,
    PAIR_TOP,
    PENDING_TOP,
    RANKS,
    ROW_TOP,
    WORD_TOP,
    WORK,
    State,
)

ROWS = (1 << 32) - 1  # a tally holds resources above these bits, and rows in them
AHEAD = 8


def shrink_lists(s: State, depth: int, space: int, seed: int, first: int, end: int) -> None:
    """Finds the later pairs of a new space from `occurrences[first:end]`, the rows that have `seed`."""
    for amount in range(s.registers[AMOUNTS]):
        total = 0.0
        for at in range(first, end):
            total += s.row_amounts[s.occurrences[at], amount]
        s.amounts[space, amount] = total
    base = s.registers[PENDING_TOP]
    touched = count_items(s, seed, first, end)
    add_pairs_in_order(s, space, touched)
    later = s.registers[PENDING_TOP] - base
    if later > 1 and suits_bitmaps(s, depth, s.card[space], end - first):
        pack_bitmaps(s, depth, s.card[space], seed, first, end)
    elif later > MASK_BITS:
        deliver(s, depth, seed, first, end)
    elif later > 0:
        pack_masks(s, depth, s.card[space], seed, first, end)
    for pair in range(s.frames[depth, FIRST_LATER], s.registers[PAIR_TOP]):
        s.tally[s.pair_rank[pair] >> 1] = 0


def row_at(s: State, occurrence: int, end: int) -> int:
    """Rows lie far apart, so those to come are fetched meanwhile."""
    prefetch(s.row_key, s.occurrences[min(occurrence + 2 * AHEAD, end - 1)])
    prefetch(s.items, s.row_key[s.occurrences[min(occurrence + AHEAD, end - 1)]])
    return int(s.occurrences[occurrence])


def count_items(s: State, seed: int, first: int, end: int) -> int:
    """Tallies the later ranks, and returns how many it put in `touched`."""
    is_few = 2 * (end - first) < s.registers[RANKS] - seed  # else noting each rank costs more than trying them all
    touched = work = 0
    for occurrence in range(first, end):
        row = row_at(s, occurrence, end)
        at, step = s.row_key[row], (s.row_card[row] << 32) + 1
        while s.items[at] > seed:
            rank = s.items[at]
            if is_few:
                s.touched[touched] = rank
                touched += s.tally[rank] == 0
            s.tally[rank] += step
            at += 1
        work += at - s.row_key[row]
    if not is_few:
        touched = s.registers[RANKS] - seed - 1
        for at in range(touched):
            s.touched[at] = seed + 1 + at
    s.registers[WORK] += work + 4 * (end - first)
    return touched


def add_pairs_in_order(s: State, space: int, touched: int) -> None:
    """Sorts the frequent ranks through a bit set. Only those of pairs keep a tally."""
    frequent = 0
    for at in range(touched):
        rank = s.touched[at]
        is_frequent = s.tally[rank] >> 32 >= s.registers[MIN_CARD]
        s.tally[rank] *= is_frequent
        s.touched[frequent] = rank
        frequent += is_frequent
    lowest, highest = ROWS, -1
    for at in range(frequent):
        rank = s.touched[at]
        s.marks[rank >> 5] |= 1 << (rank & 31)
        lowest, highest = min(lowest, rank >> 5), max(highest, rank >> 5)
    for word in range(lowest, highest + 1):
        mask = s.marks[word]
        s.marks[word] = 0
        while mask:
            rank = 32 * word + lowest_bit(mask)
            mask &= mask - 1
            if s.tally[rank] >> 32 == s.card[space]:
                add_to_intent(s, space, rank)
                s.tally[rank] = 0
            else:
                add_later_pair(s, space, rank, s.tally[rank] >> 32, 0)


def deliver(s: State, depth: int, seed: int, first: int, end: int) -> None:
    """Stacks the rows without what no longer matters, and lists under each pair the rows that have it."""
    top, base = s.registers[OCCURRENCE_TOP], s.frames[depth, PENDING_TOP]
    for pending in range(base, s.registers[PENDING_TOP]):
        rank = s.pair_rank[s.frames[depth, FIRST_LATER] + pending - base] >> 1
        s.pending_from[pending] = top
        s.tally[rank], top = top, top + (s.tally[rank] & ROWS)  # where its next occurrence goes: never 0
    s.registers[OCCURRENCE_TOP] = top

    rows, start, last_length = s.registers[ROW_TOP], s.registers[ITEM_TOP], 0
    for occurrence in range(first, end):
        row = row_at(s, occurrence, end)
        at, stop = s.row_key[row], start
        while s.items[at] > seed:
            s.items[stop] = s.items[at]
            stop += s.tally[s.items[at]] != 0
            at += 1
        length = stop - start
        if length == 0:
            continue
        if length == last_length and repeats_last(s, start, length):
            merge_row(s, row, rows - 1)
            continue
        copy_row(s, row, rows, start)
        for at in range(start, stop):
            s.occurrences[s.tally[s.items[at]]] = rows
            s.tally[s.items[at]] += 1
        rows, start, last_length = rows + 1, stop, length
    s.registers[ROW_TOP] = rows
    s.registers[ITEM_TOP] = start
    for pending in range(base, s.registers[PENDING_TOP]):
        s.pending_to[pending] = s.tally[s.pair_rank[s.frames[depth, FIRST_LATER] + pending - base] >> 1]


def repeats_last(s: State, start: int, length: int) -> bool:
    at = start + length - 1
    while at >= start and s.items[at] == s.items[at - length]:
        at -= 1
    return at < start


def pack_masks(s: State, depth: int, card: int, seed: int, first: int, end: int) -> None:
    """Stacks the rows as bit masks. From here down, the search never reads a list."""
    common, base = 0, s.frames[depth, PENDING_TOP]
    for bit in range(s.registers[PENDING_TOP] - base):
        rank = s.pair_rank[s.frames[depth, FIRST_LATER] + bit] >> 1
        common |= (2 * (s.tally[rank] >> 32) > card) << bit
        s.pending_from[base + bit] = bit
        s.rank_of_bit[bit] = rank
        s.tally[rank] = 1 << bit
    s.frames[depth, LATER_BITS] = (1 << (s.registers[PENDING_TOP] - base)) - 1
    s.frames[depth, COMMON_BITS] = common

    rows, last = s.registers[ROW_TOP], 0
    for occurrence in range(first, end):
        row = row_at(s, occurrence, end)
        at, mask = s.row_key[row], 0
        while s.items[at] > seed:
            mask |= s.tally[s.items[at]]
            at += 1
        if mask != 0 and mask == last:
            merge_row(s, row, rows - 1)
        elif mask != 0:
            copy_row(s, row, rows, mask)
            rows, last = rows + 1, mask
    s.registers[ROW_TOP] = rows


def suits_bitmaps(s: State, depth: int, card: int, rows: int) -> bool:
    """Whether testing every two later pairs on bitmaps costs less than counting them in the rows."""
    later, words, items = s.registers[PAIR_TOP] - s.frames[depth, FIRST_LATER], words_for(card), 0
    for pair in range(s.frames[depth, FIRST_LATER], s.registers[PAIR_TOP]):
        items += s.tally[s.pair_rank[pair] >> 1] & ROWS
    if later * words > s.registers[MOST_WORDS] or card > 4 * rows:
        return False
    if later <= MASK_BITS and s.registers[AMOUNTS]:  # rows merge as masks, and then have fewer amounts to add
        return False
    return bool(later * later * (words // BLOCK_WORDS + 4) < 30 * items * (items / rows + 8))  # fitted to real data


def pack_bitmaps(s: State, depth: int, card: int, seed: int, first: int, end: int) -> None:
    """Stacks a bitmap for each later pair, with a bit for each resource."""
    words, top, base = words_for(card), s.registers[WORD_TOP], s.frames[depth, PENDING_TOP]
    for pending in range(base, s.registers[PENDING_TOP]):
        s.pending_from[pending] = s.tally[s.pair_rank[s.frames[depth, FIRST_LATER] + pending - base] >> 1] = top
        top += words
    for at in range(s.registers[WORD_TOP], top):
        s.words[at] = 0
    s.registers[WORD_TOP] = top
    s.frames[depth, BITMAP_WORDS] = words
    s.frames[depth, FIRST_BIT] = first_bit = s.registers[BIT_TOP]
    s.registers[BIT_TOP] += 64 * words * s.registers[AMOUNTS]

    bit = 0
    for occurrence in range(first, end):
        row = row_at(s, occurrence, end)
        for copy in range(s.row_card[row]):
            for amount in range(s.registers[AMOUNTS]):
                s.bit_amounts[first_bit + 64 * words * amount + bit] = 0.0 if copy else s.row_amounts[row, amount]
            at = s.row_key[row]
            while s.items[at] > seed:  # ranks with no pair have a tally of 0, where a spare bitmap lies
                s.words[s.tally[s.items[at]] + (bit >> 6)] |= shift_left(1, bit & 63)
                at += 1
            bit += 1


def copy_row(s: State, row: int, to: int, key: int) -> None:
    s.row_key[to] = key
    s.row_card[to] = s.row_card[row]
    for amount in range(s.registers[AMOUNTS]):
        s.row_amounts[to, amount] = s.row_amounts[row, amount]


def merge_row(s: State, row: int, into: int) -> None:
    s.row_card[into] += s.row_card[row]
    for amount in range(s.registers[AMOUNTS]):
        s.row_amounts[into, amount] += s.row_amounts[row, amount]
