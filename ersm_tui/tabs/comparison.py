"""The comparison page: what tells two spaces apart, or one from the rest."""

from collections.abc import Sequence
from functools import partial

from ersm.frontend import ErsmError, write_result
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature, in_tab
from ersm_tui.content.comparison import ComparisonRows, Contrast
from ersm_tui.content.rows import Row
from ersm_tui.panes.report import ReportPane, bar_width
from ersm_tui.state.exploration import Exploration, Terms
from ersm_tui.tabs.tab import Export, Tab

_LINES_OF_BARS = 7  # over and under the page


class ComparisonPage(Tab):
    title = "Compare"
    pane: ReportPane

    def __init__(self, browser: Browser, contrast: Contrast) -> None:
        self.browser, self.contrast, self.pane = browser, contrast, ReportPane()
        self._opened: frozenset[str] = frozenset()
        self._shown: object = None

    def load(self) -> None:
        width, height = self.browser.size
        if self._shown != (shown := (self._opened, width, height)):
            self._shown = shown
            rows = ComparisonRows(self.contrast, self._opened, bar_width(width), height - _LINES_OF_BARS)
            self.pane.show(None, list(rows), start=2)

    def footer(self) -> Sequence[str]:
        return "go:rows", "rows_of_a:in A", "rows_of_b:in B", "right:open", "export", "leave:return", "target"

    def move(self, across: int, down: int) -> None:
        """Right opens a fold, and left closes it."""
        row = self.pane.row
        if across and row and row.fold and row.fold.is_open != (across > 0):
            self._opened ^= {row.fold.name}
            self.pane.move(0, 0)  # so that the cursor stays on this row
            self.load()
            self.pane.reveal_below()
        self.pane.move(0, down)

    def go(self) -> bool:
        row = self.pane.row
        if row and row.go:
            self.browser.step(row.go, self._close)
        elif row and row.fold:
            self.move(-1 if row.fold.is_open else 1, 0)
        return True

    def go_to_side(self, side: int) -> None:
        """To the rows of A or B that have the concept under the cursor; with none there, to all of that side."""
        row, names = self.pane.row, self.browser.state.lattice.schema.names
        terms = [*self.contrast.terms[side], *([names[row.concept]] if row and row.concept is not None else [])]
        self.browser.step(lambda state: state.search(terms), self._close)

    def _close(self) -> None:
        self.browser.show_page(None)

    def exports(self) -> list[Export]:
        comparison = self.contrast.comparison
        about = "every concept of the comparison; as JSON, the means too"
        return [Export("comparison", about, lambda file, is_json: write_result(file, comparison, is_json))]


def _sides(state: Exploration, row: Row | None) -> tuple[Terms, Terms | None]:
    """What to compare. All rows have no rest, so at the root, with nothing marked, the row under the cursor is A."""
    marked = [mark.terms for mark in state.marks]
    if len(marked) > 2:
        raise ErsmError(f"compare takes at most two marked spaces, and {len(marked)} are marked")
    if marked:
        return marked[0], marked[1] if len(marked) == 2 else state.place.terms
    if not state.place.terms and row and row.go:
        return row.go(state).place.terms, None
    return state.place.terms, None


def _compare(browser: Browser) -> None:
    state, row = browser.state, browser.row
    browser.run(
        lambda: Contrast(state, *_sides(state, row)),
        lambda contrast: browser.show_page(ComparisonPage(browser, contrast)),
    )


def _go_to_side(side: int, browser: Browser) -> None:
    assert isinstance(browser.page, ComparisonPage)
    browser.page.go_to_side(side)


FEATURE = Feature(
    "Findings",
    [
        Command(
            "compare",
            "C",
            "this space against the marked one, or the rest",
            _compare,
            "versus vs difference diff contrast cohort a/b ab test enrichment over-representation fisher chi-square"
            " t-test significance",
        ),
        *(
            Command(
                f"rows_of_{key}",
                key,
                f"Compare: go to the rows of {key.upper()} that have this",
                partial(_go_to_side, side),
                applies=in_tab(ComparisonPage),
            )
            for side, key in enumerate("ab")
        ),
    ],
)
