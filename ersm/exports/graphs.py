"""Spaces and the cover edges among them. An edge runs from a space to a successor."""

from collections.abc import Iterator
from html import escape
from typing import IO, NamedTuple

from ersm.core.arrays import chunks
from ersm.core.cancel import checkpoint
from ersm.core.text import number_text, tidy, visible
from ersm.diagram.writers import dot_text
from ersm.explore.space import Spaces, View
from ersm.explore.wording import ANY
from ersm.exports.tables import write_csv, write_json

_BATCH = 1 << 13


class _Node(NamedTuple):
    id: int
    card: int
    weight: float
    closed_view: View


def _nodes(spaces: Spaces) -> Iterator[_Node]:
    for batch in chunks(len(spaces), _BATCH):
        checkpoint()
        views = spaces.lattice.schema.views(spaces.backend.intents(spaces.numbers[batch]))
        cards, weights = spaces.cards[batch].tolist(), map(tidy, spaces.weights[batch].tolist())
        yield from map(_Node, range(batch.start, batch.stop), cards, weights, views)


def _edges(spaces: Spaces) -> Iterator[tuple[int, int]]:
    return ((source, target) for source, targets in enumerate(spaces.cover_edges()) for target in targets)


def write_dot(file: IO[str], spaces: Spaces) -> None:
    file.write("digraph lattice {\n  node [shape=box];\n")
    for node in _nodes(spaces):
        label = "\\n".join([*map(dot_text, node.closed_view or [ANY]), f"card {node.card}"])
        file.write(f'  {node.id} [label="{label}", card={node.card}, space_weight="{number_text(node.weight)}"];\n')
    file.writelines(f"  {source} -> {target};\n" for source, target in _edges(spaces))
    file.write("}\n")


def write_graphml(file: IO[str], spaces: Spaces) -> None:
    file.write('<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
    for name, kind in (("card", "long"), ("weight", "double"), ("closed_view", "string")):
        file.write(f'<key id="{name}" for="node" attr.name="{name}" attr.type="{kind}"/>\n')
    file.write('<graph edgedefault="directed">\n')
    for node in _nodes(spaces):
        file.write(
            f'<node id="{node.id}"><data key="card">{node.card}</data><data key="weight">{node.weight!r}</data>'
            f'<data key="closed_view">{escape(visible(", ".join(node.closed_view)))}</data></node>\n'
        )
    file.writelines(f'<edge source="{source}" target="{target}"/>\n' for source, target in _edges(spaces))
    file.write("</graph>\n</graphml>\n")


def write_node_link(file: IO[str], spaces: Spaces) -> None:
    """As D3 and networkx read it."""
    file.write('{"directed": true, "multigraph": false, "graph": {},\n"nodes": ')
    write_json(file, (node._asdict() for node in _nodes(spaces)), ',\n"edges": [')
    edges = enumerate(_edges(spaces))
    file.writelines(
        f'{"," if at else ""}\n {{"source": {source}, "target": {target}}}' for at, (source, target) in edges
    )
    file.write("]}\n")


def write_node_rows(file: IO[str], spaces: Spaces) -> None:
    pairs = zip(_nodes(spaces), spaces.cover_edges(), strict=True)
    write_csv(file, (node._asdict() | {"successors": " ".join(map(str, below))} for node, below in pairs))
