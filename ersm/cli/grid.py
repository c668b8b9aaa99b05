"""`grid`: a space split along axes."""

import json
from typing import Annotated

import typer

from ersm.cli import text
from ersm.cli.flags import Json, OptionalSpace
from ersm.frontend import Source, records, with_source


@with_source
def grid(
    source: Source,
    by: Annotated[list[str], typer.Option(metavar="CONCEPT", help="An axis. Give one to three.")],
    space: OptionalSpace = "",
    measure: Annotated[str | None, typer.Option(metavar="COLUMN", help="Sum and average this in each cell.")] = None,
    as_json: Json = False,
) -> None:
    """Split a space by the children of one to three concepts."""
    with source.open() as lattice:
        found = lattice.grid(lattice.search(space), by, measure or next(iter(lattice.counts.measures), None))
    if as_json:
        print(json.dumps(records.grid_record(found)))
    else:
        text.show(text.grid_lines(found, lattice.counts.is_weighted))
