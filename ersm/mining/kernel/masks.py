"""Counting where few enough concepts remain for a row to be one bit mask."""

from ersm.kernels import lowest_bit
from ersm.mining.kernel.pairs import add_later_pair, add_to_intent
from ersm.mining.kernel.state import AMOUNTS, COMMON_BITS, LATER_BITS, MIN_CARD, ROW_TOP, WORK, State


def shrink_masks(s: State, depth: int, space: int, bit: int) -> None:
    """Finds the later pairs of a new space from the rows of its parent that have `bit`."""
    first, end = s.frames[depth - 1, ROW_TOP], s.registers[ROW_TOP]
    later = s.frames[depth - 1, LATER_BITS] & (-2 << bit)
    common = s.frames[depth - 1, COMMON_BITS] & later
    s.registers[WORK] += end - first
    for amount in range(s.registers[AMOUNTS]):
        s.amounts[space, amount] = project_amounts(s, first, end, bit, later, amount)
    if later == 0:
        return
    top = project_masks(s, first, end, bit, later)
    s.registers[ROW_TOP] = top

    # Concepts that most rows have are counted by their absences.
    seen = common
    for row in range(end, top):
        mask, row_card = s.row_key[row] ^ common, s.row_card[row]
        seen |= mask
        while mask:
            s.bit_tally[lowest_bit(mask)] += row_card
            mask &= mask - 1

    card, min_card = s.card[space], s.registers[MIN_CARD]
    later_bits = common_bits = 0
    while seen:
        bit = lowest_bit(seen)
        seen &= seen - 1
        count = card - s.bit_tally[bit] if (common >> bit) & 1 else s.bit_tally[bit]
        s.bit_tally[bit] = 0
        if count == card:
            add_to_intent(s, space, s.rank_of_bit[bit])
        elif count >= min_card:
            add_later_pair(s, space, s.rank_of_bit[bit], count, bit)
            later_bits |= 1 << bit
            common_bits |= (2 * count > card) << bit
    s.frames[depth, LATER_BITS] = later_bits
    s.frames[depth, COMMON_BITS] = common_bits


def project_masks(s: State, first: int, end: int, bit: int, later: int) -> int:
    """Stacks the rows that have `bit`, merging equal neighbours. Branches here would be guessed wrong."""
    top, last, card = end, -1, 0
    for row in range(first, end):
        key = s.row_key[row]
        has = -((key >> bit) & 1)
        change = ((key & later) ^ last) & has
        is_new = change != 0
        last ^= change
        top += is_new
        card = (card & (is_new - 1)) + (s.row_card[row] & has)
        at = max(top - 1, end)
        s.row_key[at] = last
        s.row_card[at] = card
    return top


def project_amounts(s: State, first: int, end: int, bit: int, later: int, amount: int) -> float:
    """Stacks an amount of the rows that `project_masks` makes, and returns their sum."""
    at, last, total = end - 1, -1, 0.0
    for row in range(first, end):
        if (s.row_key[row] >> bit) & 1:
            if s.row_key[row] & later != last:
                last = s.row_key[row] & later
                at += 1
                s.row_amounts[at, amount] = 0.0
            s.row_amounts[at, amount] += s.row_amounts[row, amount]
            total += s.row_amounts[row, amount]
    return total
