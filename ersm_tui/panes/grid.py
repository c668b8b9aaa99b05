"""The Grid tab's pane: a shaded cross table."""

from bisect import bisect_right
from collections.abc import Collection
from functools import partial
from itertools import accumulate, groupby

from ersm.frontend import TOTAL, Grid, Pivot, PivotColumn, Space, counted, rounded_text
from ersm_tui.content.pivot import ShadedPivot, count_grid, lay_out
from ersm_tui.content.rows import Row
from ersm_tui.content.target import effect_style
from ersm_tui.lines import Line, fit, follow, line_width, width_of
from ersm_tui.panes.pane import Pane, Window, waiting_lines
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.grid import GridSettings
from ersm_tui.worker import Slot, Worker

Heading = str | None
_SHADES = " ░▒▓█"
_MEASURED_ROWS = 100  # a column's width comes from its first rows, so that it seldom changes while scrolling
_TITLE_WIDTH = 12  # of a column, unless there is room for more


class GridPane(Pane):
    def __init__(self, worker: Worker) -> None:
        self._made: Slot[ShadedPivot] = Slot(worker)
        self._counted: tuple[object, Grid] | None = None  # a new layout needs no new count
        self._axes: tuple[str, ...] = ()
        self._settings = GridSettings()
        self._row = self._column = self._slice = 0
        self._first_row, self._first_column, self._rows_shown, self._header_lines = 0, 0, 1, 2
        self._starts: list[int] = []  # where each column on screen begins

    def load(self, state: Exploration) -> None:
        if state.axes != self._axes:
            self._row = self._column = self._slice = 0
        if state.grid != self._settings:
            self._first_column = 0  # fewer columns may now all fit
        self._axes, self._settings = state.axes, state.grid
        self._made.want((state.subject, state.axes, state.grid), partial(self.make, state))

    def make(self, state: Exploration) -> ShadedPivot:
        """Runs on the worker."""
        key = state.subject, state.axes, state.grid.measures, state.grid.shows_target
        if self._counted is None or self._counted[0] != key:
            self._counted = key, count_grid(state)
        return lay_out(state, self._counted[1])

    @property
    def pivot(self) -> Pivot | None:
        return self._made.value and self._made.value.pivot

    @property
    def problem(self) -> str | None:
        return self._made.problem

    def retry(self) -> None:
        self._made.retry()

    @property
    def window(self) -> Window:
        pivot = self.pivot
        return Window(self._first_row, self._rows_shown, 0 if pivot is None else len(pivot.rows(self._page(pivot))))

    def _page(self, pivot: Pivot) -> tuple[Heading, ...]:
        return pivot.slices[min(self._slice, len(pivot.slices) - 1)]

    def _cursor(self, pivot: Pivot) -> tuple[Heading, PivotColumn]:
        """The row and the column under the cursor, which is brought back into the table."""
        rows = pivot.rows(self._page(pivot))
        self._row = max(0, min(self._row, len(rows) - 1))
        self._column = max(0, min(self._column, len(pivot.columns) - 1))
        return rows[self._row], pivot.columns[self._column]

    @property
    def column(self) -> PivotColumn | None:
        """The column under the cursor."""
        return None if self.pivot is None else self._cursor(self.pivot)[1]

    @property
    def row(self) -> Row | None:
        if (pivot := self.pivot) is None:
            return None
        (row, column), cells, page = self._cursor(pivot), pivot.cells, self._page(pivot)
        at = (row, *((TOTAL,) if column.minus else column.heading), *page)
        if (cell := cells.by_place.get(at)) is None:
            return None
        places = [(axis, heading) for axis, heading in zip(cells.axes, at, strict=True) if heading != TOTAL]
        names = ", ".join(heading or f"{axis}: (none)" for axis, heading in places)
        notes = [names or "total", counted(cell.card, "row")]
        if cells.space.lattice.counts.is_weighted:
            notes.append(f"weight {rounded_text(cell.weight)}")
        if pivot.could_be_chance(row, column, page):
            notes.append("could be chance")
        for numbers in list(cell.measures.values())[:1]:
            notes += [f"{function} {rounded_text(number)}" for function, number in numbers.items()]
        concept = next((cells.space.lattice.schema.finder.exact[heading] for heading in at if heading), None)
        return Row(names, go=lambda state: state.narrow(cells.terms(at)), concept=concept, note=" · ".join(notes))

    def move(self, across: int, down: int) -> None:
        self._row += down
        self._column += across
        if self.pivot is not None:
            self._cursor(self.pivot)

    def turn(self, slices: int) -> None:
        if (pivot := self.pivot) is not None:
            self._slice = (min(self._slice, len(pivot.slices) - 1) + slices) % len(pivot.slices)

    def point(self, x: int, y: int) -> None:
        self._row = self._first_row + y - self._header_lines
        self._column = self._first_column + bisect_right(self._starts, x) - 1

    def title_at(self, x: int, y: int) -> str | None:
        at = self._first_column + bisect_right(self._starts, x) - 1
        if (pivot := self.pivot) is None or not 0 < y < self._header_lines or at < self._first_column:
            return None
        return pivot.sort_name(pivot.columns[at])

    def _title(self, shaded: ShadedPivot, width: int) -> Line:
        pivot = shaded.pivot
        axes, page = pivot.cells.axes, self._page(pivot)
        names = ("rows" if figure.name == "card" else figure.name for figure in pivot.figures)
        title = [(" " + ", ".join(names), "heading")]
        title += [(" by ", "dim"), (" × ".join(axes[:2]), "heading")]
        if page:
            place = f" · slice {pivot.slices.index(page) + 1} of {len(pivot.slices)} · "
            title += [(place, "dim"), (f"{axes[2]}: {pivot.cells.labels[2][page[0]]}", "heading")]
        if pivot.cells.target is not None:
            title.append((" · ± the total; dim could be chance", "dim"))
        if highest := shaded.highest.get(page):
            longer = [*title, (" · highest: ", "dim"), (highest, "")]
            return longer if line_width(longer) <= width else title
        return title

    def draw(self, width: int, height: int, is_focused: bool, marks: Collection[Space]) -> list[Line]:
        if (shaded := self._made.value) is None:
            return waiting_lines(self._made.problem, width)
        pivot, page = shaded.pivot, self._page(shaded.pivot)
        all_rows, labels, cursor = pivot.rows(page), pivot.cells.labels[0], self._cursor(pivot)
        names_figures = len(pivot.figures) > 1 and len(pivot.cells.axes) > 1
        self._header_lines = 3 if names_figures else 2
        self._rows_shown = max(1, height - self._header_lines)
        self._first_row = follow(self._first_row, self._row, self._rows_shown, len(all_rows))
        rows = all_rows[self._first_row : self._first_row + self._rows_shown]
        label_width = min(width // 3, max(width_of(labels[row]) for row in all_rows[:1000])) + 2

        room = max(0, width - label_width - 2)
        measured = list(dict.fromkeys([*rows, *all_rows[:_MEASURED_ROWS], TOTAL]))
        columns = self._fitting(shaded, measured, room, cursor if is_focused else None)
        self._starts = list(accumulate((size for size, _ in columns[:-1]), initial=label_width))
        shown = pivot.columns[self._first_column :][: len(columns)]

        sizes = {column: size for column, (size, _) in zip(shown, columns, strict=True)}
        lines, edge = [self._title(shaded, width)], ("‹" if self._first_column else "").ljust(label_width)
        if names_figures:
            spans = [
                (figure, sum(map(sizes.__getitem__, group))) for figure, group in groupby(shown, lambda c: c.figure)
            ]
            lines.append([(" " * label_width, ""), *((fit(f" │{f.name}", size), "dim") for f, size in spans)])
        titles = [(f" {fit(self._column_title(pivot, c), size - 2, True)} ", "column") for c, size in sizes.items()]
        lines.append([(edge, "dim"), *titles, ("" if shown[-1] is pivot.columns[-1] else "›", "dim")])
        for at, row in enumerate(rows):
            line = [("▸" if row == cursor[0] else " ", "key"), (fit(labels[row], label_width - 1), "column")]
            lines.append(line + [span for _, cells in columns for span in cells[at]])
        return lines

    def _column_title(self, pivot: Pivot, column: PivotColumn) -> str:
        is_chosen = self._settings.difference == (column.label,)
        arrow = ("↓" if self._settings.descending else "↑") if column == pivot.sorted_by else ""
        return f"{'◆' if is_chosen else ''}{arrow}{column.label}"

    def _fitting(
        self, shaded: ShadedPivot, rows: list[Heading], room: int, cursor: tuple[Heading, PivotColumn] | None
    ) -> list[tuple[int, list[Line]]]:
        """The width and the cells of each column that fits, from a first one that keeps the cursor on screen."""
        count = len(shaded.pivot.columns)
        self._first_column = max(min(self._first_column, self._column), self._column - room // 3)
        title_width, found = max(_TITLE_WIDTH, room // count - 2), []
        for at in range(self._first_column, count):
            found.append(self._cells(shaded, shaded.pivot.columns[at], rows, title_width, cursor))
            while len(found) > 1 and sum(size for size, _ in found) > room:
                if at > self._column:
                    return found[:-1]
                del found[0]
                self._first_column += 1
        return found

    def _cells(
        self,
        shaded: ShadedPivot,
        column: PivotColumn,
        rows: list[Heading],
        title_width: int,
        cursor: tuple[Heading, PivotColumn] | None,
    ) -> tuple[int, list[Line]]:
        pivot, page = shaded.pivot, self._page(shaded.pivot)
        texts = pivot.aligned_texts(rows, column, page)
        needed = sum(map(len, texts[0])) + 1
        width = max(needed, min(title_width, width_of(self._column_title(pivot, column))) + 1) + 1
        cells = []
        for row, (number, difference, count) in zip(rows, texts, strict=True):
            is_total, is_chance = TOTAL in (row, *column.heading), pivot.could_be_chance(row, column, page)
            style = "cursor" if (row, column) == cursor else "dim" if is_chance else "held" if is_total else ""
            shade = " " if is_total or column.minus else _shade(shaded, column, pivot.value(row, column, page))
            gap = " " * (width - needed + len(number) - len(number.lstrip()))
            cell = pivot.cells.by_place.get((row, *column.heading, *page))
            beside = [(difference, effect_style(cell.target) if cell and cell.target else ""), (count, "dim")]
            cells.append([(gap, ""), (number.lstrip(), style), (shade, "bar"), *beside])
        return width, cells


def _shade(shaded: ShadedPivot, column: PivotColumn, value: float | None) -> str:
    low, high = shaded.extents[column.figure.name]
    if value is None or not 0 < high - low < float("inf"):
        return " "
    return _SHADES[max(0, round(4 * (value - low) / (high - low)))]
