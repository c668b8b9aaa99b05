"""How many queries a step makes, and how much they fetch."""

import numpy as np
import pyarrow as pa
import pytest

import ersm
from ersm.core import limits
from ersm.sql.engines.duckdb import DuckDB
from ersm.sql.session import Session
from tests.sql.agreement import ids, same_counts, same_step
from tests.sql.conftest import on


def marks(rows, concepts):
    held = np.random.default_rng(0).random((concepts, rows)) < 0.2
    held[1] = held[0] | held[2]
    held[-1] = held[3]
    return pa.table({f"a{at}": column.astype(np.int8) for at, column in enumerate(held)})


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("concepts", [10, 130])
def test_a_step_takes_a_few_queries_however_many_concepts(database, live, queries, concepts):
    table = marks(7000, concepts)
    found, expected = live(database.load(table), show_sql=True), ersm.open(table)
    for text in ("", "a0, a3"):
        queries()
        same_step(found, expected, text)
        assert 2 <= len(queries()) <= 4


def test_a_narrow_selection_is_found_once_for_all_columns(database, live, queries):
    rows = range(900)
    columns = {name: [f"{name}{row % size}" for row in rows] for name, size in (("x", 17), ("y", 19), ("z", 23))}
    table = pa.table(columns | {"w": [1.0 + row % 3 for row in rows]})
    name = database.load(table)
    found, expected = live(name, weight="w", show_sql=True), ersm.open(table, weight="w")
    same_counts(found, expected, "")
    queries()
    same_counts(found, expected, "x=x5")
    assert [query.count(name) for query in queries()] == ([1] if database.engine in ("duckdb", "spark") else [1, 1])


@on("sqlite")
def test_nothing_is_shown_unless_asked(database, live, queries):
    assert live(database.load(marks(100, 5))).root.successors
    assert queries() == []


@on("duckdb")
def test_what_is_fetched_does_not_grow_with_the_rows(database, live, monkeypatch):
    fetched, batches = [], Session.batches
    monkeypatch.setattr(DuckDB, "speaks_arrow", False)  # so that every row passes through `batches`

    def counted(session, sql):
        for batch in batches(session, sql):
            fetched[-1] += len(batch)
            yield batch

    monkeypatch.setattr(Session, "batches", counted)
    columns = "i AS id, HASH(i) % 1000003 / 7 AS x, 'c' || i % 40 AS city, 'l' || i % 4 AS land, i % 3 AS third"
    views = [database.view(f"SELECT {columns} FROM RANGE({rows}) r(i)") for rows in (30_000, 300_000)]
    for view in views:
        fetched.append(0)
        space = live(view).search("land=l1, third=2")
        assert [len(space.predecessors), len(space.top(20))] == [2, 20]
        assert len(space.successors) > 10
    assert fetched[1] <= 1.01 * fetched[0]


@pytest.fixture
def costly_scans(monkeypatch):
    monkeypatch.setattr(DuckDB, "has_costly_scans", True)


def shops(rows):
    random = np.random.default_rng(1)
    columns = {
        name: [f"{name}{at}" for at in random.integers(size, size=rows)]
        for name, size in {"x": 6, "y": 7, "z": 8}.items()
    }
    return pa.table({"id": random.permutation(rows), "late": np.arange(rows) % 2} | columns)


@on("duckdb")
def test_a_walk_reuses_what_it_has_counted(database, live, queries, costly_scans):
    table = shops(20_000)
    found, expected = live(database.load(table), show_sql=True), ersm.open(table)
    queries()
    same_counts(found, expected, "")
    assert queries() == []
    same_step(found, expected, ""), same_step(found, expected, "x1"), queries()
    same_step(found, expected, "x1, y2")
    assert sum("GROUP BY" in sql for sql in queries()) == 1
    same_step(found, expected, "x1, y2, z3")
    assert all("WHERE (" in sql for sql in queries())


@on("duckdb")
@pytest.mark.parametrize("kind", [pa.int64(), pa.string()])
def test_a_page_is_sought_among_the_first_rows(kind, database, live, queries, costly_scans, monkeypatch):
    monkeypatch.setattr(limits, "SQL_PROFILED_VALUES", 500)
    table = shops(20_000)
    table = table.set_column(0, "id", table["id"].cast(kind)).sort_by("id")
    table = table.set_column(1, "late", pa.array(["no"] * 15_000 + ["yes"] * 5000))
    found, expected = live(database.load(table[::-1]), id="id", show_sql=True), ersm.open(table, id="id")
    for text, start, tries in [("", 0, 1), ("x1", 5, 1), ("late=yes", 0, 2), ("x1, y2", 30, 1)]:
        ours, theirs = same_counts(found, expected, text)
        queries()
        assert ids(ours, start=start, count=10) == ids(theirs, start=start, count=10)
        asked = queries()
        assert len(asked) == tries
        assert ("<=" in asked[0]) == (kind == pa.int64() or start < 30)
