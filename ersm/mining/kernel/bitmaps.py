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
    sum_where,
)
from ersm.mining.kernel.pairs import add_later_pair, add_to_intent
from ersm.mining.kernel.state import (
    AMOUNTS,
    BIT_TOP,
    BITMAP_WORDS,
    CURSOR,
    FIRST_BIT,
    MIN_CARD,
    PENDING_TOP,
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
    s.frames[depth, FIRST_BIT] = s.registers[BIT_TOP] if squeezes else s.frames[depth - 1, FIRST_BIT]
    s.registers[WORK] += words * (s.registers[AMOUNTS] + later * squeezes)
    for amount in range(s.registers[AMOUNTS]):
        first = s.frames[depth - 1, FIRST_BIT] + 64 * words * amount
        s.amounts[space, amount] = sum_where(s.bit_amounts, first, s.words, extent, words)
        if squeezes:
            squeeze_amounts(s, first, extent, words)
            s.registers[BIT_TOP] += 64 * words_for(card)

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


def squeeze_amounts(s: State, first: int, extent: int, words: int) -> None:
    """Copies to the top of `bit_amounts` those from `first` on whose bits lie in `extent`."""
    to = s.registers[BIT_TOP]
    for at in range(words):
        word = s.words[extent + at]
        while word:
            s.bit_amounts[to] = s.bit_amounts[first + 64 * at + lowest_bit(word)]
            word &= word - 1
            to += 1
