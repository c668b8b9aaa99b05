"""Each file in `saved` is of a kind that people bring, and reads rightly with no flags."""

from pathlib import Path

import pytest

import ersm
from tests.conftest import refusal, run
from tests.readers.support import refused

SAVED = Path(__file__).parent / "saved"
# The count of resources, the cards of some spaces, and what every command must tell.
CASES = {
    "comments-with-commas.csv": (8, {"year=2001": 4}, "6 lines of comments"),
    "weather.arff": (5, {"sky=sun": 3}, None),
    "named-items.txt": (4, {"tent": 4}, None),
    "pipe-in-cells.csv": (3, {"status=open": 2}, None),
    "stray-quote.tsv": (6, {"kind=rock": 2}, "line 2"),
    "backslash-quotes.csv": (4, {"kind=reel": 2, 'name="The ""Old"" Mill"': 1}, None),
    "single-quotes.csv": (4, {"grade=3": 2}, "quote"),
    "survey-response-row.csv": (4, {"Age=18-29": 2}, "line 2"),
    "survey-two-headers.csv": (4, {"Gender=Female": 3, "Which do you own?=Car": 2}, "one list"),
    "survey-three-headers.csv": (4, {"Q2>=3": 3}, "line 3"),
    "numbered-header.csv": (4, {"0=red": 2}, "--no-header"),
    "r-row-names.tsv": (5, {"fruit=fig": 3}, "row names"),
    "footnote-two-lines.csv": (4, {"size=big": 2}, "line 7"),
    "named-total.csv": (3, {"Amount>0": 1}, "Account Total"),
    "section-lines.csv": (3, {"Type=ATM": 2}, "Cleared items"),
    "options-with-commas.csv": (6, {'pets="Small (mouse, rat)"': 3}, None),
    "repeated-columns.csv": (4, {"Labels=bug": 3}, "one list"),
    "one-double-zero.csv": (7, {"meals>=3": 3}, None),
    "flagged-numbers.tsv": (10, {"2020>800": 4}, None),
    "sodium.csv": (6, {"element=Na": 2}, None),
    "shelf-codes.csv": (4, {"shelf=2-1-17": 2}, None),
    "stray-word.csv": (8, {"price=3.5": 2}, "about 4"),
    "nested-records.json": (3, {"state=open": 2}, None),
    "meta-and-rows.json": (3, {"state=open": 2}, None),
    "table.zip": (3, {"fruit=fig": 1}, None),
}
REFUSED = {"context.xml": "is XML", "title-over-bits.csv": "--no-header"}


def test_every_file_is_a_case():
    assert {path.name for path in SAVED.iterdir()} == {*CASES, *REFUSED}


@pytest.mark.parametrize("name", CASES)
def test_a_case_reads_rightly(name):
    resources, cards, told = CASES[name]
    lattice = ersm.open(SAVED / name)
    assert lattice.root.card == resources
    assert {text: lattice.search(text).card for text in cards} == cards
    assert told is None or told in run("search", SAVED / name, "--json").stderr


@pytest.mark.parametrize("name", REFUSED)
def test_a_case_is_refused_for_its_cause(name):
    assert REFUSED[name] in refusal("search", SAVED / name)


def test_the_flag_that_a_refusal_names_reads_the_file():
    assert ersm.open(SAVED / "title-over-bits.csv", no_header=True).root.card == 5


@pytest.mark.parametrize(
    "command",
    [
        ["search"],
        ["info"],
        ["info", "--json"],
        ["config"],
        ["export"],
        ["grid", "--by", "Action"],
        ["expand", "Buy"],
        ["build"],
    ],
    ids=" ".join,
)
def test_every_command_tells_once_what_was_skipped(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(command[0], SAVED / "named-total.csv", *command[1:])
    assert (result.exit_code, result.stderr.count("Account Total"), "Account Total" in result.stdout) == (0, 1, False)


def test_routine_notes_are_no_caveats():
    lattice = ersm.open(SAVED / "pipe-in-cells.csv")
    assert lattice.notes
    assert (lattice.caveats, run("search", SAVED / "pipe-in-cells.csv").stderr) == ([], "")


OTHER_FORMATS = {
    "XML": "<shelf>\n  <book>a, b</book>\n</shelf>\n",
    "HTML": "<!DOCTYPE html>\n<html><body><table><tr><td>a, b</td></tr></table></body></html>\n",
    "BibTeX": "% my papers\n@article{key,\n  title = {A, B},\n  year = 2001,\n}\n",
    "PDF": "%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n",
    "web server log": '10.0.0.1 - - [15/Jan/2024:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" "a (b, c)"\n' * 3,
    "a log": "Jan 15 10:00:01 box cron[7]: started, twice\nJan 15 10:00:02 box cron[7]: stopped\n",
    "RDF": "@prefix ex: <https://example.org/> .\nex:a ex:b ex:c , ex:d .\n",
    "SQL": "-- a dump\nCREATE TABLE t (a, b);\nINSERT INTO t VALUES (1, 2);\n",
    "OFX": "OFXHEADER:100\nDATA:OFXSGML\n",
    "Galicia": "[Lattice]\n2\n2\n[Objects]\n",
    "tar": b"a.csv".ljust(257, b"\0") + b"ustar\0".ljust(255, b"\0"),
    "Stata": b"<stata_dta><header><release>118</release>\0\0",
}


@pytest.mark.parametrize("name", ["data.csv", "data"])
@pytest.mark.parametrize("kind", OTHER_FORMATS)
def test_another_format_is_refused_by_name(file, kind, name):
    path = file(OTHER_FORMATS[kind], name)
    for message in (refused(path), refused([["a"]], schema=path)):
        assert kind in message
        assert "--format baskets" not in message


@pytest.mark.parametrize(
    "text",
    [
        'It rained all day, and the river rose.\nNobody came.\nThe "old\nmill" stood, wet, in the rain.\nSo it goes\n',
        "started at 10:00:01 on box\nstopped at 10:00:02\nstarted at 10:00:05 on box\n",
        "root:x:0:0:the root:/root\nbin:x:1:1:bin:/bin\n",
    ],
)
def test_plain_text_is_no_baskets(file, text):
    message = refused(file(text, "a.txt"))
    assert "no columns" in message
    assert "--format baskets" not in message


def test_baskets_are_advised_only_where_they_are_likely(file):
    assert "--format baskets" not in refused(file("name,age,city\nann,31,Lyon\nbo,4,Nice,x\ncy,52,Lyon\n"))
    assert "--format baskets" in refused(file("milk,jam\njam,tea,milk\ntea\nmilk,tea\n"), format="csv")


@pytest.mark.parametrize(
    "text",
    [
        "<DATE>\t<OPEN>\n2024-01-15\t3\n2024-01-16\t3\n",
        'key,entry\na,"\n@article{a, year = 1}"\nb,none\n',
        "word,kind\né," + "x" * 243 + "mustard\nb,c\n",
    ],
    ids=["angle brackets", "BibTeX in a cell", "ustar"],
)
def test_a_table_is_not_taken_for_another_format(file, text):
    assert ersm.open(file(text)).root.card == 2
