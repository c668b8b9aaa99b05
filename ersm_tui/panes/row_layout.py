"""How a list's rows are laid out in a width: the name, then as many figures as leave the name its room."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ersm.frontend import rounded_text
from ersm_tui.content.rows import Listing, Row
from ersm_tui.lines import Line, abbreviated, bar, cut, fit_line, line_width, linked, shortened, spread, width_of

_NAME_ROOM = 20  # below this, bars give way, and then lift to other columns
_SMALLEST_ASIDE = 8
_OFF_SCALE = 1.000001  # sums of weights may differ in their last digits


class _Figure(NamedTuple):
    title: str
    width: int
    cell: Callable[[Row], Line]
    is_bar: bool = False


class RowLayout:
    def __init__(self, listing: Listing, width: int) -> None:
        self.listing, self.width = listing, width
        rows = list(listing.rows.values())[:200]
        self._names = [row.text for row in rows if row.card is not None]
        self._summary_names = [row.text for row in rows if row.summary]
        self._summary_start = min(max(map(width_of, self._summary_names), default=0), max(12, width * 3 // 10))
        self._has_figures = any(row.card is not None for row in rows) or len(rows) < len(listing)

        names = [width_of(row.text) + len(self._indent(row)) for row in rows if row.card is not None]
        name_room = min(max(_NAME_ROOM, width // 2), max(names, default=0))
        self._figures = _figures(listing, width, max((row.card or 0 for row in rows), default=0))
        spare = [figure for figure in reversed(self._figures) if figure.is_bar]
        if len(listing.columns) > 1:
            spare += [figure for figure in self._figures if figure.title == "lift"]
        for figure in spare:
            if width - 1 - sum(each.width + 1 for each in self._figures) < name_room:
                self._figures.remove(figure)

    def title_at(self, x: int) -> str | None:
        edge = self.width
        for figure in reversed(self._figures):
            edge -= figure.width + 1
            if x >= edge:
                return figure.title
        return None

    def line(self, row: Row, is_marked: bool) -> Line:
        if row.is_heading:
            titles = [(f" {figure.title:>{figure.width}}", "dim") for figure in self._figures if self._has_figures]
            fits = width_of(row.text + row.aside) + 1 + line_width(titles) <= self.width
            return spread([(row.text, "heading"), (f" {row.aside}" if fits else "", "dim")], titles, self.width)
        mark = ("◆", "mark") if is_marked else ("○" if row.style == "old" else " ", "dim")
        line = [mark, (self._indent(row), "dim")]
        room = self.width - line_width(line)
        if row.summary:
            name = abbreviated(row.text, self._summary_start, self._summary_names)
            line += fit_line([(name, row.style)], self._summary_start + 1)
            extras = [span for cell in row.figures if cell for span in ((" ", ""), *cell)]
            summary = row.summary(room - self._summary_start - 1 - line_width(extras))
            return spread([*line, *summary], extras, self.width)
        if row.card is None:
            style = linked(row.style, row.links[0] if row.links else "")
            text = row.text if row.concept is None else shortened(row.text, room)
            return fit_line([*line, (text, style), (f"  {row.aside}" if row.aside else "", "dim")], self.width)

        figures: Line = []
        for figure in self._figures:
            cell = figure.cell(row)
            figures += [(" " * max(1, figure.width + 1 - line_width(cell)), ""), *cell]
        room -= line_width(figures)
        text = row.short if row.short and width_of(f"{row.text} {row.aside}".rstrip()) > room else row.text
        line.append((shortened(text, room, self._names), row.style))
        if row.aside:
            room -= width_of(line[-1][0])
            aside = f" {row.aside}" if room >= min(_SMALLEST_ASIDE, 1 + width_of(row.aside)) else ""
            line.append((cut(aside, room), "held" if row.space else "dim"))
        return spread(line, figures, self.width)

    def _indent(self, row: Row) -> str:
        is_tree = self.listing.is_tree
        indent = " " * min(self.width // 7, row.depth + min(row.depth, 1 if is_tree else 3))
        if row.fold:
            return indent + ("▾ " if row.fold.is_open else "▹ ")
        if row.space and not row.text.startswith(("+ ", "− ")):
            return indent + " "  # apart from its mark
        return indent + "  " if is_tree else indent


def _figures(listing: Listing, width: int, largest_card: int) -> list[_Figure]:
    most, heaviest = listing.largest
    size = max(3, min(12, width // 9))
    figures = [_Figure("rows", max(4, len(f"{max(most, largest_card):,}")), lambda row: [(f"{row.card:,}", "")])]
    if most:
        figures.append(_Figure("", size, lambda row: _bar((row.card or 0) / most, size, "bar"), is_bar=True))
    if heaviest:
        if width >= 48:
            room = max(6, len(rounded_text(heaviest)))
            figures.append(_Figure("weight", room, lambda row: [(rounded_text(row.weight or 0), "")]))
        title = "" if width >= 48 else "wt "
        figures.append(_Figure(title, size, lambda row: _bar((row.weight or 0) / heaviest, size, "weight"), True))
    for at, column in enumerate(listing.columns):
        figures.append(_Figure(column.title, column.width, partial(_feature_cell, at)))
    return figures


def _bar(share: float, size: int, style: str) -> Line:
    """A space that is wider than here is off the scale, and has none."""
    return [(bar(share if share < _OFF_SCALE else 0, size), style)]


def _feature_cell(at: int, row: Row) -> Line:
    return row.figures[at] if row.figures else []
