import pytest

import ersm
from tests.conftest import BOOKS
from tests.readers.support import ORDERS, PHOTOS, named_views, notes_of, refused, views

TAGS = PHOTOS / "tags.csv"


def test_columns_named_user_resource_and_tag_need_no_flags(file):
    assert dict(named_views(TAGS))["p2"] == {"beach", "lake", "sunset"}
    assert named_views(file("Tag,when,User,Resource\na,1,u,r\nb,2,u,r\n")) == [("r", {"a", "b"})]


def test_mu_is_strict_and_exact(file):
    path = file("who,w,what,label\nu,0.1,r,a\nv,0.2,r,a\nx,0.7,r,b\n")
    options = {"user": "who", "resource": "what", "tag": "label"}
    assert views(path, epsilon=0.3, **options) == [{"a", "b"}]
    assert views(path, epsilon=0.3, user_weight="w", **options) == [{"b"}]
    assert views(path, epsilon=0.29, user_weight="w", **options) == [{"a", "b"}]


def test_a_parent_can_hold_when_no_child_does():
    found = dict(named_views(TAGS, schema=PHOTOS / "places.yaml", user_table=PHOTOS / "users.csv", epsilon=0.7))
    assert (found["p1"], found["p2"], found["p4"]) == ({"forest"}, {"water"}, {"nature"})


def test_the_resource_table_gives_facets_and_weights():
    lattice = ersm.open(TAGS, resource_table=PHOTOS / "photos.csv", weight="views")
    assert [(photo.id, photo.weight) for photo in lattice.search("lake, camera=phone").top(5)] == [
        ("p1", 120),
        ("p5", 80),
    ]


def test_no_resource_is_lost_in_a_join(file):
    further = file("resource,camera\nq,film\nr,film\nt,phone\n", "more.csv")
    assert dict(named_views(file("resource,tag\nr,a\ns,b\n"), resource_table=further)) == {
        "q": {"camera=film"},
        "r": {"a", "camera=film"},
        "s": {"b"},
        "t": {"camera=phone"},
    }


def test_a_tag_named_like_a_column_is_its_own_concept(file):
    lattice = ersm.open(file("resource,tag\np1,camera\n"), resource_table=PHOTOS / "photos.csv")
    assert (lattice.search("camera (tag)").card, lattice.search("camera").card) == (1, 6)


def test_weights_in_the_rows(file):
    assert ersm.open(file("resource,tag,w\nr,a,2\nr,b,2\ns,a,0.5\n"), tag="tag", weight="w").search("a").weight == 2.5
    assert "line 3" in refused(file("resource,tag,w\nr,a,2\nr,b,3\n"), tag="tag", weight="w")


def test_tag_names_are_taken_as_they_are(file):
    names = file("key,name\n1,a;b\n2,b;a\n3,null\n", "names.csv")
    assert views(file("resource,tag\nr,1\nr,2\ns,3\ns,4\n"), tag_names=names) == [{"a;b", "b;a"}, {"null", "4"}]


def test_null_is_a_tag_unless_it_stands_for_none(file):
    assert views(file("resource,tag\nr,java\nr,null\ns,NA\nt,\n")) == [{"java", "null"}, set(), set()]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tag": "tags"}, "Did you mean tag"),
        ({"facets": "camera", "tag": "tag"}, "--resource-table"),
        ({"resource_table": ORDERS}, "no value of 'resource'"),
        ({"user_table": PHOTOS / "photos.csv"}, "no row for the user 'u1'"),
        ({"tag_names": TAGS}, "comes twice"),
        ({"epsilon": 1}, "under 1"),
    ],
)
def test_bad_tagging_options(options, cause):
    assert cause in refused(TAGS, **options)


def test_tagging_needs_its_columns(file):
    assert "both --resource and --tag" in refused(ORDERS, tag="drink")
    assert "line 3" in refused(file("resource,tag\nr,a\n,b\n"))
    assert "no columns" in refused(BOOKS, tag="a")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.yaml", "Switzerland: [Zürich]\nAlps: [Switzerland, Lyon]"),
        ("s.yaml", "schema: {Alps: [{Switzerland: city=Zürich}, lyon]}"),
        ("s.json", '{"Alps": {"Switzerland": ["Zürich"], "Lyon": null}}'),
        ("s.csv", "Zürich,Switzerland\nSwitzerland,Alps\nLyon,Alps\n"),
        ("s.csv", "Places\n\nnote;Parent;Child\nx;Switzerland;Zürich\n;Alps;Switzerland\n;Alps;Lyon\n;;Alps\n"),
    ],
)
def test_a_schema_over_a_table(file, name, text):
    lattice = ersm.open(ORDERS, schema=file(text, name))
    assert (lattice.search("Switzerland").card, lattice.search("Alps").card) == (4, 8)


def test_a_term_that_may_be_two_concepts_is_refused(file):
    assert "price=3 or cups=3" in refused(ORDERS, schema=file("few: [3]", "s.yaml"))


def test_obo_terms_by_name_id_and_former_id(file):
    schema = file(
        "[Term]\nid: T:1\nname: top, level\n\n"
        "[Term]\nid: T:2\nname: low\nalt_id: T:8\nis_a: T:1 {source=x} ! top\n\n"
        "[Term]\nid: T:9\nis_obsolete: true\nreplaced_by: T:2\n\n[Typedef]\nid: part_of\nis_a: T:1\n",
        "s.obo",
    )
    lattice = ersm.open([["T:2"], ["T:8"], ["T:9"], ["T:1"], ["other"]], schema=schema)
    assert [lattice.search(name).card for name in ('"top, level"', "T:1", "low", "T:2")] == [4, 4, 3, 3]
    assert list(lattice.search("T:2").closed_view) == ["low"]


def test_a_companion_whose_first_column_is_no_key(file):
    further = file("camera,photo\nphone,p1\nphone,p2\n")
    assert "name that one 'resource'" in refused(PHOTOS / "tags.csv", resource_table=further)


def test_a_column_of_tags_suggests_the_flags(file):
    assert "--resource and --tag" in notes_of(file("movieId,tag\n1,funny\n1,long\n2,funny\n"))


def test_rows_of_ontology_terms_suggest_the_flags(file):
    rows = "1,ab,HP:0001,x\n1,ab,HP:0002,x\n2,cd,HP:0001,y\n2,cd,HP:0003,x\n"
    assert "--resource symbol --tag hpo" in ersm.open(file("gene_id,symbol,hpo,source\n" + rows)).caveats[0]
    assert ersm.open(file("shelf,size,tag\na,1,x\na,2,y\nb,1,x\nb,1,y\n")).caveats == []


def test_pairs_with_no_header_are_told_to_be_tagging_rows(file):
    path = file("".join(f"{item},{tag}\n" for item in range(1, 4) for tag in "abc"))
    assert (len(views(path)), "a resource and a tag" in ersm.open(path).caveats[-1]) == (3, True)
    assert len(views(path, no_header=True)) == 9
