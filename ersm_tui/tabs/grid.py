"""The Grid tab: the current space along one to three axes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import IO

from ersm.frontend import ErsmError, records, split_terms, visible, write_csv
from ersm_tui.actions.finding import with_concept
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.completion import ended, split_fragment
from ersm_tui.content.pivot import make_pivot
from ersm_tui.content.rows import Listing, Row, plain_listing
from ersm_tui.panes.grid import GridPane
from ersm_tui.prompts.prompt import Choice
from ersm_tui.prompts.search import TermsPrompt
from ersm_tui.state.exploration import Exploration
from ersm_tui.tabs.tab import Export, Tab

_AXES_OFFERED = 200


class GridTab(Tab):
    title = "Grid"
    needs_room = True
    pane: GridPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, GridPane(browser.worker)

    def load(self) -> None:
        self.pane.load(self.browser.state)

    def footer(self) -> Sequence[str]:
        return "go", "axes", "amount", "next_slice:slice", "export", "search", "switch:pane", "zoom"

    def exports(self) -> list[Export]:
        state = self.browser.state

        def write(file: IO[str], is_json: bool) -> int:
            grid = make_pivot(state).grid
            if not is_json:
                return write_csv(file, records.grid_rows(grid))
            file.write(json.dumps(records.grid_record(grid)) + "\n")
            return len(grid)

        return [Export("grid", "the grid's cells", write)]


class AxesPrompt(TermsPrompt):
    def __init__(self, browser: Browser) -> None:
        super().__init__(browser, "grid by", "", "One to three concepts: rows, columns, slices.")

    def suggest(self, text: str) -> Listing:
        state, (done, _, fragment) = self.state, split_fragment(text)
        schema, tally = state.lattice.schema, state.lattice.tally(state.space)
        tops = (concept for concept, parents in enumerate(schema.parents.lengths().tolist()) if not parents)
        found = self.completer.ranked(fragment, tally) if fragment else [c for c in tops if tally.cards[c]]
        found.sort(key=lambda concept: state.axis_for(concept) != schema.names[concept])
        axes = dict.fromkeys(map(state.axis_for, found[:_AXES_OFFERED]))
        rows = [Row(axis, value=visible(ended(f"{done}{axis}"))) for axis in axes]
        if done and not fragment:
            rows.insert(0, Row(done.strip(", "), value=text))
        return plain_listing(rows, self.hint)

    def submit(self, row: Row | None) -> None:
        self.take(row)
        names = split_terms(self.text)

        def pin(state: Exploration) -> Exploration:
            if len(names) > 3:
                raise ErsmError(f"a grid has one to three axes, not {len(names)}")
            schema = state.lattice.schema
            return replace(
                state, axes=tuple(schema.names[axis] for name in names for axis in state.lattice.parser.axes(name))
            )

        self.browser.step(pin, lambda: self.browser.show_tab(GridTab))


def _pin(browser: Browser) -> None:
    def toggle(concept: int) -> None:
        browser.adopt(browser.state.toggle_axis(concept))
        axes, shows = ", ".join(browser.state.axes), browser.settings.hint("grid", "; {} shows it")
        browser.say(f"grid by {axes}{shows}" if axes else "no axis is pinned")

    with_concept(browser, toggle)


def _amount(browser: Browser) -> None:
    def choice(how: str, column: str | None = None) -> Choice:
        state = replace(browser.state, amount=(how, column))
        return Choice(f"{how} {column}" if column else how, "", partial(browser.adopt, state))

    numbers = [column for column, order in browser.state.lattice.counts.columns.items() if order == "number"]
    measures = [choice(how, column) for column in numbers for how in ("mean", "sum")]
    browser.show_tab(GridTab)
    browser.choose("show", [choice("card"), choice("weight"), *measures])


def _turn(slices: int, browser: Browser) -> None:
    browser.tab_of(GridTab).pane.turn(slices)


FEATURE = Feature(
    "Tabs",
    [
        Command(
            "grid",
            "4",
            "this space along one to three concepts",
            lambda browser: browser.show_tab(GridTab),
            "pivot table crosstab contingency cube",
        ),
        Command("pin", "p", "Grid: pin what is under the cursor as an axis", _pin),
        Command("axes", "g", "Grid: name the axes", lambda b: b.ask(AxesPrompt(b)), "group by groupby pivot split"),
        Command("amount", "v", "Grid: show card, weight, or a sum or mean", _amount, "aggregate average measure"),
        Command("previous_slice", "[", "Grid: the slice before, on the third axis", partial(_turn, -1)),
        Command("next_slice", "]", "Grid: the slice after", partial(_turn, 1)),
    ],
    tab=GridTab,
)
