"""Copying: the command that opens the browser as it is now, or the space in another language."""

import shlex
from collections.abc import Callable
from functools import partial

from ersm.frontend import visible
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.prompts.prompt import Choice
from ersm_tui.state.start_flags import start_flags


def _put(browser: Browser, text: str) -> None:
    browser.copied = text
    browser.say(f"copied: {text}")


def _copy_command(browser: Browser) -> None:
    source, state = browser.source, browser.state
    if source.path == "-":
        browser.say("standard input cannot be opened again", "problem")
        return
    flags = start_flags(state, browser.tab.title.lower(), browser.tab is browser.tabs[0])
    words = ["ersm-tui", source.address, *source.arguments(), *map(visible, flags)]
    if state.place.text.startswith("-"):
        words.append("--")
    if state.place.terms:
        words.append(visible(state.place.text))
    _put(browser, shlex.join(words))


def _copy_as(browser: Browser) -> None:
    lattice, place = browser.state.lattice, browser.state.place

    def written(write: Callable[[], str]) -> Callable[[], None]:
        return partial(browser.run, write, partial(_put, browser))

    choices = [
        Choice("sql", "a WHERE clause", written(lambda: f"WHERE {lattice.sql_where(place.terms)}")),
        Choice("pandas", "an expression on df", written(lambda: lattice.pandas_expression(place.terms)), "python"),
        Choice("space", "the terms, for ersm's commands", partial(_put, browser, visible(place.text))),
        Choice("command", "what opens the browser here again", partial(_copy_command, browser)),
    ]
    browser.choose("copy as", choices)


FEATURE = Feature(
    "The rest",
    [
        Command(
            "copy",
            "y",
            "copy the command that reopens this space, target, tab and grid",
            _copy_command,
            "yank clipboard",
        ),
        Command("copy_as", "Y", "copy this space as a SQL WHERE or a pandas expression", _copy_as, "query python"),
    ],
)
