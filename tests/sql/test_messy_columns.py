"""Seeded tables of messy columns of every kind. Each engine reads them as their file is read."""

import csv
import random
from urllib.parse import urlsplit

import pyarrow as pa
import pytest

import ersm
from ersm.core import limits
from ersm.frontend import Source
from ersm.sql import column, folding
from tests.sql.agreement import ids, same_concepts, same_counts
from tests.sql.conftest import on

ROWS = 500
SLIPS = ["9999,50", "1,23", "12,34.5", "1.2.3", "--5", "1e", "(-3)", "0x1F", "1_000", "inf", "1 2", "٣", "1e999"]
WORDS = ["unknown", "ask at the desk", "about 4", "about 5", "about 6", "?", "free of charge", "Unknown"]
BLANKS = ["", "NA", "#DIV/0!", " n/a ", None]
ODD_NUMBERS = ["007", "00", "+5", " 12 ", "5.", ".5", "1e-300", "2E+295", "−4", "(7)", "12345678901234567"]
MEMBERS = ["Rock", "rock", "jazz", "Small (mouse, rat, vole)", "rat", "Été", "été", "hip hop", "UK", "uk"]


def amount(rng):
    return f"{rng.uniform(0, 90_000):,.2f}"


def european(rng):
    return amount(rng).translate(str.maketrans(",.", ".,"))


def title(rng):
    start = rng.choice(
        ["part ", "Part ", "part", "Éa", "éb", "Straße ", "STRASSE ", "ΟΔΟΣ", "Οδος", "İ", "a-", "_", ""]
    )
    return (
        f"{start}{rng.choice(['', '0'])}{rng.randrange(10 ** rng.randint(1, 4))}{rng.choice(['', 'x', ' b', '.10z'])}"
    )


NUMBERS = {
    "whole": lambda rng: str(rng.randrange(-50, 5000)),
    "fraction": lambda rng: repr(round(rng.gauss(0, 100), rng.randint(1, 9))),
    "amount": amount,
    "euros": lambda rng: f"{european(rng)}\xa0€",
    "dollars": lambda rng: rng.choice(["${}", "-${}", "(${})"]).format(amount(rng)),
    "percent": lambda rng: f"{rng.uniform(0, 100):.1f}{rng.choice(['%', ' %'])}",
    "length": lambda rng: f"{rng.randrange(1, 900)} {rng.choice(['sec', 'secs'])}",
    "flagged": lambda rng: rng.choice([":", *[f"{rng.randrange(3000)}{flag}" for flag in ["", "", "", " e", " p"]]]),
    "year": lambda rng: str(rng.randrange(1900, 2024)),
    "stars": lambda rng: rng.choice(["1", "1.0", "2", "2.5", "2.50", "3.05"]),
}
OTHERS = {
    "day": lambda rng: (
        f"{rng.randint(1, 28):02}/{rng.randint(1, 3):02}/2024 {rng.randrange(24)}:{rng.randrange(60):02}"
    ),
    "kind": lambda rng: rng.choice(MEMBERS),
    "tags": lambda rng: ", ".join(rng.sample(MEMBERS, rng.randint(1, 4))),
    "title": title,
}


def messy_table(seed):
    """Each column has a few odd cells, each once, so that none is among the commonest values."""
    rng = random.Random(seed)
    columns = {"id": [f"r{row:03}" for row in range(ROWS)]}
    for name, make in (NUMBERS | OTHERS).items():
        odd = rng.sample(BLANKS, 2) + rng.sample(WORDS, rng.choice([0, 0, 1, 2, 6]))
        if name in NUMBERS:
            odd += rng.sample(SLIPS, rng.choice([0, 1, 1, 2])) + rng.sample(ODD_NUMBERS, rng.choice([0, 1, 2]))
        cells = [make(rng) for _ in range(ROWS - len(odd))] + odd
        rng.shuffle(cells)
        columns[name] = cells
    return columns


def as_file(columns, path):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


@pytest.fixture
def few_seen(monkeypatch):
    """What a long table does to the reading of a column, on a short one."""
    monkeypatch.setattr(limits, "SQL_PROFILED_VALUES", 60)
    monkeypatch.setattr(column, "FEW_VALUES", 40)
    monkeypatch.setattr(folding, "_SAMPLE", 3)


def check_agreement(database, live, tmp_path, cells, **options):
    found = live(database.load(pa.table(cells)), id="id", **options)
    expected = ersm.open(as_file(cells, tmp_path / "t.csv"), id="id", **options)
    assert {name: rule["type"] for name, rule in found.counts.rules.items()} == dict(expected.counts.columns)
    same_concepts(found, expected)
    same_counts(found, expected, "")
    assert list(found.root.resources()) == list(expected.root.resources())
    for name, kind in expected.counts.columns.items():
        assert ids(found.root, sort=name) == ids(expected.root, sort=name), name
        if kind == "number":
            assert found.root.measure(name) == pytest.approx(expected.root.measure(name)), name
            assert found.search(f"{name}>2.5").card == expected.search(f"{name}>2.5").card, name
    return found, expected


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize("seed", range(4))
def test_messy_columns(database, live, tmp_path, request, seed):
    if seed:
        request.getfixturevalue("few_seen")
    found, expected = check_agreement(database, live, tmp_path, messy_table(seed))
    assert list(expected.counts.columns.values()).count("number") >= 3
    for text in ("tags=rat", 'tags="Small (mouse, rat, vole)"', "tags=rock, kind", "title~strasse", "title~Σ"):
        assert found.search(text).card == expected.search(text).card > 0, text


@on("spark")
def test_messy_columns_on_a_cluster(database, live, tmp_path, few_seen):
    columns = messy_table(1)
    check_agreement(database, live, tmp_path, {name: columns[name] for name in ("id", "length", "dollars", "title")})


@on("sqlite", "duckdb", "postgresql", "mysql")
@pytest.mark.parametrize(
    ("odd", "kind"),
    [
        (["9999,50"], "number"),
        (WORDS[:4], "number"),
        (WORDS, "text"),
        (["€5", "$5"], "text"),
        (["9,0", "0,500"], "number"),
    ],
)
def test_rare_cells_decide_as_in_a_file(database, live, tmp_path, few_seen, odd, kind):
    rng = random.Random(0)
    cells = [amount(rng) for _ in range(ROWS)] + odd
    columns = {"id": [f"r{row:03}" for row in range(len(cells))], "x": cells}
    found, expected = check_agreement(database, live, tmp_path, columns)
    assert found.counts.columns["x"] == kind
    assert found.caveats == expected.caveats


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_a_column_that_is_said_to_be_numbers(database, live, tmp_path, few_seen):
    """It may have any number of strays."""
    rng = random.Random(0)
    cells = [rng.choice([amount(rng), f"{rng.randrange(9999)},5", f"no. {row}"]) for row in range(ROWS)]
    columns = {"id": [f"r{row:03}" for row in range(ROWS)], "x": cells}
    check_agreement(database, live, tmp_path, columns, columns={"x": {"type": "number", "decimal": "."}})


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_an_order_and_a_hidden_column(database, live, tmp_path):
    columns = {"id": [*"abcd"], "size": ["large", "small", None, "odd"], "secret": [*"xxyy"]}
    rules = {"size": {"order": ["small", "large"]}, "secret": "hidden"}
    found, _ = check_agreement(database, live, tmp_path, columns, columns=rules)
    assert (ids(found.root, sort="size"), list(found.counts.columns)) == ([*"badc"], ["id", "size"])


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_an_index_of_a_table_is_updated_and_holds_no_password(database, tmp_path, monkeypatch):
    name = database.load(pa.table({"kind": ["a", "b"]}))
    ersm.build(database.url, 1, table=name).save(index := tmp_path / "t.idx")
    if password := urlsplit(database.url).password:
        assert password.encode() not in index.read_bytes()
        monkeypatch.setenv("PGPASSWORD", password)
        monkeypatch.setenv("MYSQL_PWD", password)
    source = Source(str(index), None, {})
    assert not source.changed_files()
    database.insert(name, pa.table({"kind": ["a"]}))
    assert bool(source.changed_files()) == (database.engine in ("sqlite", "duckdb"))
    assert ersm.update(index).search("a").card == 2


@on("sqlite")
def test_a_thousands_point_that_sqlite_took_for_a_decimal_one(database, live):
    database.execute("CREATE TABLE t (x NUMERIC)", "INSERT INTO t VALUES ('1.234'), ('2,5'), ('1.000,5'), ('3')")
    assert live("t").root.measure("x").sum == 1234 + 2.5 + 1000.5 + 3
