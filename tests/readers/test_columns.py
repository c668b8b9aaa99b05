import random

import pytest

import ersm
from tests.conftest import run
from tests.readers.support import named_views, notes_of, refused, views


@pytest.fixture
def column(file):
    """A table of a key and these cells."""

    def write(cells, name="x"):
        return file(f"id,{name}\n" + "".join(f'r{at},"{cell}"\n' for at, cell in enumerate(cells)))

    return write


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "1.0", "2e0", "2"], ["1", "1", "2", "2"]),
        (["007", "7", "07", "7"], ["007", "7", "07", "7"]),
        (["12345678901234567", "12345678901234568"], ["12345678901234567", "12345678901234568"]),
        (["1,234.50", "2.5", "(3)", "−4"], ["1234.5", "2.5", "-3", "-4"]),
        (["1.234,50", "2,5", "1 000"], ["1234.5", "2.5", "1000"]),
        (["$5", "€5", "$5"], ["$5", "€5", "$5"]),
        (["2", "NA", "nan", "null", "", "3"], ["2", None, None, None, None, "3"]),
        (["EU", "AS", "NA", "SA"], ["EU", "AS", "NA", "SA"]),
        (["EMEA", "NA", "APAC"], ["EMEA", "NA", "APAC"]),
        (["male", "NA", "female"], ["male", None, "female"]),
        (["a", "?", "None"], ["a", "?", "None"]),
        (["tea", "Tea"], ["tea", "Tea"]),
        (["Adult, 1 Egg Stage"] * 3, ['"Adult, 1 Egg Stage"'] * 3),
        (["Boston, MA", "Salem, MA", "Salem, OR"], ['"Boston, MA"', '"Salem, MA"', '"Salem, OR"']),
        (["03.04.2024", "05.06.2024"], ["2024-04-03", "2024-06-05"]),
        (
            ["2024-02", "2024-02-30", "2024-03", "2024-04", "2024-05"],
            ["2024-02", "2024-02-30", "2024-03", "2024-04", "2024-05"],
        ),
    ],
)
def test_values(column, cells, values):
    assert views(column(cells)) == [{f"x={value}"} if value else set() for value in values]


def test_versions_are_not_numbers(column):
    assert views(column(["3.1", "3.10"], "version")) == [{"version=3.1"}, {"version=3.10"}]


@pytest.mark.parametrize(
    "cells", [["a,b", "b, c", "c"], ["a|b", "b|c", "c"], ["a; b", "b;c;", "c"], ["['a', 'b']", "['b', 'c']", "['c']"]]
)
def test_lists(column, cells):
    assert views(column(cells)) == [{"x=a", "x=b"}, {"x=b", "x=c"}, {"x=c"}]


def test_lists_of_numbers_are_not_decimals(column):
    assert views(column(["1,2", "2,3", "3,1", "1", "2", "1,2,3"]))[0] == {"x=1", "x=2"}


def test_prose_with_the_odd_separator_is_not_a_list(column):
    cells = [f"tool number {at}" for at in range(50)] + ["viewer; data", "viewer; manual", "editor; data"]
    assert not any(views(column(cells)))


def test_a_path_sits_under_its_prefixes(column):
    path = column(["devel::lang:perl", "devel::lang:c", "devel::editor", "a/b"])
    lattice = ersm.open(path)
    assert [lattice.search(name).card for name in ("devel", "devel::lang", "a/b")] == [3, 2, 1]
    assert ersm.open(path, columns={"x": {"path": "/"}}).search("x=a").card == 1


@pytest.mark.parametrize("numbers", [range(2, 66, 2), [n / 7 - 9 for n in range(1500)], [1.5**n for n in range(80)]])
def test_each_range_holds_its_numbers(column, numbers):
    lattice = ersm.open(column(numbers))
    ranges = [name for name in lattice.schema.names if name != "x"]
    assert 3 < len(ranges) <= 16
    for name in ranges:
        low, high = map(float, name.removeprefix("x=").split(".."))
        assert lattice.search([name]).card == sum(low <= number < high for number in numbers)


def test_up_to_31_numbers_stay_values(column):
    assert views(column(range(2, 64, 2)))[0] == {"x=2"}


def test_dates_nest(column):
    lattice = ersm.open(column(["2013-01-05", "2013-01-06 23:59", "2013-02-01", "2014-01-01"]))
    assert [lattice.search(f"x={name}").card for name in ("2013", "2013-01", "2013-01-05")] == [3, 2, 1]


@pytest.mark.parametrize(
    ("cells", "option", "value", "first"),
    [
        (["01/02/2024", "03/04/2024"], "date_order", "dmy", "2024-02-01"),
        (["01/02/2024", "03/04/2024"], "date_order", "mdy", "2024-01-02"),
        (["24-01-15", "23-04-20"], "date_order", "ymd", "2024-01-15"),
        (["1,234", "2,500"], "decimal", ".", "1234"),
        (["1,234", "2,500"], "decimal", ",", "1.234"),
    ],
)
def test_what_is_ambiguous_is_asked(column, cells, option, value, first):
    message = refused(column(cells))
    assert cells[0] in message
    assert f"--{option.replace('_', '-')} {value}" in message
    assert views(column(cells), **{option: value})[0] == {f"x={first}"}


def test_a_point_is_ambiguous_between_semicolons(file):
    assert "1.234" in refused(file("kind;n\na;1.234\nb;2.500\n"))


def test_one_column_settles_another(file):
    path = file("from;to;n;m\n01/02/2024;13/02/2024;1.234;2,5\n03/04/2024;14/04/2024;2.500;3\n")
    assert {"from=2024-02-01", "n=1234"} <= views(path)[0]


def test_mixed_date_orders_are_refused(column):
    assert "day first in 13/01/2024 and the month first in 01/14/2024" in refused(column(["13/01/2024", "01/14/2024"]))


def test_letter_case_is_told_and_can_be_merged(column):
    path = column(["Tea", "tea", "cocoa"])
    assert "'Tea' and 'tea' stay apart" in notes_of(path)
    assert views(path, lowercase=True) == [{"x=tea"}, {"x=tea"}, {"x=cocoa"}]


def test_a_key_with_a_gap_still_names_the_rest(file):
    path = file("name,kind\n" + "".join(f"{name},a\n" for name in ["p", "q", "", "r", "s", "t"]))
    assert [name for name, _ in named_views(path)] == ["p", "q", "row 3", "r", "s", "t"]


@pytest.mark.parametrize(
    "text",
    [
        ",a,b\nr,X,\ns,x,X\nt,,\n",
        "name,a,b\nr,1,0\ns,1,1\nt,0,0\n",
        "a,b,thing\nTRUE,False,r\ntrue,True,s\nfalse,false,t\n",
        "n,a,b\n1,X,.\n2,X,X\n3,.,.\n",
        "name,comment,a,b\nr,old,1,0\ns,new,1,1\nt,lost,0,0\n",
        "a,b\n1,0\n1,1\n0,0\n",
    ],
)
def test_cross_tables(file, text):
    assert views(file(text)) == [{"a"}, {"a", "b"}, set()]


def test_a_cross_table_may_have_remarks(file):
    path = file("animal,flies,swims,Remarks\nbat,1,0,seen\nduck,1,1,seen\notter,0,1,seen\n")
    assert named_views(path)[0] == ("bat", {"flies", "Remarks=seen"})


def test_a_spreadsheet_error_is_a_missing_cell(column):
    assert views(column(["1", "#DIV/0!", "#NAME?", "2"])) == [{"x=1"}, set(), set(), {"x=2"}]


def test_text_among_numbers_is_told(column):
    path = column(["1", "2", "3", "4", "about 5"])
    assert "'about 5', stays text" in notes_of(path)
    assert "stays text" not in notes_of(path, missing="about 5")


def caveats(source, **options):
    return "\n".join(ersm.open(source, **options).caveats)


def test_one_double_zero_is_a_number(column):
    path = column(["2", "3", "00", "10", "0", "5", "2"])
    assert ersm.open(path).search("x>=3").card == 3
    assert "leading zeros, as in '00'" in caveats(path)
    assert views(column(["02134", "90210", "10001", "60601", "94110", "73301"], "y"), facets="y")[0] == {"y=02134"}


def test_a_few_words_among_many_numbers(column):
    words = ["unknown", "ask", "free", "later", "about 4"]
    assert ersm.open(column([*range(0, 1500, 3), *words])).search("x>=750").card == 250
    assert ersm.open(column([*range(0, 150, 3), *words])).counts.columns["x"] == "text"


def test_a_stray_with_a_comma_leaves_nothing_open(column):
    assert ersm.open(column([1, 2, 3, 4, 5, "12,34.5"])).root.measure("x").sum == 15


def test_flagged_numbers(column):
    path = column(["812", "905 e", ":", "77 b", "1204", "660 p", "430", "2210 e", ": c", "310"])
    lattice = ersm.open(path)
    assert (lattice.search("x>800").card, lattice.search("!x").card) == (4, 2)
    assert "'77 b', is dropped" in caveats(path)
    assert views(column([":", "..", "a", "a"]))[:2] == [{"x=:"}, {"x=.."}]


@pytest.mark.parametrize(
    ("cells", "total", "unit"),
    [
        (["90 min", "120 min", "90 min"], 300, "min"),
        (["1 Season", "2 Seasons", "2 Seasons"], 5, "Seasons"),
        (["1.5kg", "2kg", "2kg"], 5.5, "kg"),
        (["1,200.5 sec", "3e2 sec", "3e2 sec"], 1800.5, "sec"),
        (["12 %", "5%", "5%"], 22, "%"),
    ],
)
def test_numbers_with_a_unit(column, cells, total, unit):
    lattice = ersm.open(column(cells))
    assert (lattice.root.measure("x").sum, lattice.counts.rules["x"]["unit"]) == (total, unit)
    assert not lattice.caveats


def test_a_percentage_in_a_query_means_what_the_cells_do(column):
    assert ersm.open(column(["0.1%", "0.5%", "0.9%"])).search("x>0.4%").card == 2


def test_a_number_is_found_with_its_unit(column):
    lattice = ersm.open(column(["36 months", "60 months", "36 months"]))
    assert lattice.search("x=36 months") == lattice.search("x=36")


@pytest.mark.parametrize(
    "cells",
    [
        ["90 min", "2 Seasons"],
        ["2nd", "22nd"],
        ["4K", "8K"],
        ["1 May", "2 May"],
        ["5 million", "300"],
        ["9 am", "10 am"],
    ],
)
def test_words_that_are_no_unit(column, cells):
    assert ersm.open(column(cells * 2)).counts.columns["x"] == "text"


def test_one_number_in_two_spellings_is_told(column):
    sections = column(["1.1", "1.2", "1.10", "1.1"])
    assert views(sections) == [{"x=1.1"}, {"x=1.2"}, {"x=1.10"}, {"x=1.1"}]
    assert "1.1 and 1.10 stay apart" in caveats(sections)
    prices = column(["2.5", "2.50", "3.05"])
    assert views(prices)[:2] == [{"x=2.5"}] * 2
    assert "2.5 and 2.50 are one number" in caveats(prices)
    assert not caveats(column(["1", "1.0", "2"]))


@pytest.mark.parametrize("seed", range(20))
def test_whole_numbers_get_whole_limits(column, seed):
    rng = random.Random(seed)
    numbers = [5000 + rng.choice([40, rng.randrange(41), rng.randrange(38, 41)]) for _ in range(1200)]
    ends = [end for name in ersm.open(column(numbers)).schema.names[1:] for end in name[2:].split("..")]
    assert ends and all(end.isdecimal() for end in ends)


@pytest.mark.parametrize(("name", "odd"), [("year", [0, 9999]), ("x", [1994])])
def test_years_sit_under_their_decade(column, name, odd):
    lattice = ersm.open(column([*range(1975, 2022), *range(1990, 1995), *odd], name))
    assert lattice.search(f"{name}=1980s").card == lattice.search(f"{name}=1980..1990").card == 10
    assert lattice.search(f"{name}=1991").closed_view == (f"{name}=1991",)
    assert lattice.search(f"{name}=1991") < lattice.search(f"{name}=1990s")


@pytest.mark.parametrize("name", ["flight", "postcode", "ZipCode", "PLZ", "order_number", "fips"])
def test_numeric_codes_are_not_ranges(column, name):
    lattice = ersm.open(column([10_000 + at % 50 * 7 for at in range(200)], name))
    assert not lattice.schema.names
    assert lattice.search(f"{name}=10007").card == 4


@pytest.mark.parametrize("name", ["flight_time", "No. of employees"])
def test_amounts_are_not_codes(column, name):
    assert ersm.open(column([at % 50 * 7 for at in range(200)], name)).counts.rules[name]["kind"] == "ranges"


@pytest.mark.parametrize("name", ["IncomeTaxCode", "visit_number"])
def test_counts_that_are_named_as_codes(file, name):
    def rule(numbers):
        return ersm.open(file(f"kind,{name}\n" + "".join(f"a,{number}\n" for number in numbers))).counts.rules[name]

    assert rule([237, 305, 363, 556, 703])["kind"] == "values"
    assert rule([number for number in range(50) for _ in range(100 // (number + 1))])["kind"] == "ranges"
    assert rule([1001, 1002, 1004, 1009])["kind"] == rule([1, 2, 3, 4])["kind"] == "shown"
    assert rule([*range(50)] * 3)["kind"] == "shown"


@pytest.mark.parametrize("count", [5, 50])
def test_a_search_takes_a_number_with_its_unit(column, count):
    lattice = ersm.open(column([f"{90 + at} min" for at in range(count)]))
    assert lattice.search(["x=91 min"]) == lattice.search("x=91") and lattice.search("x=91").card == 1
    assert lattice.search("x<93min").card == lattice.search("x=90 min..93 min").card == 3
    with pytest.raises(ersm.ErsmError, match="'2 h' is not one"):
        lattice.search("x<2 h")


def test_sodium_is_not_missing(column):
    assert views(column(["Na", "K", "Ca", "Mg", "NA"])) == [{"x=Na"}, {"x=K"}, {"x=Ca"}, {"x=Mg"}, set()]
    assert views(column(["Na", "1", "2"]))[0] == set()


def test_codes_that_could_be_dates(column):
    cells = ["2-1-17", "2-1-18", "2-1-17", "3-2-11"]
    assert ersm.open(column(cells)).search("x=2-1-17").card == 2
    assert "--date-order reads them as dates" in caveats(column(cells))
    assert views(column(cells), date_order="dmy")[0] == {"x=2017-01-02"}
    assert "--date-order" in refused(column(cells, "date"))


@pytest.mark.parametrize(
    ("cells", "member"),
    [
        (["Dog, Small (mouse, rat)", "Cat", "Small (mouse, rat)", "Cat, Dog", "Dog"], "Small (mouse, rat)"),
        (["[a; b] c; d", "d; e", "e; [a; b] c"], "[a; b] c"),
        (["['Doe, Jo', 'Li']", "['Li']", "['Li', 'Doe, Jo']"], "Doe, Jo"),
    ],
)
def test_a_separator_in_brackets_or_quotes_does_not_split(column, cells, member):
    assert ersm.open(column(cells)).search([f'x="{member}"']).card == 2


def people(rng, count):
    return [f"{rng.choice(['Ann', 'Bo', 'Cy', 'Di'])} Name{at}" for at in range(count)]


@pytest.mark.parametrize(("name", "separator", "pool"), [("x", ", ", 6000), ("x", "; ", 6000), ("cast", ", ", 90_000)])
def test_lists_whose_members_seldom_recur(column, name, separator, pool):
    rng = random.Random(0)
    names = people(rng, pool)
    casts = [rng.sample(names, rng.randint(1, 6)) for _ in range(300)]
    lattice = ersm.open(column(map(separator.join, casts), name))
    for person in casts[0] + casts[1]:
        assert lattice.search(f"{name}={person}").card == sum(person in cast for cast in casts)


@pytest.mark.parametrize("name", ["x", "author"])
def test_names_and_addresses_are_not_lists(column, name):
    rng = random.Random(0)
    authors = [f"Name{at}, {rng.choice(['Ann', 'Bo'])}{rng.choice(['', ', 1920-1999'])}" for at in range(200)]
    assert ersm.open(column(authors, name)).counts.rules[name]["kind"] == "shown"
    places = [f"{at} High St, {rng.choice(['', 'Flat 2, '])}Town{at % 40}, Land{at % 40 // 8}" for at in range(200)]
    assert ersm.open(column(places, "address")).counts.rules["address"]["kind"] == "shown"


CASES = ["pixar", "Pixar", "PIXAR", "Pixar", "mW", "MW"]


@pytest.mark.parametrize("shape", ["values", "lists", "tagging rows", "tag lists", "baskets", "document"])
def test_letter_case_is_merged_under_the_commonest_spelling(file, column, shape):
    source = {
        "values": lambda: column(CASES),
        "lists": lambda: column([f"{cell}|film" for cell in CASES] + ["film"]),
        "tagging rows": lambda: file("resource,tag\n" + "".join(f"r{at},{tag}\n" for at, tag in enumerate(CASES))),
        "tag lists": lambda: [[tag, "film"] for tag in CASES],
        "baskets": lambda: file("".join(f"{tag} film\n" for tag in CASES), "b.dat"),
        "document": lambda: {"resources": {f"r{at}": {"tags": [tag]} for at, tag in enumerate(CASES)}},
    }[shape]()
    lattice = ersm.open(source)
    values = [concept.value for concept in lattice.schema.concepts]
    assert {"Pixar", "mW", "MW"} <= set(values) and not {"pixar", "PIXAR"} & set(values)
    assert lattice.search("pixar").card == 4
    assert "'PIXAR' is read as 'Pixar', and 1 more" in caveats(source) and "'MW' and 'mW' stay apart" in caveats(source)
    assert ersm.open(source, keep_case=True).search("pixar").card == 1
    assert "Pixar" not in caveats(source, keep_case=True)


def test_declared_names_keep_their_case(file, column):
    schema = file("language: [Polish]\nchore: [polish]\nstudio: [PIXAR]\n", "schema.yaml")
    cells = ["Polish", "polish", "polish", "pixar", "pixar", "PIXAR"]
    for source in (column(cells), [[cell] for cell in cells]):
        lattice = ersm.open(source, schema=schema)
        assert [lattice.search(name).card for name in ("language", "chore", "studio")] == [1, 2, 3]
    context = file("B\n\n2\n2\n\nr\ns\nPolish\npolish\nX.\n.X\n", "c.cxt")
    assert views(context) == [{"Polish"}, {"polish"}]


def test_paths_merge_at_every_step(column):
    lattice = ersm.open(column(["game::board", "Game::chess", "game::board", "Game::Board", "game::card"]))
    assert (lattice.search("x=game").card, lattice.search("x=game::board").card) == (5, 3)


def test_many_columns_of_0_and_1_are_marks(file):
    rows = [["abc"[row % 3], *(int(row % 10 == at) for at in range(10))] for row in range(40)]
    path = file(
        "kind," + ",".join(f"v{at}" for at in range(10)) + "\n" + "\n".join(",".join(map(str, r)) for r in rows)
    )
    lattice = ersm.open(path)
    assert views(path)[1] == {"kind=b", "v1"}
    assert [lattice.search(text).card for text in ("v1", "v1=0", "v1>0", "v1=0, v2=0")] == [4, 36, 4, 32]
    assert lattice.search("v1=1") == lattice.search("v1")
    assert lattice.root.measure("v1").mean == 0.1
    assert views(file("kind,a,b\nx,1,0\nx,0,0\ny,0,1\n"))[0] == {"kind=x", "a=1", "b=0"}


def test_ordered_categories_keep_their_names_and_order(tmp_path):
    pandas = pytest.importorskip("pandas")
    sizes = pandas.Categorical(["small", "large", None, "medium", "small"], ["small", "medium", "large"], ordered=True)
    frame = pandas.DataFrame({"size": sizes, "age": pandas.cut([50, 7, 3, 100, 7], [0, 5, 10, 100])})
    ersm.build(frame, 1).save(tmp_path / "l.idx")
    for lattice in (ersm.open(frame), ersm.open(tmp_path / "l.idx")):
        names = [concept.value for concept in lattice.schema.concepts if concept.column]
        assert names == ["small", "medium", "large", "(0, 5]", "(5, 10]", "(10, 100]"]
        assert [row.id for row in lattice.root.resources(sort="size")] == ["1", "5", "4", "2", "3"]


def test_an_order_in_a_config(column):
    lattice = ersm.open(column(["high", "low", "odd", "mid", "low"]), columns={"x": {"order": ["low", "mid", "high"]}})
    assert lattice.schema.names == ["x", "x=low", "x=mid", "x=high", "x=odd"]


def test_a_written_config_repeats_each_kind_of_rule(file):
    header = "year,length,flagged,section,gone," + ",".join(f"v{at}" for at in range(8))
    rows = (
        f"{1950 + at},{at % 7} min,{at}{' e' if at % 3 else ''},1.{at % 12},x," + ",".join(f"{at:08b}")
        for at in range(60)
    )
    path = file("\n".join([header, *rows]))
    config = file(run("config", path, "--read-as", "gone: hidden").stdout, "config.yaml")
    assert views(path, config=config) == views(path, read_as="gone: hidden")
    assert views(path, config=config)[10] >= {"year=1960", "length=3", "section=1.10", "v4", "v6"}


def test_a_hidden_column(file):
    path = file("name,a,b\np,x,1\nq,x,2\n")
    assert ersm.open(path, columns={"b": "hidden"}).root.top(1)[0].cells == {"name": "p", "a": "x"}
    assert "is the weight, so it cannot be hidden" in refused(path, columns={"b": "hidden"}, weight="b")
