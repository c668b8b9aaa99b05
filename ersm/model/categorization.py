"""From users' labels to the concepts that a resource has: μ(r, c) > ε (Zhuge and He §2.2)."""

import math
from dataclasses import dataclass

import numpy as np

from ersm.core.arrays import Array, Ragged, narrowed, run_starts
from ersm.core.exact import ROUNDING_ERROR, rational
from ersm.model.context import Votes
from ersm.model.schema import Schema


@dataclass(frozen=True)
class Taggings:
    """One entry for each time that a user gave a resource a concept."""

    users: Array
    resources: Array
    concepts: Array
    user_weights: Array


def categorize(taggings: Taggings, schema: Schema, resources: int, epsilon: float) -> tuple[Ragged, Votes | None]:
    """Each resource's concepts; and the votes for them, unless all come from one user."""
    is_one_user = len(taggings.user_weights) < 2
    if (epsilon == 0 and is_one_user) or not len(taggings.concepts):
        return schema.with_ancestors(Ragged.from_pairs(taggings.resources, taggings.concepts, resources)), None

    user_count = len(taggings.user_weights)
    keys, label_of = np.unique(taggings.resources.astype(np.int64) * user_count + taggings.users, return_inverse=True)
    label_resources, label_users = np.divmod(keys, user_count)
    labels = schema.with_ancestors(Ragged.from_pairs(label_of, taggings.concepts, len(keys)))
    labellers = Ragged(np.searchsorted(label_resources, np.arange(resources + 1)), label_users)

    owners = labels.owners()
    votes = label_resources[owners] * len(schema) + labels.items
    order = np.argsort(votes)
    firsts = run_starts(votes[order])
    voters = Ragged(np.append(firsts, len(votes)), label_users[owners[order]])
    voted_resources, voted_concepts = np.divmod(votes[order[firsts]], len(schema))

    weights = taggings.user_weights
    with np.errstate(over="ignore", invalid="ignore"):
        amounts, totals = voters.mapped(weights).sums(), labellers.mapped(weights).sums()
        mu = amounts / totals[voted_resources]
    holds = (mu > epsilon) | (epsilon == 0)
    unsure = np.flatnonzero(~(np.abs(mu - epsilon) > ROUNDING_ERROR) | np.isinf(totals[voted_resources]))
    if len(unsure) and epsilon > 0:
        whole, threshold = _whole_numbers(weights), rational(epsilon)
        for_concept = voters.take(unsure).mapped(whole).sums()
        in_all = labellers.mapped(whole).sums()[voted_resources[unsure]]
        holds[unsure] = for_concept * threshold.denominator > in_all * threshold.numerator
    held = Ragged(np.searchsorted(voted_resources[holds], np.arange(resources + 1)), narrowed(voted_concepts[holds]))
    return held, None if is_one_user else Votes(held, Ragged(held.starts, amounts[holds]), totals)


def _whole_numbers(weights: Array) -> Array:
    """Python integers in exactly the proportions of the weights."""
    values, codes = np.unique(weights, return_inverse=True)
    fractions = [rational(value) for value in values]
    scale = math.lcm(*(fraction.denominator for fraction in fractions))
    return np.array([int(fraction * scale) for fraction in fractions], object)[codes]
