"""A diagram as circles, lines and lines of text, in points, ready for SVG or TikZ."""

import math
import textwrap
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from ersm.core.arrays import Array
from ersm.core.progress import report
from ersm.core.text import counted, visible
from ersm.diagram.labels import Node
from ersm.diagram.layout import LEVEL_SLOTS, arrange

RADIUS = 5.0
FONT_SIZE = 11.0
LINE_HEIGHT = 13.0

_SLOT = 14.0
_MARGIN = 10.0
_GAP = 3  # beside a label
_MOST_NAMES = 12
_LINE_CHARACTERS = 22
_NARROW, _WIDE = frozenset("ijltfrI.,:;'|!() -"), frozenset("mwMW@%")


class Label(NamedTuple):
    """Lines of text, centred in a box near their node."""

    node: int
    lines: list[str]
    names_resources: bool
    left: float
    top: float
    width: float
    height: float


class Picture(NamedTuple):
    """`y` grows downwards. `centres` follows the order of the nodes."""

    width: float
    height: float
    centres: list[tuple[float, float]]
    labels: list[Label]


def draw(nodes: list[Node]) -> Picture:
    """Lays the nodes out, with their concepts above them and their resources below."""
    if not nodes:
        return Picture(2 * _MARGIN, 2 * _MARGIN, [], [])
    above = [_label(at, _lines(node.concepts), False) for at, node in enumerate(nodes)]
    under = [_label(at, _resource_lines(node), True) for at, node in enumerate(nodes)]
    widths = [math.ceil(max(pair[0].width, pair[1].width) / _SLOT + 0.5) for pair in zip(above, under, strict=True)]
    levels, slots = map(np.array, arrange([node.below for node in nodes], widths))

    # Levels are evenly spaced, as the layout assumes, and far enough apart for the tallest labels that face each other.
    room_above, room_under = np.zeros(levels.max() + 2), np.zeros(levels.max() + 2)
    np.maximum.at(room_above, levels, [label.height for label in above])
    np.maximum.at(room_under, levels + 1, [label.height for label in under])
    for_labels = (room_above + room_under)[1:-1].max(initial=0) + 4 * RADIUS
    level_height = max(LEVEL_SLOTS * _SLOT, for_labels, np.ptp(slots) * _SLOT * 0.7 / max(3, levels.max()))
    centres = np.column_stack([slots * _SLOT, levels * level_height])

    edges = np.array([(upper, lower) for upper, node in enumerate(nodes) for lower in node.below], int).reshape(-1, 2)
    labels = _placed([label for label in above + under if label.lines], centres, centres[edges])
    boxes = np.array([*map(_box, labels), *np.hstack([centres - RADIUS, centres + RADIUS])])
    corner = boxes[:, :2].min(axis=0) - _MARGIN
    width, height = (boxes[:, 2:].max(axis=0) + _MARGIN - corner).tolist()
    labels = [label._replace(left=label.left - corner[0], top=label.top - corner[1]) for label in labels]
    return Picture(width, height, [(x, y) for x, y in (centres - corner).tolist()], labels)


def _resource_lines(node: Node) -> list[str]:
    """Many row numbers say less than their count."""
    if node.space and not node.space.lattice.counts.has_names and len(node.resources) > _MOST_NAMES:
        return [counted(len(node.resources), "row")]
    return _lines(node.resources)


def _lines(names: list[str]) -> list[str]:
    """Short names share a line, a long one is wrapped, and too many are cut."""
    if len(names) > _MOST_NAMES:
        return [*_lines(names[:3]), f"and {len(names) - 3:,} more"]
    lines: list[str] = []
    for name in map(visible, names):
        if lines and len(lines[-1]) + len(name) + 2 <= _LINE_CHARACTERS and len(name) <= _LINE_CHARACTERS // 2:
            lines[-1] += f", {name}"
        else:
            lines += textwrap.wrap(name, 2 * _LINE_CHARACTERS, max_lines=3, placeholder="…") or [name]
    return lines


def _text_width(text: str) -> float:
    """A generous guess, since the reader's font is not known."""
    ems = (0.36 if c in _NARROW else 0.95 if c in _WIDE else 0.72 if c.isupper() else 0.6 * cell_len(c) for c in text)
    return FONT_SIZE * sum(ems)


def _label(node: int, lines: list[str], names_resources: bool) -> Label:
    return Label(node, lines, names_resources, 0, 0, max(map(_text_width, lines), default=0), LINE_HEIGHT * len(lines))


def _box(label: Label) -> tuple[float, float, float, float]:
    return label.left, label.top, label.left + label.width, label.top + label.height


def _placed(labels: list[Label], centres: Array, edges: Array) -> list[Label]:
    """Puts each label, centred or to one side of its node, where it covers least."""
    choices = [_choices(label, *centres[label.node].tolist()) for label in labels]
    chosen = [options[0] for options in choices]
    # A label keeps away from other nodes, so that it is plain whose it is.
    reach = np.array([5 * RADIUS, 2.5 * RADIUS])
    boxes = np.array([*map(_box, chosen), *np.hstack([centres - reach, centres + reach])])
    edge_boxes = np.hstack([edges.min(axis=1), edges.max(axis=1)])
    for sweep in range(2):
        for at, options in enumerate(choices):
            report("placing labels", (sweep + at / len(choices)) / 2)
            places = np.array(list(map(_box, options)))
            is_near = _meet(boxes, places)
            is_near[[at, len(chosen) + labels[at].node]] = False
            costs = _overlaps(places, boxes[is_near]) / 20 + _covered(places, edges[_meet(edge_boxes, places)])
            chosen[at] = options[costs.argmin()]
            boxes[at] = _box(chosen[at])
    return chosen


def _choices(label: Label, x: float, y: float) -> list[Label]:
    """Concepts go above the node and resources below: centred, at a corner, or nearly beside it."""
    places = [(x - label.width / 2, RADIUS + 2)]
    for across, away in ((RADIUS, RADIUS - 2), (RADIUS + 4, 0), (RADIUS + 4, -LINE_HEIGHT / 2)):
        places += [(x + across, away), (x - across - label.width, away)]
    return [
        label._replace(left=left, top=y + away if label.names_resources else y - away - label.height)
        for left, away in places
    ]


def _meet(boxes: Array, places: Array) -> Array:
    """Which boxes come near any of a label's places."""
    (left, top), (right, bottom) = places[:, :2].min(axis=0) - _GAP, places[:, 2:].max(axis=0) + _GAP
    return np.asarray((boxes[:, 0] < right) & (boxes[:, 2] > left) & (boxes[:, 1] < bottom) & (boxes[:, 3] > top))


def _overlaps(places: Array, boxes: Array) -> Array:
    """The area that each place, with a gap on each side, shares with the boxes."""
    places = places[:, None] + (-_GAP, 0, _GAP, 0)
    sides = np.minimum(boxes[:, 2:], places[..., 2:]) - np.maximum(boxes[:, :2], places[..., :2])
    return np.asarray(np.maximum(sides, 0).prod(axis=2).sum(axis=1))


def _covered(places: Array, edges: Array) -> Array:
    """How many edges run through each place. `edges` holds the upper and the lower end of each."""
    left, top, right, bottom = places.T[..., None]
    (x0, y0), (x1, y1) = edges[:, 0].T, edges[:, 1].T
    entering, leaving = (x0 + (x1 - x0) * (np.clip(y, y0, y1) - y0) / (y1 - y0) for y in (top + 2, bottom - 2))
    is_across = (np.minimum(entering, leaving) < right) & (np.maximum(entering, leaving) > left)
    return np.asarray((is_across & (y0 < bottom - 2) & (y1 > top + 2)).sum(axis=1))
