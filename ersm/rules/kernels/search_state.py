"""The registers and arrays of the search for rules."""

from typing import NamedTuple

from ersm.core.arrays import Array

# Registers. The first are settings; `KEEPS_ALL` turns the comparison with more general premises off.
ITEMS, DEPTH, MIN_SIZE, NUMERATOR, DENOMINATOR, EXTRA, KEEPS_ALL, PROJECTS = range(8)
LENGTH, WORDS, WANTED_WORDS, NODES, ENTRIES, RULES, WORK, IS_DONE = range(8, 16)
# What it costs to list the rows, as projecting needs; and about what `WORK` would be, had it begun at the best time
LISTING_STEPS, WORK_IF_PROJECTED = range(16, 18)
REGISTERS = 18


class Search(NamedTuple):
    registers: Array
    # By item
    is_premise: Array  # a trial takes only some
    is_used: Array  # in a premise, or as a conclusion
    parent_starts: Array
    parents: Array
    has_children: Array
    projection_steps: Array  # about what it costs to project on the item
    # Rows, which are used only to project
    row_starts: Array
    row_items: Array
    row_shifts: Array
    holder_starts: Array
    holders: Array
    held_bits: Array  # by row that has the premise's first item, its bit, and where its items lie
    held_starts: Array
    held_ends: Array
    local_cards: Array
    # Bitmaps, of all rows or of those that have the premise's first item
    places: Array  # by item, where its bitmap starts, or -1
    bitmaps: Array
    shifts: Array  # by word
    selected: Array  # by the length of the premise, its rows
    # The path of the search, by the length of the premise
    path: Array
    path_nodes: Array
    tried: Array  # how many of its possible extensions were tried
    extension_counts: Array
    extensions: Array  # the items that extended it to a live premise; later siblings try only those
    shorter: Array  # the nodes of the premise less each of its items
    general: Array  # a more general premise, being looked up
    # What was found and spent, by the length of the premise
    length_rules: Array
    length_entries: Array
    length_steps: Array
    # The conclusions that are open for the premise being visited
    open_items: Array
    open_cards: Array
    open_best: Array
    # Nodes, in a hash table. A key is the node of the premise less its last item, times `ITEMS`, plus that item.
    buckets: Array
    node_links: Array
    node_keys: Array
    node_sizes: Array
    node_starts: Array
    entry_items: Array
    entry_cards: Array
    entry_best: Array
    rule_nodes: Array
    rule_items: Array
    rule_cards: Array
    rule_evidence: Array
