"""Merges the tags of baskets, tag lists and documents that differ only in letter case, as a column's values are."""

from dataclasses import replace

import numpy as np

from ersm.columns.case import merge_case
from ersm.core.arrays import Ragged, integers
from ersm.model.context import Block
from ersm.model.names import Concept
from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft


def merge_tag_case(draft: ContextDraft, options: ReadOptions, notes: list[str]) -> None:
    """Changes the draft. The concepts before its `first_free_tag` are declared, and keep their names and numbers."""
    if draft.first_free_tag is None or options.keep_case:
        return
    names = [concept.value for concept in draft.builder.numbers]

    def counts() -> dict[str, float]:
        totals = np.zeros(len(names), np.int64)
        for block in draft.blocks:
            block.count_into(totals, slice(None), None)
        if draft.taggings:
            totals += np.bincount(draft.taggings.concepts, minlength=len(names))
        return dict(zip(names, totals.tolist(), strict=True))

    declared = options.declared_names.union(names[: draft.first_free_tag])
    spellings, caveats = merge_case(names, counts, declared, "tags")
    notes += caveats
    if not spellings:
        return
    kept = {name: number for number, name in enumerate(name for name in names if name not in spellings)}
    renumbered = integers(kept[spellings.get(name, name)] for name in names)
    draft.builder.numbers = {Concept(None, name): number for name, number in kept.items()}
    draft.blocks = [
        Block(
            block.codes, Ragged.from_pairs(block.classes.owners(), renumbered[block.classes.items], len(block.classes))
        )
        for block in draft.blocks
    ]
    if draft.taggings:
        draft.taggings = replace(draft.taggings, concepts=renumbered[draft.taggings.concepts])
