"""Packed files, ARFF, SPMF, ConExp, GAF, JSON replies and numbered baskets."""

import bz2
import io
import json
import lzma
import zipfile

import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ersm
from ersm.readers import numbered_items
from tests.conftest import SAMPLES
from tests.readers.support import ORDERS, context_of, named_views, notes_of, refused, views

GAF = SAMPLES / "genes/annotations.gaf"


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


PACKERS = {
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped({"data/sample": data, "__MACOSX/._sample": "x", "README.txt": "about"}),
}


@pytest.mark.parametrize("name", ["orders.csv", "baskets.dat", "workbook.xlsx"])
@pytest.mark.parametrize("suffix", PACKERS)
def test_a_packed_file(file, name, suffix):
    packed = PACKERS[suffix]((SAMPLES / name).read_bytes())
    assert named_views(file(packed, f"{name}.{suffix}")) == named_views(SAMPLES / name)
    assert "damaged" in refused(file(packed[:-20], f"{name}.{suffix}"))


@pytest.mark.parametrize("suffix", ["bz2", "zst", "zip"])
def test_a_bomb_is_refused(file, suffix, monkeypatch):
    monkeypatch.setattr("ersm.readers.unpacking._ALWAYS_UNZIPPED", 1 << 20)
    assert "unpacks" in refused(file(PACKERS[suffix](b"0" * (3 << 20))))


def test_a_member_of_an_archive(file):
    path = file(zipped({"d/a.csv": "k\nx\nx\n", "d/b.csv": "k\ny\ny\n"}), "a.zip")
    assert "d/a.csv, d/b.csv; name one with --member" in refused(path)
    assert views(path, member="b.csv") == views(path, member="d/b.csv") == [{"k=y"}, {"k=y"}]


def test_arrow_as_a_file_and_as_a_stream(tmp_path):
    table = pq.read_table(SAMPLES / "orders.parquet")
    pyarrow.feather.write_feather(table, tmp_path / "file", compression="zstd", chunksize=5)
    with pa.ipc.new_stream(tmp_path / "stream", table.schema) as stream:
        stream.write(table)
    for path in (SAMPLES / "orders.arrow", tmp_path / "file", tmp_path / "stream"):
        assert named_views(path) == named_views(ORDERS)


ARFF = "@RELATION r\n@ATTRIBUTE 'a b' {'x, y',z}\n@attribute n REAL % a remark\n@attribute\ts string\n@DATA\n"


def test_arff_quotes_and_missing_values(file):
    assert views(SAMPLES / "garden.arff")[3:] == [
        {"sky=storm", "hours worked=0"},
        {"sky=sun", "hours worked=3", "bed=beans"},
        {"sky=light rain", "bed=herbs"},
    ]
    rows = "'x, y', 1, 'it\\'s' % why\nz,?,'?'\nz\t2\t\"5%\"\nz,1,''\n"
    assert views(file(ARFF + rows), facets="a b,n,s") == [
        {'a b="x, y"', "n=1", "s=it's"},
        {"a b=z", "s=?"},
        {"a b=z", "n=2", "s=5%"},
        {"a b=z", "n=1"},
    ]


def test_sparse_arff_leaves_out_zeros_and_first_values(file):
    assert views(file(ARFF + "{1 4, 2 'p, q'}\n{0 z}\n{}\n"), facets="a b,n,s") == [
        {'a b="x, y"', "n=4", 's="p, q"'},
        {"a b=z", "n=0"},
        {'a b="x, y"', "n=0"},
    ]


def test_arff_weights_and_baskets(file):
    assert ersm.open(file(ARFF + "z,1,a,{2.5}\n{0 z},{2}\nz,1,a\n")).root.weight == 5.5
    baskets = (
        "@relation r\n@attribute jam {t}\n@attribute tea { t}\n@attribute sum {low,high}\n@data\nt,?,low\nt,t,low\n"
    )
    assert views(file(baskets)) == [{"jam", "sum=low"}, {"jam", "tea", "sum=low"}]


def test_spmf_names_its_items(file):
    assert views(SAMPLES / "camping.spmf")[2] == {"sleeping bag", "map"}
    assert views(file("@ITEM=1=a=b\n% remark\n1 2\n", "a.txt")) == [{'"a=b"', "2"}]


def test_a_conexp_context_equals_its_burmeister_form():
    assert named_views(SAMPLES / "shapes.cex") == named_views(SAMPLES / "shapes.cxt")


def test_gaf_gives_each_gene_its_terms_but_the_negated_ones(file):
    expected = [
        ("alpha", {"CL:0003", "CL:0005"}),
        ("beta", {"CL:0002"}),
        ("gamma", {"CL:0003"}),
        ("delta", {"CL:0004"}),
    ]
    assert named_views(GAF) == expected
    assert "1 annotation qualified by NOT" in ersm.open(GAF).caveats[0]
    assert [name for name, _ in named_views(file(GAF.read_text().replace("beta", "alpha")))][:2] == [
        "alpha",
        "alpha #2",
    ]
    assert named_views(GAF, resource="object_id", tag="evidence")[0] == ("G1", {"IDA", "IEA"})


def test_rows_keeps_some_tagging_rows():
    assert named_views(GAF, rows="evidence!=IEA") == [
        ("alpha", {"CL:0003"}),
        ("beta", {"CL:0002"}),
        ("delta", {"CL:0004"}),
    ]
    assert "kept 3 of 5 rows" in notes_of(GAF, rows="IDA")
    assert "--rows" in refused(GAF, rows="IDA, symbol=gamma")
    assert "--rows: " in refused(GAF, rows="evidance=IDA")
    assert "no columns" in refused(SAMPLES / "baskets.dat", rows="1")


def test_rows_of_a_plain_table_keep_their_numbers(file):
    assert named_views(file("k,n\na,1\nb,2\na,3\nb,3\n"), rows="n>1, a") == [("3", {"k=a", "n=3"})]


RECORDS = [{"k": "a", "n": 1}, {"k": "b", "n": 1}, {"k": "a", "n": 2}]
ARRAYS = [list(record.values()) for record in RECORDS]


@pytest.mark.parametrize(
    "document",
    [
        {"users": RECORDS},
        {"d": {"results": RECORDS}, "links": [{"rel": "next"}]},
        {"schema": {"fields": [{"name": "k"}, {"name": "n"}, {"name": "x"}, {"name": "y"}]}, "data": RECORDS},
        {"columns": ["k", "n"], "index": [0, 1, 2], "data": ARRAYS},
        [["k", "n"], *ARRAYS],
        {"range": "A1:B4", "values": [["k", "n"], *ARRAYS]},
    ],
)
def test_the_table_inside_a_json_document(file, document):
    assert views(file(json.dumps(document), "a.json")) == views(RECORDS)


def test_other_lists_of_records_are_told_and_can_be_picked(file):
    path = file(json.dumps({"a": RECORDS, "b": {"c": RECORDS[:2]}}), "a.json")
    assert "not those at b.c" in ersm.open(path).caveats[0]
    assert len(views(path, member="b.c")) == 2
    assert "it has a, b.c" in refused(path, member="c")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.arff", ARFF + "z,1\n", "line 6 has 2 values"),
        ("a.arff", ARFF + "{3 1}\n", "no attribute 3"),
        ("a.arff", ARFF.removesuffix("@DATA\n"), "no @data"),
        ("a.arff", "@relation r\n@attribute bag relational\n", "relational"),
        ("a.txt", "1 2 -1 3 -1 -2\n1 -1 -2\n", "a sequence"),
        ("a.txt", "1 2 3:30:10 5 15\n1 2:9:4 5\n", "utilities"),
        ("a.cex", "<ConceptualSystem><Contexts>", "damaged XML"),
        ("a.gaf", "!gaf-version: 2.2\na\tb\n", "line 2 has 2 fields"),
        ("a.arrow", b"ARROW1\0\0 cut", "Arrow"),
        ("a.json", '{"data": [[1, 2], [3]]}', "no list of records"),
        ("a.yaml", "schema: {a: [{b: [c]}]}\nresource: {r: [c]}", "unknown key 'resource'"),
        ("a.yaml", "schema: {a: [{b: [c]}]}", "has no resources"),
        ("a.docx", zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(file, name, content, cause):
    assert cause in refused(file(content, name))


NUMBERS = st.integers(0, 9).flatmap(lambda digits: st.integers(0, 10**digits - 1))


@given(
    st.lists(st.lists(NUMBERS, max_size=5), max_size=8), st.sampled_from([" ", "  ", "\t"]), st.sampled_from([3, 99])
)
def test_number_lines_are_parsed_as_python_parses_them(rows, space, chunk):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(numbered_items, "_CHUNK_BYTES", chunk)
        text = "".join(space.join(map(str, row)) + "\n" for row in rows)
        assert numbered_items.parse_number_lines(text.encode()).tolist() == rows


@pytest.mark.parametrize("item", ["007", "00", "1234567890", "12345678901234567890", "999999999", "4194304"])
def test_a_numbered_item_keeps_its_spelling(file, item):
    assert views(file(f"7 {item}\n0 7", "a.dat")) == [{"7", item}, {"0", "7"}]


def test_real_files_of_these_formats(data):
    folder = data / "formats"
    assert context_of(folder / "digits.cex").cards.tolist() == context_of(data / "cxt/digits.csv").cards.tolist()
    forum = folder / "ForumRomanum.cex"
    assert context_of(forum).cards.sum() == forum.read_text().split("</Contexts>")[0].count("<HasAttribute ")
    assert len(context_of(folder / "association.gz")) == 34284
    assert "Galicia" in refused(folder / "galicia.slf")
    for name in ("pombase.gaf", "qualifiers-2.1.gaf", "qualifiers-2.2.gaf"):
        rows = [line.split("\t") for line in (folder / name).read_text().splitlines() if line[:1] not in "!"]
        pairs = {(row[0], row[1], row[4]) for row in rows if "NOT" not in row[3]}
        assert context_of(folder / name).cards.sum() == len(pairs)


def test_items_of_several_types_are_told_apart_by_their_text():
    assert views([["a", 1], [1.5, True, "1"], [("b",)]]) == [{"a", "1"}, {"1.5", "True", "1"}, {"\"('b',)\""}]
