import dataclasses

import pytest

import ersm
from ersm.options import ReadOptions
from tests.conftest import PENGUINS, ROOT, SAMPLES, refusal, run, run_json
from tests.readers.support import ORDERS, PHOTOS, refused, views


def test_id_weight_facets_and_measures():
    flags = ["--id", "city", "--weight", "7", "--facets", "Drink, extras", "--measures", "price"]
    found = run_json("search", ORDERS, "tea", *flags)
    assert (found["card"], found["weight"], found["closed_view"]) == (4, 8, ["drink=tea", "extras"])
    assert found["top"][0] == {"id": "Lyon #3", "weight": 4}
    assert found["measures"]["price"]["sum"] == 11.5


def test_no_header_delimiter_and_missing(file):
    found = views(file("a:x\na:?\n"), no_header=True, delimiter=":", missing="?")
    assert found == [{"column 1=a", "column 2=x"}, {"column 1=a"}]


def test_rules_for_columns(file):
    config = file(
        "facets: [price, cups, extras, date]\n"
        "columns:\n  price: {limits: [3, 4]}\n  cups: {type: text, missing: [1]}\n  extras: values\n  date: values\n",
        "config.yaml",
    )
    assert views(ORDERS, config=config)[1] == {"price=4..", "cups=2", 'extras="milk|sugar"', "date=2024-01-15"}


def test_flags_win_over_the_config(file):
    config = file("facets: [city]\ncolumns: {drink: shown}\n", "config.yaml")
    assert views(ORDERS, config=config, facets="drink")[0] == {"drink=espresso"}


def test_files_in_a_config_are_beside_it(file):
    file("hot: [tea, cocoa]", "kinds.yaml")
    assert ersm.open(ORDERS, config=file("schema: kinds.yaml", "config.yaml")).search("hot").card == 6


AWKWARD = 'no;null;when;date;n;Tags;c\nr1;NA;1/2/24;45306;1.234,5;"[""a"", ""b""]";\nr2;on;3/4/24;45307;?;[];\n'


@pytest.mark.parametrize(
    "arguments",
    [
        *([SAMPLES / name] for name in ("orders.csv", "animals.csv", "recipes.jsonl", "shopping.csv", "books.yaml")),
        [PENGUINS],
        [SAMPLES / "workbook.xlsx", "--sheet", "2", "--weight", "orbit_days"],
        [ORDERS, "--facets", "order,city", "--measures", "price", "--lowercase"],
        [ORDERS, "--resource", "city", "--tag", "extras"],
        [PHOTOS / "tags.csv", "--resource-table", PHOTOS / "photos.csv", "--weight", "views", "--epsilon", "0.4"],
        [PHOTOS / "tags.csv", "--schema", PHOTOS / "places.obo", "--user-table", PHOTOS / "users.csv"],
        [AWKWARD, "--date-order", "mdy", "--missing", "?"],
    ],
    ids=lambda arguments: getattr(arguments[0], "name", "awkward"),
)
def test_the_written_config_reads_the_same(file, arguments):
    source, *flags = arguments
    source = file(source) if isinstance(source, str) else source
    config = file(run("config", source, *flags).stdout, "config.yaml")
    assert run_json("search", source, "--config", config) == run_json("search", source, *flags)
    assert (
        run("export", source, "--format", "cxt", "--config", config).stdout
        == (run("export", source, "--format", "cxt", *flags).stdout)
        != ""
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--id orde", "Did you mean order"),
        ("--facets city,99", "no column '99'"),
        ("--weight city", "row 1 (line 2)"),
        ("--measures city", "not a column of numbers"),
        ("--format pdf", "one of"),
        ("--delimiter ab", "one character"),
        ("--decimal x", "one of"),
        ("--date-order unix", "dmy"),
        ("--epsilon x", "under 1"),
        ("--schema absent.yaml", "absent.yaml"),
        ("--config absent.yaml", "absent.yaml"),
    ],
)
def test_bad_flags(flags, cause):
    assert cause in refusal("info", ORDERS, *flags.split())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("facet: [city]", "unknown key 'facet'"),
        ("columns: {town: values}", "no column 'town'"),
        ("columns: {city: colours}", "one of"),
        ("columns: {city: ranges}", "no numbers"),
        ("columns: {city: dates}", "no dates"),
        ("columns: {date: {kind: ranges, type: date}}", "must be number"),
        ("columns: {price: {limits: [a]}}", "numbers"),
        ("columns: {date: {zone: Mars}}", "time zone"),
        ("[a]", "mapping"),
    ],
)
def test_bad_configs(file, text, cause):
    assert cause in refused(ORDERS, config=file(text, "config.yaml"))


def test_an_unknown_keyword():
    assert "Did you mean facets" in refused(ORDERS, facet="city")


def test_the_manual_names_every_flag():
    manual = (ROOT / "docs/inputs.md").read_text(encoding="utf-8")
    flags = ["--" + field.name.replace("_", "-") for field in dataclasses.fields(ReadOptions) if field.metadata]
    assert [flag for flag in flags if f"`{flag}" not in manual] == []
