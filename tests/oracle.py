"""The model by brute force, in sets and rationals. It shares no code with the product."""

import random
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product

WEIGHTS = ["0.1", "0.2", "0.3", "0.4", "0.5", "1", "1", "2.5"]


def random_document(seed):
    """A native document with several parents and users. Ids sort in input order."""
    rng = random.Random(seed)
    concepts = [f"c{number}" for number in range(rng.randint(2, 9))]
    schema = {concept: [] for concept in concepts}
    for at, child in enumerate(concepts):
        for parent in rng.sample(concepts[:at], min(at, rng.choice([0, 0, 0, 1, 1, 2]))):
            schema[parent].append(child)
    users = {f"u{number}": rng.choice(WEIGHTS) for number in range(rng.randint(1, 3))}
    density, is_weighted = rng.uniform(0.2, 0.6), rng.random() < 0.7
    resources = {
        f"r{number:02}": {
            "weight": rng.choice(WEIGHTS) if is_weighted else "1",
            "labels": {
                user: [concept for concept in concepts if rng.random() < density] or [rng.choice(concepts)]
                for user in rng.sample(sorted(users), rng.randint(rng.random() > 0.05, len(users)))
            },
        }
        for number in range(rng.randint(1, 14))
    }
    return {"schema": schema, "users": users, "resources": resources}


def random_oracle(seed):
    rng = random.Random(-seed)
    return Oracle(random_document(seed), rng.choice([1, 1, 2, 3]), rng.choice(["0", "0", "0.25", "0.4", "0.5"]))


class Oracle:
    """A space is a frozenset of ids. `has` is the categorized context, ancestors included."""

    def __init__(self, document, min_card, epsilon="0"):
        self.document, self.min_card, self.epsilon = document, min_card, epsilon
        self.children = document["schema"]
        self.concepts = sorted({*self.children, *(child for own in self.children.values() for child in own)})
        self.parents = {c: {p for p, own in self.children.items() if c in own} for c in self.concepts}
        self.weights = {r: Fraction(str(entry["weight"])) for r, entry in document["resources"].items()}
        self.has = {r: self._categorized(entry["labels"]) for r, entry in document["resources"].items()}
        self.root = frozenset(self.has)

    def above(self, concepts):
        return {*concepts, *(ancestor for concept in concepts for ancestor in self.above(self.parents[concept]))}

    def _categorized(self, labels):
        weight = {user: Fraction(str(self.document["users"][user])) for user in labels}
        votes = {c: sum(weight[user] for user in labels if c in self.above(labels[user])) for c in self.concepts}
        return {c for c in self.concepts if votes[c] > Fraction(self.epsilon) * sum(weight.values())}

    def at(self, min_card):
        return Oracle(self.document, min_card, self.epsilon)

    def only(self, ids):
        resources = {r: entry for r, entry in self.document["resources"].items() if r in ids}
        return Oracle(self.document | {"resources": resources}, self.min_card, self.epsilon)

    def search(self, concepts):
        return frozenset(r for r, own in self.has.items() if own.issuperset(concepts))

    @cached_property
    def spaces(self):
        found = {self.root}
        for concept in self.concepts:
            found |= {space & self.search([concept]) for space in found}
        return {space for space in found if len(space) >= self.min_card or space == self.root}

    def intent(self, space):
        return set.intersection(*(self.has[r] for r in space))

    def closed_view(self, space):
        intent = self.intent(space)
        return tuple(sorted(c for c in intent if not intent.intersection(self.children.get(c, ()))))

    def irreducible_views(self, space):
        intent = sorted(self.intent(space))
        subsets = (subset for size in range(len(intent) + 1) for subset in combinations(intent, size))
        labels = (s for s in subsets if not any(a in self.above(self.parents[b]) for a in s for b in s))
        views = {label: self.above(label) for label in labels if self.search(label) == space}
        return {view for view, own in views.items() if not any(other < own for other in views.values())}

    def weight(self, space):
        return sum(self.weights[r] for r in space)

    def top(self, space):
        return sorted((r for r in self.has if r in space), key=lambda r: -self.weights[r])

    def dist(self, a, b, weighted):
        size = self.weight if weighted else len
        return 1 - Fraction(size(a & b)) / size(a | b)

    def _near(self, space, delta, weighted):
        return {other for other in self.spaces if self.dist(space, other, weighted) < Fraction(str(delta))}

    def expand(self, space, delta, weighted=False):
        if delta == 0:
            return minimal({other for other in self.spaces if other > space})
        return maximal({other for other in self._near(space, delta, weighted) if other > space})

    def shrink(self, space, delta, weighted=False):
        if delta == 0:
            return maximal({other for other in self.spaces if other < space})
        return minimal({other for other in self._near(space, delta, weighted) if other < space})

    def maxsim(self, space, delta, weighted=False):
        apart = (other for other in self._near(space, delta, weighted) if not (other <= space or other >= space))
        return maximal({other for other in apart if len(other & space) >= self.min_card})

    def join(self, *spaces):
        return min((other for other in self.spaces if all(other >= space for space in spaces)), key=len)

    def meet(self, *spaces):
        common = frozenset.intersection(*spaces)
        return common if common in self.spaces else None

    def interval(self, a, b):
        return {other for other in self.spaces if a <= other <= b or b <= other <= a}

    def grid(self, space, by):
        cells = {}
        for r in space:
            places = [self.has[r].intersection(self.children.get(axis) or [axis]) or [None] for axis in by]
            for at in product(*places):
                cells.setdefault(at, set()).add(r)
        return cells


def maximal(spaces):
    return {space for space in spaces if not any(space < other for other in spaces)}


def minimal(spaces):
    return {space for space in spaces if not any(space > other for other in spaces)}
