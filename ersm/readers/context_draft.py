"""What a reader gives: resources with the concepts that they were given, before any hierarchy or ε applies."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from ersm.core.arrays import Array, Ragged, narrowed
from ersm.core.errors import ErsmError
from ersm.core.progress import report
from ersm.core.text import unique_names
from ersm.model.categorization import Taggings, categorize
from ersm.model.context import Block, Column, Context, disjoint, id_column, with_ancestors
from ersm.model.schema import SchemaBuilder

if TYPE_CHECKING:
    from ersm.columns.plan import Plan


@dataclass
class ContextDraft:
    builder: SchemaBuilder
    positions: Array
    blocks: list[Block] = field(default_factory=list)
    taggings: Taggings | None = None
    weights: Array | None = None
    ids: Column | None = None
    columns: list[Column] = field(default_factory=list)
    plan: "Plan | None" = None
    tag_rules: dict[str, dict[str, Any]] = field(default_factory=dict)  # for the tag column of tagging rows
    tagged: bool = True
    first_free_tag: int | None = None  # from this concept on, names are tags as people typed them

    def name_resources(self, names: Sequence[str]) -> None:
        self.ids = id_column(unique_names(names))

    def finish(self, name: str, epsilon: float) -> Context:
        count = len(self.positions)
        if not count:
            raise no_resources(name)
        report("placing the resources")
        schema = self.builder.finish()
        blocks = with_ancestors(self.blocks, schema)
        votes = None
        if self.taggings:
            concepts, votes = categorize(self.taggings, schema, count, epsilon)
            blocks.append(Block.of(concepts))
        compact = [
            Block(narrowed(block.codes), Ragged(block.classes.starts, narrowed(block.classes.items)))
            for block in disjoint(blocks, len(schema))
        ]
        weights = None if self.weights is None or (self.weights == 1).all() else self.weights
        measures = self.plan.measures if self.plan else []
        positions = narrowed(self.positions)
        rules = (self.plan.settled() if self.plan else {}) | self.tag_rules
        context = Context(
            schema, compact, positions, weights, self.ids, self.columns, measures, self.tagged, rules, votes=votes
        )
        return context.heaviest_first()


def formal_context(objects: Sequence[str], attributes: Sequence[str], intents: Ragged) -> ContextDraft:
    """Named objects, each with the attributes at the rising positions in its row of `intents`."""
    builder = SchemaBuilder()
    builder.add_tags(unique_names(attributes))
    draft = ContextDraft(builder, numbered(len(objects)), [Block.of(intents)])
    draft.name_resources(objects)
    return draft


def no_resources(name: str) -> ErsmError:
    return ErsmError(f"{name} has no resources")


def numbered(count: int) -> Array:
    return np.arange(1, count + 1, dtype=np.uint32)
