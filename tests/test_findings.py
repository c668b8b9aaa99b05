"""Targets, `rank` and `compare`: against brute force, known answers, and shuffled targets."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest

import ersm
from ersm.core import limits
from ersm.core.cancel import Cancellation
from ersm.core.errors import Cancelled
from ersm.core.progress import reporting_to
from ersm.explore import sums
from ersm.findings import search
from ersm.kernels import Kernel
from tests import findings_oracle as brute
from tests.conftest import PENGUINS, refusal, run, run_json
from tests.oracle import random_oracle


@pytest.fixture(params=["interpreted", "compiled", "two threads", "small table"])
def kernel(request, monkeypatch):
    """Runs the search one way, from buffers so small that they must grow."""
    monkeypatch.setattr(Kernel, "is_compiled", request.param != "interpreted")
    monkeypatch.setattr(search, "FIRST_ROOM", 1)
    monkeypatch.setattr(search, "CORES", 2 if request.param == "two threads" else 1)
    if request.param == "two threads":
        monkeypatch.setattr(search, "WORTH_A_THREAD", 0)
        monkeypatch.setattr(search, "_FIRST_SLICE", 300)
    if request.param == "small table":
        monkeypatch.setattr(search, "TABLE_AMOUNTS", 150)


@pytest.mark.parametrize("seed", range(5))
def test_rank_equals_brute_force(seed, kernel, request):
    seed += 100 * len(request.node.callspec.params["kernel"])
    rows = brute.random_rows(seed)
    brute.check_rank(ersm.open(brute.table_of(rows), columns=brute.RULES), rows, seed)


@pytest.mark.parametrize("seed", range(3))
def test_an_index_gives_the_same_whatever_was_mined(seed, tmp_path):
    rows = brute.random_rows(seed)
    ersm.build(brute.table_of(rows), 40, columns=brute.RULES).save(tmp_path / "l.idx")
    lattice = ersm.open(tmp_path / "l.idx")
    brute.check_rank(lattice, rows, seed, trials=2)
    brute.check_compare(lattice, rows, "level>2", "tags=wings, step<2")
    brute.check_effects(lattice, rows, "mean(amount)", "")


@pytest.mark.parametrize("seed", range(30))
def test_rank_of_tags_under_several_parents(seed):
    oracle = random_oracle(seed)
    lattice = ersm.open(oracle.document, epsilon=oracle.epsilon)
    target = oracle.concepts[seed % len(oracle.concepts)]
    numbers = {resource: brute.Fraction(target in has) for resource, has in oracle.has.items()}
    if len(set(numbers.values())) == 1:
        with pytest.raises(ersm.ErsmError, match="does not vary"):
            lattice.rank(lattice.root, target)
        return
    unrelated = [c for c in oracle.concepts if c not in oracle.above([target]) and target not in oracle.above([c])]
    expected = brute.ranked({c: oracle.search([c]) for c in unrelated}, numbers, min_size=1, plain=True)
    found = lattice.rank(lattice.root, target, min_size=1, plain=True)
    assert [(tuple(sorted(f.view)), f.card) for f in found] == [(view, len(held)) for view, held, _ in expected]


@pytest.mark.parametrize("b", [None, "shape=round", "tags=wings, step<2", "colour=red|green"])
@pytest.mark.parametrize("a", ["level>2", "!colour=blue"])
def test_compare_equals_brute_force(a, b):
    rows = [row | {"colour": row["colour"] or "blue"} if at % 2 else row for at, row in enumerate(brute.random_rows(7))]
    lattice = ersm.open(brute.table_of(rows), columns=brute.RULES)
    if (a, b) == ("!colour=blue", "colour=red|green"):
        with pytest.raises(ersm.ErsmError, match="all of B lies in A"):
            lattice.compare(lattice.search(a), lattice.search(b))
    else:
        brute.check_compare(lattice, rows, a, b)


@pytest.mark.parametrize("space", brute.SPACES)
@pytest.mark.parametrize("target", brute.TARGETS)
def test_effects_equal_brute_force(target, space):
    rows = brute.random_rows(3)
    brute.check_effects(ersm.open(brute.table_of(rows), columns=brute.RULES), rows, target, space)


def summary(findings):
    return [(f["card"], round(f["z"], 2)) for f in findings]


def test_titanic(data):
    command = ("rank", data / "tables/titanic.csv", "--target", "Survived=1")
    found = run_json(*command, "--facets", "Survived,Pclass,Sex,SibSp,Parch,Embarked")
    assert found["target"] == "Survived=1"
    assert found["population"] == {"card": 891, "mean": pytest.approx(342 / 891)}
    assert found["findings"][0]["view"] == ["Sex=female", "Pclass<3"]
    assert found["findings"][0]["mean"] == pytest.approx(161 / 170)
    assert (summary(found["findings"][:3]), len(found["findings"])) == ([(170, 15.10), (216, 7.43), (159, 6.84)], 11)
    low = run_json(*command, "--low", "--ignore", "Age,Fare")["findings"]
    assert summary(low[:3]) == [(455, 10.67), (353, 7.50), (393, 5.17)]


def test_telco(data):
    lattice = ersm.open(data / "tables/telco.csv")
    assert lattice.likely_targets(lattice.root)[0] == "Churn=Yes"
    first = lattice.rank(lattice.root, "Churn")[0]
    assert (first.view, first.card) == (("InternetService=Fiber optic", "tenure<20"), 1198)
    assert (round(first.mean, 2), round(first.z, 1), first.could_be_chance) == (0.66, 31.0, False)


def test_flights(data):
    lattice = ersm.open(data / "tables/nycflights13.csv.gz", facets=["month", "hour", "carrier", "origin", "dest"])
    found = lattice.rank(lattice.root, "arr_delay")
    assert (found[0].view, found[0].card, found.population.card) == (("month>=6", "month<8", "hour>=15"), 23518, 327346)
    assert (round(found[0].mean, 2), round(found[0].z, 1)) == (34.50, 94.9)


def random_columns(rng, rows):
    columns = {f"c{at}": rng.choice(list("abcdef")[: 2 + at], rows) for at in range(5)}
    return columns | {"n": rng.integers(0, 8, rows)}


@pytest.mark.parametrize("kind", ["rare", "heavy-tailed"])
def test_shuffled_targets_seldom_give_a_finding(kind):
    rng, rows = np.random.default_rng(0), 1500
    numbers = (np.arange(rows) < 20).astype(int) if kind == "rare" else rng.pareto(1.2, rows).round(2)
    columns = random_columns(rng, rows)
    targets = {f"t{at}": rng.permutation(numbers) for at in range(200)}
    lattice = ersm.open(pd.DataFrame(columns | targets), facets=list(columns))
    ranked = [lattice.rank(lattice.root, target) for target in targets]
    assert sum(map(bool, ranked)) > 150  # the normal tail would have taken these for news
    assert sum(any(not finding.could_be_chance for finding in findings) for findings in ranked) <= 10
    undimmed = (any(not e.could_be_chance for e in lattice.target(target).overall.by_concept()) for target in targets)
    assert sum(undimmed) <= 14


@pytest.mark.parametrize("target", ["rare", "heavy"])
def test_a_planted_group_comes_first(target):
    rng = np.random.default_rng(1)
    columns = random_columns(rng, 6000)
    planted = (columns["c1"] == "b") & (columns["c3"] == "a") & (columns["n"] >= 5)
    targets = {"rare": rng.random(6000) < 0.01 + 0.15 * planted, "heavy": rng.lognormal(1.3 * planted, 1).round(2)}
    lattice = ersm.open(pd.DataFrame(columns | targets), facets=[*columns, "rare"])
    first = lattice.rank(lattice.root, target, ignore=["rare"])[0]
    assert (first.view, first.could_be_chance) == (("c1=b", "c3=a", "n>=5"), False)


def test_progress_partial_findings_and_cancelling():
    lattice, fractions, partial = ersm.open(PENGUINS), [], []
    with reporting_to(lambda task, fraction: fractions.append((task, fraction))):
        lattice.rank(lattice.root, "body_mass_g", on_partial=partial.append)
    assert any(task == "ranking" for task, _ in fractions)
    assert [max(len(finding.view) for finding in findings) for findings in partial] == [1, 2]
    cancellation = Cancellation()
    with cancellation.watching(), pytest.raises(Cancelled):
        lattice.rank(lattice.root, "body_mass_g", on_partial=lambda _: cancellation.cancel())


def test_too_much_work_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "RANK_STEPS", 10_000)
    assert "over 10,000 steps; try depth" in refusal("rank", PENGUINS, "--target", "sex=male")


def test_hopeless_work_is_refused_early(monkeypatch):
    rng = np.random.default_rng(0)
    lattice = ersm.open(pd.DataFrame({f"x{at}": rng.integers(0, 6, 2000) for at in range(150)}))
    monkeypatch.setattr(limits, "RANK_STEPS", 1_000_000_000)
    steps, check = [], search._check_work
    monkeypatch.setattr(search, "_check_work", lambda work, *rest: (steps.append(work), check(work, *rest)))
    with pytest.raises(ersm.LimitError, match="try depth 2"):
        lattice.rank(lattice.root, "x0")
    assert steps[-1] < limits.RANK_STEPS / 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rank"], "needs a --target, such as sex="),
        (["rank", "Gentoo", "--target", "Biscoe"], "island=Biscoe does not vary here: it is 100% for all 124 rows"),
        (["rank", "--target", "species"], "name a value as the target: species=Adelie"),
        (["rank", "--target", "mean(island)"], "not a column of numbers"),
        (["rank", "--target", "Gento"], "Did you mean species=Gentoo"),
        (["rank", "--target", ""], "the target is empty"),
        (["rank", "--target", "Gentoo", "--ignore", "iland"], "Did you mean island"),
        (["rank", "Gentoo, Dream", "--target", "sex=male"], "no resources"),
        (["rank", "--target", "Gentoo", "--depth", "99"], "at most"),
        (["compare", ""], "no others"),
        (["compare", "Gentoo", "Biscoe"], "all of A lies in B"),
        (["compare", "Gentoo, Dream"], "A has no resources"),
    ],
)
def test_refusals(arguments, message):
    assert message in refusal(arguments[0], PENGUINS, *arguments[1:])


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_numbers_that_cannot_be_squared(scale):
    lattice = ersm.open(pd.DataFrame({"side": ["a", "b"] * 20, "y": np.arange(1, 41) * scale}))
    with pytest.raises(ersm.ErsmError, match="too large or too small"):
        lattice.rank(lattice.root, "y")
    assert lattice.compare(lattice.search("a")).measures == [
        ("y", pytest.approx(20 * scale), pytest.approx(21 * scale), None)
    ]


def test_a_least_size_beyond_the_population():
    assert run_json("rank", PENGUINS, "--target", "Gentoo", "--min-size", 10**20)["findings"] == []


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ([0.1, 0.2, -0.3], "0"),
        ([101.2, 101.3, 101.7], "101.4"),
        ([10, 2000, 5000.5], "2,337"),
        ([-1, -2, -4.01], "−2.34"),
        ([1] + [0] * 3000, "<0.1%"),
        ([0] + [1] * 3000, ">99.9%"),
    ],
)
def test_a_mean_in_words(numbers, text):
    overall = ersm.open(pd.DataFrame({"y": numbers})).target("y").overall
    assert overall.text(overall.mean) == text


def test_search_with_a_target():
    frame = pd.read_csv(PENGUINS)
    masses, command = frame.groupby("island")["body_mass_g"], ("search", PENGUINS, "Biscoe", "--target", "body_mass_g")
    found = run_json(*command)
    assert (found["target"]["card"], found["target"]["mean"]) == pytest.approx((167, masses.mean()["Biscoe"]))
    assert found["target"]["difference"] == pytest.approx(masses.mean()["Biscoe"] - frame["body_mass_g"].mean())
    step = next(space for space in found["successors"] if space["card"] == 124)
    gentoo = frame[frame["species"] == "Gentoo"]["body_mass_g"].mean()
    assert step["target"]["difference"] == pytest.approx(gentoo - masses.mean()["Biscoe"])
    rows = list(csv.DictReader(io.StringIO(run(*command, "--csv").stdout)))
    assert float(rows[0]["target_mean"]) == found["target"]["mean"]
    text = run(*command).stdout
    assert "mean(body_mass_g): 4,716 here, 4,202 overall\n" in text
    assert re.search(r"124 +5,076 +\+360 .*Gentoo", text)
    assert re.search(r"\([+−][0-9.]+\) .*year=2008", text)


def test_a_mean_over_every_mined_space(monkeypatch):
    rows = brute.random_rows(5)
    lattice, concepts = ersm.build(brute.table_of(rows), 3, columns=brute.RULES), brute.term_sets(rows)[0]

    def mean(space):
        held = frozenset(range(len(rows))).intersection(*(concepts[n][1] for n in space.closed_view if n in concepts))
        held = [rows[at] for at in held if all(rows[at][n] is not None for n in space.closed_view if n not in concepts)]
        numbers = [brute.Fraction(str(row["amount"])) for row in held if row["amount"] is not None]
        return sum(numbers) / len(numbers) if numbers else 0

    expected = {space for space in lattice if mean(space) > 3}
    monkeypatch.delattr(sums, "_one_by_one")
    assert set(lattice.filter(lattice.spaces(), "mean(amount) > 3")) == expected


def test_findings_travel():
    lattice = ersm.open(PENGUINS)
    findings = lattice.rank(lattice.root, "sex=male")
    printed = list(csv.DictReader(io.StringIO(run("rank", PENGUINS, "--target", "sex=male", "--csv").stdout)))
    assert [row["view"] for row in printed] == [", ".join(f.view) for f in findings] == list(findings.frame()["view"])
    assert lattice.search(f"sex, {printed[0]['view']}").card == int(printed[0]["card"])
    assert "&gt;=" in findings._repr_html_()


def test_compare_text_hides_what_defines_the_sides():
    printed = run("compare", PENGUINS, "Gentoo", "Adelie", "--limit", "99").stdout
    head, _, tables = printed.partition("\n\n")
    assert head == "A: species=Gentoo, 124 rows\nB: species=Adelie, 152 rows"
    assert "species" not in tables
    assert "island=Biscoe" in tables
    assert tables.count("sex=") == 2 and "sex=male  (could be chance)" in tables
    assert "species=Gentoo" in [
        each["concept"] for each in run_json("compare", PENGUINS, "Gentoo", "Adelie")["concepts"]
    ]


def test_compare_folds_what_tells_the_same_and_nothing_else():
    def rows(count, side, *tags):
        return [
            {"side": side, "tags": ";".join(["x/any", *tags]), "twin": "yes" if "heart/big" in tags else "no"}
        ] * count

    table = rows(60, "a", "heart/big", "heart/weak") + rows(60, "a", "heart/big") + rows(80, "a")
    table += rows(20, "b", "heart/big") + rows(10, "b", "heart/slow") + rows(400, "b")
    lattice = ersm.open(pd.DataFrame(table), columns={"tags": {"kind": "list", "separator": ";", "path": "/"}})
    shown = {each.concept.concept: each.folded for each in lattice.compare(lattice.search("side=a")).telling_concepts()}
    assert shown["tags=heart/big"] == ["tags=heart", "twin=yes"]
    assert "tags=heart/weak" in shown


def test_compare_orders_what_underflows():
    rows = [["a", "strong", *(["weak"] if at < 1500 else [])] for at in range(3000)] + [["b"]] * 3000
    lattice = ersm.open([*rows, ["b", "strong"]])
    found = lattice.compare(lattice.search("a")).concepts
    assert [(each.concept, each.p) for each in found] == [("a", 0), ("b", 0), ("strong", 0), ("weak", 0)]


def test_a_column_of_many_values_is_examined_once(tmp_path, monkeypatch):
    rows = "".join(f"{'ab'[plane % 2]},p{plane}\n" for plane in range(60) for _ in range(20))
    (tmp_path / "t.csv").write_text("side,plane\n" + rows)
    lattice = ersm.open(tmp_path / "t.csv", facets="side,plane")
    comparison, calls, isin = lattice.compare(lattice.search("side=a")), [], np.isin
    monkeypatch.setattr(np, "isin", lambda *arrays, **options: calls.append(1) or isin(*arrays, **options))
    assert len(list(comparison.telling_concepts())) == 60
    assert len(calls) < 60
