"""Counts in SQL: Demko and Bertet's experiments, beside their method.

python -m benchmarks.databases [--engines sqlite,duckdb] [--quick]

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
from benchmarks.measure import table as print_table
from benchmarks.measure import timed
from ersm.lattice import Lattice
from tests.sql.databases import database_at

OBJECTS = 100_000
CONTEXTS = [(50, 10), (10, 2), (30, 6), (50, 2), (50, 25), (50, 49)]  # attributes, and how many each object has
CLOSED_SIZES = (1, 2, 3)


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
                with_x, theirs, both = (self.count(closed | more) for more in ({x}, other, other | {x}))
                if both == with_x:
                    if with_x == theirs:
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
    return [f"{each} of {attributes}", *figures, f"{opening:.2f}"]


def report(heading, engines, contexts):
    def rows():
        for engine, context in product(engines, contexts):
            with tempfile.TemporaryDirectory() as folder:
                if database := database_at(engine, folder, os.environ):
                    try:
                        yield [engine, *paper_row(database, *context)]
                    finally:
                        database.drop_all()

    print_table(" | ".join(heading), rows())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    engines = ["sqlite", "duckdb", "postgresql", "mysql", "mariadb"]
    parser.add_argument("--engines", type=lambda text: text.split(","), default=engines)
    parser.add_argument("--quick", action="store_true", help="only 10 of 50 attributes")
    given = parser.parse_args()

    heading = ["Engine", "Attributes", "Paper's queries", "Successors: paper, s", "ersm, s", "Ratio"]
    heading += ["Closure: paper, s", "ersm, s", "Ratio", "Open, s"]
    report(heading, given.engines, CONTEXTS[:1] if given.quick else CONTEXTS)


if __name__ == "__main__":
    main()
