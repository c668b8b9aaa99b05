"""A space as SQL and as pandas, run on the table itself."""

import os
import random
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

import ersm
from tests.conftest import BOOKS, PENGUINS, require, run
from tests.sql.databases import ENGINES, SERVER_VARIABLES, database_at


def rows():
    chance = random.Random(2)
    return [
        {
            "key": f"k{number}",
            'it\'s "odd"': chance.choice(["O'Hare", "50%", "a_b", "back\\slash", "É", None]),
            "price": chance.choice([round(chance.uniform(-5, 500), 2), None, 3.5]),
            "day": f"20{chance.randrange(22, 25)}-{chance.randrange(1, 13):02}-{chance.randrange(1, 29):02}",
            "british": f"{chance.randrange(10, 29)}/0{chance.randrange(1, 4)}/2024",
            "tags": "|".join(
                sorted(chance.sample(["rock", "hard rock", "pop", "jazz", "r&b"], chance.randrange(1, 4)))
            ),
            "paid": chance.choice(["true", "false"]),
            "zip": chance.choice(["00501", "02134", "90210"]),
            "note": " ".join(chance.sample(["War", "and", "peace", "100%", "a_c", "abc", "x", "y", "z"], 4)),
        }
        for number in range(300)
    ]


ROWS = rows()
OPTIONS = {"id": "key", "facets": list(ROWS[0])[1:-1]}
SPACES = [
    "",
    "price>100 and not (paid=true or tags=rock)",
    "!price<=3.5|day<2022-03",
    "day>2023-12-31, day<=2024-02",
    "day=2022-12..2023-02-15, !price",
    "british>=2024-02-15",
    "note~WAR, !note~100%, note~_",
    "@k1|@k20|zip in (00501, 02134)",
    f"note={ROWS[0]['note'].upper()}",
    "paid=true, paid=false",
]


def spaces(lattice, every=1):
    concepts = [name for name in lattice.schema.names if name.count("-") < 2][::every]
    return [*SPACES, *concepts, *(f"!{name}" for name in concepts[:12])]


def keys(lattice, space):
    return sorted(resource.id for resource in lattice.search(space).resources())


def test_on_a_file_as_other_programs_read_it(tmp_path):
    pd.DataFrame(ROWS).to_csv(tmp_path / "t.csv", index=False)
    lattice, df = ersm.open(tmp_path / "t.csv", **OPTIONS), pd.read_csv(tmp_path / "t.csv")
    typed = df.convert_dtypes().assign(day=pd.to_datetime(df.day))
    with duckdb.connect() as duck, closing(sqlite3.connect(":memory:")) as lite:
        duck.execute("CREATE TABLE t AS FROM read_csv(?, types={'british': 'VARCHAR'})", [str(tmp_path / "t.csv")])
        df.to_sql("t", lite)
        for text in spaces(lattice):
            for space in (text, lattice.search(text)):
                expected, where = keys(lattice, text), lattice.sql_where(space)
                for frame in (df, typed):
                    assert sorted(eval(lattice.pandas_expression(space), {"df": frame}).key) == expected, text
                for database in (duck, lite):
                    found = database.execute(f"SELECT key FROM t WHERE {where}").fetchall()
                    assert sorted(key for (key,) in found) == expected, where


@pytest.mark.parametrize("engine", ENGINES)
def test_on_a_database(engine, tmp_path):
    database = database_at(engine, tmp_path, os.environ)
    require(database, f"a server; set {SERVER_VARIABLES.get(engine)}")
    padded = [*ROWS, ROWS[0] | {"key": "padded", "zip": " 90210 "}]  # so that the plain condition is wrong
    table = database.load(pa.Table.from_pylist(padded))
    with ersm.open(database.url, table=table, **OPTIONS) as lattice:
        asked = [*(SPACES[1:2] if engine == "spark" else spaces(lattice, 12)), "zip=90210"]  # its queries are slow
        expected = {lattice.sql_where(text): keys(lattice, text) for text in asked}
        assert lattice.sql_where("price>=100") == f"{database.quoted('price')} >= 100"
    for where, found in expected.items():
        query = f"SELECT {database.quoted('key')} FROM {database.quoted(table)} WHERE {where}"
        assert sorted(key for (key,) in database.execute(query)) == found, where
    if engine in SERVER_VARIABLES:
        database.drop_all()


def test_they_read_as_a_person_would_write_them():
    space = "island in (Dream, Biscoe), body_mass_g>=4,000, Adelie"
    assert run("search", PENGUINS, space, "--as", "sql").stdout == (
        """"species" = 'Adelie' AND "island" IN ('Biscoe', 'Dream') AND "body_mass_g" >= 4000\n"""
    )
    assert run("search", PENGUINS, "Gentoo", "--as", "pandas").stdout == 'df[df["species"].isin(["Gentoo"])]\n'
    lattice = ersm.build(PENGUINS)
    assert lattice.sql_where(lattice.search("Gentoo")) == """"species" = 'Gentoo'"""


def test_what_no_column_holds_is_refused():
    with pytest.raises(ersm.ErsmError, match="is a tag"):
        ersm.open(BOOKS).sql_where("fiction")
    with pytest.raises(ersm.ErsmError, match="--id"):
        ersm.open(PENGUINS).pandas_expression("@7")
