"""Rules against brute force and published counts, and the command as a user meets it."""

import csv
import io
import random
import re

import pytest

import ersm
from ersm.core import limits
from ersm.kernels import Kernel
from ersm.rules import basis, search, strongest
from tests import rules_oracle as brute
from tests.conftest import BOOKS, PENGUINS, refusal, run, run_json
from tests.oracle import Oracle, random_oracle
from tests.rules_oracle import described


def larger_oracle(seed):
    """Many resources, some of them alike, under a deep schema with several parents."""
    rng = random.Random(seed)
    concepts = [f"c{number}" for number in range(rng.randint(6, 10))]
    schema = {concept: [] for concept in concepts}
    for at, child in enumerate(concepts):
        for parent in rng.sample(concepts[:at], min(at, rng.choice([0, 0, 1, 1, 2]))):
            schema[parent].append(child)
    kinds = [rng.sample(concepts, rng.randint(1, 4)) for _ in range(rng.randint(8, 60))]
    resources = {f"r{n:03}": {"weight": "1", "labels": {"u": rng.choice(kinds)}} for n in range(rng.randint(70, 200))}
    return Oracle({"schema": schema, "users": {"u": "1"}, "resources": resources}, rng.choice([1, 4, 30]))


def check_rules(lattice, oracle, seed):
    """Every mode but columns, at random settings, among all resources and among some."""
    rng = random.Random(seed)
    concept = rng.choice(oracle.concepts)
    for text, ids in (
        ("", oracle.root),
        rng.choice([(concept, oracle.search([concept])), (f"!{concept}", oracle.root - oracle.search([concept]))]),
    ):
        if not ids:
            assert not lattice.rules(text)
            continue
        among, size, share = oracle.only(ids), rng.choice([1, 1, 2, 4]), rng.choice([0, 0.5, 0.6, 0.8, 2 / 3, 1])
        depth = rng.choice([1, 2, 3, 3, 4])
        every, improving = brute.every_rule(among, size, share), brute.improving_rules(among, size, share, depth)
        assert described(lattice.rules(text, size, share, depth=depth)) == improving
        assert described(plain := lattice.rules(text, size, share, plain=True)) == every and len(plain) == len(every)
        shallow = lattice.rules(text, size, share, depth=depth, plain=True)
        assert list(shallow) == [rule for rule in plain if len(rule.premise) <= depth]
        for expected, mode in ((improving, {"depth": depth}), (every, {"plain": True})):
            found = lattice.rules(text, size, share, then=concept, broken=True, **mode)
            assert described(found) == {rule for rule in expected if rule[1] == (concept,) and rule[3]}
        basis = {(frozenset(r.premise), frozenset(r.conclusion), r.card) for r in lattice.rules(text, basis=True)}
        assert basis == {(p, brute.closure(among, p) - p, len(among.search(p))) for p in brute.pseudo_intents(among)}


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("make", [ersm.build, ersm.open])
def test_rules_equal_brute_force(seed, make, monkeypatch):
    monkeypatch.setattr(Kernel, "is_compiled", False)
    oracle = random_oracle(seed)
    check_rules(make(oracle.document, oracle.min_card, epsilon=oracle.epsilon), oracle, seed)


@pytest.mark.parametrize("seed", range(16))
def test_machine_code_and_projected_rows_equal_brute_force(seed, monkeypatch, tmp_path):
    monkeypatch.setattr(Kernel, "is_compiled", seed > 1)
    monkeypatch.setattr(strongest, "_LOWEST_FLOOR", 0.01)
    if seed % 2:
        monkeypatch.setattr(search, "_FEW_ITEMS", 0)
        monkeypatch.setattr(search, "_FEW_WORDS", 0)
    oracle = larger_oracle(seed)
    ersm.build(oracle.document, oracle.min_card).save(tmp_path / "t.idx")
    check_rules(ersm.open(tmp_path / "t.idx"), oracle, seed)


@pytest.mark.parametrize("projects", [False, True])
def test_merged_rows_count_as_their_resources(projects, monkeypatch):
    if projects:
        monkeypatch.setattr(search, "_FEW_ITEMS", 0)
        monkeypatch.setattr(search, "_FEW_WORDS", 0)
    lattice = ersm.open(PENGUINS, facets=["species", "island", "sex", "year"])
    rules = lattice.rules(min_size=3, min_confidence=0.5)
    assert (
        len(lattice.counts.merged_rows((), lattice.tally(lattice.root).cards.nonzero()[0]).cards) < 60
        and len(rules) > 20
    )
    assert all((rule.space.card, rule.broken.card) == (rule.card, rule.exceptions) for rule in rules)
    assert not {"species", "island", "sex", "year"} & {name for rule in rules for name in rule.terms}


def test_reading_the_first_rules_gives_the_start_of_the_whole_list(monkeypatch):
    monkeypatch.setattr(strongest, "_LOWEST_FLOOR", 0.5)
    lattice = ersm.open(PENGUINS)
    lazy, whole = lattice.rules(), lattice.rules()
    assert len(whole) > 500 and list(lazy[:5]) == list(whole[:5]) and len(lazy._table) < len(whole) / 5
    assert [rule for rule in lazy] == list(whole)  # noqa: C416 (list() would ask for the length first)
    assert lattice.rules(limit=5) == whole[:5]
    assert (lazy[-1], list(lazy[7:1:-2])) == (list(whole)[-1], list(whole)[7:1:-2])


@pytest.mark.parametrize("seed", range(25))
def test_the_basis_is_sound_complete_and_minimal(seed):
    oracle = random_oracle(seed)
    basis = [(r.premise, r.conclusion) for r in ersm.open(oracle.document, epsilon=oracle.epsilon).rules(basis=True)]
    assert all(
        brute.follows(basis, subset) == brute.closure(oracle, subset) for subset in brute.subsets(oracle.concepts)
    )
    assert not any(brute.follows(set(basis) - {each}, each[0]).issuperset(each[1]) for each in basis)
    assert len(basis) == len(brute.pseudo_intents(oracle))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("livingbeings_en.cxt", 10),
        ("planets_en.cxt", 10),
        ("tealady.cxt", 23),
        ("zoo.ctx", 401),
        ("bob-ross.cxt", 1340),
        ("mushroom.cxt", 2323),
    ],
)
def test_known_bases(data, name, count):
    assert len(ersm.open(data / "cxt" / name).rules(basis=True)) == count


@pytest.mark.parametrize(
    ("name", "size", "share", "count"),
    [
        ("tables/groceries.csv", 60, 0.25, 463),
        ("fimi/chess.dat", 2557, 0.9, 42_885),
        ("fimi/chess.dat", 1918, 0.9, 1_592_866),
    ],
)
def test_known_association_rules(data, name, size, share, count):
    assert len(ersm.open(data / name).rules("", size, share, plain=True)) == count


def test_thresholds_are_inclusive_and_exact():
    lattice = ersm.open([["a", "b"]] * 7 + [["a"]] * 3 + [["c"]] * 15)
    for mode in ({}, {"plain": True}, {"plain": True, "depth": 1}):
        settings = [(7, 0.7), ("28%", 0.7), (8, 0.7), (7, 0.7000000000000001)]
        assert [len(lattice.rules("", *each, then="b", **mode)) for each in settings] == [1, 1, 0, 0]


def random_table(seed):
    rng = random.Random(seed)
    codes = [rng.randrange(rng.choice([4, 12])) for _ in range(rng.randint(20, 60))]
    table = {"key": [f"k{at}" for at in range(len(codes))], "same": ["x"] * len(codes)}
    for name, parts in (("a", 12), ("b", 3), ("c", 2), ("d", 40)):
        noise = rng.choice([0, 0.1, 0.9])
        cells = (f"v{(rng.randrange(40) if rng.random() < noise else code) % parts}" for code in codes)
        table[name] = [None if rng.random() < 0.05 else cell for cell in cells]
    return table


def check_column_rules(lattice, table):
    for size, share in ((10, 0.9), (25, 0.6)):
        rules = lattice.rules("", size, share, columns=True)
        found = {(*r.premise, *r.conclusion): (r.card, r.exceptions, dict(r.conflicts)) for r in rules}
        assert found == brute.column_rules(table, size, share)
    for rule in (rule for rule in rules[:3] if rule.exceptions):
        assert rule.broken.card == sum(cell in dict(rule.conflicts) for cell in table[rule.premise[0]])


@pytest.mark.parametrize("seed", range(15))
def test_column_rules_equal_brute_force(seed):
    import pyarrow as pa

    table = random_table(seed)
    check_column_rules(ersm.open(pa.table(table), facets=["b", "c"]), table)


def test_a_column_rule_names_the_value_that_breaks_it(tmp_path):
    rows = [f"{at},P{at % 6},{['Ely', 'Rye', 'Wem'][at % 3]},{at % 6}{'.0' if at % 4 else ''}" for at in range(60)]
    (path := tmp_path / "t.csv").write_text("\n".join(["id,postcode,city,n", *rows, "60,P1,Ryde,1"]))
    text = run("rules", path, "--columns", "--then", "city").stdout
    assert "postcode determines city, but for 1 value" in text and "P1 has Rye (10) and Ryde (1)" in text
    found = {(*r["if"], *r["then"]): r for r in run_json("rules", path, "--columns")}
    assert found["postcode", "city"] == {"if": ["postcode"], "then": ["city"], "card": 60, "confidence": 60 / 61} | {
        "lift": 3.0,
        "exceptions": 1,
        "broken_by": [{"value": "P1", "others": {"Rye": 10, "Ryde": 1}}],
    }
    assert found["postcode", "n"]["exceptions"] == 0 and not any("id" in pair for pair in found)
    assert len(run_json("rules", path, "--columns", "--broken")) == 2


def test_every_form_holds_the_same_rules():
    for flags, keywords in (([], {}), (["--plain", "--min-size", 120], {"plain": True, "min_size": 120})):
        listed, rules = run_json("rules", PENGUINS, *flags), ersm.open(PENGUINS).rules(**keywords)
        assert list(listed[0]) == ["if", "then", "card", "confidence", "lift", "exceptions"]
        expected = [rule | {side: ", ".join(rule[side]) for side in ("if", "then")} for rule in listed]
        assert rules.frame().to_dict("records") == expected
        rows = csv.DictReader(io.StringIO(run("rules", PENGUINS, *flags, "--csv", "--limit", 9).stdout))
        assert [(row["if"], int(row["card"])) for row in rows] == [(r["if"], r["card"]) for r in expected[:9]]
    assert "species=Gentoo" in ersm.open(PENGUINS).rules()._repr_html_()
    assert ersm.open(BOOKS).rules().frame().shape == (0, 6)


def test_text_tells_each_story_once():
    lines = run("rules", PENGUINS).stdout.splitlines()
    assert re.fullmatch(
        r" +68 +100% +×2.8 +0  if species=Chinstrap, then island=Dream", next(x for x in lines if "Dream" in x)
    )
    unfolded = run("rules", PENGUINS, "--unfolded").stdout.splitlines()
    assert len(unfolded) == len(run_json("rules", PENGUINS)) + 1
    shown = [line for line in lines if "  if " in line]
    assert len(shown) == 20 and shown == [line for line in unfolded if line in shown]
    assert sum(line.endswith("then species=Gentoo") for line in unfolded[:21]) > 1
    basis = run("rules", BOOKS, "--basis").stdout
    assert "all rows have book and topic" in basis and "no row has" in basis
    assert basis.count("topic") == 1


@pytest.mark.parametrize(
    ("name", "first", "trivial"),
    [
        ("tables/groceries.csv", "if liquor and red/blush wine, then bottled beer", "^$"),
        ("tables/titanic.csv", "if Fare=0..10, then Pclass=3", r"(Age|Fare)=.*then \1="),
        ("tables/telco.csv", "if InternetService=No, then MonthlyCharges", "No internet service|No phone service"),
        (
            "tables/nycflights13.csv.gz",
            "if dest=MDW, then carrier=WN",
            r"time_hour=|(hour|_time)=.*then \w*(dep|arr)_time|dest=.*then dist",
        ),
        ("tags/debtags.csv", "if section=libs, then tags=role::shared-lib", r"if (tags=\w+)::\S+, then \1$"),
    ],
)
def test_first_screens(data, name, first, trivial):
    sentences = [rule.sentence for rule in ersm.open(data / name).rules().digest().rules]
    assert sentences[0].startswith(first) and len(sentences) >= 10
    assert not [sentence for sentence in sentences if re.search(trivial, sentence)]


@pytest.mark.parametrize("flags", [[], ["--plain"], ["--plain", "--depth", 4]])
def test_too_many_rules_are_refused_with_a_threshold_that_fits(flags, monkeypatch):
    monkeypatch.setattr(limits, "RULES", 1000 if not flags else 200_000)
    result = run("rules", PENGUINS, "--json", "--min-size", 2, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    fitting = re.search(r"--min-size (\d+) fits", result.stderr)[1]
    assert len(run_json("rules", PENGUINS, "--min-size", fitting, *flags)) <= limits.RULES


def test_an_astronomical_list_is_refused():
    with pytest.raises(ersm.LimitError, match=r"--min-size \d+ fits"):
        ersm.open([list(range(80))] * 20 + [[0]] * 20).rules(plain=True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--plain", "--basis"], "only one of"),
        (["--basis", "--broken"], "no exceptions"),
        (["--min-confidence", 90], "from 0 to 1"),
        (["--min-size", 0], "min_size must be"),
        (["--then", "Gentu"], "Did you mean species=Gentoo"),
        (["--columns", "--then", "iland"], "Did you mean island"),
    ],
)
def test_bad_flags(flags, message):
    assert message in refusal("rules", PENGUINS, *flags)


def test_then_takes_a_column():
    conclusions = {rule["then"][0] for rule in run_json("rules", PENGUINS, "--then", "species")}
    assert conclusions == {"species=Adelie", "species=Chinstrap", "species=Gentoo"}


def test_a_first_screen_that_would_take_long_is_drawn_from_short_rules(monkeypatch):
    every = list(ersm.open(PENGUINS).rules())
    monkeypatch.setattr(limits, "RULE_SEARCH_STEPS", 50 * 400_000)
    rules, notes, is_cut = ersm.open(PENGUINS).rules().digest()
    assert is_cut and "Drawn from rules on 10 rows or more" in notes[-1]
    assert len(rules) >= 5 and all(rule in every and len(rule.premise) <= 2 for rule in rules)


def test_text_does_not_list_every_value_of_one_column():
    import pyarrow as pa

    table = pa.table(
        {
            "plane": [f"p{at % 20}" for at in range(400)],
            "base": ["JFK" if at % 20 < 6 else f"b{at % 7}" for at in range(400)],
        }
    )
    rules = ersm.open(table, facets=["plane", "base"]).rules(then="JFK")
    assert (len(rules), len(rules.digest().rules)) == (6, 3)


def test_a_first_screen_finds_what_leads_to_a_rare_concept(data):
    printed = run("rules", data / "tables/nycflights13.csv.gz", "--then", "dest=HNL").stdout
    assert "if carrier=HA, then dest=HNL" in printed


def test_a_first_screen_gives_up_rather_than_search_to_the_end(monkeypatch, tmp_path):
    rng = random.Random(0)
    rows = "".join(",".join(rng.choice("xyz") for _ in range(12)) + "\n" for _ in range(3000))
    (tmp_path / "t.csv").write_text(",".join("abcdefghijkl") + "\n" + rows)
    monkeypatch.setattr(strongest, "_FIRST_SCREEN_SHARE", 1e-6)
    result = run("rules", tmp_path / "t.csv")
    assert "A quick search found no rule that strong" in result.stdout and "--limit N to search" in result.stderr
    assert "no rules" in run("rules", tmp_path / "t.csv", "--limit", 5).stderr


def random_columns(columns, rows=3000):
    import numpy as np
    import pyarrow as pa

    rng = np.random.default_rng(0)
    return pa.table({f"x{at}": rng.choice(list("uvwxyz"), rows) for at in range(columns)})


@pytest.fixture
def spent(monkeypatch):
    """What each run of the search has spent, trials too."""
    runs, finished = [], search._finished

    def watched(items, state, *rest):
        found = finished(items, state, *rest)
        runs.append(search._spent(state))
        return found

    monkeypatch.setattr(search, "_finished", watched)
    return runs


@pytest.mark.parametrize("then", [None, "x0"])
def test_a_trial_refuses_hopeless_work_early_and_lets_the_rest_through(then, monkeypatch, spent):
    lattice = ersm.open(random_columns(30))
    count = len(lattice.rules(min_confidence=0.7, then=then))
    whole = spent[-1]
    monkeypatch.setattr(limits, "RULE_CANDIDATES", whole.entries)
    assert len(lattice.rules(min_confidence=0.7, then=then)) == count > 0
    monkeypatch.setattr(limits, "RULE_CANDIDATES", whole.entries * 2 // 3)
    spent.clear()
    with pytest.raises(ersm.LimitError, match=r"--min-size \d+ fits"):
        len(lattice.rules(min_confidence=0.7, then=then))
    assert sum(run.steps for run in spent) < whole.steps / 5


def test_a_basis_whose_first_items_cost_most_is_not_refused(monkeypatch):
    rng = random.Random(0)
    dense = [[item for item in range(14) if rng.random() < 0.6] for _ in range(100)]
    rows = dense + [list(range(100 * block, 100 * block + 100)) for block in range(1, 6) for _ in range(70)]
    monkeypatch.setattr(basis, "_SLICE", 100_000)
    steps, run = [], basis.BASIS.run
    monkeypatch.setattr(
        basis.BASIS, "run", lambda state, work: (run(state, work), steps.append(state.registers[basis.kernel.WORK]))
    )
    count = len(ersm.open(rows).rules(basis=True))
    monkeypatch.setattr(limits, "BASIS_STEPS", steps[-1])
    assert len(ersm.open(rows).rules(basis=True)) == count
    monkeypatch.setattr(limits, "BASIS_STEPS", steps[-1] // 2)
    with pytest.raises(ersm.LimitError, match="basis is too large"):
        ersm.open(rows).rules(basis=True)


def test_a_first_screen_leaps_over_floors_that_bring_nothing(spent):
    lattice = ersm.open(random_columns(10, 20_000))
    assert lattice.rules().digest() == ([], [], False) and len(spent) == 2
