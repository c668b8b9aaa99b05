import pytest

import ersm
from tests.readers.support import context_of, named_views, refused, views


def test_a_percentage_of_baskets_is_exact(file):
    lattice = ersm.build(file("a b\n" * 7 + "b c\n" * 18, "a.dat"), min_card="28%")
    assert lattice.min_card == 7
    assert lattice.search("a") in list(lattice)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.dat", "a\n"),
        ("a.csv", "kind\na\n"),
        ("a.csv", "id,kind\nr,\n"),
        ("a.yaml", "resources: {r: [a]}"),
        ("a.yaml", "resources: {r: []}"),
        ("a.cxt", "B\n\n1\n0\n\nr\n"),
        ("a.jsonl", '{"kind": "a"}\n'),
        ("a.jsonl", "{}\n"),
    ],
)
def test_one_resource_is_one_space(file, name, text):
    lattice = ersm.build(file(text, name))
    assert (len(lattice), lattice.root.card) == (1, 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, "") for name in ("a.dat", "a.csv", "a.yaml", "a.jsonl", "a.json", "a.cxt")),
        ("a.csv", "id,kind\n"),
        ("a.csv", "id,kind\n,\n"),
        ("a.json", "[]"),
        ("a.yaml", "schema: {a: [b]}"),
    ],
)
def test_no_resources(file, name, text):
    assert "has no resources" in refused(file(text, name))


def test_every_concept_is_found_by_its_printed_name(file):
    header = "eye colour,a=b,!x,_id,a\n"
    rows = '"x,y",c,"a""b",k,b=c\n[,[/x],[bold],k,\x1b\n日本語,😀,a|b,k,b=c\n'
    lattice = ersm.open(file(header + rows * 2))
    names = lattice.schema.names
    assert len(set(names)) == len(names) == 5 + 12
    assert {'eye colour="x,y"', "eye colour=日本語", '"!x"="a|b"', '"a=b"=c', 'a="b=c"'} <= set(names)
    assert [lattice.search(name).card for name in names] == lattice.counts.context.cards.tolist()


@pytest.mark.parametrize(("schema", "cycle"), [("a: [a]", "a is under a"), ("a: [b]\nb: [a]", "is under b")])
def test_a_cycle_is_named(file, schema, cycle):
    assert cycle in refused([["a"]], schema=file(schema, "s.yaml"))


def test_a_parent_finds_its_child(file):
    assert (
        ersm.open(file("schema: {outdoors: [forest]}\nresources: {r: [forest], s: []}", "a.yaml"))
        .search("outdoors")
        .card
        == 1
    )


def test_blank_columns_and_gaps_in_numbers(file):
    cells = ["NA", "nan", *range(0, 400, 4)]
    lattice = ersm.open(file("blank,n\n" + "".join(f",{cell}\n" for cell in cells)))
    assert (lattice.root.card, lattice.search("n").card, lattice.search("n>=200").card) == (102, 100, 50)
    assert all(name == "n" or ".." in name for name in lattice.schema.names)


def test_a_bom_is_no_part_of_the_header(file):
    assert named_views(file("\ufeffid,x\nr,a\n"), id="id") == [("r", {"x=a"})]


def test_very_many_values_are_a_facet_only_when_asked(file):
    path = file("word,kind\n" + "".join(f"w{at},k{at % 2}\n" for at in range(400_000)))
    assert len(context_of(path).schema) == 3
    assert ersm.open(path, facets="word").search("word=w399999").card == 1


def test_repeated_names_are_all_kept(file):
    expected = [("a", {"a"}), ("a #2", {"a #2"})]
    assert named_views(file("B\n\n2\n2\n\na\na\na\na\nX.\n.X\n", "a.cxt")) == expected
    assert named_views(file("name,a,a\na,1,0\na,0,1\n"), id="name") == expected
    assert named_views(file("resources:\n  a: [a]\n  a: [b]\n", "a.yaml")) == [("a", {"a"}), ("a #2", {"b"})]


def test_titles_footers_and_long_rows_never_give_one_wide_column(file):
    table = "region,kind,year\nnorth,a,2023\nsouth,a,2024\nnorth,b,2024\n"
    clean = views(file(table))
    assert clean[0] == {"region=north", "kind=a", "year=2023"}
    assert views(file("Sales 2024,,\n,,\n" + table)) == views(file(table + "Total: 3 rows\n")) == clean
    assert "line 3" in refused(file(table.replace("2024\n", "2024,x\n", 1)))
