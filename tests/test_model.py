"""Every operation against brute force, on the mined lattice and on bitmaps."""

import csv
import json
import random
from concurrent.futures import Executor, Future

import numpy as np
import pytest

import ersm
from ersm.backends import bitmaps, implications, patterns
from ersm.backends.mined import MinedBackend
from ersm.core import limits
from ersm.explore import irreducible
from ersm.index import store
from ersm.kernels import Kernel
from ersm.mining import buffers, layout, miner, runner, scout
from ersm.mining.rows import rows_to_mine
from ersm.mining.sums import sums_by_space
from tests.comparison import compare, same_spaces
from tests.conftest import BOOKS, ROOT, run_process
from tests.oracle import Oracle, random_oracle


class AtOnce(Executor):
    """Lets the scout finish before the search begins, so that all is replayed."""

    def __init__(self, threads):
        pass

    def submit(self, work, *arguments):
        future = Future()
        future.set_result(work(*arguments))
        return future


@pytest.fixture(params=["interpreted", "compiled", "scouted", "wide"])
def kernel(request, monkeypatch):
    """Runs the miner one way, from buffers so small that all of them must grow."""
    monkeypatch.setattr(Kernel, "is_compiled", request.param != "interpreted")
    monkeypatch.setattr(runner, "CORES", 1 if request.param == "compiled" else 2)
    monkeypatch.setattr(buffers, "GENEROUS_SIZES", {})
    monkeypatch.setattr(miner, "WORTH_A_THREAD", 0)
    if request.param == "scouted":
        monkeypatch.setattr(miner, "ThreadPoolExecutor", AtOnce)
        monkeypatch.setattr(scout, "WORK_A_PAIR", 0)
    if request.param == "wide":
        monkeypatch.setattr(layout, "NARROW_RANKS", 0)


@pytest.mark.parametrize("seed", range(40))
def test_saved_index(seed, kernel, tmp_path):
    oracle = random_oracle(seed)
    ersm.build(oracle.document, oracle.min_card, float(oracle.epsilon)).save(tmp_path / "l.idx")
    lattice = ersm.open(tmp_path / "l.idx")
    assert lattice.size == (len(oracle.spaces), sum(len(oracle.shrink(space, 0)) for space in oracle.spaces))
    compare(lattice, oracle, seed)


@pytest.mark.parametrize("seed", range(60, 120))
def test_bitmaps(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(patterns, "_MOST_WORDS", 0)  # so that walks count at every step
    if seed % 2 == 0:
        monkeypatch.setattr(bitmaps, "_FEW_RESOURCES", 1)  # so that successors come from the rows
    monkeypatch.setattr(implications, "_CELLS_A_SUSPECT", 0 if seed % 5 < 2 else 10**9)  # by witnesses, or the matrix
    monkeypatch.setattr(implications, "_WITNESSES", 2)
    oracle = random_oracle(seed)
    compare(ersm.open(oracle.document, oracle.min_card, epsilon=oracle.epsilon), oracle, seed)


@pytest.mark.parametrize("concepts", [12, 40, 150])
def test_the_many_predecessors_of_one_wide_row(concepts):
    rng = np.random.default_rng(concepts)
    marks = rng.random((700, concepts)) < rng.choice([0.1, 0.4], (700, 1))
    rows = [frozenset(f"c{at}" for at in np.flatnonzero(row)) for row in marks]
    full = [f"c{at}" for at in range(concepts)]
    expected = [(-1 - rows.count(row), tuple(sorted(row))) for row in set(rows) if not any(map(row.__lt__, rows))]
    found = ersm.open([*map(list, rows), full]).search(full).predecessors
    assert [(-space.card, space.closed_view) for space in found] == sorted(expected)


@pytest.mark.parametrize("seed", range(120, 140))
def test_index_opened_at_another_threshold(seed, tmp_path):
    oracle = random_oracle(seed)
    ersm.build(oracle.document, 2, float(oracle.epsilon)).save(tmp_path / "l.idx")
    for min_card in (1, 3):
        compare(ersm.open(tmp_path / "l.idx", min_card), oracle.at(min_card), seed)


@pytest.mark.parametrize("seed", range(12))
def test_more_concepts_than_a_mask_holds(seed, kernel):
    rng = random.Random(seed)
    concepts = [f"c{number}" for number in range(rng.randint(90, 200))]
    density = rng.uniform(0.15, 0.7)
    labels = [[concept for concept in concepts if rng.random() < density] for _ in range(8)]
    resources = {f"r{at}": {"weight": rng.randint(1, 3), "labels": {"u": rng.choice(labels)}} for at in range(20)}
    document = {"schema": {concept: [] for concept in concepts}, "users": {"u": 1}, "resources": resources}
    oracle = Oracle(document, rng.randint(1, 3))
    for lattice in (ersm.build(document, oracle.min_card), ersm.open(document, oracle.min_card)):
        for found, space in zip(lattice, same_spaces(lattice.spaces(), oracle.spaces, oracle), strict=True):
            same_spaces(found.successors, oracle.shrink(space, 0), oracle)
            same_spaces(found.predecessors, oracle.expand(space, 0), oracle)


def random_rows(seed, resources, concepts):
    """Some concepts are common and most are rare, so that lists, bitmaps and masks all serve."""
    rng = np.random.default_rng(seed)
    return rng.random((resources, concepts)) < rng.random(concepts) ** rng.choice([4, 12]) * 0.5 + 0.002


def build_from(marks, min_card, weights=None):
    tags = [[f"c{concept}" for concept in np.flatnonzero(row)] for row in marks]
    weights = np.ones(len(tags)) if weights is None else weights
    return ersm.build({f"r{at}": {"weight": weights[at], "tags": row} for at, row in enumerate(tags)}, min_card)


@pytest.mark.parametrize("seed", range(4))
def test_long_bitmaps(seed, kernel):
    marks, weights = random_rows(seed, 2100, 90), np.random.default_rng(seed).integers(1, 9, 2100)
    found, waiting = {}, [np.ones(len(marks), bool)]
    while waiting:
        extent = waiting.pop()
        cards = marks[extent].sum(axis=0)
        if (intent := frozenset(f"c{at}" for at in np.flatnonzero(cards == extent.sum()))) not in found:
            found[intent] = (extent.sum(), weights[extent].sum())
            waiting += [extent & marks[:, at] for at in np.flatnonzero((cards >= 100) & (cards < extent.sum()))]
    lattice = build_from(marks, 100, weights.astype(float).tolist())
    assert len(lattice) == len(found)
    assert {frozenset(space.closed_view): (space.card, space.weight) for space in lattice} == found


@pytest.mark.parametrize("seed", range(4))
def test_a_threshold_that_rises_during_the_search(seed, kernel):
    context, quiet = build_from(random_rows(seed, 150, 110), 150).counts.context, runner.Runner(print)
    rows = rows_to_mine(context, 1, quiet)
    rising, direct = miner.Miner(rows, 1, 1 << 30, quiet), miner.Miner(rows, 5, 1 << 30, quiet)
    for _ in rising.search(300):
        rising.min_card = min(5, 1 + len(rising.cards) // 60)
    assert rising.min_card == 5 and not any(direct.search())
    found, expected = rising.finish(5), direct.finish(5)
    assert found.cards.tolist() == expected.cards.tolist()
    assert found.pair_spaces.tolist() == expected.pair_spaces.tolist()
    for field in ("pairs", "added", "predecessors"):
        assert getattr(found, field).tolist() == getattr(expected, field).tolist()


@pytest.mark.parametrize("source", ["format 1", "lists", "bitmaps"])
@pytest.mark.parametrize("missing", [0, 0.3])
def test_sums_by_space(source, missing, kernel, tmp_path):
    path = ROOT / "tests/fixtures/format-1.idx" if source == "format 1" else tmp_path / "l.idx"
    if source != "format 1":
        build_from(*((random_rows(0, 60, 200), 4) if source == "lists" else (random_rows(1, 2100, 90), 100))).save(path)
    (context, mined), rng = store.load(path), np.random.default_rng(0)
    numbers = np.where(rng.random(len(context)) < missing, np.nan, rng.normal(size=len(context)))
    known, sums = sums_by_space(context, mined, numbers)
    resources, intents = bitmaps.Bitmaps(context), MinedBackend(mined).intents(np.arange(len(mined.cards))).tolist()
    cells = [numbers[resources.members(tuple(intent))] for intent in intents]
    assert known.tolist() == [np.count_nonzero(~np.isnan(values)) for values in cells]
    assert sums == pytest.approx([np.nansum(values) for values in cells])


@pytest.mark.parametrize("min_card", [3, "auto"])
def test_the_index_is_the_same_on_one_core_and_on_two(min_card, monkeypatch, tmp_path):
    rng = random.Random(0)
    tags = [[f"t{int(rng.paretovariate(0.4))}" for _ in range(12)] for _ in range(6000)]
    document = {f"r{at}": {"weight": rng.random() + 0.1, "tags": row} for at, row in enumerate(tags)}
    monkeypatch.setattr(buffers, "GENEROUS_SIZES", {})
    monkeypatch.setattr(miner, "WORTH_A_THREAD", 0)
    monkeypatch.setattr(limits, "AUTO_SPACES", 20_000)
    monkeypatch.setattr(Kernel, "is_compiled", True)
    monkeypatch.setattr(scout, "WORK_A_PAIR", 0)
    scouts, start = [], scout.Scout
    monkeypatch.setattr(miner, "Scout", lambda *given: scouts.append(start(*given)) or scouts[-1])
    for cores in (1, 2):
        assert not scouts
        monkeypatch.setattr(runner, "CORES", cores)
        ersm.build(document, min_card).save(tmp_path / f"{cores}.idx")
    assert scouts
    assert (tmp_path / "1.idx").read_bytes() == (tmp_path / "2.idx").read_bytes()


def test_damaged_machine_code_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("ERSM_CACHE_DIR", str(tmp_path))
    (tmp_path / "t.dat").write_text(
        "".join(f"{' '.join(str(n) for n in range(18) if n != row)}\n" for row in range(18))
    )

    def compiles():
        notes = run_process("build", tmp_path / "t.dat", "--min-card", 1, "-o", tmp_path / "l.idx").stderr
        assert "262,143 spaces" in notes
        return "compiling" in notes

    assert compiles() and not compiles()
    (kept,) = tmp_path.glob("*.o")
    kept.write_bytes(kept.read_bytes()[:-100])
    assert compiles()


@pytest.mark.parametrize("seed", range(10))
def test_an_unused_concept_changes_nothing(seed):
    oracle = random_oracle(seed)
    wider = oracle.document | {"schema": {"unused": [], **oracle.children, "c0": [*oracle.children["c0"], "leaf"]}}
    same_spaces(ersm.build(wider, oracle.min_card, float(oracle.epsilon)).spaces(), oracle.spaces, oracle)


@pytest.mark.parametrize("seed", range(5))
def test_equal_concepts_are_mined_once(seed, tmp_path):
    rng = random.Random(seed)
    rows = [[f"c{number}" for number in range(5) if rng.random() < 0.5] for _ in range(30)]
    copied = [[f"{concept}_{copy}" for concept in row for copy in range(int(concept[1]) % 3 + 1)] for row in rows]
    resources = {f"r{at}": {"weight": 1, "labels": {"u": row}} for at, row in enumerate(copied)}
    schema = {concept: [] for row in copied for concept in row}
    oracle = Oracle({"schema": schema, "users": {"u": 1}, "resources": resources}, 2)
    lattice = ersm.build(oracle.document, 2)
    lattice.save(tmp_path / "l.idx")
    ersm.build(rows, 2).save(tmp_path / "once.idx")
    assert len(store.load(tmp_path / "l.idx")[1].pair_spaces) == len(store.load(tmp_path / "once.idx")[1].pair_spaces)
    compare(ersm.open(tmp_path / "l.idx"), oracle, seed)


def test_books_gives_the_published_example(tmp_path):
    expected = json.loads((ROOT / "tests/fixtures/books.expected.json").read_text())
    ersm.build(BOOKS, expected["min_card"], expected["epsilon"]).save(tmp_path / "l.idx")
    lattice = ersm.open(tmp_path / "l.idx")

    def named(spaces):
        return sorted("".join(sorted(resource.id for resource in space.resources())) for space in spaces if space)

    spaces = {named([space])[0]: space for space in lattice}
    assert spaces.keys() == {entry["resources"] for entry in expected["spaces"]}
    for entry in expected["spaces"]:
        space = spaces[entry["resources"]]
        assert (space.card, space.weight) == (entry["card"], pytest.approx(entry["weight"]))
        assert sorted(space.closed_view) == entry["closed_view"]
        assert sorted(map(list, space.irreducible_views)) == sorted(entry["irreducible_views"])
        assert named(space.successors) == entry["successors"]
    for entry in expected["operations"]:
        arguments = [spaces[name] for name in entry["of"]] + [
            entry[key] for key in ("delta", "weighted") if key in entry
        ]
        result = getattr(lattice, entry["op"])(*arguments)
        assert named([result] if entry["op"] in ("join", "meet") else result) == entry["gives"], entry


def test_thresholds_are_exact():
    lattice = ersm.build([["a"]] * 4 + [["b"]], 1)
    assert lattice.shrink(lattice.root, 0.2) == []  # 1 − 4/5 < 0.2 in floats
    users = {"u1": 0.1, "u2": 0.2, "u3": 0.7}
    document = {"users": users, "resources": {"r": {"labels": {"u1": ["a"], "u2": ["a"], "u3": ["b"]}}}}
    assert list(ersm.build(document, 1, epsilon=0.3).root.closed_view) == ["b"]
    assert ersm.build([["a"]] * 7 + [["b"]] * 18, "28%").min_card == 7


def test_known_lattices_of_public_data(data):
    with (data / "expected_lattices.csv").open() as file:
        rows = list(csv.DictReader(file))
    with_views = sorted((row for row in rows if row["file"].startswith("fimi")), key=lambda row: int(row["spaces"]))[:3]
    assert len(rows) > 10
    for row in rows:
        lattice = ersm.build(data / row["file"], row["min_card"])
        assert lattice.size == (int(row["spaces"]), int(row["edges"])), row
        if row in with_views:
            assert sum(len(space.irreducible_views) for space in lattice) == int(row["irreducible_views"]), row


@pytest.mark.parametrize("seed", range(30))
def test_a_search_for_views_that_is_cut_still_gives_some(seed, monkeypatch):
    oracle = random_oracle(seed)
    lattice = ersm.open(oracle.document, epsilon=oracle.epsilon)
    monkeypatch.setattr(irreducible._Search, "is_cut", property(lambda _: True, lambda *_: None), raising=False)
    for space in oracle.spaces - {oracle.root}:
        views = lattice.search(oracle.closed_view(space)).irreducible_views
        assert views and views.truncated and set(views) <= oracle.irreducible_views(space)


def test_one_row_of_a_wide_table_has_views():
    cells = np.random.default_rng(0).integers(3, size=(3000, 150))
    lattice = ersm.open((cells + 3 * np.arange(150)).tolist())
    views = lattice.search((cells[0] + 3 * np.arange(150)).tolist()).irreducible_views
    assert views and views.truncated
    for view in views:
        is_same = (cells == cells[0])[:, [int(name) // 3 for name in view]]
        assert is_same.all(axis=1).sum() == 1
        assert all(np.delete(is_same, at, axis=1).all(axis=1).sum() > 1 for at in range(len(view)))
