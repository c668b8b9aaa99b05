"""The one test body that every back end must pass: `compare(lattice, oracle, seed)`."""

import random

import numpy as np
import pytest


def compare(lattice, oracle, seed, samples=6):
    """`samples` bounds the spaces tried, for back ends where each costs queries."""
    rng = random.Random(seed)
    assert lattice.min_card == oracle.min_card
    same_spaces(lattice.spaces(), oracle.spaces, oracle)
    for space in some(oracle.spaces, samples, rng):
        compare_around(lattice, oracle, space, rng)

    for _ in range(samples):
        concepts = rng.sample(oracle.concepts, rng.randint(1, min(3, len(oracle.concepts))))
        space, found = oracle.search(concepts), lattice.search(concepts)
        assert found.card == len(space)
        assert found.below_min_card == (space not in oracle.spaces)
        if not space:
            assert [*found.predecessors, *found.successors, *found.irreducible_views, *found.top(3)] == []
        elif found.below_min_card:
            compare_space(found, oracle.at(1), space)
            same_spaces(lattice.maxsim(found, 0.9), oracle.at(1).maxsim(space, 0.9), oracle)

    compare_implications(lattice, oracle, rng)
    a, (b, c) = rng.choice(oracle.concepts), rng.sample(oracle.concepts, 2)
    in_scope = (oracle.root - oracle.search([a])) & (oracle.search([b]) | oracle.search([c]))
    found = lattice.search(f"!{a}, {b}|{c}")
    assert found.card == len(in_scope)
    if in_scope:
        compare_space(found, oracle.only(in_scope), in_scope)


def compare_implications(lattice, oracle, rng):
    """What only some of the concepts imply, as a short list of steps asks."""
    names, tally = lattice.schema.names, lattice.tally(lattice.root)
    candidates = np.flatnonzero(tally.cards).tolist()
    rng.shuffle(candidates)
    sources = candidates[: 1 + len(candidates) // 3]
    found = lattice.counts.implications((), np.array(candidates), tally, len(sources)).tolist()
    expected = [oracle.intent(oracle.search([names[source]])) - {names[source]} for source in sources]
    assert [{names[candidates[at]] for at in row} for row in found] == expected


def some(spaces, count, rng):
    return rng.sample(sorted(spaces, key=sorted), min(count, len(spaces)))


def same_spaces(found, expected, oracle):
    ordered = sorted(expected, key=lambda space: (-len(space), oracle.closed_view(space)))
    assert [(s.card, tuple(s.closed_view)) for s in found] == [(len(s), oracle.closed_view(s)) for s in ordered]
    assert [s.weight for s in found] == pytest.approx([float(oracle.weight(s)) for s in ordered], rel=1e-9)
    return ordered


def compare_space(found, oracle, space):
    same_spaces([found], [space], oracle)
    assert sorted(found.irreducible_views) == sorted(oracle.irreducible_views(space))
    assert [resource.id for resource in found.top(5)] == oracle.top(space)[:5]
    same_spaces(found.predecessors, oracle.expand(space, 0), oracle)
    same_spaces(found.successors, oracle.shrink(space, 0), oracle)


def compare_around(lattice, oracle, space, rng):
    found = lattice.search(oracle.closed_view(space))
    compare_space(found, oracle, space)
    other, third = (some(oracle.spaces, 1, rng)[0] for _ in range(2))
    found_other, found_third = (lattice.search(oracle.closed_view(own)) for own in (other, third))

    for weighted in (False, True):
        boundary = round(float(oracle.dist(space, other, weighted)), 12)
        for delta in (boundary, rng.choice([0.2, 0.25, 0.5, 0.6, 0.75, 1])):
            for name in ("expand", "shrink", "maxsim"):
                results = getattr(lattice, name)(found, delta, weighted=weighted)
                ordered = same_spaces(results, getattr(oracle, name)(space, delta, weighted), oracle)
                dists = [float(oracle.dist(space, own, weighted)) for own in ordered]
                assert [own.dist for own in results] == pytest.approx(dists, abs=1e-9)

    same_spaces([lattice.join(found, found_other, found_third)], [oracle.join(space, other, third)], oracle)
    met, expected = lattice.meet(found, found_other), oracle.meet(space, other)
    same_spaces([met] if met else [], [expected] if expected else [], oracle)
    assert (found <= found_other) == (space <= other)
    same_spaces(lattice.interval(found, found_other), oracle.interval(space, other), oracle)

    above, concept = lattice.interval(lattice.root, found), rng.choice(oracle.concepts)
    limit = oracle.weight(other)
    kept = {
        own
        for own in oracle.interval(space, oracle.root)
        if (oracle.weight(own) <= limit or concept in oracle.intent(own)) and len(own) != 3
    }
    condition = f"(weight <= {float(limit)} or has {concept}) and not card = 3"
    same_spaces(lattice.filter(above, condition), kept, oracle)

    by = [rng.choice(oracle.concepts) for _ in range(rng.randint(1, 3))]
    cells, expected = lattice.grid(found, by).cells, oracle.grid(space, by)
    assert {cell.at: cell.card for cell in cells} == {at: len(own) for at, own in expected.items()}
    assert [cell.weight for cell in cells] == pytest.approx([float(oracle.weight(expected[c.at])) for c in cells])
