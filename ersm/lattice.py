"""The lattice of emerging resource spaces: search and the operations, over whichever back end holds the answer."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Self, cast, overload

import numpy as np

from ersm.backends.mined import MinedBackend
from ersm.backends.on_demand import OnDemandBackend
from ersm.backends.patterns import Patterns
from ersm.backends.protocols import ROOT, Backend, Counts, Label, Tally
from ersm.core.arrays import Array, integers
from ersm.core.errors import ErsmError, LimitError
from ersm.core.exact import ROUNDING_ERROR
from ersm.core.notes import caveats_among
from ersm.diagram.diagram import Diagram
from ersm.explore import operations
from ersm.explore.condition import parse_condition
from ersm.explore.distance import Distance
from ersm.explore.expressions import pandas_expression, sql_where, tests_of
from ersm.explore.facts import ListFacts
from ersm.explore.lookups import matching_names, text_matches
from ersm.explore.naming import Naming
from ersm.explore.selection import SelectionParser
from ersm.explore.similar import Similar, similar_resources
from ersm.explore.space import Space, Spaces, no_spaces, spaces_at
from ersm.explore.sums import sums_of
from ersm.explore.vocabulary import LISTED
from ersm.findings.columns import ColumnConcepts
from ersm.findings.comparing import Comparison, compare
from ersm.findings.ranking import Findings, RankOptions, find_ignored, rank
from ersm.findings.target import Target, likely_targets, read_target
from ersm.grid.grid import Grid, make_grid
from ersm.index import store
from ersm.model.mined import Mined
from ersm.model.names import quoted, require_column
from ersm.model.scope import Clause, Scope
from ersm.model.variable import Variable
from ersm.rules.modes import find_rules
from ersm.rules.rule import Rules

DELTA = 0.2
_DELTA_STEP = 0.1
_PICTURED_SPACES = 100


class _Place(NamedTuple):
    """Where an operation runs."""

    backend: Backend
    min_card: int


class Lattice:
    """The spaces of at least `min_card` resources. Make one with `ersm.build` or `ersm.open`."""

    def __init__(
        self,
        counts: Counts,
        min_card: int,
        mined: Mined | None = None,
        notes: Sequence[str] = (),
        scope: Scope = (),
        whole: Lattice | None = None,
        listed: frozenset[str] | None = None,
    ) -> None:
        self.counts, self.schema, self.min_card = counts, counts.schema, min_card
        self.scope, self.scope_key = scope, frozenset(scope)
        self.whole = self if whole is None else whole
        self.notes = list(notes)
        self.listed = listed  # the ids that the term `listed` selects
        self.on_demand = OnDemandBackend(counts)
        self._mined = MinedBackend(mined) if mined and mined.min_card <= min_card else None
        self._variable_tallies = lru_cache(8)(self._count_variable)
        self._scoped = lru_cache(16)(self._narrow)

    def _narrow(self, clauses: frozenset[Clause]) -> Lattice:
        scope = tuple(sorted(clauses, key=lambda clause: clause.text))
        return Lattice(self.counts.within(scope), self.min_card, scope=scope, whole=self)

    @property
    def caveats(self) -> list[str]:
        """Those of `notes` that change what the data means: what reading skipped, merged or guessed."""
        return caveats_among(self.notes)

    @property
    def is_mined(self) -> bool:
        return self._mined is not None

    @property
    def size(self) -> tuple[int, int] | None:
        """How many spaces and edges there are, if they are mined."""
        return None if self._mined is None else self._mined.size(self.min_card)

    def __len__(self) -> int:
        if self.size is None:
            raise TypeError("a lattice explored on demand has no len(); ersm.build mines one that has")
        return self.size[0]

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Space]:
        return iter(self.spaces())

    def __repr__(self) -> str:
        size = "on demand" if self.size is None else "{:,} spaces, {:,} edges".format(*self.size)
        return f"<Lattice of {self.root.card:,} resources, min_card {self.min_card:,}: {size}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of a database."""
        self.counts.close()

    def refreshed(self) -> Lattice:
        """The lattice of a database table as it is now."""
        return self._over(self.whole.counts.refreshed())

    def recounted(self) -> Lattice:
        """Like `refreshed`, but quicker: the concepts stay as they are, and only the counts are forgotten."""
        return self._over(self.whole.counts.recounted())

    def _over(self, counts: Counts) -> Lattice:
        if counts is self.whole.counts:
            return self.whole
        return Lattice(counts, self.min_card, notes=self.notes, listed=self.listed)

    @property
    def has_changed(self) -> bool:
        """Whether counts of a live table have contradicted each other. If so, use `recounted()` or `refreshed()`."""
        return self.counts.has_changed

    def save(self, path: str | os.PathLike[str]) -> None:
        if self._mined is None:
            raise ErsmError("only a mined lattice can be saved; ersm.build mines one")
        store.save(Path(path).expanduser(), self.counts.context_of(()), self._mined.mined)

    @cached_property
    def parser(self) -> SelectionParser:
        return SelectionParser(self.counts, self.listed) if self.whole is self else self.whole.parser

    @cached_property
    def naming(self) -> Naming:
        return Naming(self.counts, self.on_demand.tally)

    @cached_property
    def root(self) -> Space:
        return self.select(())

    def spaces(self) -> Spaces:
        """Every space. On demand, this is subject to the work limit."""
        if self._mined:
            return Spaces(self, self._mined, self._mined.spaces(self.min_card))
        if not self.root.card:
            return no_spaces(self)
        backend = self.on_demand
        return Spaces(self, backend, operations.walk(backend, ROOT, lambda s: backend.successors(s, self.min_card))[0])

    def spaces_if_few(self, most: int) -> Spaces | None:
        """Every space, unless there are more than `most`. It gives up early, so it is quick on any lattice."""
        if self._mined or not self.root.card:
            return self.spaces() if self.size is None or self.size[0] <= most else None
        cards = self.tally(self.root).cards
        if len(np.unique(cards[cards >= self.min_card])) > most:  # concepts of different cards make different spaces
            return None
        found = [ROOT]
        for space in found:
            found += set(self.on_demand.successors(np.array([space]), self.min_card).items.tolist()).difference(found)
            if len(found) > most:
                return None
        return Spaces(self, self.on_demand, np.array(found))

    def rules(
        self,
        space: Space | str | Iterable[object] = (),
        min_size: int | str | None = None,
        min_confidence: float | None = None,
        then: str | None = None,
        depth: int | None = None,
        broken: bool = False,
        plain: bool = False,
        basis: bool = False,
        columns: bool = False,
        limit: int | None = None,
    ) -> Rules:
        """The rules among a space's resources that improve on every more general one, the strongest evidence first.

        At least `min_size` resources follow each (10), and `min_confidence` of those with its premise (0.9). `then`
        fixes the conclusion, `depth` bounds the premise (3), and `broken` keeps rules with exceptions. Instead, `plain`
        gives every rule, `basis` the Duquenne–Guigues basis, and `columns` the columns that determine another.
        """
        among = space if isinstance(space, Space) else self.search(space)
        self._home(among)
        if limit is not None and limit < 0:
            raise ErsmError("a limit cannot be negative")
        rules = find_rules(among, min_size, min_confidence, then, depth, broken, plain, basis, columns)
        return rules if limit is None else rules[:limit]

    def diagram(self, around: Space | None = None, steps: int = 1, bottom: bool = True) -> Diagram:
        """The line diagram of the whole lattice, with its empty `bottom`; or of the spaces within `steps` of one."""
        if around is None:
            return Diagram(self.spaces(), bottom)
        return Diagram(self.neighbourhood(around, steps), False)

    def _repr_svg_(self) -> str | None:
        """A notebook shows a small lattice as its diagram. Showing one never queries a database."""
        spaces = None if self.counts.is_live else self.spaces_if_few(_PICTURED_SPACES)
        return Diagram(spaces, True).svg() if spaces else None

    def search(self, space: str | Iterable[object] = ()) -> Space:
        """The resources that have all the concepts: a list of names, or a SPACE such as `'fiction, !MA'`."""
        selection = self.parser.parse(space)
        clauses = self.scope_key.union(selection.scope)
        return (self.whole._scoped(clauses) if clauses else self).select(selection.concepts)

    def select(self, concepts: Label) -> Space:
        """`search`, by the numbers of concepts."""
        for backend in (self._mined, self.on_demand):
            if backend is not None and (number := backend.find(concepts)) is not None:
                space = spaces_at(self, backend, np.array([number]))[0]
                space.asked = concepts
                return space
        return Space(self, self.on_demand)

    def tally(self, space: Space) -> Tally:
        """How many resources of the space have each concept."""
        if not space.card:
            return Tally(0, 0.0, np.zeros(len(self.schema), np.int64), np.zeros(len(self.schema)))
        return space.lattice.on_demand.tally(space.label)

    def variable_tally(self, space: Space, variable: Variable) -> Tally:
        """`tally`, of the resources that have a number for the variable, and with its sums in place of weights."""
        return self.whole._variable_tallies(space, variable) if space.card else self.tally(space)

    def _count_variable(self, space: Space, variable: Variable) -> Tally:
        return space.lattice.counts.variable_tally(space.label, variable, self.tally(space))

    def sums(self, spaces: Spaces, variable: Variable) -> tuple[Array, Array]:
        """What `spaces.sums` keeps."""
        return sums_of(spaces, variable, self._mined.mined if self._mined and spaces.backend is self._mined else None)

    def measure_column(self, name: str) -> str:
        column = require_column(name, list(self.counts.columns), "measure")
        if self.counts.columns[column] != "number":
            raise ErsmError(f"{column!r} is not a column of numbers, so it cannot be a measure")
        return column

    def _place(self, *spaces: Space) -> _Place:
        if any(space.below_min_card for space in spaces):
            return _Place(self.on_demand, 1)
        return _Place(self._mined or self.on_demand, self.min_card)

    def _held_by_most(self, space: Space, delta: float, weighted: bool) -> Array:
        """The concepts that a space nearer than δ can have."""
        tally = self.tally(space)
        shares = tally.weights / (tally.weight or 1) if weighted else tally.cards / max(1, tally.card)
        return np.union1d(
            integers(space.intent), np.flatnonzero((tally.cards > 0) & (shares > 1 - delta - ROUNDING_ERROR))
        )

    def _among(self, concepts: Label | Array) -> Backend:
        """A back end that is right about the spaces that have no other concepts, and makes one query for them all."""
        patterns = Patterns.of(self.counts, np.asarray(concepts, np.int64))
        return self.on_demand if patterns is None else OnDemandBackend(patterns)

    def _number(self, space: Space, backend: Backend) -> int:
        number = space.number if space.backend is backend else backend.find(space.label)
        if number is None:
            raise ErsmError("that space is no longer there: its table has changed")
        return number

    def _home(self, *spaces: Space) -> Lattice:
        """The lattice, of one scope, that the spaces are in."""
        if not spaces:
            raise ErsmError("that needs at least one space")
        if strays := [own for own in spaces if not isinstance(own, Space)]:
            raise ErsmError(f"expected a space, as search() gives, not a {type(strays[0]).__name__}")
        if any(space.lattice.schema is not self.schema for space in spaces):
            raise ErsmError("that space belongs to another lattice; search for it in this one")
        if len({space.lattice.scope_key for space in spaces}) > 1:
            raise ErsmError("spaces of different scopes do not combine")
        return cast(Lattice, spaces[0].lattice)

    def _around(self, name: str, space: Space, delta: float, weighted: bool, min_card: int | None = None) -> Spaces:
        if not 0 <= delta <= 1:
            raise ErsmError(f"δ must be from 0 to 1, not {delta}")
        home = self._home(space)
        if not space.card:
            return no_spaces(home)
        backend, threshold = home._place(space)
        if min_card is not None and min_card < threshold:
            backend = home.on_demand
        if backend is home.on_demand and delta > 0:
            backend = home._among(space.intent if name == "expand" else home._held_by_most(space, delta, weighted))
        origin = home._number(space, backend)
        distance = Distance(backend, home.counts, origin, weighted and home.counts.is_weighted)
        meets: Array
        if name == "expand":
            found = operations.expand(distance, delta)
            meets = np.full(len(found), origin)
        elif name == "shrink":
            found = meets = operations.shrink(distance, delta, min_card or threshold)
        else:
            found, meets = operations.maxsim(distance, delta, threshold)
        return Spaces(home, backend, found, distance, meets)

    def expand(self, space: Space, delta: float = DELTA, weighted: bool = False) -> Spaces:
        """The largest supersets nearer than δ. At δ = 0, the predecessors."""
        return self._around("expand", space, delta, weighted)

    def shrink(self, space: Space, delta: float = DELTA, weighted: bool = False, min_card: int | None = None) -> Spaces:
        """The smallest subsets nearer than δ. At δ = 0, the successors. `min_card` overrides the lattice's."""
        return self._around("shrink", space, delta, weighted, min_card)

    def maxsim(self, space: Space, delta: float = DELTA, weighted: bool = False) -> Spaces:
        """The largest spaces nearer than δ that overlap this one, and neither contain it nor lie in it."""
        return self._around("maxsim", space, delta, weighted)

    def nearest(self, operation: str, space: Space, weighted: bool = False, beyond: float = 0) -> Space | None:
        """The nearest result of expand, shrink or maxsim, if it has any, when δ = `beyond` gives none."""
        if operation != "maxsim":
            found = self._around(operation, space, 0, weighted)
        else:
            found, delta = no_spaces(self), beyond
            while not len(found) and delta < 1 and len(space.predecessors):
                delta = min(1, delta + _DELTA_STEP)
                try:
                    found = self.maxsim(space, delta, weighted)
                except LimitError:
                    break
        return found.at(found.dists.argmin(keepdims=True))[0] if len(found) and found.dists is not None else None

    def join(self, *spaces: Space) -> Space:
        """The smallest space that contains them all."""
        home = self._home(*spaces)
        intents = [set(space.intent) for space in spaces if space.card]
        return home.select(tuple(sorted(set.intersection(*intents)))) if intents else spaces[0]

    def meet(self, *spaces: Space) -> Space | None:
        """Their intersection, unless that is under `min_card`."""
        home = self._home(*spaces)
        if not all(space.card for space in spaces):
            return None
        backend, min_card = home._place(*spaces)
        number = backend.find(tuple(sorted({concept for space in spaces for concept in space.label})))
        if number is None:
            return None
        met = spaces_at(home, backend, np.array([number]))[0]
        return met if met.card >= min_card or number == ROOT else None

    def interval(self, first: Space, second: Space) -> Spaces:
        """Every space between the two, both included; none if neither contains the other."""
        home = self._home(first, second)
        low, high = sorted((first, second), key=lambda space: space.card)
        if not low.card or not low <= high:
            return no_spaces(home)
        backend, _ = home._place(low)
        if backend is home.on_demand:
            backend = home._among(low.intent)
        return Spaces(home, backend, operations.interval(backend, home._number(low, backend), integers(high.intent)))

    def neighbourhood(self, space: Space, steps: int = 1) -> Spaces:
        """The space, and those at most `steps` edges above or below it."""
        home = self._home(space)
        if not space.card:
            return no_spaces(home)
        backend, min_card = home._place(space)
        return Spaces(home, backend, operations.neighbourhood(backend, home._number(space, backend), steps, min_card))

    @overload
    def filter(self, spaces: Spaces, condition: str, hits: Mapping[str, int] | None = None) -> Spaces: ...
    @overload
    def filter(
        self, spaces: Iterable[Space], condition: str, hits: Mapping[str, int] | None = None
    ) -> Sequence[Space]: ...
    def filter(self, spaces: Iterable[Space], condition: str, hits: Mapping[str, int] | None = None) -> Sequence[Space]:
        """The spaces that satisfy a condition such as `'card >= 3 and has MA'`."""
        holds = parse_condition(condition, self.schema.finder)
        if isinstance(spaces, Spaces):
            return spaces.where(holds(ListFacts(spaces, hits or {})))
        return [space for space in spaces if space.card and holds(ListFacts(space.alone(), hits or {}))[0]]

    @cached_property
    def _column_concepts(self) -> ColumnConcepts:
        return ColumnConcepts(self.whole)

    def target(self, target: Target | str | Iterable[object]) -> Target:
        """Reads a target: a SPACE, for its rate; or a column of numbers, bare or as `mean(COLUMN)`, for its mean."""
        if isinstance(target, Target):
            return target if target.lattice is self.whole else self.target(target.name)
        return read_target(self.whole, self._column_concepts, target.terms if isinstance(target, Space) else target)

    def likely_targets(self, space: Space) -> list[str]:
        """Targets that vary in the space, the likeliest to be wanted first."""
        self._home(space)
        is_list_likely = self.whole.listed and self.target(LISTED).population(space).varies
        likely = likely_targets(space, self._column_concepts)
        return [LISTED, *likely] if is_list_likely else likely

    def rank(
        self,
        space: Space,
        target: Target | str | Iterable[object],
        low: bool = False,
        depth: int = 3,
        top: int = 20,
        min_size: int = 10,
        ignore: str | Iterable[str] = (),
        plain: bool = False,
        on_partial: Callable[[Findings], None] | None = None,
    ) -> Findings:
        """The groups of the space in which the target is highest, or with `low` lowest.

        `on_partial` gets the findings of each lesser depth, to show meanwhile.
        """
        self._home(space)
        options = RankOptions(low, depth, top, min_size, ignore, plain)
        return rank(space, self.target(target), self._column_concepts, options, on_partial)

    def ignorable(self, name: str) -> str:
        """A column or a tag for `rank` to ignore, as ersm spells it. It raises if there is none of that name."""
        found = find_ignored(self.whole, self._column_concepts, name)
        return quoted(found) if isinstance(found, str) else self.schema.names[found]

    def compare(self, a: Space, b: Space | None = None) -> Comparison:
        """What tells A from B, or from all other resources. The two may have different scopes."""
        for space in (a,) if b is None else (a, b):
            self._home(space)
        return compare(a, b, self._column_concepts)

    def sql_where(self, space: Space | str | Iterable[object]) -> str:
        """A space, or a SPACE, as the condition of a SQL `WHERE` on its table."""
        return sql_where(self.whole.counts, tests_of(self.root, space))

    def pandas_expression(self, space: Space | str | Iterable[object]) -> str:
        """A space, or a SPACE, as Python that takes its rows from a data frame named `df`."""
        return pandas_expression(self.whole.counts, tests_of(self.root, space))

    def find_text(self, space: Space, text: str) -> list[tuple[str, int]]:
        """The terms `column~text` that find something in the space, each with its card; most first."""
        return text_matches(self._home(space).counts, space.label, text) if space.card else []

    def find_names(self, space: Space, text: str, limit: int = 20) -> list[tuple[str, int | None]]:
        """The ids that hold a text, best first, each with how many resources of the space have it: None if live."""
        return matching_names(self._home(space).counts, space.label, text, limit) if space.card else []

    def similar(self, name: object, top: int = 10) -> Similar:
        """The resources nearest to the one with that id, by the Jaccard distance of their concepts."""
        return similar_resources(self.root, str(name), top)

    def grid(
        self,
        space: Space,
        by: str | Iterable[object],
        measure: str | Iterable[str] | None = None,
        target: Target | str | Iterable[object] | None = None,
    ) -> Grid:
        """The space split by the children of one to three concepts. A measure is a column, or such as `median(x)`."""
        self._home(space)
        return make_grid(space, by, measure, None if target is None else self.target(target))
