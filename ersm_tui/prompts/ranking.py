"""Asks how the Findings tab is to search, and what it is to ignore."""

from collections.abc import Iterator
from functools import partial

from ersm.frontend import ErsmError, limits, quoted, split_terms, visible
from ersm_tui.browser import Browser
from ersm_tui.content.completion import Completer
from ersm_tui.content.rows import Listing, Row, plain_listing
from ersm_tui.prompts.prompt import Choice, Picker, Prompt, Question
from ersm_tui.state.exploration import Exploration

_NUMBERS = {
    "depth": ("depth", "the most terms in a finding"),
    "min_size": ("least size", "the fewest rows in a finding"),
    "top": ("how many", "the most findings to list"),
}


def options_prompt(browser: Browser) -> Prompt:
    return Picker("findings", _options(browser), "", browser.close_prompt)


def _options(browser: Browser) -> Iterator[Choice]:
    state, settings = browser.state, browser.state.ranking
    for name in reversed(settings.ignore):
        rest = tuple(other for other in settings.ignore if other != name)
        yield Choice(f"stop ignoring {name}", "", partial(browser.adopt, state.with_ranking(ignore=rest)), "undo")
    if len(settings.ignore) > 1:
        yield Choice("ignore nothing", "", partial(browser.adopt, state.with_ranking(ignore=())), "undo")
    yield Choice("ignore", "take no terms from a column or a tag", partial(browser.ask, IgnorePrompt(browser)))
    for field, (label, about) in _NUMBERS.items():
        question = Question(label, "", f"{about.capitalize()}.", partial(_set_number, browser, field))
        yield Choice(label, f"{about}: {getattr(settings, field):,} now", partial(browser.ask, question), field)
    turned = partial(browser.adopt, state.with_ranking(plain=not settings.plain))
    if settings.plain:
        yield Choice("not plain", "only findings that differ from each other", turned)
    else:
        yield Choice("plain", "the highest scores, however alike", turned)


def _set_number(browser: Browser, field: str, text: str) -> None:
    digits, label = text.replace(",", ""), _NUMBERS[field][0]
    if not (digits.isascii() and digits.isdigit() and len(digits) < 16 and int(digits)):
        browser.say(f"{label} must be a whole number from 1", "problem")
    elif field == "depth" and int(digits) > limits.RANK_DEPTH:
        browser.say(f"a finding has at most {limits.RANK_DEPTH} terms", "problem")
    else:
        browser.step(lambda state: state.with_ranking(**{field: int(digits)}))


class IgnorePrompt(Prompt):
    keys = "Enter ignore  Tab take  ↑↓ move  Esc leave"

    def __init__(self, browser: Browser) -> None:
        super().__init__("ignore", "", "No finding will use this column; or this tag, and those under it.")
        self.browser, self.state = browser, browser.state

    def suggest(self, text: str) -> Listing:
        lattice, typed = self.state.lattice, text.strip().casefold()
        columns = [quoted(column) for column in lattice.counts.columns]
        concepts = Completer.of(lattice).ranked(text, lattice.tally(self.state.space))
        names = dict.fromkeys([*columns, *(lattice.schema.names[concept] for concept in concepts)])
        found = [name for name in names if typed in name.casefold() and name not in self.state.ranking.ignore]
        found.sort(key=lambda name: name.casefold() != typed)
        return plain_listing([Row(name, value=visible(name)) for name in found], self.hint)

    def submit(self, row: Row | None) -> None:
        self.take(row)
        names = split_terms(self.text)

        def ignoring(state: Exploration) -> Exploration:
            if not names:
                raise ErsmError("name a column or a tag")
            return state.ignoring(names)

        self.browser.step(ignoring)
