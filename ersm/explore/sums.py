"""A variable summed over every space of a list at once."""

import numpy as np

from ersm.backends.bitmaps import Bitmaps
from ersm.core.arrays import Array, Ragged, distinct
from ersm.core.cancel import checkpoint
from ersm.explore.space import Space, Spaces
from ersm.model.context import Context
from ersm.model.mined import Mined
from ersm.model.variable import Variable, where_known

_TALLY_COST = 20  # of a resource in a tally, against its cost in a plain sum
_PAIR_COST = 10  # of each pair, in mining the lattice again
_CALL_COST = 5_000  # of summing one more space, in resources


def sums_of(spaces: Spaces, variable: Variable, mined: Mined | None = None) -> tuple[Array, Array]:
    """For each space, in the order of the arrays: how many of its resources have a number, and their sum.

    `mined` is the lattice that the spaces are numbered in, if they are mined.
    """
    known, sums = np.zeros(len(spaces), np.int64), np.zeros(len(spaces))
    if not len(spaces):
        return known, sums
    cost = spaces.cards.sum() + _CALL_COST * len(spaces)
    if mined and len(spaces) > len(spaces.lattice.schema) and cost > _PAIR_COST * len(mined.pair_spaces):
        return _by_mining(spaces, variable, mined)
    lattice, intents = spaces.lattice, spaces.backend.intents(spaces.numbers)
    shared = np.flatnonzero(np.bincount(intents.items) == len(spaces))
    join = lattice.select(lattice.schema.label_of(np.setdiff1d(shared, lattice.root.intent).tolist()))
    added = intents.where(~np.isin(intents.items, shared))

    # Successors are each their join and one more concept, so one tally holds all of their sums.
    is_left = np.ones(len(spaces), bool)
    if lattice.counts.is_live or cost > _TALLY_COST * join.card:
        owners = added.owners()
        is_enough = lattice.tally(join).cards[added.items] == spaces.cards[owners]
        if is_enough.any():
            tally, owners, concepts = lattice.variable_tally(join, variable), owners[is_enough], added.items[is_enough]
            known[owners], sums[owners], is_left[owners] = tally.cards[concepts], tally.weights[concepts], False

    if len(left := np.flatnonzero(is_left)):
        add_up = _from_merged_rows if lattice.counts.is_live else _one_by_one
        known[left], sums[left] = add_up(join, lattice.schema.lowest(added.take(left)), variable)
    return known, sums


def _by_mining(spaces: Spaces, variable: Variable, mined: Mined) -> tuple[Array, Array]:
    from ersm.mining.sums import sums_by_space

    context = spaces.lattice.counts.context_of(())
    known, sums = sums_by_space(context, mined, Bitmaps(context).numbers(variable, slice(None)))
    return known[spaces.numbers], sums[spaces.numbers]


def _one_by_one(join: Space, labels: Ragged, variable: Variable) -> Array:
    """A row of counts and a row of sums, for the parts of `join` that have each label."""
    totals = []
    for label in labels.tolist():
        checkpoint()
        totals.append(join.lattice.counts.totals((*join.label, *label), [variable])[0][:2])
    return np.array(totals).T


def _from_merged_rows(join: Space, labels: Ragged, variable: Variable) -> Array:
    """The same, from one grouped query."""
    rows = join.lattice.counts.merged_rows(join.label, distinct(labels.items), [where_known(variable), variable])
    merged, amounts = (
        Bitmaps(Context(join.lattice.schema, rows.blocks, np.arange(len(rows.cards)))),
        np.array(rows.sums),
    )
    return np.array([amounts[:, merged.members(tuple(label))].sum(axis=1) for label in labels.tolist()]).T


def means_of(known: Array, sums: Array) -> Array:
    """NaN where no resource has a number."""
    return np.asarray(np.divide(sums, known, out=np.full(len(sums), np.nan), where=known > 0))
