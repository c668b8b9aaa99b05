"""Checks what is asked, and chooses among the four lists of rules."""

import numpy as np

from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.exact import as_float, resolve_min_card
from ersm.explore.space import Space
from ersm.model.names import require_column
from ersm.rules.basis import BasisRules
from ersm.rules.columns import column_rules
from ersm.rules.plain import plain_rules
from ersm.rules.query import DEPTH, MIN_CONFIDENCE, MIN_SIZE, Query
from ersm.rules.rule import RuleList, Rules
from ersm.rules.strongest import StrongestRules


def find_rules(
    space: Space,
    min_size: int | str | None,
    min_confidence: float | None,
    then: str | None,
    depth: int | None,
    broken: bool,
    plain: bool,
    basis: bool,
    columns: bool,
) -> Rules:
    """The rules among the resources of a space. `Lattice.rules` describes the arguments."""
    if plain + basis + columns > 1:
        raise ErsmError("give only one of --plain, --basis and --columns")
    if basis and (broken or min_confidence not in (None, 1)):
        raise ErsmError("the implications of a basis have no exceptions, so --broken and --min-confidence cannot apply")
    if depth is not None and not (as_float(depth) >= 1 and as_float(depth).is_integer()):
        raise ErsmError(f"depth must be a whole number from 1, not {depth!r}")
    if columns and depth not in (None, 1):
        raise ErsmError("--columns compares one column with another, so --depth cannot apply")
    confidence = MIN_CONFIDENCE if min_confidence is None else as_float(min_confidence)
    if not 0 <= confidence <= 1:
        raise ErsmError(f"min_confidence must be from 0 to 1, as 0.9 for 90%, not {min_confidence!r}")
    if depth is None and not (plain or basis):
        depth = DEPTH
    size = _min_size(min_size, space.card, 0 if basis else MIN_SIZE)
    conclusions = np.full(len(space.lattice.schema), True) if then is None or columns else _conclusions(space, then)
    query = Query(size, confidence, depth and int(depth), conclusions, broken)
    if columns and then is not None:
        then = require_column(then, list(space.lattice.counts.columns), "then")
    if not space.card:
        return RuleList([])
    if columns:
        return column_rules(space, query, then)
    return plain_rules(space, query) if plain else BasisRules(space, query) if basis else StrongestRules(space, query)


def _min_size(asked: int | str | None, resources: int, default: int) -> int:
    if asked is None or (default == 0 and str(asked) == "0"):
        return default
    try:
        return resolve_min_card(asked, resources)
    except ErsmError as error:
        raise ErsmError(str(error).replace("min_card", "min_size", 1)) from None


def _conclusions(space: Space, then: str) -> Array:
    """By concept, whether it is the one named. A bare column stands for all of its values."""
    schema = space.lattice.schema
    named = schema.finder.require(str(then))
    if schema.is_bare[named]:
        column = schema.concepts[named].value
        return np.array([concept.column == column for concept in schema.concepts])
    return np.isin(np.arange(len(schema)), named)
