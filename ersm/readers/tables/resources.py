"""One resource a row: applies a plan to a table."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns import lists
from ersm.columns.concepts import NO_CONCEPT, is_missing, numbers_of, value_concepts
from ersm.columns.numbers import is_plain, parse_numbers
from ersm.columns.plan import Plan, make_plan
from ersm.columns.rule import NATIVE_SEPARATOR, Rule
from ersm.columns.strings import Strings, picked, strings_of, texts_of
from ersm.core.arrays import Array, Ragged, narrowed
from ersm.core.exact import bad_weight
from ersm.core.text import number_text
from ersm.model.context import Block, Column
from ersm.model.schema import SchemaBuilder
from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft, no_resources, numbered
from ersm.readers.tables.text_table import KEY_SEPARATOR, Cells, TextTable


def read_rows(table: TextTable, options: ReadOptions, notes: list[str]) -> ContextDraft:
    if not table.rows:
        raise no_resources(table.name)
    plan = make_plan(
        table.profiles(), with_declared(options, table.primary_key, table.text_columns), table.may_use_decimal_comma
    )
    notes += plan.lines()
    draft = ContextDraft(SchemaBuilder(), numbered(table.rows), plan=plan, tagged=False)
    marks: list[Block] = []
    for name, rule in plan.rules.items():
        cells = table.columns[name]
        numbers = numbers_of(rule, cells.values)
        shown = shown_values(rule, cells.values, numbers)
        draft.columns.append(Column(name, cells.codes, texts_of(shown), rule.type, numbers))
        if rule.kind != "shown":
            block = column_block(draft.builder, name, rule, cells, numbers)
            (marks if rule.kind == "mark" else draft.blocks).append(block)
    if marks:
        draft.blocks.append(Block.of(_side_by_side(marks, table.rows)))
    naming = None if table.primary_key is None else naming_columns(plan, options, table.primary_key)
    if naming is not None and naming != (plan.id,):
        parts = (picked(table.columns[name].values, table.columns[name].codes) for name in naming)
        ids = pc.binary_join_element_wise(*parts, strings_of([KEY_SEPARATOR])[0])
        draft.ids = Column("id", np.arange(table.rows, dtype=np.uint32), texts_of(ids))
    elif plan.id is not None:
        cells = table.columns[plan.id]
        draft.ids = Column(plan.id, cells.codes, texts_of(cells.values))
        if len(cells.values) < table.rows or is_missing(Rule("shown"), cells.values).any():
            names = draft.ids.cells(np.arange(table.rows))
            draft.name_resources([name or f"row {row}" for row, name in enumerate(names, 1)])
    if plan.weight is not None:
        draft.weights = weights_of(table, plan.weight, plan.rules[plan.weight].decimal)
    return draft


def with_declared(options: ReadOptions, primary_key: tuple[str, ...] | None, texts: tuple[str, ...]) -> ReadOptions:
    """The options, filled in from what a database declares: its key, and the columns that can only be text."""
    if options.id is None and primary_key and len(primary_key) == 1:
        options = replace(options, id=primary_key[0])
    return replace(options, columns={name: {"type": "text"} for name in texts} | dict(options.columns))


def naming_columns(plan: Plan, options: ReadOptions, primary_key: tuple[str, ...]) -> tuple[str, ...]:
    """The rows of a database have no numbers, so cells name them: all cells, where no fewer will do."""
    if options.id is None and primary_key:
        return primary_key
    return tuple(plan.rules) if plan.id is None else (plan.id,)


def column_block(builder: SchemaBuilder, name: str | None, rule: Rule, cells: Cells, numbers: Array | None) -> Block:
    if rule.kind == "list" and rule.separator:
        rows, members = lists.split_cells(cells.values, rule.separator)
        rows = rows.mapped(value_concepts(builder, name, rule, members, None))
        rows = rows.where(rows.items != NO_CONCEPT)
        return Block(cells.codes, Ragged.from_pairs(rows.owners(), rows.items, len(rows)))
    concepts, class_of = np.unique(value_concepts(builder, name, rule, cells.values, numbers), return_inverse=True)
    classes = Ragged(np.arange(len(concepts) + 1), concepts).where(concepts != NO_CONCEPT)
    return Block(narrowed(class_of).take(cells.codes), classes)


def _side_by_side(marks: list[Block], count: int) -> Ragged:
    marked = [np.flatnonzero((block.classes.lengths() > 0)[block.codes]) for block in marks]
    concepts = [np.repeat(block.classes.items, len(rows)) for block, rows in zip(marks, marked, strict=True)]
    return Ragged.from_pairs(np.concatenate(marked), np.concatenate(concepts), count)


def shown_values(rule: Rule, values: Strings, numbers: Array | None) -> Strings:
    """As written, except that missing cells are empty and numbers are spelled as a query spells them."""
    sources = np.arange(len(values))
    replacements = [""]
    sources[is_missing(rule, values)] = len(values)
    if rule.type == "number" and numbers is not None:
        respelled = np.flatnonzero(~np.isnan(numbers) & ~(is_plain(values) & (rule.decimal == ".")))
        sources[respelled] = len(values) + 1 + np.arange(len(respelled))
        replacements += map(number_text, numbers[respelled].tolist())
    values = picked(pa.concat_arrays([values, strings_of(replacements)]), sources)
    return pc.replace_substring(values, NATIVE_SEPARATOR, ", ") if rule.separator == NATIVE_SEPARATOR else values


def weights_of(table: TextTable, column: str, decimal: str) -> Array:
    cells = table.columns[column]
    weights: Array = parse_numbers(cells.values, decimal)[cells.codes]
    if len(bad := np.flatnonzero(~(weights > 0))):
        raise bad_weight(table.where(int(bad[0])), cells.values[int(cells.codes[bad[0]])].as_py())
    return weights
