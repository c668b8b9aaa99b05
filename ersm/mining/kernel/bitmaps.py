"""Counting where many concepts remain and rows are dense: each concept is a bitmap of resources, as in Eclat."""

from ersm.kernels import (
    BLOCK_WORDS,
    choose,
    count_bits,
    count_common,
    extract_bits,
    intersect,
    lowest_bit,
    shift_left,
    shift_right,
)
from ersm.mining.kernel.pairs import add_later_pair, add_to_intent
from ersm.mining.kernel.state import (
    AMOUNTS,
    BITMAP_WORDS,
    CURSOR,
    FIRST_ROW,
    MIN_CARD,
    PENDING_TOP,
    ROW_TOP,
    WORD_TOP,
    WORK,
    State,
)

WORTH_SQUEEZING = 8  # with fewer later pairs, squeezing their bitmaps costs more than it saves


def words_for(bits: int) -> int:
    return (bits + 64 * BLOCK_WORDS - 1) // (64 * BLOCK_WORDS) * BLOCK_WORDS


def shrink_bitmaps(s: State, depth: int, space: int, pending: int) -> None:
    """Finds the later pairs of a new space from its bitmap and those of its later siblings."""
    words, extent = s.frames[depth - 1, BITMAP_WORDS], s.pending_from[pending]
    base, pair = s.registers[PENDING_TOP], s.frames[depth - 1, CURSOR]
    card, min_card = s.card[space], s.registers[MIN_CARD]
    for sibling in range(pending + 1, base):
        count = count_common(s.words, extent, s.pending_from[sibling], words)
        if count >= min_card:
            rank = s.pair_rank[pair + sibling - pending] >> 1
            if count == card:
                add_to_intent(s, space, rank)
            else:
                add_later_pair(s, space, rank, count, s.pending_from[sibling])
    later = s.registers[PENDING_TOP] - base
    s.registers[WORK] += (base - pending + later) * (1 + words // BLOCK_WORDS) // 2

    squeezes = later >= WORTH_SQUEEZING and 2 * words_for(card) <= words
    s.frames[depth, BITMAP_WORDS] = words_for(card) if squeezes else words
    s.frames[depth, FIRST_ROW] = s.registers[ROW_TOP] if squeezes else s.frames[depth - 1, FIRST_ROW]
    for amount in range(s.registers[AMOUNTS]):
        s.amounts[space, amount] = sum_amounts(s, depth, extent, amount, squeezes)
    if squeezes:
        s.registers[ROW_TOP] += card
        s.registers[WORK] += later * words

    top = s.registers[WORD_TOP]
    for child in range(base, base + later):
        source = s.pending_from[child]
        if squeezes:
            squeeze(s, source, extent, words, top, top + words_for(card))
        else:
            intersect(s.words, top, source, extent, words)
        s.pending_from[child] = top
        top += s.frames[depth, BITMAP_WORDS]
    s.registers[WORD_TOP] = top


def squeeze(s: State, source: int, extent: int, words: int, to: int, end: int) -> None:
    """Writes to `words[to:end]` only those bits of the bitmap `source` that lie in `extent`."""
    filling = used = 0
    for at in range(words):
        mask = s.words[extent + at]
        bits = extract_bits(s.words[source + at], mask)
        filling |= shift_left(bits, used)
        s.words[to] = filling
        total = used + count_bits(mask)
        filling = choose(total >> 6, shift_right(shift_right(bits, 1), 63 - used), filling)
        to += total >> 6
        used = total & 63
    s.words[to] = filling
    for at in range(to + 1, end):
        s.words[at] = 0


def sum_amounts(s: State, depth: int, extent: int, amount: int, stacks: bool) -> float:
    """The sum over the rows in a bitmap. With `stacks`, their amounts are also copied to the top of the rows."""
    first, to, total = s.frames[depth - 1, FIRST_ROW], s.registers[ROW_TOP], 0.0
    for at in range(s.frames[depth - 1, BITMAP_WORDS]):
        word = s.words[extent + at]
        while word:
            value = s.row_amounts[first + 64 * at + lowest_bit(word), amount]
            word &= word - 1
            total += value
            if stacks:
                s.row_amounts[to, amount] = value
                to += 1
    return total
