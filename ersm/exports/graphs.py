"""Spaces and the cover edges among them. An edge runs from a space to a successor.

Each name is spelled once, and a batch of nodes or edges is formatted in one call.
"""

import json
from collections.abc import Callable, Iterator
from html import escape
from itertools import chain, pairwise
from typing import IO, Any, NamedTuple

import numpy as np

from ersm.core.arrays import Array, Ragged, chunks
from ersm.core.progress import report
from ersm.core.text import number_text, tidy, visible
from ersm.diagram.writers import dot_text
from ersm.explore.edges import CoverEdges
from ersm.explore.space import Spaces
from ersm.explore.wording import ANY
from ersm.exports.tables import write_columns

_BATCH = 1 << 11


class _Nodes(NamedTuple):
    """A batch of spaces, by column."""

    id: list[int]
    card: list[int]
    weight: list[float]
    closed_view: list[str]


def batches(spaces: Spaces, task: str) -> Iterator[Array]:
    """Positions in the arrays of the list, a few at a time."""
    for batch in chunks(len(spaces), _BATCH):
        report(task, batch.start / len(spaces))
        yield np.arange(batch.start, batch.stop)


def joined(rows: Ragged, texts: Array, separator: str) -> list[str]:
    """For each row, the texts that it numbers."""
    parts = texts.take(rows.items).tolist()
    return [separator.join(parts[start:end]) for start, end in pairwise(rows.starts.tolist())]


def _nodes(spaces: Spaces, spell: Callable[[str], str] = str, separator: str = ", ") -> Iterator[_Nodes]:
    schema = spaces.lattice.schema
    names = np.array(list(map(spell, sorted(schema.names))), object)
    for batch in batches(spaces, "writing spaces"):
        lowest = schema.lowest(spaces.backend.intents(spaces.numbers[batch]))
        views = joined(schema.name_places(lowest), names, separator)
        weights = list(map(tidy, spaces.weights[batch].tolist()))
        yield _Nodes(batch.tolist(), spaces.cards[batch].tolist(), weights, views)


def _edges(spaces: Spaces, template: str) -> Iterator[str]:
    """The edges of each batch, by a template for the source and the target."""
    edges = CoverEdges(spaces)
    for batch in batches(spaces, "writing edges"):
        below = edges.below(batch)
        yield (
            template * len(below.items) % tuple(np.column_stack([batch[below.owners()], below.items]).ravel().tolist())
        )


def _filled(template: str, *columns: list[Any]) -> str:
    """The template, once for each row of the columns."""
    return template * len(columns[0]) % tuple(chain.from_iterable(zip(*columns, strict=True)))


def write_dot(file: IO[str], spaces: Spaces) -> None:
    file.write("digraph lattice {\n  node [shape=box];\n")
    node = '  %d [label="%s\\ncard %d", card=%d, space_weight="%s"];\n'
    for ids, cards, weights, views in _nodes(spaces, dot_text, "\\n"):
        labels = [view or dot_text(ANY) for view in views]
        file.write(_filled(node, ids, labels, cards, cards, list(map(number_text, weights))))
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
    file.writelines(_filled(node, *nodes) for nodes in _nodes(spaces, lambda name: escape(visible(name))))
    file.writelines(_edges(spaces, '<edge source="%d" target="%d"/>\n'))
    file.write("</graph>\n</graphml>\n")


def write_node_link(file: IO[str], spaces: Spaces) -> None:
    """As D3 and networkx read it."""
    file.write('{"directed": true, "multigraph": false, "graph": {},\n"nodes": [')
    node = ',\n {"id": %d, "card": %d, "weight": %r, "closed_view": [%s]}'
    _write_list(file, (_filled(node, *nodes) for nodes in _nodes(spaces, json.dumps)), ",\n ")
    file.write('],\n"edges": [')
    _write_list(file, _edges(spaces, ',\n {"source": %d, "target": %d}'), ",")
    file.write("]}\n")


def _write_list(file: IO[str], parts: Iterator[str], separator: str) -> None:
    """Writes members that each start with a separator, but for that of the first."""
    file.write(next(filter(None, parts), "").removeprefix(separator))
    file.writelines(parts)


def write_node_rows(file: IO[str], spaces: Spaces) -> None:
    edges = CoverEdges(spaces)

    def columns(nodes: _Nodes) -> dict[str, list[Any]]:
        below = edges.below(np.array(nodes.id))
        lines = "\n".join([" ".join(["%d"] * length) for length in below.lengths().tolist()])
        return nodes._asdict() | {"successors": (lines % tuple(below.items.tolist())).split("\n")}

    write_columns(file, map(columns, _nodes(spaces)))
