"""The browser, apart from the terminal: what is open, what has the focus, and what the worker is asked for."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from ersm.frontend import Source, Spaces, prepare_steps
from ersm_tui.content.preview import preview
from ersm_tui.content.rows import Column, Listing, Row, Step
from ersm_tui.content.spaces import SpaceRows
from ersm_tui.lines import Line, Span
from ersm_tui.panes.lists import ListPane
from ersm_tui.panes.pane import Pane
from ersm_tui.prompts.prompt import Choice, Picker, Prompt
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.memory import Memory
from ersm_tui.tabs.tab import Tab
from ersm_tui.worker import Slot, Worker

T = TypeVar("T")
SomeTab = TypeVar("SomeTab", bound=Tab)
_ROOMY = 120


class Browser:
    """`registry.new_browser` makes one, with its tabs."""

    panel: Tab  # the lattice, at the left
    tab: Tab  # the one on show at the right
    focus: Tab  # either of those

    def __init__(self, state: Exploration, source: Source, memory: Memory, settings: Settings, worker: Worker) -> None:
        self.state, self.source, self.memory, self.settings, self.worker = state, source, memory, settings, worker
        self.tabs: list[Tab] = []
        self.column_makers: list[Callable[[Exploration], Sequence[Column]]] = []
        self.headline_makers: list[Callable[[Exploration], Sequence[Line]]] = []
        self.zoomed: bool | None = None  # None leaves it to the room that the focused tab needs
        self.size = 80, 24

        self.page: Tab | None = None  # over both panes, such as help
        self.prompt: Prompt | None = None
        self.suggestions = ListPane(worker)  # under the prompt
        self.message: Span | None = None
        self.copied: str | None = None  # for the clipboard
        self.is_done = False

        self.also_true: Slot[list[str]] = Slot(worker)
        self.headlines: Slot[list[Line]] = Slot(worker)
        self.preview: Slot[str] = Slot(worker, is_optional=True)
        self._prepared: Slot[None] = Slot(worker, is_optional=True)
        self._step: Slot[Callable[[], None]] = Slot(worker)
        self._listed_before: Sequence[Spaces] = ()
        self._has_told_of_memory = False
        self._has_recounted = False  # since the last key
        memory.add_hit(state.place)
        self.say_caveats()
        if changed := source.changed_files():
            names = ", ".join(map(os.path.basename, changed))
            self.say(f"This index is older than {names}{settings.hint('refresh', '; {} updates it')}.", "mark")

    @property
    def front(self) -> Tab:
        """The tab or page that commands act on."""
        return self.page or self.focus

    @property
    def pane(self) -> Pane:
        """The pane that has the cursor."""
        return self.suggestions if self.prompt else self.front.pane

    @property
    def row(self) -> Row | None:
        return self.pane.row

    @property
    def is_wide(self) -> bool:
        """Whether the focused tab has the whole width."""
        return self.focus.needs_room and self.size[0] < _ROOMY if self.zoomed is None else self.zoomed

    @property
    def is_stepping(self) -> bool:
        return self._step.is_pending

    def tab_of(self, kind: type[SomeTab]) -> SomeTab:
        return next(tab for tab in (self.panel, *self.tabs) if isinstance(tab, kind))

    def show_tab(self, kind: type[Tab]) -> None:
        self.focus_on(self.tab_of(kind))

    def focus_on(self, tab: Tab) -> None:
        self.focus = tab
        if tab is not self.panel and tab is not self.tab:
            if not self.is_stepping:
                self.worker.drop_all()  # the tab that is hidden now may have been slow
            self.tab = tab

    def say_caveats(self, after: str = "") -> None:
        """Shows the notes on reading that change what the data means."""
        if caveats := self.state.lattice.caveats:
            count = f"{len(caveats)} notes{self.settings.hint('info', ' ({} lists them)')}" if caveats[1:] else "Note"
            self.say(f"{after}{count}: " + "\n".join(caveats), "mark")

    def say(self, text: str, style: str = "caption") -> None:
        """Shows a message until the next key. The style of an error is "problem"."""
        self.message = text, style

    def ask(self, prompt: Prompt) -> None:
        self.worker.drop_all()
        self.prompt, self.suggestions = prompt, ListPane(self.worker)

    def choose(self, label: str, choices: Iterable[Choice], hint: str = "") -> None:
        self.ask(Picker(label, choices, hint, self.close_prompt))

    def close_prompt(self) -> None:
        self.worker.drop_all()
        self.prompt = None

    def show_page(self, page: Tab | None) -> None:
        self.close_prompt()
        self.page = page

    def run(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """Runs `work` on the worker, in place of all else, and passes its result to `then`. An error is shown."""

        def job() -> Callable[[], None]:
            result = work()
            return lambda: then(result)

        self.worker.drop_all()
        self._step.want(object(), job)

    def step(self, step: Step, then: Callable[[], None] = lambda: None) -> None:
        """Makes a new state on the worker. On success it closes the prompt, adopts the state and calls `then`."""
        state = self.state

        def arrive(result: Exploration) -> None:
            self.prompt = None
            self.adopt(result)
            then()

        self.run(lambda: step(state), arrive)

    def adopt(self, state: Exploration) -> None:
        """Takes a state that cost no work to make."""
        self._step.forget()
        if state.place.terms != self.state.place.terms:
            self._listed_before = [self.state.space.alone(), *self.panel.pane.spaces]
            self.memory.add_hit(state.place)
            self.page = None
        self.state = state

    def space_rows(self) -> SpaceRows:
        """What turns spaces into rows, as seen from the current one."""
        return SpaceRows(self.state, self.memory, self._listed_before)

    def columns(self, state: Exploration) -> list[Column]:
        """The columns that features add to every list. It runs on the worker."""
        return [column for make in self.column_makers for column in make(state)]

    def load_list(self, pane: ListPane, key: object, make: Callable[[], Listing]) -> None:
        """Fills a pane with spaces or concepts, and `columns`. A new `key` or `state.subject` makes it anew."""
        state = self.state
        pane.load((state.subject, key), lambda: make().with_columns(self.columns(state)))

    def begin_input(self) -> None:
        """Before each key or click."""
        self.message, self._has_recounted = None, False

    def retry(self) -> None:
        for tab in (self.panel, *self.tabs):
            tab.pane.retry()
        self.also_true.retry()
        self.headlines.retry()

    def sync(self) -> None:
        """Takes in a finished step, and asks for whatever the screen needs and lacks."""
        while not self.is_stepping and (self._step.value or self._step.problem):
            arrive, problem = self._step.value, self._step.problem
            self._step.forget()
            if arrive:
                arrive()
            elif problem:
                self.say(problem, "problem")
        if self.is_stepping:
            return
        if self.memory.problem and not self._has_told_of_memory:
            self._has_told_of_memory = True
            self.say(self.memory.problem, "problem")
        if prompt := self.prompt:
            text = prompt.text
            self.suggestions.load(text, lambda: prompt.suggest(text))
        elif not (self.state.lattice.has_changed and self._recount()):
            self._load_tabs()

    def _recount(self) -> bool:
        """Counts a live table again, as its counts contradict each other. Returns False if it did so just now."""
        if self._has_recounted:
            self.say("The table is still changing, so these counts may disagree.", "problem")
            return False
        self._has_recounted = True
        told = "The table has changed, so it was counted again."
        told += self.settings.hint("refresh", " {} finds new values too.")
        self.step(lambda state: state.refreshed(state.lattice.recounted()), lambda: self.say(told, "mark"))
        return True

    def _load_tabs(self) -> None:
        state, place = self.state, self.state.place
        self.headlines.want(state.subject, lambda: [line for make in self.headline_makers for line in make(state)])
        self.also_true.want(
            place,
            lambda: state.wording.also_true(place.space, place.asked) if place.terms else state.wording.always_true(),
        )
        if self.page:
            self.page.load()
            return
        self.panel.load()
        self.tab.load()

        # In a database, a preview would cost a scan at every move of the cursor.
        row = self.row
        if row and (go := row.go) and not state.lattice.counts.is_live and self.worker.busy_for is None:
            self.preview.want((place, row.text, row.note), lambda: preview(state, go(state), row))
        else:
            self.preview.forget()
        if not self.worker.pending:
            self._prepared.want(state.lattice, lambda: prepare_steps(state.lattice))
