import csv
import gzip
import time
from collections import defaultdict
from fractions import Fraction

import pytest

import ersm
from ersm import api
from ersm.readers.reading import read_draft
from tests.readers.support import context_of, named_views, refused


def facets(path):
    rules = read_draft(path, api.read_options({}), []).plan.rules
    return {name: rule.kind for name, rule in rules.items() if rule.kind != "shown"}


def test_flights_in_any_time_zone(data, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Auckland")
    time.tzset()
    try:
        flights = ersm.open(data / "tables/nycflights13.csv.gz")
    finally:
        monkeypatch.undo()
        time.tzset()
    route = flights.search("UA, origin=JFK, dest=SFO")
    assert route.card == 2475
    ranges = [name for name in flights.schema.names if name.startswith("distance=")]
    ends = {name: [float(end) for end in name.removeprefix("distance=").split("..")] for name in ranges}
    narrowest = min((high - low, name) for name, (low, high) in ends.items() if low <= 2586 < high)[1]
    assert narrowest in route.closed_view
    with gzip.open(data / "tables/nycflights13.csv.gz") as file:
        assert flights.search("time_hour=2013-01-01").card == file.read().count(b",2013-01-01T")


def test_debtags(data):
    path = data / "tags/debtags.csv"
    assert facets(path) == {"section": "values", "priority": "values", "installed_size": "ranges", "tags": "list"}
    packages = ersm.open(path)
    assert packages.search("implemented-in::python, interface::commandline").card == 174
    assert packages.search("game").card == 758


def test_mushrooms(data):
    assert len(ersm.build(data / "tables/mushrooms.csv", min_card=813)) == 4885


@pytest.mark.parametrize(
    ("name", "wanted", "unwanted"),
    [
        (
            "tables/titanic.csv",
            {"Survived", "Pclass", "Sex", "Age", "Fare"},
            {"PassengerId", "Name", "Ticket", "Cabin"},
        ),
        ("tables/penguins-raw.csv", {"Stage", "Date Egg", "Sex"}, {"Individual ID", "Sample Number", "Comments"}),
        ("tags/movielens/movies.csv", {"genres"}, {"movieId", "title"}),
        ("tags/movielens/tags.csv", {"tag", "timestamp"}, {"movieId"}),
        (
            "tables/power_plants_north_america.xlsx",
            {"Country", "Primary Energy Source", "Total Capacity (MW)"},
            {"Facility Name", "Address", "Zip Code / Postal Code"},
        ),
    ],
)
def test_facets_of_tables(data, name, wanted, unwanted):
    chosen = facets(data / name).keys()
    assert wanted <= chosen
    assert not unwanted & chosen


@pytest.mark.parametrize(
    ("name", "resources", "concepts"),
    [
        ("tables/groceries.csv", 9835, 169),
        ("fimi/chess.dat", 3196, 75),
        ("fimi/retail.dat", 88162, 16470),
        ("cxt/animal_movement.csv", 16, 4),
        ("cxt/digits.csv", 10, 7),
        ("cxt/liveinwater.csv", 8, 9),
        ("cxt/mango_bin.csv", 8, 10),
        ("cxt/mushroom.cxt", 8124, 119),
        ("cxt/zoo.ctx", 101, 43),
        ("cxt/strange-context.ctx", 30, 30),
    ],
)
def test_sizes(data, name, resources, concepts):
    context = context_of(data / name)
    assert (len(context), len(context.schema)) == (resources, concepts)


def test_every_context_keeps_its_marks(data):
    for path in [*data.glob("cxt/*.cxt"), *data.glob("cxt/*.ctx")]:
        if path.name == "par1red.cxt":
            assert "has no resources" in refused(path)
        else:
            context = context_of(path)
            rows = path.read_text(errors="replace").split()[-len(context) :]
            assert context.cards.sum() == "".join(rows).upper().count("X"), path


def test_a_phenotype_counts_the_genes_of_its_descendants(data):
    folder = data / "tags/hpo"
    children, term = defaultdict(set), None
    for line in gzip.decompress((folder / "hp.obo.gz").read_bytes()).decode().splitlines():
        if line.startswith("id: "):
            term = line[4:]
        elif line.startswith("is_a: "):
            children[line.split()[1]].add(term)
    below = ["HP:0001250"]
    for term in below:
        below += children[term] - set(below)
    terms = set(below)
    with gzip.open(folder / "genes_to_phenotype.txt.gz", "rt") as file:
        genes = {row[1] for row in csv.reader(file, delimiter="\t") if row[2] in terms}

    lattice = ersm.open(
        folder / "genes_to_phenotype.txt.gz", resource="gene_symbol", tag="hpo_id", schema=folder / "hp.obo.gz"
    )
    assert (lattice.schema.parents.lengths() > 1).sum() == 3627
    assert lattice.search("Seizure").card == lattice.search("HP:0001250").card == len(genes)
    assert lattice.search("Epilepsy").card == len(genes)
    assert "--resource gene_symbol --tag hpo_id" in "".join(ersm.open(folder / "genes_to_phenotype.txt.gz").caveats)


@pytest.mark.parametrize("epsilon", ["0", "0.2"])
def test_lastfm_agrees_with_mu(data, epsilon):
    path = data / "tags/lastfm/user_taggedartists.dat"
    users, voters = defaultdict(set), defaultdict(lambda: defaultdict(set))
    for user, artist, tag, *_ in map(str.split, path.read_text().splitlines()[1:]):
        users[artist].add(user)
        voters[artist][tag].add(user)
    share = Fraction(epsilon)
    expected = {
        artist: {
            tag for tag, given in tags.items() if len(given) * share.denominator > share.numerator * len(users[artist])
        }
        for artist, tags in voters.items()
    }
    assert dict(named_views(path, user="userID", resource="artistID", tag="tagID", epsilon=epsilon)) == expected


def test_companion_files(data):
    lastfm, movielens = data / "tags/lastfm", data / "tags/movielens"
    artists = ersm.open(lastfm / "user_taggedartists.dat", resource=2, tag=3, tag_names=lastfm / "tags.dat")
    rows = [line.split() for line in (lastfm / "user_taggedartists.dat").read_text().splitlines()]
    assert artists.search("metal").card == len({row[1] for row in rows if row[2] == "1"})
    movies = ersm.open(movielens / "tags.csv", resource="movieId", tag="tag", resource_table=movielens / "movies.csv")
    assert movies.root.card == 9742
    assert "1" in [movie.id for movie in movies.search("pixar, genres=Animation").top(10)]
