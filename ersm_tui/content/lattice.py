"""What the lattice panel lists: the steps from the current space, or its exact neighbours."""

from dataclasses import replace
from functools import partial

import numpy as np

from ersm.frontend import Space, Spaces, Wider, counted, narrower_steps, wider_steps
from ersm_tui.content.results import result_listing
from ersm_tui.content.rows import Listing, Row, fixed, heading, plain_listing
from ersm_tui.content.spaces import DEFAULT_ORDER, SpaceRows
from ersm_tui.state.exploration import Exploration

# Until the user asks for the rest:
_FIRST_STEPS = 60
_FIRST_PREDECESSORS = 2
_FIRST_EXCEPTIONS = 2


def lattice_listing(rows: SpaceRows) -> Listing:
    state = rows.state
    if state.listed.operation:
        listing = result_listing(rows, state.listed.operation)
    elif not state.space.card:
        listing = _ways_out(state)
    else:
        listing = _neighbours(rows) if state.is_exact else _steps(rows)
    if state.listed.condition:
        listing.caption = f"{listing.caption}\nKept where {state.listed.condition}.".strip()
    settings = state.listed.operation, state.listed.condition, state.order, state.is_exact
    listing.name = state.place.terms, settings, state.listed.operation and (state.delta, state.weighted)
    return listing


def _steps(rows: SpaceRows) -> Listing:
    state, space = rows.state, rows.state.space
    is_whole = state.listed.is_whole or bool(state.listed.condition) or state.order != DEFAULT_ORDER
    wider = wider_steps(space, state.place.terms, None if state.listed.is_whole else _FIRST_PREDECESSORS)
    wider = [step for step in wider if len(rows.filtered(step.space.alone()))]
    every, nearly_all, left_out = narrower_steps(space, None if is_whole else _FIRST_STEPS)
    below = rows.filtered(every)

    # The first few concepts that nearly all have stand apart, above the cursor. Any more go to the end.
    exceptions = [_exception_row(state, *pair) for pair in nearly_all if not state.listed.condition]
    sections = [heading("Wider", "(predecessors)"), fixed(*(_wider_row(rows, step) for step in wider))] if wider else []
    sections += [heading("Narrower", "(successors)"), fixed(*exceptions[:_FIRST_EXCEPTIONS])]
    start = sum(section.count for section in sections) if len(below) or not wider else len(wider)
    sections.append(rows.section(below, np.arange(len(below)), partial(_step_row, rows)))
    if not len(every) and not exceptions:
        sections.append(fixed(Row("none: no value splits these", "dim")))
    sections.append(fixed(*exceptions[_FIRST_EXCEPTIONS:]))
    if left_out:
        more = Row(f"… {left_out:,} more", "dim", go=lambda s: s.listing(is_whole=True), note="List every step")
        sections.append(fixed(more))
    listed = [*(step.space.alone() for step in wider), below]
    return Listing(sections, start=start, largest=rows.largest(space.alone()), spaces=listed)


def _wider_row(rows: SpaceRows, step: Wider) -> Row:
    row = rows.row(step.space, rows.state.wording.wider(step))
    if step.dropped is None:
        return row
    rest = [term for term in rows.state.place.terms if term != step.dropped]
    return replace(row, go=lambda state: state.search(rest))


def _step_row(rows: SpaceRows, space: Space) -> Row:
    """Enter adds the one concept that the row is named by."""
    row = rows.row(space)
    if row.concept is None:
        return row
    name = rows.state.lattice.schema.names[row.concept]
    return replace(row, go=lambda state: state.narrow([name]))


def _exception_row(state: Exploration, concept: int, lacking: int) -> Row:
    name = state.lattice.schema.names[concept]
    note = f"Nearly all have {name}. Enter goes to the {counted(lacking, 'row')} without it"
    text = state.wording.all_but(concept, lacking)
    row = Row(text, "caption", go=lambda here: here.narrow([f"!{name}"]), concept=concept, note=note)
    if state.target is None:
        return row
    # Its figures are of the few that lack the concept, so its name must be too.
    return replace(row, text=f"+ not {state.wording.concept(concept)}", card=lacking, lacks=concept)


def successors(state: Exploration) -> Spaces:
    """The exact ones. They go under `min_card` too, if that is asked for or there is no other way on."""
    space = state.space
    if len(space.successors) and not state.listed.below_min_card:
        return space.successors
    return state.lattice.shrink(space, 0, min_card=1)


def _neighbours(rows: SpaceRows) -> Listing:
    state, space, min_card = rows.state, rows.state.space, rows.state.lattice.min_card
    every = successors(state)
    above, below = rows.filtered(space.predecessors), rows.filtered(every)
    # A scope's lattice has no way out of it, so dropping each of its terms is offered as one.
    scope = {clause.text for clause in space.lattice.scope}
    wider = [_without(state, term, f"− {term} (scope)") for term in state.place.terms if term in scope]
    sections = [heading(f"Predecessors {len(above):,}"), rows.section(above), fixed(*wider)]
    sections += [heading(f"Successors {len(below):,}"), rows.section(below)]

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
    return Listing(sections, caption, start=start, largest=rows.largest(above, below), spaces=[above, below])


def _without(state: Exploration, term: str, name: str) -> Row:
    rest = [other for other in state.place.terms if other != term]
    return Row(name, card=state.lattice.search(rest).card, go=lambda here: here.search(rest))


def _ways_out(state: Exploration) -> Listing:
    ways = sorted((_without(state, term, f"drop {term}") for term in state.place.terms), key=lambda row: not row.card)
    return plain_listing(ways, "No row has all of these. Drop a term:")
