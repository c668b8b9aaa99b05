"""Puts the resources in the form that the kernel starts from: regular order, with like rows together."""

from dataclasses import dataclass

import numpy as np

from ersm.core.arrays import MASK_BITS, NOTHING, Array, Ragged, chunks, integers, offsets, run_starts
from ersm.core.progress import report
from ersm.mining import layout
from ersm.mining.kernel import state as k
from ersm.mining.ranks import concepts_of_ranks
from ersm.mining.runner import Runner
from ersm.model.context import Block, Context

_ITEMS_AT_ONCE = 1 << 17
_FEWEST_ROWS = 512  # at once, since each block of a wide table costs a call


@dataclass(frozen=True)
class RootRows:
    resources: int
    root_intent: Array
    concepts_of_rank: Ragged  # rank 0 stands for the root's intent
    ranks: Ragged  # falling, and ending in 0
    cards: Array
    amounts: Array  # a column for each number that is summed, such as the weight


def rows_to_mine(context: Context, min_card: int, runner: Runner) -> RootRows:
    """Rows that serve any threshold from `min_card` up, with the weights as their amounts."""
    amounts = np.empty((len(context), 0)) if context.weights is None else context.weights[:][:, None]
    return root_rows(context, concepts_of_ranks(context, min_card), amounts, runner)


def root_rows(context: Context, concepts_of_rank: Ragged, amounts: Array, runner: Runner) -> RootRows:
    cards = context.cards
    concept_of_rank = np.append(0, concepts_of_rank.items[concepts_of_rank.starts[1:-1]])
    rank_of = np.zeros(len(cards), layout.rank_type(len(concept_of_rank)))
    rank_of[concept_of_rank[1:]] = np.arange(1, len(concept_of_rank))

    masks = context.masks(concept_of_rank[1:][-MASK_BITS:], slice(None))
    order = _order_by(masks, min(MASK_BITS, len(concept_of_rank) - 1))
    amounts = amounts[order]
    firsts = run_starts(masks[order]) if len(concept_of_rank) - 1 <= MASK_BITS else np.arange(len(order))
    blocks = [block for block in context.blocks if _has_rank(block, rank_of)]
    if len(firsts) * 4 < len(order):
        blocks = [Block.of(block.rows(order[firsts])) for block in blocks]
        order = np.zeros(len(order), np.int64)
        order[firsts] = np.arange(len(firsts))
    return RootRows(
        resources=len(context),
        root_intent=np.flatnonzero(cards == len(context)),
        concepts_of_rank=concepts_of_rank,
        ranks=_falling_ranks(blocks, order[firsts], rank_of, len(concept_of_rank), runner),
        cards=np.diff(firsts, append=len(order)),
        amounts=np.add.reduceat(amounts, firsts) if amounts.size else amounts[firsts],
    )


def _order_by(masks: Array, bits: int) -> Array:
    """A stable order by the masks' high bits. Sorting them with the positions packed in is several times faster."""
    position_bits = len(masks).bit_length()
    keys = masks >> max(0, bits + position_bits - 63) << position_bits | np.arange(len(masks))
    return np.sort(keys) & ((1 << position_bits) - 1)


def _has_rank(block: Block, rank_of: Array) -> bool:
    items = block.classes.items
    return any(rank_of.take(items[part]).any() for part in chunks(len(items), _ITEMS_AT_ONCE))


def _falling_ranks(blocks: list[Block], resources: Array, rank_of: Array, ranks: int, runner: Runner) -> Ragged:
    ranked = [Ragged(block.classes.starts, rank_of.take(block.classes.items)) for block in blocks]
    ranked = [classes.where(classes.items > 0) for classes in ranked]
    lengths = np.ones(len(resources), np.int64)
    for block, classes in zip(blocks, ranked, strict=True):
        lengths += classes.lengths()[block.codes[resources]]
    starts = offsets(lengths)
    runner.expect(4 * int(starts[-1]))
    s = k.State(
        registers=np.zeros(k.REGISTERS, np.int64),
        class_start=offsets(np.concatenate([NOTHING, *(classes.lengths() for classes in ranked)])),
        class_ranks=np.concatenate([rank_of[:0], *(classes.items for classes in ranked)]),
        items=np.zeros(starts[-1], rank_of.dtype),
    )
    first_classes = offsets(integers(map(len, ranked))).tolist()
    for part in chunks(len(resources), max(_FEWEST_ROWS, max(ranks, _ITEMS_AT_ONCE) * len(resources) // len(s.items))):
        report("sorting rows", part.start / len(resources))
        row_classes = np.empty((part.stop - part.start, len(blocks)), np.uint32)
        for at, block in enumerate(blocks):
            np.add(block.codes[resources[part]], np.uint32(first_classes[at]), out=row_classes[:, at])
        s.registers[[k.PHASE, k.END, k.BLOCKS, k.RANKS]] = k.SORT, len(row_classes), len(blocks), ranks
        scratch = s._replace(
            row_classes=row_classes.ravel(),
            next_item=starts[part].copy(),
            occurrences=np.empty(starts[part.stop] - starts[part.start], np.uint32),
            tally=np.zeros(ranks, np.int64),
        )
        runner.advance(scratch, 0)
    return Ragged(starts, s.items)
