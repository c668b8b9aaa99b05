"""Rules from a database, against brute force."""

import json

import numpy as np
import pyarrow as pa
import pytest

import ersm
from ersm.core import limits
from tests.sql.conftest import on
from tests.test_rules import check_column_rules, check_rules, larger_oracle, random_table


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("seed", range(20, 23))
def test_rules_equal_brute_force(seed, database, live, tmp_path):
    oracle = larger_oracle(seed)
    marks = {concept: [int(concept in has) for has in oracle.has.values()] for concept in oracle.concepts}
    (schema := tmp_path / "schema.json").write_text(json.dumps(oracle.children))
    check_rules(live(database.load(pa.table({"id": list(oracle.has)} | marks)), id="id", schema=schema), oracle, seed)


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("seed", [1, 2])
def test_column_rules_equal_brute_force(seed, database, live):
    table = random_table(seed)
    check_column_rules(live(database.load(pa.table(table)), facets=["b", "c"]), table)


@on("duckdb")
def test_a_first_screen_is_drawn_from_common_concepts_where_the_rows_are_too_many(database, live, monkeypatch):
    shops, days, kinds, units = np.random.default_rng(0).integers([[30], [30], [3], [4]], size=(4, 3000))
    named = {"shop": shops, "day": days, "kind": kinds, "unit": np.where(kinds == 1, 0, units)}
    table = pa.table({name: [f"{name}{at}" for at in values] for name, values in named.items()})
    monkeypatch.setattr(limits, "SQL_MERGED_CELLS", 300)
    lattice, in_memory = live(database.load(table)), ersm.open(table)
    digest = lattice.rules(lattice.root).digest()
    expected = in_memory.rules(in_memory.root, min_size=270, depth=2).digest(20)
    assert "Drawn from rules on 270 rows or more, with up to 2 conditions" in digest.notes
    assert digest.rules and list(map(repr, digest.rules)) == list(map(repr, expected.rules))
    with pytest.raises(ersm.ErsmError, match="raise --min-size"):
        len(lattice.rules(lattice.root))
