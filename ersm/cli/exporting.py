"""The commands that write files for other programs."""

from typing import Annotated

import typer

from ersm.cli.flags import Csv, Force, Json, OptionalSpace, Output
from ersm.cli.output import check_one_form, find_space, format_by_name, writing
from ersm.frontend import EXPORT_FORMATS, Source, export_lattice, tell, with_source, write_resources

_FORMAT_HELP = "What to write. The default is by the ending of -o, or else json."
_REDUCED_HELP = "Write dot as a line diagram, as svg and tikz are: each concept and resource once, and the bottom."


@with_source
def resources(
    source: Source,
    space: OptionalSpace = "",
    top: Annotated[int | None, typer.Option(min=0, metavar="K", help="Only the first K.")] = None,
    sort: Annotated[str | None, typer.Option(metavar="COLUMN", help="Order by this rather than by weight.")] = None,
    descending: Annotated[bool, typer.Option("--descending", help="With --sort, largest first.")] = False,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Write the resources of a space as CSV, heaviest first."""
    check_one_form({"--json": as_json, "--csv": as_csv})
    as_json = as_json or (format_by_name(output, ("csv", "json")) == "json" and not as_csv)
    with writing(output, source, force) as file, source.open() as lattice:
        if not write_resources(file, find_space(lattice, space).pages(0, top, sort, descending), as_json):
            tell("no resources")


@with_source
def export(
    source: Source,
    around: Annotated[str | None, typer.Argument(metavar="[SPACE]", help="Only around this space.")] = None,
    format: Annotated[str | None, typer.Option(metavar="|".join(EXPORT_FORMATS), help=_FORMAT_HELP)] = None,
    steps: Annotated[int, typer.Option(min=0, metavar="N", help="How many edges from SPACE to go.")] = 1,
    reduced: Annotated[bool, typer.Option("--reduced", help=_REDUCED_HELP)] = False,
    no_bottom: Annotated[bool, typer.Option("--no-bottom", help="Leave the empty bottom out of a diagram.")] = False,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Write the lattice or a neighbourhood as a graph or a line diagram, its exact rules, or the context."""
    default = "dot" if reduced else "json"
    check_one_form({"--json": as_json, "--csv": as_csv, "--format": format not in (None, "json", "csv")})
    format = (
        "json"
        if as_json
        else "csv"
        if as_csv
        else (format or format_by_name(output, EXPORT_FORMATS) or default).lower()
    )
    open_source = source.open_in_memory if format == "cxt" else source.open
    with writing(output, source, force) as file, open_source() as lattice:
        space = None if around is None else find_space(lattice, around)
        export_lattice(lattice, file, format, space, steps, reduced=reduced, bottom=not no_bottom)
