"""The six operations, which each print a list of spaces."""

import sys
from collections.abc import Callable, Sequence
from itertools import islice

from ersm.cli import text
from ersm.cli.flags import Delta, Filter, Json, Limit, SpaceText, SpaceTexts, Weighted
from ersm.frontend import (
    DELTA,
    ErsmError,
    Lattice,
    Source,
    Space,
    Spaces,
    Wording,
    counted,
    records,
    tell,
    with_source,
    write_json,
)


def _list(
    source: Source, lattice: Lattice, spaces: Sequence[Space], condition: str | None, limit: int | None, as_json: bool
) -> None:
    if condition is not None:
        hits = source.user_state().hits() if "hits" in condition.lower() else None
        spaces = lattice.filter(spaces, condition, hits)
    if as_json:
        write_json(sys.stdout, map(records.space_record, islice(spaces, limit)))
    else:
        text.show(text.space_lines(islice(spaces, limit), Wording(lattice)))
    if limit is not None and len(spaces) > limit:
        tell(f"cut at {limit:,} of {counted(len(spaces), 'space')}")
    elif not len(spaces) and not as_json:
        tell("no spaces")


def near_command(operation: Callable[[Lattice, Space, float, bool], Spaces], summary: str) -> Callable[..., None]:
    """The command for an operation that lists the spaces near one."""

    def near(
        source: Source,
        space: SpaceText,
        delta: Delta = DELTA,
        weighted: Weighted = False,
        condition: Filter = None,
        limit: Limit = None,
        as_json: Json = False,
    ) -> None:
        with source.open() as lattice:
            spaces = operation(lattice, lattice.search(space), delta, weighted)
            _list(source, lattice, spaces, condition, limit, as_json)

    near.__name__, near.__doc__ = operation.__name__, summary
    return with_source(near)


def combining_command(operation: Callable[..., Space | None], summary: str) -> Callable[..., None]:
    """The command for an operation that makes one space of several."""

    def combine(
        source: Source, spaces: SpaceTexts, condition: Filter = None, limit: Limit = None, as_json: Json = False
    ) -> None:
        if len(spaces) < 2:
            raise ErsmError(f"{operation.__name__} needs two or more spaces")
        with source.open() as lattice:
            found = operation(lattice, *map(lattice.search, spaces))
            _list(source, lattice, [found] if found and found.card else [], condition, limit, as_json)

    combine.__name__, combine.__doc__ = operation.__name__, summary
    return with_source(combine)


expand = near_command(Lattice.expand, "List the largest supersets nearer than δ.")
shrink = near_command(Lattice.shrink, "List the smallest subsets nearer than δ.")
maxsim = near_command(Lattice.maxsim, "List the largest overlapping spaces nearer than δ.")
join = combining_command(Lattice.join, "Find the smallest space that contains them all.")
meet = combining_command(Lattice.meet, "Find the resources that they share.")


@with_source
def interval(
    source: Source,
    one: SpaceText,
    other: SpaceText,
    condition: Filter = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List every space between two."""
    with source.open() as lattice:
        spaces = lattice.interval(lattice.search(one), lattice.search(other))
        _list(source, lattice, spaces, condition, limit, as_json)
