"""The Map as a grid of terminal cells: edges in braille dots, and the nodes and their names over them."""

import math
import re
from functools import lru_cache
from itertools import accumulate, pairwise

from ersm.frontend import arrange, visible
from ersm_tui.content.map import MapContent, MapNode
from ersm_tui.lines import Line, Span, cut, line_width, width_of

_BLANK = (" ", "")
_BRAILLE = 0x2800
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))  # by row and column within a cell
_SIZES = "▁▂▃▄▅▆▇█"
_MOST_COUNTED = 30  # nodes; with more, the marks alone give the sizes
_MANY_VISITS = 8
_MOST_LINES = 4
_MOST_STRETCH = 2.5


class MapPicture:
    """`xs` and `ys` give each node's cell, and `cells` the whole drawing. It is made on the worker."""

    def __init__(self, content: MapContent, width: int, height: int) -> None:
        self.content, nodes = content, content.nodes
        self.is_weighted = any(node.space.lattice.counts.is_weighted for node in nodes)
        self._most = [max(sizes, default=0) for sizes in zip(*map(self._sizes, nodes), strict=True)]
        self._most[2:] = [max([_MANY_VISITS, *self._most[2:]])]
        self._sides = [self._beside(node) for node in nodes]
        label_width = 14 if width < 100 or len(nodes) > _MOST_COUNTED or not content.is_whole else 18
        self._above = [self._label(node.concepts, label_width) for node in nodes]
        self._under = [self._label(node.resources, label_width) for node in nodes]
        widths = tuple(self._width_of(at) for at in range(len(nodes)))
        self.levels, slots = _arranged(tuple(tuple(node.below) for node in nodes), widths)

        needed = max((slot + (size + 1) // 2 for slot, size in zip(slots, widths, strict=True)), default=1)
        stretch = max(1, min(_MOST_STRETCH, width / needed))
        margin = max(0, int(width - needed * stretch) // 2)
        self.xs = [margin + int(slot * stretch) for slot in slots]
        self._level_ys, lines = self._level_lines(height)
        self.ys = [self._level_ys[level] for level in self.levels]
        self.width = max(width, needed)
        self.cells = [[_BLANK] * self.width for _ in range(lines)]
        self._draw_edges()
        self.extents = [self._draw_node(at) for at in range(len(nodes))]

    def _label(self, names: list[str], width: int) -> list[str]:
        """In a whole lattice, a name stands only once, so many names get more room."""
        lines = _label_lines(names, width)
        return _label_lines(names, width + 10) if len(lines) > 2 and self.content.is_whole else lines

    def _sizes(self, node: MapNode) -> tuple[float, float, float]:
        return node.space.card, node.space.weight if self.is_weighted else 0, node.hits

    def _beside(self, node: MapNode) -> tuple[Line, Line]:
        """What stands left of the node's dot, and right of it."""
        sized = zip(self._sizes(node), self._most, ("bar", "weight", "held"), strict=True)
        marks = [(_SIZES[math.ceil(8 * size / most) - 1], style) for size, most, style in sized if size]
        count = [(f"{node.space.card:,} ", "")] if len(self.content.nodes) <= _MOST_COUNTED else []
        return count, [*marks, *([(f" {node.rate[0]}", node.rate[1])] if node.rate else [])]

    def _width_of(self, at: int) -> int:
        """Room for a mark of visits is always kept, so that the layout stands still from step to step."""
        left, right = map(line_width, self._sides[at])
        right += not self.content.nodes[at].hits
        return max(2 * left + 1, 2 * right, *(width_of(line) + 2 for line in self._above[at] + self._under[at]))

    def _level_lines(self, height: int) -> tuple[list[int], int]:
        """The line of each level, and how many lines there are. Spare lines go to the edges."""
        levels = range(max(self.levels, default=0) + 1)
        above, under = (
            [
                max((len(label) for label, at in zip(labels, self.levels, strict=True) if at == level), default=0)
                for level in levels
            ]
            for labels in (self._above, self._under)
        )
        spare = (height - sum(above) - sum(under) - len(levels)) // max(1, len(levels) - 1)
        gaps = (
            max(3, upper + lower + 1 + max(0, min(spare, 6))) for upper, lower in zip(under, above[1:], strict=False)
        )
        ys = list(accumulate(gaps, initial=above[0]))
        return ys, ys[-1] + under[-1] + 1

    def _draw_edges(self) -> None:
        """The edges of the current space stand out. A long edge passes each level where the layout has it."""
        dots: dict[tuple[int, int], int] = {}
        near: set[tuple[int, int]] = set()
        for upper, node in enumerate(self.content.nodes):
            for lower in node.below:
                top, bottom = self.levels[upper], self.levels[lower]
                slope = (self.xs[lower] - self.xs[upper]) / (bottom - top)
                points = [
                    (2 * (self.xs[upper] + slope * (level - top)) + 0.5, 4 * self._level_ys[level] + 1.5)
                    for level in range(top, bottom + 1)
                ]
                for x, y in (dot for ends in pairwise(points) for dot in _dots_between(*ends)):
                    dots[y // 4, x // 2] = dots.get((y // 4, x // 2), 0) | _DOTS[y % 4][x % 2]
                    if self.content.is_whole and self.content.here in (upper, lower):
                        near.add((y // 4, x // 2))
        for (y, x), pattern in dots.items():
            self.cells[y][x] = chr(_BRAILLE + pattern), "held" if (y, x) in near else "dim"

    def _draw_node(self, at: int) -> range:
        """Returns the columns of the node's own line."""
        node, x, y = self.content.nodes[at], self.xs[at], self.ys[at]
        is_here = at == self.content.here
        dot = "★" if node.is_result else "◉" if is_here else "○" if node.row.style == "old" else "●"
        style = "mark" if node.is_result else "held" if is_here else ""
        left, right = self._sides[at]
        self._write(x - line_width(left), y, [*left, (dot, style), *right])
        for line, text in enumerate(self._above[at], y - len(self._above[at])):
            self._write(x - width_of(text) // 2 - 1, line, [(f" {text} ", style or "column")])
        for line, text in enumerate(self._under[at], y + 1):
            self._write(x - width_of(text) // 2 - 1, line, [(f" {text} ", "caption")])
        return range(x - line_width(left), x + 1 + line_width(right))

    def _write(self, x: int, y: int, line: Line) -> None:
        """A wide character takes a second, empty cell."""
        cells: list[Span] = []
        for text, style in line:
            for character in text:
                if size := width_of(character):
                    cells += [(character, style), ("", style)][:size]
                elif cells:
                    cells[-1] = cells[-1][0] + character, style
        x = max(0, min(x, self.width - len(cells)))
        self.cells[y][x : x + len(cells)] = cells[: self.width]


@lru_cache(8)
def _arranged(below: tuple[tuple[int, ...], ...], widths: tuple[int, ...]) -> tuple[list[int], list[int]]:
    return arrange(below, widths)


def _dots_between(start: tuple[float, float], end: tuple[float, float]) -> list[tuple[int, int]]:
    (x, y), across, down = start, end[0] - start[0], end[1] - start[1]
    steps = math.ceil(max(abs(across), down))
    return [(int(x + across * step / steps + 0.5), int(y + down * step / steps)) for step in range(steps + 1)]


def _label_lines(names: list[str], width: int) -> list[str]:
    """The names, broken after a space or an `=`, and cut if they are too many."""
    lines: list[str] = []
    for word in re.findall(r"(?:[+−] )?[^ =]*[ =]?", visible(", ".join(names)[:500])):
        if lines and width_of(lines[-1] + word.rstrip()) <= width:
            lines[-1] += word
        elif word:
            lines.append(word)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = ["".join(lines[_MOST_LINES - 1 :])]
    return [cut(line.rstrip(), width + 2) for line in lines]
