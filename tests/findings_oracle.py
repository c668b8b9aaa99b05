"""`rank` and `compare` by brute force, in sets and rationals. It shares no code with the product."""

import math
import random
from fractions import Fraction
from itertools import combinations

import pyarrow as pa
import pytest
from scipy import stats

SIZES = {"size": {"kind": "ranges", "limits": [[0, 40, 100], [0, 10, 25, 40, 70, 100]]}}
RANGES = [(0, 40), (40, 100), (0, 10), (10, 25), (25, 40), (40, 70), (70, 100)]
RULES = SIZES | {
    "level": {"kind": "values"},
    "step": {"kind": "values"},
    "tags": {"kind": "list", "separator": ";", "path": "/"},
    "amount": {"kind": "shown"},
}


def random_rows(seed):
    """Text, small numbers, ranges and tags, with missing cells, in which some mixes raise `won` and `amount`."""
    rng = random.Random(seed)
    rows = []
    for _ in range(rng.randint(60, 220)):
        row = {
            "colour": rng.choice(["red", "red", "green", "blue", None]),
            "shape": rng.choice(["round", "square"]),
            "level": rng.choice([1, 2, 3, 4, 5, None]),
            "step": rng.choice([-1.5, 0.0, 2.0]),
            "size": None if rng.random() < 0.1 else rng.randrange(100),
            "tags": ";".join(rng.sample(["fur/long", "fur/short", "wings", "tail", "horns"], rng.randint(1, 3))),
        }
        row["twin"] = row["shape"].upper()[::-1].lower()
        push = (row["level"] in (2, 3)) * (1 + (row["shape"] == "round")) + 2 * ("wings" in row["tags"])
        push += (row["colour"] == "red" and (row["size"] or 0) >= 25 and row["step"] >= 0) * 3
        row["won"] = None if rng.random() < 0.05 else "Yes" if rng.random() < 0.03 + push * 0.2 else "No"
        row["amount"] = None if rng.random() < 0.05 else round(push + rng.lognormvariate(0, 0.6), 1)
        rows.append(row)
    return rows


def table_of(rows):
    return pa.Table.from_pylist(rows)


def term_sets(rows):
    """Each term's name, its column, and the rows that it selects."""
    terms = {}

    def add(name, column, holds):
        terms[name] = (
            column,
            frozenset(at for at, row in enumerate(rows) if row[column] is not None and holds(row[column])),
        )

    for column in ("colour", "shape", "twin", "won", "level", "step"):
        for value in {row[column] for row in rows} - {None}:
            add(f"{column}={value:g}" if column in ("level", "step") else f"{column}={value}", column, value.__eq__)
    for low, high in RANGES:
        add(f"size={low}..{high}", "size", lambda cell, low=low, high=high: low <= cell < high)
    for tag in ("fur", "fur/long", "fur/short", "wings", "tail", "horns"):
        add(f"tags={tag}", "tags", lambda cell, tag=tag: any(member.startswith(tag) for member in cell.split(";")))
    concepts = dict(terms)
    limits = {"size": [10, 25, 40, 70]} | {c: sorted({row[c] for row in rows} - {None})[1:] for c in ("level", "step")}
    for column, values in limits.items():
        for value in values:
            add(f"{column}>={value:g}", column, lambda cell, value=value: cell >= value)
            add(f"{column}<{value:g}", column, lambda cell, value=value: cell < value)
    return concepts, terms


def ranked(terms, numbers, low=False, depth=3, top=20, min_size=10, plain=False):
    """`terms` has each name's rows, and `numbers` the target by row of the population. Gives (view, rows, z)."""
    count, mean = len(numbers), sum(numbers.values()) / len(numbers)
    variance = sum((number - mean) ** 2 for number in numbers.values()) / count
    scores, candidates = {}, []
    for size in range(1, depth + 1):
        for view in combinations(sorted(terms), size):
            rows = frozenset.intersection(*(terms[name] for name in view), frozenset(numbers))
            if len(rows) >= min_size:
                if rows not in scores:
                    excess = (sum(numbers[row] for row in rows) - len(rows) * mean) * (-1 if low else 1)
                    scores[rows] = excess * abs(excess) / len(rows) / variance  # z · |z|, which is rational
                candidates.append((view, rows, scores[rows]))
    score_of = {view: score for view, _, score in candidates}
    place = {score: at for at, score in enumerate(sorted(set(scores.values()), reverse=True))}
    place_of = {rows: place[score] for rows, score in scores.items()}
    kept = []
    for view, rows, score in sorted(candidates, key=lambda each: (place_of[each[1]], len(each[0]), each[0])):
        if len(kept) == top or (not plain and score < 9):
            break
        subsets = [subset for size in range(1, len(view)) for subset in combinations(view, size)]
        if plain:
            is_kept = all(rows != other for _, other, _ in kept)
        else:
            is_kept = all(score >= Fraction(121, 100) * score_of[subset] for subset in subsets) and all(
                2 * len(rows & other) <= len(rows | other) for _, other, _ in kept
            )
        if is_kept:
            kept.append((view, rows, math.copysign(math.sqrt(abs(score)), score)))
    return kept


TARGETS = {
    "won": (lambda row: row["won"] and Fraction(row["won"] == "Yes"), "won"),
    "mean(amount)": (lambda row: None if row["amount"] is None else Fraction(str(row["amount"])), "amount"),
    "size>=33": (lambda row: None if row["size"] is None else Fraction(row["size"] >= 33), "size"),
    "tags=fur/long": (lambda row: Fraction("fur/long" in row["tags"]), None),
}
SPACES = {
    "": lambda row: True,
    "shape=round": lambda row: row["shape"] == "round",
    "!colour=blue": lambda row: row["colour"] != "blue",
}


def check_rank(lattice, rows, seed, trials=4):
    rng = random.Random(seed)
    _, terms = term_sets(rows)
    for trial in range(trials):
        target, space = rng.choice([*TARGETS, "won", "mean(amount)"]), rng.choice(["", *SPACES])
        depth = rng.choice([1, 2, 3, 3, 3, 4])
        ignore = rng.sample(["colour", "twin", "step", "tags", "size"], 3 if depth == 4 else rng.randint(0, 1))
        options = {"low": rng.random() < 0.3, "depth": depth, "plain": trial % 2 == 0}
        options |= {"top": rng.choice([1, 3, 20, 60]), "min_size": rng.choice([1, 4, 10])}
        number_of, named = TARGETS[target]
        numbers = {
            at: number_of(row) for at, row in enumerate(rows) if SPACES[space](row) and number_of(row) is not None
        }
        left_out = {"tags=fur", "tags=fur/long"} if named is None else set()
        usable = {name: held for name, (column, held) in terms.items() if column not in (named, *ignore)}
        expected = ranked({name: held for name, held in usable.items() if name not in left_out}, numbers, **options)

        found = lattice.rank(lattice.search(space), target, ignore=ignore, **options)
        case = (space, target, ignore, options)
        assert [(tuple(sorted(f.view)), f.card) for f in found] == [(view, len(held)) for view, held, _ in expected], (
            case
        )
        assert [f.z for f in found] == pytest.approx([z for _, _, z in expected], abs=1e-9), case
        means = [float(sum(numbers[row] for row in held) / len(held)) for _, held, _ in expected]
        assert [f.mean for f in found] == pytest.approx(means), case
        assert (found.population.card, found.population.mean) == pytest.approx(
            (len(numbers), float(sum(numbers.values()) / len(numbers)))
        )
        for finding, (view, held, _) in zip(found[:2], expected, strict=False):
            selected = frozenset.intersection(*(terms[name][1] for name in view))
            assert finding.space.card == sum(SPACES[space](rows[row]) for row in selected)
            sample = [float(numbers[row]) for row in held]
            if target == "mean(amount)" and len(set(sample)) > 1:
                low, high = stats.ttest_1samp(sample, 0).confidence_interval()
                assert finding.interval == pytest.approx(
                    (max(low, min(numbers.values())), min(high, max(numbers.values())))
                )


SIDES = SPACES | {
    "level>2": lambda row: (row["level"] or 0) > 2,
    "tags=wings, step<2": lambda row: "wings" in row["tags"] and row["step"] < 2,
    "colour=red|green": lambda row: row["colour"] in ("red", "green"),
}


def check_compare(lattice, rows, a, b):
    """`a` and `b` are among SIDES, and `b` may be None."""
    in_a = {at for at, row in enumerate(rows) if SIDES[a](row)}
    in_b = {at for at, row in enumerate(rows) if SIDES[b](row)} if b else set(range(len(rows))) - in_a
    both, in_a, in_b = in_a & in_b, in_a - in_b, in_b - in_a
    found = lattice.compare(lattice.search(a), b and lattice.search(b))
    assert (found.a.card, found.b.card, found.both) == (len(in_a), len(in_b), len(both))

    counts = {name: (len(held & in_a), len(held & in_b)) for name, (_, held) in term_sets(rows)[0].items()}
    counts = {name: pair for name, pair in counts.items() if 0 < sum(pair) < len(in_a | in_b)}
    assert {each.concept: (each.a, each.b) for each in found.concepts} == counts
    p = [stats.fisher_exact([[c.a, len(in_a) - c.a], [c.b, len(in_b) - c.b]]).pvalue for c in found.concepts]
    assert [c.p for c in found.concepts] == pytest.approx(p, rel=1e-6) == sorted(c.p for c in found.concepts)
    assert [c.q for c in found.concepts] == pytest.approx(stats.false_discovery_control(p), rel=1e-6)
    lifts = [c.a / len(in_a) / (c.b / len(in_b)) if c.b else None for c in found.concepts]
    assert [c.lift for c in found.concepts] == pytest.approx(lifts)

    assert {measure.column for measure in found.measures} == {"level", "step", "size", "amount"}
    for column, mean_a, mean_b, p in found.measures:
        one, other = ([rows[at][column] for at in side if rows[at][column] is not None] for side in (in_a, in_b))
        assert (mean_a, mean_b) == pytest.approx((sum(one) / len(one), sum(other) / len(other)))
        if len(set(one)) > 1 and len(set(other)) > 1:
            assert p == pytest.approx(stats.ttest_ind(one, other, equal_var=False).pvalue, rel=1e-6)


def check_effects(lattice, rows, target, space):
    """A target's mean by concept and over lists of spaces."""
    number_of, concepts = TARGETS[target][0], term_sets(rows)[0]
    here = lattice.search(space)
    population = lattice.target(target).population(here)

    def expected(names):
        held = [at for at, row in enumerate(rows) if SPACES[space](row)]
        for name in names:
            held = [at for at in held if (at in concepts[name][1] if "=" in name else rows[at][name] is not None)]
        numbers = [number for at in held if (number := number_of(rows[at])) is not None]
        return pytest.approx((len(numbers), float(sum(numbers) / len(numbers)) if numbers else None))

    for name, effect in zip(lattice.schema.names, population.by_concept(), strict=True):
        assert (effect.card, effect.mean) == expected([name]), name
    for spaces in (here.successors, lattice.neighbourhood(here.successors[0], 1), lattice.shrink(here, 0.6)):
        for listed, effect in zip(spaces.unordered(), population.of_spaces(spaces), strict=True):
            if listed <= here:
                assert (effect.card, effect.mean) == expected(listed.closed_view), listed
