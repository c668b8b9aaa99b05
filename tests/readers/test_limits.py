"""Past a limit comes a refusal, in a process whose memory and time are capped."""

import gzip
import io
import os
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ersm.core import limits
from tests.conftest import BOOKS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA")

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_DATA, (3 << 29, 3 << 29))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
from ersm.cli.commands import main
main()
"""
LONG = "x" * (limits.CELL_BYTES + 1)


def alias_bomb():
    levels = [f"  l{at}: &l{at} [{', '.join([f'*l{at - 1}'] * 9)}]\n" for at in range(1, 12)]
    return "schema:\n  l0: &l0 [a, b]\n" + "".join(levels)


def zip_bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(70 << 20))
    return packed.getvalue()


def far_corners():
    book, packed = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(packed)
    return packed.getvalue()


def parquet_bomb():
    packed, table = io.BytesIO(), pa.table({"x": pa.nulls(10_000_000, pa.int8())})
    pq.write_table(pa.concat_tables([table] * 8), packed, row_group_size=10_000_000, compression="zstd")
    return packed.getvalue()


CASES = {
    "cell.csv": (lambda: f"a,b\n1,{LONG}\n", "1,048,576"),
    "late-cell.csv": (lambda: "a,b\n" + "1,2\n" * 600 + f"1,{LONG}\n" + "1,2\n" * 30, "1,048,576"),
    "cell.jsonl": (lambda: f'{{"a": "{LONG}"}}\n', "1,048,576"),
    "item.dat": (lambda: f"a {LONG}\n", "1,048,576"),
    "name.cxt": (lambda: f"B\n\n1\n1\n\nr\n{LONG}\nX\n", "1,048,576"),
    "counts.cxt": (lambda: "B\n\n999999999\n999999999\n\nr\n", "lines after the counts"),
    "nested.yaml": (lambda: "schema: " + "[" * 100_000 + "]" * 100_000, "nested"),
    "nested.json": (lambda: '{"a":' * 100_000 + "1" + "}" * 100_000, "nested"),
    "lists.jsonl": (lambda: '{"a":' + "[" * 700 + "]" * 700 + "}", "nested"),
    "aliases.yaml": (alias_bomb, "aliases"),
    "path.csv": (lambda: "id,a\nr," + "x::" * 2000 + "x\n", "levels deep"),
    "columns.csv": (lambda: ",".join(f"c{at}" for at in range(limits.COLUMNS + 1)) + "\n1\n", "20,000 columns"),
    "concepts.dat": (lambda: "\n".join(f"{at} {at + 1}" for at in range(0, limits.CONCEPTS + 2, 2)), "concepts"),
    "bomb.csv.gz": (lambda: gzip.compress(b"0" * (10 << 20)) * 1000, "unpacks"),
    "bomb.xlsx": (zip_bomb, "unpacks"),
    "corners.xlsx": (far_corners, "stray cells"),
    "bomb.parquet": (parquet_bomb, "unpacks"),
}


def capped_refusal(*arguments):
    threads = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}  # each thread's stack counts as memory
    command = [sys.executable, "-c", CAPPED, "info", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120, env=os.environ | threads)
    assert result.returncode == 2, result.stderr[-500:]
    return result.stderr


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit(file, name):
    make, cause = CASES[name]
    assert cause in capped_refusal(file(make(), name), "--engine", "memory")


def test_a_packed_file_that_stays_on_disk_has_the_same_limit(file):
    rows = gzip.compress(b"kind,n\n" + (b"a" * 997 + b",1\n") * 10_000)
    assert "unpacks" in capped_refusal(file(rows * 1000, "bomb.csv.gz"), "--engine", "duckdb")


def test_a_schema_too_deep(file):
    schema = file("".join(f"c{at + 1},c{at}\n" for at in range(limits.SCHEMA_DEPTH + 1)))
    assert "levels deep" in capped_refusal(BOOKS, "--schema", schema)
