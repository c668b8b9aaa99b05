"""A folded column on one line: its commonest values, or a small histogram."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ersm.frontend import Shape, Space, column_shape
from ersm_tui.lines import Line, cut, line_width, width_of

_BARS = 12
_LEVELS = " ▁▂▃▄▅▆▇"  # a full block would touch the line above
_VALUES = 12


def column_summary(space: Space, column: int) -> Callable[[int], Line]:
    """Gives the line for any width."""
    lattice, tally = space.lattice, space.lattice.tally(space)
    schema, missing = lattice.schema, tally.card - int(tally.cards[column])
    is_ordered = lattice.counts.columns.get(schema.concepts[column].value, "text") != "text"
    if is_ordered and (shape := column_shape(space, column, _BARS)):
        return partial(_histogram, shape, missing)
    children = schema.children[column]
    children = children[tally.cards[children] > 0]
    while len(children) == 1 and len(below := schema.children[children[0]]):  # see through a range that holds all
        if tally.cards[below].sum() < tally.cards[children[0]]:
            break
        children = below[tally.cards[below] > 0]
    commonest = children[np.argsort(-tally.cards[children], kind="stable")[:_VALUES]].tolist()
    values = [(schema.concepts[child].value, int(tally.cards[child])) for child in commonest]
    return partial(_commonest, values, len(children), missing)


def _with_missing(line: Line, missing: int, width: int) -> Line:
    longer = [*line, (f"  {missing:,} missing", "dim")]
    return longer if missing and line_width(longer) <= width else line


def _histogram(shape: Shape, missing: int, width: int) -> Line:
    tallest = max(shape.counts) or 1
    bars = "".join(_LEVELS[max(count > 0, round(7 * count / tallest))] for count in shape.counts)
    line = [(f"{shape.low:>4} ", "dim"), (bars, "bar"), (f" {shape.high}", "dim")]
    if line_width(line) <= width:
        return _with_missing(line, missing, width)
    return [(bars, "bar")] if len(bars) <= width else []


def _commonest(values: Sequence[tuple[str, int]], in_all: int, missing: int, width: int) -> Line:
    """As many values as fit whole, each with its count, and how many more there are. The first is cut to fit."""
    line: Line = []
    shown = 0
    for value, card in values:
        count = f": {card:,}" if value[-1:].isdigit() else f" {card:,}"
        more = len(f" +{in_all - shown - 1:,}") if shown + 1 < in_all else 0
        room = width - line_width(line) - len(count) - (2 + more if shown else 0)
        if not shown and room < min(3, width_of(value)):
            return [(cut(value, width), "")]
        if shown and width_of(value) > room:
            break
        line += [(("  " if shown else "") + cut(value, room), ""), (count, "dim")]
        shown += 1
    if shown < in_all and line_width(line) + len(f" +{in_all - shown:,}") <= width:
        line.append((f" +{in_all - shown:,}", "dim"))
    return _with_missing(line, missing, width)
