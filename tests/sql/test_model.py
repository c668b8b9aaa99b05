"""The brute-force comparison, on every engine."""

import json

import pyarrow as pa
import pytest

from ersm.backends import on_demand
from ersm.sql.engines.base import SqlEngine
from ersm.sql.engines.duckdb import DuckDB
from ersm.sql.implications import Inclusions
from tests.comparison import compare
from tests.oracle import random_oracle
from tests.sql.conftest import on


def oracle_table(oracle, folder):
    """A table of the oracle's resources, and the options that read it."""
    resources = sorted(oracle.has, reverse=True)
    marks = {concept: [int(concept in oracle.has[r]) for r in resources] for concept in oracle.concepts}
    table = pa.table({"id": resources, "w": [float(oracle.weights[r]) for r in resources]} | marks)
    schema = folder / "schema.json"
    schema.write_text(json.dumps(oracle.children))
    return table, {"id": "id", "weight": "w", "schema": schema, "min_card": oracle.min_card}


def compare_live(seed, database, live, folder, samples):
    oracle = random_oracle(seed)
    table, options = oracle_table(oracle, folder)
    lattice = live(database.load(table), **options)
    compare(lattice, oracle, seed, samples)
    assert not lattice.counts.has_changed


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("seed", range(12))
def test_every_operation_equals_the_model(seed, database, live, tmp_path):
    compare_live(seed, database, live, tmp_path, samples=3)


@on("spark")
@pytest.mark.parametrize("seed", [3])
def test_every_operation_equals_the_model_on_a_cluster(seed, database, live, tmp_path):
    compare_live(seed, database, live, tmp_path, samples=1)


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("seed", range(12, 18))
def test_grouping_by_columns_equals_the_model(seed, database, live, tmp_path, monkeypatch):
    monkeypatch.setattr(SqlEngine, "most_counted", 0)
    monkeypatch.setattr(DuckDB, "most_counted", 0)
    monkeypatch.setattr(Inclusions, "_sample_size", lambda *_: 2)  # which leaves most inclusions to the database
    compare_live(seed, database, live, tmp_path, samples=3)


@on("duckdb")
@pytest.mark.parametrize("seed", range(18, 30))
def test_sparing_costly_scans_equals_the_model(seed, database, live, tmp_path, monkeypatch):
    monkeypatch.setattr(DuckDB, "has_costly_scans", True)
    monkeypatch.setattr(on_demand, "_RARE_SHARE", 0.6)
    monkeypatch.setattr(Inclusions, "_sample_size", lambda *_: 2 + seed % 5)
    compare_live(seed, database, live, tmp_path, samples=3)
