"""`rank` and `compare`: which groups matter."""

from typing import Annotated

import typer

from ersm.cli.flags import Csv, Json, Limit, OptionalSpace, TargetText
from ersm.cli.output import find_space, print_result
from ersm.frontend import ErsmError, Source, with_source


@with_source
def rank(
    source: Source,
    space: OptionalSpace = "",
    target: TargetText = None,
    low: Annotated[bool, typer.Option("--low", help="Find where it is lowest.")] = False,
    depth: Annotated[int, typer.Option(min=1, metavar="N", help="The most terms in a finding.")] = 3,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="How many findings.")] = 20,
    min_size: Annotated[int, typer.Option(min=1, metavar="N", help="The fewest resources in a finding.")] = 10,
    ignore: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Take no terms from these columns.")] = None,
    plain: Annotated[bool, typer.Option("--plain", help="List the highest z, even where they are alike.")] = False,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Find the groups in which a target is highest."""
    with source.open() as lattice:
        found = find_space(lattice, space)
        if target is None:
            likely = lattice.likely_targets(found)[:3]
            raise ErsmError("rank needs a --target" + (f", such as {' or '.join(likely)}" if likely else ""))
        findings = lattice.rank(found, target, low, depth, top, min_size, ",".join(ignore or ()), plain)
        print_result(findings, as_json, as_csv, "finding", lines=findings.lines())


@with_source
def compare(
    source: Source,
    a: Annotated[str, typer.Argument(metavar="A", help="A SPACE.")],
    b: Annotated[str | None, typer.Argument(metavar="[B]", help="Another. The default is all other resources.")] = None,
    limit: Limit = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show what tells two sets of resources apart."""
    with source.open() as lattice:
        comparison = lattice.compare(find_space(lattice, a), None if b is None else find_space(lattice, b))
        print_result(comparison, as_json, as_csv, "concept", limit, comparison.lines(limit))
