"""The Facets tab: the schema as a tree, with counts in the current space."""

from collections.abc import Sequence
from functools import partial

from ersm_tui.actions.columns import pick_change
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.facets import ORDERS, Facets
from ersm_tui.content.target import target_orders
from ersm_tui.panes.lists import ListPane
from ersm_tui.prompts.prompt import Choice, Prompt, Question
from ersm_tui.tabs.tab import Tab


class FacetsTab(Tab):
    title = "Facets"
    pane: ListPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, ListPane(browser.worker)

    def load(self) -> None:
        state = self.browser.state
        self.browser.load_list(self.pane, state.facets, lambda: Facets(state).listing())

    def footer(self) -> Sequence[str]:
        has_rest = self.browser.state.space.card < self.browser.state.lattice.root.card
        first, last = ("compare", "pin") if has_rest else ("pin", "compare")
        return (
            *("go", "search", "right:open", "target", "exclude", first, "sort", "filter:find"),
            *("whole_schema:all", "switch:pane", "column", "mark", last),
        )

    def move(self, across: int, down: int) -> None:
        """Right opens a branch, or enters an open one. Left closes it, or goes to its parent."""
        row = self.pane.row
        if not across or row is None:
            self.pane.move(0, down)
        elif row.fold and row.fold.is_open != (across > 0):
            self._toggle(*row.fold)
        elif across < 0:
            self.pane.move(0, -row.to_parent)
        elif row.fold:
            self.pane.move(0, 1)

    def go(self) -> bool:
        row = self.pane.row
        if row and row.fold and not row.go:
            self._toggle(*row.fold)
            return True
        if row and row.value in self.browser.state.lattice.counts.columns:
            pick_change(self.browser, row.value)
            return True
        return False

    def _toggle(self, name: str, is_open: bool) -> None:
        state = self.browser.state
        self.browser.adopt(state.with_facets(opened={**state.facets.opened, name: not is_open}))

    def leave(self) -> bool:
        if not self.browser.state.facets.text:
            return False
        self.browser.adopt(self.browser.state.with_facets(text=""))
        return True

    def filter_prompt(self) -> Prompt:
        def find(text: str) -> None:
            self.browser.step(lambda state: state.with_facets(text=text))

        hint = "Lists the concepts whose names hold these words."
        return Question("facets named", self.browser.state.facets.text, hint, find)

    def sort_by(self, title: str) -> None:
        super().sort_by("count" if title == "rows" else title)

    def sort_choices(self) -> list[Choice]:
        adopt, state = self.browser.adopt, self.browser.state
        orders = target_orders(state) | ORDERS
        return [Choice(name, about, partial(adopt, state.with_facets(order=name))) for name, about in orders.items()]


def _whole_schema(browser: Browser) -> None:
    browser.adopt(browser.state.with_facets(whole_schema=not browser.state.facets.whole_schema))
    browser.show_tab(FacetsTab)


FEATURE = Feature(
    "Tabs",
    [
        Command(
            "facets",
            "1",
            "the schema as a tree, with counts here",
            lambda browser: browser.show_tab(FacetsTab),
            "frequency value_counts histogram describe summary distribution columns tags",
        ),
        Command("whole_schema", "a", "Facets: show dead ends too", _whole_schema, "all zero empty"),
    ],
    tab=FacetsTab,
)
