"""The screen while a large source is read: its first rows, and how far the reading has come."""

from collections.abc import Callable

from ersm.frontend import Source, counted
from ersm_tui.content.rows import Listing, Row, fixed
from ersm_tui.lines import Line, spread
from ersm_tui.panes.table import TablePane
from ersm_tui.settings import Settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.widgets.bars import progress_line
from ersm_tui.widgets.styles import Look
from ersm_tui.widgets.view import LinesView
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


class LoadingView(LinesView):
    def __init__(self, start: Callable[[], Exploration], source: Source, settings: Settings, worker: Worker) -> None:
        super().__init__()
        self._start, self._source, self._settings, self._worker = start, source, settings, worker
        self.opening: Slot[Exploration] = Slot(worker)
        self._pane = TablePane(worker)
        if first := source.first_rows(_FIRST_ROWS):
            rows = [Row("", cells=[f"{number}", *cells]) for number, cells in enumerate(first.rows, 1)]
            self._pane.show(Listing([fixed(*rows)], headers=["", *first.columns], rows=dict(enumerate(rows))))

    def begin(self) -> None:
        self.opening.want(None, self._start)

    def press(self, key: str) -> bool:
        """Returns whether the key moves among the first rows. Any other is for the browser, once it opens."""
        moves = [move for command, move in _MOVES.items() if key in self._settings.keys[command]]
        if moves and self._pane.listing:
            self._pane.move(*moves[0])
            return True
        return False

    def on_mouse_scroll_down(self) -> None:
        self._pane.scroll(3)

    def on_mouse_scroll_up(self) -> None:
        self._pane.scroll(-3)

    def draw(self, width: int, height: int, look: Look, waiting_keys: int) -> None:
        listing, room = self._pane.listing, max(0, height - 4)
        what = f"the first {counted(len(listing), 'row')}, as written " if listing else ""
        title = spread([(f" {self._source.address}", "heading")], [(f"  {what}", "dim")], width)
        body = self._pane.draw(width, room, True, ())[:room] if listing else []
        body += [[] for _ in range(room - len(body))]
        status = progress_line(self._worker, "reading")
        if waiting_keys:
            status.append((f" · {counted(waiting_keys, 'key')} will run when it opens", "dim"))
        footer: Line = [(" ↑↓←→", "key"), (" move ", "dim")] if listing else []
        footer += [(self._settings.hint("quit", " {}"), "key"), (" quit", "dim")]
        self.show([title, [("─" * width, "dim")], *body, status, footer][:height], width, look)
