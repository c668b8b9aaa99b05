"""All that the command line and the browser use of the engine. `lint-imports` keeps them to this module."""

from ersm.api import build as build_lattice
from ersm.api import update as update_index
from ersm.backends.protocols import Label, Page, Resource, Sorting, Tally
from ersm.core import limits
from ersm.core.arrays import Array, integers
from ersm.core.cancel import Cancellation, checkpoint
from ersm.core.errors import Cancelled, ErsmError, describe, suggestions
from ersm.core.files import replacing
from ersm.core.progress import report, reporting_to
from ersm.core.results import Record, Result
from ersm.core.text import counted, natural_key, number_text, rounded_text, share_text, visible
from ersm.diagram.diagram import Diagram
from ersm.diagram.layout import arrange
from ersm.explore.condition import parse_condition
from ersm.explore.evidence import lifts
from ersm.explore.naming import NEARLY_ALL
from ersm.explore.navigator import DELTA
from ersm.explore.shapes import Shape, column_shape
from ersm.explore.similar import Similar
from ersm.explore.space import Space, Spaces, View, no_spaces
from ersm.explore.steps import Wider, narrower_steps, prepare_steps, wider_steps
from ersm.explore.user_state import UserState, hit_key
from ersm.explore.votes import VotedResources, has_votes, voted_resources
from ersm.explore.wording import ALL_ROWS, ANY, Wording
from ersm.exports.formats import FORMATS as EXPORT_FORMATS
from ersm.exports.formats import export as export_lattice
from ersm.exports.tables import write_csv, write_json, write_resources, write_result
from ersm.findings.comparison import ConceptDifference, Difference, MeasureDifference, lift_text, p_text
from ersm.findings.population import Effect, Population
from ersm.findings.ranking import Finding, Findings
from ersm.findings.target import Target
from ersm.frontend.arguments import Version, clean_exit, new_app, on_query, tell, with_source
from ersm.frontend.source import Source
from ersm.grid.amounts import parse_amounts
from ersm.grid.cells import TOTAL
from ersm.grid.grid import Grid
from ersm.grid.pivot import Pivot, PivotColumn
from ersm.index import store
from ersm.lattice import Lattice
from ersm.mining.listener import Listener
from ersm.model.names import quoted, quoted_value, require_column, split_outside_quotes, split_terms, unquoted
from ersm.readers import yaml_json
from ersm.rules.columns import ColumnRule
from ersm.rules.rule import Rule, Rules
from ersm.stats.inference import SIGNIFICANT

__all__ = [
    "ALL_ROWS",
    "ANY",
    "DELTA",
    "EXPORT_FORMATS",
    "NEARLY_ALL",
    "SIGNIFICANT",
    "TOTAL",
    "Array",
    "Cancellation",
    "Cancelled",
    "ColumnRule",
    "ConceptDifference",
    "Diagram",
    "Difference",
    "Effect",
    "ErsmError",
    "Finding",
    "Findings",
    "Grid",
    "Label",
    "Lattice",
    "Listener",
    "MeasureDifference",
    "Page",
    "Pivot",
    "PivotColumn",
    "Population",
    "Record",
    "Resource",
    "Result",
    "Rule",
    "Rules",
    "Shape",
    "Similar",
    "Sorting",
    "Source",
    "Space",
    "Spaces",
    "Tally",
    "Target",
    "UserState",
    "Version",
    "View",
    "VotedResources",
    "Wider",
    "Wording",
    "arrange",
    "build_lattice",
    "checkpoint",
    "clean_exit",
    "column_shape",
    "counted",
    "describe",
    "export_lattice",
    "has_votes",
    "hit_key",
    "integers",
    "lift_text",
    "lifts",
    "limits",
    "narrower_steps",
    "natural_key",
    "new_app",
    "no_spaces",
    "number_text",
    "on_query",
    "p_text",
    "parse_amounts",
    "parse_condition",
    "prepare_steps",
    "quoted",
    "quoted_value",
    "replacing",
    "report",
    "reporting_to",
    "require_column",
    "rounded_text",
    "share_text",
    "split_outside_quotes",
    "split_terms",
    "store",
    "suggestions",
    "tell",
    "unquoted",
    "update_index",
    "visible",
    "voted_resources",
    "wider_steps",
    "with_source",
    "write_csv",
    "write_json",
    "write_resources",
    "write_result",
    "yaml_json",
]
