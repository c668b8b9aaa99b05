"""Spaces and the cover edges among them. An edge runs from a space to a successor."""

import json
from collections.abc import Callable, Iterator
from html import escape
from typing import IO, Any, NamedTuple

import numpy as np

from ersm.core.text import number_text, tidy, visible
from ersm.diagram.writers import dot_text
from ersm.explore.edges import CoverEdges
from ersm.explore.space import Spaces
from ersm.explore.wording import ANY
from ersm.exports.bulk import batches, filled, joined, spelled, write_members
from ersm.exports.tables import write_columns


class _Nodes(NamedTuple):
    """A batch of spaces, by column."""

    id: list[int]
    card: list[int]
    weight: list[float]
    closed_view: list[str]


def _nodes(spaces: Spaces, spell: Callable[[str], str] = str, separator: str = ", ") -> Iterator[_Nodes]:
    schema = spaces.lattice.schema
    names = spelled(sorted(schema.names), spell)
    for batch in batches(len(spaces), "writing spaces"):
        lowest = schema.lowest(spaces.backend.intents(spaces.numbers[batch]))
        views = joined(schema.name_places(lowest), names, separator)
        weights = list(map(tidy, spaces.weights[batch].tolist()))
        yield _Nodes(batch.tolist(), spaces.cards[batch].tolist(), weights, views)


def _edges(spaces: Spaces, template: str) -> Iterator[str]:
    """The edges of each batch, by a template for the source and the target."""
    edges = CoverEdges(spaces)
    for batch in batches(len(spaces), "writing edges"):
        below = edges.below(batch)
        yield filled(template, batch[below.owners()].tolist(), below.items.tolist())


def write_dot(file: IO[str], spaces: Spaces) -> None:
    file.write("digraph lattice {\n  node [shape=box];\n")
    node = '  %d [label="%s\\ncard %d", card=%d, space_weight="%s"];\n'
    for ids, cards, weights, views in _nodes(spaces, dot_text, "\\n"):
        labels = [view or dot_text(ANY) for view in views]
        file.write(filled(node, ids, labels, cards, cards, list(map(number_text, weights))))
    file.writelines(_edges(spaces, "  %d -> %d;\n"))
    file.write("}\n")


def write_graphml(file: IO[str], spaces: Spaces) -> None:
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for name, kind in (("card", "long"), ("weight", "double"), ("closed_view", "string")):
        file.write(f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    node = (
        '<node id="%d"><data key="card">%d</data><data key="weight">%r</data><data key="closed_view">%s</data></node>\n'
    )
    file.writelines(filled(node, *nodes) for nodes in _nodes(spaces, lambda name: escape(visible(name))))
    file.writelines(_edges(spaces, '<edge source="%d" target="%d"/>\n'))
    file.write("</graph>\n</graphml>\n")


def write_node_link(file: IO[str], spaces: Spaces) -> None:
    """As D3 and networkx read it."""
    file.write('{"directed": true, "multigraph": false, "graph": {},\n"nodes": [')
    node = ',\n {"id": %d, "card": %d, "weight": %r, "closed_view": [%s]}'
    write_members(file, (filled(node, *nodes) for nodes in _nodes(spaces, json.dumps)), ",\n ")
    file.write('],\n"edges": [')
    write_members(file, _edges(spaces, ',\n {"source": %d, "target": %d}'), ",")
    file.write("]}\n")


def write_node_rows(file: IO[str], spaces: Spaces) -> None:
    edges = CoverEdges(spaces)

    def columns(nodes: _Nodes) -> dict[str, list[Any]]:
        below = edges.below(np.array(nodes.id))
        lines = "\n".join([" ".join(["%d"] * length) for length in below.lengths().tolist()])
        return nodes._asdict() | {"successors": (lines % tuple(below.items.tolist())).split("\n")}

    write_columns(file, map(columns, _nodes(spaces)))
