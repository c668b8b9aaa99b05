"""A table gives the same answers live, mined from its database, and read from a file."""

import random
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.csv
import pytest

import ersm
from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.sql import column
from tests.conftest import PENGUINS
from tests.sql.agreement import described, ids, same_concepts, same_counts, same_grid, same_step
from tests.sql.conftest import on

ALL_BUT_SPARK = on("sqlite", "duckdb", "postgresql", "mysql")
TAGS = ["devel::lang:c", "devel::lang:perl", "devel::editor", "game::board", "Game::board", "role::app", "ro%e::_pp"]
ODD_VALUES = [
    "a",
    "A",
    "a ",
    " a",
    "ä",
    "it's",
    "back\\",
    '"',
    "%s",
    "${x}",
    "?",
    ":p",
    "';--",
    "日本",
    "🙂",
    "x\ny",
    "",
    None,
]


def shop(rows=400):
    rng = random.Random(1)

    def cells(make, blank=0.1):
        return [None if rng.random() < blank else make() for _ in range(rows)]

    def moment():
        return datetime(2023, 12, 30) + timedelta(minutes=rng.randrange(6000))

    cities = cells(lambda: rng.randrange(30))
    return pa.table(
        {
            "id": range(1, rows + 1),
            "city": [None if city is None else f"city {city}" for city in cities],
            "land": ["L0" if city is None else f"L{city // 2}" for city in cities],
            "tags": cells(lambda: "|".join(rng.sample(TAGS, rng.randint(1, 3)))),
            "sizes": cells(lambda: rng.sample(["S", "M", "L", "XL"], rng.randint(0, 3))),
            "price": pa.array(cells(lambda: Decimal(rng.randrange(1, 9000)) / 100), pa.decimal128(10, 2)),
            "ratio": cells(lambda: rng.choice([0.0, rng.gauss(0, 50)])),
            "stars": cells(lambda: rng.choice([0.1, 1.0, 2.5, 1e-7, 0.1 + 0.2])),
            "stock": cells(lambda: rng.choice([-999, *range(200)])),
            "is_new": cells(lambda: rng.random() < 0.5),
            "day": cells(lambda: date(2022, 12, 1) + timedelta(rng.randrange(90))),
            "at": cells(moment),
            "paid": pa.array(cells(lambda: moment().replace(tzinfo=UTC)), pa.timestamp("us", "UTC")),
            "title": cells(lambda: f"{rng.choice(['Été', 'hiver', '100%'])} no. {rng.randrange(10**6)}"),
            "mass": cells(lambda: rng.choice([0.1, 0.25, 3.0]), blank=0),
        }
    )


@pytest.fixture(params=["all values seen", "most values unseen"])
def profiling(request, monkeypatch):
    """What a long table does to the reading of a column, on a short one."""
    if request.param == "most values unseen":
        monkeypatch.setattr(limits, "SQL_PROFILED_VALUES", 60)
        monkeypatch.setattr(column, "FEW_VALUES", 40)


def test_penguins_live_equal_their_file(database, live):
    table = pyarrow.csv.read_csv(PENGUINS, convert_options=pyarrow.csv.ConvertOptions(strings_can_be_null=True))
    found, expected = live(database.load(table)), ersm.open(PENGUINS)
    same_concepts(found, expected)
    for text in ("", "Adelie, Dream, female"):
        ours, theirs = same_step(found, expected, text)
        assert found.counts.constants(ours.label) == expected.counts.constants(theirs.label)
    same_grid(found, expected, "male", ["species", "island"], "body_mass_g")


@ALL_BUT_SPARK
def test_penguins_imported_as_text_equal_their_file(database, live, profiling):
    names = pyarrow.csv.read_csv(PENGUINS).column_names
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
    name = database.load(pyarrow.csv.read_csv(PENGUINS, convert_options=as_text))
    found, expected = live(name, min_card=30), ersm.build(PENGUINS, 30)
    same_concepts(found, expected)
    for text in ("", "Gentoo, male", "bill_length_mm>45.5, !Biscoe"):
        same_step(found, expected, text)
    mined = ersm.build(database.url, 30, table=name)
    assert list(mined) == list(expected)
    assert found.search("Dream").top(20) == mined.search("Dream").top(20)


def check_shop(database, live, texts):
    options = {"id": "id", "weight": "mass", "missing": ["-999"]}
    name = database.load(shop())
    found, expected = live(name, **options), ersm.open(shop(), **options)
    same_concepts(found, expected)
    for text in texts[:2]:
        ours, theirs = same_step(found, expected, text)
    assert ids(ours) == ids(theirs)
    assert ours.measure("price") == pytest.approx(theirs.measure("price"))
    same_grid(found, expected, "", ["land", "tags=devel", "at=2024-01"], "ratio")
    for text in texts[2:]:
        assert same_counts(found, expected, text)[0].card
    mined = ersm.build(database.url, 100, table=name, **options)
    same_concepts(mined, expected)
    assert list(found.root.resources()) == list(mined.root.resources())
    return found, expected


@ALL_BUT_SPARK
def test_typed_columns_equal_a_frame(database, live, profiling):
    steps = ["tags=devel::lang, day=2023, sizes=M", "city, tags, price, at, paid, day, stock, ratio"]
    scopes = ["ratio>=0, stock<50", "!price>20|is_new=true", "stars=0.30000000000000004", "at<2024-01-02", "!tags"]
    scopes += ["day=2023-01-05..2023-02", "title~éTÉ", "title~0%", "!title~hiver", "city~Y 1", "tags~ro%"]
    found, expected = check_shop(database, live, steps + scopes)
    for sort in ("city", "price", "ratio", "stock", "day", "paid", "is_new"):
        for descending in (False, True):
            page = {"start": 150, "count": None if descending else 240, "sort": sort, "descending": descending}
            assert ids(found.root, **page) == ids(expected.root, **page), sort


@on("spark")
def test_typed_columns_equal_a_frame_on_a_cluster(database, live, monkeypatch):
    monkeypatch.setattr(limits, "SQL_PROFILED_VALUES", 300)
    texts = ["tags=devel::lang, day=2023, sizes=M", "land=L3", "stars=0.1, !title~éTÉ, at<2024-01-02, ratio>=0"]
    check_shop(database, live, texts)


def test_names_and_values_stay_text(database, live):
    names = ["it's", 'a "b" `c`', "%s ${x}", "true", "k"]
    rng = random.Random(2)
    table = pa.table({"id": range(120)} | {name: rng.choices(ODD_VALUES, k=120) for name in names})
    options = {"id": "id", "facets": names}
    found, expected = live(database.load(table, stem="o'd\"d`; %"), **options), ersm.open(table, **options)
    same_concepts(found, expected)
    same_step(found, expected, "")
    assert list(found.root.resources()) == list(expected.root.resources())
    odd_names = [name for name in expected.schema.names if name.startswith("it's=")]
    assert {"it's=a", "it's=A", "it's=ä"} < set(odd_names)
    for part in [odd_names[:7:2], odd_names[1:7:2], odd_names[7::2], odd_names[8::2]]:
        same_counts(found, expected, ["|".join(part), "!true"])


@ALL_BUT_SPARK
def test_numbers_and_dates_as_people_write_them(database, live, profiling):
    rng = random.Random(3)
    amounts = [f"{rng.randrange(1, 90)}.{rng.randrange(1000):03},5 €" for _ in range(297)]
    stamps = [
        f"{rng.randint(10, 28)}/{rng.randint(1, 2)}/2024 {rng.randrange(24)}:{rng.randrange(60):02}" for _ in range(299)
    ]
    table = pa.table({"id": range(300), "amount": [*amounts, "NA", "unknown", "(7,5)"], "when": [*stamps, "never"]})
    options = {"id": "id", "facets": ["amount", "when"]}
    found, expected = live(database.load(table), **options), ersm.open(table, **options)
    same_concepts(found, expected)
    for text in ("amount", "when=2024-02", "amount=unknown", "amount<0", "when>2024-01-20"):
        assert same_step(found, expected, text)[0].card
    assert found.root.measure("amount") == pytest.approx(expected.root.measure("amount"))
    assert ids(found.root, sort="when") == ids(expected.root, sort="when")


@ALL_BUT_SPARK
@pytest.mark.parametrize("is_profiled_whole", [True, False])
def test_inclusions_that_a_few_rows_cannot_settle(database, live, monkeypatch, is_profiled_whole):
    """Sorted rows, rare values, a list and a hierarchy over values each need a further query."""
    monkeypatch.setattr(limits, "SQL_PROFILED_VALUES", 20_000 if is_profiled_whole else 100)
    rng = random.Random(4)
    shops = sorted(min(rng.randrange(40), rng.randrange(40)) for _ in range(8000))
    table = pa.table(
        {
            "id": range(len(shops)),
            "shop": [f"s{shop}" for shop in shops],
            "town": [f"t{shop // 2 if row != 7000 else 0}" for row, shop in enumerate(shops)],
            "tags": [
                "|".join(rng.sample([f"of{shop // 3}", f"x{rng.randrange(20)}", f"y{rng.randrange(9)}"], 3))
                for shop in shops
            ],
            "half": [["early", "late"][shop > 10] for shop in shops],
        }
    )
    found, expected = live(database.load(table), id="id"), ersm.open(table, id="id")
    for text in ("", "half=late", "tags=y3"):
        same_step(found, expected, text)


@on("duckdb", "postgresql", "spark")
def test_a_zoned_timestamp_gives_the_day_in_utc_or_in_the_zone_named(database, live, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    monkeypatch.setenv("PGTZ", "Pacific/Auckland")
    name = database.load(pa.table({"at": [datetime(2024, 1, 1, hour, tzinfo=UTC) for hour in (1, 12, 23)]}))
    assert live(name).search("at=2024-01-01").card == 3
    assert live(name, columns={"at": {"zone": "America/New_York"}}).search("at=2023-12-31").card == 1


@on("duckdb", "postgresql", "mysql", "spark")
def test_a_short_float_means_its_shortest_spelling(database, live):
    lattice = live(database.load(pa.table({"x": pa.array([0.1, 0.1, 0.7, None], pa.float32())})))
    assert [lattice.search(text).card for text in ("x=0.1", "x>0.1", "x<=0.7")] == [2, 1, 3]


@on("duckdb", "postgresql", "spark")
def test_nan_is_missing_and_infinity_is_no_number(database, live, profiling):
    table = pa.table(
        {"id": range(105), "x": [*(at / 3 for at in range(100)), -0.0, *map(float, ["nan", "inf", "-inf"]), None]}
    )
    found, expected = live(database.load(table), id="id"), ersm.open(table, id="id")
    same_concepts(found, expected)
    same_counts(found, expected, "x>=0")
    assert found.root.measure("x") == pytest.approx(expected.root.measure("x"))


@on("sqlite")
def test_cells_of_mixed_types(database, live):
    database.execute(
        "CREATE TABLE t (x)", "INSERT INTO t VALUES (1), (1.0), ('1'), ('a' || CHAR(0) || 'b'), (X'00ff'), (NULL)"
    )
    lattice = live("t")
    assert [lattice.search([name]).card for name in ("x=1", 'x="a\0b"', "x=00ff", "!x")] == [3, 1, 1, 1]


def test_a_view(database, live):
    name = database.load(pa.table({"kind": ["a", "b", "a", "a"], "n": [1, 2, 3, 3]}))
    lattice = live(database.view(f"SELECT kind, n * 2 AS twice FROM {name} WHERE n > 1"))
    assert [(s.card, s.weight, s.closed_view) for s in lattice.root.successors] == [
        (2, 2, ("kind=a", "twice=6")),
        (1, 1, ("kind=b", "twice=4")),
    ]


@ALL_BUT_SPARK
@pytest.mark.parametrize(
    ("key", "options", "expected"),
    [
        (["n"], {}, ["2", "9", "10", "11"]),
        (["n", "kind"], {}, ["2, b", "9, a", "10, b", "11, a"]),
        ([], {}, ["a, 9, ", "a, 11, x", "b, 2, y", "b, 10, x"]),
        (["n"], {"id": "mark"}, ["x", "x #2", "y", "row 4"]),
    ],
)
def test_ids_and_the_order_of_ties(database, live, key, options, expected):
    name = database.load(pa.table({"kind": [*"baba"], "n": [10, 9, 2, 11], "mark": ["x", None, "y", "x"]}), key)
    found, mined = live(name, **options), ersm.build(database.url, 1, table=name, **options)
    assert ids(found.root) == ids(mined.root) == expected
    assert ids(found.search("kind=a")) == ids(mined.search("kind=a"))
    assert [(s.card, s.weight, s.closed_view) for s in found] == described(mined)


@ALL_BUT_SPARK
@pytest.mark.parametrize(("weight", "told"), [(0.0, "the weight is '0'"), (None, "the weight is blank")])
def test_a_bad_weight_is_refused(database, live, weight, told):
    with pytest.raises(ErsmError, match=told):
        live(database.load(pa.table({"kind": ["a", "b"], "w": [2.0, weight]})), weight="w")


@ALL_BUT_SPARK
def test_an_empty_table_is_refused(database, live):
    with pytest.raises(ErsmError, match="has no resources"):
        live(database.load(pa.table({"kind": pa.array([], pa.string())})))


@ALL_BUT_SPARK
def test_tagging_rows(database, live):
    name = database.load(pa.table({"item": [*"aabc"], "label": [*"xyxy"]}))
    assert ids(live(name, resource="item", tag="label").search("x")) == ["a", "b"]
