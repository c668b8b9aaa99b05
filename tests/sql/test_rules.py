"""Rules from a database, against brute force."""

import json

import pyarrow as pa
import pytest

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
