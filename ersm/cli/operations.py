"""The six operations, which each print a list of spaces."""

from collections.abc import Callable
from itertools import islice

from ersm.cli import text
from ersm.cli.flags import Csv, Delta, Filter, Json, Limit, SpaceText, SpaceTexts, Weighted
from ersm.cli.output import find_space, print_result
from ersm.frontend import DELTA, ErsmError, Lattice, Source, Space, Spaces, Wording, no_spaces, with_source


def _list(
    source: Source,
    lattice: Lattice,
    spaces: Spaces,
    condition: str | None,
    limit: int | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    if condition is not None:
        hits = source.user_state().hits() if "hits" in condition.lower() else None
        spaces = lattice.filter(spaces, condition, hits)
    print_result(spaces, as_json, as_csv, "space", limit, text.space_lines(islice(spaces, limit), Wording(lattice)))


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
        as_csv: Csv = False,
    ) -> None:
        with source.open() as lattice:
            spaces = operation(lattice, find_space(lattice, space), delta, weighted)
            _list(source, lattice, spaces, condition, limit, as_json, as_csv)

    near.__name__, near.__doc__ = operation.__name__, summary
    return with_source(near)


def combining_command(operation: Callable[..., Space | None], summary: str) -> Callable[..., None]:
    """The command for an operation that makes one space of several."""

    def combine(
        source: Source,
        spaces: SpaceTexts,
        condition: Filter = None,
        limit: Limit = None,
        as_json: Json = False,
        as_csv: Csv = False,
    ) -> None:
        if len(spaces) < 2:
            raise ErsmError(f"{operation.__name__} needs two or more spaces")
        with source.open() as lattice:
            found = operation(lattice, *(find_space(lattice, space) for space in spaces))
            _list(source, lattice, found.alone() if found else no_spaces(lattice), condition, limit, as_json, as_csv)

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
    as_csv: Csv = False,
) -> None:
    """List every space between two."""
    with source.open() as lattice:
        spaces = lattice.interval(find_space(lattice, one), find_space(lattice, other))
        _list(source, lattice, spaces, condition, limit, as_json, as_csv)
