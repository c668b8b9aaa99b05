"""Starting from resources: @NAME, --list and similar, on a file, an index and each database."""

import csv
import os
import random
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

import ersm
from ersm.core.arrays import Texts
from tests.conftest import BOOKS, refusal, require, run, run_json
from tests.sql.databases import ENGINES, SERVER_VARIABLES, database_at

NAMES = [
    "Frog",
    "Braund, Mr. Owen",
    "Pride and Prejudice",
    "o'neil (jr)",
    "a|b",
    "Émile",
    "dog",
    "DOG",
    "@x",
    '5" disk',
]


def rows():
    chance = random.Random(4)
    return [
        {
            "name": name,
            "colour": chance.choice(["red", "green", "blue", None]),
            "size": chance.choice([chance.randrange(1000), chance.randrange(10), None]),
            "tags": "|".join(sorted(chance.sample("pqrst", chance.randrange(1, 4)))),
            "code": f"c{chance.randrange(25)}",
        }
        for name in [*NAMES, *(f"n{number}" for number in range(70))]
    ]


ROWS = sorted(rows(), key=lambda row: row["name"].encode())
OPTIONS = {"id": "name", "facets": ["colour", "size", "tags", "code"]}


@pytest.fixture(params=["file", "index", *ENGINES])
def opened(request, tmp_path):
    """Opens some rows on one back end."""
    database, lattices = None, []
    if request.param in ENGINES:
        database = database_at(request.param, tmp_path, os.environ)
        require(database, f"a server; set {SERVER_VARIABLES.get(request.param)}")

    def open_rows(rows, options, **more):
        if database:
            lattices.append(ersm.open(database.url, table=database.load(pa.Table.from_pylist(rows)), **options, **more))
            return lattices[-1]
        with (tmp_path / "t.csv").open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
        if request.param == "file":
            return ersm.open(tmp_path / "t.csv", **options, **more)
        ersm.build(tmp_path / "t.csv", 5, **options).save(tmp_path / "t.idx")
        return ersm.open(tmp_path / "t.idx", **more)

    yield open_rows
    for lattice in lattices:
        lattice.close()
    if request.param in SERVER_VARIABLES:
        database.drop_all()


def ids(space):
    return {resource.id for resource in space.resources()}


def test_names_select_resources(opened):
    lattice = opened(ROWS, OPTIONS, list=["frog", "N3", "dog", "Toad", '"a|b"'])
    for name in NAMES[1:4] if lattice.counts.is_live else NAMES:
        space = lattice.search(f"@{name}")
        assert ids(space) == ids(lattice.search(", ".join(space.terms))) == {name}
    assert ids(lattice.search("@frog|@'Braund, Mr. Owen' or @Pride and Prejudice")) == set(NAMES[:3])
    assert lattice.search("not @Frog").card == len(ROWS) - 1
    assert ids(lattice.search("listed")) == {"Frog", "n3", "dog", "a|b"}
    assert lattice.search("!listed").card == len(ROWS) - 4
    assert "no resource has 1 of the list's 5 names: Toad" in lattice.caveats
    with pytest.raises(ersm.ErsmError, match="Did you mean @Frog"):
        lattice.search("@Frogg")
    with pytest.raises(ersm.ErsmError, match=r"@dog; @DOG|@DOG; @dog"):
        lattice.search("@Dog")
    assert ids(lattice.search("name=émile or (name=Dog and !@dog)")) == {"Émile", "DOG"}


def test_repeated_and_blank_names(opened):
    rows = [{"name": name, "size": size} for size, name in enumerate(["a", "a", "b", "c", "c", "c", None])]
    lattice = opened(rows, {"id": "name", "facets": ["size"]})
    resources = list(lattice.root.resources())
    assert {"a #2", "c #3", "row 7"} < {resource.id for resource in resources}
    for resource in resources:
        assert list(lattice.search(f"@{resource.id}").resources()) == [resource]


def test_rows_with_no_names_of_their_own(opened):
    rows = [{"city": city, "x": x} for city in ("Rome", "Bath, UK", None) for x in (1.5, 2.0, None)][:-1]
    lattice = opened(rows, {})
    for resource in lattice.root.resources():
        assert list(lattice.search([lattice.parser.resource_term(resource.id)]).resources()) == [resource]


def test_similar_is_the_jaccard_distance(opened):
    lattice, table = opened(ROWS, OPTIONS), ersm.open(pa.Table.from_pylist(ROWS), **OPTIONS)
    concepts = {row["name"]: set() for row in ROWS}
    for concept in set(table.schema.names) - set(ROWS[0]):
        for name in ids(table.search([concept])):
            concepts[name].add(concept)
    for name in ("Frog", "n7"):
        ours = concepts[name]
        dists = {
            other: 1 - Fraction(len(ours & its), len(ours | its)) for other, its in concepts.items() if other != name
        }
        expected = [(other, float(dists[other])) for other in sorted(dists, key=dists.get)[:30]]
        assert [(found.id, found.dist) for found in lattice.similar(name, 30)] == expected


def test_the_commands(tmp_path):
    shared = run_json("search", BOOKS, "@1|@5")
    assert (shared["card"], shared["closed_view"]) == (2, sorted(["Q2", "low", "MA", "topic", "edition", "fiction"]))
    (tmp_path / "names.txt").write_bytes(b"\xef\xbb\xbf1\r\n\r\n 5 \r\n77\r\n")
    result = run("search", BOOKS, "listed", "--list", tmp_path / "names.txt")
    assert result.stdout.startswith("2 of 6") and "1 of the list's 3 names: 77" in result.stderr
    assert "also true: " in result.stdout and "Q2" in result.stdout.partition("also true: ")[2].splitlines()[0]
    assert [found["id"] for found in run_json("similar", BOOKS, "1", "--top", "1")] == ["5"]
    assert run("similar", BOOKS, "1", "--csv").stdout.startswith("id,dist\n5,")
    assert "no resource is named '9'" in refusal("similar", BOOKS, "9")
    (tmp_path / "films.csv").write_text("filmId,title,kind\n1,Heat,a\n2,Up,b\n3,Alien,a\n4,Jaws,b\n5,Big,b\n")
    films = [tmp_path / "films.csv", "--id", "filmId", "--facets", "kind"]
    assert run("similar", *films, "1").stdout.splitlines()[1].split()[:3] == ["3", "Alien", "0.000"]
    assert "--id title" in refusal("similar", *films, "heat")
    (tmp_path / "names.txt").write_text("x\ny\n")
    assert "none of the list's names" in refusal("search", BOOKS, "listed", "--list", tmp_path / "names.txt")


@pytest.mark.parametrize("odd", ["", "é\n", "a\0b"])
def test_many_texts_come_back_as_they_were(odd):
    texts = [odd, *(f"ß{at}" * (at % 3) for at in range(2000)), odd]
    assert Texts.of(texts).tolist() == texts and Texts.of(texts).take(np.arange(1, 1500)) == texts[1:1500]
