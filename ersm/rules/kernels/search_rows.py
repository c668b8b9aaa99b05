"""The rows of a premise, as bitmaps, in the search for rules."""

from ersm.kernels import choose, count_bits, prefetch
from ersm.rules.kernels.search_state import (
    ITEMS,
    MIN_SIZE,
    WANTED_WORDS,
    WORDS,
    WORK,
    Search,
)

STEPS_A_MEMBER = 8  # what it costs to project one item of one row

_WORDS_AT_ONCE = 32
_WORDS_A_MEMBER = 4  # with more words of bitmaps than this to fill, it pays to count the items first
_ROWS_AHEAD = 8


def project_rows(s: Search, first: int) -> bool:
    """Makes bitmaps of the rows that have `first`, for the items that are frequent there. False if they need room."""
    r = s.registers
    bits, members = _lay_out(s, first)
    words = (bits + 63) >> 6
    counts_first = r[ITEMS] * words > _WORDS_A_MEMBER * members
    if counts_first:
        _count_items(s, first)
    used = words  # the first bitmap takes the bits of the items that have none
    for item in range(r[ITEMS]):
        is_placed = s.is_used[item] != 0 and (not counts_first or s.local_cards[item] >= r[MIN_SIZE])
        s.places[item] = used if is_placed else -1
        used += words if is_placed else 0
    r[WORDS], r[WANTED_WORDS] = words, used
    if used > len(s.bitmaps):
        return False
    for word in range(used):
        s.bitmaps[word] = 0
    _mark_items(s, first)
    for item in range(r[ITEMS]):
        if s.places[item] >= 0 and _card(s, s.places[item]) < r[MIN_SIZE]:
            s.places[item] = -1
    r[WORK] += STEPS_A_MEMBER * (members * (1 + counts_first) + r[ITEMS]) + 2 * used
    return True


def _lay_out(s: Search, first: int) -> tuple[int, int]:
    """Gives each row that has `first` a bit, in a word of its shift. Returns how many bits and items they have."""
    bit, shift, members = 0, 0, 0
    for at in range(s.holder_starts[first], s.holder_starts[first + 1]):
        row = s.holders[at]
        if s.row_shifts[row] != shift:
            bit, shift = (bit + 63) & ~63, s.row_shifts[row]
        s.shifts[bit >> 6] = shift
        held = at - s.holder_starts[first]
        s.held_bits[held], s.held_starts[held], s.held_ends[held] = bit, s.row_starts[row], s.row_starts[row + 1]
        members += s.row_starts[row + 1] - s.row_starts[row]
        bit += 1
    return bit, members


def _count_items(s: Search, first: int) -> None:
    for item in range(s.registers[ITEMS]):
        s.local_cards[item] = 0
    for held in range(s.holder_starts[first + 1] - s.holder_starts[first]):
        resources = 1 << s.shifts[s.held_bits[held] >> 6]
        for member in range(s.held_starts[held], s.held_ends[held]):
            s.local_cards[s.row_items[member]] += resources


def _mark_items(s: Search, first: int) -> None:
    rows = s.holder_starts[first + 1] - s.holder_starts[first]
    for held in range(rows):
        ahead = min(held + _ROWS_AHEAD, rows - 1)
        prefetch(s.row_items, s.held_starts[ahead])
        prefetch(s.row_items, s.held_ends[ahead] - 1)
        word, bit = s.held_bits[held] >> 6, 1 << (s.held_bits[held] & 63)
        for member in range(s.held_starts[held], s.held_ends[held]):
            place = s.places[s.row_items[member]]
            s.bitmaps[choose(place < 0, 0, place) + word] |= bit


def _card(s: Search, place: int) -> int:
    card = 0
    for word in range(s.registers[WORDS]):
        card += count_bits(s.bitmaps[place + word]) << s.shifts[word]
    return card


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
