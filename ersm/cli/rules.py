"""`rules`: what goes with what, and the resources that break it."""

from typing import Annotated

import typer

from ersm.cli import text
from ersm.cli.flags import Csv, Json, Limit, OptionalSpace
from ersm.cli.output import BuildProgress, find_space, print_result
from ersm.frontend import Source, tell, with_source

_MIN_SIZE_HELP = "The fewest resources that follow a rule: a count or a percentage. The default is 10."
_CONFIDENCE_HELP = "The least share of a premise's resources that follow the rule. The default is 0.9."
_DEPTH_HELP = "The most concepts in a premise. The default is 3, or any with --plain and --basis."


@with_source
def rules(
    source: Source,
    space: OptionalSpace = "",
    min_size: Annotated[str | None, typer.Option(metavar="N|P%", help=_MIN_SIZE_HELP)] = None,
    min_confidence: Annotated[float | None, typer.Option(metavar="C", help=_CONFIDENCE_HELP)] = None,
    then: Annotated[
        str | None, typer.Option(metavar="CONCEPT", help="Only what leads to this, or to a column.")
    ] = None,
    depth: Annotated[int | None, typer.Option(min=1, metavar="N", help=_DEPTH_HELP)] = None,
    broken: Annotated[bool, typer.Option("--broken", help="Only rules that have exceptions.")] = False,
    plain: Annotated[bool, typer.Option("--plain", help="Every association rule.")] = False,
    basis: Annotated[bool, typer.Option("--basis", help="The Duquenne–Guigues basis of implications.")] = False,
    columns: Annotated[bool, typer.Option("--columns", help="Columns that determine another, or nearly.")] = False,
    unfolded: Annotated[bool, typer.Option("--unfolded", help="In text, keep rules that repeat others.")] = False,
    limit: Limit = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """List what goes with what, the strongest evidence first, and count the exceptions."""
    with source.open() as lattice:
        among = find_space(lattice, space)
        with BuildProgress():  # all searching, and so any refusal, comes before the first line is printed
            found = lattice.rules(among, min_size, min_confidence, then, depth, broken, plain, basis, columns)
            digest = found.digest(limit, folds=not (unfolded or as_json or as_csv))
        if as_json or as_csv:
            print_result(found if limit is None else found[:limit], as_json, as_csv, "rule")
        else:
            text.show(digest.lines())
            if not digest.rules and not digest.is_cut:
                advice = "" if basis else "; try a lower --min-confidence or --min-size"
                tell("no other rules; --unfolded shows those left out" if found else f"no rules{advice}")
    if digest.is_cut and not digest.rules:
        tell("try a lower --min-confidence, or --limit N to search to the end")
    elif digest.is_cut:
        tell("there are more rules; --limit N lists more, and --json or --csv without it lists all")
