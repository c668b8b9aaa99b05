"""`compare`: what tells two sets of resources apart."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from ersm.backends.protocols import Counts, Label
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.results import Record, Result, table_lines
from ersm.core.text import counted, rounded_text, tidy
from ersm.explore.space import Space
from ersm.findings.columns import ColumnConcepts
from ersm.model.scope import Has, Scope, any_of, not_all_of
from ersm.model.variable import SquaredDeviation
from ersm.stats.hypergeometric import log_fisher
from ersm.stats.inference import SIGNIFICANT, Sample, benjamini_hochberg, welch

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
                *map(Has, _defining_concepts(space)),
                *(test for clause in space.lattice.scope for test in clause.tests()),
            ]
            found, related = self._columns.named_by(named)
            columns |= found
            concepts.update(related.tolist())
        return columns, concepts

    def telling_measures(self) -> list[MeasureDifference]:
        """`measures`, less the columns that define a side or that are no facet or measure, such as an id."""
        meant = {*self._columns.values, *self._spaces[0].lattice.counts.measures} - self._defining[0]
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
        return list(dict.fromkeys(alike if opposite is None else [*alike, opposite]))

    def _opposite(self, number: int, listed: dict[int, ConceptDifference]) -> int | None:
        """The other value of a column that has two, which is the same difference seen from the other side."""
        column = self._columns.column_of(number)
        values = self._columns.values[column].tolist() if column else []
        if len(values) != 2 or not all(value in listed for value in values):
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
        shares = [f"{count:,} {share_text(count, card):>4}" for count, card in sides]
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


def share_text(count: int, card: int) -> str:
    """A percentage that reads as none or all only when it is."""
    percent = round(100 * count / card)
    return "<1%" if count and not percent else ">99%" if percent == 100 and count < card else f"{percent}%"


def lift_text(lift: float | None) -> str:
    if not lift:
        return "only A" if lift is None else "only B"
    return f"×{lift:,.{int(lift < 10)}f}" if lift >= 1 else f"÷{1 / lift:,.{int(lift > 0.1)}f}"


def p_text(p: float | None) -> str:
    return "-" if p is None else "<1e-99" if p < 1e-99 else f"{p:.0e}" if p < 0.001 else f"{p:.3f}"


def _marked(name: str, p: float | None) -> str:
    return name + ("  (could be chance)" if p is None or p > SIGNIFICANT else "")


def compare(a: Space, b: Space | None, columns: ColumnConcepts) -> Comparison:
    """Compares A with B, or with all other resources. Those in both are left out of both."""
    whole, spaces = a.lattice.whole, (a,) if b is None else (a, b)
    for name, space in zip("AB", spaces, strict=False):
        if not space.card:
            raise ErsmError(f"{name} has no resources, so there is nothing to compare")
    in_a, in_b = _scope_of(a), () if b is None else _scope_of(b)
    shared = a if b is None else whole.search([*a.terms, *b.terms])
    tallies = [space.lattice.tally(space) for space in (a, b or whole.root, shared)]
    both = 0 if b is None else shared.card
    card_a, card_b = a.card - both, tallies[1].card - shared.card
    if not card_a or not card_b:
        if b is None:
            raise ErsmError("A holds every resource, so there are no others to compare it with")
        inner, outer = "AB" if not card_a else "BA"
        raise ErsmError(
            f"all of {inner} lies in {outer}, and shared resources are left out; compare {inner} with the rest"
        )

    cards_a = tallies[0].cards if b is None else tallies[0].cards - tallies[2].cards
    only_a = whole.counts.within((*in_a, not_all_of(in_b)) if both else in_a)
    only_b = whole.counts.within((*in_b, not_all_of(in_a)) if shared.card else in_b)
    return Comparison(
        Side(_name(a), card_a),
        Side("all others" if b is None else _name(b), card_b),
        both,
        _concept_differences(a, cards_a, tallies[1].cards - tallies[2].cards, card_a, card_b),
        _measure_differences(only_a, only_b, columns),
        spaces,
        columns,
    )


def _defining_concepts(space: Space) -> Label:
    """What was searched for; or for a space from a list, its shortest view."""
    if space.asked is not None:
        return space.asked
    return tuple(space.lattice.schema.finder.exact[name] for view in space.shortest_views(1) for name in view)


def _name(space: Space) -> str:
    names = [space.lattice.schema.names[concept] for concept in _defining_concepts(space)]
    return ", ".join([*names, *(clause.text for clause in space.lattice.scope)]) or "all"


def _scope_of(space: Space) -> Scope:
    return (*space.lattice.scope, *(any_of([Has(concept)]) for concept in space.label))


def _concept_differences(space: Space, in_a: Array, in_b: Array, card_a: int, card_b: int) -> list[ConceptDifference]:
    schema, totals = space.lattice.schema, in_a + in_b
    concepts = np.flatnonzero((totals > 0) & (totals < card_a + card_b) & ~schema.is_bare)
    # Many concepts have the same two counts, and so the same p.
    tables, table_of = np.unique(totals[concepts] * (card_a + 1) + in_a[concepts], return_inverse=True)
    marked, hits = np.divmod(tables, card_a + 1)
    log_p = log_fisher(hits, card_a, marked, card_a + card_b)[table_of]
    is_more_in_b = in_a[concepts] * card_b < in_b[concepts] * card_a
    order = np.lexsort((-schema.depths[concepts], is_more_in_b, np.round(log_p, 7)))  # of equals, the most specific
    concepts, p = concepts[order], np.maximum.accumulate(np.exp(log_p[order]))
    rows = zip(
        concepts.tolist(),
        in_a[concepts].tolist(),
        in_b[concepts].tolist(),
        p.tolist(),
        benjamini_hochberg(p).tolist(),
        strict=True,
    )
    return [
        ConceptDifference(schema.names[concept], a, b, a * card_b / (b * card_a) if b else None, p, q)
        for concept, a, b, p, q in rows
    ]


def _samples(counts: Counts, names: list[str]) -> list[Sample]:
    totals = counts.totals((), names)
    means = [total.least if total.least == total.greatest else total.sum / (total.known or 1) for total in totals]
    squares = counts.totals((), [SquaredDeviation(*pair) for pair in zip(names, means, strict=True)])
    return [Sample(total.known, mean, square.sum) for total, mean, square in zip(totals, means, squares, strict=True)]


def _measure_differences(only_a: Counts, only_b: Counts, columns: ColumnConcepts) -> list[MeasureDifference]:
    names = [name for name, order in only_a.columns.items() if order == "number" and name not in columns.marks]
    keyed = []
    for name, a, b in zip(names, _samples(only_a, names), _samples(only_b, names), strict=True):
        t, p = welch(a, b) or (0.0, None)
        means = (tidy(sample.mean) if sample.size else None for sample in (a, b))
        keyed.append(((2 if p is None else p, -t), MeasureDifference(name, next(means), next(means), p)))
    return [measure for _, measure in sorted(keyed, key=lambda pair: pair[0])]
