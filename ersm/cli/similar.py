"""`similar`: the resources nearest to one."""

from typing import Annotated

import typer

from ersm.cli.flags import Csv, Json
from ersm.cli.output import print_result
from ersm.frontend import Source, with_source


@with_source
def similar(
    source: Source,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The id of a resource.")],
    top: Annotated[int, typer.Option(min=0, metavar="K", help="How many to list.")] = 10,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """List the resources whose concepts are most like those of one."""
    with source.open() as lattice:
        print_result(lattice.similar(name, top), as_json, as_csv, "resource")
