"""What `compare` returns, and which of its differences are worth showing."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from ersm.backends.protocols import Label
from ersm.core.results import Record, Result, table_lines
from ersm.core.text import counted, rounded_text, share_text
from ersm.explore.columns import ColumnConcepts
from ersm.explore.space import Space
from ersm.model.scope import Has, any_of
from ersm.stats.inference import SIGNIFICANT

_SHOWN = 20
_CLEAR_Z = 3
_SAME_STORY = 0.8  # of a concept's resources on the side that has more: a relative that shares this many is alike


class ConceptDifference(NamedTuple):
    """`a` and `b` count the resources with the concept. `lift` is its share of A over that of B; None if b is 0."""

    concept: str
    a: int
    b: int
    lift: float | None
    p: float
    q: float


class MeasureDifference(NamedTuple):
    """`a` and `b` are a column's means. One is None with no numbers, and `p` is None with too few."""

    column: str
    a: float | None
    b: float | None
    p: float | None


class Side(NamedTuple):
    name: str
    card: int  # less those on both sides


class Difference(NamedTuple):
    """A concept as text shows it, with the names of the relatives that tell the same and are folded under it."""

    concept: ConceptDifference
    folded: list[str]


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """As a sequence of records, it is its `concepts`. Both lists are in the order of rising p."""

    a: Side
    b: Side
    both: int
    concepts: list[ConceptDifference]
    measures: list[MeasureDifference]
    _spaces: tuple[Space, ...]
    _columns: ColumnConcepts

    def __len__(self) -> int:
        return len(self.concepts)

    def __iter__(self) -> Iterator[ConceptDifference]:
        return iter(self.concepts)

    def __getitem__(self, index: int) -> ConceptDifference:
        return self.concepts[index]

    def fields(self) -> list[str]:
        return list(ConceptDifference._fields)

    def records(self) -> Iterator[Record]:
        return (concept._asdict() for concept in self.concepts)

    def json_value(self) -> Record:
        return {
            "a": {"card": self.a.card},
            "b": {"card": self.b.card},
            "both": self.both,
            "concepts": list(self.records()),
            "measures": [measure._asdict() for measure in self.measures],
        }

    @cached_property
    def _defining(self) -> tuple[set[str], set[int]]:
        """The columns and the concepts that differ only because of how the sides were chosen."""
        columns, concepts = set(), set()
        for space in self._spaces:
            named = [
                *map(Has, defining_concepts(space)),
                *(test for clause in space.lattice.scope for test in clause.tests()),
            ]
            found, related = self._columns.named_by(named)
            columns |= found
            concepts.update(related.tolist())
        return columns, concepts

    def telling_measures(self) -> list[MeasureDifference]:
        """`measures`, less the columns that define a side, that concepts tell in full, or that are only shown."""
        many_valued = (column for column, values in self._columns.values.items() if len(values) > 2)
        meant = {*many_valued, *self._spaces[0].lattice.counts.measures} - self._defining[0]
        return [measure for measure in self.measures if measure.column in meant and measure.p is not None]

    def telling_concepts(self) -> Iterator[Difference]:
        """`concepts`, less those that define a side. One that tells the same as a stronger relative is folded."""
        schema = self._spaces[0].lattice.schema
        listed = {schema.finder.exact[each.concept]: each for each in self.concepts}
        hidden = set(self._defining[1])
        for number, concept in listed.items():
            if number in hidden:
                continue
            hidden.add(number)
            folded = [other for other in self._alike(number, listed) if other not in hidden]
            hidden.update(folded)
            yield Difference(concept, [schema.names[other] for other in folded])

    def _is_more_in_a(self, concept: ConceptDifference) -> bool:
        return concept.a * self.b.card > concept.b * self.a.card

    def _adds_nothing(self, stronger: ConceptDifference, relative: ConceptDifference) -> bool:
        """Whether an ancestor or descendant shows no difference beyond what the stronger concept explains."""
        counts = (stronger.a, relative.a) if self._is_more_in_a(stronger) else (stronger.b, relative.b)
        if min(counts) >= _SAME_STORY * max(counts):
            return True
        if relative.a + relative.b < stronger.a + stronger.b:
            return _is_even(relative.a, stronger.a, relative.b, stronger.b)
        outside_a, outside_b = self.a.card - stronger.a, self.b.card - stronger.b
        return _is_even(relative.a - stronger.a, outside_a, relative.b - stronger.b, outside_b)

    def _alike(self, number: int, listed: dict[int, ConceptDifference]) -> list[int]:
        """The listed concepts that tell what this one does."""
        concept, column = listed[number], self._columns.column_of(number)
        relatives = (other for other in self._columns.with_relatives(number).tolist() if other in listed)
        alike = [other for other in relatives if self._adds_nothing(concept, listed[other])]
        # One range for each side says enough of a column of numbers, whose means are shown too.
        ranges = (other for other in self._columns.spans.get(column or "", ()) if other in listed)
        alike += (other for other in ranges if self._is_more_in_a(listed[other]) == self._is_more_in_a(concept))
        opposite = self._opposite(number, listed)
        return list(dict.fromkeys([*alike, *self._twins(number, concept), *([] if opposite is None else [opposite])]))

    @cached_property
    def _by_counts(self) -> dict[tuple[int, int], list[int]]:
        """The concepts that are no chance, by their two counts."""
        exact, found = self._spaces[0].lattice.schema.finder.exact, defaultdict(list)
        for concept in takewhile(lambda each: each.q <= SIGNIFICANT, self.concepts):
            found[concept.a, concept.b].append(exact[concept.concept])
        return found

    def _twins(self, number: int, concept: ConceptDifference) -> list[int]:
        """Concepts with the very same resources, as `No internet service` has in each of several columns."""
        whole, column = self._spaces[0].lattice.whole, self._columns.source_of(number)
        cards = whole.tally(whole.root).cards
        suspects = [
            other
            for other in self._by_counts.get((concept.a, concept.b), ())
            if other != number and cards[other] == cards[number] and self._columns.source_of(other) != column
        ]
        shared = whole.counts.cards((number,), [any_of([Has(other)]) for other in suspects])
        return [other for other, card in zip(suspects, shared, strict=True) if card == cards[number]]

    def _opposite(self, number: int, listed: dict[int, ConceptDifference]) -> int | None:
        """The other value of a column that has two, which is the same difference seen from the other side."""
        column = self._columns.column_of(number)
        if not column or len(self._columns.values[column]) != 2:
            return None
        values = self._columns.values[column].tolist()
        if not all(value in listed for value in values):
            return None
        first, second = (listed[value] for value in values)
        is_complement = (first.a + second.a, first.b + second.b) == (self.a.card, self.b.card)
        return int(sum(values) - number) if is_complement else None

    def lines(self, limit: int | None = None) -> Iterator[str]:
        yield f"A: {self.a.name}, {counted(self.a.card, 'row')}"
        yield f"B: {self.b.name}, {counted(self.b.card, 'row')}"
        if self.both:
            yield f"{counted(self.both, 'row')} in both, left out"
        if measures := self.telling_measures():
            rows = [
                [rounded_text(m.a), rounded_text(m.b), p_text(m.p), _marked(m.column, m.p)]
                for m in measures[: limit or _SHOWN]
            ]
            yield from ("", *table_lines(["A", "B", "p", "mean of"], rows, left=[3]))
        differences = list(islice(self.telling_concepts(), _SHOWN if limit is None else limit))
        if differences:
            yield from (
                "",
                *table_lines(["A", "B", "lift", "q", "concept"], list(map(self._row, differences)), left=[4]),
            )

    def _row(self, difference: Difference) -> list[str]:
        concept, folded = difference
        sides = ((concept.a, self.a.card), (concept.b, self.b.card))
        shares = [f"{count:,} {share_text(count / card):>4}" for count, card in sides]
        name = concept.concept + (f" (+{len(folded)} alike)" if folded else "")
        return [*shares, lift_text(concept.lift), p_text(concept.q), _marked(name, concept.q)]

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def _is_even(hits_a: int, size_a: int, hits_b: int, size_b: int) -> bool:
    """Whether two shares differ by less than `_CLEAR_Z` standard errors."""
    if not size_a or not size_b:
        return True
    pooled = (hits_a + hits_b) / (size_a + size_b)
    return (hits_a / size_a - hits_b / size_b) ** 2 <= _CLEAR_Z**2 * pooled * (1 - pooled) * (1 / size_a + 1 / size_b)


def lift_text(lift: float | None) -> str:
    if not lift:
        return "only A" if lift is None else "only B"
    return f"×{lift:,.{int(lift < 10)}f}" if lift >= 1 else f"÷{1 / lift:,.{int(lift > 0.1)}f}"


def p_text(p: float | None) -> str:
    return "-" if p is None else "<1e-99" if p < 1e-99 else f"{p:.0e}" if p < 0.001 else f"{p:.3f}"


def _marked(name: str, p: float | None) -> str:
    return name + ("  (could be chance)" if p is None or p > SIGNIFICANT else "")


def defining_concepts(space: Space) -> Label:
    """What was searched for; or for a space from a list, its shortest view."""
    if space.asked is not None:
        return space.asked
    return tuple(space.lattice.schema.finder.exact[name] for view in space.shortest_views(1) for name in view)
