"""Results as lines for a person to read."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ersm.frontend import Effect, Space, Target, Wording, counted, narrower_steps, rounded_text, visible, wider_steps

_STEPS_WEIGHED = 1000  # with a target, so many of the largest steps are ordered by it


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


def _effect_cells(target: Target, effect: Effect) -> dict[str, str]:
    """The rate or mean, and its difference, which is in parentheses where it could be chance."""
    difference = target.overall.text(effect.difference, signed=True) if effect.difference else ""
    return {
        target.noun: target.overall.text(effect.mean),
        "difference": f"({difference})" if effect.could_be_chance and difference else difference,
    }


def _named_lines(
    named: Iterable[tuple[Space, str]], title: str = "", with_dist: bool = False, more: Sequence[dict[str, str]] = ()
) -> Iterator[str]:
    """`more` has further cells for each space, by heading."""
    for at, (space, name) in enumerate(named):
        sizes = _sizes(space, with_dist) | (more[at] if more else {})
        if at == 0:
            yield ("".join(f"{size:>11} " for size in sizes) + f" {title}").rstrip()
        yield "".join(f"{size:>{max(11, len(title))}} " for title, size in sizes.items()) + f" {name}"


def _step_lines(here: Space, named: list[tuple[Space, str]], target: Target | None) -> Iterator[str]:
    if target is None:
        return _named_lines(named)
    effects = target.effects_from(here, [space for space, _ in named])
    return _named_lines(named, more=[_effect_cells(target, effect) for effect in effects])


def _target_line(space: Space, target: Target) -> str:
    overall = target.overall
    if space == space.lattice.whole.root:
        return f"{target.name}: {overall.text(overall.mean)}"
    effect = overall.of(space)
    chance = ", which could be chance" if effect.could_be_chance and effect.card else ""
    return f"{target.name}: {overall.text(effect.mean)} here, {overall.text(overall.mean)} overall{chance}"


def space_lines(spaces: Iterable[Space], wording: Wording) -> Iterator[str]:
    return _named_lines(((space, wording.view(space)) for space in spaces), "view", with_dist=True)


def _section(title: str, lines: Iterable[str], left_out: str = "") -> Iterator[str]:
    yield from ("", title, *lines)
    if left_out:
        yield f"  … {left_out}; --limit shows more"


def search_lines(
    space: Space, terms: Sequence[str], wording: Wording, top: int, limit: int, target: Target | None = None
) -> Iterator[str]:
    """The space that `terms` found, with `top` resources and at most `limit` lines in each other section."""
    lattice = space.lattice.whole
    weights = f", weight {rounded_text(space.weight)}, mean {rounded_text(space.mean_weight)}"
    yield f"{space.card:,} of {counted(lattice.root.card, 'resource')}" + (
        weights if lattice.counts.is_weighted else ""
    )
    if not space.card:
        return
    if target:
        yield _target_line(space, target)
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
        yield from _section("Wider (predecessors)", _step_lines(space, named, target))
    below, nearly_all, left_out = narrower_steps(space, max(limit, _STEPS_WEIGHED) if target else limit)
    if len(below):
        spaces = below.at(target.order_of(space, below) if target else np.arange(len(below)))[:limit]
        left_out += len(below) - len(spaces)
        named = [(s, f"{wording.difference(space, s)} {wording.along(space, s)}".rstrip()) for s in spaces]
        yield from _section(
            "Narrower (successors)", _step_lines(space, named, target), f"{left_out:,} more" if left_out else ""
        )
    if nearly_all:
        yield from _section("Nearly all", (f"  {wording.all_but(*pair)}" for pair in nearly_all[:limit]))
    if top:
        yield from _section("Top resources", _resource_lines(space, wording, top))


def _resource_lines(space: Space, wording: Wording, top: int) -> Iterator[str]:
    for resource, description in wording.identity.descriptions(space, top):
        weight = rounded_text(resource.weight) if space.lattice.counts.is_weighted else ""
        yield "  " + "  ".join(filter(None, [resource.id, weight, description]))
