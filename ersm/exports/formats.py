"""`export`: a lattice or a neighbourhood as a graph or a line diagram, its exact rules, or its context."""

from collections.abc import Callable
from typing import IO

import numpy as np

from ersm.core.arrays import chunks
from ersm.core.errors import ErsmError, LimitError
from ersm.core.progress import report
from ersm.core.text import unique_names, visible
from ersm.diagram.diagram import Diagram
from ersm.explore.space import Space, Spaces
from ersm.exports import graphs
from ersm.exports.view_rules import write_view_rules
from ersm.exports.whole import every_space
from ersm.lattice import Lattice

_MARKS_AT_ONCE = 1 << 22


def _write_context(file: IO[str], space: Space) -> None:
    """Ancestors are spelled out, and no object is named like an attribute: other tools need both."""
    context = space.lattice.counts.context_of(space.label if space.card else ())
    resources = np.argsort(context.positions[: space.card], kind="stable")
    occurs = space.lattice.tally(space).cards > 0
    attributes = unique_names(visible(context.schema.names[concept]) for concept in np.flatnonzero(occurs).tolist())
    objects = unique_names((visible(name).strip() or "unnamed" for name in context.names(resources)), attributes)
    file.write(f"B\n\n{len(objects)}\n{len(attributes)}\n\n")
    file.writelines(f"{name}\n" for name in (*objects, *attributes))
    column_of = np.cumsum(occurs) - 1
    for batch in chunks(len(resources), _MARKS_AT_ONCE // (len(attributes) + 1) + 1):
        report("writing rows", batch.start / len(resources))
        rows = context.rows(resources[batch])
        marks = np.full((len(rows), len(attributes) + 1), ord("."), np.uint8)
        marks[rows.owners(), column_of[rows.items]], marks[:, -1] = ord("X"), ord("\n")
        file.write(marks.tobytes().decode())


_WRITERS: dict[str, Callable[[IO[str], Spaces], None]] = {
    "dot": graphs.write_dot,
    "graphml": graphs.write_graphml,
    "json": graphs.write_node_link,
    "csv": graphs.write_node_rows,
    "rules": write_view_rules,
}
_DRAWINGS: dict[str, Callable[[Diagram], str]] = {"svg": Diagram.svg, "tikz": Diagram.tikz, "dot": Diagram.dot}
FORMATS = (*_WRITERS, "cxt", "svg", "tikz")


def _neighbourhood(lattice: Lattice, around: Space, steps: int) -> Spaces:
    try:
        return lattice.neighbourhood(around, steps)
    except LimitError:
        raise LimitError("too many spaces are that near. Try fewer --steps or a larger --min-card.") from None


def export(
    lattice: Lattice,
    file: IO[str],
    format: str,
    around: Space | None = None,
    steps: int = 1,
    *,
    reduced: bool = False,
    bottom: bool = True,
) -> None:
    """Writes the whole lattice, or what is within `steps` edges of a space. For `cxt`, the space's resources.

    `svg` and `tikz` are the line diagram, and so is `dot` when `reduced`. `bottom` is as in `Lattice.diagram`.
    """
    if format not in FORMATS:
        raise ErsmError(f"the format must be one of {', '.join(FORMATS)}, not {format!r}")
    if not hasattr(file, "write"):
        raise ErsmError("export writes to an open text file, as open(path, 'w') gives")
    if reduced and format not in _DRAWINGS:
        raise ErsmError(f"reduced labels are for {', '.join(_DRAWINGS)}, not for {format}")
    if format == "cxt":
        _write_context(file, around or lattice.root)
        return
    spaces = every_space(lattice) if around is None else _neighbourhood(lattice, around, steps)
    if reduced or format not in _WRITERS:
        file.write(_DRAWINGS[format](Diagram(spaces, bottom and around is None)))
    else:
        _WRITERS[format](file, spaces)
