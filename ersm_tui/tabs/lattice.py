"""The lattice panel, at the left: the neighbours of the current space, or the results of an operation."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO

from ersm.frontend import parse_condition, write_csv, write_json
from ersm_tui.browser import Browser
from ersm_tui.content.lattice import lattice_listing
from ersm_tui.content.spaces import ORDERS
from ersm_tui.content.target import target_orders
from ersm_tui.panes.lists import ListPane
from ersm_tui.prompts.prompt import Choice, Prompt, Question
from ersm_tui.state.exploration import Exploration, ListSettings
from ersm_tui.tabs.tab import Export, Tab

_FILTER_HINT = (
    "filter: keeps the spaces of the list that satisfy a condition, such as card >= 100 and (weight < 5 or has MA)."
    " It may use card, weight, hits, dist, sum(column), mean(column), has, not, and, or."
)


class LatticePanel(Tab):
    title = "Lattice"
    pane: ListPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, ListPane(browser.worker)

    @property
    def needs_room(self) -> bool:
        return self.browser.state.listed.operation is not None

    def load(self) -> None:
        state, rows = self.browser.state, self.browser.space_rows()
        self.browser.load_list(
            self.pane, (state.listed, state.order, state.is_exact, state.operation_key), lambda: lattice_listing(rows)
        )

    def footer(self) -> Sequence[str]:
        if self.browser.state.listed.operation:
            return "go", "leave:return", "nearer", "farther", "distance", "filter", "sort", "mark", "export"
        if self.browser.state.marks:
            return "go", "mark", "compare", "join", "meet", "interval", "unmark", "search"
        return (
            "go",
            "search",
            "switch:pane",
            "expand",
            "shrink",
            "maxsim",
            "filter",
            "mark",
            "sort",
            "exact",
            "bookmark",
            "export",
        )

    def leave(self) -> bool:
        state = self.browser.state
        if state.listed.operation and state.listed.condition:
            self.browser.adopt(state.listing(condition=None))
        else:
            self.browser.adopt(replace(state, listed=ListSettings()))
        return True

    def filter_prompt(self) -> Prompt:
        def keep(text: str) -> None:
            self.browser.step(partial(_keeping, text), lambda: self.browser.focus_on(self))

        return Question("keep", self.browser.state.listed.condition or "", _FILTER_HINT, keep)

    def sort_choices(self) -> list[Choice]:
        adopt, state = self.browser.adopt, self.browser.state
        orders = target_orders(state) | ORDERS
        return [Choice(name, about, partial(adopt, replace(state, order=name))) for name, about in orders.items()]

    def exports(self) -> list[Export]:
        listed = self.pane.spaces

        def write(file: IO[str], is_json: bool) -> int:
            spaces = chain.from_iterable(listed)
            if is_json:
                return write_json(file, (space.record() for space in spaces))
            return write_csv(file, (space.flat_record() for space in spaces))

        return [Export("list", "the spaces in the lattice pane", write)] if self.pane.listing else []


def _keeping(condition: str, state: Exploration) -> Exploration:
    if condition:
        parse_condition(condition, state.lattice.schema.finder)  # so that a mistake stays in the prompt
    return state.listing(condition=condition or None)
