"""The Resources tab: the rows themselves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from ersm.frontend import Sorting, has_votes, visible, write_resources
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.resources import MU, Resources
from ersm_tui.panes.table import TablePane
from ersm_tui.prompts.prompt import Choice, Prompt
from ersm_tui.prompts.search import Search
from ersm_tui.tabs.page import TextPage, field_rows
from ersm_tui.tabs.tab import Export, Tab


class ResourcesTab(Tab):
    title = "Resources"
    needs_room = True
    pane: TablePane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, TablePane(browser.worker)

    def load(self) -> None:
        state, source = self.browser.state, self.browser.source
        self.pane.marked_rows = state.marked_rows
        self.pane.load((state.place, state.sorting, state.by_mu), lambda: Resources(state, source.folder).listing())

    def footer(self) -> Sequence[str]:
        space = "row_space:shared" if self.browser.state.marked_rows else "row_space:its space"
        return "go:details", "search", "sort", "similar", space, "right:columns", "export", "switch:pane", "zoom"

    def go(self) -> bool:
        if (row := self.pane.row) and self.pane.listing:
            cells, width = zip(self.pane.listing.headers, row.cells, row.links, strict=False), self.browser.size[0]
            lines = [line for name, cell, link in cells for line in field_rows(name, cell, width, link)]
            self.browser.show_page(TextPage(self.browser, row.text, lines))
        return True

    def filter_prompt(self) -> Prompt:
        return Search(self.browser)

    def _sort(self, sorting: Sorting | None, by_mu: bool = False) -> None:
        self.browser.adopt(replace(self.browser.state, sorting=sorting, by_mu=by_mu))

    def sort_choices(self) -> list[Choice]:
        choices = [Choice("weight", "heaviest first, then as in the source", partial(self._sort, None))]
        if has_votes(self.browser.state.lattice):
            choices[0] = choices[0]._replace(about="heaviest first; with no weights, most votes first")
            about = "the share of its users who gave the searched tags, highest first"
            choices.append(Choice(MU, about, partial(self._sort, None, True), "mu votes"))
        for column in self.browser.state.lattice.counts.columns:
            choices.append(Choice(column, "ascending", partial(self._sort, Sorting(column))))
            choices.append(Choice(column, "descending", partial(self._sort, Sorting(column, True))))
        return choices

    def sort_by(self, title: str) -> None:
        """A second click turns the order round."""
        state = self.browser.state
        is_column = title in state.lattice.counts.columns
        self._sort(Sorting(title, state.sorting == Sorting(title)) if is_column else None, by_mu=title == MU)

    def exports(self) -> list[Export]:
        state = self.browser.state

        def write(file: IO[str], is_json: bool) -> int:
            return write_resources(file, Resources(state).pages(), is_json)

        return [Export("resources", "every resource here", write)]


def _has_text(browser: Browser) -> bool:
    return isinstance(browser.front, ResourcesTab | TextPage) and bool(browser.row and browser.row.value)


def _copy_text(browser: Browser) -> None:
    if browser.row:
        browser.copied = visible(browser.row.value)
        browser.say(f"copied: {browser.copied}")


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
        Command(
            "copy_text",
            "~",
            "Resources: copy the row's link or name; in its details, the cell",
            _copy_text,
            "url path",
            _has_text,
        ),
    ],
    tab=ResourcesTab,
)
