"""One frame of the browser: the bars, and the panes between them."""

from typing import NamedTuple

from ersm_tui.browser import Browser
from ersm_tui.lines import Line, fit_line
from ersm_tui.panes.pane import Window
from ersm_tui.screen.bars import Footer, SearchBar, StatusBar, TabBar
from ersm_tui.screen.layout import Side, sides

BARS = (SearchBar, TabBar, StatusBar, Footer)
BARS_ABOVE = 2


class DrawnPane(NamedTuple):
    side: Side
    lines: list[Line]
    thumb: range  # the lines that its scrollbar's thumb is on
    scrollbar: list[Line]


class Frame(NamedTuple):
    bars: list[list[Line]]  # in the order of `BARS`
    panes: list[DrawnPane]

    def lines(self) -> list[Line]:
        """All of it, from the top."""
        body: list[Line] = [[] for _ in self.panes[0].lines]
        for pane in self.panes:
            for line, content, scrollbar in zip(body, pane.lines, pane.scrollbar, strict=True):
                line += [*fit_line(content, pane.side.width - 1), *scrollbar]
        return [line for part in (*self.bars[:BARS_ABOVE], body, *self.bars[BARS_ABOVE:]) for line in part]


def draw_frame(browser: Browser) -> Frame:
    bars = [bar(browser).lines() for bar in BARS]
    height = max(0, browser.size[1] - sum(map(len, bars)))
    panes = [_draw_pane(browser, side, height) for side in sides(browser)]
    bars[BARS.index(StatusBar)] = StatusBar(browser).lines()  # again, as it tells where the panes have scrolled to
    return Frame(bars, panes)


def _draw_pane(browser: Browser, side: Side, height: int) -> DrawnPane:
    marks = [mark.space for mark in browser.state.marks]
    lines = side.pane.draw(max(0, side.width - 1), height, side.pane is browser.pane, marks)[:height]
    lines += [[] for _ in range(height - len(lines))]
    # The left pane's scrollbar is also the line between the panes.
    thumb, is_divider = _thumb(side.pane.window, height), side.tab is browser.panel and side.width < browser.size[0]
    track = "│" if is_divider or thumb else " "
    return DrawnPane(side, lines, thumb, [[("┃", "column") if y in thumb else (track, "dim")] for y in range(height)])


def _thumb(window: Window, height: int) -> range:
    if not window.total > window.shown > 0:
        return range(0)
    size = max(1, height * window.shown // window.total)
    top = round((height - size) * window.first / (window.total - window.shown))
    return range(top, top + size)
