"""What the operations need from a lattice, and what a lattice needs from the resources."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ersm.core.arrays import Array, Ragged
from ersm.core.text import unique_names
from ersm.model.context import Block, Context, Order
from ersm.model.schema import Schema
from ersm.model.scope import Clause, Scope
from ersm.model.variable import Variable

Label = tuple[int, ...]
ROOT = 0


class Backend(Protocol):
    """Spaces are numbers from `ROOT`, and are asked about in batches."""

    visit_limit: int

    def __len__(self) -> int:
        """How many spaces have a number so far."""

    def find(self, concepts: Label) -> int | None:
        """The space of the resources that have all the concepts, if this back end has it."""

    def cards(self, spaces: Array) -> Array: ...

    def weights(self, spaces: Array) -> Array: ...

    def intents(self, spaces: Array) -> Ragged: ...

    def levels(self, spaces: Array) -> Array:
        """A number that rises along every edge from a space to a successor."""

    def predecessors(self, spaces: Array) -> Ragged: ...

    def successors(self, spaces: Array, min_card: int) -> Ragged: ...


class Tally(NamedTuple):
    """A selection's size, and by concept the size of its part that has the concept."""

    card: int
    weight: float
    cards: Array
    weights: Array


class Total(NamedTuple):
    """A variable over a selection. `least` and `greatest` are NaN where no resource has a number."""

    known: int  # how many resources have a number
    sum: float
    least: float
    greatest: float


class MergedRows(NamedTuple):
    """A selection in which one row may stand for several resources that have the same concepts."""

    blocks: list[Block]  # no concept is in two of them
    cards: Array  # by row, how many resources it stands for
    sums: list[Array]  # for each variable that was asked for, its sum by row; a missing number adds nothing


class Groups(NamedTuple):
    """Resources in groups that have the same concepts, among those asked about."""

    masks: Array  # a row of words for each group; concept `i` is bit `i % MASK_BITS` of word `i // MASK_BITS`
    cards: Array
    weights: Array
    concepts: Array | None = None  # what the bits stand for, where they include others, all unset


class GridGroups(NamedTuple):
    """Groups of resources with their positions on each axis of a grid."""

    positions: list[Ragged]
    amounts: list[Array]  # card and weight; then for each variable, its sum and how many resources have a number
    values: Array | None = None  # the cell's number, or else a code for its text; NaN where it is missing


@dataclass(frozen=True)
class Resource:
    id: str
    weight: float
    cells: dict[str, str]


@dataclass(frozen=True)
class Page:
    """Resources by column, which is far quicker for many than one object each."""

    ids: list[str]
    weights: list[float]
    cells: dict[str, list[str]]
    is_keyless: bool = False  # an id is all the cells of its row

    def __iter__(self) -> Iterator[Resource]:
        for name, weight, *values in zip(self.ids, self.weights, *self.cells.values(), strict=True):
            yield Resource(name, weight, dict(zip(self.cells, values, strict=True)))

    @property
    def columns(self) -> dict[str, list[str] | list[float]]:
        """A column of the data that is named `id` or `weight` keeps its name."""
        id_name, weight_name = unique_names(["id", "weight"], self.cells)
        return {id_name: self.ids, weight_name: self.weights, **self.cells}


class Sorting(NamedTuple):
    column: str
    descending: bool = False


class ConceptCounts(Protocol):
    """All that navigating needs to know of the resources. A `label` selects those that have all of its concepts."""

    @property
    def schema(self) -> Schema: ...

    @property
    def visit_limit(self) -> int: ...

    @property
    def has_costly_scans(self) -> bool:
        """Whether a pass over a few of the resources is far quicker than one over all, and worth an extra call."""

    def tally(self, label: Label) -> Tally: ...

    def implications(self, label: Label, candidates: Array, tally: Tally, sources: int) -> Ragged:
        """For each of the first `sources` candidates, the positions of the others that all of its resources have."""

    def groups(self, concepts: Array, needed: Sequence[Label] = ()) -> Iterator[Groups]:
        """The resources in scope. A group may come in several parts.

        Those that have no concept of one of the `needed` sets may be left out.
        """


class Quoting(Protocol):
    """How a dialect of SQL writes a column's name, a text, and texts joined."""

    def name(self, *parts: str) -> str: ...

    def string(self, text: str) -> str: ...

    def concat(self, *texts: str) -> str: ...


class Lookup(Protocol):
    """The names and cells of all resources, whatever the scope."""

    id_column: str | None  # the one column that names them, if there is one

    def spellings(self, names: Collection[str]) -> list[str]:
        """The ids that equal one of these names in any letter case."""

    def names(self, containing: str, limit: int) -> list[str]:
        """Some ids that hold a text in any letter case."""

    def values(self, column: str, limit: int) -> list[str]:
        """Some distinct cells of a column."""


class Counts(ConceptCounts, Protocol):
    """The resources in a scope."""

    @property
    def columns(self) -> Mapping[str, Order]:
        """The cells that each resource comes with."""

    @property
    def rules(self) -> Mapping[str, Mapping[str, Any]]:
        """How each column was read: the keys of its config, and its `unit`, such as `%`. An old index has none."""

    @property
    def measures(self) -> Sequence[str]: ...

    @property
    def is_weighted(self) -> bool: ...

    @property
    def is_live(self) -> bool:
        """Whether they stay in a database, where every count is a query and rows may change."""

    @property
    def has_names(self) -> bool:
        """Whether their ids are names, rather than row numbers."""

    def context_of(self, label: Label) -> Context:
        """The selected resources with all of their concepts and cells. A database refuses."""

    @property
    def lookup(self) -> Lookup: ...

    def within(self, scope: Scope) -> Counts: ...

    def cards(self, label: Label, clauses: Sequence[Clause]) -> list[int]:
        """For each clause, how many selected resources pass it."""

    def refreshed(self) -> Counts:
        """The resources as they are now."""

    @property
    def has_changed(self) -> bool:
        """Whether some of its counts contradict each other, as they may on a live table."""

    def recounted(self) -> Counts:
        """The same concepts, with no memory of earlier counts."""

    def close(self) -> None: ...

    def grid_groups(
        self, label: Label, axes: Sequence[Array], variables: Sequence[Variable], column: str | None = None
    ) -> Iterator[GridGroups]:
        """With a `column`, the resources of a group also have the same cell in it."""

    def totals(self, label: Label, variables: Sequence[Variable]) -> list[Total]: ...

    def variable_tally(self, label: Label, variable: Variable, tally: Tally) -> Tally:
        """The label's `tally` again, of the resources that have a number, and with the variable in place of weight."""

    def histogram(self, label: Label, column: str, edges: Array) -> tuple[Array, Array]:
        """The count and the sum of the numbers under the first edge, between each two, and from the last one up."""

    def merged_rows(self, label: Label, concepts: Array, variables: Sequence[Variable] = ()) -> MergedRows:
        """Which of `concepts` the selected resources have. Equal rows are merged where that is cheap."""

    def distribution(self, label: Label, column: str | None) -> Iterable[tuple[float, int]]:
        """Each distinct number of a column, or with none each weight, and how often it occurs."""

    def frame_index(self, label: Label) -> Any:
        """The labels of the selected resources in the pandas frame that they came from, or None."""

    def cells(self, column: str, clause: Clause) -> list[str]:
        """The distinct cells of a column among the resources that pass a clause. A missing one is empty."""

    def where(self, scope: Scope, write: Callable[[Quoting], str]) -> str | None:
        """In a database, a condition for the scope: what `write` gives, if that selects the same rows. Else None."""

    def nearest(self, concepts: Array, counted: Array, count: int) -> list[tuple[str, float]]:
        """The ids whose concepts, among the `counted`, are nearest to `concepts`, each with its Jaccard distance."""

    def constants(self, label: Label) -> dict[str, str]:
        """The columns in which all selected resources have one value."""

    def pages(self, label: Label, start: int, count: int | None, sorting: Sorting | None) -> Iterator[Page]:
        """Heaviest first, unless sorted by a column; missing cells then come last."""
