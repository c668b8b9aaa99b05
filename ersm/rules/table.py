"""Many rules in flat arrays."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ersm.core.arrays import NOTHING, Array, Ragged, chunks, grouped
from ersm.core.cancel import checkpoint
from ersm.core.results import as_frame
from ersm.rules.items import Items
from ersm.rules.rule import Rule, Rules

_BATCH = 4096


@dataclass(frozen=True, eq=False)
class RuleTable:
    """Premises are the nodes of a tree. Node 0 is the empty one; any other adds one item to an earlier node."""

    items: Items
    node_parents: Array
    node_items: Array
    node_sizes: Array
    # By rule
    premises: Array
    conclusions: Array
    cards: Array
    evidence: Array | None = None

    @classmethod
    def empty(cls, items: Items) -> RuleTable:
        return cls(items, *[np.zeros(1, np.int64)] * 3, *[NOTHING] * 4)

    def __len__(self) -> int:
        return len(self.cards)

    @property
    def exceptions(self) -> Array:
        return (self.node_sizes[self.premises] - self.cards).astype(np.int64)

    def where(self, keep: Array | slice) -> RuleTable:
        """The rules that a mask, a slice or positions pick."""
        evidence = None if self.evidence is None else self.evidence[keep]
        return replace(
            self,
            premises=self.premises[keep],
            conclusions=self.conclusions[keep],
            cards=self.cards[keep],
            evidence=evidence,
        )

    def ordered(self) -> RuleTable:
        """By falling evidence; then short premises first, and common concepts first."""
        lengths, nodes = np.zeros(len(self.node_parents), np.int64), np.arange(len(self.node_parents))
        while nodes.any():
            lengths += nodes > 0
            nodes = self.node_parents[nodes]
        ranks, ranked = np.zeros(len(lengths), np.int64), 0
        for _, level in grouped(lengths):
            checkpoint()
            keys = ranks[self.node_parents[level]] * len(self.items) + self.node_items[level]
            ranks[level[np.argsort(keys)]] = np.arange(ranked, ranked + len(level))
            ranked += len(level)
        order = np.argsort(ranks[self.premises] * len(self.items) + self.conclusions)
        if self.evidence is not None:
            order = order[np.argsort(-self.evidence[order], kind="stable")]
        return self.where(order)

    def premise_items(self, nodes: Array) -> Ragged:
        """The items of each node, in the order of their names."""
        count, rows = len(nodes), np.arange(len(nodes))
        all_rows, all_items = [NOTHING], [NOTHING]
        while len(nodes):
            all_rows.append(rows)
            all_items.append(self.node_items[nodes])
            nodes = self.node_parents[nodes]
            rows, nodes = rows[nodes > 0], nodes[nodes > 0]
        ranks = self.items.name_ranks
        by_name = Ragged.from_pairs(np.concatenate(all_rows), ranks[np.concatenate(all_items)], count)
        return by_name.mapped(np.argsort(ranks))

    @cached_property
    def numbers(self) -> dict[str, Array]:
        confidence = self.cards / self.node_sizes[self.premises]
        lift = confidence * self.items.space.card / self.items.cards[self.conclusions]
        cards = self.cards.astype(np.int64)
        return {"card": cards, "confidence": confidence, "lift": lift, "exceptions": self.exceptions}

    def rules(self) -> Iterator[Rule]:
        """Each rule, made only as it is read."""
        names, space = self.items.names, self.items.space
        for batch in chunks(len(self), _BATCH):
            checkpoint()
            part = self.where(batch)
            nodes, node_of = np.unique(part.premises, return_inverse=True)
            premises = [tuple([names[item] for item in row]) for row in self.premise_items(nodes).tolist()]
            columns = (node_of, part.conclusions, *part.numbers.values())
            for node, conclusion, *numbers in zip(*(column.tolist() for column in columns), strict=True):
                yield Rule(space, premises[node], (names[conclusion],), *numbers)

    def arrow(self) -> Any:
        """The rules as an Arrow table, made without an object for each."""
        import pyarrow as pa
        import pyarrow.compute as pc

        names = pa.array(self.items.names, pa.large_string())
        is_used = np.zeros(len(self.node_parents), bool)
        is_used[self.premises] = True
        premises = self.premise_items(np.flatnonzero(is_used))
        lists = pa.LargeListArray.from_arrays(premises.starts.astype(np.int64), names.take(premises.items))
        texts = pc.binary_join(lists, pa.scalar(", ", pa.large_string())).take((np.cumsum(is_used) - 1)[self.premises])
        return pa.table({"if": texts, "then": names.take(self.conclusions), **self.numbers})


class TableRules(Rules):
    """Rules that can be had as one table, which spares an object for each."""

    @abstractmethod
    def table(self) -> RuleTable:
        """All of them, in order."""

    def frame(self, kind: str = "pandas") -> Any:
        return as_frame(self.table().arrow(), kind)
