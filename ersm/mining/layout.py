"""How the fields of the kernel's state lie in memory."""

from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np

from ersm.core.arrays import Array
from ersm.kernels import Field
from ersm.mining.kernel import state as k

NARROW_RANKS = 1 << 15  # with a pair's cover flag, these fit in two bytes
CACHE_LINE = 64


class Record(NamedTuple):
    """Fields that are read together are interleaved, so that they share a cache line."""

    dtype: np.dtype[np.void]
    top: int | None  # the register by which it grows

    @property
    def names(self) -> tuple[str, ...]:
        return self.dtype.names or ()

    def allocate(self, size: int) -> dict[str, Array]:
        raw = np.empty(size * self.dtype.itemsize + CACHE_LINE, np.uint8)
        records = raw[-raw.ctypes.data % CACHE_LINE :][: size * self.dtype.itemsize].view(self.dtype)
        return {name: records[name] for name in self.names}


def rank_type(ranks: int) -> str:
    return "u2" if ranks <= NARROW_RANKS else "u4"


@cache
def records(rank: str, amounts: int = 1) -> list[Record]:
    def record(top: int | None, **types: str) -> Record:
        return Record(np.dtype(list(types.items()), align=True), top)

    def apart(dtype: str, *names: str) -> list[Record]:
        return [record(None, **{name: dtype}) for name in names]

    sizes = dict.fromkeys(["intent_size", "later_end", "pair_start", "masked_start"], "u4")
    return [
        record(k.SPACE_TOP, later_mask="i8", intent_mask="i8", **sizes),
        record(k.SPACE_TOP, added_start="u4", tree_parent="u4"),
        record(k.SPACE_TOP, card="u4"),
        record(k.SPACE_TOP, unreached="i4", predecessor_count="u4"),
        record(k.SPACE_TOP, amounts=f"({amounts},)f8"),
        record(k.ADDED_TOP, added=rank),
        record(k.PAIR_TOP, pair_rank=rank),
        record(k.PAIR_TOP, pair_space="u4"),
        record(k.LATER_TOP, later_space="u4"),
        record(k.PENDING_TOP, **{name: "u4" for name in k.State._fields if name.startswith("pending_")}),
        record(k.LINK_TOP, link_rank="u4", link_space="u4", link_next="u4"),
        record(k.ROW_TOP, row_key="i8", row_card="i8"),
        record(k.ROW_TOP, row_amounts=f"({amounts},)f8"),
        record(k.ITEM_TOP, items=rank),
        record(k.OCCURRENCE_TOP, occurrences="u4"),
        record(k.WORD_TOP, words="u8"),
        record(k.BIT_TOP, bit_amounts="f8"),
        *apart("i8", "registers", "room", "frames", "mask_of_rank", "tally", "class_start", "next_item"),
        *apart("u4", "slot", "held", "touched", "marks", "rank_of_bit", "bit_tally"),
        *apart("u4", "row_classes", "new_number", "next_predecessor", "predecessors"),
        *apart(rank, "class_ranks"),
    ]


@cache
def fields(rank: str) -> tuple[Field, ...]:
    """Where each array of a `State` lies, for the compiler."""
    found = []
    for position, name in enumerate(k.State._fields):
        member = name.removeprefix("scout_")
        record = next(record for record in records(rank) if member in record.names)
        dtype, offset = cast(Any, record.dtype.fields)[member]
        base, offset = (k.State._fields.index(record.names[0]), offset) if member == name else (position, 0)
        found.append(
            Field(name, dtype.base.name, base, offset // dtype.itemsize, record.dtype.itemsize // dtype.itemsize)
        )
    return tuple(found)
