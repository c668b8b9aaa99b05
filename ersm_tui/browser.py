"""The browser, apart from the terminal: what is open, what has the focus, and what the engine is asked for."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from ersm.frontend import Source, Spaces
from ersm_tui.content.details import resource_listing, view_listing
from ersm_tui.content.facets import Facets
from ersm_tui.content.lattice import lattice_listing
from ersm_tui.content.rows import Listing, Row, Step, plain_listing
from ersm_tui.content.spaces import SpaceRows
from ersm_tui.engine import Engine, Slot
from ersm_tui.panes.grid import GridPane
from ersm_tui.panes.lists import ListPane, Pane
from ersm_tui.panes.map import MapPane
from ersm_tui.panes.table import TablePane
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.memory import Memory

if TYPE_CHECKING:
    from ersm_tui.prompts import Prompt

T = TypeVar("T")
TABS = ("Facets", "Resources", "Views", "Grid", "Map")
LATTICE = "Lattice"
QUERIES: deque[str] = deque(maxlen=200)  # under --show-sql
_PREVIEWED_RESOURCES = 3
_ROOMY = 120


class Browser:
    def __init__(self, state: Exploration, source: Source, memory: Memory, settings: Settings, engine: Engine) -> None:
        self.state, self.source, self.memory, self.settings, self.engine = state, source, memory, settings, engine
        self.lattice, self.facets, self.views = ListPane(engine), ListPane(engine), ListPane(engine)
        self.resources, self.grid, self.map = TablePane(engine), GridPane(engine), MapPane(engine)
        panes: list[Pane] = [self.facets, self.resources, self.views, self.grid, self.map]
        self.panes: dict[str, Pane] = {LATTICE: self.lattice, **dict(zip(TABS, panes, strict=True))}
        is_table = bool(state.wording.column_concepts)
        self.tab, self.focus = TABS[0], TABS[0] if is_table else LATTICE
        self.zoomed: bool | None = None  # unless the user has said, by the room that the focused pane needs
        self.size = 80, 24

        self.prompt: Prompt | None = None
        self.page: tuple[str, Listing] | None = None  # help or details, over the panes
        self.popup = ListPane(engine)  # shows either
        self.message: tuple[str, str] | None = (memory.problem, "problem") if memory.problem else None
        self.copied: str | None = None
        self.is_done = False

        self.also_true: Slot[list[str]] = Slot(engine)
        self.preview: Slot[str] = Slot(engine, is_quiet=True)
        self._step: Slot[Callable[[], None]] = Slot(engine)
        self._last_step: Sequence[Spaces] = ()
        self._has_told_of_memory = bool(memory.problem)
        memory.add_hit(state.place)

    @property
    def pane(self) -> Pane:
        return self.popup if self.prompt or self.page else self.panes[self.focus]

    @property
    def is_wide(self) -> bool:
        """Whether the focused pane has the whole width."""
        is_result = self.focus == LATTICE and self.state.listed.operation is not None
        needs_room = is_result or self.focus in ("Resources", "Grid", "Map")
        return needs_room and self.size[0] < _ROOMY if self.zoomed is None else self.zoomed

    @property
    def is_stepping(self) -> bool:
        return self._step.is_pending

    @property
    def has_problem(self) -> bool:
        return any(self.panes[name].problem for name in (LATTICE, self.tab))

    def say(self, text: str, style: str = "caption") -> None:
        self.message = text, style

    def ask(self, prompt: Prompt) -> None:
        self.engine.make_way()
        self.prompt, self.page, self.popup = prompt, None, ListPane(self.engine)

    def show_page(self, title: str, rows: Iterable[Row]) -> None:
        self.prompt, self.page, self.popup = None, (title, plain_listing(rows)), ListPane(self.engine)

    def close_popup(self) -> None:
        self.engine.make_way()
        self.prompt = self.page = None

    def show_tab(self, tab: str) -> None:
        self.tab = self.focus = tab

    def run(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Works ahead of everything else, and in place of any such work still running."""

        def job() -> Callable[[], None]:
            result = work()
            return lambda: then(result)

        self.engine.make_way()
        self._step.want(object(), job)

    def step(self, step: Step, then: Callable[[], None] = lambda: None) -> None:
        state = self.state

        def land(result: Exploration) -> None:
            self.prompt = None
            self.adopt(result)
            then()

        self.run(lambda: step(state), land)

    def adopt(self, state: Exploration) -> None:
        self._step.forget()
        if state.place.terms != self.state.place.terms:
            shown = self.lattice.listing.spaces if self.lattice.listing else []
            self._last_step = [self.state.space.alone(), *shown]
            self.memory.add_hit(state.place)
        self.state = state

    def retry(self) -> None:
        for pane in self.panes.values():
            pane.retry()
        self.also_true.forget()

    def sync(self) -> None:
        """Takes in a finished step, and asks for whatever the screen needs and lacks."""
        if self.is_stepping:
            return None
        land, problem = self._step.value, self._step.problem
        self._step.forget()
        if problem:
            self.say(problem, "problem")
        if land:
            land()
            return self.sync()
        if self.memory.problem and not self._has_told_of_memory:
            self._has_told_of_memory = True
            self.say(self.memory.problem, "problem")
        if prompt := self.prompt:
            text = prompt.text
            self.popup.load(text, lambda: prompt.suggest(text))
        elif self.page:
            self.popup.show(self.page[1])
        else:
            self._load_panes()
        return None

    def _load_panes(self) -> None:
        state, rows = self.state, SpaceRows(self.state, self.memory, self._last_step)
        place = state.place
        operation = state.listed.operation and (state.delta, state.weighted, state.operands)
        loads: dict[str, Callable[[], Any]] = {
            LATTICE: lambda: self.lattice.load(
                (place, state.listed, state.order, operation), lambda: lattice_listing(rows)
            ),
            "Facets": lambda: self.facets.load((place, state.facets), lambda: Facets(state).listing()),
            "Resources": lambda: self.resources.load((place, state.sorting), lambda: resource_listing(state)),
            "Views": lambda: self.views.load((place, state.all_views), lambda: view_listing(state)),
            "Grid": lambda: self.grid.load(state),
            "Map": lambda: self.map.load_around(rows),
        }
        self.resources.sorting = state.sorting
        loads[self.focus]()
        self.also_true.want(place, lambda: state.wording.also_true(place.space, place.asked))
        loads[self.tab if self.focus == LATTICE else LATTICE]()

        # In a database, a preview would cost a scan at every move of the cursor.
        row = self.pane.row
        if row and (go := row.go) and not state.lattice.counts.is_live and self.engine.busy_for is None:
            self.preview.want((place, row.text, row.note), lambda: _preview(state, go(state), row))
        else:
            self.preview.forget()


def _preview(state: Exploration, there: Exploration, row: Row) -> str:
    if there.space == state.space:
        return ""
    known = {*state.wording.also_true(state.space, state.place.asked), *state.wording.concepts(state.space.intent)}
    known.update(row.text.removeprefix("+ ").split(", "))
    news = [fact for fact in state.wording.also_true(there.space, there.place.asked) if fact not in known]
    is_named = state.lattice.counts.has_names
    names = [resource.id for resource in there.space.top(_PREVIEWED_RESOURCES)] if is_named else []
    return " · ".join([f"implies {', '.join(news)}"] * bool(news) + [f"such as {', '.join(names)}"] * bool(names))
