"""`compare`: what tells two sets of resources apart."""

import math

import numpy as np

from ersm.backends.protocols import Counts
from ersm.core.arrays import Array
from ersm.core.errors import ErsmError
from ersm.core.text import tidy
from ersm.explore.columns import ColumnConcepts
from ersm.explore.space import Space
from ersm.findings.comparison import Comparison, ConceptDifference, MeasureDifference, Side, defining_concepts
from ersm.model.scope import Has, Scope, any_of, not_all_of
from ersm.model.variable import SquaredDeviation, can_be_squared
from ersm.stats.hypergeometric import log_fisher
from ersm.stats.inference import Sample, benjamini_hochberg, welch


def compare(a: Space, b: Space | None, columns: ColumnConcepts) -> Comparison:
    """Compares A with B, or with all other resources. Those in both are left out of both."""
    whole, spaces = a.lattice.whole, (a,) if b is None else (a, b)
    for name, space in zip("AB", spaces, strict=False):
        if not space.card:
            raise ErsmError(f"{name} has no resources, so there is nothing to compare")
    in_a, in_b = _scope_of(a), () if b is None else _scope_of(b)
    shared = a if b is None else whole.search([*a.terms, *b.terms])
    tallies = [space.lattice.tally(space) for space in (a, b or whole.root, shared)]
    both = 0 if b is None else shared.card
    card_a, card_b = a.card - both, tallies[1].card - shared.card
    if not card_a or not card_b:
        if b is None:
            raise ErsmError("A holds every resource, so there are no others to compare it with")
        inner, outer = "AB" if not card_a else "BA"
        raise ErsmError(
            f"all of {inner} lies in {outer}, and shared resources are left out; compare {inner} with the rest"
        )

    cards_a = tallies[0].cards if b is None else tallies[0].cards - tallies[2].cards
    only_a = whole.counts.within((*in_a, not_all_of(in_b)) if both else in_a)
    only_b = whole.counts.within((*in_b, not_all_of(in_a)) if shared.card else in_b)
    return Comparison(
        Side(_name(a), card_a),
        Side("all others" if b is None else _name(b), card_b),
        both,
        _concept_differences(a, cards_a, tallies[1].cards - tallies[2].cards, card_a, card_b),
        _measure_differences(only_a, only_b, columns),
        spaces,
        columns,
    )


def _name(space: Space) -> str:
    names = [space.lattice.schema.names[concept] for concept in defining_concepts(space)]
    return ", ".join([*names, *(clause.text for clause in space.lattice.scope)]) or "all"


def _scope_of(space: Space) -> Scope:
    return (*space.lattice.scope, *(any_of([Has(concept)]) for concept in space.label))


def _concept_differences(space: Space, in_a: Array, in_b: Array, card_a: int, card_b: int) -> list[ConceptDifference]:
    schema, totals = space.lattice.schema, in_a + in_b
    concepts = np.flatnonzero((totals > 0) & (totals < card_a + card_b) & ~schema.is_bare)
    # Many concepts have the same two counts, and so the same p.
    tables, table_of = np.unique(totals[concepts] * (card_a + 1) + in_a[concepts], return_inverse=True)
    marked, hits = np.divmod(tables, card_a + 1)
    log_p = log_fisher(hits, card_a, marked, card_a + card_b)[table_of]
    is_more_in_b = in_a[concepts] * card_b < in_b[concepts] * card_a
    order = np.lexsort((-schema.depths[concepts], is_more_in_b, np.round(log_p, 7)))  # of equals, the most specific
    concepts, p = concepts[order], np.maximum.accumulate(np.exp(log_p[order]))
    rows = zip(
        concepts.tolist(),
        in_a[concepts].tolist(),
        in_b[concepts].tolist(),
        p.tolist(),
        benjamini_hochberg(p).tolist(),
        strict=True,
    )
    return [
        ConceptDifference(schema.names[concept], a, b, a * card_b / (b * card_a) if b else None, p, q)
        for concept, a, b, p, q in rows
    ]


def _samples(counts: Counts, names: list[str]) -> list[Sample]:
    totals = counts.totals((), names)
    means = [total.least if total.least == total.greatest else total.sum / (total.known or 1) for total in totals]
    spread = {
        name: SquaredDeviation(name, mean)
        for name, mean, total in zip(names, means, totals, strict=True)
        if can_be_squared(total.least, total.greatest)
    }
    squares = {name: total.sum for name, total in zip(spread, counts.totals((), list(spread.values())), strict=True)}
    samples = zip(names, totals, means, strict=True)
    return [Sample(total.known, mean, squares.get(name, math.nan)) for name, total, mean in samples]


def _measure_differences(only_a: Counts, only_b: Counts, columns: ColumnConcepts) -> list[MeasureDifference]:
    names = [name for name, order in only_a.columns.items() if order == "number" and name not in columns.marks]
    keyed = []
    for name, a, b in zip(names, _samples(only_a, names), _samples(only_b, names), strict=True):
        t, p = welch(a, b) or (0.0, None)
        means = (tidy(sample.mean) if sample.size else None for sample in (a, b))
        keyed.append(((2 if p is None else p, -t), MeasureDifference(name, next(means), next(means), p)))
    return [measure for _, measure in sorted(keyed, key=lambda pair: pair[0])]
