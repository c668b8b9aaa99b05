"""The strongest rules as a person wants to read them: each story once, and what is mere bookkeeping set apart."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array, chunks, distinct
from ersm.core.progress import report
from ersm.core.text import counted
from ersm.explore.columns import ColumnConcepts
from ersm.rules.items import Items
from ersm.rules.table import RuleTable

_SAME_ROWS = 0.75  # the Jaccard similarity from which two rules tell one story
_SAME_REASON = 0.6  # of a rule's resources, that an earlier rule with its conclusion must hold to make it old news
# Of the resources, how many the rules from one column to another must cover. Two ranges seldom line up, so less.
_FAMILY_SHARE, _NUMBERS_FAMILY_SHARE = 0.7, 0.4
_SURE = 0.9
_MOST_OF_A_SHAPE = 3
_BATCH = 512
_NAMED = 4
_NOTED_SYNONYMS = 3


class _Picked(NamedTuple):
    conclusion: int
    card: int
    is_sure: bool
    rows: Array


class Folding:
    """Picks rules from tables that come strongest first. It leaves out a rule when

    - nearly the same resources follow a rule that was picked, or most follow a sure one with its conclusion;
    - three picked rules lead to its conclusion from other values of the same columns;
    - it only narrows a range of its own premise;
    - it has two columns that mostly repeat each other, as an hour and a time do; or
    - it uses a second name for the very same resources.

    The last two are found among the `leading` rules, and `notes` says them once.
    """

    def __init__(self, items: Items, leading: RuleTable) -> None:
        self._items = items
        self._is_single_valued = ColumnConcepts(items.space.lattice).is_single_valued
        self._picked: list[_Picked] = []
        self._shapes: Counter[tuple[frozenset[str | None], int]] = Counter()
        concepts = [items.schema.concepts[concept] for concept in items.concepts.tolist()]
        self._columns = [concept.column for concept in concepts]
        singles = leading.where(leading.node_parents[leading.premises] == 0)
        premises = singles.node_items[singles.premises]
        self._ancestors = items.schema.with_ancestors(items.as_labels()).mapped(items.item_of)
        families = self._column_families(premises, singles)
        self._family_of = {column: at for at, family in enumerate(families) for column in family}
        synonyms = self._synonyms(premises, singles)
        self._second_names = {item for group in synonyms for item in group[1:]}
        self.notes = [f"These columns go closely together: {', '.join(family)}" for family in families]
        synonyms = [group for group in synonyms if not self._mixes_a_family(group[:2])]
        for group in synonyms[:_NOTED_SYNONYMS]:
            names = [items.names[item] for item in group]
            shown = ", ".join(names if len(names) <= _NAMED else [*names[:2], f"and {len(names) - 2} more"])
            self.notes.append(f"These mean the same {counted(int(items.cards[group[0]]), 'row')}: {shown}")
        if len(synonyms) > _NOTED_SYNONYMS:
            self.notes.append(f"Names mean the same rows in {counted(len(synonyms) - _NOTED_SYNONYMS, 'more case')}")

    def _column_families(self, premises: Array, singles: RuleTable) -> list[list[str]]:
        """Groups of columns in which rules on one value tell most resources' value in another column."""
        covering: dict[tuple[str, str], dict[int, int]] = defaultdict(dict)
        for premise, conclusion, card in zip(
            *(a.tolist() for a in (premises, singles.conclusions, singles.cards)), strict=True
        ):
            one, other = self._columns[premise], self._columns[conclusion]
            if one and other and one != other:
                covering[one, other][premise] = max(card, covering[one, other].get(premise, 0))
        families: list[set[str]] = []
        kinds = self._items.space.lattice.counts.columns
        for pair, cards in covering.items():
            highest = (item for item in cards if len(cards.keys() & set(self._ancestors[item].tolist())) == 1)
            share = _NUMBERS_FAMILY_SHARE if all(kinds.get(column) == "number" for column in pair) else _FAMILY_SHARE
            is_covered = sum(cards[item] for item in highest) >= share * self._items.space.card
            if is_covered and all(map(self._is_single_valued, pair)):
                joined = set(pair).union(*(family for family in families if not family.isdisjoint(pair)))
                families = [*(family for family in families if family.isdisjoint(pair)), joined]
        return [[column for column in kinds if column in family] for family in families]

    def _synonyms(self, premises: Array, singles: RuleTable) -> list[list[int]]:
        """Groups of items with the same resources, the shortest name first."""
        cards, names = self._items.cards, self._items.names
        is_mutual = (singles.cards == cards[premises]) & (singles.cards == cards[singles.conclusions])
        groups: dict[int, set[int]] = defaultdict(set)
        for one, other in zip(premises[is_mutual].tolist(), singles.conclusions[is_mutual].tolist(), strict=True):
            groups[one] |= {one, other}
        whole = (group for item, group in groups.items() if item == min(group))
        return [sorted(group, key=lambda item: (len(names[item]), item)) for group in whole]

    def _mixes_a_family(self, items: list[int]) -> bool:
        families = [self._family_of[column] for item in items if (column := self._columns[item]) in self._family_of]
        return len(set(families)) < len(families)

    def _is_bookkeeping(self, premise: list[int], conclusion: int) -> bool:
        return (
            self._mixes_a_family([*premise, conclusion])
            or not self._second_names.isdisjoint([*premise, conclusion])
            or not set(premise).isdisjoint(self._ancestors[conclusion].tolist())
        )

    def picks(self, table: RuleTable) -> Iterator[int]:
        """The positions in the table of the rules to show."""
        for batch in chunks(len(table), _BATCH):
            report("choosing rules")
            part = table.where(batch)
            rules = enumerate(zip(part.premise_items(part.premises).tolist(), part.conclusions.tolist(), strict=True))
            telling = {at: [*premise, last] for at, (premise, last) in rules if not self._is_bookkeeping(premise, last)}
            used = distinct(np.array([item for rule in telling.values() for item in rule], np.int64))
            bitmaps = self._items.rows.bitmaps(used)
            for at, rule in telling.items():
                card, rows = int(part.cards[at]), np.bitwise_and.reduce(bitmaps[used.searchsorted(rule)])
                new = _Picked(rule[-1], card, card >= _SURE * part.node_sizes[part.premises[at]], rows)
                if not self._is_tiresome(rule) and not any(self._repeats(new, old) for old in self._picked):
                    self._picked.append(new)
                    self._shapes[self._shape(rule)] += 1
                    yield batch.start + at

    def _shape(self, rule: list[int]) -> tuple[frozenset[str | None], int]:
        """The columns of its premise, and its conclusion."""
        return frozenset(self._columns[item] for item in rule[:-1]), rule[-1]

    def _is_tiresome(self, rule: list[int]) -> bool:
        shape = self._shape(rule)
        return self._shapes[shape] >= _MOST_OF_A_SHAPE and all(c and self._is_single_valued(c) for c in shape[0])

    def _repeats(self, new: _Picked, old: _Picked) -> bool:
        if new.conclusion == old.conclusion and old.is_sure:
            return self._items.rows.count(new.rows & old.rows) >= _SAME_REASON * new.card
        if min(new.card, old.card) < _SAME_ROWS * max(new.card, old.card):
            return False
        shared = self._items.rows.count(new.rows & old.rows)
        return shared >= _SAME_ROWS * (new.card + old.card - shared)
