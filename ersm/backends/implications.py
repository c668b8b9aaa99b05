"""Which concepts imply which among some resources: whose part of them lies within whose."""

from collections.abc import Sequence

import numpy as np
from pyroaring import BitMap

from ersm.backends.extents import members
from ersm.core.arrays import NOTHING, Array, Ragged, chunks, integers, offsets
from ersm.core.cancel import checkpoint
from ersm.model.context import Context

_ITEMS_AT_ONCE = 1 << 21
_CELLS_A_SUSPECT = 100  # verifying a suspected inclusion costs as much as filling so many cells of a bit matrix
_WITNESSES = 256


def inclusions(context: Context, selected: BitMap, concepts: Array, parts: Sequence[BitMap]) -> Ragged:
    """For each concept, the positions of the others whose parts hold all of its part of the selected resources."""
    if not parts:
        return Ragged.from_lists([])
    cards = integers(map(len, parts))
    shared = float(((cards / max(1, len(selected))) ** 2).sum())  # how many of the concepts two resources share
    if (shared + _row_length(context) / 8) * _CELLS_A_SUSPECT > len(selected):
        return _by_matrix(selected, parts, cards)
    return _by_witnesses(context, concepts, parts, cards)


def _row_length(context: Context) -> int:
    return 1 + int(context.cards.sum()) // max(1, len(context))


def _by_witnesses(context: Context, concepts: Array, parts: Sequence[BitMap], cards: Array) -> Ragged:
    """Two resources of a concept refute nearly every inclusion, and bitmaps verify the rest."""
    count, position_of = len(concepts), np.full(len(context.schema), -1)
    position_of[concepts] = np.arange(count)
    found = [NOTHING]
    for batch in chunks(count, max(1, _ITEMS_AT_ONCE // _row_length(context))):
        checkpoint()
        suspects = []
        for witness in (BitMap.min, BitMap.max):
            rows = context.rows(integers(map(witness, parts[batch])))
            owners, others = batch.start + rows.owners(), position_of[rows.items]
            is_possible = (others >= 0) & (others != owners) & (cards[others] >= cards[owners])
            suspects.append((owners * count + others)[is_possible])
        pairs = np.intersect1d(suspects[0], suspects[1], assume_unique=True).tolist()
        found.append(integers(pair for pair in pairs if parts[pair // count] <= parts[pair % count]))
    return Ragged.from_pairs(*np.divmod(np.concatenate(found), count), count)


def _by_matrix(selected: BitMap, parts: Sequence[BitMap], cards: Array) -> Ragged:
    """For long rows, of which two would refute little. Equal parts are tested once."""
    resources, numbers = members(selected), dict[bytes, int]()
    position_of = np.zeros(selected.max() + 1, np.uint32)
    position_of[resources] = np.arange(len(resources))
    number_of_part = []
    for part in parts:
        checkpoint()
        has = np.zeros(len(resources), bool)
        has[position_of[members(part)]] = True
        number_of_part.append(numbers.setdefault(_packed(has).tobytes(), len(numbers)))
    by_part = np.frombuffer(b"".join(numbers), np.uint64).reshape(len(numbers), -1)
    by_resource = np.concatenate([_packed(_unpacked(by_part[:, word]).T) for word in chunks(by_part.shape[1], 16)])

    part_numbers = np.array(number_of_part)
    sizes = np.zeros(len(numbers), np.int64)
    sizes[part_numbers] = cards
    holders = []
    for bits, size in zip(by_part, sizes.tolist(), strict=True):
        checkpoint()
        witnesses = np.flatnonzero(_unpacked(bits))[:_WITNESSES]
        holds = _unpacked(np.bitwise_and.reduce(by_resource[witnesses]))[: len(sizes)] & (sizes >= size)
        if size > _WITNESSES:
            suspects = np.flatnonzero(holds)
            holds[suspects] = ((by_part[suspects] & bits) == bits).all(axis=1)
        holders.append(np.flatnonzero(holds[part_numbers]))
    implied = Ragged(offsets(integers(map(len, holders))), np.concatenate(holders)).take(part_numbers)
    return implied.where(implied.items != implied.owners())


def _packed(bits: Array) -> Array:
    """The last axis as 64-bit words."""
    packed = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 64) * 8), np.uint8)
    packed[..., : -(-bits.shape[-1] // 8)] = np.packbits(bits, axis=-1)
    return packed.view(np.uint64)


def _unpacked(words: Array) -> Array:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1).view(bool)
