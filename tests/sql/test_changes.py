"""A table that changes while it is explored."""

import random
from contextlib import suppress

import pyarrow as pa
import pytest

from ersm.core.errors import DatabaseError, ErsmError
from tests.sql.conftest import on


def orders(rng, rows, first=0):
    return pa.table(
        {
            "shop": [f"s{first + rng.randrange(15)}" for _ in range(rows)],
            "tags": ["|".join(rng.sample("abcdefg"[: 4 + first], 2)) for _ in range(rows)],
            "paid": rng.choices(["yes", "no", None], k=rows),
            "w": [float(rng.randint(1, 3)) for _ in range(rows)],
        }
    )


@on("sqlite", "duckdb", "postgresql", "mysql")
def test_a_refresh_shows_the_table_as_it_is_now(database, live):
    name = database.load(pa.table({"kind": ["apple", "pear", "apple"]}))
    lattice = live(name)
    assert lattice.root.card == 3
    lattice.close()  # DuckDB lets nobody write to a file that is open
    database.insert(name, pa.table({"kind": ["fig"]}))
    assert lattice.refreshed().search("fig").card == 1
    lattice.close()
    database.execute(f"ALTER TABLE {name} RENAME COLUMN kind TO fruit")
    with pytest.raises(DatabaseError, match="kind"):
        lattice.search("pear")
    assert lattice.refreshed().search("fruit=pear").card == 1


@on("sqlite", "postgresql")
@pytest.mark.parametrize("seed", range(4))
def test_changes_between_queries_crash_nothing(database, live, seed):
    rng = random.Random(seed)
    name = database.load(orders(rng, 40))
    lattice = live(name, weight="w")
    seen = [lattice.root]
    changes = [
        lambda: database.insert(name, orders(rng, 30, first=3)),
        lambda: database.execute(f"DELETE FROM {name} WHERE tags LIKE '%{rng.choice('abcd')}%'"),
        lambda: database.execute(f"UPDATE {name} SET paid = 'yes', w = NULL WHERE shop < 's2'"),
        lambda: database.execute(f"DELETE FROM {name}"),
    ]
    for _ in range(12):
        rng.choices(changes, [4, 2, 1, 1])[0]()
        space, other = rng.choice(seen), rng.choice(seen)
        for operation, arguments in [
            (lattice.expand, (space, 0)),
            (lattice.shrink, (space, 0)),
            (lattice.expand, (space, 0.5, True)),
            (lattice.shrink, (space, 0.5, True)),
            (lattice.maxsim, (space, 0.5)),
            (lattice.interval, (space, lattice.root)),
        ]:
            with suppress(ErsmError):
                seen += operation(*arguments)[:3]
        with suppress(ErsmError):
            repr([space.irreducible_views, space.top(3), lattice.join(space, other), lattice.meet(space, other)])
            repr([lattice.grid(space, ["shop", "tags"], "w"), lattice.counts.constants(space.label)])
    database.execute(f"DELETE FROM {name}")
    database.insert(name, orders(rng, 7))
    assert lattice.refreshed().root.card == 7


@on("sqlite", "postgresql")
@pytest.mark.parametrize(
    ("change", "look"),
    [
        ("INSERT INTO {} VALUES ('a', 'x', 1)", lambda lattice: lattice.search("kind=a")),
        ("INSERT INTO {} VALUES ('a', 'x', 1)", lambda lattice: lattice.search("!kind=b")),
        ("UPDATE {} SET w = 5", lambda lattice: lattice.search("kind=a")),
        ("DELETE FROM {} WHERE kind = 'a'", lambda lattice: lattice.root.top(10)),
        ("DELETE FROM {} WHERE kind = 'a'", lambda lattice: lattice.grid(lattice.root, ["kind"])),
    ],
)
def test_counts_that_contradict_each_other_are_noticed(database, live, change, look):
    name = database.load(pa.table({"kind": [*"aabb"], "size": [*"xyxx"], "w": [1.0, 2.0, 1.0, 1.0]}))
    lattice = live(name, weight="w")
    for space in lattice:
        assert space.top(1) and space.top(9) and len(lattice.grid(space, ["kind"]))
        assert len(space.predecessors) or space == lattice.root
    look(lattice)
    assert not lattice.has_changed

    lattice = live(name, weight="w")
    assert lattice.root.card == 4
    database.execute(change.format(name))
    look(lattice)
    assert lattice.has_changed
    lattice = lattice.recounted()
    look(lattice)
    assert not lattice.has_changed
    assert [(lattice.root.card, lattice.root.weight)] == database.execute(f"SELECT COUNT(*), SUM(w) FROM {name}")
