"""Changes the rule of a column in a context that is already read, such as an index's, from the cells that it keeps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ersm.columns.blocks import column_block, shown_values
from ersm.columns.caveats import column_caveats
from ersm.columns.concepts import ConceptMaker, numbers_of
from ersm.columns.infer import Inference, TableStyle
from ersm.columns.profile import Profile
from ersm.columns.rule import Rule
from ersm.columns.strings import encoded, strings_of, texts_of
from ersm.core.arrays import Array, Ragged, integers, narrowed
from ersm.core.errors import ErsmError
from ersm.model.context import Block, Column, Context, disjoint
from ersm.model.names import Concept, require_column
from ersm.model.schema import Schema, SchemaBuilder

_KEPT_KEYS = ("lowercase", "keep_case", "order")


def with_column_rules(context: Context, rules: Mapping[str, Mapping[str, Any]], notes: list[str]) -> Context:
    """The context with these columns read anew. Its schema is the same object if no concept is affected."""
    names = [column.name for column in context.columns]
    for name, given in {require_column(name, names, "--read-as"): given for name, given in rules.items()}.items():
        context = _with_rule(context, name, given, notes)
    return context


def _with_rule(context: Context, name: str, given: Mapping[str, Any], notes: list[str]) -> Context:
    column, earlier = next(each for each in context.columns if each.name == name), context.rules.get(name, {})
    recoded, values = encoded(strings_of(column.values.tolist()))
    codes = narrowed(recoded).take(column.codes[:])
    fields = {"missing": ()} | {key: earlier[key] for key in _KEPT_KEYS if key in earlier} | dict(given)
    inference = Inference(Profile(name, values, np.bincount(codes, minlength=len(values)), len(context)), fields, ())
    # Numbers are kept in their plain spelling, and dates as they were written.
    rule = inference.rule(TableStyle(".", earlier.get("date_order"), False), None)
    if name in context.measures and (rule.kind == "hidden" or rule.type != "number"):
        raise ErsmError(f"column {name!r} is a measure, so it must stay a column of numbers")
    notes += [f"  {name}  {rule}", *column_caveats(inference, rule)]

    numbers = numbers_of(rule, values)
    columns = [each for each in context.columns if each is not column]
    rules = {other: summary for other, summary in context.rules.items() if other != name}
    if rule.kind != "hidden":
        shown = Column(name, codes, texts_of(shown_values(rule, values, numbers)), rule.type, numbers)
        columns = [shown if each is column else each for each in context.columns]
        rules[name] = rule.summary() | {"unit": earlier.get("unit", "") if rule.type == "number" else ""}
    is_dropped = _concepts_of(context, name)
    if rule.is_facet or is_dropped.any():
        context = _with_concepts(context, name, is_dropped, rule, (codes, values, numbers), notes)
    return replace(context, columns=columns, rules=rules)


def _concepts_of(context: Context, name: str) -> Array:
    """Which concepts come from this column: its values, and its own."""
    concepts = context.schema.concepts
    has_values = any(concept.column == name for concept in concepts)
    # Otherwise a concept of the column's name is a mark, unless it is a tag.
    is_facet = has_values or not context.tagged or context.rules.get(name, {}).get("kind") == "mark"
    return np.array([concept.column == name or (is_facet and concept == (None, name)) for concept in concepts], bool)


def _with_concepts(
    context: Context, name: str, is_dropped: Array, rule: Rule, cells: tuple[Array, Any, Array | None], notes: list[str]
) -> Context:
    """The context with the column's concepts replaced, in the column's place among the others."""
    old, builder = context.schema, SchemaBuilder()
    names = [column.name for column in context.columns]
    later = set(names[names.index(name) + 1 :])
    is_later = (concept.column is None and concept.value in later for concept in old.concepts)
    place = next((number for number, holds in enumerate(is_later) if holds), len(old))
    kept = np.flatnonzero(~is_dropped).tolist()
    if rule.is_facet and Concept(None, name) in (old.concepts[number] for number in kept):
        raise ErsmError(f"{name!r} is also a tag, so the column can become a facet only by building the index again")

    for number in (number for number in kept if number < place):
        builder.add(old.concepts[number])
    added = [column_block(ConceptMaker(builder, name, rule, notes), *cells)] if rule.is_facet else []
    for number in (number for number in kept if number >= place):
        builder.add(old.concepts[number])
    renumbered = integers(builder.numbers.get(concept, -1) for concept in old.concepts)
    for child, parent in zip(old.parents.owners().tolist(), old.parents.items.tolist(), strict=True):
        # A value that is still there keeps its place in a hierarchy that was laid over it.
        if min(renumbered[child], renumbered[parent]) >= 0 and not (is_dropped[child] and is_dropped[parent]):
            builder.link(int(renumbered[child]), int(renumbered[parent]))
    builder.aliases |= {
        alias: int(renumbered[number]) for alias, number in old.aliases.items() if not is_dropped[number]
    }
    schema = builder.finish()

    blocks = [_without(block, is_dropped, renumbered, old, schema) for block in context.blocks]
    blocks += [Block(block.codes, schema.with_ancestors(block.classes)) for block in added]
    filled = (block for block in blocks if len(block.classes.items))
    return replace(context, schema=schema, blocks=disjoint(filled, len(schema)))


def _without(block: Block, is_dropped: Array, renumbered: Array, old: Schema, new: Schema) -> Block:
    """The block in the new numbers, less the dropped concepts and whatever held only through them."""
    classes = Ragged(np.asarray(block.classes.starts), np.asarray(block.classes.items, np.int64))
    if not is_dropped[classes.items].any():
        return Block(block.codes, classes.mapped(renumbered))
    lowest = old.lowest(classes)
    return Block(block.codes, new.with_ancestors(lowest.where(~is_dropped[lowest.items]).mapped(renumbered)))
