"""The Rules tab: what goes with what in the current space, and the rows that break it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import IO, Any

from ersm.frontend import Rule, visible, write_result
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature, in_tab
from ersm_tui.content.completion import Completer
from ersm_tui.content.rows import Listing, Row, Step, plain_listing
from ersm_tui.content.rules import CONFIDENCES, KINDS, PAGE, RuleRow, RuleSettings, found_rules, rule_listing, rules_of
from ersm_tui.panes.rules import RulesPane
from ersm_tui.prompts.prompt import Choice, Picker, Prompt
from ersm_tui.tabs.resources import ResourcesTab
from ersm_tui.tabs.tab import Export, Tab


class RulesTab(Tab):
    title = "Rules"
    needs_room = True
    pane: RulesPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane, self.settings = browser, RulesPane(browser.worker), RuleSettings()
        self._found: dict[object, tuple[list[Rule], list[str], bool]] = {}  # the last search, kept while folds change

    def change(self, **settings: Any) -> None:
        self.settings = replace(replace(self.settings, count=None), **settings)

    def load(self) -> None:
        state, settings = self.browser.state, self.settings
        key = state.place, replace(settings, opened=frozenset())

        def listing() -> Listing:
            if key not in self._found:
                self._found = {key: found_rules(state, settings)}
            return rule_listing(state, settings, *self._found[key])

        self.pane.load((state.place, settings), listing)

    def footer(self) -> Sequence[str]:
        leave = ["leave:all rules"] if self.settings.then else []
        return (
            "go:rows",
            "broken:exceptions",
            *leave,
            "leads_to:what leads to",
            "rule_kind:list",
            "surer",
            "looser",
            "search",
        )

    def show_rows(self, step: Step) -> None:
        self.browser.step(step, lambda: self.browser.show_tab(ResourcesTab))

    def go(self) -> bool:
        row = self.pane.row
        if row and row.fold:
            self._toggle(row.fold.name)
        elif row and row.go:
            self.show_rows(row.go)
        elif isinstance(row, RuleRow) and row.is_more:
            self.change(count=self.pane.cursor + PAGE)
        return True

    def _toggle(self, name: str) -> None:
        self.settings = replace(self.settings, opened=self.settings.opened ^ {name})

    def move(self, across: int, down: int) -> None:
        row = self.pane.row
        if row and row.fold and across and row.fold.is_open == (across < 0):
            self._toggle(row.fold.name)
        elif row and across < 0:
            self.pane.move(0, -row.to_parent)
        else:
            self.pane.move(across, down)

    def leave(self) -> bool:
        """Goes from what leads to a concept back to all rules."""
        if not self.settings.then:
            return False
        self.settings = RuleSettings()
        return True

    def sort_choices(self) -> list[Choice]:
        """Rules have one order, so the choice is of the list."""

        def choose(kind: str) -> None:
            if kind == "columns" and self.settings.then:
                self.settings = RuleSettings()
            self.change(kind=kind)

        return [Choice(kind, about, partial(choose, kind)) for kind, about in KINDS.items()]

    def exports(self) -> list[Export]:
        state, settings = self.browser.state, self.settings

        def write(file: IO[str], is_json: bool) -> int:
            rules = rules_of(state, settings)
            len(rules)  # a list that is too long is refused before any of it is written
            return write_result(file, rules, is_json)

        return [Export("rules", "all rules of this list, those left out here too", write)]


def _broken(browser: Browser) -> None:
    row = browser.row
    if isinstance(row, RuleRow) and row.broken:
        browser.tab_of(RulesTab).show_rows(row.broken)
    else:
        browser.say("no row breaks this rule" if row and row.cells else "the cursor is not on a rule")


class OutcomePrompt(Prompt):
    """Asks which concept the rules are to lead to. `first` is offered first, until something is typed."""

    keys = Picker.keys

    def __init__(self, browser: Browser, first: int | None) -> None:
        super().__init__("what leads to")
        self.browser, self.state, self._first = browser, browser.state, first

    def suggest(self, text: str) -> Listing:
        lattice = self.state.lattice
        tally = lattice.tally(self.state.space)
        concepts = Completer.of(lattice).ranked(text, tally)
        if self._first is not None and not text.strip():
            concepts.insert(0, self._first)
        rows = [
            Row(
                name := lattice.schema.names[concept],
                card=int(tally.cards[concept]),
                concept=concept,
                value=visible(name),
            )
            for concept in dict.fromkeys(concepts)
        ]
        return plain_listing(rows, "" if rows else "Nothing matches.")

    def submit(self, row: Row | None) -> None:
        if row and row.concept is not None:
            self.browser.close_prompt()
            _show_rules_to(self.browser, row.concept)


def _show_rules_to(browser: Browser, concept: int) -> None:
    # Evidence still ranks the answers, and most things are led to by nothing that is 90% sure.
    browser.tab_of(RulesTab).settings = RuleSettings(then=browser.state.lattice.schema.names[concept], confidence=0)
    browser.show_tab(RulesTab)


def _leads_to(browser: Browser) -> None:
    """A rule has several concepts, and the one wanted may be in none, so among the rules it asks."""
    concept = browser.row.concept if browser.row else None
    if concept is None or isinstance(browser.front, RulesTab):
        browser.ask(OutcomePrompt(browser, concept))
    else:
        _show_rules_to(browser, concept)


def _step_confidence(steps: int, browser: Browser) -> None:
    tab = browser.tab_of(RulesTab)
    at = CONFIDENCES.index(tab.settings.confidence) + steps
    tab.change(confidence=CONFIDENCES[max(0, min(at, len(CONFIDENCES) - 1))])


def _choose_kind(browser: Browser) -> None:
    browser.choose("list", browser.tab_of(RulesTab).sort_choices())


_HERE = in_tab(RulesTab)

FEATURE = Feature(
    "Rules",
    [
        Command(
            "rules",
            "7",
            "what goes with what, and the exceptions",
            lambda browser: browser.show_tab(RulesTab),
            "association implication basket confidence lift dependency",
        ),
        Command("leads_to", "R", "what leads to the concept under the cursor?", _leads_to, "why predict explain cause"),
        Command("broken", "!", "go to the rows that break the rule", _broken, "exceptions violations", _HERE),
        Command("rule_kind", "=", "choose the list: strongest, exceptions, columns, basis", _choose_kind, "", _HERE),
        Command("surer", "+", "raise the least confidence", partial(_step_confidence, 1), "", _HERE),
        Command("looser", "-", "lower the least confidence", partial(_step_confidence, -1), "", _HERE),
    ],
    tab=RulesTab,
)
