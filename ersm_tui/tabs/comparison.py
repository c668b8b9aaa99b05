"""The comparison page: what tells two spaces apart, or one from the rest."""

from collections.abc import Callable, Sequence
from functools import partial

from ersm.frontend import ErsmError, write_result
from ersm_tui.browser import Browser
from ersm_tui.commands import Command, Feature, in_tab
from ersm_tui.content.comparison import ComparisonRows, Contrast
from ersm_tui.content.rows import Row
from ersm_tui.panes.report import ReportPane, bar_width
from ersm_tui.prompts.search import Search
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
        return (
            *("go:rows", "versus:choose B", "right:open", "leave:return"),
            *("rows_of_a:in A", "rows_of_b:in B", "export", "target"),
        )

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


class VersusPrompt(Search):
    """Asks for B, and keeps A."""

    keys = "Enter compare  Tab take  ↑↓ move  Backspace drop a term  ^U clear  Esc leave"

    def __init__(self, browser: Browser, a: Terms) -> None:
        super().__init__(browser)
        self.label, self.text, self._a = "compare A with", "", a

    def run(self, text: str) -> None:
        _show(self.browser, lambda state: (self._a, state.search(text).place.terms))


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


def _show(browser: Browser, sides: Callable[[Exploration], tuple[Terms, Terms | None]]) -> None:
    state = browser.state
    browser.run(
        lambda: Contrast(state, *sides(state)),
        lambda contrast: browser.show_page(ComparisonPage(browser, contrast)),
    )


def _compare(browser: Browser) -> None:
    _show(browser, partial(_sides, row=browser.row))


def _versus(browser: Browser) -> None:
    assert isinstance(browser.page, ComparisonPage)
    browser.ask(VersusPrompt(browser, browser.page.contrast.asked_a))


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
        Command("versus", "v", "Compare: type another B", _versus, "against", in_tab(ComparisonPage)),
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
