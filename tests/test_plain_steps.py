"""Plain steps, names, shapes and evidence, against brute force."""

import csv
import random
import sqlite3

import numpy as np
import pytest
from scipy.stats import chi2_contingency

import ersm
from ersm.frontend import Wording, column_shape, lifts, narrower_steps, wider_steps
from tests.conftest import PENGUINS


def gappy_table(folder, seed):
    """Its columns have missing cells, a value that nearly all have, and a value that implies another."""
    rng, rows = random.Random(seed), []
    for _ in range(120):
        kind = rng.choice("abc")
        home = "north" if kind == "a" else rng.choice(["north", "south", ""])
        rows.append([kind, home, rng.choice(["red", "blue", "", ""]), "new" if rng.random() < 0.03 else "old"])
    with (folder / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["kind", "home", "hue", "age"], *rows])
    with sqlite3.connect(folder / "t.db") as database:
        database.execute("CREATE TABLE t (kind TEXT, home TEXT, hue TEXT, age TEXT)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", [[cell or None for cell in row] for row in rows])
    database.close()
    return [{f"{c}={v}" for c, v in zip(["kind", "home", "hue", "age"], row, strict=True) if v} for row in rows]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("back_end", ["file", "index", "database"])
def test_steps_and_their_names(tmp_path, seed, back_end):
    rows = gappy_table(tmp_path, seed)
    path = tmp_path / ("t.db" if back_end == "database" else "t.csv")
    with ersm.build(path, 30) if back_end == "index" else ersm.open(path) as lattice:
        wording, names = Wording(lattice), lattice.schema.names
        for terms in ([], ["kind=a"], ["home=south"], ["kind=b", "hue=red"]):
            here, inside = lattice.search(terms), [row for row in rows if row >= set(terms)]
            having = {value: [row for row in inside if value in row] for value in set().union(*inside)}
            spaces, nearly_all, left_out = narrower_steps(here)
            expected = {value for value, held in having.items() if len(held) <= 0.95 * len(inside)}
            assert {names[c] for space in spaces for c in wording.step(here, space).concepts} == expected
            assert {(names[c], lacking) for c, lacking in nearly_all} == {
                (value, len(inside) - len(held))
                for value, held in having.items()
                if 0.95 * len(inside) < len(held) < len(inside)
            }
            for space in spaces:
                step = wording.step(here, space)
                held = having[names[step.concepts[0]]]
                assert space.card == len(held) and space == lattice.search([*terms, names[step.concepts[0]]])
                assert {names[c] for c in step.concepts + step.along} == set.intersection(*held) & expected
            assert not left_out
            wider = wider_steps(here, terms)
            assert all(here < step.space and "has " not in wording.wider(step) for step in wider)
            assert all(any(above <= step.space for step in wider) for above in here.predecessors)
        for space in list(lattice.spaces())[:60]:
            name = wording.view(space).replace("has ", "").replace("all rows", "")
            assert lattice.search(name) == space


def test_a_name_leaves_out_the_columns_that_say_nothing():
    lattice = ersm.open(PENGUINS)
    assert repr(lattice.search("Torgersen, male")).startswith("<Space {island=Torgersen, sex=male, species=Adelie}")
    assert repr(lattice.search("Torgersen, sex")).startswith("<Space {has sex, island=Torgersen, species=Adelie}")


def test_a_limit_keeps_the_first_steps():
    root = ersm.open(PENGUINS).root
    every, first = narrower_steps(root), narrower_steps(root, 5)
    assert first.spaces.cards.tolist() == every.spaces.cards.tolist()[:5] == [168, 168, 165, 152, 124]
    assert first.left_out == len(every.spaces) - 5


def test_a_shape_is_the_histogram_of_the_cells():
    lattice = ersm.open(PENGUINS)
    gentoo = lattice.search("Gentoo")
    masses = [float(r.cells["body_mass_g"]) for r in gentoo.resources() if r.cells["body_mass_g"]]
    shape = column_shape(gentoo, lattice.schema.finder.exact["body_mass_g"], 12)
    assert shape == ("3950", "6300", np.histogram(masses, 12)[0].tolist())
    assert column_shape(gentoo, lattice.schema.finder.exact["year"], 12) is None


def test_evidence_is_the_g_test():
    lattice = ersm.open(PENGUINS)
    found = lifts(lattice.tally(lattice.search("Dream")), lattice.tally(lattice.root))
    for name, table, sign in [
        ("species=Adelie", [[56, 68], [96, 124]], 1),
        ("species=Gentoo", [[0, 124], [124, 96]], -1),
    ]:
        concept, smoothed = lattice.schema.finder.exact[name], np.array(table) + 1e-12
        g = chi2_contingency(smoothed, correction=False, lambda_="log-likelihood").statistic
        assert found.evidence[concept] == pytest.approx(sign * g)
        assert found.ratios[concept] == pytest.approx(table[0][0] / 124 / ((table[0][0] + table[1][0]) / 344))


def test_the_nearest_is_named_when_delta_is_too_small():
    lattice = ersm.open(PENGUINS)
    here = lattice.search("Chinstrap")
    assert not lattice.maxsim(here, 0.05)
    nearest = lattice.nearest("maxsim", here, beyond=0.05)
    assert nearest in lattice.maxsim(here, nearest.dist + 1e-6)
    assert lattice.nearest("expand", here).dist == pytest.approx(1 - 68 / here.predecessors[-1].card)
    assert lattice.nearest("maxsim", lattice.root) is None
