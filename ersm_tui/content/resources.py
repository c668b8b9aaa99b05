"""The rows of the Resources tab."""

from collections.abc import Iterator
from itertools import chain

from ersm.frontend import Page, Resource, Sorting, VotedResources, rounded_text, voted_resources
from ersm_tui.content.links import link_of
from ersm_tui.content.rows import Listing, Row, Section
from ersm_tui.state.exploration import Exploration

MU, VOTES = "μ", "votes"


class Resources:
    """The resources of the current space, in the user's order. All of it runs on the worker."""

    def __init__(self, state: Exploration, folder: str | None = None) -> None:
        """`folder` is given if the ids are paths in it."""
        self._state, self._folder, self._identity = state, folder, state.wording.identity
        self._is_weighted = state.lattice.counts.is_weighted
        self._voted: VotedResources | None = voted_resources(state.space, state.place.asked)
        # Where every resource weighs the same, the source's order says less than the votes do.
        self.sorting = state.sorting
        if self._voted and not self.sorting and (state.by_mu or not self._is_weighted):
            self._by_votes = self._voted.ordered(state.by_mu)
            self.sorting = Sorting(MU if state.by_mu else VOTES, descending=True)

    def pages(self, start: int = 0, count: int | None = None) -> Iterator[Page]:
        if self.sorting and not self._state.sorting:
            return self._by_votes.pages((), start, count, None)
        return self._state.space.pages(start, count, *(self.sorting or ()))

    def listing(self) -> Listing:
        space = self._state.space
        if not space.card:
            return Listing([], "No resources.")

        def make(start: int, stop: int) -> Iterator[Row]:
            return map(self._row, chain.from_iterable(self.pages(start, stop - start)))

        first, rest = self._columns()
        headers = [name or "id" for name in first]
        if self._is_weighted:
            headers.append("weight")
        if self._voted:
            headers += [MU, VOTES]
        name = self._state.place.terms, self.sorting
        return Listing(
            [Section(space.card, make)], name=name, headers=[*headers, *rest], pinned=len(first), sorting=self.sorting
        ).with_columns(())

    def _columns(self) -> tuple[list[str | None], list[str]]:
        """Those that identify a row, with None for its id; and the others."""
        identity = self._identity
        first: list[str | None] = [identity.name_column] if identity.name_column else []
        if identity.shows_id or identity.id_column:
            first.append(identity.id_column)
        first = list(dict.fromkeys(first)) or [*identity.columns[:1]] or [None]
        return first, [name for name in identity.columns if name not in first]

    def _row(self, resource: Resource) -> Row:
        first, rest = self._columns()
        cells = [resource.id if name is None else resource.cells[name] for name in first]
        if self._is_weighted:
            cells.append(rounded_text(resource.weight))
        if self._voted:
            vote = self._voted.vote(resource.id)
            cells += [f"{vote.mu:.2f}", f"{rounded_text(vote.given)} of {rounded_text(vote.total)}"]
        cells += [resource.cells[name] for name in rest]
        links = [link_of(cell, self._folder if cell == resource.id else None) for cell in cells]
        name = self._identity.name(resource) or resource.id
        to_copy = next((cell for cell, link in zip(cells, links, strict=True) if link), name)
        return Row(name, cells=cells, links=links, value=to_copy, resource=resource)
