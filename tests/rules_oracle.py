"""Rules by brute force, in sets and rationals. It shares no code with the product."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import combinations, permutations, product


def subsets(members, most=None):
    sizes = range(len(members) + 1 if most is None else most + 1)
    return (frozenset(subset) for size in sizes for subset in combinations(sorted(members), size))


def described(rules):
    """The product's rules in the form that the functions here give."""
    found = [(r.premise, r.conclusion, r.card, r.exceptions, round(r.confidence, 9), round(r.lift, 9)) for r in rules]
    assert len(found) == len(set(found))
    return set(found)


def every_rule(oracle, min_size, min_confidence, depth=None):
    found, total = set(), len(oracle.root)
    for premise in filter(None, subsets(oracle.concepts, depth)):
        rows = oracle.search(premise)
        for concept in set(oracle.concepts) - premise:
            card, overall = sum(concept in oracle.has[r] for r in rows), len(oracle.search([concept]))
            if card >= min_size and Fraction(card, len(rows)) >= Fraction(str(min_confidence)):
                shares = (round(card / len(rows), 9), round(card / len(rows) * total / overall, 9))
                found.add((tuple(sorted(premise)), (concept,), card, len(rows) - card, *shares))
    return found


def improving_rules(oracle, min_size, min_confidence, depth):
    def confidence(premise, concept):
        return Fraction(len(oracle.search({*premise, concept})), len(oracle.search(premise)))

    def improves(premise, concept):
        choices = product(*([None, *oracle.above([member])] for member in premise))
        general = {frozenset(filter(None, choice)) for choice in choices} - {frozenset(premise)}
        return all(confidence(other, concept) < confidence(premise, concept) for other in general)

    rules = every_rule(oracle, min_size, min_confidence, depth)
    return {rule for rule in rules if rule[1][0] not in oracle.above(rule[0]) and improves(rule[0], rule[1][0])}


def closure(oracle, concepts):
    return frozenset(oracle.concepts).intersection(*(oracle.has[r] for r in oracle.search(concepts)))


def pseudo_intents(oracle):
    found = []
    for subset in subsets(oracle.concepts):
        if closure(oracle, subset) != subset and all(closure(oracle, p) <= subset for p in found if p < subset):
            found.append(subset)
    return found


def follows(implications, concepts):
    """All that the implications derive from the concepts."""
    derived = frozenset(concepts)
    while (more := derived.union(*(then for premise, then in implications if derived.issuperset(premise)))) != derived:
        derived = more
    return derived


def column_rules(table, min_size, min_confidence):
    """By pair of columns: the card, the exceptions and the offending values. A missing cell is None."""
    found = {}
    for one, other in permutations(table, 2):
        pairs = [pair for pair in zip(table[one], table[other], strict=True) if None not in pair]
        groups = defaultdict(Counter)
        for first, second in pairs:
            groups[first][second] += 1
        card = sum(max(group.values()) for group in groups.values())
        guessed = max(Counter(second for _, second in pairs).values(), default=0)
        seconds = [cell for cell in table[other] if cell is not None]
        has_key = len(groups) == len(pairs) or len(set(seconds)) == len(seconds)
        if card >= min_size and card > guessed and not has_key and card >= Fraction(str(min_confidence)) * len(pairs):
            found[one, other] = card, len(pairs) - card, {value: dict(g) for value, g in groups.items() if len(g) > 1}
    return found
