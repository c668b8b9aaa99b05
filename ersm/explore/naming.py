"""Which of a space's concepts are worth naming."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property

import numpy as np

from ersm.backends.protocols import Counts, Label, Tally
from ersm.core.arrays import Array
from ersm.model.scope import Has, any_of

NEARLY_ALL = 0.95


class Naming:
    """A concept is trivial if it only heads others, as a bare column does, or if nearly every resource has it."""

    def __init__(self, counts: Counts, tally: Callable[[Label], Tally]) -> None:
        self._counts, self._schema, self._tally = counts, counts.schema, tally
        self._parents = cache(lambda concept: counts.schema.parents[concept].tolist())

    @cached_property
    def is_heading(self) -> Array:
        """Which concepts only head others: a bare column, and in a column of lists a prefix such as `role::`."""
        schema, cards = self._schema, self._tally(()).cards
        is_heading = schema.is_bare.copy()
        for column in np.flatnonzero(schema.is_bare).tolist():
            values = schema.children[column]
            if cards[values].sum() > cards[column]:
                below = schema.children.take(values)
                is_heading[values] = below.mapped(cards).sums() >= np.maximum(1, cards[values])
        return is_heading

    @cached_property
    def is_trivial(self) -> Array:
        everything = self._tally(())
        return self.is_heading | (everything.cards > NEARLY_ALL * everything.card)

    def is_range(self, concept: int) -> bool:
        """Whether it is a span of numbers or of time, whose limits nobody chose for their meaning."""
        column, value = self._schema.concepts[concept]
        order = self._counts.columns.get(column or "", "text")
        return order == "date" or (order == "number" and ".." in value)

    def name(self, concept: int) -> str:
        name = self._schema.names[concept]
        return f"has {name}" if self._schema.is_bare[concept] else name

    def lowest(self, concepts: Iterable[int]) -> list[int]:
        """Those that are the parent of no other. Enough for an intent, or the difference of two."""
        among = set(concepts)
        return sorted(among.difference(*map(self._parents, among)))

    def telling(self, concepts: Iterable[int]) -> list[int]:
        """The lowest that are not trivial."""
        return [concept for concept in self.lowest(concepts) if not self.is_trivial[concept]]

    def sufficient(self, intent: Label, card: int, known: Iterable[int] = (), asked: Label | None = None) -> list[int]:
        """What selects exactly this space, beyond the `known` concepts of its intent.

        That is its telling concepts, and then any trivial ones without which they would select more. `asked`, if
        given, are concepts that are known to select it, which can spare a count.
        """
        everything, known = self._tally(()), set(known)
        lowest = [c for c in self.lowest(set(intent) - known) if everything.cards[c] < everything.card]
        chosen = [concept for concept in lowest if not self.is_trivial[concept]]
        spare = [concept for concept in lowest if self.is_trivial[concept]]
        if not spare or any(everything.cards[concept] == card for concept in chosen):
            return chosen
        if asked is not None and not self.is_trivial[list(asked)].any():
            return chosen
        if self._counts.is_live:
            return chosen + spare  # finding out would cost a query for every name
        while spare:
            label = tuple(sorted({*self.lowest(known), *chosen}))
            tests = [any_of([Has(concept)]) for concept in (*label[:1], *spare)]
            cards = self._counts.cards(label, tests)
            if label and cards.pop(0) == card:
                break
            chosen.append(spare.pop(cards.index(min(cards))))
        return chosen
