"""Tables that stay on disk or in a cluster, beside one hand-written query for the same counts.

python -m benchmarks.large_tables [parquet | flights | spark | wide] [--rows N]
"""

import argparse
import os
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.csv

import ersm
from benchmarks.measure import FLIGHTS, best_of, in_new_process, peak_megabytes, python, table, timed, times
from tests.sql.databases import database_at

COLUMNS = """
    id, 'shop ' || {1} % 200 AS shop, 'region ' || {1} % 8 AS region, 'product ' || {2} % 150 AS product,
    CASE {3} % 3 WHEN 0 THEN 'web' WHEN 1 THEN 'app' ELSE 'till' END AS channel,
    NULLIF({4} % 6, 0) AS stars, {5} % 50000 / 100 AS price, DATE '2022-01-01' + CAST({0} % 1000 AS INTEGER) AS day
"""
STEPS = {
    "region 3": "region = 'region 3'",
    "web": "channel = 'web'",
    "day=2023": "day BETWEEN DATE '2023-01-01' AND DATE '2023-12-31'",
    "product 7": "product = 'product 7'",
}
FACETS = ["shop", "region", "product", "channel", "stars", "band", "day"]
FLIGHT_COLUMNS = "year, month, day, dep_delay, arr_delay, carrier, origin, dest, air_time, distance, hour"
FLIGHT_STEPS = {
    "origin=JFK": "origin = 'JFK'",
    "carrier=B6": "carrier = 'B6'",
    "month=7": "month = 7",
    "dest=LAX": "dest = 'LAX'",
}
HEADING = "Rows | Work | One query, s | ersm's counts, s | Ratio | ersm's whole step, s | Ratio"


def grouping_sets(source, facets, conditions, limits):
    """How many selected rows have each value of each facet, with any prices between ersm's limits."""
    band = " ".join(f"WHEN price < {limit} THEN {at}" for at, limit in enumerate(limits))
    columns = f"*, CASE {band} END AS band" if limits else "*"
    rows = f"SELECT {columns} FROM {source} WHERE {' AND '.join(['1 = 1', *conditions])}"
    return f"SELECT {', '.join(facets)}, COUNT(*) FROM ({rows}) r GROUP BY GROUPING SETS (({'), ('.join(facets)}))"


def profile_query(source, names):
    """How many values each column has, and how common the commonest is: the least that opening needs."""
    sets = f"GROUPING SETS (({'), ('.join(names)}))"
    groups = f"SELECT GROUPING_ID({', '.join(names)}) AS s, COUNT(*) AS n FROM {source} GROUP BY {sets}"
    return f"SELECT s, COUNT(*), MAX(n) FROM ({groups}) g GROUP BY s"


def browse(address, table_name, terms):
    """Opens, and takes each step. Gives the seconds of each part, some counts to check, and the peak memory in MB."""
    lattice, opening = timed(lambda: ersm.open(address, table=table_name))
    steps = []
    with lattice:
        for taken in range(len(terms) + 1):
            space, counting = timed(lambda taken=taken: lattice.search(terms[:taken]))
            _, rest = timed(lambda space=space: (space.predecessors[:20], space.successors[:20], space.top(20)))
            cards = dict(zip(lattice.schema.names, lattice.tally(space).cards.tolist(), strict=True))
            steps.append((counting, counting + rest, cards))
        limits = lattice.counts.rules["price"]["limits"][-1] if "price" in lattice.counts.rules else []
        return opening, steps, list(lattice.counts.columns), limits, peak_megabytes()


def rank(path):
    with ersm.open(path) as lattice:
        findings, seconds = timed(lambda: lattice.rank(lattice.root, "stars=5"))
        assert lattice.search(findings[0].view).card >= findings[0].card
    return seconds, peak_megabytes()


def compare(rows, address, table_name, source, query, facets=FACETS, walk=STEPS):
    """The counts of the first facet are checked."""
    opening, steps, columns, limits, memory = in_new_process(browse, address, table_name, list(walk))
    _, profiling = timed(lambda: query(profile_query(source, columns)))
    lines = [[rows, "open", profiling, "", "", opening, times(opening / profiling)]]
    for taken, (counting, whole, cards) in enumerate(steps):
        sql = grouping_sets(source, facets, list(walk.values())[:taken], limits)
        groups, theirs = timed(lambda sql=sql: query(sql))
        checked = [(f"{facets[0]}={value}", count) for value, *_, count in groups if value]
        assert checked and all(cards[name] == count for name, count in checked)
        name = f"+ {list(walk)[taken - 1]}" if taken else "root"
        lines.append([rows, name, theirs, counting, times(counting / theirs), whole, times(whole / theirs)])
    table(HEADING, lines)
    print(f"\nersm's process peaked at {memory:,.0f} MB.")


def parquet(folder, rows, with_rank):
    path, draws = str(folder / "long.parquet"), [f"HASH(id * 6 + {salt})" for salt in range(6)]
    connection = duckdb.connect(config={"temp_directory": str(folder / "spill")})
    connection.execute(f"COPY (SELECT {COLUMNS.format(*draws)} FROM RANGE({rows}) numbers(id)) TO '{path}'")
    compare(rows, path, None, f"'{path}'", partial(fetch, connection))
    if with_rank:
        print("Ranking took {:,.0f} s and {:,.0f} MB.".format(*in_new_process(rank, path)))


def flights(folder, rows):
    """The flights again and again, in 45 years: as one file, sorted, and as a Hive folder."""
    connection = duckdb.connect(config={"temp_directory": str(folder / "spill")})
    connection.execute(f"CREATE TABLE once AS SELECT {FLIGHT_COLUMNS} FROM READ_CSV('{FLIGHTS}', nullstr = 'NA')")
    copies = rows // connection.execute("SELECT COUNT(*) FROM once").fetchall()[0][0]
    repeated = f"SELECT once.* REPLACE (1980 + copy * 45 // {copies} AS year) FROM RANGE({copies}) copies(copy), once"
    facets = sorted(FLIGHT_COLUMNS.split(", "), key=lambda name: name != "dest")
    for name, order, layout, files in (
        ("dated.parquet", "", "", ""),
        ("sorted.parquet", "ORDER BY origin, carrier, dest", "", ""),
        ("hive", "", ", PARTITION_BY (year, origin)", "/*/*/*.parquet"),
    ):
        path = str(folder / name)
        ((written,),) = connection.execute(f"COPY ({repeated} {order}) TO '{path}' (FORMAT parquet{layout})").fetchall()
        print(f"\nFlights, {name}:")
        compare(written, path, None, f"'{path}{files}'", partial(fetch, connection), facets, FLIGHT_STEPS)


def fetch(connection, sql):
    return connection.execute(sql).fetchall()


def spark(rows):
    if (database := database_at("spark", None, os.environ)) is None:
        raise SystemExit("set ERSM_TEST_SPARK; see .ci/servers")
    name, draws = database.new_name("TABLE"), [f"ABS(XXHASH64(id, {salt}))" for salt in range(6)]
    try:
        database.execute(f"CREATE TABLE {name} AS SELECT {COLUMNS.format(*draws)} FROM RANGE(0, {rows}, 1, 4)")
        with database.connected() as session:
            warm_up = grouping_sets(name, FACETS, ["id < 100"], [1])  # so that neither side meets a cold JVM
            session.sql(warm_up).collect()
            compare(rows, database.url, name, name, lambda sql: session.sql(sql).collect())
    finally:
        database.drop_all()


def wide(folder):
    """A search from the command line, on 5,000 answers to 300 five-point questions."""
    random, answers = np.random.default_rng(1), np.array(["never", "rarely", "sometimes", "often", "always"])
    points = 2 + 0.6 * random.normal(size=5000) + random.normal(size=(300, 5000))
    survey = pa.table({f"q{at}": answers[np.clip(row.round(), 0, 4).astype(int)] for at, row in enumerate(points)})
    pyarrow.csv.write_csv(survey, folder / "survey.csv")
    with duckdb.connect(folder / "survey.duckdb") as connection:
        connection.register("survey", survey)
        connection.execute("CREATE TABLE answers AS FROM survey")
    searches = [python("-m", "ersm", "search", folder / f"survey.{kind}", "q1=never") for kind in ("csv", "duckdb")]
    # A table with no key has no row numbers, so only the lists of resources differ.
    assert len({search().stdout.partition(b"Top resources")[0] for search in searches}) == 1
    from_csv, from_duckdb = best_of(3, *searches)
    table("Table | CSV, s | DuckDB, s | Ratio", [["5,000 × 300", from_csv, from_duckdb, times(from_duckdb / from_csv)]])


def main(part=None, rows=None, with_rank=False):
    with tempfile.TemporaryDirectory() as folder:
        if part in (None, "wide"):
            wide(Path(folder))
        if part in (None, "parquet"):
            parquet(Path(folder), rows or 100_000_000, with_rank)
        if part == "flights":
            flights(Path(folder), rows or 50_000_000)
    if part == "spark":
        spark(rows or 20_000_000)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["parquet", "flights", "spark", "wide"])
    parser.add_argument("--rows", type=int)
    parser.add_argument("--rank", action="store_true", dest="with_rank", help="also rank the Parquet file")
    main(**vars(parser.parse_args()))
