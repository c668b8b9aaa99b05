"""Targets, `rank` and `compare` against brute force, on every engine."""

import gc
import weakref

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ersm
from ersm.core import limits
from ersm.findings.terms import Terms
from ersm.sql import regrouping
from ersm.sql.engines.base import SqlEngine
from ersm.sql.engines.duckdb import DuckDB
from tests import findings_oracle as brute
from tests.sql.conftest import on


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("seed", [1, 2])
def test_findings_equal_brute_force(seed, database, live):
    rows = brute.random_rows(seed)
    lattice = live(database.load(brute.table_of(rows)), columns=brute.RULES)
    brute.check_rank(lattice, rows, seed, trials=3)
    brute.check_compare(lattice, rows, "level>2", "tags=wings, step<2" if seed == 1 else None)
    brute.check_effects(lattice, rows, "won" if seed == 1 else "mean(amount)", "!colour=blue")


@on("sqlite", "duckdb")
@pytest.mark.parametrize("seed", [3, 4, 5])
def test_too_many_distinct_rows_are_ranked_in_parts(seed, database, live, queries, monkeypatch):
    monkeypatch.setattr(SqlEngine, "most_counted", 0)  # so that each column is a key of its own
    rows = brute.random_rows(seed) + brute.random_rows(seed + 10) + brute.random_rows(seed + 20)
    lattice = live(database.load(brute.table_of(rows)), columns=brute.RULES, show_sql=True)
    at_once, _ = lattice.rank(lattice.root, "won", depth=2), queries()
    monkeypatch.setattr(limits, "SQL_MERGED_CELLS", 3 * len(rows))
    in_parts = lattice.rank(lattice.root, "won", depth=2)
    assert sum("GROUP BY" in sql for sql in queries()) > 5
    assert [(f.view, f.card) for f in in_parts] == [(f.view, f.card) for f in at_once]
    assert [f.p for f in in_parts] == pytest.approx([f.p for f in at_once])
    brute.check_rank(lattice, rows, seed, trials=2)


@pytest.mark.parametrize("seed", [3, 4, 5])
def test_a_file_is_ranked_from_stored_codes(seed, tmp_path, queries, monkeypatch):
    monkeypatch.setenv("ERSM_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(DuckDB, "most_counted", 4 * (seed % 2))
    rows = brute.random_rows(seed) + brute.random_rows(seed + 10) + brute.random_rows(seed + 20)
    pq.write_table(brute.table_of(rows), path := tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "ON_DISK_MERGED_CELLS", 3 * len(rows))
    with ersm.open(path, engine="duckdb", columns=brute.RULES, show_sql=True) as lattice:
        lattice.rank(lattice.root, "won", depth=2)
        assert any("GROUP BY" not in sql and " AS k1" in sql for sql in queries())
        brute.check_rank(lattice, rows, seed, trials=4)
        assert not list(tmp_path.glob("scratch/*/codes"))


@on("sqlite")
def test_the_measures_of_a_list_take_few_queries(database, live, queries):
    rows = brute.random_rows(1)
    lattice = live(database.load(brute.table_of(rows)), columns=brute.RULES, measures=["amount"], show_sql=True)
    in_memory = ersm.open(brute.table_of(rows), columns=brute.RULES)
    spaces, _ = lattice.shrink(lattice.root, 0.8), queries()
    means = [space.measures["amount"].mean for space in spaces]
    assert len(queries()) < 8 < len(spaces) / 3
    assert means == pytest.approx([in_memory.search(space.terms).measure("amount").mean for space in spaces])


@on("spark")
def test_findings_equal_brute_force_on_a_cluster(database, live):
    rows = brute.random_rows(2)
    lattice = live(database.load(brute.table_of(rows)), columns=brute.RULES)
    brute.check_rank(lattice, rows, 2, trials=2)
    brute.check_compare(lattice, rows, "level>2", "shape=round")


@pytest.mark.parametrize(("target", "low"), [("won", False), ("won", True), ("mean(paid)", False)])
def test_concepts_too_rare_to_be_findings_are_left_out_of_the_parts(target, low, tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    x, y, z, code, other = random.integers([[20], [20], [3], [250], [250]], size=(5, 6000))
    code[:300] = 250  # common enough to stay
    chance = 0.05 + 0.4 * (x >= 10) + 0.3 * (y < 8) + 0.2 * (z == 1)
    chance[:300] = 0 if low else 1
    table = {"x": x, "y": y, "z": z, "code": [f"c{at}" for at in code], "other": [f"o{at}" for at in other]}
    table |= {"won": random.random(6000) < chance, "paid": chance + random.random(6000) / 2}
    pq.write_table(pa.table(table), path := tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "ON_DISK_MERGED_CELLS", 20_000)
    monkeypatch.setattr(limits, "RANK_QUERIES", 40)
    monkeypatch.setattr(regrouping, "_LEAST_STEPS", limits.RANK_STEPS)
    facets, options = ["x", "y", "z", "code", "other", "won"], {"low": low, "top": 6}
    with ersm.open(path, engine="duckdb", facets=facets) as on_disk:
        found, expected = (
            each.rank(each.root, target, **options) for each in (on_disk, ersm.open(path, facets=facets))
        )
        with pytest.raises(ersm.ErsmError, match="over 40 counts"):
            on_disk.rank(on_disk.root, target, top=5000)
    assert ("code=c250",) in [f.view for f in expected]
    assert [(f.view, f.card) for f in found] == [(f.view, f.card) for f in expected]
    assert [(f.z, f.p) for f in found] == [pytest.approx((f.z, f.p)) for f in expected]


@on("duckdb")
def test_the_rows_of_a_part_are_freed_without_the_collector(database, live, monkeypatch):
    rows = brute.random_rows(3) + brute.random_rows(13) + brute.random_rows(23)
    lattice, alive, counted = live(database.load(brute.table_of(rows)), columns=brute.RULES), weakref.WeakSet(), []
    names = Terms.names
    monkeypatch.setattr(Terms, "names", lambda self: alive.add(self) or counted.append(len(alive)) or names(self))
    monkeypatch.setattr(limits, "SQL_MERGED_CELLS", 3 * len(rows))
    gc.disable()
    try:
        lattice.rank(lattice.root, "won", depth=2)
    finally:
        gc.enable()
    assert len(counted) > 3 and set(counted) == {1}
