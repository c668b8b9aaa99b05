"""Spaces in words, for the command line and the browser alike."""

from collections.abc import Iterable
from functools import cache, cached_property

from ersm.backends.protocols import Label
from ersm.explore.space import Owner, Space
from ersm.model.names import Concept

ANY = "any"


class Wording:
    def __init__(self, lattice: Owner) -> None:
        self._lattice, self._schema = lattice, lattice.schema
        self._parents = cache(lambda concept: lattice.schema.parents[concept].tolist())

    @cached_property
    def column_concepts(self) -> set[int]:
        exact, columns = self._schema.finder.exact, {concept.column for concept in self._schema.concepts}
        return {exact[name] for column in columns if column and (name := Concept(None, column).name) in exact}

    @cached_property
    def _always_constant(self) -> set[str]:
        return set(self._lattice.counts.constants(()))

    def concept(self, concept: int) -> str:
        name = self._schema.names[concept]
        return f"has {name}" if concept in self.column_concepts else name

    def most_telling(self, concepts: Iterable[int]) -> list[int]:
        """Values before bare columns, which say less."""
        return sorted(concepts, key=lambda concept: (concept in self.column_concepts, concept))

    def concepts(self, concepts: Iterable[int]) -> list[str]:
        return [self.concept(concept) for concept in self.most_telling(concepts)]

    def lowest(self, concepts: Iterable[int]) -> list[int]:
        """For a difference of two intents, which lacks no concept between two of its own."""
        own = set(concepts)
        return sorted(own.difference(*(self._parents(concept) for concept in own)))

    def view(self, space: Space) -> str:
        """The closed view, less what holds for the whole data set."""
        own = self.concepts(self.lowest(set(space.intent).difference(self._lattice.root.intent)))
        return ", ".join([*(clause.text for clause in space.lattice.scope), *own]) or ANY

    def difference(self, here: Space, other: Space) -> str:
        gained, lost = set(other.intent).difference(here.intent), set(here.intent).difference(other.intent)
        sides = [(sign, self.concepts(self.lowest(side))) for sign, side in (("+", gained), ("−", lost)) if side]
        return "  ".join(f"{sign} {', '.join(names)}" for sign, names in sides) or "here"

    def also_true(self, space: Space, asked: Label) -> list[str]:
        """What the closed view adds to a query, and each constant column by its exact value."""
        if not space.card:
            return []
        known = {*self._lattice.root.intent, *self._schema.above(asked)}
        constants = {
            column: Concept(column, value).name
            for column, value in space.lattice.counts.constants(space.label).items()
            if column not in self._always_constant and not self._is_told_by_concepts(column, value)
        }
        added = self.lowest(set(space.intent) - known)
        return [
            *constants.values(),
            *self.concepts(c for c in added if self._schema.concepts[c].column not in constants),
        ]

    def _is_told_by_concepts(self, column: str, value: str) -> bool:
        """As a value, a list or a mark is; a range or a day leaves the exact value untold."""
        exact = self._schema.finder.exact
        if (top := exact.get(Concept(None, column).name)) is None:
            return False
        is_text = self._lattice.counts.columns[column] == "text"
        return is_text or top not in self.column_concepts or Concept(column, value).name in exact
