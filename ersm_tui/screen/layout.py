"""Which panes are on screen, and how wide."""

from typing import NamedTuple

from ersm_tui.browser import Browser
from ersm_tui.panes.pane import Pane
from ersm_tui.tabs.tab import Tab

_NARROWEST_SPLIT = 60
_ROOMY = 120


class Side(NamedTuple):
    pane: Pane
    tab: Tab | None  # None for the suggestions under a prompt
    width: int  # its scrollbar included


def sides(browser: Browser) -> list[Side]:
    """One pane, or two from left to right."""
    width = browser.size[0]
    if browser.prompt:
        return [Side(browser.suggestions, None, width)]
    if browser.page or browser.is_wide or width < _NARROWEST_SPLIT:
        return [Side(browser.front.pane, browser.front, width)]
    # On a narrow screen, the pane with the cursor gets the larger part.
    share = 0.4 if width >= _ROOMY or browser.focus is not browser.panel else 0.58
    left = min(72, int(width * share)) + 1
    return [Side(browser.panel.pane, browser.panel, left), Side(browser.tab.pane, browser.tab, width - left)]
