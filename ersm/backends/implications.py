"""Which concepts imply which among some resources: whose part of them lies within whose."""

from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
from pyroaring import BitMap

from ersm.backends.extents import members
from ersm.core.arrays import NOTHING, Array, Ragged, chunks, integers, offsets
from ersm.core.cancel import checkpoint
from ersm.model.context import Context

_ITEMS_AT_ONCE = 1 << 21
_CELLS_A_SUSPECT = 100  # verifying a suspected inclusion costs as much as filling so many cells of a bit matrix
_WITNESSES = 256


Parts = Callable[[int], BitMap]  # gives the selected resources that have a concept


def inclusions(context: Context, selected: BitMap, concepts: Array, cards: Array, sources: int, parts: Parts) -> Ragged:
    """For each of the first `sources` concepts, the positions of the others whose parts hold all of its part."""
    if not sources:
        return Ragged.from_lists([])
    shared = float(((cards / max(1, len(selected))) ** 2).sum())  # how many of the concepts two resources share
    if sources * (shared + _row_length(context) / 8) * _CELLS_A_SUSPECT > len(concepts) * len(selected):
        return _by_matrix(selected, map(parts, concepts.tolist()), cards, sources)
    return _by_witnesses(context, concepts, cards, sources, parts)


def _row_length(context: Context) -> int:
    return 1 + int(context.cards.sum()) // max(1, len(context))


def _by_witnesses(context: Context, concepts: Array, cards: Array, sources: int, parts: Parts) -> Ragged:
    """Two resources of a concept refute nearly every inclusion, and bitmaps verify the rest."""
    count, position_of = len(concepts), np.full(len(context.schema), -1)
    position_of[concepts] = np.arange(count)
    suspects = [NOTHING]

    @cache
    def part_at(position: int) -> BitMap:
        checkpoint()
        return parts(int(concepts[position]))

    for batch in chunks(sources, max(1, _ITEMS_AT_ONCE // _row_length(context))):
        batch_parts = map(part_at, range(batch.start, batch.stop))
        rows = context.rows(integers(end for part in batch_parts for end in (part.min(), part.max())))
        owners, others = batch.start + rows.owners() // 2, position_of[rows.items]
        is_possible = (others >= 0) & (others != owners) & (cards[others] >= cards[owners])
        pairs = np.sort((owners * count + others)[is_possible])
        suspects.append(pairs[1:][pairs[1:] == pairs[:-1]])
    owners, others = np.divmod(np.concatenate(suspects), count)
    holds = np.array([part_at(a) <= part_at(b) for a, b in zip(owners.tolist(), others.tolist(), strict=True)], bool)
    return Ragged.from_pairs(owners[holds], others[holds], sources)


def _by_matrix(selected: BitMap, parts: Iterable[BitMap], cards: Array, sources: int) -> Ragged:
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
    tested = max(number_of_part[:sources]) + 1
    for bits, size in zip(by_part[:tested], sizes[:tested].tolist(), strict=True):
        checkpoint()
        witnesses = np.flatnonzero(_unpacked(bits))[:_WITNESSES]
        holds = _unpacked(np.bitwise_and.reduce(by_resource[witnesses]))[: len(sizes)] & (sizes >= size)
        if size > _WITNESSES:
            suspects = np.flatnonzero(holds)
            holds[suspects] = ((by_part[suspects] & bits) == bits).all(axis=1)
        holders.append(np.flatnonzero(holds[part_numbers]))
    implied = Ragged(offsets(integers(map(len, holders))), np.concatenate(holders)).take(part_numbers[:sources])
    return implied.where(implied.items != implied.owners())


def _packed(bits: Array) -> Array:
    """The last axis as 64-bit words."""
    packed = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 64) * 8), np.uint8)
    packed[..., : -(-bits.shape[-1] // 8)] = np.packbits(bits, axis=-1)
    return packed.view(np.uint64)


def _unpacked(words: Array) -> Array:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1).view(bool)
