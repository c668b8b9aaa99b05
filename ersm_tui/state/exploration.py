"""The exploration state. It never changes in place, so a step that is cancelled or fails leaves no trace."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ersm.frontend import ALL_ROWS, DELTA, ErsmError, Label, Lattice, Sorting, Space, Target, Wording, hit_key
from ersm_tui.state.grid import GridSettings
from ersm_tui.state.ranking import RankSettings

Terms = tuple[str, ...]
DELTAS = (0, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1)
TARGET_ORDERS = ("highest", "lowest")
_HISTORY = 1000


@dataclass(frozen=True, eq=False)
class Place:
    """A space, with the query that led to it."""

    terms: Terms
    asked: Label
    space: Space
    key: str  # for its hits, whatever the query

    @property
    def text(self) -> str:
        return ", ".join(self.terms)


@dataclass(frozen=True)
class ListSettings:
    """What the lattice pane lists. These last for one step."""

    operation: str | None = None
    condition: str | None = None
    below_min_card: bool = False
    is_whole: bool = False  # every step, not just the first


@dataclass(frozen=True)
class FacetSettings:
    order: str = "default"
    text: str = ""
    whole_schema: bool = False
    opened: Mapping[str, bool] = field(default_factory=dict)


@dataclass(frozen=True)
class Exploration:
    lattice: Lattice
    wording: Wording
    place: Place
    past: tuple[Terms, ...] = ()
    future: tuple[Terms, ...] = ()
    marks: tuple[Place, ...] = ()
    marked_rows: tuple[str, ...] = ()  # ids
    delta: float = DELTA
    weighted: bool = False
    order: str = "default"
    is_exact: bool = False  # the panel lists the exact neighbours, not the plain steps
    listed: ListSettings = ListSettings()
    facets: FacetSettings = FacetSettings()
    sorting: Sorting | None = None
    by_mu: bool = False  # with no sorting, the resources are ordered by μ
    all_views: bool = False
    axes: Terms = ()
    target: Target | None = None
    ranking: RankSettings = field(default_factory=RankSettings)
    grid: GridSettings = field(default_factory=GridSettings)

    @classmethod
    def start(cls, lattice: Lattice, space: str = "") -> Exploration:
        return cls(lattice, Wording(lattice), find(lattice, space), grid=GridSettings.usual(lattice))

    @property
    def space(self) -> Space:
        return self.place.space

    @property
    def subject(self) -> object:
        """What the figures of every list depend on. When it changes, they are all made again."""
        return self.place, self.target

    def with_target(self, text: str | None) -> Exploration:
        """None clears it."""
        if text is None:
            order, facets = (
                "default" if order in TARGET_ORDERS else order for order in (self.order, self.facets.order)
            )
            return replace(self, target=None, order=order).with_facets(order=facets)
        target = self.lattice.target(text)
        if not target.overall.varies:
            raise ErsmError(f"{target.name} is the same for every row that has it, so it cannot be a target")
        return replace(self, target=target, grid=replace(self.grid, shows_target=True))

    def ignoring(self, names: Iterable[str]) -> Exploration:
        """With further columns or tags that findings take no terms from."""
        ignored = [*self.ranking.ignore, *map(self.lattice.ignorable, names)]
        return self.with_ranking(ignore=tuple(dict.fromkeys(ignored)))

    def with_ranking(self, **settings: Any) -> Exploration:
        return replace(self, ranking=replace(self.ranking, **settings))

    @property
    def operation_key(self) -> object:
        """What the results of the listed operation depend on, besides the space. None if there is no operation."""
        return self.listed.operation and (self.listed.operation, self.delta, self.weighted, self.operands)

    def _at(self, place: Place, **history: Any) -> Exploration:
        asked = {self.lattice.schema.names[concept] for concept in place.asked}
        opened = {name: is_open for name, is_open in self.facets.opened.items() if name not in asked}
        facets = replace(self.facets, text="", opened=opened)
        return replace(self, place=place, listed=ListSettings(), facets=facets, all_views=False, **history)

    def search(self, space: str | Iterable[str]) -> Exploration:
        place = find(self.lattice, space)
        if place.terms == self.place.terms:
            return replace(self, listed=ListSettings())
        return self._at(place, past=(*self.past[-_HISTORY:], self.place.terms), future=())

    def narrow(self, terms: Iterable[str]) -> Exploration:
        return self.search([*self.place.terms, *terms])

    def go(self, space: Space) -> Exploration:
        """Keeps the terms that still hold, and adds as few as reach the space."""
        home, names, intent = space.lattice, self.lattice.schema.names, set(space.intent)
        asked, cards = [concept for concept in self.place.asked if concept in intent], home.tally(home.root).cards
        while missing := intent.difference(home.select(tuple(sorted(asked))).intent):
            if missing.issubset(asked):
                break  # the table has changed
            asked.append(min(self.wording.most_telling(self.wording.lowest(missing)), key=cards.__getitem__))
        terms = [*(clause.text for clause in home.scope), *(names[concept] for concept in asked)]
        return self.search([*(term for term in self.place.terms if term in terms), *terms])

    def back(self) -> Exploration:
        if not self.past:
            raise ErsmError("this is where you started")
        future = (self.place.terms, *self.future)
        return self._at(find(self.lattice, self.past[-1]), past=self.past[:-1], future=future)

    def forward(self) -> Exploration:
        if not self.future:
            raise ErsmError("there is no step to go forward to")
        past = (*self.past, self.place.terms)
        return self._at(find(self.lattice, self.future[0]), past=past, future=self.future[1:])

    def refreshed(self, lattice: Lattice) -> Exploration:
        """The same place in newer data, less any term that is gone from it."""

        def known(terms: Terms) -> Terms:
            return tuple(term for term in terms if _is_known(lattice, term))

        return replace(
            self,
            lattice=lattice,
            wording=Wording(lattice),
            place=find(lattice, known(self.place.terms)),
            marks=tuple(find(lattice, mark.terms) for mark in self.marks if known(mark.terms) == mark.terms),
            past=tuple(map(known, self.past)),
            future=tuple(map(known, self.future)),
            axes=known(self.axes),
            target=self.target and _target_if_known(lattice, self.target.name),
            ranking=self.ranking.within(lattice),
            sorting=self.sorting if self.sorting and self.sorting.column in lattice.counts.columns else None,
        )

    def lost_in(self, newer: Exploration) -> list[str]:
        """The terms of the search, the marks and the axes that `refreshed` had to drop; and the target, if it did."""
        terms = [*self.place.terms, *(term for mark in self.marks for term in mark.terms), *self.axes]
        lost = [term for term in dict.fromkeys(terms) if not _is_known(newer.lattice, term)]
        return [*lost, f"the target {self.target.name}"] if self.target and not newer.target else lost

    def toggle_mark(self, place: Place) -> Exploration:
        others = tuple(mark for mark in self.marks if mark.space != place.space)
        return replace(self, marks=others if len(others) < len(self.marks) else (*others, place))

    @property
    def operands(self) -> list[Space]:
        """For join, meet and interval: the marked spaces, with this one if only one is marked."""
        spaces = [mark.space for mark in self.marks]
        return [*spaces, self.space] if len(spaces) == 1 else spaces

    def listing(self, **settings: Any) -> Exploration:
        return replace(self, listed=replace(self.listed, **settings))

    def with_facets(self, **settings: Any) -> Exploration:
        return replace(self, facets=replace(self.facets, **settings))

    def step_delta(self, steps: int) -> Exploration:
        return replace(self, delta=DELTAS[max(0, min(len(DELTAS) - 1, DELTAS.index(self.delta) + steps))])

    def axis_for(self, concept: int) -> str:
        """A leaf would make an axis of one value, so its parent stands in."""
        schema = self.lattice.schema
        is_leaf = not len(schema.children[concept]) and len(schema.parents[concept])
        return schema.names[int(schema.parents[concept][0]) if is_leaf else concept]

    def toggle_axis(self, concept: int) -> Exploration:
        axis = self.axis_for(concept)
        others = tuple(other for other in self.axes if other != axis)
        return replace(self, axes=others if axis in self.axes else (*others[-2:], axis))

    def breadcrumbs(self) -> list[str]:
        """Each step by what it changed."""
        trail, crumbs = [*self.past[-20:], self.place.terms], []
        for before, after in zip([(), *trail], trail, strict=False):
            added = [self._short(term) for term in after if term not in before]
            dropped = [f"−{self._short(term)}" for term in before if term not in after]
            crumbs.append(", ".join(added or dropped) if after else ALL_ROWS)
        return crumbs

    def _short(self, term: str) -> str:
        concept = self.lattice.schema.finder.exact.get(term)
        return term if concept is None else self.wording.short(concept)


def find(lattice: Lattice, space: str | Iterable[str]) -> Place:
    """Its terms are spelled as the product prints them, in the order typed, without a concept above another."""
    parser, schema = lattice.parser, lattice.schema
    parsed = {term: parser.term(term) for term in parser.terms(space)}
    asked = schema.label_of(term for term in parsed.values() if isinstance(term, int))
    terms = [
        schema.names[term] if isinstance(term, int) else term.text
        for term in dict.fromkeys(parsed.values())
        if term in asked or not isinstance(term, int)
    ]
    found = lattice.search(terms)
    return Place(tuple(terms), asked, found, hit_key(found.terms) if found.card else "")


def _target_if_known(lattice: Lattice, name: str) -> Target | None:
    try:
        return lattice.target(name)
    except ErsmError:
        return None


def _is_known(lattice: Lattice, term: str) -> bool:
    try:
        lattice.parser.term(term)
    except ErsmError:
        return False
    return True
