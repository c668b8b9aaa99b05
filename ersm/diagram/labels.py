"""Reduced labels: a concept is named on the highest space that has it, and a resource on the lowest that holds it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from pyroaring import BitMap

from ersm.backends.bitmaps import Bitmaps
from ersm.backends.extents import bitmap_of, members
from ersm.core import limits
from ersm.core.cancel import checkpoint
from ersm.explore.edges import CoverEdges
from ersm.explore.space import Space, Spaces


@dataclass(frozen=True)
class Node:
    """A space with the names that are written at it, and the nodes that it covers. The empty bottom has no `space`."""

    space: Space | None
    concepts: list[str]
    resources: list[str]
    below: list[int]

    @property
    def card(self) -> int:
        return self.space.card if self.space else 0


def reduced_nodes(spaces: Spaces, with_bottom: bool) -> list[Node]:
    """The nodes of these spaces, largest first.

    A node has the concepts named at or above it, and the resources named at or below it. To keep that true where some
    spaces are left out, a name may then stand at several nodes.
    """
    order = spaces.positions(0, len(spaces))
    spaces = spaces.where(order)
    listed = list(spaces.unordered())
    below = [sorted(lowers) for lowers in CoverEdges(spaces).below(np.arange(len(spaces))).tolist()]
    lattice = spaces.lattice
    fresh = [set(space.intent) for space in listed]
    for space, lowers in zip(listed, below, strict=True):
        for lower in lowers:
            fresh[lower].difference_update(space.intent)
    concepts = [_concept_names(lattice.root, introduced) for introduced in fresh]
    nodes = list(map(Node, listed, concepts, _resource_names(listed, below), below))
    if with_bottom and nodes and len(listed[-1].intent) < len(lattice.schema):
        for node in nodes:
            if not node.below:
                node.below.append(len(nodes))
        unused = np.flatnonzero(lattice.tally(lattice.root).cards == 0)
        nodes.append(Node(None, _concept_names(lattice.root, set(unused.tolist())), [], []))
    return nodes


def _concept_names(root: Space, concepts: set[int]) -> list[str]:
    """That a cell is present is named only where nothing else tells the space from those above it."""
    schema = root.lattice.schema
    if telling := [schema.names[concept] for concept in sorted(concepts) if not schema.is_bare[concept]]:
        return telling
    return [f"has {schema.names[concept]}" for concept in sorted(concepts.difference(root.intent))]


def _resource_names(spaces: list[Space], below: list[list[int]]) -> list[list[str]]:
    """For each space, its resources that are in none of the spaces below it."""
    if not spaces:
        return []
    counts = spaces[0].lattice.counts
    if not isinstance(counts, Bitmaps):
        return _fetched_resource_names(spaces, below)
    extents, names = [], []
    for space in spaces:
        checkpoint()
        extents.append(bitmap_of(counts.members(space.label)))
    for extent, lowers in zip(extents, below, strict=True):
        rest = BitMap.difference(extent, *(extents[lower] for lower in lowers)) if lowers else extent
        names.append(counts.context.names(members(rest)) if rest else [])
    return names


def _fetched_resource_names(spaces: list[Space], below: list[list[int]]) -> list[list[str]]:
    """The same from a database, where the rows are few enough to fetch. Rows without a key may share a name."""
    if spaces[0].card > limits.DIAGRAM_FETCHED_ROWS:
        return [[] for _ in spaces]
    extents = [Counter(resource.id for resource in space.resources()) for space in spaces]
    return [
        [name for name in extent.elements() if not any(name in extents[lower] for lower in lowers)]
        for extent, lowers in zip(extents, below, strict=True)
    ]
