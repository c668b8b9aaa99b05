"""Starting from a resource: its own space, the rows most like it, and all that marked rows share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from ersm.frontend import Similar, counted, write_result
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.rows import Listing, Row, Section
from ersm_tui.panes.table import TablePane
from ersm_tui.state.exploration import Exploration
from ersm_tui.tabs.resources import ResourcesTab
from ersm_tui.tabs.tab import Export, Tab

_SIMILAR_ROWS = 50


def _name_under_cursor(browser: Browser) -> str | None:
    return browser.row.resource.id if browser.row and browser.row.resource else None


def _is_on_row(browser: Browser) -> bool:
    return _name_under_cursor(browser) is not None


def _named(state: Exploration, names: Sequence[str]) -> str:
    return "|".join(map(state.lattice.parser.resource_term, names))


class SimilarPage(Tab):
    """The rows nearest to one, each with how it differs."""

    pane: TablePane

    def __init__(self, browser: Browser, name: str, title: str) -> None:
        self.browser, self.pane, self._name = browser, TablePane(browser.worker), name
        self.title = f"Rows like {title}"

    def _similar(self, state: Exploration) -> Similar:
        return state.lattice.similar(self._name, _SIMILAR_ROWS)

    def _listing(self, state: Exploration) -> Listing:
        similar = self._similar(state)

        def make(start: int, stop: int) -> list[Row]:
            described = similar.described(similar[start:stop])
            return [Row(resource.id, cells=texts, resource=resource) for resource, texts in described]

        caption = (
            "dist is 0 for a row with just the same values, and 1 for none in common."
            if similar
            else "There are no other rows."
        )
        return Listing([Section(len(similar), make)], caption, headers=similar.titles)

    def load(self) -> None:
        state = self.browser.state
        self.pane.marked_rows = state.marked_rows
        self.pane.load(state.lattice, partial(self._listing, state))

    def footer(self) -> Sequence[str]:
        return "go:see both", "similar", "mark_row:mark", "row_space:its space", "export", "leave:return"

    def go(self) -> bool:
        if (name := _name_under_cursor(self.browser)) is not None:
            self.browser.step(lambda state: state.search([_named(state, [self._name, name])]), self._show_rows)
        return True

    def _show_rows(self) -> None:
        self.browser.show_page(None)
        self.browser.show_tab(ResourcesTab)

    def exports(self) -> list[Export]:
        state = self.browser.state

        def write(file: IO[str], is_json: bool) -> int:
            return write_result(file, self._similar(state), is_json)

        return [Export("similar", f"the rows most like {self._name}", write)]


def _similar(browser: Browser) -> None:
    if (row := browser.row) and (resource := row.resource):

        def show(name: str | None) -> None:
            browser.show_page(SimilarPage(browser, resource.id, name or resource.id))

        browser.run(lambda: browser.state.wording.identity.name(resource), show)


def _mark_row(browser: Browser) -> None:
    name, marked = _name_under_cursor(browser), browser.state.marked_rows
    if name is None:
        return
    marked = tuple(other for other in marked if other != name) if name in marked else (*marked, name)
    browser.adopt(replace(browser.state, marked_rows=marked))
    goes = browser.settings.hint("row_space", "; {} goes to all that they share")
    browser.say(f"{counted(len(marked), 'row')} marked{goes if len(marked) > 1 else ''}")
    browser.front.move(0, 1)


def _row_space(browser: Browser) -> None:
    """Goes to the smallest space that holds the marked rows, or else the one under the cursor."""
    names = browser.state.marked_rows or (str(_name_under_cursor(browser)),)

    def go(state: Exploration) -> Exploration:
        shared = state.lattice.search([_named(state, names)]).intent
        return replace(state.go(state.lattice.select(state.lattice.schema.label_of(shared))), marked_rows=())

    def tell() -> None:
        browser.show_page(None)
        what = f"all that {names[0]} has" if len(names) == 1 else f"all that the {len(names):,} marked rows share"
        browser.say(f"{counted(browser.state.space.card, 'row')} with {what}")

    browser.step(go, tell)


FEATURE = Feature(
    "Rows",
    [
        Command(
            "row_space",
            "@",
            "On a row: go to its own space; with rows marked, to all that they share",
            _row_space,
            "object concept common",
            lambda browser: _is_on_row(browser) or bool(browser.state.marked_rows),
        ),
        Command(
            "similar",
            "S",
            "On a row, as in Resources: the rows most like it",
            _similar,
            "nearest neighbours alike",
            _is_on_row,
        ),
        Command("mark_row", "space", "On a row: mark it, or unmark it", _mark_row, "select", _is_on_row),
    ],
)
