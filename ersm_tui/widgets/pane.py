"""A pane on screen, with its scrollbar."""

from functools import partial

from textual import events
from textual.geometry import Region
from textual.scrollbar import ScrollBar, ScrollTo
from textual.strip import Strip

from ersm_tui.browser import Browser
from ersm_tui.commands import perform
from ersm_tui.lines import Line
from ersm_tui.panes.pane import Window
from ersm_tui.registry import COMMANDS
from ersm_tui.screen.frame import DrawnPane
from ersm_tui.screen.layout import Side
from ersm_tui.screen.styles import Look
from ersm_tui.widgets.view import LinesView, strip_of

_WHEEL_ROWS = 3


class PaneView(LinesView):
    """The left or the right of the body. It shows whichever pane the layout puts there."""

    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self.browser = browser
        self.scrollbar = PaneScrollBar(self)
        self._side: Side | None = None

    def draw(self, pane: DrawnPane | None, look: Look) -> None:
        self._side = pane.side if pane else None
        self.display = self.scrollbar.display = pane is not None
        if pane:
            self.show(pane.lines, max(0, pane.side.width - 1), look)
            self.scrollbar.draw(pane, look)

    def clicked(self, x: int, y: int, is_double: bool) -> None:
        if self._side:
            self.act(partial(self._point, self._side, x, y, is_double))

    def _point(self, side: Side, x: int, y: int, is_double: bool) -> None:
        browser = self.browser
        if side.tab and not browser.page and not browser.prompt:
            browser.focus_on(side.tab)
        if side.tab and (title := side.pane.title_at(x, y)):
            side.tab.sort_by(title)
            return
        side.pane.point(x, y)
        if is_double and browser.prompt:
            browser.prompt.take(browser.row)
        elif is_double:
            perform(browser, COMMANDS["go"])

    def scroll_rows(self, rows: int) -> None:
        if self._side:
            self.act(partial(self._side.pane.scroll, rows))

    def scroll_to_row(self, first: int) -> None:
        if side := self._side:
            self.act(lambda: side.pane.scroll(first - side.pane.window.first))

    def on_mouse_scroll_down(self) -> None:
        self.scroll_rows(_WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_rows(-_WHEEL_ROWS)


class PaneScrollBar(ScrollBar):
    """Textual's scrollbar, drawn as a thin line, so that it also divides the panes and needs no colour."""

    DEFAULT_CSS = "PaneScrollBar { width: 1; height: 100%; }"

    def __init__(self, view: PaneView) -> None:
        super().__init__()
        self._view, self._window = view, Window()
        self._thumb, self._look = range(0), Look()
        self._lines: list[Line] = []

    def draw(self, pane: DrawnPane, look: Look) -> None:
        self._window, self._thumb = pane.side.pane.window, pane.thumb
        # A drag is measured by these. Setting them quietly spares a repaint.
        self.set_reactive(ScrollBar.window_virtual_size, self._window.total)
        self.set_reactive(ScrollBar.window_size, len(pane.lines))
        self.set_reactive(ScrollBar.position, self._window.first)
        if (pane.scrollbar, look) != (self._lines, self._look):
            self._lines, self._look = pane.scrollbar, look
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        return [strip_of(tuple(self._lines[y] if y < len(self._lines) else ()), self._look, 1) for y in crop.line_range]

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.y in self._thumb:
            self.action_grab()
        elif self._thumb:
            self._view.scroll_rows(self._window.shown if event.y > self._thumb.start else -self._window.shown)

    def on_scroll_to(self, message: ScrollTo) -> None:
        message.prevent_default().stop()
        self._view.scroll_to_row(round(message.y or 0))
