"""The SPACE and COND languages."""

import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ersm
from ersm.core import limits
from tests.conftest import BOOKS, PENGUINS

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
    ],
)
def test_scopes(space, holds):
    assert LATTICE.search(space).card == sum(map(holds, ROWS))


@given(st.lists(st.text('ab A=,|!"<~\n\x1b', max_size=4), min_size=1, max_size=6, unique=True))
def test_every_concept_is_found_by_the_name_that_it_prints(tags):
    lattice = ersm.open([[tag] for tag in tags])
    assert len(set(lattice.schema.names)) == len(tags)
    for at, name in enumerate(lattice.schema.names):
        assert lattice.search(name).intent == lattice.search(f"{name}, {name}").intent == (at,)
        assert lattice.search(f"!{name}").card == len(tags) - 1


_SPACE_PARTS = [*'!|,"=<>~ ', "..", "sex", "male", "year", "body_mass_g", "2008", "-1e999", "nan", "é"]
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
    assert repr(lattice.search("age")) == "<Space {age, child, topic}: card 4, weight 1.2>"
    with pytest.raises(ersm.ErsmError, match="another lattice"):
        lattice.expand(LATTICE.root)


def test_slips_in_python_name_their_cause():
    lattice = ersm.build([["a"], ["b"]])
    for slip in (lambda: lattice.expand("a"), lambda: lattice.grid("a", "b"), lambda: lattice.join([lattice.root])):
        with pytest.raises(ersm.ErsmError, match="expected a space"):
            slip()
    with pytest.raises(ersm.ErsmError, match="open text file"):
        ersm.export(lattice, "l.json", "json")
