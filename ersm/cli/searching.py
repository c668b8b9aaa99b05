"""`search`: one space, described."""

import dataclasses
import json
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Literal

import typer

from ersm.cli import text
from ersm.cli.flags import Csv, Json, Limit, OptionalSpace, TargetText
from ersm.cli.output import check_one_form, find_space, standard_output
from ersm.frontend import Effect, Record, Source, Space, Target, Wording, limits, with_source, write_csv

_TEXT_LIMIT = 20
_TARGET_FIELDS = [f"target_{field.name}" for field in dataclasses.fields(Effect)]


@with_source
def search(
    source: Source,
    space: OptionalSpace = "",
    top: Annotated[int, typer.Option(min=0, metavar="K", help="How many resources to name.")] = 10,
    limit: Limit = None,
    target: TargetText = None,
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
        aim = None if target is None else lattice.target(target)
        if language:
            text.show([lattice.sql_where(space) if language == "sql" else lattice.pandas_expression(space)])
        elif as_csv:
            fields = ["relation", *found.flat_record(), *(_TARGET_FIELDS if aim else ())]
            write_csv(standard_output(), _neighbour_rows(found, limit, aim), fields)
        elif as_json:
            print(json.dumps(_search_record(found, top, limit, aim)))
        else:
            terms, shown = lattice.parser.terms(space), _TEXT_LIMIT if limit is None else limit
            text.show(text.search_lines(found, terms, Wording(lattice), top, shown, aim))
    if not found.card:
        raise typer.Exit(1)


def _with_effects(
    here: Space, spaces: Sequence[Space], limit: int | None, target: Target | None
) -> Iterator[tuple[Space, Record]]:
    """The first `limit` spaces, each with the target's effect there, if there is a target."""
    if target is None:
        return ((space, {}) for space in islice(spaces, limit))
    listed = spaces[:limit]
    return zip(listed, (effect.record() for effect in target.effects_from(here, listed)), strict=True)


def _neighbour_rows(space: Space, limit: int | None, target: Target | None) -> Iterator[Record]:
    lists = {"space": space.alone(), "predecessor": space.predecessors, "successor": space.successors}
    for relation, spaces in lists.items():
        for listed, effect in _with_effects(space, spaces, None if relation == "space" else limit, target):
            yield {"relation": relation, **listed.flat_record()} | {f"target_{name}": of for name, of in effect.items()}


def _search_record(space: Space, top: int, limit: int | None, target: Target | None) -> Record:
    def records(spaces: Sequence[Space]) -> list[Record]:
        return [
            listed.record(with_dist=False) | ({"target": effect} if effect else {})
            for listed, effect in _with_effects(space, spaces, limit, target)
        ]

    views = space.shortest_views(limits.IRREDUCIBLE_VIEWS if limit is None else limit)
    neighbours = {"predecessors": space.predecessors, "successors": space.successors}
    cut = [name for name, spaces in neighbours.items() if limit is not None and len(spaces) > limit]
    effect = {"target": {"name": target.name} | target.overall.of(space).record()} if target else {}
    return (
        space.record()
        | effect
        | {
            "mean_weight": space.mean_weight,
            "irreducible_views": views,
            "top": [{"id": resource.id, "weight": resource.weight} for resource in space.top(top)],
            **{name: records(spaces) for name, spaces in neighbours.items()},
            "below_min_card": space.below_min_card,
            "truncated": ["irreducible_views", *cut] if views.truncated else cut,
        }
    )
