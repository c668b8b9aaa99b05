"""The rows of a premise, as bitmaps, in the search for rules."""

from ersm.kernels import count_bits
from ersm.rules.kernels.search_state import (
    ITEMS,
    LOCALS,
    MIN_SIZE,
    WANTED_WORDS,
    WORDS,
    WORK,
    Search,
)

_WORDS_AT_ONCE = 32


def project_rows(s: Search, first: int) -> bool:
    """Makes bitmaps of the rows that have `first`, for the items that are frequent there. False if they need room."""
    r = s.registers
    for at in range(r[LOCALS]):
        s.places[s.local_items[at]] = -1
        s.local_cards[s.local_items[at]] = 0
    met, bit, shift = 0, 0, 0
    for at in range(s.holder_starts[first], s.holder_starts[first + 1]):
        row = s.holders[at]
        if s.row_shifts[row] != shift:
            bit, shift = (bit + 63) & ~63, s.row_shifts[row]
        s.shifts[bit >> 6] = shift
        bit += 1
        r[WORK] += 8 * (s.row_starts[row + 1] - s.row_starts[row])
        for member in range(s.row_starts[row], s.row_starts[row + 1]):
            item = s.row_items[member]
            if item < r[ITEMS]:
                if s.local_cards[item] == 0:
                    s.local_items[met] = item
                    met += 1
                s.local_cards[item] += 1 << shift
    words, used = (bit + 63) >> 6, 0
    for at in range(met):
        if s.local_cards[s.local_items[at]] >= r[MIN_SIZE]:
            s.places[s.local_items[at]] = used
            used += words
    r[LOCALS], r[WORDS], r[WANTED_WORDS] = met, words, used
    if used > len(s.bitmaps):
        return False
    for word in range(used):
        s.bitmaps[word] = 0
    bit, shift = 0, 0
    for at in range(s.holder_starts[first], s.holder_starts[first + 1]):
        row = s.holders[at]
        if s.row_shifts[row] != shift:
            bit, shift = (bit + 63) & ~63, s.row_shifts[row]
        for member in range(s.row_starts[row], s.row_starts[row + 1]):
            item = s.row_items[member]
            if item < r[ITEMS] and s.places[item] >= 0:
                s.bitmaps[s.places[item] + (bit >> 6)] |= 1 << (bit & 63)
        bit += 1
    return True


def select_rows(s: Search, length: int) -> int:
    """Finds the rows of the premise, and returns how many resources they stand for."""
    words, place, size = s.registers[WORDS], s.places[s.path[length - 1]], 0
    before, here = (length - 1) * words, length * words
    if length == 1:
        for word in range(words):
            s.selected[word] = s.bitmaps[place + word]
    for word in range(words):
        rows = s.selected[before + word] & s.bitmaps[place + word]
        s.selected[here + word] = rows
        size += count_bits(rows) << s.shifts[word]
    s.registers[WORK] += words
    return size


def count_with(s: Search, length: int, item: int, size: int, needed: int) -> int:
    """How many resources of the premise have the item; or 0, as soon as that is under `needed`."""
    words, place = s.registers[WORDS], s.places[item]
    here, first = length * words, 0
    while first < words and size >= needed:
        lacking = 0
        for word in range(first, min(first + _WORDS_AT_ONCE, words)):
            lacking += count_bits(s.selected[here + word] & ~s.bitmaps[place + word]) << s.shifts[word]
        size -= lacking
        first += _WORDS_AT_ONCE
    s.registers[WORK] += min(first, words) + 20
    return size if size >= needed else 0
