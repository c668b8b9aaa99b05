"""Groups of resources as bit masks of their concepts: merging equal ones, and finding the maximal ones."""

import numpy as np

from ersm.backends.protocols import Groups
from ersm.core.arrays import MASK_BITS, Array, chunks, narrowed
from ersm.core.progress import report

_FIRST_ROUND, _LARGEST_ROUND = 64, 2048
_WORDS_AT_ONCE = 1 << 16


def bits_of(masks: Array) -> Array:
    """A row of booleans for each row of words."""
    return (
        _padded_bits(masks).reshape(*masks.shape, 64)[:, :, :MASK_BITS].reshape(len(masks), masks.shape[1] * MASK_BITS)
    )


def _padded_bits(masks: Array) -> Array:
    return np.unpackbits(masks.astype("<i8").view(np.uint8), axis=1, bitorder="little").view(bool)


def merged(parts: list[Groups]) -> Groups:
    """One group for each distinct mask."""
    masks, cards, weights = (np.concatenate([part[field] for part in parts]) for field in range(3))
    order = np.argsort(masks[:, 0]) if masks.shape[1] == 1 else np.lexsort(masks.T)
    masks, is_first = masks[order], np.ones(len(order), bool)
    is_first[1:] = (masks[1:] != masks[:-1]).any(axis=1)
    firsts = np.flatnonzero(is_first)
    cards, weights = np.add.reduceat(cards[order], firsts), np.add.reduceat(weights[order], firsts)
    return Groups(masks[firsts], cards, weights, parts[-1].concepts)


def maximal(parts: list[Groups], bits: int) -> Groups:
    """The merged groups whose masks lie in no other, leaving out the full mask of so many bits.

    Each round takes the largest masks that are left, and drops every mask that lies in one of them.
    """
    masks, cards, weights, concepts = merged(parts)
    sizes = np.bitwise_count(masks).sum(axis=1, dtype=np.int64)
    rows = np.argsort(narrowed(bits - sizes), kind="stable")[int((sizes == bits).sum()) :]
    found, count = [rows[:0]], _FIRST_ROUND
    while len(rows):
        report("finding wider spaces", 1 - len(rows) / len(masks))
        is_covered = _covered(masks[rows], min(count, len(rows)))
        found.append(rows[:count][~is_covered[:count]])
        rows, count = rows[count:][~is_covered[count:]], min(2 * count, _LARGEST_ROUND)
    rows = np.concatenate(found)
    return Groups(masks[rows], cards[rows], weights[rows], concepts)


def _covered(masks: Array, count: int) -> Array:
    """Whether each of the distinct masks lies in one of the first `count`, other than itself."""
    words = -(-count // 64)
    mask_bytes = masks.astype("<i8").view(np.uint8)
    used = np.flatnonzero(np.bitwise_or.reduce(masks).astype("<i8").view(np.uint8))

    # For each byte of a mask and each value of it, a bitmap of the first masks that have all of its bits.
    bits = np.zeros((len(used), 8, 64 * words), bool)
    bits[:, :, :count] = _padded_bits(masks[:count]).T.reshape(-1, 8, count)[used]
    holders = np.packbits(bits, axis=2, bitorder="little").view("<u8")
    everyone = np.packbits(np.arange(64 * words) < count, bitorder="little").view("<u8")
    tables = np.tile(everyone, (len(used), 1, 1))
    for bit in range(8):
        tables = np.concatenate([tables, tables & holders[:, bit, None]], axis=1)

    is_covered = np.zeros(len(masks), bool)
    for batch in chunks(len(masks), _WORDS_AT_ONCE // words):
        rows = np.arange(batch.start, batch.stop)
        covering, first = np.tile(everyone, (len(rows), 1)), rows[rows < count]
        covering[first - batch.start, first // 64] ^= np.uint64(1) << (first % 64).astype(np.uint64)
        for step, (table, byte) in enumerate(zip(tables, used.tolist(), strict=True)):
            covering &= table.take(mask_bytes[rows, byte], axis=0)
            if step % 4 == 3:  # most masks have nothing left to cover them after a few bytes
                is_open = covering.any(axis=1)
                rows, covering = rows[is_open], covering[is_open]
                if not len(rows):
                    break
        is_covered[rows] = covering.any(axis=1)
    return is_covered
