"""`search`: one space, described."""

import json
from itertools import islice
from typing import Annotated

import typer

from ersm.cli import text
from ersm.cli.flags import Json, Limit, OptionalSpace
from ersm.cli.output import find_space
from ersm.frontend import Source, Space, Wording, limits, records, with_source

_TEXT_LIMIT = 20


@with_source
def search(
    source: Source,
    space: OptionalSpace = "",
    top: Annotated[int, typer.Option(min=0, metavar="K", help="How many resources to name.")] = 10,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Describe the resources that have all the concepts."""
    with source.open() as lattice:
        found = find_space(lattice, space)
        if as_json:
            print(json.dumps(_search_record(found, top, limit)))
        else:
            asked, shown = lattice.parser.parse(space).concepts, _TEXT_LIMIT if limit is None else limit
            text.show(text.search_lines(found, asked, Wording(lattice), top, shown))
    if not found.card:
        raise typer.Exit(1)


def _search_record(space: Space, top: int, limit: int | None) -> records.Record:
    views = space.shortest_views(limits.IRREDUCIBLE_VIEWS if limit is None else limit)
    neighbours = {"predecessors": space.predecessors, "successors": space.successors}
    cut = [name for name, spaces in neighbours.items() if limit is not None and len(spaces) > limit]
    return records.space_record(space) | {
        "mean_weight": space.mean_weight,
        "irreducible_views": views,
        "top": [{"id": resource.id, "weight": resource.weight} for resource in space.top(top)],
        **{name: [records.space_record(s, False) for s in islice(own, limit)] for name, own in neighbours.items()},
        "below_min_card": space.below_min_card,
        "truncated": ["irreducible_views"] * views.truncated + cut,
    }
