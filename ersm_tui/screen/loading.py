"""The screen while a large source is read: its first rows, and how far the reading has come."""

from collections.abc import Callable

from ersm.frontend import Source, counted
from ersm_tui.browser import Browser
from ersm_tui.content.rows import Listing, Row, fixed
from ersm_tui.lines import Line, spread
from ersm_tui.panes.table import TablePane
from ersm_tui.registry import new_browser
from ersm_tui.screen.bars import progress_line
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.worker import Slot, Worker

_FIRST_ROWS = 200
_MOVES = {
    "down": (0, 1),
    "up": (0, -1),
    "left": (-1, 0),
    "right": (1, 0),
    "page_down": (0, 20),
    "page_up": (0, -20),
    "first": (0, -_FIRST_ROWS),
    "last": (0, _FIRST_ROWS),
}


class Loading:
    """`start` gives the first state, on the worker."""

    def __init__(self, start: Callable[[], Exploration], source: Source, settings: Settings, tab: str | None) -> None:
        self._start, self._source, self._tab = start, source, tab
        self.settings, self.worker, self.size = settings, Worker(), (80, 24)
        self.opening: Slot[Exploration] = Slot(self.worker)
        self._pane = TablePane(self.worker)
        if first := source.first_rows(_FIRST_ROWS):
            rows = [Row("", cells=[f"{number}", *cells]) for number, cells in enumerate(first.rows, 1)]
            self._pane.show(Listing([fixed(*rows)], headers=["", *first.columns], rows=dict(enumerate(rows))))

    def begin(self) -> None:
        self.opening.want(None, self._start)

    def press(self, key: str) -> bool:
        """Returns whether the key moves among the first rows. Any other is for the browser, once it opens."""
        moves = [move for command, move in _MOVES.items() if key in self.settings.keys[command]]
        if moves and self._pane.listing:
            self._pane.move(*moves[0])
            return True
        return False

    def browser(self) -> Browser | None:
        """A new browser, once the source is open."""
        state = self.opening.value
        return new_browser(state, self._source, self.settings, self.worker, self._tab) if state else None

    def lines(self, waiting_keys: int = 0) -> list[Line]:
        (width, height), listing = self.size, self._pane.listing
        room = max(0, height - 4)
        what = f"the first {counted(len(listing), 'row')}, as written " if listing else ""
        title = spread([(f" {self._source.address}", "heading")], [(f"  {what}", "dim")], width)
        body = self._pane.draw(width, room, True, ())[:room] if listing else []
        body += [[] for _ in range(room - len(body))]
        status = progress_line(self.worker, "reading")
        if waiting_keys:
            status.append((f" · {counted(waiting_keys, 'key')} will run when it opens", "dim"))
        footer: Line = [(" ↑↓←→", "key"), (" move ", "dim")] if listing else []
        footer += [(self.settings.hint("quit", " {}"), "key"), (" quit", "dim")]
        return [title, [("─" * width, "dim")], *body, status, footer][:height]
