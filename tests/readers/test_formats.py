import datetime
import json
import unicodedata

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ersm
from ersm.core.cancel import Cancellation
from ersm.core.errors import Cancelled
from ersm.core.progress import reporting_to
from tests.conftest import SAMPLES, run
from tests.readers.support import ORDERS, context_of, named_views, notes_of, refused, views

RECIPES, WORKBOOK = SAMPLES / "recipes.jsonl", SAMPLES / "workbook.xlsx"


def test_orders():
    first = {"date=2024-01-15", "city=Zürich", "drink=espresso", "extras=sugar", "price=3.5", "cups=1"}
    assert named_views(ORDERS)[0] == ("A-101", first)


SAME_TABLE = {
    "Parquet": lambda: SAMPLES / "orders.parquet",
    "xlsx": lambda: WORKBOOK,
    "pandas": lambda: pd.read_csv(ORDERS, parse_dates=["date"]),
    "pandas, indexed": lambda: pd.read_csv(ORDERS, index_col="order", dtype={"extras": "category"}),
    "Polars": lambda: pl.read_csv(ORDERS, try_parse_dates=True, schema_overrides={"extras": pl.Categorical}),
    "Polars, with lists": lambda: pl.read_csv(ORDERS).with_columns(pl.col("extras").str.split("|")),
    "Arrow": lambda: pq.read_table(SAMPLES / "orders.parquet"),
    "Arrow, in batches": lambda: pq.read_table(SAMPLES / "orders.parquet", read_dictionary=["city"]).to_reader(5),
    "dicts": lambda: pl.read_csv(ORDERS).to_dicts(),
}


@pytest.mark.parametrize("kind", SAME_TABLE)
def test_one_table_in_every_form(kind):
    assert named_views(SAME_TABLE[kind]()) == named_views(ORDERS)


def test_parquet_in_several_row_groups(tmp_path):
    pl.read_csv(ORDERS).write_parquet(tmp_path / "orders", row_group_size=5)
    assert named_views(tmp_path / "orders") == named_views(ORDERS)


@pytest.mark.parametrize(
    "name",
    ["orders.csv", "orders.parquet", "workbook.xlsx", "recipes.jsonl", "shapes.cxt", "baskets.dat", "books.yaml"],
)
def test_standard_input(name):
    piped = run("search", "-", "--json", input=(SAMPLES / name).read_bytes())
    assert json.loads(piped.stdout) == json.loads(run("search", SAMPLES / name, "--json").stdout)


def test_typed_cells():
    late = datetime.datetime(2024, 1, 1, 23, 30, tzinfo=datetime.UTC)
    table = pa.table(
        {
            "when": pa.array([late, None], pa.timestamp("us", "Asia/Tokyo")),
            "ok": [True, None],
            "size": pa.array([0.1, float("nan")], pa.float32()),
            "tags": [["a, b", None], []],
            "place": [{"city": "Lyon"}, None],
            "nothing": [None, None],
        }
    )
    assert views(table) == [{"when=2024-01-01", "ok=true", "size=0.1", 'tags="a, b"', "place.city=Lyon"}, set()]
    assert "when=2024-01-02" in views(table, columns={"when": {"zone": "Asia/Tokyo"}})[0]


def test_a_pandas_column_of_mixed_objects():
    assert views(pd.DataFrame({"x": [1, "a", None, 1.0, True]})) == [{"x=1"}, {"x=a"}, set(), {"x=1"}, {"x=true"}]


def test_accents_are_one_value_however_they_are_stored():
    assert views(pa.table({"x": ["é", unicodedata.normalize("NFD", "é")]})) == [{"x=é"}, {"x=é"}]


def test_json_records_in_every_wrapping(file):
    records = [json.loads(line) for line in RECIPES.read_text(encoding="utf-8").splitlines()]
    expected = named_views(RECIPES)
    assert expected[1][1] >= {"ingredients=eggs", "ingredients=butter", "cooking.method=pan", "vegan=false"}
    assert named_views(file(json.dumps(records, indent=1), "a.json")) == expected
    assert named_views(file(json.dumps(records), "a.jsonl")) == expected
    assert named_views(file(json.dumps({"count": 7, "results": records}), "a.json")) == expected
    assert named_views(pl.DataFrame(records)) == expected


def test_a_list_of_objects_gives_a_column_for_each_field(file):
    path = file('{"genres": [{"kind": "a"}, {"kind": "b"}]}\n{"genres": []}\n', "a.jsonl")
    assert views(path) == [{"genres.kind=a", "genres.kind=b"}, set()]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.dat", "1 2\n2 3 \n3  1 1\n"),
        ("a.dat", "1\t2\n2\t3\n3\t1\n"),
        ("a.jsonl", '["1", "2"]\n["2", "3"]\n["3", "1"]\n'),
        ("a.json", "[[1, 2], [2, 3], [3, 1]]"),
        ("a.yaml", "resources: {p: [1, 2], q: {tags: [2, 3]}, r: [3, 1]}"),
    ],
)
def test_lists_of_items(file, name, text):
    assert views(file(text, name)) == [{"1", "2"}, {"2", "3"}, {"1", "3"}]


def test_baskets_of_one_length_or_padded(file):
    assert views(file("a,b\nb,c\nc,a\n")) == [{"a", "b"}, {"b", "c"}, {"a", "c"}]
    assert views(file("a,b,\nb,c,a\nc,,\n")) == [{"a", "b"}, {"a", "b", "c"}, {"c"}]


def test_baskets_are_named_by_line(file):
    assert named_views(file("a b\n\nb\n", "a.dat")) == [("1", {"a", "b"}), ("3", {"b"})]


def test_content_decides_over_the_extension_and_format_over_both(file):
    path = file("kind\tsize\na\tbig\na\tsmall\n", "a.dat")
    assert views(path)[0] == {"kind=a", "size=big"}
    assert views(path, format="baskets")[0] == {"kind", "size"}


def test_native_names_stay_text(file):
    assert views(file("resources: {r: [no, on, 010, 1.10]}", "a.yaml")) == [{"no", "on", "010", "1.10"}]


def test_sheets():
    assert views(WORKBOOK, sheet="Planets") == views(WORKBOOK, sheet=2) == views(SAMPLES / "planets.tsv")
    assert "its sheets are orders, planets" in refused(WORKBOOK, sheet="moons")
    assert "not one" in refused(ORDERS, sheet="orders")


def test_a_cell_merged_down_belongs_to_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in ([], ["city", "drink"], ["Lyon", "tea"], [None, "cocoa"], [None, "tea"], ["Malmö", "tea"]):
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.save(path := tmp_path / "merged.xlsx")
    assert views(path)[:3] == [{"city=Lyon", "drink=tea"}, {"city=Lyon", "drink=cocoa"}, {"drink=tea"}]


def test_a_cover_sheet_and_a_title_are_passed(tmp_path):
    book = openpyxl.load_workbook(WORKBOOK)
    book["orders"].insert_rows(1, 3)
    book["orders"].insert_cols(1)
    book["orders"]["B2"] = "Sales"
    book.create_sheet("cover", 0).append(["Exported", "today"])
    book.save(tmp_path / "a.xlsx")
    assert named_views(tmp_path / "a.xlsx") == named_views(ORDERS)
    assert "read 'orders'" in notes_of(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("a.csv.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\0abc", "damaged gzip"),
        ("a.parquet", b"PAR1 cut", "Parquet"),
        ("a.xlsx", b"PK\x03\x04 cut", "workbook"),
        ("a.xls", b"\xd0\xcf\x11\xe0 cut", "workbook"),
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n{"a": }\n', "line 3"),
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n3\n', "record 3"),
        ("a.jsonl", '{"a": 1}\n{"a": 2, "a": 3}\n', "'a' comes twice"),
        ("a.yaml", "resources:\n  a: [b\n", "line 3"),
        ("a.yaml", "resources:\n  a: &x [*x]\n", "line 2: the alias"),
        ("a.yaml", "resources: {a: [b]}\n---\nresources: {c: [b]}\n", "line 2: another document"),
        ("a.yaml", "resource: {a: [b]}", "unknown key 'resource'"),
        ("a.yaml", "resources: {a: {weight: -1}}", "resource 'a'"),
        ("a.cxt", "B\n\n1\n2\n\nr\na\nb\nX\n", "line 9"),
        ("a.cxt", "B\n\n2\n2\n\nr\n", "need 6 lines"),
    ],
)
def test_bad_files(file, name, content, cause):
    assert cause in refused(file(content, name))


def test_bad_sources(tmp_path):
    assert "No such file" in refused(tmp_path / "absent.csv")
    assert "directory" in refused(tmp_path)
    assert "cannot read a int" in refused(7)
    assert "list of tags" in refused(["a", "b"])
    assert "no resources" in refused(pd.DataFrame({"a": []}))
    assert "no resources" in refused(pa.table({"a": pa.array([], pa.dictionary(pa.int8(), pa.string()))}))


def test_every_sample_builds():
    for path in [*SAMPLES.glob("*.*"), SAMPLES / "photos/tags.csv"]:
        if path.suffix != ".md" and path.name != "penguins.csv":
            assert len(ersm.build(path)) > len(context_of(path)) / 2, path


def test_a_long_yaml_file_can_be_cancelled_while_it_is_parsed(file):
    path = file("resources:\n" + "".join(f"  r{at}: [a, b]\n" for at in range(30_000)) + "  broken: [\n", "a.yaml")
    cancellation = Cancellation()

    def cancel_halfway(task, fraction):
        if 0.3 < (fraction or 0) < 0.9:
            cancellation.cancel()

    with cancellation.watching(), reporting_to(cancel_halfway), pytest.raises(Cancelled):
        ersm.open(path)
