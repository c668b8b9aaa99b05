"""Places the nodes of a line diagram on levels, so that its straight edges cross little and pass through no node.

Each attempt orders the levels by barycentres (Sugiyama, Tagawa and Toda), and then moves one node at a time for as long
as the picture improves. Positions are whole *slots*; a drawing chooses how wide a slot is.
"""

from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ersm.core.arrays import Array, Ragged, integers, spans
from ersm.core.progress import report

NODE_SLOTS = 3  # the width of a node without a label
LEVEL_SLOTS = 4  # the distance between levels, for judging how near an edge passes to a node

_CLEARANCE = 0.9
_GRAZE_COST, _LENGTH_COST, _SKEW_COST = 8.0, 0.008, 0.04  # a crossing costs 1
_MOST_EDGES_JUDGED = 1500
_MOST_EDGES_IMPROVED = 400
_MOST_WORK_IMPROVED = 1_200_000
_ATTEMPTS = 16
_SWEEPS = 4


class Layout(NamedTuple):
    """For each node, its level from the top and its slot from the left."""

    levels: list[int]
    slots: list[int]


def arrange(below: Sequence[Sequence[int]], widths: Sequence[int]) -> Layout:
    """Lays out the graph in which node `n` covers `below[n]` and is `widths[n]` slots wide. It is deterministic."""
    if not below:
        return Layout([], [])
    edges = Ragged.from_lists(below)
    above = edges.transposed(len(below)).tolist()
    from_top, from_bottom = _levels(above, below), _levels(below, above)
    levelings = {tuple(from_top): None, tuple(from_bottom.max() - from_bottom): None}
    graphs = [_Graph(edges, integers(levels), widths) for levels in levelings]
    if len(edges.items) > _MOST_EDGES_JUDGED:
        graph, best = graphs[0], _by_barycentres(graphs[0], np.random.default_rng(0))
    else:
        _, graph, best = min(map(_best_placement, graphs), key=lambda found: found[0])
    left = np.floor((best - graph.widths / 2).min())
    return Layout(graph.levels.tolist(), (best - left).astype(int).tolist())


def _levels(before: Sequence[Sequence[int]], after: Sequence[Sequence[int]]) -> Array:
    """The longest way to each node. A node then moves on as far as it can, where that shortens its edges."""
    order = list(TopologicalSorter(dict(enumerate(before))).static_order())
    levels = [0] * len(order)
    for node in order:
        levels[node] = max((levels[earlier] + 1 for earlier in before[node]), default=0)
    for node in reversed(order):
        if len(after[node]) > len(before[node]):
            levels[node] = min(levels[later] for later in after[node]) - 1
    return np.unique(levels, return_inverse=True)[1]


class _Graph:
    def __init__(self, edges: Ragged, levels: Array, widths: Sequence[int]) -> None:
        self.below, self.above = edges.tolist(), edges.transposed(len(edges)).tolist()
        self.uppers, self.lowers = edges.owners(), edges.items
        self.widths = np.maximum(integers(widths), NODE_SLOTS)
        self.levels = levels
        self.rows = [np.flatnonzero(levels == level) for level in range(levels.max() + 1)]

    def packed(self, row: Array) -> Array:
        """The slots of these nodes when they stand side by side, the first at 0."""
        widths = self.widths[row]
        return np.concatenate([[0], np.cumsum((widths[1:] + widths[:-1] + 1) // 2)])


def _best_placement(graph: _Graph) -> tuple[float, _Graph, Array]:
    """The cheapest of several attempts, with its cost. The smaller the graph, the more of them are improved."""
    random, cost, edges = np.random.default_rng(0), _Cost(graph), len(graph.uppers)
    # Each node is tried beside each other one of its level, and every try measures the edges.
    is_small = edges <= _MOST_EDGES_IMPROVED and edges * sum(len(row) ** 2 for row in graph.rows) <= _MOST_WORK_IMPROVED
    attempts = np.column_stack([_by_barycentres(graph, random) for _ in range(_ATTEMPTS if is_small else 2)])
    if is_small:
        level_costs = [_Cost(graph, level) for level in range(len(graph.rows))]
        promising = attempts.T[np.argsort(cost(attempts, 0), kind="stable")[: min(6, 1 + 200 // (edges + 1))]]
        attempts = np.column_stack([_improved(graph, slots, level_costs) for slots in promising])
    costs = cost(attempts, _GRAZE_COST)
    return float(costs.min()), graph, attempts[:, costs.argmin()]


def _by_barycentres(graph: _Graph, random: "np.random.Generator") -> Array:
    """From a random order, sweeps down and up, and puts each node near the mean of its neighbours."""
    slots = random.random(len(graph.levels))
    both = [above + below for above, below in zip(graph.above, graph.below, strict=True)]
    down, up = (graph.rows, graph.above), (graph.rows[::-1], graph.below)
    for rows, neighbours in [down, up, down, up, (graph.rows, both), (graph.rows[::-1], both)]:
        report("laying out the diagram")
        for row in rows:
            now = slots.tolist()
            wanted = np.array(
                [
                    sum(now[n] for n in near) / len(near) if (near := neighbours[node]) else now[node]
                    for node in row.tolist()
                ]
            )
            order = np.lexsort((slots[row], wanted))
            packed = graph.packed(row[order])
            slots[row[order]] = np.floor(_nearest_rising(wanted[order] - packed) + 0.5) + packed
    return slots


def _nearest_rising(values: Array) -> Array:
    """The non-decreasing sequence nearest to `values`, by pooling adjacent violators."""
    sums: list[float] = []
    counts: list[int] = []
    for total in values.tolist():
        count = 1
        while sums and sums[-1] / counts[-1] > total / count:
            total, count = total + sums.pop(), count + counts.pop()
        sums.append(total)
        counts.append(count)
    return np.repeat(np.divide(sums, counts), counts)


def _improved(graph: _Graph, slots: Array, level_costs: list["_Cost"]) -> Array:
    """At first edges may pass through nodes, or a node could never get past one."""
    for graze_cost in (0, _GRAZE_COST):
        for _ in range(_SWEEPS):
            before = slots
            for row, cost in zip(graph.rows, level_costs, strict=True):
                for node in row.tolist():
                    report("laying out the diagram")
                    choices = _moves(graph, slots, row, node)
                    slots = choices[:, int(cost(choices, graze_cost, node).argmin())]
            if np.array_equal(before, slots):
                break
    return slots


def _moves(graph: _Graph, slots: Array, row: Array, node: int) -> Array:
    """A column of slots for staying, and for each place that the node can take by pushing its neighbours aside."""
    others = row[row != node]
    others = others[np.argsort(slots[others])]
    targets = np.unique(np.concatenate([slots[node] + np.arange(-6, 7), slots[others] - 1, slots[others] + 1]))
    choices = np.repeat(slots[:, None], len(targets) + 1, axis=1)
    choices[node, 1:] = targets
    if len(others):
        packed, gaps = graph.packed(others)[:, None], (graph.widths[others, None] + graph.widths[node] + 1) // 2
        is_right = slots[others, None] > targets
        lowest = np.maximum.accumulate(np.where(is_right, targets + gaps - packed, -np.inf)) + packed
        highest = np.minimum.accumulate(np.where(is_right, np.inf, targets - gaps - packed)[::-1])[::-1] + packed
        choices[others, 1:] = np.clip(slots[others, None], lowest, highest)
    return choices


class _Cost:
    """How bad each of several placements looks. With a `level`, it leaves out what that level's nodes cannot change."""

    def __init__(self, graph: _Graph, level: int | None = None) -> None:
        self._uppers, self._lowers = graph.uppers, graph.lowers
        tops, bottoms = graph.levels[graph.uppers], graph.levels[graph.lowers]
        moves = np.ones(len(graph.levels), bool) if level is None else graph.levels == level
        edge_moves = moves[graph.uppers] | moves[graph.lowers]
        self._heights = (bottoms - tops)[:, None]

        # An edge has a point on each level that it meets.
        counts = bottoms - tops + 1
        self._point_edges, point_levels = np.repeat(np.arange(len(tops)), counts), spans(tops, counts)
        self._point_steps = (point_levels - tops[self._point_edges])[:, None]
        point_at_level_0 = np.cumsum(counts) - counts - tops

        # Two edges cross when they change sides between the first and the last level that they share.
        one, other = np.triu_indices(len(tops), 1)
        first, last = np.maximum(tops[one], tops[other]), np.minimum(bottoms[one], bottoms[other])
        can_cross = (first < last) & (edge_moves[one] | edge_moves[other])
        can_cross &= (graph.uppers[one] != graph.uppers[other]) & (graph.lowers[one] != graph.lowers[other])
        self._crossings = [(point_at_level_0[edge] + end)[can_cross] for end in (first, last) for edge in (one, other)]
        one, other = one[can_cross], other[can_cross]
        self._crossing_ends = np.stack([ends[edge] for ends in (graph.uppers, graph.lowers) for edge in (one, other)])
        self._has_long_edge = (counts[one] > 2) | (counts[other] > 2)

        is_inner = (point_levels > tops[self._point_edges]) & (point_levels < bottoms[self._point_edges])
        can_graze = is_inner[:, None] & (point_levels[:, None] == graph.levels)
        self._grazes = np.nonzero(can_graze & (edge_moves[self._point_edges, None] | moves))

        diamonds = _diamonds(graph)
        self._diamonds = diamonds[moves[diamonds].any(axis=1)].T

    def __call__(self, slots: Array, graze_cost: float, moved: int | None = None) -> Array:
        """`slots` has a row for each node and a column for each placement.

        If only the node `moved` passes others, two short edges of other nodes cross always or never, and are left out.
        """
        pairs = slice(None) if moved is None else self._has_long_edge | (self._crossing_ends == moved).any(axis=0)
        slots = slots.astype(np.float32)
        slopes = ((slots[self._lowers] - slots[self._uppers]) / self._heights).astype(np.float32)
        points = slots[self._uppers[self._point_edges]] + slopes[self._point_edges] * self._point_steps.astype(
            np.float32
        )
        one_first, other_first, one_last, other_last = (points.take(at[pairs], axis=0) for at in self._crossings)
        crossings = ((one_first - other_first) * (one_last - other_last) <= 0).sum(axis=0)
        passing, nodes = self._grazes
        distances = np.abs(points[passing] - slots[nodes]) / np.hypot(
            1, slopes[self._point_edges[passing]] / LEVEL_SLOTS
        )
        grazes = np.maximum(0, 1 - distances / _CLEARANCE).sum(axis=0)
        lengths = (slopes**2 * self._heights).sum(axis=0)
        top, left, right, bottom = slots[self._diamonds]
        skews = np.sqrt(np.abs(top + bottom - left - right)).sum(axis=0)
        return np.asarray(crossings + graze_cost * grazes + _LENGTH_COST * lengths + _SKEW_COST * skews)


def _diamonds(graph: _Graph) -> Array:
    """Each top, left, right and bottom that four edges join. They read best as parallelograms."""
    found = [
        (top, left, right, bottom)
        for top, lowers in enumerate(graph.below)
        for left, right in combinations(lowers, 2)
        for bottom in set(graph.below[left]).intersection(graph.below[right])
    ]
    return np.array(found, np.int64).reshape(-1, 4)
