"""One resource a row: applies a plan to a table."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from ersm.columns.blocks import column_block, marks_block, shown_values
from ersm.columns.concepts import ConceptMaker, is_missing
from ersm.columns.numbers import parse_numbers
from ersm.columns.plan import Plan, make_plan
from ersm.columns.rule import Rule
from ersm.columns.strings import picked, strings_of, texts_of
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.exact import bad_weight
from ersm.core.progress import report
from ersm.model.context import Block, Column
from ersm.model.schema import SchemaBuilder
from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft, no_resources, numbered
from ersm.readers.tables.text_table import KEY_SEPARATOR, TextTable


def read_rows(table: TextTable, options: ReadOptions, notes: list[str]) -> ContextDraft:
    """Each row is a resource. `notes` gains how each column was read."""
    if not table.rows:
        raise no_resources(table.name)
    plan = make_plan(
        table.profiles(), with_declared(options, table.primary_key, table.text_columns), table.may_use_decimal_comma
    )
    notes += plan.lines()
    draft = ContextDraft(SchemaBuilder(), numbered(table.rows), plan=plan, tagged=False)
    marks: list[Block] = []
    for done, (name, rule) in enumerate(plan.rules.items()):
        report("making concepts", done / len(plan.rules))
        cells = table.columns[name]
        numbers, is_plain = plan.parsed[name]
        shown = shown_values(rule, cells.values, None if is_plain else numbers)
        draft.columns.append(Column(name, cells.codes, texts_of(shown), rule.type, numbers))
        if rule.is_facet:
            block = column_block(ConceptMaker(draft.builder, name, rule, notes), cells.codes, cells.values, numbers)
            (marks if rule.kind == "mark" else draft.blocks).append(block)
    if marks:
        draft.blocks.append(marks_block(marks, table.rows))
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
        draft.weights = weights_of(table, plan.weight, plan.rules[plan.weight])
    return draft


def with_declared(options: ReadOptions, primary_key: tuple[str, ...] | None, texts: tuple[str, ...]) -> ReadOptions:
    """The options, filled in from what a database declares: its key, and the columns that can only be text."""
    if options.id is None and primary_key and len(primary_key) == 1:
        options = replace(options, id=primary_key[0])
    typed = {name: {"type": "text", **options.columns.get(name, {})} for name in texts}
    return replace(options, columns={**options.columns, **typed})


def naming_columns(plan: Plan, options: ReadOptions, primary_key: tuple[str, ...]) -> tuple[str, ...]:
    """The rows of a database have no numbers, so cells name them: all cells, where no fewer will do."""
    if options.id is None and primary_key:
        if hidden := next((name for name in primary_key if name in plan.hidden), None):
            raise ErsmError(f"column {hidden!r} is part of the key, so it cannot be hidden")
        return primary_key
    return tuple(plan.rules) if plan.id is None else (plan.id,)


def weights_of(table: TextTable, column: str, rule: Rule) -> Array:
    """The weight of each row. Raises, naming the row, where one is not a number above 0."""
    cells = table.columns[column]
    weights: Array = parse_numbers(cells.values, rule.decimal, rule.units)[cells.codes]
    if len(bad := np.flatnonzero(~(weights > 0))):
        raise bad_weight(table.where(int(bad[0])), cells.values[int(cells.codes[bad[0]])].as_py())
    return weights
