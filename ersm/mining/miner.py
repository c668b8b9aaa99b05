"""Drives the kernel: gives it buffers, grows them, and turns the finished state into a lattice."""

from collections.abc import Iterator

import numpy as np

from ersm.core.arrays import MASK_BITS, Array, Ragged, offsets
from ersm.core.cancel import checkpoint
from ersm.mining.compiled import Runner
from ersm.mining.kernel import state as k
from ersm.mining.kernel.state import State
from ersm.mining.rows import RootRows
from ersm.model.mined import Mined

_BUFFERS = {
    k.PENDING_TOP: [name for name in State._fields if name.startswith("pending_")],
    k.LINK_TOP: ["link_rank", "link_space", "link_next"],
    k.ROW_TOP: ["row_key", "row_card", "row_weight"],
    k.ITEM_TOP: ["items"],
    k.OCCURRENCE_TOP: ["occurrences"],
    k.SPACE_TOP: [
        *("card", "weight", "intent_size", "tree_parent"),
        *("predecessor_count", "leads", "pair_start", "added_start"),
    ],
    k.PAIR_TOP: ["pair_rank", "pair_space"],
    k.ADDED_TOP: ["added"],
}
_TYPES = {"row_key": np.int64, "row_weight": np.float64, "weight": np.float64}

# Pages that are never written cost nothing, and a generous start saves copying.
FIRST_SIZES = {k.SPACE_TOP: 1 << 21, k.PAIR_TOP: 1 << 24, k.ADDED_TOP: 1 << 22}
MOST_PAIRS = (1 << 32) - (1 << 26)  # positions are 32-bit


class Miner:
    def __init__(self, rows: RootRows, min_card: int, runner: Runner) -> None:
        self._rows = rows
        self._runner = runner
        self._first_min_card = min_card
        ranks, row_count, items = len(rows.concept_of_rank), len(rows.ranks), len(rows.ranks.items)
        runner.expect(items)

        self._reserves = np.full(k.TOPS, ranks + 2)
        self._reserves[[k.ROW_TOP, k.ITEM_TOP, k.OCCURRENCE_TOP, k.SPACE_TOP]] = row_count + 1, items + 1, items, 2
        sizes = np.array([FIRST_SIZES.get(top, 0) + 4 * self._reserves[top] for top in range(k.TOPS)])
        buffers = {
            name: np.empty(sizes[top], _TYPES.get(name, np.uint32)) for top, names in _BUFFERS.items() for name in names
        }
        self.state = s = State(
            registers=np.zeros(k.REGISTERS, np.int64),
            room=sizes - self._reserves,
            frames=np.zeros((int(rows.ranks.lengths().max()) + 2, k.FRAME_FIELDS), np.int64),
            slot=np.zeros(ranks, np.uint32),
            held=np.zeros(ranks, np.uint8),
            tally=np.zeros(ranks, np.int64),
            touched=np.zeros(ranks + 1, np.uint32),
            marks=np.zeros(ranks // 32 + 1, np.uint32),
            rank_of_bit=np.zeros(MASK_BITS, np.uint32),
            bit_tally=np.zeros(MASK_BITS, np.uint32),
            predecessors=np.empty(0, np.uint32),
            **buffers,
        )
        s.items[:items] = rows.ranks.items
        s.row_key[:row_count] = rows.ranks.starts[:-1]
        s.row_card[:row_count] = rows.cards
        if rows.weights is not None:
            s.row_weight[:row_count] = rows.weights
        s.occurrences[:row_count] = np.arange(row_count)
        s.pair_rank[0] = s.pair_start[0] = s.added_start[0] = s.intent_size[0] = 0
        s.pending_card[k.ROOT_PAIR], s.pending_link_count[k.ROOT_PAIR] = rows.resources, 0
        s.pending_from[k.ROOT_PAIR], s.pending_to[k.ROOT_PAIR] = 0, row_count
        s.registers[[k.PENDING_TOP, k.ROW_TOP, k.ITEM_TOP, k.OCCURRENCE_TOP]] = (
            k.ROOT_PAIR + 1,
            row_count,
            items,
            row_count,
        )
        s.registers[[k.MIN_CARD, k.WEIGHTED]] = min_card, rows.weights is not None

    @property
    def min_card(self) -> int:
        return int(self.state.registers[k.MIN_CARD])

    def raise_min_card(self, min_card: int) -> None:
        """Safe between steps: finished pair lists stay complete for every higher threshold."""
        self.state.registers[k.MIN_CARD] = min_card

    @property
    def cards(self) -> Array:
        return self.state.card[: self.state.registers[k.SPACE_TOP]]

    @property
    def pair_cards(self) -> Array:
        """The card that each pair leads to; the root's card for a pair that is still open."""
        return self.state.card[self.state.pair_space[: self.pair_count]]

    @property
    def pair_count(self) -> int:
        return int(self.state.registers[k.PAIR_TOP])

    @property
    def bytes_needed(self) -> int:
        """What the buffers hold now, and the predecessor lists to come."""
        used = sum(
            int(self.state.registers[top]) * getattr(self.state, name).itemsize
            for top, names in _BUFFERS.items()
            for name in names
        )
        return used + 4 * self.pair_count

    @property
    def fraction_done(self) -> float:
        """By the root's pairs, which is rough: their subtrees differ in size."""
        return int(self.state.frames[1, k.CURSOR]) / max(1, len(self._rows.concept_of_rank) - 1)

    def search(self, work: int) -> Iterator[None]:
        """Yields after every slice of work."""
        self.state.registers[k.PHASE] = k.SEARCH
        while self.state.registers[k.PHASE] != k.DONE:
            checkpoint()
            for top in np.flatnonzero(self.state.registers[: k.TOPS] > self.state.room).tolist():
                self._grow(top)
            self._runner.advance(self.state, work)
            yield

    def _grow(self, top: int) -> None:
        used = int(self.state.registers[top]) + 1
        size = 2 * (used + int(self._reserves[top]))
        for name in _BUFFERS[top]:
            old = getattr(self.state, name)
            new = np.empty(size, old.dtype)
            new[:used] = old[:used]
            self.state = self.state._replace(**{name: new})
        self.state.room[top] = size - self._reserves[top]

    def _run(self, phase: int) -> None:
        self.state.registers[k.PHASE] = phase
        while self.state.registers[k.PHASE] != k.DONE:
            checkpoint()
            self._runner.advance(self.state)

    def _prune(self) -> None:
        s, spaces = self.state, len(self.cards)
        is_kept = self.cards >= self.min_card
        is_kept[0] = True
        kept = np.flatnonzero(is_kept)
        s.leads[:spaces] = (np.cumsum(is_kept) - 1) * is_kept
        self._runner.expect(self.pair_count // 4)
        self._run(k.PRUNE)
        added = Ragged(s.added_start, s.added).take(kept)
        s.added_start[: len(kept) + 1], s.added[: len(added.items)] = added.starts, added.items
        s.tree_parent[: len(kept)] = s.leads[s.tree_parent[kept]]
        for by_space in (s.card, s.weight, s.intent_size, s.predecessor_count):
            by_space[: len(kept)] = by_space[kept]
        s.registers[[k.SPACE_TOP, k.ADDED_TOP]] = len(kept), len(added.items)

    def finish(self) -> Mined:
        if self.min_card > self._first_min_card:
            self._prune()
        spaces, pairs = len(self.cards), self.pair_count
        starts = offsets(self.state.predecessor_count[:spaces]).astype(np.uint32)
        self.state = s = self.state._replace(predecessors=np.empty(starts[-1], np.uint32))
        s.predecessor_count[:spaces] = starts[:-1]
        self._run(k.TRANSPOSE)
        return Mined(
            min_card=self.min_card,
            concept_of_rank=self._rows.concept_of_rank,
            root_intent=self._rows.root_intent,
            cards=s.card[:spaces],
            weights=None if self._rows.weights is None else s.weight[:spaces],
            intent_sizes=s.intent_size[:spaces],
            tree_parents=s.tree_parent[:spaces],
            added=Ragged(s.added_start[: spaces + 1], s.added[: s.registers[k.ADDED_TOP]]),
            pairs=Ragged(s.pair_start[: spaces + 1], s.pair_rank[:pairs]),
            pair_spaces=s.pair_space[:pairs],
            predecessors=Ragged(starts, s.predecessors),
        )
