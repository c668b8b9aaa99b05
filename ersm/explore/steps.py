"""The steps from a space that a person would take.

The exact successors of a real table are mostly noise: "has a fare", "is in 2013". These steps see through a concept
that says only that a cell is present, and through one that keeps nearly everything.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ersm.backends.mined import MinedBackend
from ersm.backends.protocols import Tally
from ersm.core.arrays import Array, integers
from ersm.core.cancel import checkpoint
from ersm.explore.naming import NEARLY_ALL
from ersm.explore.space import Owner, Space, Spaces, no_spaces
from ersm.model.scope import Has, any_of

_COMMON = 0.02  # a value that is rarer comes after the ranges
_PREPARED = 400
_PREDECESSORS_TRIED = 4  # for each one that is wanted


class Narrower(NamedTuple):
    spaces: Spaces  # whose arrays are in the order to show
    nearly_all: list[tuple[int, int]]  # each concept that was seen through, and how many resources lack it
    left_out: int  # at most so many further steps


class Wider(NamedTuple):
    space: Space
    dropped: str | None = None  # the term of the search that it lacks, if it is just the search without it


def narrower_steps(space: Space, limit: int | None = None) -> Narrower:
    """The spaces that one more concept gives, whatever `min_card` is: about `limit` of them, or all.

    Common values come first, then ranges and dates, then rare values; each kind by falling card.
    """
    home, schema = space.lattice, space.lattice.schema
    if not space.card:
        return Narrower(no_spaces(home), [], 0)
    tally = home.tally(space)
    is_nearly_all = tally.cards > NEARLY_ALL * tally.card
    is_seen_through = is_nearly_all | home.naming.is_heading
    candidates = np.flatnonzero((tally.cards > 0) & ~is_seen_through)
    parents = schema.parents.take(candidates)
    candidates = candidates[parents.where(~is_seen_through[parents.items]).lengths() == 0]
    concepts = _in_order_shown(home, candidates, tally, limit)
    numbers = _closures(space, concepts, tally) if len(concepts) else []
    almost = home.naming.lowest(np.flatnonzero(is_nearly_all & ~home.naming.is_heading).tolist())
    exceptions = [(concept, tally.card - int(tally.cards[concept])) for concept in almost]
    return Narrower(
        Spaces(home, home.on_demand, integers(dict.fromkeys(numbers))),
        sorted((pair for pair in exceptions if pair[1]), key=lambda pair: pair[1]),
        len(candidates) - len(concepts),
    )


def _in_order_shown(home: Owner, concepts: Array, tally: Tally, limit: int | None) -> Array:
    cards = tally.cards[concepts]
    kinds = np.where(cards >= _COMMON * tally.card, 0, 2)
    common = np.flatnonzero(kinds == 0)
    kinds[common] = [home.naming.is_range(concept) for concept in concepts[common].tolist()]
    order = np.lexsort((-cards, kinds))[:limit].tolist()
    names = home.schema.names
    return concepts[sorted(order, key=lambda at: (kinds[at], -cards[at], names[concepts[at]]))]


def _closures(space: Space, concepts: Array, tally: Tally) -> list[int]:
    """The on-demand number of the space that each concept gives. A tag that implies a commoner one is left out."""
    home, cards = space.lattice, tally.cards
    implied = _mined_implications(space, concepts, tally) or _counted_implications(space, concepts, tally)
    home.on_demand.find(())  # the root must have the first number
    steps, numbers = set(concepts.tolist()), []
    for concept, others in zip(concepts.tolist(), implied, strict=True):
        is_tag = home.schema.concepts[concept].column is None
        if not (is_tag and any(other in steps and cards[other] > cards[concept] for other in others)):
            intent = {*space.intent, concept, *others}
            numbers.append(home.on_demand.number_of(intent, int(cards[concept]), float(tally.weights[concept])))
    return numbers


def _mined_implications(space: Space, concepts: Array, tally: Tally) -> list[list[int]] | None:
    """What each concept implies in the space, if an index holds all of their spaces."""
    if not isinstance(space.backend, MinedBackend) or tally.cards[concepts].min() < space.lattice.min_card:
        return None
    found = [space.backend.find((*space.label, concept)) for concept in concepts.tolist()]
    return None if None in found else space.backend.intents(np.array(found)).tolist()


def _counted_implications(space: Space, concepts: Array, tally: Tally) -> list[list[int]]:
    # A concept implies only those that are at least as common, so the rare ones need not be looked at.
    common = np.flatnonzero((tally.cards >= tally.cards[concepts].min()) & (tally.cards < tally.card))
    among = np.concatenate([concepts, np.setdiff1d(common, concepts, assume_unique=True)])
    return space.lattice.counts.implications(space.label, among, tally, len(concepts)).mapped(among).tolist()


def prepare_steps(lattice: Owner) -> None:
    """Work for an idle moment: has the resources of the commonest concepts gathered, as most steps need them."""
    if not lattice.counts.is_live:
        for concept in np.argsort(-lattice.tally(lattice.root).cards)[:_PREPARED].tolist():
            checkpoint()
            lattice.counts.cards((), [any_of([Has(concept)])])


def wider_steps(space: Space, terms: Sequence[str], limit: int | None = None) -> list[Wider]:
    """The search for `terms` less each term, and up to `limit` of the nearest other predecessors. Largest first.

    A predecessor is taken without its trivial concepts, so that its name selects it.
    """
    home, found = space.lattice, dict[Space, Wider]()
    for term in terms:
        without = home.whole.search([other for other in terms if other != term])
        if without.card > space.card:
            found.setdefault(without, Wider(without, term))
    if space.card:
        above, others = space.predecessors, 0
        nearest_first = np.argsort(above.cards, kind="stable")
        for predecessor in above.at(nearest_first[: limit and limit * _PREDECESSORS_TRIED]):
            if others == limit:
                break
            plain = _without_trivial_concepts(predecessor)
            if plain not in found:
                found[plain], others = Wider(plain), others + 1
    return sorted(found.values(), key=lambda step: -step.space.card)


def _without_trivial_concepts(space: Space) -> Space:
    home = space.lattice
    telling = home.naming.telling(space.intent)
    is_plain = len(home.naming.sufficient(space.intent, space.card)) == len(telling)
    return space if is_plain else home.select(tuple(telling))
