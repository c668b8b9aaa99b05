"""The Duquenne–Guigues basis, by the search of LinCbO (Janoštík, Konečný and Krajča).

Close-by-One, taking the last attribute first, meets the sets that the implications so far leave closed in an order in
which subsets come first. Each is an intent, or else a pseudo-intent, which gives a new implication. Where LinCbO keeps
a counter for each implication, this tests premises as bits. As in LCM, a set inherits which attributes failed.
"""

from typing import NamedTuple

from ersm.core.arrays import Array
from ersm.kernels import Kernel, lowest_bit

ATTRIBUTES, WORDS, DEPTH, IMPLICATIONS, WATCHES, WORK, IS_DONE = range(7)
REGISTERS = 7
BITS = 62
_NONE = -1


class Basis(NamedTuple):
    registers: Array
    rows: Array  # the distinct rows, as words of `BITS` attributes
    # By depth
    intents: Array
    next_attributes: Array  # the next to try; they fall
    last_attributes: Array  # the one that led here; only later ones are tried
    blockers: Array  # by attribute, an earlier one that adding it brings, or `_NONE`
    extent_ends: Array  # an extent is the first so many of `extent`
    extent: Array
    # The set being closed
    closed: Array
    intent: Array
    pending: Array
    # The implications, and for each attribute a linked list of those whose premise has it
    premises: Array
    closures: Array
    first_watches: Array
    watch_links: Array
    watch_implications: Array
    watch_signatures: Array  # the words of the premise, or-ed together


def advance(s: Basis, work: int) -> None:
    """Goes on until the search is done, `WORK` has grown by `work`, or an array needs more room."""
    r = s.registers
    stop, words = r[WORK] + work, r[WORDS]
    while r[WORK] < stop:
        depth = r[DEPTH]
        if r[IMPLICATIONS] == len(s.premises) or r[WATCHES] + r[ATTRIBUTES] > len(s.watch_links):
            return
        attribute = s.next_attributes[depth]
        while attribute > s.last_attributes[depth] and not _is_worth_trying(s, depth, attribute):
            attribute -= 1
        if attribute <= s.last_attributes[depth]:
            if depth == 0:
                r[IS_DONE] = 1
                return
            r[DEPTH] = depth - 1
            continue
        s.next_attributes[depth] = attribute - 1
        blocker = _close(s, depth, attribute)
        if blocker == _NONE:
            blocker = _derive(s, depth, attribute)
        s.blockers[depth, attribute] = blocker
        if blocker == _NONE:
            for word in range(words):
                s.intents[depth + 1, word] = s.intent[word]
            for later in range(attribute + 1, r[ATTRIBUTES]):
                s.blockers[depth + 1, later] = s.blockers[depth, later]
            s.next_attributes[depth + 1], s.last_attributes[depth + 1] = r[ATTRIBUTES] - 1, attribute
            r[DEPTH] = depth + 1
            r[WORK] += r[ATTRIBUTES] - attribute


def _is_worth_trying(s: Basis, depth: int, attribute: int) -> bool:
    if (s.intents[depth, attribute // BITS] >> (attribute % BITS)) & 1:
        return False
    blocker = s.blockers[depth, attribute]
    return bool(blocker == _NONE or (s.intents[depth, blocker // BITS] >> (blocker % BITS)) & 1)


def _close(s: Basis, depth: int, attribute: int) -> int:
    """Closes the intent and the attribute under the implications. Stops at, and returns, any earlier attribute."""
    words, signature = s.registers[WORDS], 1 << (attribute % BITS)
    for word in range(words):
        s.closed[word] = s.intents[depth, word]
        signature |= s.closed[word]
    s.closed[attribute // BITS] |= 1 << (attribute % BITS)
    s.pending[0], waiting, steps = attribute, 1, words
    while waiting:
        waiting -= 1
        watch = s.first_watches[s.pending[waiting]]
        while watch != _NONE:
            steps += 1
            if s.watch_signatures[watch] & ~signature == 0 and _applies(s, s.watch_implications[watch]):
                for word in range(words):
                    new = s.closures[s.watch_implications[watch], word] & ~s.closed[word]
                    s.closed[word] |= new
                    signature |= new
                    while new:
                        added = word * BITS + lowest_bit(new)
                        if added < attribute:
                            s.registers[WORK] += steps
                            return added
                        s.pending[waiting] = added
                        waiting += 1
                        new &= new - 1
            watch = s.watch_links[watch]
    s.registers[WORK] += steps
    return _NONE


def _applies(s: Basis, implication: int) -> bool:
    lacking = 0
    for word in range(s.registers[WORDS]):
        lacking |= s.premises[implication, word] & ~s.closed[word]
    return lacking == 0


def _derive(s: Basis, depth: int, attribute: int) -> int:
    """Finds the intent of the closed set, and adds an implication if that is larger. Returns as `_close` does."""
    r = s.registers
    words, end = r[WORDS], 0
    for word in range(words):
        s.intent[word] = (1 << min(BITS, r[ATTRIBUTES] - word * BITS)) - 1
    its_word, its_bit = attribute // BITS, 1 << (attribute % BITS)
    for at in range(s.extent_ends[depth]):
        row = s.extent[at]
        if s.rows[row, its_word] & its_bit:
            s.extent[at], s.extent[end] = s.extent[end], row
            end += 1
            for word in range(words):
                s.intent[word] &= s.rows[row, word]
    s.extent_ends[depth + 1] = end
    r[WORK] += s.extent_ends[depth] + end * words
    for word in range(words):
        if s.intent[word] != s.closed[word]:
            _add_implication(s)
            added = word * BITS + lowest_bit(s.intent[word] & ~s.closed[word])
            return added if added < attribute else _NONE
    return _NONE


def _add_implication(s: Basis) -> None:
    r = s.registers
    implication, signature = r[IMPLICATIONS], 0
    r[IMPLICATIONS] = implication + 1
    for word in range(r[WORDS]):
        s.premises[implication, word], s.closures[implication, word] = s.closed[word], s.intent[word]
        signature |= s.closed[word]
    for word in range(r[WORDS]):
        rest = s.closed[word] & ~s.intents[0, word]
        while rest:
            attribute, watch = word * BITS + lowest_bit(rest), r[WATCHES]
            s.watch_links[watch], s.first_watches[attribute] = s.first_watches[attribute], watch
            s.watch_implications[watch], s.watch_signatures[watch] = implication, signature
            r[WATCHES] = watch + 1
            rest &= rest - 1


BASIS = Kernel(advance, "the search for the basis")
