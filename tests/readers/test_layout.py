"""Delimiters, quotes, headers and footers: the guesses, and the flags that overrule them."""

import csv
import io
from unittest import mock

import openpyxl
import pytest

import ersm
from ersm.core.progress import reporting_to
from ersm.frontend import Source
from ersm.readers.tables import delimited, raw_rows
from tests.conftest import SAMPLES
from tests.readers.support import ORDERS, context_of, named_views, refused, views

HEADER = "date,kind,amount\n"
BODY = "".join(f"2024-01-{day},{kind},{day}.5\n" for day, kind in zip(range(13, 23), "ababbabbab", strict=True))


@pytest.fixture(autouse=True, params=[500, 9], ids=["csv module", "Arrow"])
def parser(request, monkeypatch):
    """A file that is longer than the preview goes through Arrow."""
    monkeypatch.setattr(raw_rows, "PREVIEW_ROWS", request.param)


def caveats(path, **options):
    return "\n".join(ersm.open(path, **options).caveats)


def inserted(line, at=5):
    lines = BODY.splitlines(keepends=True)
    return HEADER + "".join([*lines[:at], line, *lines[at:]])


AROUND = {
    "comments with a quote": ('# a 12" record, or two\n#\n' + HEADER + BODY, "12"),
    "many comments": ("// one, two, three\n" * 600 + HEADER + BODY, "line 600"),
    "a comment between rows": (inserted("# checked, twice\n"), "checked"),
    "account details": ("Account,1234\nOwner,Shop\n" + HEADER + BODY, "Owner"),
    "two blocks above": ("Source,Office\n\nUpdated,today\n\n" + HEADER + BODY, "Updated"),
    "a section": (inserted("Pending items\n"), "Pending"),
    "a padded section": (inserted("Pending items,,\n"), "Pending"),
    "a subtotal": (inserted("Subtotal January,,77.5\n"), "Subtotal"),
    "a total with no label": (HEADER + BODY + ",,180\n", "180"),
    "a total in another column": (HEADER + BODY + ",Sum of all,180\n", "Sum of all"),
    "a closing balance": (HEADER + BODY + "\nClosing balance,7\n", "Closing"),
    "a source with commas": (HEADER + BODY + "Source: the till, the bank, the drawer, 2024\n", "Source"),
    "a note in one cell": (HEADER + BODY + '______\n"one\n\ntwo"\nas of today\n', "as of today"),
    "dashes for units": (HEADER + ",,-\n" + BODY, "line 2"),
    "descriptions": (HEADER + "Day of sale,What it was,Sum paid\n" + BODY, "Day of sale"),
}


@pytest.mark.parametrize("how", AROUND)
def test_what_is_no_data_is_skipped_and_told(file, how):
    text, told = AROUND[how]
    assert views(file(text)) == views(file(HEADER + BODY))
    assert told in caveats(file(text))


def test_facts_about_each_series_are_no_rows(file):
    rows = "".join(f"2024 Q{quarter},{quarter}.5\n" for quarter in range(1, 5))
    path = file("Title,Prices\nCode,D7\nUnit,\nReleased,22-04-2025\n" + rows)
    assert (len(views(path)), "Released" in caveats(path)) == (4, True)


def test_remarks_scattered_over_and_under_a_table(file):
    rows = "".join(f"n{at},a,{at},2024-01-2{at},x,y\n" for at in range(10))
    table = "name,kind,age,born,p,q\n" + rows
    assert views(file("do,not,edit,,this,sheet\nby,me,,,,please\n" + table + "Some,,,,,\n,,more words,,,\n")) == views(
        file(table)
    )


@pytest.mark.parametrize("last", ["Total Recall,film,1990", "Sum 41,band,1996", "All,film,3"])
def test_a_last_row_that_sums_nothing_is_data(file, last):
    text = "name,kind,year\n" + "".join(f"n{at},film,{1980 + at}\n" for at in range(10)) + last + "\n"
    assert (len(views(file(text))), caveats(file(text))) == (11, "")


def test_a_last_cell_that_looks_like_a_footer_stays_whole(file):
    text = HEADER + BODY + '2024-01-30,"a\n' + "line\n" * 55 + '\nNote: the end",1\n'
    assert context_of(file(text)).columns[1].cells([10])[0].endswith("Note: the end")


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("ann,31,Paris\nbo,45,Lyon\ncy,28,Nice\n", None),
        ("g one\tGO:01;GO:02\ng two\tGO:03\ng three\tGO:02;GO:04\n", None),
        ("games,chess\ngames,go\nmath,calc\ngames,dice\n", None),
        ("IBM,Apr 1 2007\nSUN,May 1 2007\nDEC,Jun 1 2007\n", None),
        ("who,Bike,Car\nann,Bike,\nbo,Bike,Car\ncy,,Car\n", "who"),
        ("15 Jan 2024,shop,7.80\n", None),
        ("0,1,2\n0.5,7,1\n0.25,8,1\n0.5,9,2\n", "0"),
        ("2021,2022,2023\n5,7,1\n6,8,1\n5,9,2\n", "2021"),
        ("size,10,20,30\ns,5,7,1\nm,6,8,1\nl,5,9,2\n", "size"),
        ("state,2020-01-01,2020-01-02\ns,5,7\nm,6,8\nl,5,9\n", "state"),
        ("#,name,kind\n1,a,x\n2,b,x\n3,c,y\n", "#"),
        ("## made by a tool\n#chrom\tkind\n1\tx\n2\tx\n2\ty\n", "#chrom"),
    ],
)
def test_whether_the_first_row_is_a_header(file, text, first):
    assert context_of(file(text)).columns[0].name == (first or "column 1")
    assert ("no header" in caveats(file(text))) == (first is None)


def test_a_header_that_may_be_data_is_told(file):
    assert "--no-header" in caveats(file("AL,Butler\nGA,Jekyll\nAL,Selma\nUT,Logan\n"))


def test_names_that_repeat_under_groups_take_the_group(file):
    text = "area,People,,Farms,\n,2020,2021,2020,2021\n" + "".join(f"a{at},5,6,7,{at}\n" for at in range(10))
    assert views(file(text))[0] >= {"People - 2020=5", "People - 2021=6", "Farms - 2020=7"}


def test_a_survey_keeps_rankings_and_free_answers_apart(file):
    text = "id,Own?,,,Rank,\n,Bike,Car,Other (please specify),Bike,Car\n1,Bike,Car,,1,2\n2,,Car,Kayak,2,1\n3,,,,1,2\n"
    assert views(file(text))[1] >= {"Own?=Car", "Own? - Other (please specify)=Kayak", "Rank - Bike=2"}


def test_columns_of_one_name_that_are_no_list_stay_apart(file):
    assert views(file("ok,ok,n\nyes,yes,1\nyes,no,1\nno,yes,2\n"))[1] == {"ok=yes", "ok #2=no", "n=1"}


def test_rows_may_leave_out_their_last_blank_cells(file):
    text = "date,kind,amount,paid\n" + BODY.replace("b,14.5", "b,14.5,yes")
    assert views(file(text)) == views(file(text.replace(".5\n", ".5,\n")))
    assert "9 rows end early" in caveats(file(text))


@pytest.mark.parametrize("text", [HEADER[:-1] + ",\n" + BODY, HEADER + BODY.replace("\n", ",\n")])
def test_a_separator_at_the_end_of_the_header_or_of_the_rows(file, text):
    assert views(file(text)) == views(file(HEADER + BODY))


def test_a_table_parted_by_spaces_or_drawn_in_markdown(file):
    clean = views(file(HEADER + BODY))
    assert views(file((HEADER + BODY).replace(",", "   "), "a.txt")) == clean
    drawn = "".join(f"| {line.replace(',', ' | ')} |\n" for line in (HEADER + "---,---,---:\n" + BODY).splitlines())
    assert views(file(drawn, "a.md")) == clean
    assert views(file('"k" "n"\n"1" "a b" 2\n"2" "c" 2\n"3" "c" 1\n', "r.txt"))[0] == {"k=a b", "n=2"}


def test_a_matrix_of_bits_is_no_fimi_file(file):
    assert views(file("1 0 1\n0 1 1\n1 1 0\n0 1 0\n", "a.dat"))[0] == {"column 1", "column 3"}


def test_quotes_in_a_file_that_has_no_quoting(file):
    assert 'kind="""Old"" mill"' in views(file(inserted('2024-02-01,"Old" mill,1\n').replace(",", ";")))[5]


def test_a_backslash_is_text_where_quotes_are_doubled(file):
    assert "kind=C:\\" in views(file(inserted('2024-02-01,"C:\\",1\n')))[5]


def test_stray_quotes_that_join_rows_are_told(file):
    assert "line 3 runs over" in caveats(file(HEADER + BODY.replace("b,14", '"b,14').replace("b,17", 'b",17')))


def test_a_large_file_is_cut_between_rows(file):
    rows = [[f"r{at}", 'two\n"lines"' if at % 3 else "one", str(at % 4)] for at in range(200)]
    written = io.StringIO()
    csv.writer(written).writerows([["id", "text", "n"], *rows])
    fractions = []
    with mock.patch.object(delimited, "_SLAB_BYTES", 97), reporting_to(lambda _, fraction: fractions.append(fraction)):
        context = context_of(file(written.getvalue()))
    assert list(zip(*(column.cells(context.positions - 1) for column in context.columns), strict=True)) == list(
        map(tuple, rows)
    )
    assert any(fraction and 0 < fraction < 1 for fraction in fractions)


def test_header_row_and_skip(file):
    clean = views(file(HEADER + BODY))
    path = file('a "title;x;y;z\nq,r,s\n' + HEADER + BODY)
    assert views(path, skip=2) == views(path, header_row=3) == clean
    assert caveats(path, skip=2) == ""
    assert views(file("x\n" + HEADER + "2020-01-01,unit,1\n" + BODY), header_row=2, skip=3) == clean
    assert views(file("ann,31\nbo,45\ncy,28\n"), header_row=1)[0] >= {"31=45"}
    assert len(views(file(HEADER + "Day,What,Paid\n" + BODY), header_row=1)) == 11
    assert named_views(file("a title\na b\nb\n", "a.dat"), skip=1) == [("2", {"a", "b"}), ("3", {"b"})]


def test_skip_footer(file):
    assert len(views(file(inserted("Subtotal,,1\n")), skip_footer=0)) == 11
    assert len(views(file(HEADER + BODY + "Total,,180\n"), skip_footer=0)) == 11
    assert len(views(file(HEADER + BODY + "x,y\n\nz,1,2,3\n"), skip_footer=3)) == 9


def test_the_flags_count_the_rows_of_a_sheet(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [], ["kind", "size"], ["p", "big"], ["p", "small"], ["y", "small"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert views(tmp_path / "a.xlsx", header_row=3, skip_footer=1) == [{"kind=p", "size=big"}, {"kind=p", "size=small"}]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (ORDERS, {"header_row": 0}, "from 1"),
        (ORDERS, {"skip": "two"}, "whole number"),
        (ORDERS, {"skip": 99}, "no resources"),
        (ORDERS, {"header_row": 1, "no_header": True}, "not both"),
        (ORDERS, {"member": "a"}, "zip archives"),
        (SAMPLES / "orders.parquet", {"skip": 1}, "cannot apply"),
    ],
)
def test_bad_flags(source, options, cause):
    assert cause in refused(source, **options)


def test_the_first_rows_need_only_the_start_of_a_file(file):
    text = "Sales\n\n" + HEADER + BODY * 5000 + 'a damaged "end'
    for content in (text.encode(), text.encode("utf-16")):
        columns, rows = Source(str(file(content)), None, {}).first_rows(2)
        assert (columns, rows) == (
            ["date", "kind", "amount"],
            [["2024-01-13", "a", "13.5"], ["2024-01-14", "b", "14.5"]],
        )
    assert Source(str(SAMPLES / "orders.parquet"), None, {}).first_rows(1).rows[0][:3] == [
        "A-101",
        "2024-01-15",
        "Zürich",
    ]
    for other in ("books.yaml", "shopping.csv", "notes", "absent.csv"):
        assert Source(str(SAMPLES / other), None, {}).first_rows() is None
