"""Puts the resources in the form that the kernel starts from: regular order, with like rows together."""

from dataclasses import dataclass

import numpy as np

from ersm.core.arrays import MASK_BITS, Array, Ragged, chunks, offsets, run_starts
from ersm.core.cancel import checkpoint
from ersm.model.context import Block, Context

_ITEMS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class RootRows:
    resources: int
    root_intent: Array
    concept_of_rank: Array  # rank 0 stands for the root's intent
    ranks: Ragged  # falling, and ending in 0
    cards: Array
    weights: Array | None


def root_rows(context: Context, min_card: int) -> RootRows:
    cards = context.cards
    frequent = np.flatnonzero((cards >= min_card) & (cards < len(context)))
    concept_of_rank = np.append(0, frequent[np.argsort(cards[frequent], kind="stable")])
    rank_of = np.zeros(len(cards), np.uint32)
    rank_of[concept_of_rank[1:]] = np.arange(1, len(concept_of_rank))

    masks = context.masks(concept_of_rank[1:][-MASK_BITS:], slice(None))
    order = np.argsort(masks, kind="stable")
    weights = None if context.weights is None else context.weights[order]
    firsts = run_starts(masks[order]) if len(frequent) <= MASK_BITS else np.arange(len(order))
    blocks = context.blocks
    if len(firsts) * 4 < len(order):
        blocks = [Block.of(block.rows(order[firsts])) for block in blocks]
        order = np.zeros(len(order), np.int64)
        order[firsts] = np.arange(len(firsts))
    return RootRows(
        resources=len(context),
        root_intent=np.flatnonzero(cards == len(context)),
        concept_of_rank=concept_of_rank,
        ranks=_falling_ranks(blocks, order[firsts], rank_of, len(frequent)),
        cards=np.diff(firsts, append=len(order)),
        weights=None if weights is None else np.add.reduceat(weights, firsts),
    )


def _falling_ranks(blocks: list[Block], resources: Array, rank_of: Array, highest: int) -> Ragged:
    ranked = [block.classes.mapped(rank_of) for block in blocks]
    ranked = [classes.where(classes.items > 0) for classes in ranked]
    codes = [block.codes[resources] for block in blocks]
    lengths = np.ones(len(resources), np.int64)
    for classes, own in zip(ranked, codes, strict=True):
        lengths += classes.lengths()[own]
    starts = offsets(lengths)
    items = np.empty(starts[-1], np.uint32)

    # Sorting 32-bit keys of (row, inverted rank), a cache-sized part at a time, orders every row at once.
    shift = highest.bit_length()
    every = np.uint32((1 << shift) - 1)
    rows_at_once = min(1 << (31 - shift), max(1, _ITEMS_AT_ONCE * len(resources) // len(items)))
    for part in chunks(len(resources), rows_at_once):
        checkpoint()
        ends = np.arange(part.stop - part.start, dtype=np.uint32) << np.uint32(shift) | every
        rows = [classes.take(own[part]) for classes, own in zip(ranked, codes, strict=True)]
        keys = np.concatenate([ends, *(np.repeat(ends, row.lengths()) - row.items for row in rows)])
        keys.sort()
        np.bitwise_and(~keys, every, out=items[starts[part.start] : starts[part.stop]])
    return Ragged(starts, items)
