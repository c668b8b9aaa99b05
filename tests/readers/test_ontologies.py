import gzip
import sys

import pytest

import ersm
from tests.conftest import SAMPLES
from tests.readers.support import PHOTOS, refused, views

GAF, CELL = SAMPLES / "genes/annotations.gaf", SAMPLES / "genes/cell.obo"
TAGS = PHOTOS / "tags.csv"


def cards(lattice, *names):
    return [lattice.search(name).card for name in names]


def test_part_of_is_followed_and_other_relations_are_named():
    lattice = ersm.open(GAF, schema=CELL)
    assert cards(lattice, "nucleolus", "nucleus", "organelle") == [2, 3, 4]
    assert any("not adjacent_to (1)" in caveat for caveat in lattice.caveats)


def test_relations_chooses():
    assert cards(ersm.open(GAF, schema=CELL, relations="is_a"), "nucleus") == [1]
    assert cards(ersm.open(GAF, schema=CELL, relations="adjacent_to"), "nucleus") == [2]
    assert "it has is_a, adjacent_to, part_of" in refused(GAF, schema=CELL, relations="next_to")
    assert "--schema" in refused(GAF, relations="part_of")
    assert "OBO" in refused(TAGS, schema=PHOTOS / "places.yaml", relations="part_of")


def test_a_cycle_through_part_of_names_the_remedy(file):
    schema = file("[Term]\nid: A:1\nis_a: A:2\n[Term]\nid: A:2\nrelationship: part_of A:1\n", "s.obo")
    assert "--relations is_a" in refused([["A:1"]], schema=schema)
    assert views([["A:1"]], schema=schema, relations="is_a") == [{"A:1"}]


def test_synonyms_find_their_term(file):
    schema = file(
        '[Term]\nid: T:1\nname: fit\nsynonym: "Spell" EXACT []\nsynonym: "turn" RELATED []\nsynonym: "bout" BROAD []\n'
        '[Term]\nid: T:2\nname: turn\nsynonym: "spell" RELATED []\nsynonym: "bout" BROAD []\nsynonym: "go" NARROW []\n',
        "s.obo",
    )
    lattice = ersm.open([["T:1"], ["T:1"], ["T:2"]], schema=schema)
    assert cards(lattice, "spell", "turn", "go") == [2, 1, 1]
    with pytest.raises(ersm.ErsmError):
        lattice.search("bout")
    assert cards(ersm.open([["T:1"], ["spell"], ["go"]], schema=schema), "fit", "T:2") == [2, 0]


def test_chains_of_replacements_and_comments_with_no_space(file):
    obsolete = "".join(
        f"[Term]\nid: X:{old}\nis_obsolete: true\nreplaced_by: X:{new}\n"
        for old, new in ((5, 4), (4, 2), (7, 8), (8, 7))
    )
    schema = file(f"[Term]\nid: X:1\nname: root\n[Term]\nid: X:2\nis_a: X:1! root\n{obsolete}", "s.obo")
    lattice = ersm.open([["X:5"], ["X:2"], ["X:7"]], schema=schema)
    assert cards(lattice, "root") == [2]
    assert "no current term for 1 id of the data, such as X:7" in lattice.caveats[0]


@pytest.mark.parametrize("syntax", ["turtle", "xml", "pretty-xml", "nt"])
def test_skos_in_each_syntax(file, syntax):
    import rdflib

    schema = file(rdflib.Graph().parse(PHOTOS / "places.ttl").serialize(format=syntax), "places.rdf")
    expected, lattice = ersm.open(TAGS, schema=PHOTOS / "places.yaml"), ersm.open(TAGS, schema=schema)
    assert sorted(lattice.schema.names) == sorted(expected.schema.names)
    assert cards(lattice, "woods", *expected.schema.names) == cards(expected, "forest", *expected.schema.names)


def test_skos_narrower_languages_and_addresses(file):
    schema = file(
        "@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n"
        '<urn:a> s:prefLabel "Wasser"@de, "water"@en ; s:narrower <urn:b> ; s:related <urn:c> .\n'
        '<urn:b> s:prefLabel "lake"@en, "See"@de .\n',
        "s.ttl",
    )
    lattice = ersm.open([["urn:b"], ["See"], ["sky"]], schema=schema)
    assert (lattice.search("Wasser").card, lattice.search("Wasser").closed_view) == (2, ("lake",))
    assert "related (1)" in lattice.caveats[0]


def test_bad_skos(file, monkeypatch):
    assert "Turtle" in refused(TAGS, schema=file((PHOTOS / "places.ttl").read_text()[:-9], "s.ttl"))
    monkeypatch.setitem(sys.modules, "rdflib", None)
    assert "ersm[skos]" in refused(TAGS, schema=PHOTOS / "places.ttl")


def test_real_ontologies(data):
    import networkx

    graph, term = networkx.DiGraph(), None
    for words in map(str.split, (data / "formats/goslim_generic.obo").read_text().split("[Typedef]")[0].splitlines()):
        if words[:1] == ["id:"]:
            term = words[1]
        elif words[:1] == ["is_a:"] or words[:2] == ["relationship:", "part_of"]:
            graph.add_edge(next(word for word in words if word.startswith("GO:")), term)
    inside = {"GO:0005634", *networkx.descendants(graph, "GO:0005634")}
    genes = ersm.open(data / "formats/association.gz", resource=1, tag=2, schema=data / "formats/goslim_generic.obo")
    with gzip.open(data / "formats/association.gz", "rt") as lines:
        expected = {line.split("\t")[0] for line in lines if inside & set(line.split("\t")[1].strip().split(";"))}
    assert genes.search("nucleus").card == len(expected)
    assert genes.search("nucleolus, nucleus").card == genes.search("nucleolus").card == 272
    assert len(ersm.open([["x"]], schema=data / "formats/skos.rdf").schema) > 5


def test_terms_that_differ_only_in_case_are_told(file):
    schema = file("forest,nature\nlake,Nature\n")
    assert "'nature' and 'Nature'" in ersm.open(TAGS, schema=schema).caveats[0]
