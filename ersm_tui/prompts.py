"""Everything that the top line asks: a line of text, over a list of suggestions."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ersm.frontend import ErsmError, parse_condition, split_terms, visible
from ersm_tui.browser import LATTICE, Browser
from ersm_tui.content import saving
from ersm_tui.content.completion import Completer, ended, split_fragment
from ersm_tui.content.rows import Listing, Row, plain_listing
from ersm_tui.state.exploration import Exploration

_RECALLED = 5
_AXES_OFFERED = 200


class Prompt:
    keys = "Enter go  Esc leave"

    def __init__(self, browser: Browser, label: str, text: str = "", hint: str = "") -> None:
        self.browser, self.label, self.text, self.hint = browser, label, visible(text), hint

    def suggest(self, text: str) -> Listing:
        """Runs on the engine thread."""
        return plain_listing([], self.hint)

    def take(self, row: Row | None) -> None:
        if row and row.value:
            self.text = row.value

    def erase(self) -> bool:
        """Whether Backspace at the end has done more than drop a letter."""
        return False

    def submit(self, row: Row | None) -> None:
        raise NotImplementedError


class Question(Prompt):
    def __init__(self, browser: Browser, label: str, text: str, hint: str, answer: Callable[[str], None]) -> None:
        super().__init__(browser, label, text, hint)
        self._answer = answer

    def submit(self, row: Row | None) -> None:
        self._answer(self.text.strip())


class Choice(NamedTuple):
    name: str
    about: str
    act: Callable[[], None]


class Picker(Prompt):
    keys = "Enter choose  ↑↓ move  type to narrow  Esc leave"

    def __init__(self, browser: Browser, label: str, choices: Iterable[Choice], hint: str = "") -> None:
        super().__init__(browser, label, "", hint)
        self._choices = list(choices)

    def suggest(self, text: str) -> Listing:
        words = text.casefold().split()
        found = [
            (not choice.name.casefold().startswith(text.casefold().strip()), at, choice)
            for at, choice in enumerate(self._choices)
            if all(word in f"{choice.name} {choice.about}".casefold() for word in words)
        ]
        rows = [Row(choice.name, aside=choice.about, value=str(at)) for _, at, choice in sorted(found)]
        return plain_listing(rows, self.hint if rows or not words else "Nothing matches.")

    def take(self, row: Row | None) -> None:
        self.submit(row)

    def submit(self, row: Row | None) -> None:
        if row:
            self.browser.close_popup()
            self._choices[int(row.value)].act()


class _Terms(Prompt):
    keys = "Enter go  Tab take  ↑↓ move  Backspace drop a term  ^U clear  Esc leave"

    def __init__(self, browser: Browser, label: str, text: str, hint: str = "") -> None:
        super().__init__(browser, label, text, hint)
        self._state, self._completer = browser.state, Completer.of(browser.state.lattice)

    def erase(self) -> bool:
        done, lead, fragment = split_fragment(self.text)
        if done and not lead and not fragment:
            self.text = ended(", ".join(split_terms(done)[:-1]))
            return True
        return False


class Search(_Terms):
    def __init__(self, browser: Browser) -> None:
        super().__init__(browser, "/", ended(browser.state.place.text))

    def suggest(self, text: str) -> Listing:
        """Past searches stand above the cursor, so that Up recalls them."""
        fragment = split_fragment(text)[2].strip().casefold()
        past = [own for own in self.browser.memory.searches() if fragment in own.casefold() and ended(own) != text]
        recalled = [Row(own, "dim", "earlier", value=visible(ended(own))) for own in reversed(past[:_RECALLED])]
        rows = list(self._completer.suggestions(text))
        listing = plain_listing([*recalled, *(rows or [Row("no concept is named like that", "dim")])])
        listing.start = len(recalled)
        return listing

    def submit(self, row: Row | None) -> None:
        self.take(row)
        text = self.text
        if not text.endswith(("~", ">")):
            self.browser.step(lambda state: state.search(text), self._remember)

    def _remember(self) -> None:
        if text := self.browser.state.place.text:
            self.browser.memory.add_search(text)


class Axes(_Terms):
    def __init__(self, browser: Browser) -> None:
        super().__init__(browser, "grid by", "", "One to three concepts: rows, columns, slices.")

    def suggest(self, text: str) -> Listing:
        state, (done, _, fragment) = self._state, split_fragment(text)
        schema, tally = state.lattice.schema, state.lattice.tally(state.space)
        tops = (concept for concept, parents in enumerate(schema.parents.lengths().tolist()) if not parents)
        found = self._completer.ranked(fragment, tally) if fragment else [c for c in tops if tally.cards[c]]
        found.sort(key=lambda concept: state.axis_for(concept) != schema.names[concept])
        axes = dict.fromkeys(map(state.axis_for, found[:_AXES_OFFERED]))
        rows = [Row(axis, value=visible(ended(f"{done}{axis}"))) for axis in axes]
        return plain_listing([Row(done.strip(", "), value=text)] * bool(done and not fragment) + rows, self.hint)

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

        self.browser.step(pin, lambda: self.browser.show_tab("Grid"))


def ask_condition(browser: Browser) -> None:
    def keep(text: str) -> None:
        def checked(state: Exploration) -> Exploration:
            if text:
                parse_condition(text, state.lattice.schema.finder)
            return state.listing(condition=text or None)

        browser.step(checked, lambda: setattr(browser, "focus", LATTICE))

    hint = (
        "filter: keeps the spaces of the list that satisfy a condition, such as card >= 100 and (weight < 5 or has MA)."
        " It may use card, weight, hits, dist, sum(column), mean(column), has, not, and, or."
    )
    browser.ask(Question(browser, "keep", browser.state.listed.condition or "", hint, keep))


def ask_export(browser: Browser) -> None:
    state, listed = browser.state, browser.lattice.listing

    def write(subject: str, path: Path) -> None:
        browser.close_popup()
        browser.run(lambda: saving.save(state, listed.spaces if listed else [], subject, path), browser.say)

    def check(subject: str, name: str) -> None:
        path = Path(os.path.expanduser(name))

        def go_on(is_taken: bool) -> None:
            if not is_taken:
                return write(subject, path)
            choices = [
                Choice("no", "keep it", lambda: name_file(subject, name)),
                Choice("yes", "replace it", lambda: write(subject, path)),
            ]
            return browser.ask(Picker(browser, "replace?", choices, f"{path} exists."))

        browser.run(lambda: saving.is_taken(path, browser.source), go_on)

    def name_file(subject: str, name: str) -> None:
        hint = f"Writes {saving.SUBJECTS[subject]}, as CSV or as JSON by the end of the name."
        browser.ask(Question(browser, "file", name, hint, lambda typed: check(subject, typed)))

    def choice(subject: str) -> Choice:
        return Choice(subject, saving.SUBJECTS[subject], lambda: name_file(subject, f"{subject}.csv"))

    first = "grid" if browser.focus == "Grid" else "list" if state.listed.operation else "resources"
    subjects = [subject for subject in dict.fromkeys([first, *saving.SUBJECTS]) if subject != "list" or listed]
    browser.ask(Picker(browser, "export", map(choice, subjects)))
