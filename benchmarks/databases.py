"""Counts in SQL: Demko and Bertet's experiments beside their method, and steps on a long table.

python -m benchmarks.databases [paper | long] [--engines sqlite,duckdb] [--quick] [--rows N]

Servers are named as for the tests; see .ci/servers.
"""

import argparse
import os
import tempfile
from functools import cache
from itertools import product

import numpy as np
import pyarrow as pa

import ersm
from benchmarks.measure import in_new_process, peak_megabytes, timed
from benchmarks.measure import table as print_table
from ersm.lattice import Lattice
from tests.sql.databases import database_at

OBJECTS = 100_000
CONTEXTS = [(50, 10), (10, 2), (30, 6), (50, 2), (50, 25), (50, 49)]  # attributes, and how many each object has
CLOSED_SIZES = (1, 2, 3)

LONG_COLUMNS = """
    id, 'shop ' || {1} % 200 AS shop, 'region ' || {1} % 8 AS region, 'product ' || {2} % 150 AS product,
    CASE {3} % 3 WHEN 0 THEN 'web' WHEN 1 THEN 'app' ELSE 'till' END AS channel,
    NULLIF({4} % 6, 0) AS stars, {5} % 50000 / 100 AS price, DATE '2022-01-01' + CAST({0} % 1000 AS INTEGER) AS day
"""
LONG_STEPS = ["", "region 3", "region 3, web", "region 3, web, day=2023", "region 3, web, day=2023, product 7"]


class OneCountATest:
    """The paper's method, with an index on each attribute. No count is asked for twice."""

    def __init__(self, connection, table, attributes):
        self.attributes = attributes
        cursor = connection.cursor()

        @cache
        def count(having):
            where = " AND ".join(f"{attribute} = 1" for attribute in sorted(having)) or "1 = 1"
            cursor.execute(f"SELECT COUNT(*) FROM {table} WHERE {where}")
            return cursor.fetchall()[0][0]

        self.count = count

    def closure(self, closed):
        size = self.count(closed)
        return (size, {x for x in self.attributes if self.count(closed | {x}) == size}) if size else (0, set())

    def successors(self, closed):
        """Algorithm 1."""
        found = []
        for x in (x for x in self.attributes if x not in closed and self.count(closed | {x})):
            for other in list(found):
                own, theirs, both = (self.count(closed | more) for more in ({x}, other, other | {x}))
                if both == own:
                    if own == theirs:
                        found[found.index(other)] = other | {x}
                    break
                if both == theirs:
                    found.remove(other)
            else:
                found.append(frozenset({x}))
        return {(self.count(closed | more), closed | more) for more in found}


def random_context(attributes, each):
    ranks = np.random.default_rng(0).random((OBJECTS, attributes)).argsort(axis=1)
    marks = {f"a{at}": column.astype(np.int8) for at, column in enumerate((ranks < each).T)}
    return pa.table({"id": np.arange(OBJECTS)} | marks)


def load_indexed(database, context):
    table = database.load(context, key=["id"])
    indexes = [f"CREATE INDEX {table}_{name} ON {table} ({name})" for name in context.column_names[1:]]
    analyze = {"mysql": "ANALYZE TABLE", "postgresql": "VACUUM ANALYZE"}.get(database.engine, "ANALYZE")
    database.execute(*indexes, f"{analyze} {table}")
    return table


def paper_row(database, attributes, each):
    context = random_context(attributes, each)
    table, names = load_indexed(database, context), context.column_names[1:]
    requests = [frozenset(names[size : 2 * size]) for size in CLOSED_SIZES]

    with database.connected() as connection:
        method = OneCountATest(connection, table, names)
        their_successors, theirs = timed(lambda: method.successors(frozenset()))
        queries = method.count.cache_info().misses
        method.count.cache_clear()
        their_closures, theirs_closing = timed(lambda: list(map(method.closure, requests)))

    lattice, opening = timed(lambda: ersm.open(database.url, table=table))
    with lattice:
        successors, ours = timed(lambda: list(Lattice(lattice.counts, 1).root.successors))
        assert lattice.root.card == OBJECTS
        closures, ours_closing = timed(lambda: list(map(lattice.search, requests)))
    assert {(space.card, frozenset(space.closed_view)) for space in successors} == their_successors
    assert [(space.card, set(space.closed_view)) for space in closures] == their_closures

    theirs_closing, ours_closing = theirs_closing / len(requests), ours_closing / len(requests)
    figures = [f"{queries:,}", f"{theirs:.2f}", f"{ours:.3f}", f"{theirs / ours:.0f}×"]
    figures += [f"{theirs_closing:.3f}", f"{ours_closing:.3f}", f"{theirs_closing / ours_closing:.1f}×"]
    return [database.engine, f"{each} of {attributes}", *figures, f"{opening:.2f}"]


def make_long_table(database, rows):
    table, is_spark = database.new_name("TABLE"), database.engine == "spark"
    draws = [f"ABS(XXHASH64(id, {salt}))" if is_spark else f"HASH(id * 6 + {salt})" for salt in range(6)]
    numbers = f"RANGE(0, {rows}, 1, 4)" if is_spark else f"RANGE({rows}) numbers(id)"
    database.execute(f"CREATE TABLE {table} AS SELECT {LONG_COLUMNS.format(*draws)} FROM {numbers}")
    return table


def browse(url, table):
    """Seconds to open and for each step, and this process's peak memory in MB."""

    def step(text):
        space = lattice.search(text)
        return space.card, space.predecessors[:20], space.successors[:20], space.top(20)

    lattice, opening = timed(lambda: ersm.open(url, table=table))
    with lattice:
        seconds = [timed(lambda text=text: step(text))[1] for text in LONG_STEPS]
    return opening, seconds, peak_megabytes()


def long_row(database, rows):
    opening, seconds, memory = in_new_process(browse, database.url, make_long_table(database, rows))
    return [database.engine, f"{rows:,}", f"{opening:.1f}", *(f"{each:.2f}" for each in seconds), f"{memory:.0f}"]


def report(heading, engines, cases, measure):
    def rows():
        for engine, case in product(engines, cases):
            with tempfile.TemporaryDirectory() as folder:
                if database := database_at(engine, folder, os.environ):
                    try:
                        yield measure(database, case)
                    finally:
                        database.drop_all()

    print_table(" | ".join(heading), rows())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["paper", "long"])
    parser.add_argument("--engines", type=lambda text: text.split(","))
    parser.add_argument("--quick", action="store_true", help="only 10 of 50 attributes, and only the longer table")
    parser.add_argument("--rows", type=int, default=20_000_000)
    given = parser.parse_args()

    def chosen(*engines):
        return [engine for engine in engines if engine in (given.engines or engines)]

    if given.part != "long":
        heading = ["Engine", "Attributes", "Paper's queries", "Successors: paper, s", "ersm, s", "Ratio"]
        heading += ["Closure: paper, s", "ersm, s", "Ratio", "Open, s"]
        contexts = CONTEXTS[:1] if given.quick else CONTEXTS
        engines = chosen("sqlite", "duckdb", "postgresql", "mysql")
        report(heading, engines, contexts, lambda database, context: paper_row(database, *context))
    if given.part != "paper":
        heading = ["Engine", "Rows", "Open, s", "Root, s", *(f"Step {at}, s" for at in range(1, len(LONG_STEPS)))]
        sizes = [given.rows] if given.quick else [given.rows // 10, given.rows]
        report([*heading, "Client, MB"], chosen("duckdb", "spark"), sizes, long_row)


if __name__ == "__main__":
    main()
