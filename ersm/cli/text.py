"""Results as lines for a person to read."""

from collections.abc import Iterable, Iterator
from itertools import islice

from ersm.frontend import ANY, Label, Space, Wording, counted, rounded_text, visible


def show(lines: Iterable[str]) -> None:
    for line in lines:
        print(visible(line))


def _sizes(space: Space, with_dist: bool) -> dict[str, str]:
    sizes = {"card": f"{space.card:,}"}
    if space.lattice.counts.is_weighted:
        sizes["weight"] = rounded_text(space.weight)
    if with_dist and space.dist is not None:
        sizes["dist"] = f"{space.dist:.3f}"
    for column, measure in space.measures.items():
        sizes |= {f"sum({column})": rounded_text(measure.sum), f"mean({column})": rounded_text(measure.mean)}
    return sizes


def space_lines(spaces: Iterable[Space], wording: Wording, here: Space | None = None) -> Iterator[str]:
    """Each by its closed view, or by its difference from `here`."""
    for at, space in enumerate(spaces):
        sizes = _sizes(space, here is None)
        if at == 0:
            yield "".join(f"{name:>11} " for name in sizes) + (" closed view" if here is None else "")
        name = wording.view(space) if here is None else wording.difference(here, space)
        yield "".join(f"{size:>{max(11, len(title))}} " for title, size in sizes.items()) + f" {name}"


def search_lines(space: Space, asked: Label, wording: Wording, top: int, limit: int) -> Iterator[str]:
    def section(title: str, lines: Iterable[str], left_out: str = "") -> Iterator[str]:
        yield from ("", title, *lines, *([f"  … {left_out}; --limit shows more"] if left_out else []))

    lattice = space.lattice.whole
    weights = f", weight {rounded_text(space.weight)}, mean {rounded_text(space.mean_weight)}"
    yield f"{space.card:,} of {counted(lattice.root.card, 'resource')}" + weights * lattice.counts.is_weighted
    if not space.card:
        return
    if space.below_min_card:
        yield f"under min_card {lattice.min_card:,}, so answered at min_card 1"
    for column, measure in space.measures.items():
        yield f"{column}: sum {rounded_text(measure.sum)}, mean {rounded_text(measure.mean)}"
    if space.lattice.scope:
        scope = ", ".join(clause.text for clause in space.lattice.scope)
        yield f"scope: {scope}; the views and neighbours are among its {counted(space.lattice.root.card, 'resource')}"
    yield f"closed view: {', '.join(space.closed_view) or ANY}"
    if also := wording.also_true(space, asked):
        yield f"also true: {', '.join(also)}"
    views = space.shortest_views(limit)
    yield from section("Irreducible views", (f"  {', '.join(view) or ANY}" for view in views), "cut" * views.truncated)
    for title, spaces in (("Predecessors", space.predecessors), ("Successors", space.successors)):
        more = f"{len(spaces) - limit:,} more" if len(spaces) > limit else ""
        yield from section(f"{title} ({len(spaces):,})", space_lines(islice(spaces, limit), wording, space), more)
    shown = (f"  {r.id}" + f"  {rounded_text(r.weight)}" * lattice.counts.is_weighted for r in space.top(top))
    yield from section("Top resources", shown)
