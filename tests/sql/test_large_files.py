"""Files that stay on disk, and tables of several files, give the answers of one file in memory."""

import gzip
import os
import random
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import ersm
from ersm.core import limits
from ersm.core.scratch import Scratch
from ersm.readers.tables import pieces
from ersm.sql import implications
from ersm.sql.engines.parquet import ParquetFiles
from tests.comparison import compare
from tests.conftest import PENGUINS, SAMPLES, refusal, run, run_json, run_process
from tests.oracle import random_oracle
from tests.sql.agreement import ids, same_concepts, same_grid, same_step
from tests.sql.test_model import oracle_table
from tests.sql.test_tables import shop


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """The folder of scratch folders. Pieces are small, so that a short file has many."""
    monkeypatch.setenv("ERSM_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(pieces, "_TOP_BYTES", 3000)
    monkeypatch.setattr(pieces, "_PIECE_BYTES", 4000)
    monkeypatch.setattr(pieces, "_PIECE_CELLS", 500)
    return tmp_path / "cache" / "scratch"


def same(source, expected, texts=(), **options):
    """Compares the source, on disk and in memory, with a single file or frame in memory."""
    expected = ersm.open(expected, engine="memory", **options)
    for engine in ("duckdb", "memory"):
        with ersm.open(source, engine=engine, **options) as found:
            assert found.counts.is_live == (engine == "duckdb")
            same_concepts(found, expected)
            assert found.counts.has_names == expected.counts.has_names
            for text in ("", *texts):
                ours, theirs = same_step(found, expected, text)
                assert ours.card and list(ours.resources()) == list(theirs.resources())
                assert list(ours.resources(start=3, count=5)) == list(theirs.resources(start=3, count=5))
    return expected


@pytest.mark.parametrize("cells_in_memory", [0, 100])
@pytest.mark.parametrize("seed", range(4))
def test_every_operation_equals_the_model(seed, cells_in_memory, tmp_path, monkeypatch):
    monkeypatch.setattr(ParquetFiles, "cells_in_memory", cells_in_memory)
    oracle = random_oracle(seed)
    table, options = oracle_table(oracle, tmp_path)
    pq.write_table(table.sort_by("id"), tmp_path / "t.parquet")
    with ersm.open(tmp_path / "t.parquet", engine="duckdb", **options) as lattice:
        compare(lattice, oracle, seed, 3)


def test_plain_parquet_is_queried_where_it_lies(tmp_path, scratch):
    path = tmp_path / "it's [a] shop*.parquet"
    pq.write_table(shop(), path, row_group_size=90)
    expected = same(path, path, ["tags=devel::lang, day=2023", "price>20, land=L3"], weight="mass")
    with ersm.open(path, engine="duckdb", weight="mass") as found:
        assert not list(scratch.rglob("*.parquet"))
        same_grid(found, expected, "", ["land", "at=2024-01"], "ratio")
        assert ids(found.root, sort="price", count=30) == ids(expected.root, sort="price", count=30)


def test_parquet_of_other_types(tmp_path):
    rows = range(300)
    frame = pd.DataFrame(
        {
            "took": [timedelta(hours=row % 3) for row in rows],
            "place": [{"city": f"c{row % 4}", "zone": row % 2} for row in rows],
            "size": pd.Categorical([["S", "M", "L"][row % 3] for row in rows], ["S", "M", "L"], ordered=True),
            "Size": [row % 5 for row in rows],
            "file_row_number": [row % 2 for row in rows],
        }
    )
    frame.to_parquet(path := tmp_path / "t.parquet")
    same(path, path, ["place.city=c1"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_csv_file_as_people_save_it(tmp_path, encoding):
    rng = random.Random(0)
    notes = ['"two\nlines; one ""cell"""', "", '5" nail', "x"]
    rows = [f"{rng.choice(['Lyon', 'Zürich' if n > 500 else 'Bern'])};{n % 90},5;{notes[n % 2]}" for n in range(900)]
    rows[400:400] = ["", "city;price;note"]
    lines = ["Sales by city", "", "city;price;note", *rows, "Lyon;1,5;" + notes[2], "", "Source: the till"]
    (path := tmp_path / "t.csv.gz").write_bytes(gzip.compress("\r\n".join(lines).encode(encoding)))
    expected = same(path, path, ["Zürich, price>40"])
    assert expected.root.card == 901
    with ersm.open(path, engine="duckdb") as found:
        assert [note for note in found.caveats if "skipped" in note and "repeat" not in note] == [
            note for note in expected.caveats if "skipped" in note and "repeat" not in note
        ]


def test_a_damaged_row_is_named_by_its_line(tmp_path, scratch):
    rows = [f"{n},k{n % 3},{n % 7}" for n in range(3000)]
    rows[2500] += ",9"
    (path := tmp_path / "t.csv").write_text("\n".join(["n,kind,x", *rows]))
    assert "line 2502" in refusal("info", path) and "line 2502" in refusal("info", path, "--engine", "duckdb")
    assert not list(scratch.iterdir())


def test_names_that_repeat_and_rows_without_names(tmp_path):
    pq.write_table(
        pa.table({"name": ["x", None, "y", " x"] * 5, "kind": [*"aabbb"] * 4}), path := tmp_path / "t.parquet"
    )
    same(path, path, ["kind=b", '@"x #3"'], id="name")
    same(PENGUINS, PENGUINS, ["Dream, female", "@7"])
    same(PENGUINS, PENGUINS, ["female"], rows="Gentoo, body_mass_g>4500")


def partitioned(folder, write, suffix):
    """Writes the penguins by species and island. Returns them as one table, in the order of the files."""
    frame = pd.read_csv(PENGUINS, dtype=str, keep_default_na=False)
    frame["island"] = frame["island"].replace({"Dream": "Dream/é", "Biscoe": ""})
    spelled = {"Dream/é": "Dream%2F%C3%A9", "": "__HIVE_DEFAULT_PARTITION__"}
    frame["folder"] = "species=" + frame["species"] + "/island=" + frame["island"].replace(spelled)
    parts = []
    for name in sorted(set(frame["folder"]), key=str.casefold):
        parts.append(frame[frame["folder"] == name])
        (folder / name).mkdir(parents=True)
        cells = parts[-1].drop(columns=["species", "island", "folder"]).to_dict("list")
        write(pa.table(cells), folder / name / f"part-0{suffix}")
    (folder / "_SUCCESS").touch()
    (folder / ".crc").touch()
    return pd.concat(parts, ignore_index=True)[[*cells, "species", "island"]]


@pytest.mark.parametrize(("write", "suffix"), [(pq.write_table, ".parquet"), (pyarrow.csv.write_csv, ".csv")])
def test_a_folder_or_a_glob_with_partitions(tmp_path, write, suffix):
    frame = partitioned(folder := tmp_path / "birds", write, suffix)
    same(folder, frame, ["Gentoo, male", "island=Dream/é"])
    same(f"{folder}/**/*{suffix}", frame)
    assert ersm.build(folder, 50).root.card == 344
    part = next(folder.rglob(f"*{suffix}"))
    assert "is an input" in refusal("export", f"{folder}/*/*/*", "--format", "csv", "-o", part)


def test_files_of_an_older_schema_lack_cells(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    pq.write_table(pa.table({"kind": [*"aab"]}), folder / "2.parquet")
    pq.write_table(pa.table({"kind": [*"bc"], "n": [1, 1]}), folder / "10.parquet")
    same(folder, pa.table({"kind": [*"aabbc"], "n": [None, None, None, 1, 1]}))


def test_unlike_files_are_no_table(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    (folder / "a.csv").write_text("kind,n\na,1\n")
    (folder / "b.csv").write_text("kind,m\nb,1\n")
    assert "differ in the column 'm'" in refusal("info", f"{folder}/*.csv")
    assert "matches no file" in refusal("info", f"{folder}/*.tsv")
    assert ids(ersm.open(folder).root) == ["a.csv", "b.csv"]
    assert "--engine duckdb is for" in refusal("info", SAMPLES / "books.yaml", "--engine", "duckdb")


@pytest.mark.parametrize("name", ["orders.csv", "orders.parquet"])
def test_the_way_is_chosen_by_size_and_said(name, monkeypatch):
    small = run("search", SAMPLES / name, "Lyon")
    monkeypatch.setattr(limits, "TEXT_BYTES_IN_MEMORY", 10)
    monkeypatch.setattr(limits, "PARQUET_CELLS_IN_MEMORY", 10)
    large = run("search", SAMPLES / name, "Lyon")
    assert "DuckDB" not in small.stderr and "12 rows, counted on disk by DuckDB" in large.stderr
    assert large.stdout == small.stdout
    assert run_json("info", SAMPLES / "photos" / "tags.csv")  # tagging rows still open


def test_scratch_files_are_removed(scratch, tmp_path):
    (path := tmp_path / "t.csv").write_text("kind,n\na,1\nb,2\n")
    with ersm.open(path, engine="duckdb") as lattice:
        assert list(scratch.rglob("*.parquet"))
        path.write_text("kind,n\na,1\nb,2\nc,3\n")
        with lattice.refreshed() as again:
            assert (lattice.root.card, again.root.card) == (2, 3)
    assert not list(scratch.iterdir())

    of_a_killed_process = Scratch().path.name.replace(f"-{os.getpid()}-", "-99999999-")
    (scratch / of_a_killed_process).mkdir()
    assert run_process("search", path, "--engine", "duckdb").returncode == 0
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("plain", [False, True])
def test_a_ranking_in_slices_equals_the_one_in_memory(plain, tmp_path, monkeypatch, queries):
    rng = np.random.default_rng(0)
    shops, days, amounts = rng.integers(30, size=6000), rng.integers(70, size=6000), rng.integers(90, size=6000)
    chance = 0.2 + 0.5 * ((shops == 7) & (days < 31)) + 0.4 * (days == 50) + 0.3 * ((shops == 21) & (amounts > 60))
    table = {"shop": [f"s{shop}" for shop in shops], "day": np.datetime64("2024-01-01") + days, "amount": amounts}
    pq.write_table(pa.table(table | {"won": rng.random(6000) < chance}), path := tmp_path / "t.parquet")
    monkeypatch.setattr(limits, "ON_DISK_MERGED_CELLS", 2000)
    monkeypatch.setattr(limits, "SQL_PROFILED_VALUES", 1000)
    with ersm.open(path, engine="duckdb", show_sql=True) as on_disk:
        found, expected = (each.rank(each.root, "won", depth=2, plain=plain) for each in (on_disk, ersm.open(path)))
    assert any("APPROX_COUNT_DISTINCT" in sql for sql in queries())
    assert len(expected) > 3 and [(f.view, f.card) for f in found] == [(f.view, f.card) for f in expected]
    assert [(f.z, f.p) for f in found] == [pytest.approx((f.z, f.p)) for f in expected]


def test_successors_in_a_sorted_file(tmp_path, monkeypatch, queries):
    """Its first rows lack most concepts, and one late row breaks an inclusion."""
    monkeypatch.setattr(ParquetFiles, "cells_in_memory", 0)
    monkeypatch.setattr(implications, "_MOST_SPREAD_ROWS", 400)
    rng = random.Random(4)
    shops = sorted(min(rng.randrange(40), rng.randrange(40)) for _ in range(8000))
    table = {
        "shop": [f"s{shop}" for shop in shops],
        "town": [f"t{shop // 2 if row != 7000 else 0}" for row, shop in enumerate(shops)],
        "half": [["early", "late"][shop > 10] for shop in shops],
        "kind": [rng.choice("abc") if shop % 5 else "a" for shop in shops],
    }
    pq.write_table(pa.table(table), path := tmp_path / "t.parquet")
    with ersm.open(path, engine="duckdb", show_sql=True) as found:
        for text in ("", "half=late", "kind=b"):
            same_step(found, ersm.open(path), text)
    assert any("HASH(" in sql for sql in queries())


def test_a_short_file_on_disk_is_fetched_once_for_all_its_spaces(queries):
    with ersm.open(PENGUINS, 60, engine="duckdb", show_sql=True) as found:
        queries()
        assert [len(space.successors) for space in found] == [len(s.successors) for s in ersm.build(PENGUINS, 60)]
        assert len(queries()) < 10
