"""Targets, `rank` and `compare` against brute force, on every engine."""

import pytest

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


@on("spark")
def test_findings_equal_brute_force_on_a_cluster(database, live):
    rows = brute.random_rows(2)
    lattice = live(database.load(brute.table_of(rows)), columns=brute.RULES)
    brute.check_rank(lattice, rows, 2, trials=2)
    brute.check_compare(lattice, rows, "level>2", "shape=round")
