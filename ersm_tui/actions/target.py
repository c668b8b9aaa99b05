"""Naming the target, and clearing it."""

from ersm.frontend import ErsmError
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.rows import Row
from ersm_tui.content.target import target_columns, target_headlines
from ersm_tui.prompts.target import TargetPrompt
from ersm_tui.state.exploration import Exploration


def _named_by(row: Row, state: Exploration) -> str:
    """A row's column or value; or for a space, what it adds to this one, or else all of its terms."""
    if row.concept is not None and row.space is None and row.lacks is None:
        return state.lattice.schema.names[row.concept]
    if row.go is None:
        return ""
    there = row.go(state).place
    if there.terms == state.place.terms:
        return ""
    added = [term for term in there.terms if term not in state.place.terms]
    return ", ".join(added if added and there.space.lies_in(state.space) else there.terms)


def _with_target_of(row: Row, state: Exploration) -> Exploration | str:
    """The state with the row as its target, or without it if it was. If the row is no target, the text to ask with."""
    text, schema = _named_by(row, state), state.lattice.schema
    if not text:
        return ""
    is_column = text in schema.finder.exact and schema.is_bare[schema.finder.exact[text]]
    try:
        aimed = state.with_target(text)
    except ErsmError:
        if not is_column:
            raise
        return f"{text}="
    assert aimed.target is not None
    if is_column and aimed.target.name == text:  # a column of lists: that it has members is seldom the question
        return f"{text}="
    return state.with_target(None) if state.target and state.target.name == aimed.target.name else aimed


def _target(browser: Browser) -> None:
    row, state = browser.row, browser.state

    def arrive(found: Exploration | str) -> None:
        if isinstance(found, str):
            browser.ask(TargetPrompt(browser, found))
            return
        browser.adopt(found)
        if found.target is None:
            browser.say("no target now")

    browser.run(lambda: _with_target_of(row, state) if row else "", arrive)


FEATURE = Feature(
    "Findings",
    [
        Command(
            "target",
            "T",
            "make what is under the cursor the target, or clear it",
            _target,
            "outcome response label dependent variable predict kpi metric rate mean average",
            keeps_page=True,
        ),
        Command(
            "name_target",
            "*",
            "type a target, choose a likely one, or clear it",
            lambda browser: browser.ask(TargetPrompt(browser)),
            "outcome response label dependent variable remove unset",
        ),
    ],
    columns=target_columns,
    headlines=target_headlines,
)
