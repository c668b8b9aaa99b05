"""How the fields of the kernel's state lie in memory."""

from functools import cache
from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array
from ersm.mining.kernel import state as k

NARROW_RANKS = 1 << 15  # with a pair's cover flag, these fit in two bytes
CACHE_LINE = 64


class Table(NamedTuple):
    """Fields that are read together are interleaved, so that they share a cache line."""

    record: np.dtype[np.void]
    top: int | None  # the register by which it grows

    @property
    def names(self) -> tuple[str, ...]:
        return self.record.names or ()

    def allocate(self, size: int) -> dict[str, Array]:
        raw = np.empty(size * self.record.itemsize + CACHE_LINE, np.uint8)
        records = raw[-raw.ctypes.data % CACHE_LINE :][: size * self.record.itemsize].view(self.record)
        return {name: records[name] for name in self.names}


def rank_type(ranks: int) -> str:
    return "u2" if ranks <= NARROW_RANKS else "u4"


@cache
def tables(rank: str) -> list[Table]:
    def table(top: int | None, **types: str) -> Table:
        return Table(np.dtype(list(types.items()), align=True), top)

    def apart(dtype: str, *names: str) -> list[Table]:
        return [table(None, **{name: dtype}) for name in names]

    sizes = dict.fromkeys(["card", "intent_size", "pair_start", "masked_start"], "u4")
    return [
        table(k.SPACE_TOP, pair_mask="i8", intent_mask="i8", **sizes),
        table(k.SPACE_TOP, added_start="u4", tree_parent="u4"),
        table(k.SPACE_TOP, unreached="u4", predecessor_count="u4"),
        table(k.SPACE_TOP, weight="f8"),
        table(k.ADDED_TOP, added=rank),
        table(k.PAIR_TOP, pair_rank=rank),
        table(k.PAIR_TOP, pair_space="u4"),
        table(k.PENDING_TOP, **{name: "u4" for name in k.State._fields if name.startswith("pending_")}),
        table(k.LINK_TOP, link_rank="u4", link_space="u4", link_next="u4"),
        table(k.ROW_TOP, row_key="i8", row_card="i8"),
        table(k.ROW_TOP, row_weight="f8"),
        table(k.ITEM_TOP, items=rank),
        table(k.OCCURRENCE_TOP, occurrences="u4"),
        *apart("i8", "registers", "room", "frames", "mask_of_rank", "tally", "class_start", "next_item"),
        *apart("u4", "slot", "held", "touched", "marks", "rank_of_bit", "bit_tally"),
        *apart("u4", "row_classes", "new_number", "next_predecessor", "predecessors"),
        *apart(rank, "class_ranks"),
    ]
