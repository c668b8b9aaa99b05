"""Files as people save them give what the clean file gives, or a message that names the cause."""

import csv
import datetime
import gzip
import io
import unicodedata

import pytest

from tests.conftest import SAMPLES, run
from tests.readers.support import ORDERS, PHOTOS, named_views, notes_of, refused, views


@pytest.fixture(params=[1, 50], ids=["short", "long"])
def rows(request):
    """A long file goes through Arrow, and a short one through the csv module."""
    header, *body = csv.reader(ORDERS.read_text(encoding="utf-8").splitlines())
    return [header, *([f"{row[0]}.{copy}", *row[1:]] for copy in range(request.param) for row in body)]


def text(rows, **dialect):
    written = io.StringIO()
    csv.writer(written, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return written.getvalue()


def changed(rows, column, change):
    at = rows[0].index(column)
    return [rows[0], *([*row[:at], change(row[at]), *row[at + 1 :]] for row in rows[1:])]


def dated(spell):
    return lambda rows: text(changed(rows, "date", lambda day: spell(datetime.date.fromisoformat(day))))


BLANK = [""] * 7
SAVED = {
    "BOM": lambda rows: text(rows).encode("utf-8-sig"),
    "cp1252": lambda rows: text(rows).encode("cp1252"),
    "UTF-16": lambda rows: text(rows, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "separate accents": lambda rows: unicodedata.normalize("NFD", text(rows)),
    "gzip": lambda rows: gzip.compress(text(rows).encode()),
    "CRLF": lambda rows: text(rows, lineterminator="\r\n"),
    "CR": lambda rows: text(rows, lineterminator="\r"),
    "no last line end": lambda rows: text(rows).rstrip(),
    "decimal commas": lambda rows: text(changed(rows, "price", lambda price: price.replace(".", ",")), delimiter=";"),
    "quoted decimal commas": lambda rows: text(changed(rows, "price", lambda price: price.replace(".", ","))),
    "currency": lambda rows: text(changed(rows, "price", lambda price: f"${float(price):.2f}")),
    "whole numbers with a point": lambda rows: text(changed(rows, "cups", lambda cups: f"{cups}.0")),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "all quoted, with tabs": lambda rows: text(rows, quoting=csv.QUOTE_ALL, delimiter="\t"),
    "spaced": lambda rows: text(rows).replace(",", ", "),
    "spaced and quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "separator hint": lambda rows: "sep=;\n" + text(rows, delimiter=";"),
    "trailing separators": lambda rows: text([[*row, ""] for row in rows]),
    "blank rows": lambda rows: text([[], *rows[:3], [], BLANK, ["  "], *rows[3:], BLANK, []]),
    "title": lambda rows: text([["Sales 2024"], [], *rows]),
    "padded title": lambda rows: text([["Sales 2024", *BLANK[1:]], BLANK, *rows]),
    "export details": lambda rows: text([["By", "till", "2", "of", "shop", "", ""], BLANK, *rows]),
    "comments": lambda rows: "# Exported: 2025-02-01\n# Source: till\n" + text(rows),
    "units": lambda rows: text([rows[0], [*BLANK[:5], "CHF", "-"], *rows[1:]]),
    "footer": lambda rows: text([*rows, [f"Total: {len(rows) - 1} rows"]]),
    "padded footer": lambda rows: text([*rows, BLANK, ["Source: the till", *BLANK[1:]]]),
    "totals": lambda rows: text([*rows, ["Total", *BLANK[:4], "43.5", "21"]]),
    "joined files": lambda rows: text([*rows[:5], rows[0], *rows[5:]]),
    "day first": dated(lambda day: f"{day:%d/%m/%Y}"),
    "month first": dated(lambda day: f"{day.month}/{day.day}/{day:%y} 3:04 PM"),
    "dots": dated(lambda day: f"{day:%d.%m.%y}"),
    "month names": dated(lambda day: f"{day:%B} {day.day}, {day.year}"),
    "short month names": dated(lambda day: f"{day:%d-%b-%y}"),
    "late in another zone": dated(lambda day: f"{day}T23:30:00-08:00"),
    "eight digits": dated(lambda day: f"{day:%Y%m%d}"),
    "day numbers": dated(lambda day: (day - datetime.date(1899, 12, 30)).days),
    "Unix time": dated(lambda day: (day - datetime.date(1970, 1, 1)).days * 86400 + 86399),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_as_the_clean_one(file, rows, how):
    assert named_views(file(SAVED[how](rows), "saved.CSV")) == named_views(file(text(rows)))


@pytest.mark.parametrize(
    ("row", "cause"),
    [("B-1,2024-01-15,Lyon,tea,,3,1,9", "8 cells"), ("B-1,2024-01-15", "2 cells"), ('B-1,,"Lyon,tea,,3,1', "quote")],
)
def test_a_bad_row_is_named_by_its_line(file, rows, row, cause):
    message = refused(file(f"{text(rows[:-2])}{row}\n{text(rows[-2:])}"))
    assert f"line {len(rows) - 1}" in message
    assert cause in message


def test_a_bad_weight_is_named_by_its_line(file, rows):
    rows[-2][5] = "0"
    path = file(text([["Sales"], [], *rows[:3], [], BLANK, ["  "], *rows[3:]]))
    assert f"(line {len(rows) + 4})" in refused(path, weight="price")


def test_what_is_skipped_is_told(file, rows):
    notes = notes_of(file(text([["Sales 2024"], [], *rows, ["Total: 3 rows"]]).encode("cp1252")))
    assert all(part in notes for part in ("Sales 2024", "Total: 3 rows", "cp1252"))


@pytest.mark.parametrize("name", ["Source Code", "#1", "Notes on a Scandal", "Total Recall", "Created Equal"])
def test_a_last_row_with_only_a_name_is_no_footer(file, rows, name):
    assert named_views(file(text([*rows, [name, *BLANK[1:]]])))[-1] == (name, set())


def test_a_table_with_no_header_keeps_its_first_row(file, rows):
    assert len(views(file(text(rows[1:])))) == len(rows) - 1


def test_a_header_may_start_like_a_comment(file):
    assert views(file("# of cups,drink\n1,tea\n2,tea\n1,cocoa\n"))[0] == {"# of cups=1", "drink=tea"}


def test_a_header_may_hold_years(file):
    assert views(file("kind,2023,2024\na,1,2\na,2,2\nb,1,5\n"))[0] == {"kind=a", "2023=1", "2024=2"}


def test_quotes_are_text_in_a_tab_separated_file_that_has_no_quoting(file, rows):
    rows[-1][3] = '"Earl" Grey'
    assert 'drink="""Earl"" Grey"' in views(file("".join("\t".join(row) + "\n" for row in rows), "data.tsv"))[-1]


@pytest.mark.parametrize("value", ["½", "∑∫", "✓", "€", "Ærø"])
def test_short_utf8_is_never_taken_for_cp1252(file, value):
    assert views(file(f"blue,{value}\n"), format="baskets") == [{"blue", value}]


def test_another_encoding_must_be_named(file):
    path = file("город,вид\nМосква,чай\nМосква,кофе\nКазань,чай\n".encode("cp1251"))
    assert "--encoding" in refused(path)
    assert views(path, encoding="cp1251")[0] == {"город=Москва", "вид=чай"}
    assert "klingon" in refused(path, encoding="klingon")


@pytest.mark.parametrize("encoding", ["cp1250", "mac-roman", "cp850"])
def test_an_encoding_near_cp1252_never_passes_in_silence(file, encoding):
    path = file("town,drink\nZürich,čaj\nMalmö,café\nZürich,café\n".encode(encoding, errors="ignore"))
    assert "--encoding" in run("search", path).stderr


def test_one_accent_far_into_a_file(file):
    for encoding in ("utf-8", "cp1252"):
        assert views(file(("k,n\n" + "abc,1\n" * 50_000 + "é,1\n").encode(encoding)))[-1] == {"k=é", "n=1"}


TEXT_SAMPLES = [
    "animals.csv",
    "baskets.dat",
    "books.yaml",
    "planets.tsv",
    "recipes.jsonl",
    "shapes.cxt",
    "shopping.csv",
    "garden.arff",
    "camping.spmf",
    "shapes.cex",
]
ENCODED = {
    "Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "code fence": lambda text: f"```text\n{text.rstrip()}\n```\n",
    "blank lines": lambda text: f"\n{text}\n  \n",
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("how", ENCODED)
@pytest.mark.parametrize("name", TEXT_SAMPLES)
def test_every_text_format_reads_however_it_is_saved(file, name, how):
    saved = ENCODED[how]((SAMPLES / name).read_text(encoding="utf-8"))
    assert views(file(saved, name.upper())) == views(file(saved, "unnamed")) == views(SAMPLES / name)


@pytest.mark.parametrize("how", ENCODED)
@pytest.mark.parametrize("name", ["places.yaml", "places.csv", "places.obo", "places.ttl"])
def test_every_schema_format_reads_however_it_is_saved(file, name, how):
    schema = file(ENCODED[how]((PHOTOS / name).read_text()), name)
    options = {"epsilon": 0.5, "user_table": PHOTOS / "users.csv"}
    assert views(PHOTOS / "tags.csv", schema=schema, **options) == views(
        PHOTOS / "tags.csv", schema=PHOTOS / "places.yaml", **options
    )


@pytest.mark.parametrize("above", ["Weekly shopping\n\n", "# Exported: today\n"])
def test_baskets_under_a_title(file, above):
    assert views(file(above + (SAMPLES / "shopping.csv").read_text())) == views(SAMPLES / "shopping.csv")


def test_group_names_over_a_narrow_table(file):
    photos = PHOTOS / "photos.csv"
    assert named_views(file("Details,,Values\n" + photos.read_text())) == named_views(photos)


def test_a_header_with_a_gap_is_no_row_of_group_names(file):
    assert len(views(file("name,,size\nann,a,NA\nbo,b,1\ncy,b,2\ndi,b,1\n"))) == 4


def test_a_schema_in_a_code_fence(file):
    schema = file(f"```\n{(PHOTOS / 'places.csv').read_text()}```\n")
    assert "9 concepts" in notes_of(PHOTOS / "tags.csv", schema=schema)


@pytest.mark.parametrize(
    "content",
    [
        "Ann,Oslo,cook\nBo,Rome,nurse\nCy,Bern,pilot\nDi,Rome,nurse\nEd,Bern,pilot\n",
        "apple,red\nlemon,yellow\nlime,green\nbanana,yellow\n",
        "apple\nlemon\nlime\nbanana\n",
    ],
)
def test_a_first_row_of_words_like_the_rest_is_not_taken_in_silence(file, content):
    assert "for the header; --no-header makes it data" in run("search", file(content)).stderr


@pytest.mark.parametrize(
    "content",
    [
        "Fruit,Colour\napple,red\nlemon,yellow\nlime,green\n",
        "name,colour\napple,red\nlemon,yellow\nlime,green\n",
        "fruit,colour\n" + "apple,red\nlemon,yellow\nlime,green\n" * 20,
    ],
)
def test_a_plain_header_of_words_gets_no_note(file, content):
    assert not run("search", file(content)).stderr


@pytest.mark.parametrize("label", ["Endsaldo", "Closing balance", "Итого"])
def test_a_labelled_sum_under_dated_rows_is_no_resource(file, label):
    rows = "2024-01-02,rent,-1200\n2024-01-15,pay,2500.5\n2024-01-20,food,-45.1\n"
    path = file(f"day,text,amount\n{rows}{label},,1255.4\n")
    assert len(views(path)) == 3 and label in notes_of(path)
