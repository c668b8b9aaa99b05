"""Each engine's own types, and columns that cannot be read."""

import uuid
from contextlib import closing
from urllib.parse import urlsplit

import numpy as np
import pyarrow as pa
import pytest

import ersm
from ersm.options import ReadOptions
from ersm.sql.opening import session_for
from tests.sql.agreement import ids
from tests.sql.conftest import on


def make(database, columns, *rows):
    name = database.new_name("TABLE")
    values = ", ".join(f"({row})" for row in rows)
    database.execute(f"CREATE TABLE {name} ({columns})", f"INSERT INTO {name} VALUES {values}")
    return name


@pytest.fixture
def both(database, live):
    """A table counted live, and mined."""
    return lambda name, **options: (live(name, **options), ersm.build(database.url, 1, table=name, **options))


def cells(lattice, column):
    return [resource.cells[column] for resource in lattice.root.resources()]


@on("duckdb", "postgresql", "mysql", "spark")
def test_a_decimal_zero_is_a_number(database, both):
    rows = ["0, 0", "0, 0", "0.10, 1", "0.25, 1"]
    for lattice in both(make(database, "rate DECIMAL(2, 2), fine DECIMAL(12, 8)", *rows), measures=["rate"]):
        assert lattice.root.measure("rate").mean == pytest.approx(0.0875)
        assert (cells(lattice, "rate"), cells(lattice, "fine")) == (["0", "0", "0.1", "0.25"], [*"0011"])


@on("duckdb", "postgresql")
@pytest.mark.parametrize("kind", ["DATE", "TIMESTAMP", "TIMESTAMPTZ"])
def test_endless_dates_are_compared(database, both, kind):
    rows = ["1, 'infinity'", "2, '2024-03-01 12:00'", "3, '-infinity'", "4, NULL", "5, '2023-03-01 12:00'"]
    for lattice in both(make(database, f"id INT PRIMARY KEY, ends {kind}", *rows)):
        assert ids(lattice.search("ends>2024-01-01")) == ["1", "2"]
        assert ids(lattice.search("ends<2024")) == ["3", "5"]
        assert ids(lattice.search("ends=infinity")) == ["1"]
        assert ids(lattice.root, sort="ends") == [*"35214"]


@on("postgresql")
def test_a_point_is_no_number(database, both):
    name = make(database, "place POINT, span NUMRANGE", "'(10,40)', '(1,5)'", "'(10,400)', '(1,5)'")
    for lattice in both(name):
        assert (cells(lattice, "place"), cells(lattice, "span")) == (["(10,40)", "(10,400)"], ["(1,5)"] * 2)


@on("postgresql")
def test_a_nested_domain_is_read_as_its_type(database, both):
    inner, outer = database.new_name("DOMAIN"), database.new_name("DOMAIN")
    database.execute(f"CREATE DOMAIN {inner} AS TIMESTAMPTZ", f"CREATE DOMAIN {outer} AS {inner}")
    name = make(database, f"seen {outer}", "'2024-01-01 01:00Z'", "'2024-01-01 12:00Z'")
    for lattice in both(name, columns={"seen": {"zone": "America/New_York"}}):
        assert lattice.search("seen=2023-12-31").card == 1


@on("duckdb", "postgresql", "mysql")
def test_short_floats_stay_apart(database, both):
    some = np.random.default_rng(0).normal(size=20) * 10.0 ** np.arange(-10, 10)
    numbers = np.sort(np.array([1234567, 1234568, 16777216, 0.1, 0, 1 / 3, 123456.7, *some], np.float32))
    for lattice in both(database.load(pa.table({"x": numbers}))):
        assert list(map(float, cells(lattice, "x"))) == [float(str(number)) for number in numbers]
        assert lattice.search("x=1234567").card == 1


@on("mysql")
def test_geometry_is_well_known_text(database, both):
    line = "ST_GeomFromText('LINESTRING(0 0,1 1)')"
    for lattice in both(make(database, "p POINT, g GEOMETRY, l LINESTRING", f"POINT(10, 40), POINT(1, 2), {line}")):
        assert lattice.root.top(1)[0].cells == {"p": "POINT(10 40)", "g": "POINT(1 2)", "l": "LINESTRING(0 0,1 1)"}


@pytest.mark.parametrize("database", ["mysql"], indirect=True)
def test_a_vector(database, both):
    for lattice in both(make(database, "kind TEXT, v VECTOR(2)", "'a', TO_VECTOR('[1,2]')", "'b', NULL")):
        assert (lattice.search("kind=a").card, cells(lattice, "v")) == (1, ["0000803f00000040", ""])


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_very_large_weights(database, live):
    table = pa.table({"kind": ["a", "b"], "w": [9_000_000_000_000_000_000, 1]})
    assert live(database.load(table), weight="w").root.weight == ersm.open(table, weight="w").root.weight == 9e18


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_weights_that_overflow_are_refused(database, live):
    with pytest.raises(ersm.ErsmError, match="too large to add up"):
        live(database.load(pa.table({"kind": ["a", "b"], "w": [1e308, 1e308]})), weight="w")


def test_regular_expressions_mean_the_same(database):
    database.execute("SELECT 1")  # which makes the file of a database that has one
    with closing(session_for(database.url, ReadOptions())) as session:
        engine = session.engine
        text = engine.exact(engine.string("Éa1.b22"))
        tests = [f"CASE WHEN {engine.matches(text, pattern)} THEN 1 ELSE 0 END" for pattern in (r"^.a1\.", "A")]
        replaced = engine.fetched(engine.replaced(text, "([a-z])[0-9]+", r"<\1>"))
        assert tuple(session.query(f"SELECT {', '.join(tests)}, {replaced}")[0]) == (1, 0, "É<a>.<b>")


@on("sqlite")
def test_bytes_that_are_not_utf8(database, both):
    name = make(database, "kind, word", "'a', CAST(X'636166e9' AS TEXT)", "'b', CAST(X'636166e8' AS TEXT)", "'b', 'x'")
    for lattice in both(name, facets=["kind", "word"]):
        words = [name for name in lattice.schema.names if name.startswith("word=caf")]
        assert [lattice.search([word]).card for word in words] == [1, 1]
        assert lattice.search("kind=b").card == 2


@on("sqlite")
def test_a_collation_that_only_its_author_has(database, both):
    with database.connected() as connection:
        connection.create_collation("LOCALIZED", lambda a, b: (a > b) - (a < b))
        connection.executescript(
            "CREATE TABLE t (kind TEXT, word TEXT COLLATE LOCALIZED); CREATE INDEX i ON t (word);"
            "INSERT INTO t VALUES ('a', 'x'), ('a', 'x'), ('b', 'y')"
        )
    for lattice in both("t", id="kind", facets=["kind", "word"]):
        space = lattice.search("word=x")
        assert ids(space) == ["a", "a #2"]
        assert lattice.counts.constants(space.label) == {"kind": "a", "word": "x"}


def check_left_out(url, name, cause):
    for way in (ersm.open, ersm.build):
        with way(url, table=name, id="kind", facets=["kind"]) as lattice:
            space = lattice.search("kind=a")
            assert ids(space) == ["a", "a #2"]
            assert lattice.counts.constants(space.label) == {"kind": "a"}
            assert [caveat for caveat in lattice.caveats if "'secret' cannot be read" in caveat and cause in caveat]
        with pytest.raises(ersm.ErsmError, match="'secret' cannot be read"):
            way(url, table=name, facets=["kind", "secret"])


@pytest.mark.parametrize("database", ["postgresql", "mysql", "mariadb"], indirect=True)
def test_a_column_without_the_privilege_is_left_out(database):
    name, url = make(database, "kind TEXT, secret TEXT", "'a', 'x'", "'a', 'y'", "'b', 'z'"), urlsplit(database.url)
    user, password = f"u_{uuid.uuid4().hex[:8]}", uuid.uuid4().hex
    login = "PASSWORD" if database.engine == "postgresql" else "IDENTIFIED BY"
    database.execute(f"CREATE USER {user} {login} '{password}'")
    try:
        database.execute(f"GRANT SELECT (kind), INSERT (secret) ON {name} TO {user}")
        check_left_out(database.url.replace(f"{url.username}:{url.password}", f"{user}:{password}"), name, "denied")
    finally:
        database.execute(f"DROP TABLE {name}", f"DROP USER {user}")


@on("sqlite", "duckdb", "postgresql", "spark")
def test_a_column_whose_cell_fails_is_left_out(database):
    name = make(database, "kind VARCHAR(9), n VARCHAR(9)", "'a', '1'", "'a', '2'", "'b', 'x'")
    failing = "JSON(n)" if database.engine == "sqlite" else "CAST(n AS INT)"
    check_left_out(database.url, database.view(f"SELECT kind, {failing} AS secret FROM {name}"), "")


@on("postgresql", "mysql")
def test_a_wide_table_without_a_key(database, both):
    rows = [", ".join([first, *["0"] * 898, last]) for first, last in (("NULL", "1"), ("1", "NULL"), ("1", "2"))]
    name = make(database, ", ".join(f"c{at} SMALLINT" for at in range(900)), *rows)
    for lattice in both(name, facets=["c0"]):
        assert cells(lattice, "c899") == ["2", "", "1"]
