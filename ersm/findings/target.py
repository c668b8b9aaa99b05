"""Reads a target: a SPACE, which gives each resource 1 or 0, or a column of numbers."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial

import numpy as np

from ersm.backends.protocols import Backend
from ersm.core.arrays import NOTHING, Array, integers
from ersm.core.errors import ErsmError
from ersm.explore.columns import ColumnConcepts
from ersm.explore.space import Owner, Space, Spaces
from ersm.findings.population import Effect, Population
from ersm.model.names import Concept, find_column, quoted, require_column, unquoted
from ersm.model.scope import Has, any_of
from ersm.model.variable import Indicator, SquaredDeviation, Variable, can_be_squared

_MEAN = re.compile(r"mean\s*\((.*)\)", re.IGNORECASE | re.DOTALL)
_POPULATIONS_KEPT = 16
_FEW_SPACES = 3
_OUTCOME_WORDS = re.compile(
    r"target|label|class|outcome|result|surviv|churn|default|fraud|convert|success|status|died|death|diagnos|^y$|"
    r"price|delay|score|rating|revenue|sales|profit|cost|amount|charges|income|salary",
    re.IGNORECASE,
)
_CALENDAR_WORDS = re.compile(r"(?<![a-z])(?:year|month|week|day|hour|minute|date)$", re.IGNORECASE)
_LEAST_SHARE = 0.01
_FEW_VALUES = 4
_LIKELY_TARGETS = 12


@dataclass(frozen=True, eq=False)
class Target:
    """Make one with `Lattice.target`. `name` reads as the same target again."""

    lattice: Owner = field(repr=False)
    name: str
    variable: Variable = field(repr=False)
    is_rate: bool
    excluded: Array = field(repr=False)  # the concepts that would give the answer away

    @property
    def noun(self) -> str:
        return "rate" if self.is_rate else "mean"

    @cached_property
    def is_excluded(self) -> Array:
        """For each concept, whether it is among `excluded`."""
        return np.isin(np.arange(len(self.lattice.schema)), self.excluded)

    @cached_property
    def overall(self) -> Population:
        """Among all resources."""
        return self.population(self.lattice.root)

    @cached_property
    def population(self) -> Callable[[Space], Population]:
        """Gives the target's population in a space."""
        return lru_cache(_POPULATIONS_KEPT)(partial(Population, variable=self.variable, is_rate=self.is_rate))

    def order_of(self, here: Space, spaces: Spaces, low: bool = False) -> Array:
        """Positions in the list's arrays, as `Effects.order` gives them. Steps by the target itself are last."""
        intents = spaces.backend.intents(spaces.numbers)
        have_here = np.isin(intents.items, here.intent).sum() == len(spaces) * len(here.intent)
        if not (have_here and spaces.lattice.scope_key == here.lattice.scope_key and (spaces.cards < here.card).all()):
            return self.overall.of_spaces(spaces).order(low)
        order = self.population(here).of_spaces(spaces).order(low)
        excluded = intents.where(self.is_excluded[intents.items])
        owners = excluded.owners()
        given_away = owners[here.lattice.tally(here).cards[excluded.items] == spaces.cards[owners]]
        return order[np.argsort(np.isin(order, given_away), kind="stable")]

    def effects_from(self, here: Space, spaces: Sequence[Space]) -> list[Effect]:
        """For a page of any lists. A part of `here` is set beside it, and any other space beside all resources."""
        population, found = self.population(here), {}
        cutting: dict[int, int] = {}
        batches: dict[tuple[Population, Owner, Backend], list[int]] = defaultdict(list)
        for at, space in enumerate(spaces):
            is_part = space.lies_in(here) and space.card < here.card
            if not space.card:
                found[at] = self.overall.of(space)
            elif is_part and (concept := _cutting_concept(here, space)) is not None:
                cutting[at] = concept
            else:
                batches[population if is_part else self.overall, space.lattice, space.backend].append(at)
        if cutting:
            found.update(zip(cutting, population.by_concept().take(integers(cutting.values())), strict=True))
        for (whole, _, _), places in batches.items():
            batch = [spaces[at] for at in places]
            listed = max(space.list_length for space in batch)
            found.update(zip(places, whole.effects(*self._sums(batch), listed), strict=True))
        return [found[at] for at in range(len(spaces))]

    def _sums(self, spaces: Sequence[Space]) -> tuple[Array, Array]:
        """`Spaces.sums`, for spaces of one back end. A few are mostly those just visited, whose sums are known."""
        if len(spaces) > _FEW_SPACES:
            numbers = integers(space.number for space in spaces)
            return Spaces(spaces[0].lattice, spaces[0].backend, numbers).sums(self.variable)
        parts = [self.population(space) for space in spaces]
        return integers(part.card for part in parts), np.array([part.sum for part in parts])


def _cutting_concept(whole: Space, part: Space) -> int | None:
    """A concept that alone selects the part from the whole, if there is one."""
    if part.lattice.scope_key != whole.lattice.scope_key:
        return None
    cards = whole.lattice.tally(whole).cards
    return next((concept for concept in part.intent if cards[concept] == part.card), None)


def read_target(lattice: Owner, columns: ColumnConcepts, text: str | Iterable[object]) -> Target:
    """`text` is a SPACE; a column of numbers, bare or as `mean(COLUMN)`; or a column of Yes and No."""
    if isinstance(text, str) and (column := _named_column(lattice, text.strip())):
        if lattice.counts.columns[column] == "number":
            return _mean_target(lattice, columns, column)
        if (yes := columns.yes_value(column)) is not None:
            return _rate_target(lattice, columns, [lattice.schema.names[yes]])
        if columns.is_single_valued(column):
            values = columns.values.get(column, NOTHING)
            example = lattice.schema.names[values[0]] if len(values) else f"{quoted(column)}~text"
            raise ErsmError(f"{column!r} holds neither numbers nor Yes and No; name a value as the target: {example}")
    return _rate_target(lattice, columns, text)


def _named_column(lattice: Owner, text: str) -> str | None:
    """The column that is the whole of the text, unless a tag has exactly that name."""
    names, concept = list(lattice.counts.columns), lattice.schema.finder.exact.get(text)
    if concept is not None and not lattice.schema.is_bare[concept]:
        return None
    if (column := find_column(unquoted(text), names)) or not (match := _MEAN.fullmatch(text)):
        return column
    return lattice.measure_column(require_column(unquoted(match[1]), names, "target"))


def _mean_target(lattice: Owner, columns: ColumnConcepts, column: str) -> Target:
    (total,) = lattice.counts.totals((), [column])
    if not total.known:
        raise ErsmError(f"{column!r} holds no numbers, so it cannot be a target")
    if not can_be_squared(total.least, total.greatest):
        raise ErsmError(f"the numbers of {column!r} are too large or too small to square; give them another unit")
    is_rate = {total.least, total.greatest} <= {0, 1}
    if is_rate:
        is_rate = lattice.counts.totals((), [SquaredDeviation(column, 0.5)])[0].least == 0.25  # none lies between
    one = lattice.schema.finder.exact.get(Concept(column, "1").name)
    if is_rate and one is not None and len(columns.values[column]) == 2:
        return _rate_target(lattice, columns, [lattice.schema.names[one]])
    return Target(lattice, f"mean({quoted(column)})", column, is_rate, columns.given_by({column}))


def _rate_target(lattice: Owner, columns: ColumnConcepts, space: str | Iterable[object]) -> Target:
    selection = lattice.parser.parse(space)
    clauses = (*(any_of([Has(concept)]) for concept in selection.concepts), *selection.scope)
    if not clauses:
        raise ErsmError("the target is empty; name a value such as Churn=Yes, or a column of numbers")

    named, excluded = columns.named_by(test for clause in clauses for test in clause.tests())
    known = tuple(any_of([columns.presence(column)]) for column in sorted(named))
    terms = [*(lattice.schema.names[concept] for concept in selection.concepts), *(c.text for c in selection.scope)]
    return Target(lattice, ", ".join(terms), Indicator(clauses, known), True, excluded)


def likely_targets(space: Space, columns: ColumnConcepts) -> list[str]:
    """Targets that vary in the space, likeliest first: outcomes by their names, a table's ends, then common tags."""
    lattice, tally = space.lattice, space.lattice.tally(space)
    is_split = (tally.cards > 0) & (tally.cards < tally.card) & ~lattice.schema.is_bare
    is_offered = is_split & (tally.cards >= _LEAST_SHARE * tally.card)
    for spans in columns.spans.values():
        is_offered[list(spans)] = False  # the column's mean says more than one of its ranges
    faceted = [column for column in lattice.counts.columns if column in columns.values]
    scored = [(3, f"mean({quoted(column)})") for column in lattice.counts.measures]
    for column in faceted:
        values = columns.values[column][is_split[columns.values[column]]]
        score = 4 * bool(_OUTCOME_WORDS.search(column)) + 2 * (column == faceted[-1]) + (column == faceted[0])
        if _CALENDAR_WORDS.search(column):
            continue
        is_number = lattice.counts.columns[column] == "number"
        if len(values) == 2:
            yes = columns.yes_value(column)
            likelier = values[-1] if is_number else values[tally.cards[values].argmin()]
            scored.append((score + 2, lattice.schema.names[likelier if yes is None else yes]))
        elif len(values) > 2 and is_number:
            scored.append((score + 1, f"mean({quoted(column)})"))
        elif 2 < len(values) <= _FEW_VALUES:
            scored += [(score, lattice.schema.names[value]) for value in values[is_offered[values]].tolist()]
    common = np.argsort(np.abs(tally.cards - tally.card / 3), kind="stable")
    scored += [(-1, lattice.schema.names[concept]) for concept in common[is_offered[common]][:_LIKELY_TARGETS].tolist()]
    return list(dict.fromkeys(name for _, name in sorted(scored, key=lambda pair: -pair[0])))[:_LIKELY_TARGETS]
