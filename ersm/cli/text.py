"""Results as lines for a person to read."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ersm.frontend import Space, Wording, counted, narrower_steps, rounded_text, visible, wider_steps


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


def _named_lines(named: Iterable[tuple[Space, str]], title: str = "", with_dist: bool = False) -> Iterator[str]:
    for at, (space, name) in enumerate(named):
        sizes = _sizes(space, with_dist)
        if at == 0:
            yield ("".join(f"{size:>11} " for size in sizes) + f" {title}").rstrip()
        yield "".join(f"{size:>{max(11, len(title))}} " for title, size in sizes.items()) + f" {name}"


def space_lines(spaces: Iterable[Space], wording: Wording) -> Iterator[str]:
    return _named_lines(((space, wording.view(space)) for space in spaces), "view", with_dist=True)


def _section(title: str, lines: Iterable[str], left_out: str = "") -> Iterator[str]:
    yield from ("", title, *lines)
    if left_out:
        yield f"  … {left_out}; --limit shows more"


def search_lines(space: Space, terms: Sequence[str], wording: Wording, top: int, limit: int) -> Iterator[str]:
    """The space that `terms` found, with `top` resources and at most `limit` lines in each other section."""
    lattice = space.lattice.whole
    weights = f", weight {rounded_text(space.weight)}, mean {rounded_text(space.mean_weight)}"
    yield f"{space.card:,} of {counted(lattice.root.card, 'resource')}" + (
        weights if lattice.counts.is_weighted else ""
    )
    if not space.card:
        return
    if space.below_min_card:
        yield f"under min_card {lattice.min_card:,}, so answered at min_card 1"
    for column, measure in space.measures.items():
        yield f"{column}: sum {rounded_text(measure.sum)}, mean {rounded_text(measure.mean)}"
    if space.lattice.scope:
        scope = ", ".join(clause.text for clause in space.lattice.scope)
        yield f"scope: {scope}; the views and neighbours are among its {counted(space.lattice.root.card, 'resource')}"
    if space != lattice.root:
        yield f"view: {wording.view(space)}"
    if also := wording.also_true(space, lattice.parser.parse(terms).concepts):
        yield f"also true: {', '.join(also)}"
    if space != space.lattice.root:
        views = space.shortest_views(limit)
        exact = lattice.schema.finder.exact
        shortest = (f"  {', '.join(wording.concept(exact[name]) for name in view)}" for view in views)
        yield from _section("Shortest ways here (irreducible views)", shortest, "cut" if views.truncated else "")

    if wider := wider_steps(space, terms, limit):
        named = [(step.space, wording.wider(step)) for step in wider]
        yield from _section("Wider (predecessors)", _named_lines(named))
    below, nearly_all, left_out = narrower_steps(space, limit)
    if len(below):
        spaces = below.at(np.arange(len(below)))
        named = [(s, f"{wording.difference(space, s)} {wording.along(space, s)}".rstrip()) for s in spaces]
        yield from _section("Narrower (successors)", _named_lines(named), f"{left_out:,} more" if left_out else "")
    if nearly_all:
        yield from _section("Nearly all", (f"  {wording.all_but(*pair)}" for pair in nearly_all[:limit]))
    if top:
        yield from _section("Top resources", _resource_lines(space, wording, top))


def _resource_lines(space: Space, wording: Wording, top: int) -> Iterator[str]:
    for resource, description in wording.identity.descriptions(space, top):
        weight = rounded_text(resource.weight) if space.lattice.counts.is_weighted else ""
        yield "  " + "  ".join(filter(None, [resource.id, weight, description]))
