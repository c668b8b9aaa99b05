"""The Map tab: the neighbourhood as a Hasse diagram (Zhuge and He §3.2)."""

from collections.abc import Sequence

from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.panes.map import MapPane
from ersm_tui.tabs.tab import Tab


class MapTab(Tab):
    title = "Map"
    needs_room = True
    pane: MapPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, MapPane(browser.worker)

    def load(self) -> None:
        self.pane.load_around(self.browser.space_rows())

    def footer(self) -> Sequence[str]:
        return "go", "search", "mark", "sort", "switch:pane", "zoom"


FEATURE = Feature(
    "Tabs",
    [
        Command(
            "map",
            "5",
            "the neighbourhood as a Hasse diagram",
            lambda browser: browser.show_tab(MapTab),
            "graph picture line diagram",
        ),
    ],
    tab=MapTab,
)
