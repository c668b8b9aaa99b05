"""The Resources tab: the rows themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from ersm.frontend import Sorting, rounded_text, write_resources
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.rows import Listing, Row, Section
from ersm_tui.panes.table import TablePane
from ersm_tui.prompts.prompt import Choice, Prompt
from ersm_tui.prompts.search import Search
from ersm_tui.state.exploration import Exploration
from ersm_tui.tabs.page import TextPage, field_rows
from ersm_tui.tabs.tab import Export, Tab


class ResourcesTab(Tab):
    title = "Resources"
    needs_room = True
    pane: TablePane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, TablePane(browser.worker)

    def load(self) -> None:
        state = self.browser.state
        self.pane.sorting, self.pane.marked_rows = state.sorting, state.marked_rows
        self.pane.load((state.place, state.sorting), lambda: _listing(state))

    def footer(self) -> Sequence[str]:
        space = "row_space:shared" if self.browser.state.marked_rows else "row_space:its space"
        return "go:details", "search", "sort", "similar", space, "right:columns", "export", "switch:pane", "zoom"

    def go(self) -> bool:
        if (row := self.pane.row) and self.pane.listing:
            cells = zip(self.pane.listing.headers, row.cells, strict=False)
            lines = [line for name, cell in cells for line in field_rows(name, cell, self.browser.size[0])]
            self.browser.show_page(TextPage(self.browser, row.text, lines))
        return True

    def filter_prompt(self) -> Prompt:
        return Search(self.browser)

    def _sort(self, sorting: Sorting | None) -> None:
        self.browser.adopt(replace(self.browser.state, sorting=sorting))

    def sort_choices(self) -> list[Choice]:
        choices = [Choice("weight", "heaviest first, then as in the source", partial(self._sort, None))]
        for column in self.browser.state.lattice.counts.columns:
            choices.append(Choice(column, "ascending", partial(self._sort, Sorting(column))))
            choices.append(Choice(column, "descending", partial(self._sort, Sorting(column, True))))
        return choices

    def sort_by(self, title: str) -> None:
        """A second click turns the order round."""
        state = self.browser.state
        is_column = title in state.lattice.counts.columns
        self._sort(Sorting(title, state.sorting == Sorting(title)) if is_column else None)

    def exports(self) -> list[Export]:
        state = self.browser.state

        def write(file: IO[str], is_json: bool) -> int:
            return write_resources(file, state.space.pages(0, None, *(state.sorting or ())), is_json)

        return [Export("resources", "every resource here", write)]


def _listing(state: Exploration) -> Listing:
    space, is_weighted = state.space, state.lattice.counts.is_weighted
    sort, descending = state.sorting or (None, False)
    sample = next(space.pages(0, 8, sort, descending), None)
    if sample is None:
        return Listing([], "No resources.")
    # An id that merely repeats cells gives way to a column.
    id_column = next((name for name, cells in sample.cells.items() if cells == sample.ids or sample.is_keyless), None)
    others = [name for name in sample.cells if name != id_column]

    def make(start: int, stop: int) -> Iterator[Row]:
        for resource in space.resources(start, stop - start, sort, descending):
            cells = [resource.id if id_column is None else resource.cells[id_column]]
            if is_weighted:
                cells.append(rounded_text(resource.weight))
            yield Row(resource.id, cells=[*cells, *(resource.cells[name] for name in others)], resource=resource)

    headers = [id_column or "id", *(["weight"] if is_weighted else []), *others]
    return Listing([Section(space.card, make)], name=(state.place.terms, state.sorting), headers=headers)


FEATURE = Feature(
    "Tabs",
    [
        Command(
            "resources",
            "2",
            "the resources, heaviest first",
            lambda browser: browser.show_tab(ResourcesTab),
            "rows records table data head",
        ),
    ],
    tab=ResourcesTab,
)
