"""Taking results away: a file."""

import os
from functools import partial
from pathlib import Path

from ersm.frontend import ErsmError, counted, replacing
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.prompts.prompt import Choice, Question
from ersm_tui.tabs.tab import Export


def _export(browser: Browser) -> None:
    """Offers what every tab can write, starting with what the user is looking at."""
    tabs = [*browser.tabs, browser.panel]
    if browser.state.listed.operation:
        tabs.insert(0, browser.panel)
    if browser.front is not browser.panel:
        tabs.insert(0, browser.front)
    exports = [export for tab in dict.fromkeys(tabs) for export in tab.exports()]
    browser.choose(
        "export", [Choice(e.name, e.about, partial(_ask_name, browser, e, f"{e.name}.csv")) for e in exports]
    )


def _ask_name(browser: Browser, export: Export, name: str) -> None:
    hint = f"Writes {export.about}, as CSV or as JSON by the end of the name."
    browser.ask(Question("file", name, hint, partial(_check_name, browser, export)))


def _check_name(browser: Browser, export: Export, name: str) -> None:
    path = Path(os.path.expanduser(name))

    def is_taken() -> bool:
        browser.source.check_not_input(path)
        if path.suffix.lower() not in (".csv", ".json"):
            raise ErsmError("the name must end in .csv or .json")
        return path.exists()

    def write() -> None:
        browser.close_prompt()
        browser.run(partial(_write, export, path), browser.say)

    def ask_to_replace() -> None:
        keep = Choice("no", "keep it", partial(_ask_name, browser, export, name))
        browser.choose("replace?", [keep, Choice("yes", "replace it", write)], f"{path} exists.")

    browser.run(is_taken, lambda exists: ask_to_replace() if exists else write())


def _write(export: Export, path: Path) -> str:
    with replacing(path, text=True) as file:
        count = export.write(file, path.suffix.lower() == ".json")
    return f"wrote {counted(count, 'row')} to {path}"


FEATURE = Feature(
    "The rest",
    [
        Command(
            "export", "x", "write the resources, the list or the grid to a file", _export, "save csv json download"
        ),
    ],
)
