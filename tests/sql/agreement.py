"""That two lattices of one table give the same answers."""

import pytest


def described(spaces):
    return [(space.card, pytest.approx(space.weight), space.closed_view) for space in spaces]


def same_concepts(found, expected):
    assert found.schema.names == expected.schema.names
    assert found.schema.parents.tolist() == expected.schema.parents.tolist()
    assert dict(found.counts.columns) == dict(expected.counts.columns)


def same_counts(found, expected, text):
    ours, theirs = found.search(text), expected.search(text)
    assert (ours.card, ours.closed_view) == (theirs.card, theirs.closed_view), text
    assert found.tally(ours).cards.tolist() == expected.tally(theirs).cards.tolist(), text
    assert found.tally(ours).weights == pytest.approx(expected.tally(theirs).weights), text
    return ours, theirs


def same_step(found, expected, text):
    ours, theirs = same_counts(found, expected, text)
    for neighbours in ("predecessors", "successors"):
        listed = [(space.card, space.weight, space.closed_view) for space in getattr(ours, neighbours)]
        assert listed == described(getattr(theirs, neighbours)), text
    return ours, theirs


def same_grid(found, expected, text, by, measure=None):
    ours, theirs = (lattice.grid(lattice.search(text), by, measure) for lattice in (found, expected))
    assert [(cell.at, cell.card) for cell in ours] == [(cell.at, cell.card) for cell in theirs]
    for amount in ("weight", "sum", "mean"):
        assert [getattr(cell, amount) for cell in ours] == pytest.approx([getattr(cell, amount) for cell in theirs])


def ids(space, **keywords):
    return [resource.id for resource in space.resources(**keywords)]
