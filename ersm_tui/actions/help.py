"""The two lists of all commands: the help page and the palette."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature, perform
from ersm_tui.content.rows import Row
from ersm_tui.prompts.prompt import Choice
from ersm_tui.tabs.page import TextPage

_INTRODUCTION = (
    "A space is all the rows that share some values or tags (concepts).",
    "The left pane has the ways on: wider spaces, and narrower ones.",
    "+ a ⇒ b: narrow to a, and you will find that they all have b too.",
    "lift ×2: twice as common here as overall. It is dim if it could be chance.",
    "○ was in the last list too, and ◆ is marked. card counts rows; hits, visits.",
    "δ bounds the share of two spaces' rows that only one of them has.",
)
_QUESTIONS = {  # each with the command that starts on it
    "search": "Which rows have this?",
    "findings": "Where is something highest, and is that chance?",
    "compare": "How do these rows differ from others?",
    "axes": "How does it add up, as a pivot table?",
    "leads_to": "What leads to this?",
    "export": "How do I get these rows out?",
    "palette": "Which key does something else?",
}


def _title(command: Command) -> str:
    return command.name.replace("_", " ")


def _keys(browser: Browser, command: Command) -> str:
    return " ".join(browser.settings.keys_of(command.name))


def _help(browser: Browser, features: Sequence[Feature]) -> None:
    rows = [Row(line) for line in _INTRODUCTION]
    rows.append(Row("Where to start", "heading"))
    rows += [Row(f"{' '.join(browser.settings.keys_of(name)):11} {text}") for name, text in _QUESTIONS.items()]
    for group, members in groupby(features, lambda feature: feature.group):
        rows.append(Row(group, "heading"))
        for command in (command for feature in members for command in feature.commands):
            rows.append(Row(f"{_keys(browser, command):11} {_title(command):11} {command.about}"))
    TextPage(browser, "Help", rows).toggle()


def _palette(browser: Browser, features: Sequence[Feature]) -> None:
    def choice(command: Command) -> Choice:
        keys = _keys(browser, command)
        about = f"{command.about} ({keys})" if keys else command.about
        return Choice(_title(command), about, partial(perform, browser, command), command.synonyms)

    browser.choose("command", [choice(command) for feature in features for command in feature.commands])


def help_feature(features: Callable[[], Sequence[Feature]]) -> Feature:
    """`features` gives all of them, this one included."""
    return Feature(
        "The rest",
        [
            Command("help", "?", "this list", lambda b: _help(b, features()), "keys manual", keeps_page=True),
            Command(
                "palette", ": ctrl+p", "find a command by name", lambda b: _palette(b, features()), keeps_page=True
            ),
        ],
    )
