"""The SPACE and COND languages."""

import csv
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ersm
from ersm.core import limits
from ersm.model.names import in_quotes
from tests.conftest import BOOKS, PENGUINS, refusal, run, run_json

LATTICE = ersm.open(PENGUINS)
with PENGUINS.open() as file:
    ROWS = list(csv.DictReader(file))


def mass(row):
    return float(row["body_mass_g"].replace("NA", "nan"))


@pytest.mark.parametrize(
    ("space", "holds"),
    [
        ("gentoo, MALE", lambda r: r["species"] == "Gentoo" and r["sex"] == "male"),
        ("!male", lambda r: r["sex"] != "male"),
        ("sex!=male", lambda r: r["sex"] != "male"),
        ("!sex", lambda r: r["sex"] == "NA"),
        (
            "island=Dream|Biscoe, !Adelie|year=2007",
            lambda r: r["island"] != "Torgersen" and (r["species"] != "Adelie" or r["year"] == "2007"),
        ),
        ("body_mass_g>4000", lambda r: mass(r) > 4000),
        ("body_mass_g >= 4000", lambda r: mass(r) >= 4000),
        ("!body_mass_g<=4000", lambda r: not mass(r) <= 4000),
        ("body_mass_g=3450..3725", lambda r: 3450 <= mass(r) < 3725),
        ("body_mass_g=3800.0", lambda r: mass(r) == 3800),
        ("island~SC", lambda r: "sc" in r["island"]),
        ("Gentoo, Dream", lambda r: False),
        ("not Adelie", lambda r: r["species"] != "Adelie"),
        ("NOT (Adelie)", lambda r: r["species"] != "Adelie"),
        ("species=='Gentoo'", lambda r: r["species"] == "Gentoo"),
        ("`species` <> ‘gentoo’", lambda r: r["species"] != "Gentoo"),
        ("body_mass_g>5,000", lambda r: mass(r) > 5000),
        ("body_mass_g=3,800", lambda r: mass(r) == 3800),
        ("body_mass_g=3,450..3,725,male", lambda r: 3450 <= mass(r) < 3725 and r["sex"] == "male"),
        ("body_mass_g=3800|3900", lambda r: mass(r) in (3800, 3900)),
        ("body_mass_g in (3800,3900)", lambda r: mass(r) in (3800, 3900)),
        ("island in (Dream, 'biscoe'), male", lambda r: r["island"] != "Torgersen" and r["sex"] == "male"),
        ('island not in ["Dream", "Biscoe"]', lambda r: r["island"] == "Torgersen"),
        ("island=dream or biscoe", lambda r: r["island"] != "Torgersen"),
        (
            "Gentoo or Dream and male",
            lambda r: r["species"] == "Gentoo" or (r["island"], r["sex"]) == ("Dream", "male"),
        ),
        (
            "island=Biscoe or Dream and male",
            lambda r: r["island"] == "Biscoe" or (r["island"], r["sex"]) == ("Dream", "male"),
        ),
        (
            "Gentoo or Dream, male",
            lambda r: (r["species"] == "Gentoo" or r["island"] == "Dream") and r["sex"] == "male",
        ),
        ("not Gentoo and male", lambda r: r["species"] != "Gentoo" and r["sex"] == "male"),
        ("not island=Dream|Biscoe", lambda r: r["island"] == "Torgersen"),
        ("~(year==2007) & (sex=='male')", lambda r: r["year"] != "2007" and r["sex"] == "male"),
        ("*~ea", lambda r: "ea" in r["island"]),
    ],
)
def test_scopes(space, holds):
    assert LATTICE.search(space).card == sum(map(holds, ROWS))
    assert LATTICE.search(",".join(LATTICE.parser.terms(space))) == LATTICE.search(space)


@pytest.mark.parametrize(
    ("space", "cause"),
    [
        ("island=Deception", "island is one of Biscoe; Dream; Torgersen"),
        ("island in (Dream, Biscue)", "Did you mean island=Biscoe"),
        ("bill_length_mm>bill_depth_mm", "cannot be compared with another"),
        ("island==species", "cannot be compared with another"),
        ("3000<body_mass_g<4000", "column must come first"),
        ("2>1", "column must come first"),
        ("body_mass_g>4000*2", "is not one"),
        ("body_mass_g>20%", "write 20 or 0.2"),
        ("bill_depth_mm>18,2007", "decimal point"),
        ("body_mass_g in (3,800, 3,900)", "thousands"),
        ("island!=Dream|Biscoe", "not in"),
        ("body_mas_g>1", "Did you mean body_mass_g"),
        ("sex is null", "!COLUMN"),
        ("year between 2007 and 2008", "COLUMN>="),
        ("~male", "!CONCEPT"),
        ("(male", "closing"),
        ("male and", "expected a concept"),
        ("island in ()", "empty"),
        ("male Gentoo", "no concept"),
        ("listed", "--list"),
        ("@Pingu", "row numbers"),
    ],
)
def test_what_is_not_understood_is_refused(space, cause):
    with pytest.raises(ersm.ErsmError, match=re.escape(cause)):
        LATTICE.search(space)


_TERMS = {
    "male": lambda r: r["sex"] == "male",
    "species=='Gentoo'": lambda r: r["species"] == "Gentoo",
    "island in (Dream, Torgersen)": lambda r: r["island"] != "Biscoe",
    "year not in (2007)": lambda r: r["year"] != "2007",
    "body_mass_g >= 4,000": lambda r: mass(r) >= 4000,
}
_FORMULAS = st.recursive(
    st.sampled_from([f"{{{at}}}" for at in range(len(_TERMS))]),
    lambda inner: st.one_of(
        inner.map("not {}".format),
        inner.map("({})".format),
        st.tuples(inner, st.sampled_from(["and", "or"]), inner).map(" ".join),
    ),
    max_leaves=7,
)


@given(_FORMULAS)
def test_words_bind_as_in_python(formula):
    holds = eval("lambda t: " + formula.replace("{", "t[").replace("}", "]"))
    space = LATTICE.search(formula.format(*_TERMS))
    assert space.card == sum(holds([test(row) for test in _TERMS.values()]) for row in ROWS)
    assert LATTICE.search(", ".join(LATTICE.parser.terms(formula.format(*_TERMS)))) == space


def test_a_name_wins_over_the_words_in_it():
    tags = [
        "rock",
        "roll",
        "rock and roll",
        "not rated",
        "rated",
        "r & b",
        "'80s",
        "rockin'",
        "(live)",
        "@home",
        "listed",
    ]
    lattice = ersm.open([[tag] for tag in tags])

    def found(space):
        return {resource.cells["concepts"] for resource in lattice.search(space).resources()}

    for tag in tags:
        assert found(tag) == found(tag.upper()) == found(f"({tag})") == {tag}
        assert found(f"not {tag} and not roll") == set(tags) - {tag, "roll"} or tag == "rated"
    assert found("Rock and Roll or not rated or r & b") == {"rock and roll", "not rated", "r & b"}
    assert found('"rock" and "roll"') == found("'80s, rockin'") == set()
    assert found("'80s|rockin'") == {"'80s", "rockin'"}


@given(st.lists(st.text("ab (),|'@&\"", min_size=1, max_size=4), min_size=3, max_size=3, unique=True))
def test_nested_terms_parse_again_whatever_the_names(tags):
    lattice = ersm.open([tags[:1], tags[1:2], tags[1:], tags[2:]], keep_case=True)
    a, b, c = (in_quotes(tag) for tag in tags)
    for space in (f"{a} or ({b} and not {c})", ", ".join(lattice.parser.terms(f"{a} or ({b} and not {c})"))):
        assert [resource.id for resource in lattice.search(space).resources()] == ["1", "2"]


FILMS = """title,sequel,Profit and Loss (m),rate,share,kind
War and Peace,Heat,1500,20%,0.2,a
Heat,Up,5,0.5%,0.005,b
HEAT,Up,7,35%,0.35,a
Ça (l'été),Up,9,19%,0.19,b
"""


@pytest.mark.parametrize(
    ("space", "rows"),
    [
        ("title=war and peace", [1]),
        ("title~WAR AND PEACE and kind=a", [1]),
        ("title~war or kind=b", [1, 2, 4]),
        ("title=Heat", [2]),
        ("title=heat", [2, 3]),
        ("title in ('ÇA (L''ÉTÉ)', HEAT)", [3, 4]),
        ("title=Ça (l'été)|Heat", [2, 4]),
        ("Profit and Loss (m)>$1,000 or kind=b", [1, 2, 4]),
        ("rate>=20%", [1, 3]),
        ("share>=20%", [1, 3]),
        ("rate=0.5%, share=0.5%", [2]),
    ],
)
def test_shown_columns(tmp_path, space, rows):
    (tmp_path / "films.csv").write_text(FILMS)
    lattice = ersm.open(tmp_path / "films.csv", facets=["kind"])
    titles = [line.split(",")[0] for line in FILMS.splitlines()]
    for text in (space, ", ".join(lattice.parser.terms(space))):
        assert [found.cells["title"] for found in lattice.search(text).resources()] == [titles[row] for row in rows]


def test_a_shown_value_that_matches_nothing_names_near_ones(tmp_path):
    (tmp_path / "films.csv").write_text(FILMS)
    result = run("search", tmp_path / "films.csv", "title=War an Peace", "--facets", "kind")
    assert (result.exit_code, result.stderr) == (1, """no title is 'War an Peace'. Did you mean "War and Peace"?\n""")
    assert "compared with another" in refusal("search", tmp_path / "films.csv", "title=sequel", "--facets", "kind")
    assert "Part terms by a comma" in refusal("search", tmp_path / "films.csv", "title~war kind=a", "--facets", "kind")
    assert "*~hea (3); title~hea (2); sequel~hea (1)" in refusal(
        "search", tmp_path / "films.csv", "hea", "--facets", "kind"
    )


@pytest.mark.parametrize("facets", [["size"], ["n"]])
def test_ordered_categories_compare_by_their_order(facets):
    sizes = pd.Categorical(list("SMLMLL"), ["XS", "S", "M", "L"], ordered=True)
    lattice = ersm.open(pd.DataFrame({"size": sizes, "n": range(6)}), facets=facets)
    assert [lattice.search(f"size{test}").card for test in (">=m", "<M", ">XS", "<XS")] == [5, 1, 6, 0]
    with pytest.raises(ersm.ErsmError, match="XS; S; M; L"):
        lattice.search("size>XL")


def test_a_comma_is_no_guess_among_decimal_commas(tmp_path):
    (tmp_path / "t.csv").write_text("art;preis\na;1,5\nb;2,250\nc;1.300,75\n")
    assert run_json("search", tmp_path / "t.csv", "preis>=2.25")["card"] == 2
    for space in ("preis>=2,250", "preis=2,250"):
        assert "decimal commas" in refusal("search", tmp_path / "t.csv", space)


def test_a_flag_that_takes_one_value_is_not_given_two():
    assert "--sort" in refusal("resources", PENGUINS, "--sort", "year", "--sort", "sex")
    assert "--id" in refusal("info", PENGUINS, "--id=year", "--id", "sex")
    assert run_json("info", PENGUINS, "--measures", "year", "--measures", "body_mass_g")["measures"] == [
        "year",
        "body_mass_g",
    ]


@given(st.lists(st.text("ab A=,|!\"<~\n\x1b'()@&", max_size=4), min_size=1, max_size=6, unique=True))
def test_every_concept_is_found_by_the_name_that_it_prints(tags):
    lattice = ersm.open([[tag] for tag in tags])
    assert len(set(lattice.schema.names)) == len(tags)
    for at, name in enumerate(lattice.schema.names):
        assert lattice.search(name).intent == lattice.search(f"{name}, {name}").intent == (at,)
        assert lattice.search(f"!{name}").card == len(tags) - 1


_SPACE_PARTS = [
    *"!|,\"=<>~ '()[]@&*%",
    " and ",
    " or ",
    "not ",
    " in ",
    ",000",
    "..",
    "sex",
    "male",
    "year",
    "body_mass_g",
    "2008",
    "-1e999",
    "nan",
    "é",
]
_CONDITION_PARTS = [
    *'()<>=!" ',
    "card",
    "weight",
    "dist",
    "hits",
    "sum(",
    "mean(year)",
    " has ",
    "male",
    " not ",
    " and ",
    " or ",
    "9e99",
    "1",
]


@given(st.lists(st.sampled_from(_SPACE_PARTS), max_size=8).map("".join))
def test_any_space_is_answered_or_refused(text):
    try:
        space = LATTICE.search(text)
    except ersm.ErsmError as error:
        assert str(error)
    else:
        assert space.card == 0 or LATTICE.search(", ".join(space.terms)) == space


@given(st.lists(st.sampled_from(_CONDITION_PARTS), max_size=7).map("".join))
def test_any_condition_is_answered_or_refused(text):
    spaces = LATTICE.root.successors
    try:
        kept = LATTICE.filter(spaces, text)
    except ersm.ErsmError as error:
        assert str(error)
    else:
        assert len(kept) + len(LATTICE.filter(spaces, f"not ({text})")) == len(spaces)


def test_limits(monkeypatch):
    with pytest.raises(ersm.LimitError, match="longer"):
        LATTICE.search("a" * (limits.QUERY_CHARACTERS + 1))
    with pytest.raises(ersm.LimitError, match="nested"):
        LATTICE.filter(LATTICE.root.successors, "(" * 5000 + "card > 1" + ")" * 5000)
    monkeypatch.setattr(limits, "MINED_VISITS", 3)
    lattice = ersm.build(BOOKS, 1)
    with pytest.raises(ersm.LimitError, match="smaller δ"):
        lattice.shrink(lattice.root, 1)


def test_spaces_are_values():
    lattice = ersm.build(BOOKS, 2)
    assert {lattice.search("Q2"), lattice.search(["low"])} == {lattice.search("low, MA")}
    assert lattice.root >= lattice.search("MA") > lattice.search("low")
    assert repr(lattice.search("age")) == "<Space {age, child}: card 4, weight 1.2>"
    with pytest.raises(ersm.ErsmError, match="another lattice"):
        lattice.expand(LATTICE.root)


def test_slips_in_python_name_their_cause():
    lattice = ersm.build([["a"], ["b"]])
    for slip in (lambda: lattice.expand("a"), lambda: lattice.grid("a", "b"), lambda: lattice.join([lattice.root])):
        with pytest.raises(ersm.ErsmError, match="expected a space"):
            slip()
    with pytest.raises(ersm.ErsmError, match="open text file"):
        ersm.export(lattice, "l.json", "json")
