"""`search`: one space, described."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Literal

import typer

from ersm.cli import text
from ersm.cli.flags import Csv, Json, Limit, OptionalSpace
from ersm.cli.output import check_one_form, find_space, standard_output
from ersm.frontend import Record, Source, Space, Wording, limits, with_source, write_csv

_TEXT_LIMIT = 20


@with_source
def search(
    source: Source,
    space: OptionalSpace = "",
    top: Annotated[int, typer.Option(min=0, metavar="K", help="How many resources to name.")] = 10,
    limit: Limit = None,
    language: Annotated[
        Literal["sql", "pandas"] | None, typer.Option("--as", help="Print only the SQL or pandas that selects them.")
    ] = None,
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Describe the resources that have all the concepts."""
    check_one_form({"--as": language, "--json": as_json, "--csv": as_csv})
    with source.open() as lattice:
        found = find_space(lattice, space)
        if language:
            text.show([lattice.sql_where(space) if language == "sql" else lattice.pandas_expression(space)])
        elif as_csv:
            write_csv(standard_output(), _neighbour_rows(found, limit), ["relation", *found.flat_record()])
        elif as_json:
            print(json.dumps(_search_record(found, top, limit)))
        else:
            terms, shown = lattice.parser.terms(space), _TEXT_LIMIT if limit is None else limit
            text.show(text.search_lines(found, terms, Wording(lattice), top, shown))
    if not found.card:
        raise typer.Exit(1)


def _neighbour_rows(space: Space, limit: int | None) -> Iterator[Record]:
    lists = {"space": space.alone(), "predecessor": space.predecessors, "successor": space.successors}
    for relation, spaces in lists.items():
        for listed in islice(spaces, None if relation == "space" else limit):
            yield {"relation": relation, **listed.flat_record()}


def _search_record(space: Space, top: int, limit: int | None) -> Record:
    views = space.shortest_views(limits.IRREDUCIBLE_VIEWS if limit is None else limit)
    neighbours = {"predecessors": space.predecessors, "successors": space.successors}
    cut = [name for name, spaces in neighbours.items() if limit is not None and len(spaces) > limit]
    return space.record() | {
        "mean_weight": space.mean_weight,
        "irreducible_views": views,
        "top": [{"id": resource.id, "weight": resource.weight} for resource in space.top(top)],
        **{name: [s.record(with_dist=False) for s in islice(spaces, limit)] for name, spaces in neighbours.items()},
        "below_min_card": space.below_min_card,
        "truncated": ["irreducible_views", *cut] if views.truncated else cut,
    }
