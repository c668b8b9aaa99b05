"""The lines above and below the panes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ersm.frontend import ALL_ROWS, DELTA, rounded_text, share_text
from ersm_tui.browser import Browser
from ersm_tui.commands import perform
from ersm_tui.lines import Line, bar, line_width, spread, width_of, wrapped
from ersm_tui.registry import COMMANDS
from ersm_tui.screen.layout import sides
from ersm_tui.tabs.tab import Tab
from ersm_tui.worker import Worker

_ALWAYS_IN_FOOTER = ("back", "help", "quit")
_MESSAGE_LINES = 3
_PROGRESS_WIDTH = 16


class Bar(ABC):
    is_text = True  # rather than buttons, so that the mouse can select in it

    def __init__(self, browser: Browser) -> None:
        self.browser = browser

    @abstractmethod
    def lines(self) -> list[Line]: ...

    def action_at(self, x: int, y: int) -> Callable[[], None] | None:
        """What a click there does."""
        return None


class SearchBar(Bar):
    """The search and its count, what it implies, and the features' headlines. A click opens the search."""

    def lines(self) -> list[Line]:
        if self.browser.prompt:
            return [[(f" {self.browser.prompt.label} ", "key")], []]
        return [self._search(), self._also_true(), *(self.browser.headlines.value or [])]

    def _search(self) -> Line:
        state, space = self.browser.state, self.browser.state.space
        total, visits = state.lattice.root.card, self.browser.memory.hits.get(state.place.key, 0)
        facts = [f" of {total:,}"]
        if 0 < space.card < total:
            facts.append(share_text(space.card / total))
        if state.lattice.counts.is_weighted:
            facts.append(f"weight {rounded_text(space.weight)}")
        if visits > 1 and state.place.terms:
            facts.append(f"{visits:,} visits")
        query = (state.place.text, "heading") if state.place.terms else (ALL_ROWS, "dim")
        counts = [(f"  {space.card:,}", "heading" if space.card else "problem"), (" · ".join(facts) + " ", "dim")]
        return spread([(" / ", "key"), query], counts, self.browser.size[0])

    def _also_true(self) -> Line:
        slot = self.browser.also_true
        if slot.value:
            return [
                (" also true: " if self.browser.state.place.terms else " all have: ", "dim"),
                (", ".join(slot.value), "held"),
            ]
        return [(f" also true: {slot.problem}", "dim")] if slot.problem else []

    def action_at(self, x: int, y: int) -> Callable[[], None] | None:
        return None if y or self.browser.prompt else partial(perform, self.browser, COMMANDS["search"])


class _Button(NamedTuple):
    spans: Line
    act: Callable[[], None] | None = None


class _ButtonBar(Bar):
    """One line, whose parts can be clicked."""

    is_text = False

    @abstractmethod
    def buttons(self) -> list[_Button]: ...

    def lines(self) -> list[Line]:
        return [[span for button in self.buttons() for span in button.spans]]

    def action_at(self, x: int, y: int) -> Callable[[], None] | None:
        for button in self.buttons():
            if (x := x - line_width(button.spans)) < 0:
                return button.act
        return None


def _rule(width: int) -> _Button:
    return _Button([("─" * width, "dim")])


class TabBar(_ButtonBar):
    def buttons(self) -> list[_Button]:
        browser, width = self.browser, self.browser.size[0]
        if browser.prompt:
            return [_rule(width)]
        if browser.page:
            title = f" {browser.page.title} "
            return [_rule(1), _Button([(title, "heading")]), _rule(width - 1 - width_of(title))]
        panel = self._button(browser.panel, f" {browser.panel.title} ")
        taken, divider = 1 + line_width(panel.spans), sides(browser)[0].width - 1
        tabs = self._tab_buttons(" {number} {title} ")
        if max(taken, divider + 1) + _width(tabs) > width:
            tabs = self._tab_buttons(" {number} {title}")
        if taken + _width(tabs) > width:
            tabs = self._tab_buttons(" {number}")
        # The titles start over their pane if they fit there.
        start = max(taken, min(divider + 1, width - _width(tabs)))
        rule = "".join("┬" if x == divider else "─" for x in range(taken, start))
        rest = width - start - _width(tabs)
        return [
            _rule(1),
            panel,
            _Button([(rule, "dim")]),
            *tabs,
            _Button([((" " + "─" * rest)[: max(0, rest)], "dim")]),
        ]

    def _tab_buttons(self, form: str) -> list[_Button]:
        """`form` words a tab that is not on show."""
        buttons = []
        for number, tab in enumerate(self.browser.tabs, 1):
            if tab is self.browser.tab:
                buttons.append(self._button(tab, f"[{number} {tab.title}]"))
            else:
                buttons.append(self._button(tab, form.format(number=number, title=tab.title)))
        return buttons

    def _button(self, tab: Tab, text: str) -> _Button:
        style = "focus" if tab is self.browser.focus else "heading" if tab is self.browser.tab else "dim"
        return _Button([(text, style)], partial(self.browser.focus_on, tab))


def _width(buttons: list[_Button]) -> int:
    return sum(line_width(button.spans) for button in buttons)


class StatusBar(Bar):
    """A message or the row under the cursor; then the way here, or the progress of slow work."""

    def lines(self) -> list[Line]:
        message = self.browser.message
        notes = wrapped(message[0], self.browser.size[0], message[1])[:_MESSAGE_LINES] if message else []
        return [*(notes or [self._preview()]), self._status()]

    def _preview(self) -> Line:
        row, more = self.browser.row, self.browser.preview.value
        if row is None or self.browser.prompt:
            return []
        if self.browser.page:
            return [(f" {row.note}", "")]
        return [(f" {row.note or row.text}", ""), (f" · {more}" if more else "", "dim")]

    def _status(self) -> Line:
        state, width = self.browser.state, self.browser.size[0]
        if self.browser.worker.busy_for is not None:
            cancels = self.browser.settings.hint("leave", " · {} cancels")
            return [*progress_line(self.browser.worker, "working"), (cancels, "mark")]
        right = self._settings()
        crumbs = state.breadcrumbs()
        while len(crumbs) > 2 and width_of(" › ".join(crumbs)) > width - line_width(right) - 2:
            crumbs = ["…", *crumbs[2:]]
        return spread([(" " + "".join(f"{crumb} › " for crumb in crumbs[:-1]), "dim"), (crumbs[-1], "")], right, width)

    def _settings(self) -> Line:
        """Each shows only once it matters."""
        state, pane, line = self.browser.state, self.browser.pane, []
        if state.delta != DELTA or state.weighted:
            line.append((f"  δ {state.delta:.2f} by {'weight' if state.weighted else 'card'}", "dim"))
        if state.marks:
            line.append((f"  marked {len(state.marks)}", "mark"))
        if 0 < (window := pane.window).shown < window.total:
            line.append((f"  lines {window.first + 1:,}-{window.first + window.shown:,}/{window.total:,}", "dim"))
        return [*line, (" ", "")]


def progress_line(worker: Worker, task: str) -> Line:
    """What the worker is doing, how far it has come, and for how long. `task` stands in until it says."""
    task, fraction = worker.progress or (task, None)
    line = [(f" {task}… ", "mark")]
    if fraction is not None:
        line += [(bar(fraction, _PROGRESS_WIDTH), "bar"), (f" {fraction:.0%} · ", "mark")]
    return [*line, (f"{worker.busy_for or 0:.0f} s", "mark")]


class Footer(_ButtonBar):
    """The keys that apply now, as many as fit."""

    def buttons(self) -> list[_Button]:
        browser = self.browser
        if browser.prompt:
            return [_Button([(f" {browser.prompt.keys}", "dim")])]
        entries = list(browser.front.footer())
        if any(side.pane.problem for side in sides(browser)):
            entries.insert(0, "refresh:retry")
        last = [self._button(entry) for entry in (("quit",) if browser.page else _ALWAYS_IN_FOOTER)]
        buttons, room = [], browser.size[0] - _width(last)
        for button in map(self._button, entries):
            if line_width(button.spans) <= room:
                buttons.append(button)
                room -= line_width(button.spans)
        return buttons + last

    def _button(self, entry: str) -> _Button:
        name, _, label = entry.partition(":")
        keys, command = self.browser.settings.keys_of(name), COMMANDS[name]
        if not keys or (command.applies and not command.applies(self.browser)):
            return _Button([])
        key = "⏎" if keys[0] == "Enter" and not self.browser.settings.ascii else keys[0]
        return _Button([(f" {key}", "key"), (f" {label or name} ", "dim")], partial(perform, self.browser, command))
