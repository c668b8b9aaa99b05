"""Carries an exploration over to the same rows read by other rules, where a name may no longer mean what it did."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from ersm.frontend import ErsmError, Lattice, Target, quoted
from ersm_tui.state.exploration import Exploration


def carried_over(state: Exploration, lattice: Lattice) -> tuple[Exploration, list[str]]:
    """The state in the new lattice, and what had to be dropped because nothing there selects the same rows."""
    terms = {term: _equivalent(term, state.lattice, lattice) for term in state.place.terms}
    marks = tuple(
        mark for mark in state.marks if all(_equivalent(term, state.lattice, lattice) == term for term in mark.terms)
    )
    kept = replace(state, place=replace(state.place, terms=tuple(filter(None, terms.values()))), marks=marks)
    kept = replace(kept, target=state.target and _equivalent_target(state.target, state.lattice, lattice))
    after = kept.refreshed(lattice)
    lost = [term for term, found in terms.items() if found is None]
    lost += [f"the mark on {mark.text}" for mark in state.marks if mark not in marks]
    if state.target and not kept.target:
        lost.append(f"the target {state.target.name}")
    return after, lost + kept.lost_in(after)


def _equivalent_target(target: Target, old: Lattice, new: Lattice) -> Target | None:
    if isinstance(target.variable, str):  # a column's mean, which `refreshed` finds by its name
        return target
    terms = [_equivalent(term, old, new) for term in old.parser.terms(target.name)]
    return new.target(terms) if all(terms) else None


def _equivalent(term: str, old: Lattice, new: Lattice) -> str | None:
    card = old.search([term]).card
    for spelling in _spellings(term, old):
        with suppress(ErsmError):
            if new.search([spelling]).card == card:
                return spelling
    return None


def _spellings(term: str, old: Lattice) -> Iterator[str]:
    """The term, and then other ways to ask for a column's value: a decade as a range, a member of a list as text."""
    yield term
    concept = old.schema.finder.exact.get(term)
    column, value = (None, "") if concept is None else old.schema.concepts[concept]
    if column is not None:
        if re.fullmatch("[0-9]+0s", value):
            yield f"{quoted(column)}={value[:-1]}..{int(value[:-1]) + 10}"
        yield f"{quoted(column)}~{quoted(value)}"
