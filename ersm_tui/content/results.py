"""The results of an operation, as the lattice panel lists them."""

from collections.abc import Iterator, Sequence

from ersm.frontend import Space, counted
from ersm_tui.content.operations import OPERATIONS
from ersm_tui.content.rows import Column, Listing, Row, Section, fixed, heading
from ersm_tui.content.spaces import SpaceRows
from ersm_tui.lines import Line
from ersm_tui.state.exploration import Exploration


def _distances(rows: Sequence[Row]) -> Iterator[Line]:
    for row in rows:
        yield [(f"{row.space.dist:.3f}", "dim")] if row.space and row.space.dist is not None else []


def result_listing(rows: SpaceRows, name: str) -> Listing:
    state, operation = rows.state, OPERATIONS[name]
    every = operation.results(state)
    spaces = rows.filtered(every)
    caption = f"{name}: {operation.meaning}"
    if operation.is_near:
        caption += f" {state.delta:.2f}, by {'weight' if state.weighted else 'card'}"
        if state.delta == 0 and name != "maxsim":
            caption = f"{name}: at δ 0, the {'predecessors' if name == 'expand' else 'successors'}"
    sections, start = [heading(counted(len(spaces), "space")), rows.section(spaces)], 1

    if len(every) and not len(spaces):
        caption += ".\nNone. Loosen the filter"
    elif not len(every) and operation.is_near:
        if nearest := state.lattice.nearest(name, state.space, state.weighted, state.delta):
            caption += f".\nNone. The nearest takes a larger δ, over {nearest.dist:.3f}"
            sections, start = [*sections, heading("Nearest"), fixed(rows.row(nearest))], 2
        else:
            caption += ".\nNone. Try it from another space"
    elif not len(every):
        caption += f".\nNone. {_advice(state, name)}"

    if name == "meet" and not len(every) and len({space.lattice.scope_key for space in state.operands}) == 1:
        sections += _under_min_card(rows)
    if name == "join" and len(spaces):
        sections += _beyond_union(rows, spaces[0])
    if not operation.is_near:
        marked = [rows.row(space, name=state.wording.view(space)) for space in state.operands if space.card]
        sections += [heading("Of"), fixed(*marked)]
    columns = [Column("dist", 5, _distances)] if operation.is_near else []
    largest = rows.largest(spaces, state.space.alone())
    return Listing(sections, caption + ".", start=start, largest=largest, columns=columns, spaces=[spaces])


def _advice(state: Exploration, name: str) -> str:
    if name == "meet":
        return f"They share fewer than {counted(state.lattice.min_card, 'resource')}; try their join"
    return "Neither contains the other; mark their join or meet, and one of them"


def _under_min_card(rows: SpaceRows) -> list[Section]:
    shared = rows.state.lattice.search([term for space in rows.state.operands for term in space.terms])
    is_some = shared.card and all(space.card for space in rows.state.operands)
    return [heading("Under min_card"), fixed(rows.row(shared))] if is_some else []


def _beyond_union(rows: SpaceRows, joined: Space) -> list[Section]:
    """The resources that a join has and none of its operands do."""
    names = joined.lattice.schema.names
    lacks = [rows.state.wording.lowest(set(s.intent).difference(joined.intent)) for s in rows.state.operands if s.card]
    terms = [*joined.terms, *("|".join(f"!{names[concept]}" for concept in concepts) for concepts in lacks)]
    card = rows.state.lattice.search(terms).card if all(lacks) else 0
    go = (lambda state: state.search(terms)) if card else None
    return [fixed(Row("beyond their union", card=card, go=go, depth=1, note="In the join, but in none of the marked"))]
