"""The line diagram of some spaces."""

from collections.abc import Iterable

from ersm.core import limits
from ersm.core.errors import LimitError
from ersm.core.text import counted
from ersm.diagram import writers
from ersm.diagram.labels import reduced_nodes
from ersm.explore.space import Spaces


class Diagram:
    """Spaces and their cover edges, with reduced labels. A notebook shows it as a picture."""

    def __init__(self, spaces: Spaces, with_bottom: bool) -> None:
        if len(spaces) > limits.DIAGRAM_SPACES:
            fitting = int(sorted(spaces.cards, reverse=True)[limits.DIAGRAM_SPACES]) + 1
            raise LimitError(
                f"a diagram holds at most {limits.DIAGRAM_SPACES:,} spaces, and this has {len(spaces):,}; "
                f"min_card {fitting:,} would fit, or draw what is around one space"
            )
        self.nodes = reduced_nodes(spaces, with_bottom)

    def svg(self) -> str:
        """A self-contained SVG document."""
        return _joined(writers.svg_lines(self.nodes))

    def tikz(self) -> str:
        """A `tikzpicture`, for LaTeX."""
        return _joined(writers.tikz_lines(self.nodes))

    def dot(self) -> str:
        """A graph for Graphviz to lay out."""
        return _joined(writers.dot_lines(self.nodes))

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        edges = sum(len(node.below) for node in self.nodes)
        return f"<Diagram of {counted(len(self.nodes), 'node')} and {counted(edges, 'edge')}>"


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)
