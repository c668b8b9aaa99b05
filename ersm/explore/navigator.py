"""Search and the operations, over whichever back end holds the answer."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, Self, cast, overload

import numpy as np

from ersm.backends.mined import MinedBackend
from ersm.backends.on_demand import OnDemandBackend
from ersm.backends.patterns import Patterns
from ersm.backends.protocols import ROOT, Backend, Counts, Label, Tally
from ersm.core.arrays import Array, integers
from ersm.core.errors import ErsmError, LimitError
from ersm.core.exact import ROUNDING_ERROR
from ersm.explore import operations
from ersm.explore.condition import parse_condition
from ersm.explore.distance import Distance
from ersm.explore.facts import ListFacts
from ersm.explore.naming import Naming
from ersm.explore.selection import SelectionParser
from ersm.explore.space import Space, Spaces, no_spaces, spaces_at
from ersm.explore.sums import sums_of
from ersm.model.mined import Mined
from ersm.model.names import require_column
from ersm.model.scope import Clause, Scope
from ersm.model.variable import Variable

DELTA = 0.2
_DELTA_STEP = 0.1


class _Where(NamedTuple):
    """Where an operation runs."""

    backend: Backend
    min_card: int


class Navigator:
    """The spaces of one scope that have at least `min_card` resources. `ersm.Lattice` adds the analyses."""

    def __init__(
        self,
        counts: Counts,
        min_card: int,
        mined: Mined | None = None,
        notes: Sequence[str] = (),
        scope: Scope = (),
        whole: Self | None = None,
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

    def _narrow(self, clauses: frozenset[Clause]) -> Self:
        scope = tuple(sorted(clauses, key=lambda clause: clause.text))
        return type(self)(self.counts.within(scope), self.min_card, scope=scope, whole=self)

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

    def _where(self, *spaces: Space) -> _Where:
        if any(space.below_min_card for space in spaces):
            return _Where(self.on_demand, 1)
        return _Where(self._mined or self.on_demand, self.min_card)

    def _concepts_of_most(self, space: Space, delta: float, weighted: bool) -> Array:
        """The concepts that a space nearer than δ can have."""
        tally = self.tally(space)
        shares = tally.weights / (tally.weight or 1) if weighted else tally.cards / max(1, tally.card)
        return np.union1d(
            integers(space.intent), np.flatnonzero((tally.cards > 0) & (shares > 1 - delta - ROUNDING_ERROR))
        )

    def _backend_for(self, concepts: Label | Array) -> Backend:
        """A back end that is right about the spaces that have no other concepts, and makes one query for them all."""
        patterns = Patterns.of(self.counts, np.asarray(concepts, np.int64))
        return self.on_demand if patterns is None else OnDemandBackend(patterns)

    def _number(self, space: Space, backend: Backend) -> int:
        number = space.number if space.backend is backend else backend.find(space.label)
        if number is None:
            raise ErsmError("that space is no longer there: its table has changed")
        return number

    def _lattice_of(self, *spaces: Space) -> Self:
        """The lattice, of one scope, that the spaces are in."""
        if not spaces:
            raise ErsmError("that needs at least one space")
        if strays := [each for each in spaces if not isinstance(each, Space)]:
            raise ErsmError(f"expected a space, as search() gives, not a {type(strays[0]).__name__}")
        if any(space.lattice.schema is not self.schema for space in spaces):
            raise ErsmError("that space belongs to another lattice; search for it in this one")
        if len({space.lattice.scope_key for space in spaces}) > 1:
            raise ErsmError("spaces of different scopes do not combine")
        return cast(Self, spaces[0].lattice)

    def _around(self, name: str, space: Space, delta: float, weighted: bool, min_card: int | None = None) -> Spaces:
        if not 0 <= delta <= 1:
            raise ErsmError(f"δ must be from 0 to 1, not {delta}")
        lattice = self._lattice_of(space)
        if not space.card:
            return no_spaces(lattice)
        backend, threshold = lattice._where(space)
        if min_card is not None and min_card < threshold:
            backend = lattice.on_demand
        if backend is lattice.on_demand and delta > 0:
            backend = lattice._backend_for(
                space.intent if name == "expand" else lattice._concepts_of_most(space, delta, weighted)
            )
        origin = lattice._number(space, backend)
        distance = Distance(backend, lattice.counts, origin, weighted and lattice.counts.is_weighted)
        meets: Array
        if name == "expand":
            found = operations.expand(distance, delta)
            meets = np.full(len(found), origin)
        elif name == "shrink":
            found = meets = operations.shrink(distance, delta, min_card or threshold)
        else:
            found, meets = operations.maxsim(distance, delta, threshold)
        return Spaces(lattice, backend, found, distance, meets)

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
        return found.at(np.array([found.dists.argmin()]))[0] if len(found) and found.dists is not None else None

    def join(self, *spaces: Space) -> Space:
        """The smallest space that contains them all."""
        lattice = self._lattice_of(*spaces)
        intents = [set(space.intent) for space in spaces if space.card]
        return lattice.select(tuple(sorted(set.intersection(*intents)))) if intents else spaces[0]

    def meet(self, *spaces: Space) -> Space | None:
        """Their intersection, unless that is under `min_card`."""
        lattice = self._lattice_of(*spaces)
        if not all(space.card for space in spaces):
            return None
        backend, min_card = lattice._where(*spaces)
        number = backend.find(tuple(sorted({concept for space in spaces for concept in space.label})))
        if number is None:
            return None
        met = spaces_at(lattice, backend, np.array([number]))[0]
        return met if met.card >= min_card or number == ROOT else None

    def interval(self, first: Space, second: Space) -> Spaces:
        """Every space between the two, both included; none if neither contains the other."""
        lattice = self._lattice_of(first, second)
        low, high = sorted((first, second), key=lambda space: space.card)
        if not low.card or not low <= high:
            return no_spaces(lattice)
        backend, _ = lattice._where(low)
        if backend is lattice.on_demand:
            backend = lattice._backend_for(low.intent)
        return Spaces(
            lattice, backend, operations.interval(backend, lattice._number(low, backend), integers(high.intent))
        )

    def neighbourhood(self, space: Space, steps: int = 1) -> Spaces:
        """The space, and those at most `steps` edges above or below it."""
        lattice = self._lattice_of(space)
        if not space.card:
            return no_spaces(lattice)
        backend, min_card = lattice._where(space)
        return Spaces(
            lattice, backend, operations.neighbourhood(backend, lattice._number(space, backend), steps, min_card)
        )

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
