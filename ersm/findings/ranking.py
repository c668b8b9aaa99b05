"""`rank`: the groups in which a target is highest or lowest."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np

from ersm.backends.protocols import MergedRows
from ersm.core import limits
from ersm.core.arrays import Array
from ersm.core.errors import DatabaseError, ErsmError, LimitError, TooManyRows
from ersm.core.results import Record, Result, table_lines
from ersm.core.text import counted, tidy
from ersm.explore.columns import ColumnConcepts
from ersm.explore.space import Owner, Space
from ersm.findings.choosing import Choice, Chooser, deepening
from ersm.findings.population import Population
from ersm.findings.target import Target
from ersm.findings.terms import Terms
from ersm.model.names import find_column, require_column, split_terms, unquoted
from ersm.model.variable import known_scope
from ersm.stats.inference import SIGNIFICANT, Sample, mean_interval, rate_interval

if TYPE_CHECKING:
    from ersm.findings.parts import Parts


@dataclass(frozen=True)
class Finding:
    """A group of the population. `view`, added to the space that was ranked, finds it again."""

    view: tuple[str, ...]
    card: int
    mean: float
    interval: tuple[float, float]
    z: float
    p: float
    could_be_chance: bool
    words: tuple[str, ...] = field(repr=False, compare=False)  # the view, each term by its plainest name
    sources: tuple[str, ...] = field(repr=False, compare=False)  # of each term, as `ignore` takes it
    _within: Space = field(repr=False, compare=False)

    @cached_property
    def space(self) -> Space:
        """Its resources, along with any that the view selects and whose target is missing."""
        return self._within.lattice.search([*self._within.terms, *self.view])


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Result, Sequence[Finding]):
    target: Target
    population: Population
    low: bool
    findings: list[Finding]

    def __len__(self) -> int:
        return len(self.findings)

    @overload
    def __getitem__(self, index: int) -> Finding: ...
    @overload
    def __getitem__(self, index: slice) -> list[Finding]: ...
    def __getitem__(self, index: int | slice) -> Finding | list[Finding]:
        return self.findings[index]

    def fields(self) -> list[str]:
        return ["view", "card", "mean", "interval_low", "interval_high", "z", "p", "could_be_chance"]

    def records(self) -> Iterator[Record]:
        for f in self.findings:
            yield dict(
                zip(self.fields(), (f.view, f.card, f.mean, *f.interval, f.z, f.p, f.could_be_chance), strict=True)
            )

    def json_value(self) -> Record:
        names = ("view", "card", "mean", "interval", "z", "p", "could_be_chance")
        return {
            "target": self.target.name,
            "population": {"card": self.population.card, "mean": tidy(self.population.mean)},
            "findings": [{name: getattr(finding, name) for name in names} for finding in self.findings],
        }

    def lines(self, limit: int | None = None) -> Iterator[str]:
        text, end = self.population.text, "lowest" if self.low else "highest"
        yield f"{self.target.name} is {text(self.population.mean)} among {counted(self.population.card, 'row')}."
        if not self.findings:
            yield f"No group is clearly {'below' if self.low else 'above'} that."
            return
        rows = [
            [f.card, text(f.mean), " to ".join(map(text, f.interval)), f"{f.z:.1f}", _described(f)]
            for f in self.findings[:limit]
        ]
        yield ""
        yield from table_lines(["rows", self.target.noun, "95% interval", "z", f"where it is {end}"], rows, left=[4])

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def _described(finding: Finding) -> str:
    return ", ".join(finding.words) + ("  (could be chance)" if finding.could_be_chance else "")


@dataclass(frozen=True)
class RankOptions:
    low: bool
    depth: int
    top: int
    min_size: int
    ignore: str | Iterable[str]
    plain: bool

    def __post_init__(self) -> None:
        for name in ("depth", "top", "min_size"):
            if not isinstance(value := getattr(self, name), int | np.integer) or value < 1:
                raise ErsmError(f"{name} must be a whole number from 1, not {value!r}")
        if self.depth > limits.RANK_DEPTH:
            raise LimitError(f"a finding has at most {limits.RANK_DEPTH} terms, so the depth cannot be {self.depth}")


def rank(
    space: Space,
    target: Target,
    columns: ColumnConcepts,
    options: RankOptions,
    on_partial: Callable[[Findings], None] | None = None,
) -> Findings:
    """Ranks the groups of a space. `on_partial` gets the findings of each lesser depth, to show meanwhile."""
    population, ignored = target.population(space), _ignored_concepts(space, columns, options.ignore)
    _check_varies(target, population)
    lattice = space.lattice
    is_usable = (lattice.tally(space).cards >= options.min_size) & ~lattice.schema.is_bare
    for spans in columns.spans.values():
        is_usable[list(spans)] = True  # a rare number still counts toward `c>=v`
    is_usable[target.excluded] = is_usable[ignored] = False
    counts = lattice.counts if population.card == space.card else lattice.counts.within(known_scope(target.variable))
    variables = [target.variable] if target.is_rate else [target.variable, population.squares]

    def chooser_of(rows: MergedRows) -> Chooser:
        if rows.cards.sum() != population.card:
            raise DatabaseError("the table changed while it was counted; read it again")
        terms = Terms(lattice.schema, rows, columns.spans, options.min_size, options.depth)
        standardized = (-1 if options.low else 1) * (rows.sums[0] - rows.cards * population.mean) / population.sd
        return Chooser(terms, standardized, options.min_size, options.depth, options.top, options.plain)

    def findings_by(chooser: "Chooser | Parts") -> Findings:
        def findings_of(chosen: list[Choice]) -> Findings:
            found = _findings(chosen, list(map(chooser.sums, chosen)), chooser.term_count, population, options, columns)
            return Findings(target, population, options.low, found)

        for depth, chosen in enumerate(deepening(chooser.choose, options.depth, options.top, options.plain), 1):
            if on_partial and depth < options.depth:
                on_partial(findings_of(chosen))
        return findings_of(chosen)

    usable, whole = np.flatnonzero(is_usable), None
    with suppress(TooManyRows):
        whole = chooser_of(counts.merged_rows(space.label, usable, variables))
    if whole:
        return findings_by(whole)

    from ersm.findings.parts import Parts  # these load the SQL engine, which an index does not need
    from ersm.sql.regrouping import Regrouping

    highest_z = population.highest_z(options.low)
    with closing(Regrouping(counts, space.label, usable, variables)) as rows:
        rows.store(population.card)
        return findings_by(Parts(rows, columns, usable, highest_z, chooser_of, options.top, options.plain))


def _check_varies(target: Target, population: Population) -> None:
    if not population.space.card:
        raise ErsmError("the space has no resources, so there is nothing to rank")
    if not population.card:
        raise ErsmError(f"{target.name} is missing for every resource here, so there is nothing to rank")
    if not population.varies:
        value = population.text(population.mean)
        raise ErsmError(f"{target.name} does not vary here: it is {value} for all {counted(population.card, 'row')}")


def _ignored_concepts(space: Space, columns: ColumnConcepts, ignore: str | Iterable[str]) -> Array:
    """Those of the named columns; and of a named tag, itself and those below it."""
    names = split_terms(ignore) if isinstance(ignore, str) else map(str, ignore)
    found = [find_ignored(space.lattice, columns, name) for name in names]
    tags = [columns.with_descendants(each) for each in found if isinstance(each, int)]
    return np.concatenate([columns.given_by({each for each in found if isinstance(each, str)}), *tags])


def find_ignored(lattice: Owner, columns: ColumnConcepts, name: str) -> str | int:
    """The column, or else the concept, that a name in `ignore` stands for."""
    names = list(lattice.counts.columns)
    column = find_column(name, names) or find_column(unquoted(name), names)
    if column not in columns.values and (concept := lattice.schema.finder.find(name)) is not None:
        return int(concept)
    if not names:
        raise lattice.schema.finder.unknown(name)
    return column or require_column(name, names, "ignore")


def _findings(
    chosen: list[Choice],
    sums: list[list[float]],
    terms: int,
    population: Population,
    options: RankOptions,
    columns: ColumnConcepts,
) -> list[Finding]:
    """`sums` has each choice's sum of the target, and for a mean that of `population.squares`."""
    if not chosen:
        return []
    sign, cards = -1 if options.low else 1, np.array([choice.card for choice in chosen])
    log_tails = population.log_tail(cards, np.array(sums)[:, 0], sign).tolist()

    findings = []
    for choice, (total, *squares), log_tail in zip(chosen, sums, log_tails, strict=True):
        mean = total / choice.card
        # Bonferroni's correction, with an equal share of the error for the candidates of each length.
        possible = options.depth * math.comb(terms, len(choice.terms))
        p = math.exp(min(0, log_tail + math.log(possible)))
        findings.append(
            Finding(
                view=tuple(term.name for term in choice.terms),
                card=choice.card,
                mean=tidy(mean),
                interval=_interval(population, choice.card, mean, squares),
                z=sign * math.sqrt(choice.card) * (mean - population.mean) / population.sd,
                p=p,
                could_be_chance=p > SIGNIFICANT,
                words=tuple(term.plain_name for term in choice.terms),
                sources=tuple(columns.source_of(term.place[0]) for term in choice.terms),
                _within=population.space,
            )
        )
    return findings


def _interval(population: Population, card: int, mean: float, squares: list[float]) -> tuple[float, float]:
    """`squares` holds, for a mean, the group's sum of squared distances from the population's mean."""
    if population.is_rate:
        return rate_interval(mean, card)
    # One number has no spread of its own, so it borrows the population's.
    spread = max(0, squares[0] - card * (mean - population.mean) ** 2) if card > 1 else population.sd**2
    low, high = mean_interval(Sample(max(card, 2), mean, spread))
    return max(low, population.least), min(high, population.greatest)
