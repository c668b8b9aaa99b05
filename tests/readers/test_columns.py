import pytest

import ersm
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
