"""Commands about the source and the browser itself."""

from collections import deque

from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.rows import Row
from ersm_tui.tabs.page import TextPage, field_rows

QUERIES: deque[str] = deque(maxlen=200)  # under --show-sql


def _info(browser: Browser) -> None:
    lattice, width = browser.state.lattice, browser.size[0]
    rows = [*field_rows("source", browser.source.address, width), *field_rows("lattice", repr(lattice)[1:-1], width)]
    rows += [row for caveat in lattice.caveats for row in field_rows("note", caveat, width)]
    rows += [Row(note) for note in lattice.notes if note not in lattice.caveats]
    rows += [row for query in reversed(list(QUERIES)) for row in field_rows("query", query[:4000], width)]
    TextPage(browser, "Source", rows).toggle()


def _theme(browser: Browser) -> None:
    browser.settings.theme = "light" if browser.settings.theme == "dark" else "dark"


def _quit(browser: Browser) -> None:
    browser.is_done = True


FEATURE = Feature(
    "The rest",
    [
        Command(
            "info", "i", "how the source was read; with --show-sql, its queries", _info, "notes about", keeps_page=True
        ),
        Command("theme", "t", "dark or light", _theme, "colours colors", keeps_page=True),
        Command("quit", "q ctrl+c", "quit", _quit, "exit close", keeps_page=True),
    ],
)
