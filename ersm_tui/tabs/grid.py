"""The Grid tab: the current space along one to three axes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import IO, Any

from ersm.frontend import ErsmError, quoted, split_terms, visible, write_csv, write_result
from ersm_tui.actions.finding import with_concept
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature, in_tab
from ersm_tui.content.completion import ended, split_fragment
from ersm_tui.content.rows import Listing, Row, plain_listing
from ersm_tui.panes.grid import GridPane
from ersm_tui.prompts.prompt import Choice
from ersm_tui.prompts.search import TermsPrompt
from ersm_tui.state.exploration import Exploration
from ersm_tui.tabs.tab import Export, Tab

_AXES_OFFERED = 200
_SHARES = {None: "row", "row": "column", "column": "all", "all": None}  # each with the next


class GridTab(Tab):
    title = "Grid"
    needs_room = True
    pane: GridPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, GridPane(browser.worker)

    def load(self) -> None:
        self.pane.load(self.browser.state)

    def footer(self) -> Sequence[str]:
        axes = len(self.pane.pivot.cells.axes) if self.pane.pivot is not None else 1
        further = [[], ["difference"], ["next_slice:slice", "difference"]][axes - 1]
        return "go", "axes", "amount:show", "share", "sort_column:sort", *further, "export", "search", "switch:pane"

    def sort_choices(self) -> list[Choice]:
        choices = [Choice("labels", "in their own order", partial(_change, self.browser, sort=None))]
        if (pivot := self.pane.pivot) is not None:
            for name in dict.fromkeys([*map(pivot.sort_name, pivot.columns), "card"]):
                choices.append(Choice(name, "descending", partial(_change, self.browser, sort=name, descending=True)))
                choices.append(Choice(name, "ascending", partial(_change, self.browser, sort=name, descending=False)))
        return choices

    def sort_by(self, title: str) -> None:
        """Largest first; again, smallest first; and again, by label."""
        settings = self.browser.state.grid
        if settings.sort != title:
            _change(self.browser, sort=title, descending=True)
        else:
            _change(self.browser, sort=title if settings.descending else None, descending=False)

    def exports(self) -> list[Export]:
        state = self.browser.state

        def write(is_table: bool, file: IO[str], is_json: bool) -> int:
            made = self.pane.make(state)
            if not is_table and not is_json:
                return write_csv(file, made.grid.records(full_names=True))
            return write_result(file, made.pivot if is_table else made.grid, is_json)

        return [
            Export("grid", "the grid's cells", partial(write, False)),
            Export("pivot", "the grid as it is laid out, with its totals", partial(write, True)),
        ]


class AxesPrompt(TermsPrompt):
    def __init__(self, browser: Browser) -> None:
        super().__init__(browser, "grid by", "", "One to three names, with commas between: rows, columns, slices.")

    def suggest(self, text: str) -> Listing:
        state, (done, _, fragment) = self.state, split_fragment(text)
        schema, tally = state.lattice.schema, state.lattice.tally(state.space)
        tops = (concept for concept, parents in enumerate(schema.parents.lengths().tolist()) if not parents)
        if fragment:
            found = self.completer.ranked(fragment, tally)
        else:  # a column with one value here splits nothing, so it comes last
            found = [concept for concept in tops if tally.cards[concept]]
            found.sort(key=lambda concept: (tally.cards[schema.children[concept]] > 0).sum() == 1)
        exact = schema.finder.matches(fragment.strip())
        found.sort(key=lambda c: (not self._fits(fragment, c) and c not in exact, state.axis_for(c) != schema.names[c]))
        axes = dict.fromkeys(map(state.axis_for, found[:_AXES_OFFERED]))
        rows = [Row(axis, value=visible(ended(f"{done}{axis}"))) for axis in axes]
        if done and not fragment:
            rows.insert(0, Row(done.strip(", "), value=text))
        elif fragment.strip() and not exact and not any(self._fits(fragment, concept) for concept in found[:1]):
            if all(map(schema.finder.matches, fragment.split())):  # names with only spaces between
                names = ", ".join(fragment.split())
                rows.insert(0, Row(names, value=visible(ended(done + names))))
            else:
                rows.insert(0, Row(f"no concept is named {fragment.strip()!r}", "problem"))
        return plain_listing(rows, self.hint)

    def _fits(self, fragment: str, concept: int) -> bool:
        """Whether Enter may finish the fragment as this concept's name."""
        return fragment.strip().casefold() in self.state.lattice.schema.concepts[concept].spelling.casefold()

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


def _change(browser: Browser, **settings: Any) -> None:
    browser.adopt(replace(browser.state, grid=replace(browser.state.grid, **settings)))
    browser.show_tab(GridTab)


def _measure_choices(browser: Browser, kept: tuple[str, ...]) -> list[Choice]:
    """A choice for each measure, which is then shown after those that are kept."""
    counts = browser.state.lattice.counts
    columns = [column for column in counts.columns if counts.rules.get(column, {}).get("kind") != "mark"]
    numbers = [column for column in columns if counts.columns[column] == "number"]
    measures = [(function, column) for function in ("mean", "median", "sum", "min", "max") for column in numbers]
    show = partial(_change, browser, shows_target=True, weighted=False)
    return [
        Choice(f"{function} {column}", "", partial(show, measures=(*kept, f"{function}({quoted(column)})")))
        for function, column in [*measures, *(("distinct", column) for column in columns)]
    ]


def _amount(browser: Browser) -> None:
    size = partial(_change, browser, measures=(), shows_target=False)
    sizes = [
        Choice("rows", "how many", partial(size, weighted=False), "card count"),
        Choice("weight", "the sum of their weights", partial(size, weighted=True)),
    ]
    if target := browser.state.target:
        sizes.insert(0, Choice("target", target.name, partial(size, shows_target=True, weighted=False)))
    browser.show_tab(GridTab)
    browser.choose("show", [*sizes, *_measure_choices(browser, ())])


def _add_amount(browser: Browser) -> None:
    browser.show_tab(GridTab)
    browser.choose("also show", _measure_choices(browser, browser.state.grid.measures))


def _share(browser: Browser) -> None:
    share, pivot = _SHARES[browser.state.grid.share], browser.tab_of(GridTab).pane.pivot
    if pivot is not None and len(pivot.cells.axes) == 1:
        share = None if browser.state.grid.share else "all"
    _change(browser, share=share)


def _sort_column(browser: Browser) -> None:
    tab = browser.tab_of(GridTab)
    if tab.pane.pivot is not None and tab.pane.column is not None:
        tab.sort_by(tab.pane.pivot.sort_name(tab.pane.column))


def _difference(browser: Browser) -> None:
    """The first press chooses a column, the second another, and the third shows them all again."""
    chosen, column = browser.state.grid.difference, browser.tab_of(GridTab).pane.column
    if len(chosen) == 2 or (column is not None and chosen == (column.label,)):
        _change(browser, difference=())
    elif column is None or not column.heading:
        browser.say("a difference is of two columns, so it needs two axes", "problem")
    else:
        _change(browser, difference=(*chosen, column.label))
        if not chosen:
            again = browser.settings.hint("difference", ", and press {}")
            browser.say(f"move to the column to compare with {column.label}{again}")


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
        Command("amount", "v", "Grid: show rows, weight, or a measure", _amount, "aggregate average median distinct"),
        Command("add_amount", "V", "Grid: show one more measure", _add_amount, "aggregate several"),
        Command("share", "%", "Grid: shares of the row, the column or all", _share, "percent normalize proportion"),
        Command("sort_column", "O", "Grid: sort by this column", _sort_column, "order", in_tab(GridTab)),
        Command("difference", "D", "Grid: subtract one column from another", _difference, "change", in_tab(GridTab)),
        Command("previous_slice", "[", "Grid: the slice before, on the third axis", partial(_turn, -1)),
        Command("next_slice", "]", "Grid: the slice after", partial(_turn, 1)),
    ],
    tab=GridTab,
)
