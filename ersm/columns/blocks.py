"""A column in memory under its rule: the concepts of its cells, and how the cells are shown."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns import lists
from ersm.columns.concepts import NO_CONCEPT, ConceptMaker, is_missing
from ersm.columns.numbers import is_plain
from ersm.columns.rule import NATIVE_SEPARATOR, Rule
from ersm.columns.strings import Strings, picked, strings_of
from ersm.core.arrays import Array, Ragged, narrowed, renumbered
from ersm.core.text import number_text
from ersm.model.context import Block


def column_block(maker: ConceptMaker, codes: Array, values: Strings, numbers: Array | None) -> Block:
    """The lowest concepts of each cell. Cell `i` is `values[codes[i]]`, and `numbers` is what `numbers_of` gives."""
    rule, counts = maker.rule, np.bincount(codes, minlength=len(values))
    if rule.kind == "list" and rule.separator:
        rows, members = lists.split_cells(values, rule.separator, rule.brackets)
        member_counts = np.bincount(rows.items, counts[rows.owners()], len(members))
        rows = rows.mapped(maker.concepts(members, member_counts, None))
        rows = rows.where(rows.items != NO_CONCEPT)
        return Block(codes, Ragged.from_pairs(rows.owners(), rows.items, len(rows)))
    concepts = maker.concepts(values, counts, numbers)
    # A column's concepts are numbered close together.
    is_held = concepts != NO_CONCEPT
    before = int(concepts[is_held].min(initial=len(maker.builder.numbers))) - 1
    keys = np.where(is_held, concepts - before, 0)
    used, places = renumbered(keys, int(keys.max(initial=0)) + 1)
    return Block(narrowed(places).take(codes), Ragged(np.arange(len(used) + 1), used + before).where(used > 0))


def marks_block(marks: list[Block], count: int) -> Block:
    """One block for all columns of marks, which lists only the marks that each of `count` resources has."""
    marked = [np.flatnonzero((block.classes.lengths() > 0)[block.codes]) for block in marks]
    concepts = [np.repeat(block.classes.items, len(rows)) for block, rows in zip(marks, marked, strict=True)]
    return Block.of(Ragged.from_pairs(np.concatenate(marked), np.concatenate(concepts), count))


def shown_values(rule: Rule, values: Strings, numbers: Array | None) -> Strings:
    """As written, except that missing cells are empty and numbers are spelled as a query spells them.

    Without `numbers`, none is respelled.
    """
    sources = np.arange(len(values))
    replacements = [""]
    sources[is_missing(rule, values)] = len(values)
    if rule.type == "number" and numbers is not None:
        respelled = np.flatnonzero(~np.isnan(numbers) & ~(is_plain(values) & (rule.decimal == ".")))
        sources[respelled] = len(values) + 1 + np.arange(len(respelled))
        replacements += map(number_text, numbers[respelled].tolist())
    if sources.max(initial=0) >= len(values):
        values = picked(pa.concat_arrays([values, strings_of(replacements)]), sources)
    return pc.replace_substring(values, NATIVE_SEPARATOR, ", ") if rule.separator == NATIVE_SEPARATOR else values
