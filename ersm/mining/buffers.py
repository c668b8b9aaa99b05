"""One search's buffers: sets them up from the rows, and grows them."""

from __future__ import annotations

import numpy as np

from ersm.core.arrays import MASK_BITS, Array
from ersm.mining import layout
from ersm.mining.kernel import state as k
from ersm.mining.kernel.bitmaps import words_for
from ersm.mining.kernel.state import State
from ersm.mining.rows import RootRows

# A small search stays off huge pages, which are slow to clear. Past that, pages that are never written cost nothing,
# so a generous step saves copying.
GENEROUS_SIZES = {k.SPACE_TOP: 1 << 21, k.PAIR_TOP: 1 << 24, k.LATER_TOP: 1 << 22, k.ADDED_TOP: 1 << 22}
_FEW_WORDS = 1 << 14
_FIRST_SHARE = 128
_NOT_SCOUTED = 1 << 62


class Buffers:
    def __init__(self, rows: RootRows, min_card: int, scout_depth: int = 0, stride: int = 1) -> None:
        ranks, items = len(rows.concepts_of_rank), len(rows.ranks.items)
        amounts, words = rows.amounts.shape[1], words_for(rows.resources)
        most_words = min(ranks * words, max(items, _FEW_WORDS))
        self._records = [
            record for record in layout.records(layout.rank_type(ranks), max(1, amounts)) if record.top is not None
        ]
        self._bytes = np.zeros(k.TOPS, np.int64)
        self._reserves = np.full(k.TOPS, ranks + 2)
        self._reserves[[k.ROW_TOP, k.ITEM_TOP, k.OCCURRENCE_TOP, k.SPACE_TOP]] = (
            len(rows.ranks) + 1,
            items + 1,
            items,
            2,
        )
        self._reserves[[k.WORD_TOP, k.BIT_TOP]] = most_words + 1, 64 * words * amounts + 1
        sizes = np.array(
            [GENEROUS_SIZES.get(top, 0) // _FIRST_SHARE + 4 * self._reserves[top] for top in range(k.TOPS)]
        )
        sizes[k.WORD_TOP] += words
        growing: dict[str, Array] = {}
        for record in self._records:
            growing |= record.allocate(int(sizes[record.top]))
            self._bytes[record.top] += record.dtype.itemsize

        first_masked = max(1, ranks - MASK_BITS)
        self.state = s = State(
            registers=np.zeros(k.REGISTERS, np.int64),
            room=sizes - self._reserves,
            frames=np.zeros((int(rows.ranks.lengths().max()) + 2, k.FRAME_FIELDS), np.int64),
            mask_of_rank=np.append(np.zeros(first_masked, np.int64), 1 << np.arange(ranks - first_masked)),
            slot=np.zeros(ranks, np.uint32),
            held=np.zeros(ranks, np.uint32),
            tally=np.zeros(ranks, np.int64),
            touched=np.zeros(ranks + 1, np.uint32),
            marks=np.zeros(ranks // 32 + 1, np.uint32),
            rank_of_bit=np.zeros(MASK_BITS, np.uint32),
            bit_tally=np.zeros(MASK_BITS, np.uint32),
            **growing,
        )
        s.registers[[k.PHASE, k.MIN_CARD, k.AMOUNTS]] = k.SEARCH, min_card, amounts
        s.registers[[k.SCOUT_DEPTH, k.STRIDE, k.SCOUTED]] = scout_depth, stride, _NOT_SCOUTED
        s.registers[[k.MOST_WORDS, k.WORD_TOP]] = most_words, words
        s.words[:words] = 0
        s.registers[[k.FIRST_MASKED, k.RANKS]] = first_masked, ranks
        self._stack_root(rows)

    def _stack_root(self, rows: RootRows) -> None:
        s, row_count, items = self.state, len(rows.ranks), len(rows.ranks.items)
        s.items[:items] = rows.ranks.items
        s.row_key[:row_count] = rows.ranks.starts[:-1]
        s.row_card[:row_count] = rows.cards
        s.row_amounts[:row_count, : rows.amounts.shape[1]] = rows.amounts
        s.occurrences[:row_count] = np.arange(row_count)
        for field in (s.pair_rank, s.pair_start, s.added_start, s.intent_size, s.intent_mask):
            field[0] = 0
        s.pending_card[k.ROOT_PAIR] = rows.resources
        s.pending_from[k.ROOT_PAIR], s.pending_to[k.ROOT_PAIR] = 0, row_count
        s.registers[[k.ROW_TOP, k.OCCURRENCE_TOP]] = row_count
        s.registers[[k.PENDING_TOP, k.ITEM_TOP]] = k.ROOT_PAIR + 1, items

    @property
    def bytes_used(self) -> int:
        return int(self.state.registers[: k.TOPS] @ self._bytes)

    @property
    def full(self) -> list[int]:
        """The tops that leave no room for a step."""
        return [int(top) for top in np.flatnonzero(self.state.registers[: k.TOPS] > self.state.room)]

    def grow(self) -> None:
        for top in self.full:
            used = int(self.state.registers[top]) + 1
            size = max(GENEROUS_SIZES.get(top, 0), 2 * (used + int(self._reserves[top])))
            for fields in (record.allocate(size) for record in self._records if record.top == top):
                for name, field in fields.items():
                    field[:used] = getattr(self.state, name)[:used]
                self.state = self.state._replace(**fields)
            self.state.room[top] = size - self._reserves[top]

    def follow(self, scout: Buffers) -> None:
        """From here on, replays what a scout that has stopped finished."""
        names = [name for name in State._fields if name.startswith("scout_")]
        self.state = self.state._replace(**{name: getattr(scout.state, name.removeprefix("scout_")) for name in names})
        self.state.registers[k.SCOUTED] = scout.state.registers[k.SCOUTED]
