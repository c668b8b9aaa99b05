"""The Duquenne–Guigues basis: the fewest implications from which all that hold in the context follow."""

from collections.abc import Iterator

import numpy as np

from ersm.backends.masks import bits_of
from ersm.core import limits
from ersm.core.arrays import Array, chunks, integers
from ersm.core.errors import LimitError
from ersm.core.progress import report
from ersm.explore.space import Space
from ersm.kernels.growing import with_room
from ersm.rules.items import Items
from ersm.rules.kernels import basis as kernel
from ersm.rules.kernels.basis import BASIS, BITS, Basis
from ersm.rules.query import Query
from ersm.rules.rule import Rule, Rules

_SLICE, _INTERPRETED_SLICE = 20_000_000, 30_000
_BATCH, _ROWS_AT_ONCE = 1024, 1 << 15
_ADVICE = "Choose fewer --facets or a narrower SPACE, or leave out --basis for the strongest rules."


class Implication(Rule):
    """In words, it leaves out what goes without saying: what all resources have, and a named concept's ancestors."""

    def _worded(self, names: tuple[str, ...]) -> list[str]:
        schema = self.among.lattice.schema
        concepts = [schema.finder.exact[name] for name in names]
        unsaid = set(schema.parents.take(integers(concepts)).items.tolist()).union(
            self.among.intent if self.premise else ()
        )
        said = tuple(name for name, concept in zip(names, concepts, strict=True) if concept not in unsaid)
        return super()._worded(said or names)


class BasisRules(Rules):
    """The best supported first. A premise is a pseudo-intent, and its conclusion the rest of its closure."""

    def __init__(self, space: Space, query: Query) -> None:
        if len(space.lattice.schema) > limits.BASIS_CONCEPTS:
            raise LimitError(f"a basis is found for at most {limits.BASIS_CONCEPTS:,} concepts. {_ADVICE}")
        self._items = items = Items(space, np.ones(len(space.lattice.schema), bool))
        premises, closures = _implications(items)
        self._bitmaps = items.rows.bitmaps(np.arange(len(items)))
        self._by_name = np.argsort(items.name_ranks)
        self._premises, self._conclusions = premises, closures & ~premises
        cards, is_kept = np.zeros(len(premises), np.int64), np.ones(len(premises), bool)
        sizes = np.bitwise_count(premises).sum(axis=1)
        for batch in chunks(len(premises), _BATCH):
            report("counting the basis", batch.start / len(premises))
            cards[batch] = list(map(self._count, self._members(premises[batch])))
            is_kept[batch] = self._members(self._conclusions[batch]) @ query.conclusions[items.concepts]
        is_kept &= (cards >= query.min_size) & (sizes <= (query.depth or len(items)))
        order = np.lexsort((sizes, -cards))
        self._order, self._cards = order[is_kept[order]], cards

    def _members(self, masks: Array) -> Array:
        """For each mask, whether it has each item."""
        return bits_of(masks)[:, : len(self._items)][:, ::-1]

    def _count(self, has_item: Array) -> int:
        if not has_item.any():
            return self._items.space.card
        return self._items.rows.count(np.bitwise_and.reduce(self._bitmaps[has_item]))

    def _names(self, has_item: Array) -> tuple[str, ...]:
        return tuple([self._items.names[item] for item in self._by_name[has_item[self._by_name]].tolist()])

    def __len__(self) -> int:
        return len(self._order)

    def starting_at(self, start: int) -> Iterator[Rule]:
        space, order = self._items.space, self._order[start:]
        for batch in chunks(len(order), _BATCH):
            sides = (self._members(masks[order[batch]]) for masks in (self._premises, self._conclusions))
            for card, premise, conclusion in zip(self._cards[order[batch]].tolist(), *sides, strict=True):
                lift = space.card / self._count(conclusion) if card else None
                yield Implication(space, self._names(premise), self._names(conclusion), card, 1.0, lift, 0)


def _implications(items: Items) -> tuple[Array, Array]:
    """Each pseudo-intent and its closure, as masks. Bit 0 is the rarest item, which keeps extents small."""
    count, words = len(items), len(items) // BITS + 1
    lists, distinct_rows = items.rows.lists[0], dict[bytes, None]()  # np.unique would take ten times as long
    for batch in chunks(len(lists), _ROWS_AT_ONCE):
        report("finding the basis")
        part = lists.take(np.arange(batch.start, batch.stop))
        rows, attributes = np.zeros((len(part), words), np.int64), count - 1 - part.items.astype(np.int64)
        np.add.at(rows, (part.owners(), attributes // BITS), 1 << attributes % BITS)
        distinct_rows |= dict.fromkeys(map(bytes, rows))
    state = _first_state(np.frombuffer(bytearray().join(distinct_rows), np.int64).reshape(-1, words), count)
    registers, top = state.registers, state.intents[:1].copy()
    while not registers[kernel.IS_DONE]:
        found, watches, before = registers[[kernel.IMPLICATIONS, kernel.WATCHES, kernel.WORK]].tolist()
        report(f"finding the basis, {found:,} so far")
        if found > limits.BASIS_IMPLICATIONS or before > limits.BASIS_STEPS:
            raise LimitError(f"the basis is too large to find: it has over {found:,} implications. {_ADVICE}")
        lengths = {"premises": found + 1, "closures": found + 1, "watch_": watches + count}
        state = with_room(state, lengths)
        BASIS.run(state, _SLICE if BASIS.is_compiled else _INTERPRETED_SLICE)
        BASIS.expect(int(registers[kernel.WORK]) - before)
    premises, closures = (array[: registers[kernel.IMPLICATIONS]] for array in (state.premises, state.closures))
    if top.any():  # the search starts at what all resources share, which the empty set implies
        return np.vstack([np.zeros_like(top), premises]), np.vstack([top, closures])
    return premises, closures


def _first_state(rows: Array, count: int) -> Basis:
    words = rows.shape[1]
    depths = (
        int(np.bitwise_count(rows).sum(axis=1).max()) + 3
    )  # each step adds an attribute, and only one leaves all rows
    registers = np.zeros(kernel.REGISTERS, np.int64)
    registers[[kernel.ATTRIBUTES, kernel.WORDS]] = count, words

    def full(value: int, *shape: int) -> Array:
        return np.full(shape, value, np.int64)

    intents = full(0, depths, words)
    intents[0] = np.bitwise_and.reduce(rows)
    return Basis(
        registers=registers,
        rows=rows,
        intents=intents,
        next_attributes=full(count - 1, depths),
        last_attributes=full(-1, depths),
        blockers=np.full((depths, count + 1), -1, np.int32),
        extent_ends=full(len(rows), depths),
        extent=np.arange(len(rows)),
        closed=full(0, words),
        intent=full(0, words),
        pending=full(0, count + 1),
        premises=full(0, 0, words),
        closures=full(0, 0, words),
        first_watches=np.full(count + 1, -1, np.int32),
        watch_links=np.zeros(0, np.int32),
        watch_implications=np.zeros(0, np.int32),
        watch_signatures=full(0, 0),
    )
