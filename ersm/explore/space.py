"""A space, and lists of spaces that make their members only as they are read."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any, NamedTuple, Protocol, overload

import numpy as np

from ersm.backends.on_demand import OnDemandBackend
from ersm.backends.protocols import Backend, Counts, Label, Page, Resource, Sorting, Tally
from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, chunks
from ersm.core.cancel import checkpoint
from ersm.core.errors import ErsmError
from ersm.core.results import Record, Result, table_html
from ersm.core.text import rounded_text, tidy, tidy_sum, visible
from ersm.explore.distance import Distance
from ersm.explore.irreducible import irreducible_views
from ersm.explore.naming import Naming
from ersm.explore.selection import SelectionParser
from ersm.model.names import require_column
from ersm.model.schema import Schema
from ersm.model.scope import Clause, Scope
from ersm.model.variable import Variable

View = tuple[str, ...]
_BATCH = 2048
_SHOWN = 10


class Owner(Protocol):
    """What a space, and any analysis of one, needs of its lattice. `Navigator` documents each member."""

    counts: Counts
    schema: Schema
    min_card: int
    scope: Scope
    scope_key: frozenset[Clause]
    on_demand: OnDemandBackend

    @property
    def whole(self) -> Owner: ...

    @property
    def root(self) -> Space: ...

    @property
    def parser(self) -> SelectionParser: ...

    @property
    def naming(self) -> Naming: ...

    def search(self, space: str | Iterable[object] = ()) -> Space: ...

    def select(self, concepts: Label) -> Space: ...

    def tally(self, space: Space) -> Tally: ...

    def variable_tally(self, space: Space, variable: Variable) -> Tally: ...

    def sums(self, spaces: Spaces, variable: Variable) -> tuple[Array, Array]: ...

    def measure_column(self, name: str) -> str: ...

    def expand(self, space: Space, delta: float) -> Spaces: ...

    def shrink(self, space: Space, delta: float, weighted: bool = False, min_card: int | None = None) -> Spaces: ...


class Views(list[View]):
    """Short ones first. `truncated` says that there may be more."""

    truncated = False


class Measure(NamedTuple):
    sum: float
    mean: float | None


class Space:
    """The resources that have every concept of some set. With `card` 0, a selection that matched nothing."""

    def __init__(
        self,
        lattice: Owner,
        backend: Backend,
        number: int = -1,
        card: int = 0,
        weight: float = 0.0,
        intent: Label = (),
        closed_view: View = (),
        dist: float | None = None,
        listed: tuple[Spaces, int] | None = None,
    ) -> None:
        self._listed = listed
        self.asked: Label | None = None  # the concepts that were searched for, if a search found it
        self.lattice, self.backend, self.number = lattice, backend, number
        self.card, self.weight, self.intent, self.closed_view, self.dist = card, weight, intent, closed_view, dist

    @property
    def mean_weight(self) -> float | None:
        return tidy(self.weight / self.card) if self.card else None

    @property
    def below_min_card(self) -> bool:
        """If so, it is answered in the lattice of threshold 1."""
        return self.card == 0 or (self.card < self.lattice.min_card and self.card < self.lattice.root.card)

    @cached_property
    def label(self) -> Label:
        """Concepts that select it."""
        if self.backend is self.lattice.on_demand:
            return self.lattice.on_demand.label(self.number)
        exact = self.lattice.schema.finder.exact
        return tuple(sorted({exact[name] for name in self.closed_view}.difference(self.lattice.root.intent)))

    @property
    def terms(self) -> list[str]:
        """A SPACE that finds it again: its scope, and its closed view less what all resources share."""
        everywhere = self.lattice.root.closed_view
        return [*(clause.text for clause in self.lattice.scope), *(n for n in self.closed_view if n not in everywhere)]

    @cached_property
    def predecessors(self) -> Spaces:
        return self.lattice.expand(self, 0)

    @cached_property
    def successors(self) -> Spaces:
        return self.lattice.shrink(self, 0)

    @cached_property
    def irreducible_views(self) -> Views:
        return self.shortest_views(limits.IRREDUCIBLE_VIEWS)

    def shortest_views(self, limit: int) -> Views:
        """The first `limit` irreducible views."""
        views = Views()
        if self.card:
            above, schema = self.backend.predecessors(np.array([self.number])).items, self.lattice.schema
            place_of, gaps = np.zeros(len(schema), np.intp), np.ones((len(above), len(self.intent)), bool)
            place_of[list(self.intent)] = np.arange(len(self.intent))
            for batch in chunks(len(above), _BATCH):
                checkpoint()
                intents = self.backend.intents(above[batch])
                gaps[batch.start + intents.owners(), place_of[intents.items]] = False
            found, views.truncated = irreducible_views(schema, list(self.intent), gaps, limit)
            named = [tuple(sorted(schema.names[concept] for concept in view)) for view in found]
            views.extend(sorted(named, key=lambda view: (len(view), view)))
        return views

    def top(self, k: int) -> list[Resource]:
        """The `k` heaviest resources, ties in input order."""
        return list(self.resources(count=k))

    def resources(
        self, start: int = 0, count: int | None = None, sort: str | None = None, descending: bool = False
    ) -> Iterator[Resource]:
        return chain.from_iterable(self.pages(start, count, sort, descending))

    def pages(
        self, start: int = 0, count: int | None = None, sort: str | None = None, descending: bool = False
    ) -> Iterator[Page]:
        if start < 0 or (count or 0) < 0:
            raise ErsmError("a number of resources cannot be negative")
        counts = self.lattice.counts
        sorting = None if sort is None else Sorting(require_column(sort, list(counts.columns), "sort"), descending)
        if start >= self.card or count == 0:
            return iter(())
        return counts.pages(self.label, start, count and min(count, self.card), sorting)

    def frame(self, kind: str = "pandas") -> Any:
        """The resources as a `pandas`, `polars` or `arrow` table."""
        from ersm.explore.frames import resource_frame

        counts = self.lattice.counts
        index = counts.frame_index(self.label if self.card else ())
        return resource_frame(self.pages(), counts.columns, kind, None if index is None else index[: self.card])

    def _repr_html_(self) -> str:
        """In a notebook: its first resources."""
        columns = next(self.pages(0, _SHOWN), Page([], [], {})).columns
        return table_html(list(columns), list(zip(*columns.values(), strict=True)), self.card, repr(self)[1:-1])

    def record(self, with_dist: bool = True) -> Record:
        """As JSON gives it."""
        record: Record = {"card": self.card, "weight": self.weight, "closed_view": self.closed_view}
        if with_dist and self.dist is not None:
            record["dist"] = self.dist
        if measures := self.measures:
            record["measures"] = {column: measure._asdict() for column, measure in measures.items()}
        return record

    def flat_record(self) -> Record:
        """As a row of a table, with a column for each measure's sum and mean."""
        record = self.record()
        measures = record.pop("measures", {})
        return record | {f"{name}({column})": number for column, of in measures.items() for name, number in of.items()}

    def measure(self, column: str) -> Measure:
        name = self.lattice.measure_column(column)
        if not self.card:
            return Measure(0.0, None)
        if self._listed:
            spaces, position = self._listed
            known, total = (amounts[position].item() for amounts in spaces.sums(name))
        else:
            known, total = self.lattice.counts.totals(self.label, [name])[0][:2]
        total = tidy_sum(total, known, partial(self.extremes, name))
        return Measure(total, tidy(total / known) if known else None)

    def extremes(self, column: str) -> tuple[float, float]:
        """The least and the greatest of its numbers in a column."""
        return self.lattice.counts.totals(self.label, [column])[0][2:]

    @property
    def measures(self) -> dict[str, Measure]:
        return {column: self.measure(column) for column in self.lattice.counts.measures}

    def alone(self) -> Spaces:
        """A list of this space only, which keeps its distance."""
        if self._listed:
            return self._listed[0].where(np.array([self._listed[1]]))
        return Spaces(self.lattice, self.backend, np.array([self.number] if self.card else [], np.int64))

    @property
    def list_length(self) -> int:
        """Of the list that it came from, or 1."""
        return len(self._listed[0]) if self._listed else 1

    def lies_in(self, other: Space) -> bool:
        """Whether its scope and its concepts include the other's. Unlike `<=`, it takes spaces of different scopes."""
        return self.lattice.scope_key >= other.lattice.scope_key and set(other.intent) <= set(self.intent)

    def _key(self) -> tuple[object, ...]:
        return self.lattice.scope_key, self.card, self.closed_view

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Space) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __le__(self, other: Space) -> bool:
        if self.lattice.scope_key != other.lattice.scope_key:
            raise ErsmError("spaces of different scopes do not combine")
        return self.card == 0 or (other.card > 0 and set(other.intent) <= set(self.intent))

    def __lt__(self, other: Space) -> bool:
        return self <= other and self.card < other.card

    def __repr__(self) -> str:
        naming = self.lattice.naming
        names = (
            sorted(map(naming.name, naming.sufficient(self.intent, self.card, asked=self.asked))) if self.card else []
        )
        view = ", ".join([*(clause.text for clause in self.lattice.scope), *names])
        shown = visible(view) or ("any" if self.card else "nothing")
        dist = "" if self.dist is None else f", dist {self.dist:.3g}"
        return f"<Space {{{shown}}}: card {self.card:,}, weight {rounded_text(self.weight)}{dist}>"


def spaces_at(lattice: Owner, backend: Backend, numbers: Array, *more: Iterable[Any]) -> list[Space]:
    intents = backend.intents(numbers)
    fields = zip(
        numbers.tolist(),
        backend.cards(numbers).tolist(),
        map(tidy, backend.weights(numbers).tolist()),
        map(tuple, intents.tolist()),
        lattice.schema.views(intents),
        *more,
        strict=True,
    )
    return [Space(lattice, backend, *each) for each in fields]


@dataclass(frozen=True, eq=False, repr=False)
class Spaces(Sequence[Space], Result):
    """Largest first, then by closed view. The arrays, though, are in no particular order."""

    lattice: Owner
    backend: Backend
    numbers: Array
    distance: Distance | None = None
    meets: Array | None = None

    @cached_property
    def cards(self) -> Array:
        return self.backend.cards(self.numbers)

    @cached_property
    def weights(self) -> Array:
        return self.backend.weights(self.numbers)

    @cached_property
    def dists(self) -> Array | None:
        return None if self.distance is None or self.meets is None else self.distance.to(self.numbers, self.meets)

    @cached_property
    def sums(self) -> Callable[[Variable], tuple[Array, Array]]:
        """Gives, for each space, how many of its resources have a number for a variable, and their sum."""
        return cache(partial(self.lattice.sums, self))

    def where(self, keep: Array) -> Spaces:
        meets = None if self.meets is None else self.meets[keep]
        return Spaces(self.lattice, self.backend, self.numbers[keep], self.distance, meets)

    def at(self, positions: Array) -> list[Space]:
        """The spaces at these positions of the arrays."""
        dists = [None] * len(positions) if self.dists is None else self.dists[positions].tolist()
        batch = self.where(positions)  # spaces that are read together have their measures summed together
        listed = [(batch, position) for position in range(len(positions))]
        return spaces_at(self.lattice, self.backend, self.numbers[positions], dists, listed)

    def unordered(self) -> Iterator[Space]:
        """In the order of the arrays, which costs no sorting."""
        for batch in chunks(len(self), _BATCH):
            for space in self.at(np.arange(batch.start, batch.stop)):
                checkpoint()
                yield space

    @cached_property
    def _ordering(self) -> tuple[Array, Array, Array]:
        order = np.argsort(-self.cards, kind="stable")
        return order, -self.cards[order], np.zeros(len(order), bool)

    def positions(self, start: int, stop: int) -> Array:
        """Where in the arrays the members `start` to `stop` are. Ties are settled only as far as they are read."""
        order, keys, is_settled = self._ordering
        unsettled = start + np.flatnonzero(~is_settled[start:stop])
        if len(unsettled):
            tied = slice(keys.searchsorted(keys[unsettled[0]]), keys.searchsorted(keys[unsettled[-1]], "right"))
            views: list[bytes] = []
            for batch in chunks(tied.stop - tied.start, _BATCH):
                checkpoint()
                views += self.lattice.schema.view_keys(self.backend.intents(self.numbers[order[tied][batch]]))
            order[tied] = [row[2] for row in sorted(zip(keys[tied].tolist(), views, order[tied].tolist(), strict=True))]
            is_settled[tied] = True
        return order[start:stop]

    def fields(self) -> list[str]:
        measures = [f"{name}({column})" for column in self.lattice.counts.measures for name in Measure._fields]
        return ["card", "weight", "closed_view", *([] if self.distance is None else ["dist"]), *measures]

    def records(self) -> Iterator[Record]:
        return (space.flat_record() for space in self)

    def json_value(self) -> Iterator[Record]:
        return (space.record() for space in self)

    def __len__(self) -> int:
        return len(self.numbers)

    @overload
    def __getitem__(self, index: int) -> Space: ...
    @overload
    def __getitem__(self, index: slice) -> list[Space]: ...
    def __getitem__(self, index: int | slice) -> Space | list[Space]:
        wanted = range(len(self))[index]
        if isinstance(wanted, int):
            return self.at(self.positions(wanted, wanted + 1))[0]
        if not wanted:
            return []
        low, high = sorted((wanted[0], wanted[-1]))
        return self.at(self.positions(low, high + 1)[:: wanted.step])

    def __contains__(self, space: object) -> bool:
        if not isinstance(space, Space) or space.lattice.scope_key != self.lattice.scope_key:
            return False
        if space.backend is self.backend:
            return space.number in self.numbers
        alike = np.flatnonzero(self.cards == space.card)
        return bool(len(alike)) and space in self.at(alike)

    def __iter__(self) -> Iterator[Space]:
        for batch in chunks(len(self), _BATCH):
            checkpoint()
            yield from self[batch]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        more = [f"… {len(self) - _SHOWN:,} more"] if len(self) > _SHOWN else []
        return "[" + ",\n ".join([*map(repr, self[:_SHOWN]), *more]) + "]"


def no_spaces(lattice: Owner) -> Spaces:
    return Spaces(lattice, lattice.on_demand, NOTHING)
