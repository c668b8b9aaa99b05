"""The Map tab: the neighbourhood as a Hasse diagram (Zhuge and He §3.2)."""

from collections.abc import Collection
from dataclasses import replace

from ersm.frontend import Space, rounded_text
from ersm_tui.content.lattice import successors
from ersm_tui.content.rows import Listing, Row, fixed
from ersm_tui.content.spaces import SpaceRows
from ersm_tui.lines import Line, fit, follow, shortened, width_of
from ersm_tui.panes.lists import ListPane
from ersm_tui.panes.pane import Window, waiting_lines
from ersm_tui.worker import Worker

_NODE_WIDTH = 19
_NODE_LINES = 4  # its edge, its name, its card, its weight and hits
_MARGIN = 2


def _nodes(rows: SpaceRows) -> Listing:
    """Predecessors, this space, successors."""
    state, space = rows.state, rows.state.space
    if not space.card:
        return Listing([], "No resources, so no map.")
    above, below = space.predecessors, successors(state)
    here = replace(rows.row(space, name=state.place.text or None), style="held")
    return Listing([rows.section(above), fixed(here), rows.section(below)], start=len(above), spaces=[above, below])


class MapPane(ListPane):
    """A level that is too wide for the screen wraps into bands, which a trunk at the left joins."""

    def __init__(self, worker: Worker) -> None:
        super().__init__(worker)
        self._per_band, self._node_width, self._bands_shown = 4, _NODE_WIDTH, 1

    def load_around(self, rows: SpaceRows) -> None:
        self._memory = rows.memory
        self.load((rows.state.place, rows.state.order, rows.state.listed.below_min_card), lambda: _nodes(rows))

    def _bands(self, listing: Listing) -> list[range]:
        here, step = listing.start, self._per_band
        levels = ((0, here), (here, here + 1), (here + 1, len(listing)))
        return [range(first, min(first + step, stop)) for start, stop in levels for first in range(start, stop, step)]

    def move(self, across: int, down: int) -> None:
        if self.listing and len(self.listing):
            bands = self._bands(self.listing)
            at = next(number for number, band in enumerate(bands) if self.cursor in band)
            band = bands[max(0, min(at + down, len(bands) - 1))]
            self.cursor = max(
                0, min(band[min(self.cursor - bands[at].start, len(band) - 1)] + across, len(self.listing) - 1)
            )

    @property
    def window(self) -> Window:
        """In bands."""
        return Window(self._first, self._bands_shown, len(self._bands(self.listing)) if self.listing else 0)

    def scroll(self, rows: int) -> None:
        self.move(0, rows)

    def title_at(self, x: int, y: int) -> None:
        return None

    def point(self, x: int, y: int) -> None:
        if self.listing and len(self.listing):
            bands = self._bands(self.listing)
            band = bands[min(self._first + y // _NODE_LINES, len(bands) - 1)]
            self.cursor = band[max(0, min((x - _MARGIN) // self._node_width, len(band) - 1))]

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        listing = self.listing
        if listing is None or self.problem or not len(listing):
            return waiting_lines(self.problem or (listing.caption if listing else None), width)
        widest_level = max(1, listing.start, len(listing) - listing.start - 1)
        self._per_band = max(1, min(widest_level, (width - _MARGIN) // _NODE_WIDTH))
        self._node_width = max(1, min(40, (width - _MARGIN) // self._per_band))
        bands, shown = self._bands(listing), max(1, (height - 1) // _NODE_LINES)
        self._height, self._bands_shown = (shown + 1) * self._per_band, shown
        at = next(number for number, band in enumerate(bands) if self.cursor in band)
        self._first = follow(self._first, at, shown, len(bands))
        visible = bands[self._first : self._first + shown]
        lines = [line for band in visible for line in self._band(listing, band, is_focused, marks)]
        hidden = [f"↑ {visible[0].start:,} more"] * bool(visible[0].start)
        hidden += [f"↓ {len(listing) - visible[-1].stop:,} more"] * (visible[-1].stop < len(listing))
        legend = "   ".join([" ● new in this step", "○ seen in the last", *hidden])
        return [*lines, *[[("", "")]] * (height - 1 - len(lines)), [(legend, "dim")]]

    def _band(self, listing: Listing, band: range, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        """Edges run from under a predecessor, and to the top of a successor."""
        here, size = listing.start, self._node_width
        is_last = band.stop == len(listing)
        nodes = [self._node(listing.rows.get(at), is_focused and at == self.cursor, marks) for at in band]
        texts = [[span for node in nodes for span in node[line]] for line in range(_NODE_LINES - 1)]
        if band.start < here:
            trunk = [("│ " if band.start else "  ", "dim")]
            edge = ("├─" if band.start else "┌─") + ("─" * (size - 1)).join("┴" * (len(band) - 1) + "┘")
            return [*([*trunk, *text] for text in texts), [(edge, "dim")]]
        trunk = [("  " if is_last else "│ ", "dim")]
        if band.start == here:
            corner = {(True, True): "├─", (True, False): "└─", (False, True): "┌─"}.get((here > 0, not is_last), "  ")
            row = listing.rows.get(here)
            name = self._node(row, is_focused and here == self.cursor, marks, size * self._per_band)[0]
            return [[("│" * (here > 0), "dim")], [(corner, "dim"), *name], *([*trunk, *text] for text in texts[1:])]
        edge = ("└─" if is_last else "├─") + ("─" * (size - 1)).join("┬" * (len(band) - 1) + "┐")
        return [[(edge, "dim")], *([*trunk, *text] for text in texts)]

    def _node(self, row: Row | None, has_cursor: bool, marks: Collection[Space], size: int = 0) -> list[Line]:
        size = size or self._node_width
        if row is None or row.space is None:
            return [[(fit("…", size), "dim")]] * (_NODE_LINES - 1)
        dot = "◆" if row.space in marks else "○" if row.style == "old" else "●"
        name = shortened(f"{dot} {row.text}", size - 1)
        facts = (f"  card {row.card:,}", f"  w {rounded_text(row.weight)} hits {self._memory.hits_of(row.space)}")
        title = [(name, "cursor" if has_cursor else row.style or "column"), (" " * (size - width_of(name)), "")]
        return [title, *([(fit(fact, size), "dim" if row.style == "old" else "")] for fact in facts)]
