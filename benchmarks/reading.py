"""Times each reader beside a library that only loads the same file."""

import gzip
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import numpy as np
import openpyxl
import yaml

from benchmarks.measure import DATA, best_of, extra_megabytes, in_new_process, python, table, timed, times
from ersm import api

RUNS = 3


class Case(NamedTuple):
    name: str
    ours: Callable[[], object]
    peer_name: str
    peer: Callable[[], object]


def read(path: Path, **options: Any) -> Callable[[], object]:
    return lambda: api.read_context(path, api.read_options(options), [])


def load(path: Path) -> Callable[[], object]:
    source = f"read_csv('{path}', nullstr='NA')" if ".csv" in path.suffixes else f"'{path}'"
    return lambda: duckdb.connect().execute(f"CREATE TABLE t AS SELECT * FROM {source}").close()


def split_lines(path: Path) -> Callable[[], object]:
    unzip = gzip.decompress if path.suffix == ".gz" else bytes
    return lambda: [line.split() for line in unzip(path.read_bytes()).decode().splitlines()]


def write_inputs(folder: Path) -> None:
    flights = gzip.decompress((DATA / "tables/nycflights13.csv.gz").read_bytes())
    header, *rows = flights.splitlines(keepends=True)
    (folder / "flights.csv").write_bytes(flights)
    (folder / "tenth.csv").write_bytes(b"".join([header, *rows[::10]]))
    (folder / "tenfold.csv").write_bytes(header + flights[len(header) :] * 10)
    (folder / "spaced.csv").write_bytes(b"".join([header, *rows[:1000], b"  \n", *rows[1000:]]))
    for source, target in (("flights.csv", "flights.parquet"), ("tenth.csv", "tenth.jsonl")):
        duckdb.execute(f"COPY (FROM read_csv('{folder / source}', nullstr='NA')) TO '{folder / target}'")
    random = np.random.default_rng(0)
    for name, most in (("marks.csv", 2), ("numbers.csv", 1000)):
        names = ",".join(f"c{column}" for column in range(2000))
        np.savetxt(folder / name, random.integers(most, size=(600, 2000)), "%d", ",", header=names, comments="")
    tags = random.integers(500, size=(10_000, 5)).tolist()
    (folder / "tags.yaml").write_text("resources:\n" + "".join(f"  r{at}: {row}\n" for at, row in enumerate(tags)))


def cases(folder: Path) -> Iterator[Case]:
    for name, path in {
        "flights, CSV": folder / "flights.csv",
        "flights, gzip": DATA / "tables/nycflights13.csv.gz",
        "flights, one line of spaces": folder / "spaced.csv",
        "flights, Parquet": folder / "flights.parquet",
        "a tenth of flights, JSON Lines": folder / "tenth.jsonl",
        "penguins": DATA / "tables/penguins.csv",
        "debtags": DATA / "tags/debtags.csv",
        "2,000 columns of marks": folder / "marks.csv",
        "2,000 columns of numbers": folder / "numbers.csv",
    }.items():
        yield Case(name, read(path), "DuckDB", load(folder / "flights.csv" if path.stem == "spaced" else path))
    book, document = DATA / "tables/power_plants_north_america.xlsx", folder / "tags.yaml"
    yield Case("power plants, xlsx", read(book), "openpyxl", partial(openpyxl.load_workbook, book))
    yield Case(
        "10,000 resources, YAML", read(document), "PyYAML", lambda: yaml.load(document.read_text(), yaml.CLoader)
    )
    for path in (DATA / "fimi/retail.dat", DATA / "fimi/connect.dat"):
        yield Case(path.name, read(path), "str.split", split_lines(path))
    rows, names = DATA / "tags/lastfm/user_taggedartists.dat", DATA / "tags/lastfm/tags.dat"
    lastfm = read(rows, user="userID", resource="artistID", tag="tagID", tag_names=names, epsilon=0.2)
    yield Case("Last.fm, ε 0.2", lastfm, "str.split", split_lines(rows))
    rows, terms = DATA / "tags/hpo/genes_to_phenotype.txt.gz", DATA / "tags/hpo/hp.obo.gz"
    hpo = read(rows, resource="gene_symbol", tag="hpo_id", schema=terms)
    yield Case("HPO under its ontology", hpo, "str.split", lambda: (split_lines(rows)(), split_lines(terms)()))
    flights = folder / "flights.csv"
    script = f"import duckdb; duckdb.execute(\"CREATE TABLE t AS FROM read_csv('{flights}', nullstr='NA')\")"
    yield Case(
        "ersm info on flights, whole process", python("-m", "ersm", "info", flights), "DuckDB", python("-c", script)
    )


def growth(path: Path) -> tuple[float, float]:
    """Seconds and megabytes, in a process that has read a small file first."""
    read(DATA / "tables/penguins.csv")()
    megabytes, seconds = timed(lambda: extra_megabytes(read(path)))
    return seconds, megabytes


def check_counts(folder: Path) -> None:
    """The timed readers find what DuckDB and plain splitting find."""
    query = f"SELECT count(*), count(*) FILTER (origin = 'JFK') FROM '{folder / 'flights.parquet'}'"
    [counts] = duckdb.execute(query).fetchall()
    for name in ("flights.csv", "spaced.csv", "flights.parquet"):
        context = api.read_context(folder / name, api.read_options({}), [])
        assert (len(context), context.cards[context.schema.finder.require("origin=JFK")]) == counts
    for path in (DATA / "fimi/retail.dat", DATA / "fimi/connect.dat"):
        context = api.read_context(path, api.read_options({}), [])
        expected = Counter(item for line in path.read_text().splitlines() for item in set(line.split()))
        assert dict(zip(context.schema.names, context.cards.tolist(), strict=True)) == expected


def case_row(case: Case) -> list[object]:
    ours, peer = best_of(RUNS, case.ours, case.peer)
    return [case.name, ours, case.peer_name, peer, times(ours / peer)]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder)
        check_counts(folder)
        table("Input | Read and categorized, s | Only loaded by | s | Cost", map(case_row, cases(folder)))
        small, large = (in_new_process(growth, folder / file) for file in ("flights.csv", "tenfold.csv"))
        rows = ([unit, one, ten, times(ten / one)] for unit, one, ten in zip(("s", "MB"), small, large, strict=True))
        table("Reading | Flights | Ten times the rows | Growth", rows)
