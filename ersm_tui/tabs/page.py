"""A page of fixed text, over both panes."""

import textwrap
from collections.abc import Iterable, Sequence

from ersm.frontend import visible
from ersm_tui.browser import Browser
from ersm_tui.content.rows import Row, plain_listing
from ersm_tui.panes.lists import ListPane
from ersm_tui.tabs.tab import Tab


class TextPage(Tab):
    pane: ListPane

    def __init__(self, browser: Browser, title: str, rows: Iterable[Row]) -> None:
        self.browser, self.title, self.pane = browser, title, ListPane(browser.worker)
        self._listing = plain_listing(rows)

    def toggle(self) -> None:
        """Opens the page, or closes it if a page of its title is open."""
        is_open = self.browser.page is not None and self.browser.page.title == self.title
        self.browser.show_page(None if is_open else self)

    def load(self) -> None:
        self.pane.show(self._listing)

    def footer(self) -> Sequence[str]:
        return "down", "up", "copy_text:copy", "leave:return"

    def go(self) -> bool:
        if self.pane.row and self.pane.row.go:
            return False
        self.browser.show_page(None)
        return True


def field_rows(name: str, text: str, width: int, link: str = "") -> list[Row]:
    """A name, with its text wrapped beside it, for a screen of that width."""
    indent = min(22, width // 3)
    lines = textwrap.wrap(visible(text), max(8, width - indent - 7)) or [""]
    if len(name) > indent:
        lines.insert(0, "")
    return [Row(f"{'' if at else name:{indent}}  {line}", value=text, links=[link]) for at, line in enumerate(lines)]
