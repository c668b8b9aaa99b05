"""The lattice pane: the neighbours of the current space, or the results of an operation."""

import numpy as np

from ersm.frontend import Space, Spaces, counted
from ersm_tui.content.operations import OPERATIONS
from ersm_tui.content.rows import Column, Listing, Row, Section, fixed, heading, plain_listing
from ersm_tui.content.spaces import SpaceRows
from ersm_tui.state.exploration import Exploration

_NEARLY_ALL = 0.95
_LOOKS_UNDER = 4

_DISTANCE = Column("dist", 5, lambda rows: ([(f"{row.space.dist:.3f}", "dim")] if row.space else [] for row in rows))


def lattice_listing(rows: SpaceRows) -> Listing:
    state = rows.state
    if state.listed.operation:
        listing = _results(rows, state.listed.operation)
    else:
        listing = _neighbours(rows) if state.space.card else _ways_out(state)
    if state.listed.condition:
        listing.caption = f"{listing.caption}\nKept where {state.listed.condition}.".strip()
    listing.name = (
        state.place.terms,
        state.listed,
        state.order,
        state.listed.operation and (state.delta, state.weighted),
    )
    return listing


def _filtered(rows: SpaceRows, spaces: Spaces) -> Spaces:
    condition = rows.state.listed.condition
    return rows.state.lattice.filter(spaces, condition, rows.memory.hits) if condition else spaces


def _largest(state: Exploration, *lists: Spaces) -> tuple[int, float | None]:
    weight = max(float(spaces.weights.max(initial=0)) for spaces in lists)
    return max(
        int(spaces.cards.max(initial=0)) for spaces in lists
    ), weight if state.lattice.counts.is_weighted else None


def successors(state: Exploration) -> Spaces:
    """Under `min_card` too, if asked or if there is no other way on."""
    space = state.space
    if len(space.successors) and not state.listed.below_min_card:
        return space.successors
    return state.lattice.shrink(space, 0, min_card=1)


def _neighbours(rows: SpaceRows) -> Listing:
    state, space, min_card = rows.state, rows.state.space, rows.state.lattice.min_card
    every = successors(state)
    above, below = _filtered(rows, space.predecessors), _filtered(rows, every)
    is_plain = not state.listed.condition and state.order == "card"
    # A scope's lattice has no way out of it, so dropping each of its terms is offered as one.
    scope = {clause.text for clause in space.lattice.scope}
    wider = [_without(state, term, f"− {term} (scope)") for term in state.place.terms if term in scope]
    sections = [heading(f"Predecessors {len(above):,}"), rows.section(above), fixed(*wider)]
    sections.append(heading(f"Successors {len(below):,}"))
    sections += _with_hidden_steps(rows, below) if is_plain else [rows.section(below)]

    caption = ""
    if space.below_min_card or every.cards.min(initial=min_card) < min_card:
        caption = f"Going on under min_card {min_card:,}, on demand."
    elif not state.listed.below_min_card and min_card > 1:
        cards = state.lattice.tally(space).cards
        if ((cards > 0) & (cards < min_card)).any():
            note = "List the smaller successors too, found on demand"
            more = Row(
                f"… more under min_card {min_card:,}", "dim", go=lambda s: s.listing(below_min_card=True), note=note
            )
            sections.append(fixed(more))
    if not len(every):
        sections.append(fixed(Row("none: no concept splits these", "dim")))
    start = len(above) + len(wider) + 2 if len(below) or not len(above) else 1
    return Listing(sections, caption, start=start, largest=_largest(state, above, below), spaces=[above, below])


def _with_hidden_steps(rows: SpaceRows, below: Spaces) -> list[Section]:
    """Under a successor that keeps nearly everything, the steps that no other row offers."""
    space, lattice = rows.state.space, rows.state.lattice
    is_large = below.cards > _NEARLY_ALL * space.card
    if not is_large.any():
        return [rows.section(below)]
    cards = lattice.tally(space).cards
    is_offered = np.zeros(len(cards), bool)
    is_offered[below.backend.intents(below.numbers[~is_large]).items] = True
    is_offered[list(space.intent)] = False
    large, sections = below[: min(_LOOKS_UNDER, int(is_large.sum()))], []
    for at, own in enumerate(large):
        sections.append(rows.section(below, at, 1))
        is_hidden = (
            (cards > 0) & (cards <= _NEARLY_ALL * space.card) & ~is_offered & (lattice.tally(own).cards == cards)
        )
        if is_hidden.any() and own.card >= lattice.min_card:
            intents = own.successors.backend.intents(own.successors.numbers)
            is_new = intents.where(is_hidden[intents.items]).lengths() > 0
            is_offered[intents.take(np.flatnonzero(is_new)).items] = True
            sections.append(rows.section(own.successors.where(is_new), under=own))
    return [*sections, rows.section(below, len(large))]


def _without(state: Exploration, term: str, name: str) -> Row:
    rest = [other for other in state.place.terms if other != term]
    return Row(name, card=state.lattice.search(rest).card, go=lambda own: own.search(rest))


def _ways_out(state: Exploration) -> Listing:
    ways = sorted((_without(state, term, f"drop {term}") for term in state.place.terms), key=lambda row: not row.card)
    return plain_listing(ways, "No resource has all of these. Drop a term:")


def _results(rows: SpaceRows, operation: str) -> Listing:
    state = rows.state
    every = OPERATIONS[operation].results(state)
    spaces = _filtered(rows, every)
    caption = f"{operation}: {OPERATIONS[operation].meaning}"
    if OPERATIONS[operation].is_near:
        caption += f" {state.delta:.2f}, by {'weight' if state.weighted else 'card'}"
        if state.delta == 0 and operation != "maxsim":
            caption = f"{operation}: at δ 0, the {'predecessors' if operation == 'expand' else 'successors'}"
    sections = [heading(counted(len(spaces), "space")), rows.section(spaces)]
    if not len(spaces):
        caption += f".\nNone. {'Loosen the filter' if len(every) else _advice(state, operation)}"
    if operation == "meet" and not len(every) and len({space.lattice.scope_key for space in state.operands}) == 1:
        sections += _under_min_card(rows)
    if operation == "join" and len(spaces):
        sections += _brought_in(rows, spaces[0])
    if not OPERATIONS[operation].is_near:
        marked = [rows.row(space, name=state.wording.view(space)) for space in state.operands if space.card]
        sections += [heading("Of"), fixed(*marked)]
    columns = [_DISTANCE] if OPERATIONS[operation].is_near else []
    return Listing(sections, caption + ".", start=1, largest=_largest(state, spaces), columns=columns, spaces=[spaces])


def _advice(state: Exploration, operation: str) -> str:
    if operation == "meet":
        return f"They share fewer than {counted(state.lattice.min_card, 'resource')}; try their join"
    if not OPERATIONS[operation].is_near:
        return "Neither contains the other; mark their join or meet, and one of them"
    nearest = state.space.predecessors if operation == "expand" else state.space.successors
    if not len(nearest) or (operation == "maxsim" and not len(state.space.predecessors)):
        return "Try it from another space"
    return "Try a larger δ" if state.delta < 1 else "Try it from another space"


def _under_min_card(rows: SpaceRows) -> list[Section]:
    shared = rows.state.lattice.search([term for space in rows.state.operands for term in space.terms])
    is_some = shared.card and all(space.card for space in rows.state.operands)
    return [heading("Under min_card"), fixed(rows.row(shared))] if is_some else []


def _brought_in(rows: SpaceRows, joined: Space) -> list[Section]:
    names = joined.lattice.schema.names
    lacks = [rows.state.wording.lowest(set(s.intent).difference(joined.intent)) for s in rows.state.operands if s.card]
    terms = [*joined.terms, *("|".join(f"!{names[concept]}" for concept in own) for own in lacks)]
    card = rows.state.lattice.search(terms).card if all(lacks) else 0
    go = (lambda state: state.search(terms)) if card else None
    return [fixed(Row("beyond their union", card=card, go=go, depth=1, note="In the join, but in none of the marked"))]
