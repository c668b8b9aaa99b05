"""The Grid tab: a shaded table."""

from collections.abc import Collection

from ersm.frontend import Space, rounded_text
from ersm_tui.content.pivot import TOTAL, At, Pivot, make_pivot
from ersm_tui.content.rows import Row
from ersm_tui.lines import Line, fit, follow, width_of
from ersm_tui.panes.pane import Pane, Window, waiting_lines
from ersm_tui.state.exploration import Exploration
from ersm_tui.worker import Slot, Worker

_SHADES = " ░▒▓█"
_HEADER_LINES = 2


class GridPane(Pane):
    def __init__(self, worker: Worker) -> None:
        self._made: Slot[Pivot] = Slot(worker)
        self._cursor = [0, 0, 0]  # row, column, slice
        self._first, self._rows_shown = [0, 0], 1
        self._widths = 1, 1  # of the row headings, and of a cell

    def load(self, state: Exploration) -> None:
        self._state = state
        if pivot := self._made.want((state.subject, state.axes, state.amount), lambda: make_pivot(state)):
            self._cursor = [max(0, min(at, len(own) - 1)) for at, own in zip(self._cursor, pivot.headings, strict=True)]

    @property
    def problem(self) -> str | None:
        return self._made.problem

    def retry(self) -> None:
        self._made.retry()

    @property
    def window(self) -> Window:
        return Window(self._first[0], self._rows_shown, len(self._made.value.headings[0]) if self._made.value else 0)

    def _at(self, pivot: Pivot) -> At:
        return tuple(own[at] for at, own in zip(self._cursor, pivot.headings, strict=True))

    @property
    def row(self) -> Row | None:
        if (pivot := self._made.value) is None or (cell := pivot.cells.get(at := self._at(pivot))) is None:
            return None
        names = ", ".join(
            own or f"{axis}: (none)" for axis, own in zip(pivot.grid.axes, at, strict=False) if own != TOTAL
        )
        amounts = [
            "card",
            *["weight"] * self._state.lattice.counts.is_weighted,
            *["sum", "mean"] * bool(pivot.grid.measure),
        ]
        note = " · ".join([names or "total", *(f"{name} {rounded_text(getattr(cell, name))}" for name in amounts)])
        concept = next((self._state.lattice.schema.finder.exact[own] for own in at if own), None)
        return Row(names, go=lambda state: state.narrow(pivot.terms(state, at)), concept=concept, note=note)

    def move(self, across: int, down: int) -> None:
        self._cursor[0] += down
        self._cursor[1] += across

    def turn(self, slices: int) -> None:
        if pivot := self._made.value:
            self._cursor[2] = (self._cursor[2] + slices) % len(pivot.headings[2])

    def point(self, x: int, y: int) -> None:
        self._cursor[:2] = self._first[0] + y - _HEADER_LINES, self._first[1] + (x - self._widths[0]) // self._widths[1]

    def _label(self, heading: str | None) -> str:
        schema = self._state.lattice.schema
        return (
            "(none)" if heading is None else schema.concepts[schema.finder.exact[heading]].value if heading else "total"
        )

    def _title(self, pivot: Pivot) -> Line:
        amount = f"{pivot.amount} of {pivot.grid.measure}" if pivot.grid.measure else pivot.amount
        title = [(f" {amount}", "heading"), (" by ", "dim"), (" × ".join(pivot.grid.axes[:2]), "heading")]
        if len(pivot.grid.axes) == 3:
            shown = f"{pivot.grid.axes[2]}: {self._label(self._at(pivot)[2])}"
            title += [(f" · slice {self._cursor[2] + 1} of {len(pivot.headings[2])} · ", "dim"), (shown, "heading")]
        return title

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        if (pivot := self._made.value) is None:
            return waiting_lines(self._made.problem, width)
        (rows, columns, _), here = pivot.headings, self._at(pivot)
        label_width = min(width // 3, max(width_of(self._label(row)) for row in rows[:1000])) + 2
        extremes = (*pivot.extent, *(pivot.value((row, TOTAL, here[2])) for row in rows[-1000:]))
        widest = max(len(rounded_text(value)) + 1 for value in extremes)
        titles = max(width_of(self._label(column)) for column in columns[:1000])
        cell_width = max(widest, min(titles, max(12, (width - label_width) // len(columns) - 1))) + 1
        self._widths = label_width, cell_width
        shown = max(1, height - _HEADER_LINES), max(1, (width - label_width) // cell_width)
        self._rows_shown = shown[0]
        self._first = [follow(self._first[n], self._cursor[n], shown[n], len(pivot.headings[n])) for n in (0, 1)]
        rows, columns = (pivot.headings[n][self._first[n] : self._first[n] + shown[n]] for n in (0, 1))

        more = [(" ›", "dim")] * (columns[-1] != TOTAL)
        header = [(" " + fit(self._label(column), cell_width - 1, True), "column") for column in columns]
        lines = [self._title(pivot), [(" " * label_width, ""), *header, *more]]
        for row in rows:
            line = [("▸" if row == here[0] else " ", "key"), (fit(self._label(row), label_width - 1), "column")]
            for at in ((row, column, here[2]) for column in columns):
                shade, number = self._shade(pivot, at), rounded_text(pivot.value(at)) if at in pivot.cells else "·"
                style = (
                    "cursor" if at == here and is_focused else "held" * (TOTAL in at[: min(2, len(pivot.grid.axes))])
                )
                line += [(" " * max(0, cell_width - len(number) - 1), ""), (number, style), (shade, "bar")]
            lines.append(line)
        return lines

    def _shade(self, pivot: Pivot, at: At) -> str:
        value, (low, high) = pivot.value(at), pivot.extent
        if value is None or TOTAL in at[: len(pivot.grid.axes)]:
            return " "
        low = low if pivot.amount == "mean" else min(0, low)
        return _SHADES[round(4 * (value - low) / (high - low))] if 0 < high - low < float("inf") else " "
