"""Which spaces the Map shows, and what is written at each."""

from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from ersm.frontend import Diagram, Lattice, Space, Spaces, counted, narrower_steps, wider_steps
from ersm_tui.content.lattice import successors
from ersm_tui.content.operations import OPERATIONS
from ersm_tui.content.rows import Row, Section
from ersm_tui.content.spaces import DEFAULT_ORDER, SpaceRows
from ersm_tui.content.target import brief_text, effect_style
from ersm_tui.lines import Span
from ersm_tui.state.exploration import Exploration

_MOST_SPACES = 70
_MOST_LIVE_ROWS = 100_000  # past this, a database is not asked for every space
_MOST_NAMES = 6


@dataclass(frozen=True)
class MapNode:
    space: Space
    row: Row
    concepts: list[str]  # written above it
    resources: list[str]  # and below
    below: list[int]
    hits: int
    is_result: bool
    rate: Span | None  # of the target


@dataclass(frozen=True)
class MapContent:
    nodes: list[MapNode] = field(default_factory=list)
    here: int = 0
    caption: str = "No rows, so no map."
    is_whole: bool = False
    has_next_page: bool = False


def map_content(rows: SpaceRows, across: int, page: int) -> MapContent:
    """A small lattice whole. Else what is near, `across` spaces to a level, with that page of steps or results."""
    state, here = rows.state, rows.state.space
    if not here.card:
        return MapContent()
    name = state.listed.operation
    results = rows.filtered(OPERATIONS[name].results(state)) if name else None
    assert isinstance(here.lattice, Lattice)
    diagram = None if here.below_min_card else _whole_diagram(here.lattice)
    spaces = [node.space for node in diagram.nodes if node.space] if diagram else []
    if diagram is None or here not in spaces:
        return _nearby(rows, results, across, page)
    labels = [(node.concepts, _resource_names(here, node.resources)) for node in diagram.nodes]
    nodes = _nodes(rows, spaces, labels, [node.below for node in diagram.nodes], results)
    caption = f"All {counted(len(nodes), 'space')}" + (
        f" of {here.lattice.min_card:,} rows or more" if here.lattice.min_card > 1 else ""
    )
    if results is not None:
        shown = sum(node.is_result for node in nodes)
        caption += f" · {name}: {counted(len(results), 'result')}" + (f", {shown} here" if shown < len(results) else "")
    elif here.lattice.min_card <= 1:
        caption += " · each has the names above it, and the rows below it"
    return MapContent(nodes, spaces.index(here), caption, is_whole=True)


@lru_cache(4)
def _whole_diagram(lattice: Lattice) -> Diagram | None:
    if lattice.counts.is_live and lattice.root.card > _MOST_LIVE_ROWS:
        return None
    spaces = lattice.spaces_if_few(_MOST_SPACES)
    return Diagram(spaces, with_bottom=False) if spaces else None


def _resource_names(here: Space, names: list[str]) -> list[str]:
    if len(names) <= _MOST_NAMES:
        return names
    return [names[0], f"+{len(names) - 1:,}"] if here.lattice.counts.has_names else []


def _nearby(rows: SpaceRows, results: Spaces | None, across: int, page: int) -> MapContent:
    """Here, with an operation's results; or with the ways up, the steps down, and where two steps meet."""
    state, here = rows.state, rows.state.space
    section = _steps(rows, (page + 1) * across + 1) if results is None else rows.section(results)
    first, stop = page * across, min((page + 1) * across, section.count)
    shown = [row.space for row in section.make(first, stop) if row.space] if first < stop else []
    if results is None:
        others = [*_ways_up(state, across), *_meetings(here, shown, across - 1)]
        caption = "Wider above, narrower below"
    else:
        others = _links(state, shown)
        part = f"{first + 1:,} to {stop:,} of " if len(shown) < len(results) else ""
        caption = f"{state.listed.operation}: {part}{counted(len(results), 'result')}"
    spaces = list(dict.fromkeys([here, *shown, *others]))
    below = _cover_edges(spaces)
    # Where two steps meet, the edges say it all.
    is_unnamed = [results is None and space not in shown and _lies_in(space, here) for space in spaces]
    names = [state.place.text or rows.name(here), *map(rows.name, spaces[1:])]
    labels = [([] if unnamed else [name], list[str]()) for name, unnamed in zip(names, is_unnamed, strict=True)]
    return MapContent(_nodes(rows, spaces, labels, below, results), 0, caption, has_next_page=stop < section.count)


def _steps(rows: SpaceRows, wanted: int) -> Section:
    """The narrower spaces, as the lattice panel lists them, less those that the target itself makes."""
    state = rows.state
    if state.is_exact:
        return rows.section(rows.filtered(successors(state)))
    is_reordered = state.order != DEFAULT_ORDER or state.listed.condition
    steps = rows.filtered(narrower_steps(state.space, None if is_reordered else 2 * wanted)[0])
    if state.target:
        circular = set(state.target.excluded.tolist())
        steps = steps.where(np.array([rows.row(step).concept not in circular for step in steps.unordered()], bool))
    return rows.section(steps, np.arange(len(steps)))


def _ways_up(state: Exploration, most: int) -> list[Space]:
    if state.is_exact:
        return state.space.predecessors[:most]
    return [step.space for step in wider_steps(state.space, state.place.terms, 2)][:most]


def _meetings(here: Space, steps: list[Space], most: int) -> list[Space]:
    """The largest spaces that two of the steps share. A database is spared the queries."""
    if here.lattice.counts.is_live:
        return []
    met = (here.lattice.select(tuple(sorted({*one.label, *other.label}))) for one, other in combinations(steps, 2))
    found = dict.fromkeys(space for space in met if space.card and space not in steps)
    return sorted(found, key=lambda space: -space.card)[:most]


def _links(state: Exploration, results: list[Space]) -> list[Space]:
    """The operands, and the space above everything, so that the picture hangs together."""
    operands = [] if OPERATIONS[state.listed.operation or ""].is_near else [s for s in state.operands if s.card]
    alike = [space for space in (*results, *operands) if space.lattice.scope_key == state.space.lattice.scope_key]
    return [*operands, state.lattice.join(state.space, *alike)]


def _lies_in(inner: Space, outer: Space) -> bool:
    """Also across scopes, where the outer one is the wider scope."""
    return (
        inner != outer and outer.lattice.scope_key <= inner.lattice.scope_key and set(outer.intent) <= set(inner.intent)
    )


def _cover_edges(spaces: list[Space]) -> list[list[int]]:
    inside = [{at for at, inner in enumerate(spaces) if _lies_in(inner, outer)} for outer in spaces]
    return [sorted(lowers.difference(*(inside[lower] for lower in lowers))) for lowers in inside]


def _nodes(
    rows: SpaceRows,
    spaces: list[Space],
    labels: list[tuple[list[str], list[str]]],
    below: list[list[int]],
    results: Spaces | None,
) -> list[MapNode]:
    state = rows.state
    rates: list[Span | None] = [None] * len(spaces)
    if state.target:
        population = state.target.population(state.space)
        effects = state.target.effects_from(state.space, spaces)
        rates = [(brief_text(population, effect.mean), effect_style(effect)) for effect in effects]
    nodes = []
    for space, (concepts, resources), lowers, rate in zip(spaces, labels, below, rates, strict=True):
        row = rows.row(space, state.wording.view(space))
        row = replace(row, note=f"{counted(space.card, 'row')} · {row.note}")
        is_result = results is not None and space in results
        nodes.append(MapNode(space, row, concepts, resources, lowers, rows.memory.hits_of(space), is_result, rate))
    return nodes
