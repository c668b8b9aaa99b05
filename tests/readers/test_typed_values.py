"""Typed cells of Parquet files and frames read as their owner would write them."""

import datetime
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import ersm
from tests.conftest import ROOT
from tests.readers.support import context_of, views

HOUR, LONG = datetime.timedelta(hours=1), "12345678901234567890123456789012"


def cells(source):
    context = context_of(source)
    return {column.name: column.cells(np.arange(len(context))) for column in context.columns}


COLUMNS = {
    "durations": (pa.array([HOUR, -26.5 * HOUR, HOUR / 7200]), {"x": ["1:00:00", "-26:30:00", "0:00:00.5"]}),
    "decimals": (pa.array([Decimal(0), Decimal("1.5"), None], pa.decimal128(20, 8)), {"x": ["0", "1.5", ""]}),
    "long decimals": (pa.array([Decimal(LONG), Decimal(0)], pa.decimal256(45, 8)), {"x": [LONG, "0"]}),
    "times": (pa.array([datetime.time(1, 2), None]), {"x": ["01:02:00", ""]}),
    "half floats": (pa.array(np.array([0.1, np.nan], np.float16)), {"x": ["0.1", ""]}),
    "maps": (
        pa.array([[("a", "p"), ("b", "q")], [("b", "r")], None], pa.map_(pa.string(), pa.string())),
        {"x.a": ["p", "", ""], "x.b": ["q", "r", ""]},
    ),
    "lists of structs": (pa.array([[{"k": "a"}, {"k": "b"}], [], None]), {"x.k": ["a, b", "", ""]}),
    "lists of lists": (pa.array([[["a"], ["b", "c"]], [[]], None]), {"x": ["a, b, c", "", ""]}),
    "lists of durations": (pa.array([[HOUR, 2 * HOUR], None]), {"x": ["1:00:00, 2:00:00", ""]}),
    "lists of decimals": (pa.array([[Decimal(0)], []], pa.list_(pa.decimal128(20, 8))), {"x": ["0", ""]}),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_typed_column(tmp_path, kind):
    column, expected = COLUMNS[kind]
    table = pa.table({"x": column})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    assert cells(table) == cells(tmp_path / "a.parquet") == expected
    assert cells(table.slice(1)).items() <= {name: texts[1:] for name, texts in expected.items()}.items()


def test_a_map_with_many_keys_is_a_list():
    column = pa.array([[(f"k{at}", 1), ("all", 2)] for at in range(300)], pa.map_(pa.string(), pa.int8()))
    assert cells(pa.table({"x": column}))["x"][7] == "k7: 1, all: 2"


def test_int96_keeps_far_years():
    """The file is kept, since older versions of pyarrow read these values rightly but cannot write them."""
    assert pq.ParquetFile(ROOT / "tests/fixtures/int96.parquet").schema[0].physical_type == "INT96"
    assert cells(ROOT / "tests/fixtures/int96.parquet") == {"x": ["9999-12-31", "1500-01-01 12:00:00"]}


def test_intervals_and_infinite_dates_from_duckdb(tmp_path):
    query = "SELECT INTERVAL '1 month 2 days 90 minutes' AS span, '-infinity'::DATE AS day"
    duckdb.connect().execute(f"COPY ({query}) TO '{tmp_path / 'a.parquet'}'")
    assert cells(tmp_path / "a.parquet") == {"span": ["1 month 2 days 1:30:00"], "day": ["-infinity"]}


def test_bins_are_values_in_their_order():
    lattice = ersm.open(pd.DataFrame({"age": pd.cut([150, 7, 15, np.nan, 7], [5, 10, 20, 200], right=False)}))
    assert lattice.schema.names == ["age", 'age="[5, 10)"', 'age="[10, 20)"', 'age="[20, 200)"']
    assert lattice.search('age="[5, 10)"').card == 2


def test_ordered_categories_keep_their_order(tmp_path):
    levels, values = ["low", "mid", "high"], ["high", "low", "mid", "low"]
    frame = pd.DataFrame({"x": pd.Categorical(values, levels, ordered=True)})
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=2)
    for source in (frame, tmp_path / "a.parquet", pl.DataFrame({"x": pl.Series(values, dtype=pl.Enum(levels))})):
        assert context_of(source).schema.names == ["x", "x=low", "x=mid", "x=high"]


def test_periods_and_intervals_need_no_pandas_to_be_read(tmp_path):
    frame = pd.DataFrame({freq: pd.period_range("2020-04-01", periods=1, freq=freq) for freq in "MQD"})
    frame["bin"] = pd.interval_range(0, 1)
    expected = {name: [str(series[0])] for name, series in frame.items()}
    assert cells(frame) == expected
    frame.to_parquet(tmp_path / "a.parquet")
    script = "import ersm, sys; print(ersm.open(sys.argv[1]).root.top(1)[0], 'pandas' in sys.modules)"
    printed = subprocess.run(
        [sys.executable, "-c", script, tmp_path / "a.parquet"], capture_output=True, text=True
    ).stdout
    assert all(text in printed for [text] in expected.values())
    assert printed.endswith("False\n")


def test_a_frame_with_dicts_and_two_levels_of_names():
    assert views(pd.DataFrame({("a", "x"): [1, 1], ("b", ""): [{"c": "p"}, None]})) == [
        {"a - x=1", "b.c=p"},
        {"a - x=1"},
    ]
