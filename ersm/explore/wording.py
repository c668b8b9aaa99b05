"""Spaces in plain words, for the command line and the browser alike."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ersm.backends.protocols import Label
from ersm.core.exact import as_float
from ersm.explore.identity import Identity
from ersm.explore.naming import NEARLY_ALL
from ersm.explore.space import Owner, Space
from ersm.explore.steps import Wider
from ersm.model.names import Concept
from ersm.model.scope import Between, Scope

ANY = "any"  # the view that has no concept
ALL_ROWS = "all rows"
_TELLING_RANGE = 0.5  # that a step stays within a range which holds more than this is no news


class StepWords(NamedTuple):
    concepts: list[int]  # each of which alone takes the step
    along: list[int]  # what comes along with it


class Wording:
    def __init__(self, lattice: Owner) -> None:
        self._lattice, self._schema, self._naming = lattice, lattice.schema, lattice.naming
        self.concept, self.lowest = self._naming.name, self._naming.lowest
        self.step = lru_cache(1)(self._step)  # a row asks for it several times

    @cached_property
    def column_concepts(self) -> set[int]:
        return set(np.flatnonzero(self._schema.is_bare).tolist())

    @cached_property
    def _always_constant(self) -> dict[str, str]:
        return self._lattice.counts.constants(())

    @cached_property
    def identity(self) -> Identity:
        return Identity(self._lattice)

    def short(self, concept: int) -> str:
        """A value without its column, where it is a word that names nothing else."""
        value = self._schema.concepts[concept].value
        is_word = len(value) > 1 and value[0].isalpha() and value.casefold() not in ("yes", "no", "true", "false")
        is_value = self._schema.concepts[concept].column is not None
        return value if is_value and is_word and self._times_used[value] == 1 else self.concept(concept)

    @cached_property
    def _times_used(self) -> Counter[str]:
        return Counter(concept.value for concept in self._schema.concepts)

    def most_telling(self, concepts: Iterable[int]) -> list[int]:
        """Values before bare columns, which say less."""
        return sorted(concepts, key=lambda concept: (concept in self.column_concepts, concept))

    def concepts(self, concepts: Iterable[int]) -> list[str]:
        return [self.concept(concept) for concept in self.most_telling(concepts)]

    def view(self, space: Space) -> str:
        """A name that selects the space: its scope, and its closed view less what says nothing."""
        named = self.concepts(space.lattice.naming.sufficient(space.intent, space.card, asked=space.asked))
        return ", ".join([*(clause.text for clause in space.lattice.scope), *named]) or ALL_ROWS

    def _step(self, here: Space, other: Space) -> StepWords | None:
        """How one more concept leads from here to the other space, if one does."""
        if not (other.card and other < here):
            return None
        cards, is_heading = here.lattice.tally(here).cards, here.lattice.naming.is_heading
        gained = [c for c in self.lowest(set(other.intent).difference(here.intent)) if not is_heading[c]]
        concepts = [concept for concept in gained if cards[concept] == other.card]
        is_range = self._naming.is_range
        along = [
            c for c in gained if other.card < cards[c] <= (_TELLING_RANGE if is_range(c) else NEARLY_ALL) * here.card
        ]
        return (
            StepWords(sorted(concepts, key=is_range), sorted(along, key=lambda c: (is_range(c), cards[c])))
            if concepts
            else None
        )

    def difference(self, here: Space, other: Space) -> str:
        """What the other space adds and drops. A wider one is named by what remains."""
        if here == other:
            return "here"
        if here < other:
            return self.view(other)
        if step := self.step(here, other):
            return f"+ {', '.join(map(self.concept, step.concepts))}"
        gained = other.lattice.naming.sufficient(other.intent, other.card, set(other.intent) & set(here.intent))
        lost = set(here.intent).difference(other.intent)
        sides = ("+", gained), ("−", self._naming.telling(lost) or self.lowest(lost))
        return "  ".join(f"{sign} {', '.join(self.concepts(side))}" for sign, side in sides if side)

    def along(self, here: Space, other: Space) -> str:
        """What comes along with a step, such as `⇒ Biscoe`; or nothing."""
        step = self.step(here, other)
        return f"⇒ {', '.join(map(self.short, step.along))}" if step and step.along else ""

    def wider(self, step: Wider) -> str:
        if step.space == self._lattice.root:
            return ALL_ROWS
        return f"− {step.dropped}" if step.dropped else self.view(step.space)

    def all_but(self, concept: int, lacking: int) -> str:
        return f"all but {lacking:,}: {self.concept(concept)}"

    def also_true(self, space: Space, asked: Label) -> list[str]:
        """What the closed view adds to a query, and each constant column by its exact value."""
        if not space.card:
            return []
        constants = {
            column: Concept(column, value).name
            for column, value in space.lattice.counts.constants(space.label).items()
            if column not in self._always_constant and not self._is_told_by_concepts(column, value)
        }
        added = self._naming.telling(set(space.intent) - self._schema.above(asked))
        news = (concept for concept in added if not self._repeats_comparison(concept, space.lattice.scope))
        concepts = self.concepts(c for c in news if self._schema.concepts[c].column not in constants)
        return sorted([*constants.values(), *concepts], key=lambda name: name.endswith("=0"))  # a zero says least

    def _repeats_comparison(self, concept: int, scope: Scope) -> bool:
        """Whether it is a range that one comparison of the scope already tells, as `Age<18` tells `Age=0..20`."""
        column, value = self._schema.concepts[concept]
        tests = [
            test
            for clause in scope
            for test, holds in clause.alternatives
            if len(clause.alternatives) == 1 and holds and isinstance(test, Between) and test.column == column
        ]
        if not tests or ".." not in value:
            return False
        low, _, high = map(as_float, value.partition(".."))
        values = (other.value for other in self._schema.concepts if other.column == column)
        limits = [as_float(limit) for text in values for limit in text.split("..")]
        # The column's own ends are no news.
        is_first, is_last = not any(limit < low for limit in limits), not any(limit > high for limit in limits)
        return any((is_first or low <= test.low) and (is_last or high >= test.high) for test in tests)

    def always_true(self) -> list[str]:
        """The columns that have one value in the whole data set."""
        return [Concept(column, value).name for column, value in self._always_constant.items()]

    def _is_told_by_concepts(self, column: str, value: str) -> bool:
        """As a value, a list or a mark is; a range or a day leaves the exact value untold."""
        exact = self._schema.finder.exact
        if (top := exact.get(Concept(None, column).name)) is None:
            return False
        is_text = self._lattice.counts.columns[column] == "text"
        return is_text or top not in self.column_concepts or Concept(column, value).name in exact
