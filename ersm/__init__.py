"""Explore tagged or tabular data as a lattice of emerging resource spaces."""

from ersm.api import build, open, update
from ersm.backends.protocols import Resource
from ersm.core.errors import DatabaseError, ErsmError, LimitError
from ersm.diagram.diagram import Diagram
from ersm.explore.space import Space, Spaces
from ersm.exports.formats import export
from ersm.findings.comparison import Comparison
from ersm.findings.ranking import Finding, Findings
from ersm.findings.target import Target
from ersm.grid.cells import Cell
from ersm.grid.grid import Grid
from ersm.grid.pivot import Pivot
from ersm.lattice import Lattice
from ersm.mining.listener import Listener
from ersm.rules.rule import Rule, Rules

__version__ = "0.1.0"
__all__ = [
    "Cell",
    "Comparison",
    "DatabaseError",
    "Diagram",
    "ErsmError",
    "Finding",
    "Findings",
    "Grid",
    "Lattice",
    "LimitError",
    "Listener",
    "Pivot",
    "Resource",
    "Rule",
    "Rules",
    "Space",
    "Spaces",
    "Target",
    "build",
    "export",
    "open",
    "update",
]
