"""Taking results away: a file."""

from functools import partial
from pathlib import Path
from typing import IO

from ersm.frontend import counted
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.prompts.prompt import Choice
from ersm_tui.prompts.saving import Saving
from ersm_tui.tabs.tab import Export


def _export(browser: Browser) -> None:
    """Offers what every tab can write, starting with what the user is looking at."""
    tabs = [*browser.tabs, browser.panel]
    if browser.state.listed.operation:
        tabs.insert(0, browser.panel)
    if browser.front is not browser.panel:
        tabs.insert(0, browser.front)
    exports = [export for tab in dict.fromkeys(tabs) for export in tab.exports()]
    browser.choose("export", [Choice(each.name, each.about, partial(_ask_name, browser, each)) for each in exports])


def _ask_name(browser: Browser, export: Export) -> None:
    def write(file: IO[str], path: Path) -> str:
        count = export.write(file, path.suffix.lower() == ".json")
        return f"wrote {counted(count, 'row')} to {path}"

    hint = f"Writes {export.about}, as CSV or as JSON by the end of the name."
    Saving(browser, hint, (".csv", ".json"), write).ask(f"{export.name}.csv")


FEATURE = Feature(
    "The rest",
    [
        Command(
            "export", "x", "write the resources, the list or the grid to a file", _export, "save csv json download"
        ),
    ],
)
