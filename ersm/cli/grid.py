"""`grid`: a space split along axes."""

import json
from typing import Annotated, Literal

import typer

from ersm.cli.flags import Csv, Json, OptionalSpace, TargetText
from ersm.cli.output import check_one_form, find_space, print_result
from ersm.frontend import Source, with_source

_MEASURE = "A column to sum and average, or one of sum, mean, median, min, max, count and distinct: 'median(price)'."
_TABLE = "Cross table"


@with_source
def grid(
    source: Source,
    by: Annotated[list[str], typer.Option(metavar="CONCEPT", help="An axis. Give one to three.")],
    space: OptionalSpace = "",
    measure: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help=_MEASURE)] = None,
    target: TargetText = None,
    pivot: Annotated[
        bool, typer.Option("--pivot", help="Lay it out with totals. The flags below do too.", rich_help_panel=_TABLE)
    ] = False,
    share: Annotated[
        Literal["row", "column", "all"] | None,
        typer.Option(help="Show each cell as a share of this total.", rich_help_panel=_TABLE),
    ] = None,
    difference: Annotated[
        str | None, typer.Option(metavar="A,B", help="Show two columns, and B less A.", rich_help_panel=_TABLE)
    ] = None,
    sort: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="A column, total, difference, or a measure.", rich_help_panel=_TABLE),
    ] = None,
    descending: Annotated[bool, typer.Option("--descending", help="Largest first.", rich_help_panel=_TABLE)] = False,
    weighted: Annotated[
        bool, typer.Option("--weighted", help="Show weight rather than card.", rich_help_panel=_TABLE)
    ] = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Split a space by the children of one to three concepts."""
    check_one_form({"--json": as_json, "--csv": as_csv})
    with source.open() as lattice:
        found = lattice.grid(find_space(lattice, space), by, measure or lattice.counts.measures, target)
        if not (pivot or share or difference or sort or descending or weighted):
            print_result(found, as_json, as_csv, "cell")
            return
        table = found.pivot(sort, descending, share, difference, weighted)
        if as_json:
            print(json.dumps(found.json_value() | {"pivot": list(table.records())}))
        else:
            print_result(table, False, as_csv)
