"""The search for high-scoring groups: depth-first, counting all extensions of a group in one pass over its rows.

- An *axis* is a concept, or a column of numbers. Its *atoms* are the concept itself, or the column's finest ranges.
  A row lists its atoms in ascending order.
- A *selector* is a run of one axis's atoms, named by one or two terms: `month>=6, month<8`.
- A *group* is the rows of one selector from each of some axes. It is extended by later axes only.
- A *frame* holds the groups that share their axes. It counts its rows into a table by the atoms of its last two
  columns of numbers, so that every group of those columns is read off running sums, with no pass of its own.

A *score* is z · |z|. Amounts are in fixed point, so sums are exact and equal groups have equal scores.
No part of a group scores more than the sum of its rows' positive scores (Cauchy–Schwarz), nor more than the square of
its positive amounts over the least size. A group whose bound is under the threshold is not extended, and an axis that
extends no group is dropped from the rows.
"""

from typing import NamedTuple

from ersm.core.arrays import Array

# A row's amounts. A frame whose groups cannot be extended twice counts only the first two.
CARD, SUM, POSITIVE_SCORE, POSITIVE_SUM, AMOUNTS = range(5)

# The columns of `selectors`. FIRST and SECOND are the selectors of its terms; a selector of one term has SECOND −1.
LOW, HIGH, FIRST, SECOND, SELECTOR_FIELDS = range(5)

# The columns of `groups`: its cells in the frame's table; then how it was made; then the next in its list, or −1.
OUTER_LOW, OUTER_HIGH, INNER_LOW, INNER_HIGH, SELECTOR, PARENT, TERMS, SIZE, NEXT, GROUP_FIELDS = range(10)

# The columns of `entries`. A frame has an entry for each axis that it kept, and then one that ends the atoms.
AXIS, FIRST_ATOM, WAITING, ROWS_START, ROWS_END, ENTRY_FIELDS = range(6)

# The columns of `frames`. It came from its parent's entry ORIGIN, by the rows with an atom from FROM_ATOM to TO_ATOM.
ORIGIN, FROM_ATOM, TO_ATOM, SPLIT, OUTER, INNER, LANES, UNSCORED, ENTRY, LAST_ENTRY = range(10)
ROW_TOP, HOLDER_TOP, GROUP_TOP, FRAME_FIELDS = range(10, 14)

LEVEL, FOUND, WORK, DEPTH, MIN_SIZE, IS_PLAIN, WORKER, REGISTERS = range(8)
SUM_UNIT, SCORE_UNIT, GAIN, SETTINGS = range(4)
PAUSED, NEEDS_ROOM, DONE = range(3)
NO_SCORE = -1e300


class Search(NamedTuple):
    """One thread's state. The arrays from `items` on are stacks, with a stretch for each frame."""

    registers: Array
    settings: Array
    amounts: Array  # by input row
    selectors: Array
    axis_selectors: Array  # where each axis's selectors start
    claims: Array  # by axis, the worker that explores below it; shared among the threads
    selector_scores: Array
    table: Array
    vector: Array  # one group's amounts by atom
    running: Array  # those of one axis, added up
    extended: Array  # by the parent's entry, the list of groups that its axis extends
    new_atoms: Array
    atom_entries: Array
    found: Array  # a row for each candidate: its size, then its selectors, padded with −1
    found_scores: Array
    frames: Array
    entries: Array
    items: Array
    row_starts: Array
    row_cursors: Array
    row_inputs: Array
    row_cells: Array
    holders: Array  # by entry, the rows that have its axis and a later one
    groups: Array
    group_best: Array  # the best score among a group and those of its subsets that were at hand


def advance(s: Search, threshold: float, work: int) -> int:
    """Searches on for about `work` steps, and notes the candidates that score at least `threshold`."""
    s.registers[WORK] = 0
    while s.registers[WORK] < work:
        level = s.registers[LEVEL]
        group, entry = s.frames[level, UNSCORED], s.frames[level, ENTRY]
        if group >= 0:
            most = len(s.selector_scores)
            if s.frames[level, GROUP_TOP] + most > len(s.group_best) or s.registers[FOUND] + most > len(s.found_scores):
                return NEEDS_ROOM
            score_extensions(s, level, group, threshold)
            s.frames[level, UNSCORED] = s.groups[group, NEXT]
            if s.groups[group, NEXT] < 0 and s.frames[level, LANES] == AMOUNTS:
                keep_rows(s, level)
        elif entry >= s.frames[level, LAST_ENTRY] - 1:  # the last axis has no later one
            if level == 0:
                return DONE
            s.registers[LEVEL] = level - 1
        elif s.entries[entry, WAITING] < 0 or (level == 1 and not claim(s, s.entries[entry, AXIS])):
            s.frames[level, ENTRY] = entry + 1
        else:
            open_frame(s, level + 1, entry)
            count_rows(s, level + 1)
            s.registers[LEVEL] = level + 1
    return PAUSED


def claim(s: Search, axis: int) -> bool:
    """Whether this worker is to explore an axis. In a race both may, which only repeats some candidates."""
    if s.claims[axis] == 0:
        s.claims[axis] = s.registers[WORKER]
    return bool(s.claims[axis] == s.registers[WORKER])


def open_frame(s: Search, level: int, entry: int) -> None:
    """Begins a frame with the groups that wait at an entry: all of them, or else the first."""
    parent, first = level - 1, s.entries[entry, WAITING]
    low, high, fewest_terms = len(s.running), 0, s.registers[DEPTH]
    group = first
    while group >= 0:
        low = min(low, s.selectors[s.groups[group, SELECTOR], LOW])
        high = max(high, s.selectors[s.groups[group, SELECTOR], HIGH])
        fewest_terms = min(fewest_terms, s.groups[group, TERMS])
        group = s.groups[group, NEXT]

    split = high - low if s.groups[first, NEXT] >= 0 else 1
    width = s.entries[s.frames[parent, LAST_ENTRY], FIRST_ATOM] - s.entries[entry + 1, FIRST_ATOM]
    cells = s.frames[parent, OUTER] * s.frames[parent, INNER] * split
    s.entries[entry, WAITING] = -1
    if split > 1 and (level < s.registers[DEPTH] - 1 or cells * width * AMOUNTS > len(s.table)):
        s.entries[entry, WAITING], s.groups[first, NEXT] = s.groups[first, NEXT], -1
        selector = s.groups[first, SELECTOR]
        low, high, split, fewest_terms = (
            s.selectors[selector, LOW],
            s.selectors[selector, HIGH],
            1,
            s.groups[first, TERMS],
        )

    for field in range(FRAME_FIELDS):
        s.frames[level, field] = s.frames[parent, field]
    s.frames[level, ORIGIN], s.frames[level, UNSCORED], s.frames[level, SPLIT] = entry, first, split
    s.frames[level, FROM_ATOM] = s.entries[entry, FIRST_ATOM] + low
    s.frames[level, TO_ATOM] = s.entries[entry, FIRST_ATOM] + high
    s.frames[level, LANES] = AMOUNTS if fewest_terms + 2 <= s.registers[DEPTH] else 2
    s.frames[level, ENTRY] = s.frames[parent, LAST_ENTRY]
    for later in range(entry + 1, s.frames[parent, LAST_ENTRY]):
        s.extended[later] = -1
    if split > 1:
        s.frames[level, OUTER], s.frames[level, INNER] = s.frames[parent, INNER], split
        group = first
        while group >= 0:
            s.groups[group, OUTER_LOW], s.groups[group, OUTER_HIGH] = (
                s.groups[group, INNER_LOW],
                s.groups[group, INNER_HIGH],
            )
            s.groups[group, INNER_LOW] = s.selectors[s.groups[group, SELECTOR], LOW] - low
            s.groups[group, INNER_HIGH] = s.selectors[s.groups[group, SELECTOR], HIGH] - low
            group = s.groups[group, NEXT]


def later_atoms(s: Search, level: int) -> tuple[int, int]:
    """The first atom that a frame counts, and how many there are."""
    first = s.entries[s.frames[level, ORIGIN] + 1, FIRST_ATOM]
    return first, s.entries[s.frames[level - 1, LAST_ENTRY], FIRST_ATOM] - first


def cell_of(s: Search, level: int, row: int) -> int:
    """A row's cell in the frame's table, or −1 if it is in no group. Leaves its cursor on the frame's axis."""
    at, axis_start = s.row_cursors[row], s.entries[s.frames[level, ORIGIN], FIRST_ATOM]
    while s.items[at] < axis_start:
        at += 1
    s.row_cursors[row] = at
    atom, split = s.items[at], s.frames[level, SPLIT]
    if atom < s.frames[level, FROM_ATOM] or atom >= s.frames[level, TO_ATOM]:
        return -1
    return int(s.row_cells[row] * split + (atom - s.frames[level, FROM_ATOM] if split > 1 else 0))


def count_rows(s: Search, level: int) -> None:
    """Fills the table, by cell and then by later atom, with running sums over the cells."""
    entry, lanes = s.frames[level, ORIGIN], s.frames[level, LANES]
    outer, inner = s.frames[level, OUTER], s.frames[level, INNER]
    first_atom, width = later_atoms(s, level)
    stride = width * lanes
    for at in range(outer * inner * stride):
        s.table[at] = 0
    work = outer * inner * stride // 2 + 50

    for holder in range(s.entries[entry, ROWS_START], s.entries[entry, ROWS_END]):
        row = s.holders[holder]
        cell = cell_of(s, level, row)
        work += 4
        if cell < 0:
            continue
        base, source = cell * stride - first_atom * lanes, s.row_inputs[row]
        card, total = s.amounts[source, CARD], s.amounts[source, SUM]
        start, end = s.row_cursors[row] + 1, s.row_starts[row + 1]
        work += end - start
        if lanes == 2:
            for item in range(start, end):
                at = base + 2 * s.items[item]
                s.table[at + CARD] += card
                s.table[at + SUM] += total
        else:
            positive_score, positive_sum = s.amounts[source, POSITIVE_SCORE], s.amounts[source, POSITIVE_SUM]
            for item in range(start, end):
                at = base + AMOUNTS * s.items[item]
                s.table[at + CARD] += card
                s.table[at + SUM] += total
                s.table[at + POSITIVE_SCORE] += positive_score
                s.table[at + POSITIVE_SUM] += positive_sum

    for line in range(outer):
        for at in range((line * inner + 1) * stride, (line + 1) * inner * stride):
            s.table[at] += s.table[at - stride]
    for at in range(inner * stride, outer * inner * stride):
        s.table[at] += s.table[at - inner * stride]
    s.registers[WORK] += work


def read_group(s: Search, level: int, group: int, stride: int) -> None:
    """Fills `vector` with the group's amounts, from the running sums at the corners of its cells."""
    inner = s.frames[level, INNER]
    top, bottom = s.groups[group, OUTER_LOW] - 1, s.groups[group, OUTER_HIGH] - 1
    left, right = s.groups[group, INNER_LOW] - 1, s.groups[group, INNER_HIGH] - 1
    for at in range(stride):
        s.vector[at] = s.table[(bottom * inner + right) * stride + at]
    if left >= 0:
        for at in range(stride):
            s.vector[at] -= s.table[(bottom * inner + left) * stride + at]
    if top >= 0:
        for at in range(stride):
            s.vector[at] -= s.table[(top * inner + right) * stride + at]
    if top >= 0 and left >= 0:
        for at in range(stride):
            s.vector[at] += s.table[(top * inner + left) * stride + at]


def score_extensions(s: Search, level: int, group: int, threshold: float) -> None:
    """Tries every later selector on a group."""
    first_atom, width = later_atoms(s, level)
    lanes, unit, terms = s.frames[level, LANES], s.settings[SUM_UNIT], s.groups[group, TERMS]
    is_last = terms + 1 == s.registers[DEPTH]
    least = threshold if s.registers[IS_PLAIN] else max(threshold, s.settings[GAIN] * s.group_best[group])
    read_group(s, level, group, width * lanes)
    work = width + 10
    for entry in range(s.frames[level, ORIGIN] + 1, s.frames[level - 1, LAST_ENTRY]):
        start = (s.entries[entry, FIRST_ATOM] - first_atom) * lanes
        for at in range((s.entries[entry + 1, FIRST_ATOM] - first_atom) * lanes - start):
            s.running[at + lanes] = s.vector[start + at] + (s.running[at] if at >= lanes else 0)
        for lane in range(lanes):
            s.running[lane] = 0
        axis = s.entries[entry, AXIS]
        for selector in range(s.axis_selectors[axis], s.axis_selectors[axis + 1]):
            if is_last and s.selectors[selector, SECOND] >= 0:
                break  # those of one term come first
            work += 2
            low, high = s.selectors[selector, LOW] * lanes, s.selectors[selector, HIGH] * lanes
            size = s.running[high + CARD] - s.running[low + CARD]
            total = (s.running[high + SUM] - s.running[low + SUM]) * unit
            if is_last and total * abs(total) < least * size:
                continue
            # A term that leaves out no row adds nothing, here or deeper.
            if size >= s.registers[MIN_SIZE] and size < s.groups[group, SIZE]:
                weigh(s, level, group, entry, selector, size, total * abs(total) / size, threshold)
    s.registers[WORK] += work


def weigh(
    s: Search, level: int, group: int, entry: int, selector: int, size: int, score: float, threshold: float
) -> None:
    """Notes a group with one more selector as a candidate, or as a group to extend, or both, or neither."""
    first, second = s.selectors[selector, FIRST], s.selectors[selector, SECOND]
    terms, gain = s.groups[group, TERMS] + (1 if second < 0 else 2), s.settings[GAIN]
    best = s.group_best[group]
    if level == 1:
        s.selector_scores[selector] = score
    else:
        best = max(best, s.selector_scores[selector])
    if second >= 0:
        best = max(best, s.selector_scores[first], s.selector_scores[second])

    if s.registers[IS_PLAIN]:
        is_found, least = score >= threshold, threshold
    else:
        # A shorter one is noted even a little under the threshold, since it may rule out a longer one.
        is_found = score > best and gain * score >= threshold
        if terms == s.registers[DEPTH]:
            is_found = score >= threshold and score >= gain * best
        least = max(threshold, gain * max(best, score))
    if is_found and (level > 1 or s.registers[WORKER] == 1):
        note_candidate(s, level, group, selector, size, score)
    if terms == s.registers[DEPTH]:
        return

    low, high = s.selectors[selector, LOW] * AMOUNTS, s.selectors[selector, HIGH] * AMOUNTS
    bound = (s.running[high + POSITIVE_SCORE] - s.running[low + POSITIVE_SCORE]) * s.settings[SCORE_UNIT]
    positive = (s.running[high + POSITIVE_SUM] - s.running[low + POSITIVE_SUM]) * s.settings[SUM_UNIT]
    if min(bound, positive * positive / s.registers[MIN_SIZE]) >= least:
        child = s.frames[level, GROUP_TOP]
        s.frames[level, GROUP_TOP] = child + 1
        for field in range(SELECTOR):
            s.groups[child, field] = s.groups[group, field]
        s.groups[child, SELECTOR], s.groups[child, PARENT] = selector, group
        s.groups[child, TERMS], s.groups[child, SIZE] = terms, size
        s.groups[child, NEXT], s.extended[entry] = s.extended[entry], child
        s.group_best[child] = max(best, score)


def note_candidate(s: Search, level: int, group: int, selector: int, size: int, score: float) -> None:
    at = s.registers[FOUND]
    s.registers[FOUND] = at + 1
    s.found_scores[at], s.found[at, 0], s.found[at, 1] = score, size, selector
    for place in range(2, s.registers[DEPTH] + 1):
        s.found[at, place] = s.groups[group, SELECTOR] if place <= level else -1
        group = s.groups[group, PARENT]


def keep_rows(s: Search, level: int) -> None:
    """Copies the frame's rows with only the axes that extend a group, and lists the rows that hold each."""
    origin, first_entry = s.frames[level, ORIGIN], s.frames[level - 1, LAST_ENTRY] + 1
    last_entry, atoms = first_entry, 0
    for old in range(origin + 1, first_entry - 1):
        is_kept = s.extended[old] >= 0
        if is_kept:
            s.entries[last_entry, AXIS], s.entries[last_entry, FIRST_ATOM] = s.entries[old, AXIS], atoms
            s.entries[last_entry, WAITING], s.entries[last_entry, ROWS_END] = s.extended[old], 0
        for atom in range(s.entries[old, FIRST_ATOM], s.entries[old + 1, FIRST_ATOM]):
            s.new_atoms[atom] = atoms if is_kept else -1
            s.atom_entries[atoms] = last_entry
            atoms += is_kept
        last_entry += is_kept
    s.entries[last_entry, FIRST_ATOM] = atoms
    s.frames[level, ENTRY], s.frames[level, LAST_ENTRY] = first_entry, last_entry
    if last_entry - first_entry < 2:
        return

    first_row = new_row = s.frames[level, ROW_TOP]
    top = s.row_starts[new_row]
    for holder in range(s.entries[origin, ROWS_START], s.entries[origin, ROWS_END]):
        row = s.holders[holder]
        cell = cell_of(s, level, row)
        if cell < 0:
            continue
        start = top
        for item in range(s.row_cursors[row] + 1, s.row_starts[row + 1]):
            atom = s.new_atoms[s.items[item]]
            s.items[top] = atom
            top += atom >= 0
        if top - start < 2:
            top = start
            continue
        for item in range(start, top - 1):
            s.entries[s.atom_entries[s.items[item]], ROWS_END] += 1
        s.row_cursors[new_row], s.row_inputs[new_row], s.row_cells[new_row] = start, s.row_inputs[row], cell
        new_row += 1
        s.row_starts[new_row] = top

    holder = s.frames[level, HOLDER_TOP]
    for entry in range(first_entry, last_entry):
        count = s.entries[entry, ROWS_END]
        s.entries[entry, ROWS_START], s.entries[entry, ROWS_END] = holder, holder
        holder += count
    for row in range(first_row, new_row):
        for item in range(s.row_starts[row], s.row_starts[row + 1] - 1):
            entry = s.atom_entries[s.items[item]]
            s.holders[s.entries[entry, ROWS_END]] = row
            s.entries[entry, ROWS_END] += 1
    s.frames[level, ROW_TOP], s.frames[level, HOLDER_TOP] = new_row, holder
    s.registers[WORK] += 3 * (top - s.row_starts[first_row])
