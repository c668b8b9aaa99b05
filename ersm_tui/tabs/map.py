"""The Map tab: a line diagram (Zhuge and He §3.2) of a small lattice whole, or else of what is near."""

from collections.abc import Sequence

from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature
from ersm_tui.content.map import map_content
from ersm_tui.panes.map import MapPane
from ersm_tui.panes.map_picture import MapPicture
from ersm_tui.screen.layout import sides
from ersm_tui.tabs.tab import Tab

_NODE_COLUMNS = 17
_OTHER_LINES = 8  # of the screen: its bars, and the caption and the legend


class MapTab(Tab):
    title = "Map"
    needs_room = True
    pane: MapPane

    def __init__(self, browser: Browser) -> None:
        self.browser, self.pane = browser, MapPane(browser.worker)
        self._page = 0  # of the steps or results, where they are too many to draw
        self._subject: object = None

    def load(self) -> None:
        state, rows = self.browser.state, self.browser.space_rows()
        width = next((side.width - 1 for side in sides(self.browser) if side.tab is self), None)
        if width is None:
            return
        subject = state.place, state.listed, state.operation_key, state.order, state.is_exact
        if subject != self._subject:
            self._subject, self._page = subject, 0
        page, height = self._page, self.browser.size[1] - _OTHER_LINES - bool(state.target)

        def picture() -> MapPicture:
            return MapPicture(map_content(rows, max(2, width // _NODE_COLUMNS), page), width, height)

        self.pane.load(subject, (state.subject, page, width, height), picture)

    def move(self, across: int, down: int) -> None:
        """Going past the end of a level turns the page."""
        picture = self.pane.picture
        if picture and across and self.pane.is_at_end(across):
            if picture.content.has_next_page if across > 0 else self._page:
                self._page += 1 if across > 0 else -1
        else:
            self.pane.move(across, down)

    def footer(self) -> Sequence[str]:
        return "go", "search", "expand", "shrink", "maxsim", "mark", "switch:pane", "zoom"


FEATURE = Feature(
    "Tabs",
    [
        Command(
            "map",
            "5",
            "the lattice, or what is near, as a Hasse diagram",
            lambda browser: browser.show_tab(MapTab),
            "graph picture line diagram",
        ),
    ],
    tab=MapTab,
)
