"""A grid laid out as a cross table: sorted, with totals, shares, and the difference of two columns."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError, suggestions
from ersm.core.progress import report
from ersm.core.results import NOTEBOOK_ROWS, Record, Result, table_html, table_lines
from ersm.core.text import tidy, unique_names
from ersm.grid.cells import TOTAL, At, Cells, Heading
from ersm.grid.figures import Figure, Number, figures_of, size_figure
from ersm.model.names import bare_text, find_column, split_terms

CHANCE_MARK = "?"
DIFFERENCE = "difference"


class PivotColumn(NamedTuple):
    """A figure under one heading of the second axis; or, with `minus`, how far it is above another's."""

    label: str
    figure: Figure
    heading: tuple[Heading, ...]  # empty where there is no second axis
    minus: tuple[Heading, ...] = ()


class Pivot(Result):
    """Rows by the first axis, columns by the second, and a slice for each heading of the third.

    A slice is a tuple of its heading, which is empty where there is no third axis.
    """

    def __init__(
        self,
        cells: Cells,
        sort: str | None = None,
        descending: bool = False,
        share: str | None = None,
        difference: str | Sequence[object] | None = None,
        weighted: bool = False,
    ) -> None:
        self.cells, self._descending = cells, descending
        self.figures = figures_of(cells, share, weighted)
        self.slices: list[At] = [(heading,) for heading in cells.headings[2]] if len(cells.axes) == 3 else [()]
        self._pair = None if difference is None else self._find_pair(difference)
        self.columns = [column for figure in self.figures for column in self._columns_of(figure)]
        self._fields = self._with_counts(self.columns)
        self.sorted_by = None if sort is None else self._find_sort(str(sort))
        self.rows = cache(self._rows)

    def _find_heading(self, text: str) -> Heading:
        """The heading of the second axis that a text names, by its label or its concept's name."""
        labels = {label: heading for heading, label in self.cells.labels[1].items()}
        spellings = {heading: heading for heading in self.cells.headings[1] if heading} | labels
        if (found := find_column(text, list(spellings)) or find_column(bare_text(text), list(spellings))) is None:
            hint = suggestions(text, labels) or f" It has {', '.join(list(labels)[2:22])}."
            raise ErsmError(f"the grid has no column {text!r} along {self.cells.axes[1]}.{hint}")
        return spellings[found]

    def _find_pair(self, difference: str | Sequence[object]) -> tuple[Heading, Heading]:
        texts = split_terms(difference) if isinstance(difference, str) else list(map(str, difference))
        if len(texts) != 2 or len(self.cells.axes) < 2:
            raise ErsmError("a difference is of two columns of the second axis, such as 2023,2024")
        first, second = map(self._find_heading, texts)
        if first == second:
            raise ErsmError(f"a difference is of two columns, but both of these are {texts[0]!r}")
        return first, second

    def _columns_of(self, figure: Figure) -> list[PivotColumn]:
        if len(self.cells.axes) == 1:
            return [PivotColumn(figure.name, figure, ())]
        labels = self.cells.labels[1]
        if self._pair is None:
            return [PivotColumn(labels[heading], figure, (heading,)) for heading in (*self.cells.headings[1], TOTAL)]
        first, second = self._pair
        pair = [PivotColumn(labels[heading], figure, (heading,)) for heading in self._pair]
        return [*pair, PivotColumn(f"{labels[second]} − {labels[first]}", figure, (second,), (first,))]

    def _with_counts(self, columns: list[PivotColumn]) -> dict[str, PivotColumn]:
        """The columns of `records` by name: each figure, and then the counts that they rest on."""
        figures = {figure.name: figure for figure in self.figures}
        for figure in self.figures:
            if figure.beside is not None:
                figures.setdefault(figure.beside.name, figure.beside)
        found = [*columns, *(c for f in list(figures.values())[len(self.figures) :] for c in self._columns_of(f))]
        is_plain = len(figures) == 1 or len(self.cells.axes) == 1
        names = [column.label if is_plain else f"{column.label} {column.figure.name}" for column in found]
        return dict(zip(unique_names(names, self._row_fields()), found, strict=True))

    def _row_fields(self) -> list[str]:
        return unique_names([*self.cells.axes[2:], self.cells.axes[0]])

    def _find_sort(self, text: str) -> PivotColumn:
        """A field; a figure or `card`, by its total; or the first figure's total, difference or column."""
        first, total = self.figures[0], (TOTAL,) if len(self.cells.axes) > 1 else ()
        named = [size_figure(self.cells, False), *(c.figure for c in self._fields.values())]
        known = {figure.name: PivotColumn(figure.name, figure, total) for figure in named}
        known |= {figure.name.split("(")[0].split()[0]: known[figure.name] for figure in reversed(named)}
        known |= {"total": PivotColumn("total", first, total)}
        known |= {DIFFERENCE: self.columns[2]} if self._pair else {}
        known |= {column.label: column for column in self._columns_of(first)} | self._fields
        if (found := find_column(text, list(known))) is not None:
            return known[found]
        if len(self.cells.axes) == 1:
            raise ErsmError(f"cannot sort by {text!r}; the grid has {', '.join(self._fields)}")
        return PivotColumn(text, first, (self._find_heading(text),))

    def sort_name(self, column: PivotColumn) -> str:
        """What to give as `sort` for one of `columns`."""
        if column.figure is self.figures[0]:
            return DIFFERENCE if column.minus else column.label
        return next(name for name, field in self._fields.items() if field == column)

    def _rows(self, page: At) -> list[Heading]:
        """The headings of a slice's rows in order, with the total last. Rows with no number to sort by come late."""
        across = (TOTAL,) if len(self.cells.axes) > 1 else ()
        rows = [row for row in self.cells.headings[0] if (row, *across, *page) in self.cells.by_place]
        if self.sorted_by is not None:
            values = {row: self.value(row, self.sorted_by, page) for row in rows}
            sign = -1 if self._descending else 1
            rows.sort(key=lambda row: (values[row] is None, sign * (values[row] or 0)))
        elif self._descending:
            rows.reverse()
        return [*rows, TOTAL] if rows else []

    def value(self, row: Heading, column: PivotColumn, page: At = ()) -> Number:
        value = column.figure.value((row, *column.heading, *page))
        if not column.minus:
            return value
        before = column.figure.value((row, *column.minus, *page))
        return None if value is None or before is None else tidy(value - before)

    def _texts(self, row: Heading, column: PivotColumn, page: At) -> tuple[str, str, str]:
        figure, at = column.figure, (row, *column.heading, *page)
        if column.minus:
            return figure.text(self.value(row, column, page), True), "", ""
        if (cell := self.cells.by_place.get(at)) is None:
            return "·", "", ""
        difference = count = ""
        if figure.is_target and cell.target and cell.target.card and cell.card < self.cells.space.card:
            difference = f" {figure.text(cell.target.difference, True)}"
        if figure.beside is not None:
            count = f" ({figure.beside.text(figure.beside.value(at), False)})"
        return figure.text(figure.value(at), False), difference, count

    def aligned_texts(self, rows: Sequence[Heading], column: PivotColumn, page: At = ()) -> list[tuple[str, ...]]:
        """For each row: the number, a target's difference from the whole, and the count. Each part has one width."""
        texts = [self._texts(row, column, page) for row in rows]
        widths = [max(map(len, part)) for part in zip(*texts, strict=True)]
        return [tuple(text.rjust(width) for text, width in zip(parts, widths, strict=True)) for parts in texts]

    def could_be_chance(self, row: Heading, column: PivotColumn, page: At = ()) -> bool:
        """Whether this is the target in a part of the space, and chance could explain how it differs from the whole."""
        cell = self.cells.by_place.get((row, *column.heading, *page))
        if not column.figure.is_target or column.minus or cell is None or cell.target is None or not cell.target.card:
            return False
        return cell.target.could_be_chance and cell.card < self.cells.space.card

    def title(self, figure: Figure) -> str:
        name = figure.name if figure.beside is None else f"{figure.name} ({figure.beside.name.partition('(')[0]})"
        return f"{name} by {' × '.join(self.cells.axes[:2])}"

    def __len__(self) -> int:
        return sum(len(self.rows(page)) for page in self.slices)

    def _check_size(self) -> None:
        if len(self) * len(self._fields) > limits.PIVOT_CELLS:
            raise LimitError(f"this cross table has over {limits.PIVOT_CELLS:,} cells; choose narrower axes")

    def fields(self) -> list[str]:
        return [*self._row_fields(), *self._fields]

    def records(self) -> Iterator[Record]:
        self._check_size()
        fields, labels = self.fields(), self.cells.labels
        for page in self.slices:
            for row in self.rows(page):
                report("laying out the table")
                values = [self.value(row, column, page) for column in self._fields.values()]
                yield dict(
                    zip(fields, [*(labels[2][heading] for heading in page), labels[0][row], *values], strict=True)
                )

    def _tables(self, limit: int | None) -> Iterator[tuple[str, list[str], list[list[str]], int]]:
        """For each slice and figure: a title, a header, its first rows, and how many it has. One axis has one table."""
        self._check_size()
        axes, labels = self.cells.axes, self.cells.labels
        for page in self.slices:
            within = "".join(f", {axes[2]}: {labels[2][heading]}" for heading in page)
            rows = self.rows(page)
            for figure in self.figures if len(axes) > 1 else [None]:
                columns = self._columns_of(figure) if figure else self.columns
                shown = [self._shown_column(rows[:limit], column, page) for column in columns]
                lines = [[labels[0][row], *texts] for row, *texts in zip(rows[:limit], *shown, strict=True)]
                header = [axes[0], *(column.label for column in columns)]
                yield self.title(figure) + within if figure else "", header, lines, len(rows)

    def _shown_column(self, rows: list[Heading], column: PivotColumn, page: At) -> list[str]:
        report("laying out the table")
        texts = self.aligned_texts(rows, column, page)
        marks = [CHANCE_MARK if self.could_be_chance(row, column, page) else "" for row in rows]
        width = max(map(len, marks), default=0)
        return [f"{number}{by}{mark:{width}}{count}" for (number, by, count), mark in zip(texts, marks, strict=True)]

    def lines(self, limit: int | None = None) -> Iterable[str]:
        for number, (title, header, rows, _) in enumerate(self._tables(limit)):
            if number:
                yield ""
            if title:
                yield title
            yield from table_lines(header, rows, left=[0])
        if self.cells.target is not None:
            yield f"± is the difference from the whole, and {CHANCE_MARK} says that it could be chance"

    def _repr_html_(self) -> str:
        tables = list(islice(self._tables(NOTEBOOK_ROWS), NOTEBOOK_ROWS))
        return "".join(table_html(header, rows, total, title, left=[0]) for title, header, rows, total in tables)

    def __repr__(self) -> str:
        return "\n".join(self.lines(NOTEBOOK_ROWS))
