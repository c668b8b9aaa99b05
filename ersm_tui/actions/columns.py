"""Changing how a column is read, without leaving the browser."""

import re
import shlex
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO, Any

from ersm.frontend import Source, number_text
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.panes.table import TablePane
from ersm_tui.prompts.prompt import Choice, Question
from ersm_tui.prompts.saving import Saving
from ersm_tui.state.carrying import carried_over
from ersm_tui.state.exploration import Exploration

Rule = Mapping[str, Any]  # with the keys of a column in a config
_KINDS = {
    "values": "a facet of values",
    "list": "a facet of list members",
    "ranges": "a facet of ranges",
    "years": "a facet of decades and years",
    "dates": "a facet of years, months and days",
    "mark": "a mark",
    "shown": "only shown",
    "hidden": "hidden",
}
_TYPES = {"text": "text", "number": "numbers", "date": "dates"}


def _reading(state: Exploration, name: str) -> str:
    """How the column is read now. An index of format 1 knows only the type."""
    counts = state.lattice.counts
    if name not in counts.columns:
        return _KINDS["hidden"]
    kind = counts.rules.get(name, {}).get("kind")
    return _TYPES[counts.columns[name]] + (f", {_KINDS[kind]}" if kind else "")


def _column_in_view(browser: Browser) -> str | None:
    """That of the concept under the cursor, or the first one that a table is scrolled to."""
    lattice, pane, row = browser.state.lattice, browser.pane, browser.row
    name: str | None = None
    if row and row.concept is not None:
        concept = lattice.schema.concepts[row.concept]
        name = concept.column or concept.value
    elif isinstance(pane, TablePane):
        name = pane.first_scrolling_title
    elif row:
        name = row.value
    return name if name in lattice.counts.columns else None


def _pick_column(browser: Browser) -> None:
    state, first = browser.state, _column_in_view(browser)

    def offer(changed: list[str]) -> None:
        names = dict.fromkeys([*filter(None, [first]), *state.lattice.counts.columns, *changed])
        if not names:
            browser.say("this source has no columns", "problem")
            return
        choices = [
            Choice(name, _reading(state, name), partial(_offer_changes, browser, name, changed)) for name in names
        ]
        browser.choose("column", choices, "Choose the column to read in another way.")

    browser.run(browser.source.changed_columns, offer)


def pick_change(browser: Browser, name: str) -> None:
    """Asks how to read that column."""
    browser.run(browser.source.changed_columns, partial(_offer_changes, browser, name))


def _offer_changes(browser: Browser, name: str, changed: list[str]) -> None:
    choices = list(_changes(browser, name)) if name in browser.state.lattice.counts.columns else []
    if name in changed:
        choices.append(Choice("reset", "read it as at first", partial(_change, browser, name, None), "undo unhide"))
    browser.choose(name, choices, f"Now: {_reading(browser.state, name)}.")


def _changes(browser: Browser, name: str) -> Iterator[Choice]:
    counts = browser.state.lattice.counts
    column_type, now = counts.columns[name], counts.rules.get(name, {})
    kind = now.get("kind")

    def to(**rule: Any) -> "partial[None]":
        return partial(_change, browser, name, rule)

    if column_type == "number":
        yield Choice("ranges", "choose the limits", partial(_ask_limits, browser, name, now), "facet bins buckets")
    if column_type == "date" and kind != "dates":
        yield Choice("dates", "a facet by year, month and day", to(kind="dates"))
    if kind != "values":
        yield Choice("facet", "a concept for each value", to(kind="values", type=column_type), "values category")
    yield Choice("list", "split each cell into members", partial(_ask_separator, browser, name), "facet tags")
    stays_shown = {"kind": "shown"} if kind == "shown" else {}
    if column_type == "text":
        yield Choice("numbers", "read the cells as numbers", to(type="number", **stays_shown))
    else:
        yield Choice("text", "read the cells as they are written", to(type="text", **stays_shown), "string codes")
    if kind != "shown":
        yield Choice("shown", "no facet, but still shown with the rows", to(kind="shown", type=column_type))
    yield Choice("hide", "leave it out everywhere", to(kind="hidden"), "drop remove")


def _ask_limits(browser: Browser, name: str, now: Rule) -> None:
    def answer(text: str) -> None:
        # Commas part the limits, except in 5,000 when it stands alone or among blanks.
        is_spaced = " " in text or re.fullmatch("[0-9]{1,3},[0-9]{3}", text)
        limits = re.split(r"[\s,;]+", re.sub(r",(?=[0-9]{3}\b)", "", text) if is_spaced else text)
        _change(browser, name, {"kind": "ranges", "type": "number", "limits": list(filter(None, limits))})

    current = " ".join(map(number_text, next(iter(now.get("limits", ())), ())))
    hint = f"Where each range starts, such as 18 40 65. With none, ersm chooses. {f'Now: {current}' if current else ''}"
    browser.ask(Question("limits", "", hint, answer))


def _ask_separator(browser: Browser, name: str) -> None:
    def answer(text: str) -> None:
        separator = {"separator": " " if text == "space" else text} if text else {}
        _change(browser, name, {"kind": "list", **separator})

    hint = "What parts the members, such as ; or / or the word space. With nothing, ersm chooses."
    browser.ask(Question("separator", "", hint, answer))


def _change(browser: Browser, name: str, rule: Rule | None) -> None:
    before, source = browser.state, browser.source

    def read() -> tuple[Source, Exploration, list[str]]:
        changed, lattice = source.with_column(before.lattice, name, rule)
        after, lost = carried_over(before, lattice)
        before.lattice.close()
        return changed, after, lost

    def arrive(result: tuple[Source, Exploration, list[str]]) -> None:
        browser.source, after, lost = result
        browser.close_prompt()
        browser.adopt(after)
        lines = [f"{name}: {_reading(after, name)}.{browser.settings.hint('save_columns', ' {} saves your choices.')}"]
        lines += [caveat for caveat in after.lattice.caveats if caveat not in before.lattice.caveats]
        if lost:
            lines.append(f"Dropped, as nothing selects the same rows now: {', '.join(lost)}")
        browser.say("\n".join(lines), "problem" if lost else "caption")

    browser.run(read, arrive)


def _save(browser: Browser) -> None:
    source = browser.source

    def write(file: IO[str], path: Path) -> str:
        file.write(source.choices_text())
        return f"wrote {path}; to use it, give --config {shlex.quote(str(path))}"

    hint = "Writes the reading flags and the columns that you changed, as a --config."
    Saving(browser, hint, (".yaml", ".yml"), write).ask("columns.yaml")


FEATURE = Feature(
    "The rest",
    [
        Command(
            "column",
            "E",
            "change a column: facet, list, ranges, text, hide",
            _pick_column,
            "edit type split bins unhide",
        ),
        Command("save_columns", "K", "keep the changes to columns in a --config file", _save, "write yaml settings"),
    ],
)
