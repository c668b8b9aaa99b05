"""The grid's measures, totals and layouts, against a reading of the rows, on every back end."""

import csv
import io
import random
import statistics
from decimal import Decimal
from itertools import product
from xml.etree import ElementTree

import pandas as pd
import pytest

import ersm
from tests.conftest import BOOKS, PENGUINS, refusal, run, run_json
from tests.test_names import opened  # noqa: F401

FUNCTIONS = {"sum": sum, "mean": statistics.mean, "median": statistics.median, "min": min, "max": max}


def rows():
    chance = random.Random(7)
    return [
        {
            "key": f"k{number}",
            "shop": chance.choice(["north", "south", "total", None]),
            "tags": "|".join(sorted(chance.sample("pqrs", chance.randrange(1, 4)))),
            "year": chance.choice([2023, 2024]),
            "price": chance.choice([None, 0.1, chance.randrange(-50, 900) / 10, chance.randrange(9)]),
            "buyer": chance.choice([None, *(f"b{buyer}" for buyer in range(30))]),
        }
        for number in range(250)
    ]


ROWS = rows()


def is_under(row, axis, heading):
    if heading == "":  # a total
        return True
    values = [] if row[axis] is None else str(row[axis]).split("|")
    return not values if heading is None else heading.partition("=")[2] in values


@pytest.mark.parametrize("rows_at_once", [60, 1000])
def test_every_cell_and_total(opened, rows_at_once, monkeypatch):  # noqa: F811
    monkeypatch.setattr("ersm.backends.bitmaps._ROWS_AT_ONCE", rows_at_once)
    lattice = opened(ROWS, {"id": "key", "facets": ["shop", "tags", "year"]})
    measures = [*(f"{function}(price)" for function in FUNCTIONS), "distinct(price)", "count(distinct buyer)"]
    for axes in (["tags"], ["shop", "year"], ["tags", "shop", "year"]):
        grid = lattice.grid(lattice.search("!tags=s"), axes, measures, target="price>5")
        places = [[*headings, ""] if number < 2 else headings for number, headings in enumerate(grid.headings)]
        found = {cell.at: cell for cell in (*grid.cells, *grid.totals)}
        for at in product(*places):
            here = [r for r in ROWS if "s" not in r["tags"] and all(map(is_under, [r] * 3, axes, at))]
            assert (at in found) == bool(here)
            if not here:
                continue
            prices, buyers = ([row[name] for row in here if row[name] is not None] for name in ("price", "buyer"))
            expected = {name: function(prices) if prices else None for name, function in FUNCTIONS.items()}
            expected |= {"sum": sum(prices), "count": len(prices), "distinct": len(set(prices))}
            cell = found[at]
            assert (cell.card, cell.measures["price"]) == (len(here), pytest.approx(expected))
            assert cell.measures["buyer"] == {"count": len(buyers), "distinct": len(set(buyers))}
            rate = statistics.mean(price > 5 for price in prices) if prices else None
            assert (cell.target.card, cell.target.mean) == (len(prices), pytest.approx(rate))
            if not lattice.counts.is_live:  # there it would take queries for every cell
                assert lattice.search(["!tags=s", *grid.terms(at)]).card == len(here)


PENGUIN_FRAME = pd.read_csv(PENGUINS)


def table(*flags):
    printed = run("grid", PENGUINS, "--by", "species,year", "--csv", *flags).stdout
    return pd.read_csv(io.StringIO(printed), index_col=0)


@pytest.mark.parametrize(("share", "normalize"), [("row", "index"), ("column", "columns"), ("all", "all")])
def test_shares_are_those_of_pandas(share, normalize):
    expected = pd.crosstab(PENGUIN_FRAME.species, PENGUIN_FRAME.year, normalize=normalize)
    found = table("--share", share)
    assert found.iloc[:3, :3].to_numpy() == pytest.approx(expected.to_numpy())
    assert found.loc["total", "total card"] == 344


def test_sorting_and_differences():
    assert list(table("--sort", "total").index) == ["Chinstrap", "Gentoo", "Adelie", "total"]
    means = PENGUIN_FRAME.pivot_table("body_mass_g", "species", "year")
    change = (means[2009] - means[2007]).sort_values(ascending=False)
    flags = ["--measure", "mean(body_mass_g)", "--difference", "2007,2009", "--sort", "difference", "--descending"]
    found = table(*flags)["2009 − 2007 mean(body_mass_g)"].iloc[:3]
    assert list(found.index) == list(change.index) and list(found) == pytest.approx(list(change))
    by_2008 = table("--measure", "body_mass_g", "--sort", "year=2008")
    assert list(by_2008.index[:3]) == list(means[2008].sort_values().index)
    assert "Did you mean 2007" in refusal("grid", PENGUINS, "--by", "species,year", "--sort", "20077")
    assert "two columns" in refusal("grid", PENGUINS, "--by", "species", "--difference", "a,b")
    assert "is none of sum" in refusal("grid", PENGUINS, "--by", "species", "--measure", "mode(year)")


def test_no_measure_is_dropped():
    flags = ["grid", PENGUINS, "Gentoo", "--by", "species", "--measure", "year", "--measure", "body_mass_g"]
    (cell,), gentoo = run_json(*flags)["cells"], PENGUIN_FRAME[PENGUIN_FRAME.species == "Gentoo"]
    assert (cell["sum"], cell["measures"]["body_mass_g"]["sum"]) == (gentoo.year.sum(), gentoo.body_mass_g.sum())
    (row,) = csv.DictReader(io.StringIO(run(*flags, "--csv").stdout))
    assert (row["species"], row["card"], row["count(body_mass_g)"]) == ("Gentoo", "124", "123")
    (plain,) = run_json(*flags[:-2])["cells"]
    assert list(plain) == ["at", "card", "weight", "sum", "mean"]


def test_sums_print_as_they_would_by_hand(tmp_path):
    (tmp_path / "t.csv").write_text("kind,w\n" + "a,0.8\n" * 3 + "b,0.1\nb,0.2\n")
    options = [tmp_path / "t.csv", "--weight", "w", "--measures", "w", "--facets", "kind"]
    for command, *rest in (["grid", "--by", "kind"], ["grid", "--by", "kind", "--pivot"], ["search"], ["export"]):
        for form in ("--json", "--csv"):
            printed = run(command, *options, *rest, form).stdout
            assert "2.4" in printed and "0000000" not in printed and "9999999" not in printed


def test_sums_that_cancel():
    chance = random.Random(1)
    groups = {"zero": [0.1, 0.2, -0.3], "tenth": [1_000_000.1, -1_000_000.0]}
    for number in range(60):
        cents = [chance.randrange(-(10**7), 10**7) for _ in range(chance.choice([2, 5, 200]))]
        groups[f"g{number}"] = [amount / 100 for amount in (*cents, number % 2 * 7 - sum(cents))]
    rows = [{"kind": kind, "v": amount} for kind, amounts in groups.items() for amount in amounts]
    lattice = ersm.open(rows, facets=["kind"], measures=["v"])
    for cell in lattice.grid(lattice.root, "kind", "v").cells:
        amounts = groups[cell.at[0].removeprefix("kind=")]
        assert cell.sum == lattice.search(cell.at).measure("v").sum == float(sum(Decimal(str(a)) for a in amounts))
        assert cell.sum or cell.mean == 0
    tiny = ersm.open([{"kind": "a", "v": 2**-54}, {"kind": "b", "v": -1.5}], facets=["kind"], measures=["v"])
    assert tiny.search("kind=a").measure("v").sum == 2**-54


def test_lists_of_spaces_travel():
    lattice = ersm.build(BOOKS, 2)
    spaces = lattice.shrink(lattice.root, 0.6)
    assert list(spaces.frame().card) == [space.card for space in spaces]
    printed = list(
        csv.DictReader(io.StringIO(run("shrink", BOOKS, "", "--delta", 0.6, "--min-card", 2, "--csv").stdout))
    )
    assert [lattice.search(row["closed_view"]) for row in printed] == list(spaces)
    assert [float(row["dist"]) for row in printed] == [space.dist for space in spaces]
    assert run("meet", BOOKS, "Q2", "Q1", "--csv").stdout == "card,weight,closed_view\n"
    relations = [row["relation"] for row in csv.DictReader(io.StringIO(run("search", BOOKS, "Q2", "--csv").stdout))]
    assert relations[:2] == ["space", "predecessor"]


def test_notebook_tables_show_text_as_text():
    lattice = ersm.open(pd.DataFrame({"<i>": ["<b>&", "<b>&", "x"], "n": ["<u>", "y", "y"]}), facets=["<i>", "n"])
    grid = lattice.grid(lattice.root, ['"<i>"', "n"])
    for result in (lattice.root, lattice.spaces(), grid, grid.pivot(share="row")):
        tree = ElementTree.fromstring(result._repr_html_())
        assert {node.tag for node in tree.iter()} <= {"div", "p", "table", "thead", "tbody", "tr", "th", "td"}
        assert "<b>&" in "".join(tree.itertext())


@pytest.mark.parametrize("index", [[10, 7, 7, 300], list("wxyz"), pd.Index(list("wxyz"), name="who")], ids=str)
def test_a_frame_keeps_its_index(index):
    df = pd.DataFrame({"kind": ["a", "b", "a", "a"], "w": [1, 2, 5, 3]}, index=index)
    for lattice in (ersm.open(df, weight="w"), ersm.build(df, weight="w")):
        found, expected = lattice.search("kind=a").frame(), df[df.kind == "a"].sort_values("w", ascending=False)
        pd.testing.assert_frame_equal(found[["kind", "w"]], expected, check_dtype=False)
        assert list(ersm.open(df, rows="kind=b").root.frame().index) == [index[1]]
        assert "who" not in found.columns and len(lattice.search("kind=a, kind=b").frame()) == 0
