"""Any text is read or refused with an `ErsmError`, and what was written is what is read."""

import csv
import io
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ersm import ErsmError
from ersm.options import ReadOptions
from ersm.readers.formats.cxt import read_burmeister
from ersm.readers.input_file import InputFile
from ersm.readers.tables import delimited, raw_rows
from ersm.readers.tables.dialect import DelimitedText
from tests.conftest import SAMPLES
from tests.readers.support import PHOTOS, context_of

PIECES = [
    *"\n\n\t ,;|\"':-.[]{}!#&*\\X01é\x1b\x0c\u2028",
    "\r\n",
    "NA",
    "::",
    "1e999",
    "<<: ",
    "[Term]\n",
    "is_a: ",
    "\\ud800",
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 40), st.lists(st.sampled_from(PIECES), max_size=3)), max_size=5
)
NAMES = ["shapes.cxt", "books.yaml", "orders.csv", "animals.csv", "shopping.csv", "recipes.jsonl", "photos/tags.csv"]
NAMES += ["garden.arff", "camping.spmf", "shapes.cex", "genes/annotations.gaf", "baskets.dat", "planets.tsv"]
SUFFIXES = ["csv", "tsv", "dat", "txt", "cxt", "yaml", "json", "jsonl", "arff", "gaf", "spmf"]


def damaged(folder, sample, edits):
    text = sample.read_text(encoding="utf-8")
    for place, length, pieces in edits:
        at = int(place * len(text))
        text = text[:at] + "".join(pieces) + text[at + length**3 // 500 :]
    path = folder / sample.name
    path.write_bytes(text.encode())
    return path


def is_read(source, **options):
    """False if the source is refused with a message. What is read must be sound, and nothing else may be raised."""
    try:
        context = context_of(source, **options)
    except ErsmError as error:
        assert str(error)
        return False
    names, resources = context.schema.names, np.arange(len(context))
    assert len(set(names)) == len(names)
    assert len(set(context.names(resources))) == len(context) > 0
    return True


def check_damaged(folder, sample, read):
    """The whole sample is read, and so are some damaged copies: a reader that refuses everything fails."""
    assert read(sample)
    outcomes = []

    @settings(max_examples=60)
    @given(EDITS)
    def check(edits):
        path = damaged(folder, sample, edits)
        if path.read_bytes() != sample.read_bytes():
            outcomes.append(read(path))

    check()
    assert any(outcomes)


@pytest.mark.parametrize("name", NAMES)
def test_damaged_inputs(tmp_path, name):
    check_damaged(tmp_path, SAMPLES / name, is_read)


@pytest.mark.parametrize("name", ["places.obo", "places.yaml", "places.csv", "places.ttl", "../genes/cell.obo"])
def test_damaged_schemas(tmp_path, name):
    check_damaged(tmp_path, PHOTOS / name, lambda schema: is_read([["forest", "PL:005"], ["lake"]], schema=schema))


def test_noise(tmp_path):
    outcomes = []

    @settings(max_examples=300)
    @given(st.sampled_from(SUFFIXES), st.lists(st.sampled_from(PIECES), max_size=25))
    def check(suffix, pieces):
        path = tmp_path / f"noise.{suffix}"
        path.write_bytes("".join(pieces).encode())
        outcomes.append(is_read(path))

    check()
    assert set(outcomes) == {True, False}


@given(
    st.data(),
    st.lists(st.text("X.1B é", min_size=1, max_size=3).filter(str.strip), min_size=1, max_size=4),
    st.integers(1, 4),
)
def test_a_context_keeps_its_marks_whatever_its_names(data, objects, width):
    rows = [data.draw(st.text("X.", min_size=width, max_size=width)) for _ in objects]
    title = data.draw(st.sampled_from(["", "7", "B"]))
    lines = ["B", title, str(len(objects)), str(width), "", *objects, *map(str, range(width)), *rows]
    context = read_burmeister("\n".join(lines), "f").finish("f", 0)
    marked = [[at for at, mark in enumerate(row) if mark == "X"] for row in rows]
    assert context.rows(np.arange(len(rows))).tolist() == marked


@given(
    st.lists(st.lists(st.text(' ,;\t"\nab1é', max_size=4), min_size=2, max_size=2), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([2, 500]),
)
def test_both_csv_parsers_read_what_was_written(cells, delimiter, quoting, preview):
    rows = [[f"r{at}", *row] for at, row in enumerate(cells)]
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows([["id", "x", "y"], *rows])
    with mock.patch.object(raw_rows, "PREVIEW_ROWS", preview):
        file = InputFile("f", ".csv", written.getvalue().encode(), "utf-8", [])
        table = delimited.read_table(DelimitedText(file, ReadOptions()), ReadOptions(), [])
    columns = [[column.values[int(code)].as_py() for code in column.codes] for column in table.columns.values()]
    assert list(map(list, zip(*columns, strict=True))) == [[cell.strip() for cell in row] for row in rows]
