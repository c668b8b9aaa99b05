"""What each command does."""

import shlex
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby

from ersm.frontend import Lattice, Sorting, visible
from ersm_tui import prompts
from ersm_tui.browser import LATTICE, QUERIES, TABS, Browser
from ersm_tui.content import facets, spaces
from ersm_tui.content.rows import Row
from ersm_tui.keys import COMMANDS
from ersm_tui.prompts import Choice, Picker
from ersm_tui.settings import THEMES
from ersm_tui.state.exploration import Exploration, ListSettings

_FAR = 1 << 40
_MOVES = {"down": (0, 1), "up": (0, -1), "left": (-1, 0), "right": (1, 0), "first": (0, -_FAR), "last": (0, _FAR)}
_PAGES = {"page_down": 1, "page_up": -1}
_OPERATIONS = ("expand", "shrink", "maxsim", "join", "meet", "interval")
_ON_A_PAGE = (*_MOVES, *_PAGES, "quit", "theme")


class Actions:
    """A command is the method of its name, unless it is a move, a tab or an operation."""

    def __init__(self, browser: Browser) -> None:
        self._browser = browser

    @property
    def _state(self) -> Exploration:
        return self._browser.state

    def do(self, command: str) -> None:
        browser = self._browser
        if browser.page and command not in _ON_A_PAGE:
            browser.close_popup()
            if command in ("leave", "go", "help", "info", "back"):
                return
        if command in _MOVES:
            self._move(*_MOVES[command])
        elif command in _PAGES:
            browser.pane.move(
                0, _PAGES[command] * max(1, (browser.size[1] - 8) // (4 if browser.pane is browser.map else 1))
            )
        elif command.title() in TABS:
            browser.show_tab(command.title())
        elif command in _OPERATIONS:
            browser.adopt(self._state.listing(operation=command))
            browser.focus = LATTICE
        else:
            getattr(self, command)()

    def _move(self, across: int, down: int) -> None:
        pane, row = self._browser.pane, self._browser.pane.row
        if not across or pane is not self._browser.facets or row is None:
            pane.move(across, down)
        elif row.fold and row.fold[1] != (across > 0):
            self._fold(*row.fold)
        elif across > 0:
            pane.move(0, row.fold is not None)
        else:
            pane.move(0, -row.to_parent)

    def _fold(self, name: str, is_open: bool) -> None:
        self._browser.adopt(self._state.with_facets(opened={**self._state.facets.opened, name: not is_open}))

    def go(self) -> None:
        browser, row = self._browser, self._browser.pane.row
        if row and row.go:
            picks_grid = browser.focus == "Views" and 1 <= len(row.cells) <= 3
            browser.step(row.go, lambda: browser.show_tab("Grid") if picks_grid else None)
        elif row and row.fold:
            self._fold(*row.fold)
        elif row and browser.focus == "Resources" and (listing := browser.resources.listing):
            cells = zip(listing.columns, row.cells, strict=False)
            browser.show_page(row.text, (line for name, cell in cells for line in self._field(name, cell)))

    def _field(self, name: str, text: str) -> Iterator[Row]:
        indent = min(22, self._browser.size[0] // 3)
        lines = textwrap.wrap(visible(text), max(8, self._browser.size[0] - indent - 6)) or [""]
        if len(name) > indent:
            lines.insert(0, "")
        return (Row(f"{'' if at else name:{indent}}  {line}") for at, line in enumerate(lines))

    def _with_concept(self, act: Callable[[int], None]) -> None:
        row = self._browser.pane.row
        if row is None or row.concept is None:
            self._browser.say("there is no concept under the cursor", "problem")
        else:
            act(row.concept)

    def exclude(self) -> None:
        def without(concept: int, state: Exploration) -> Exploration:
            name = state.lattice.schema.names[concept]
            return state.search([*(term for term in state.place.terms if term != name), f"!{name}"])

        self._with_concept(lambda concept: self._browser.step(partial(without, concept)))

    def pin(self) -> None:
        def toggle(concept: int) -> None:
            self._browser.adopt(self._state.toggle_axis(concept))
            shows = "".join(f"; {key} shows it" for key in self._browser.settings.keys_of("grid")[:1])
            self._browser.say(
                f"grid by {', '.join(self._state.axes)}{shows}" if self._state.axes else "no axis is pinned"
            )

        self._with_concept(toggle)

    def search(self) -> None:
        self._browser.ask(prompts.Search(self._browser))

    def axes(self) -> None:
        self._browser.ask(prompts.Axes(self._browser))

    def export(self) -> None:
        prompts.ask_export(self._browser)

    def back(self) -> None:
        self._browser.step(Exploration.back)

    def forward(self) -> None:
        self._browser.step(Exploration.forward)

    def root(self) -> None:
        self._browser.step(lambda state: state.search(""))

    def bookmark(self) -> None:
        browser, text = self._browser, self._state.place.text
        browser.run(
            partial(browser.memory.toggle_bookmark, text),
            lambda is_kept: browser.say("bookmarked" if is_kept else "bookmark forgotten"),
        )

    def bookmarks(self) -> None:
        browser = self._browser

        def choice(text: str) -> Choice:
            return Choice(text or "any", "", lambda: browser.step(lambda state: state.search(text)))

        def show(texts: list[str]) -> None:
            browser.ask(Picker(browser, "bookmark", map(choice, texts), "" if texts else "No bookmarks yet."))

        browser.run(browser.memory.bookmarks, show)

    def nearer(self) -> None:
        self._browser.adopt(self._state.step_delta(-1))

    def farther(self) -> None:
        self._browser.adopt(self._state.step_delta(1))

    def distance(self) -> None:
        self._browser.adopt(replace(self._state, weighted=not self._state.weighted))
        if not self._state.lattice.counts.is_weighted:
            self._browser.say("every resource weighs 1, so the two distances agree")

    def mark(self) -> None:
        row = self._browser.pane.row
        if row and (go := row.go):
            self._browser.step(lambda state: state.toggle_mark(go(state).place))
        else:
            self.mark_here()

    def mark_here(self) -> None:
        self._browser.adopt(self._state.toggle_mark(self._state.place))

    def unmark(self) -> None:
        self._browser.adopt(replace(self._state, marks=()))

    def filter(self) -> None:
        browser = self._browser
        if browser.focus == "Facets":

            def find(text: str) -> None:
                browser.step(lambda state: state.with_facets(text=text))

            hint = "Lists the concepts whose names hold these words."
            browser.ask(prompts.Question(browser, "facets named", self._state.facets.text, hint, find))
        elif browser.focus == "Resources":
            self.search()
        else:
            prompts.ask_condition(browser)

    def _choose(self, label: str, choices: list[tuple[str, str, Exploration]]) -> None:
        browser = self._browser
        browser.ask(
            Picker(browser, label, (Choice(name, about, partial(browser.adopt, to)) for name, about, to in choices))
        )

    def sort(self) -> None:
        state, browser = self._state, self._browser
        if browser.focus == "Facets":
            choices = [(name, about, state.with_facets(order=name)) for name, about in facets.ORDERS.items()]
        elif browser.focus == "Resources":
            choices = [("weight", "heaviest first, then as in the source", replace(state, sorting=None))] + [
                (column, "descending" if down else "ascending", replace(state, sorting=Sorting(column, down)))
                for column in state.lattice.counts.columns
                for down in (False, True)
            ]
        else:
            choices = [(name, about, replace(state, order=name)) for name, about in spaces.ORDERS.items()]
        self._choose("sort by", choices)

    def amount(self) -> None:
        state = self._state
        numbers = [column for column, order in state.lattice.counts.columns.items() if order == "number"]
        amounts = [("card", None), ("weight", None), *((how, column) for column in numbers for how in ("mean", "sum"))]
        self._browser.show_tab("Grid")
        self._choose(
            "show",
            [(f"{how} {column or ''}".strip(), "", replace(state, amount=(how, column))) for how, column in amounts],
        )

    def leave(self) -> None:
        state = self._state
        if self._browser.focus == "Facets" and state.facets.text:
            self._browser.adopt(state.with_facets(text=""))
        elif state.listed.operation and state.listed.condition:
            self._browser.adopt(state.listing(condition=None))
        else:
            self._browser.adopt(replace(state, listed=ListSettings()))

    def whole_schema(self) -> None:
        self._browser.adopt(self._state.with_facets(whole_schema=not self._state.facets.whole_schema))
        self._browser.show_tab("Facets")

    def previous_slice(self) -> None:
        self._browser.grid.turn(-1)

    def next_slice(self) -> None:
        self._browser.grid.turn(1)

    def switch(self) -> None:
        self._browser.focus = self._browser.tab if self._browser.focus == LATTICE else LATTICE

    def zoom(self) -> None:
        self._browser.zoomed = not self._browser.is_wide

    def copy(self) -> None:
        source = self._browser.source
        if source.path == "-":
            self._browser.say("standard input cannot be opened again", "problem")
            return
        space = [visible(self._state.place.text)] if self._state.place.terms else []
        words = [
            source.address,
            *source.arguments(),
            *["--"] * any(own.startswith("-") for own in space),
            *space,
        ]
        self._browser.copied = shlex.join(["ersm-tui", *words])
        self._browser.say(f"copied: {self._browser.copied}")

    def refresh(self) -> None:
        browser, old = self._browser, self._state.lattice
        browser.retry()

        def reopened() -> Lattice:
            lattice = old.refreshed()
            return browser.source.open() if lattice is old and browser.source.is_regular_file else lattice

        browser.step(lambda state: state.refreshed(reopened()), lambda: browser.say("read again"))

    def info(self) -> None:
        lattice = self._state.lattice
        facts = {"source": self._browser.source.address, "lattice": repr(lattice).strip("<>")}
        rows = [row for name, text in facts.items() for row in self._field(name, text)]
        rows += [Row(note) for note in lattice.notes]
        rows += [row for query in reversed(list(QUERIES)) for row in self._field("query", query[:4000])]
        self._browser.show_page("Source", rows)

    def theme(self) -> None:
        self._browser.settings.theme = THEMES[self._browser.settings.theme == THEMES[0]]

    def help(self) -> None:
        rows = [
            Row("A space is all the resources that share some concepts; card counts them."),
            Row("Successors narrow it by the smallest steps; predecessors widen it."),
            Row("δ bounds the share of two spaces' resources that only one of them has."),
        ]
        for group, commands in groupby(COMMANDS.items(), lambda entry: entry[1].group):
            rows.append(Row(group, "heading"))
            rows += [Row(f"{self._keys(name):11} {_title(name):11} {own.about}") for name, own in commands]
        self._browser.show_page("Help", rows)

    def _keys(self, command: str) -> str:
        return " ".join(self._browser.settings.keys_of(command))

    def palette(self) -> None:
        choices = (
            Choice(_title(name), f"{own.about} ({self._keys(name)})", partial(self.do, name))
            for name, own in COMMANDS.items()
        )
        self._browser.ask(Picker(self._browser, "command", choices))

    def quit(self) -> None:
        self._browser.is_done = True


def _title(command: str) -> str:
    return command.replace("_", " ")
