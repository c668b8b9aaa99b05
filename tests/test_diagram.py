"""The line diagram: its labels against brute force, its layout by geometry, and its drawings read back."""

import json
import shutil
import subprocess
from collections import Counter
from itertools import combinations, pairwise
from xml.etree import ElementTree

import concepts
import pytest

import ersm
from ersm.core.text import visible
from ersm.diagram.layout import arrange
from tests.conftest import BOOKS, PENGUINS, SAMPLES, refusal, require, run
from tests.oracle import random_oracle
from tests.test_exports import ODD, exported

SVG = "{http://www.w3.org/2000/svg}"


def at_or_below(nodes, start):
    return {start}.union(*(at_or_below(nodes, lower) for lower in nodes[start].below))


def side(a, b, point):
    return (b[0] - a[0]) * (point[1] - a[1]) - (b[1] - a[1]) * (point[0] - a[0])


def segments(below, points):
    return [(points[upper], points[lower]) for upper, lowers in enumerate(below) for lower in lowers]


def runs_through_a_node(below, points):
    return any(side(a, b, p) == 0 and a[1] < p[1] < b[1] for a, b in segments(below, points) for p in points)


def crossings(below, points):
    pairs = combinations(segments(below, points), 2)
    return sum(side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0 for (a, b), (c, d) in pairs)


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("make", [ersm.build, ersm.open])
def test_the_labels_above_and_below_a_node_are_its_intent_and_extent(seed, make):
    oracle = random_oracle(seed)
    lattice = make(oracle.document, oracle.min_card, epsilon=oracle.epsilon)
    for diagram in (lattice.diagram(lattice.spaces()[-1]), lattice.diagram()):
        nodes, extents = diagram.nodes, []
        reach = [at_or_below(nodes, at) for at in range(len(nodes))]
        for at in (at for at, node in enumerate(nodes) if node.space):
            extents.append(frozenset(name for lower in reach[at] for name in nodes[lower].resources))
            intent = {name for upper, node in enumerate(nodes) if at in reach[upper] for name in node.concepts}
            assert extents[-1] == oracle.search(intent) and intent == oracle.intent(extents[-1])
    assert Counter(extents) == Counter(oracle.spaces)
    assert len([node for node in nodes if not node.below]) == 1
    if oracle.min_card == 1:
        assert sorted(name for node in nodes for name in node.concepts) == oracle.concepts
        assert sorted(name for node in nodes for name in node.resources) == sorted(oracle.has)


@pytest.mark.parametrize("name", ["livingbeings_en", "planets_en", "tealady"])
def test_the_concepts_package_labels_alike(data, name):
    path = data / f"cxt/{name}.cxt"
    theirs = concepts.Context.fromfile(str(path), encoding="utf-8").lattice
    assert sorted((sorted(n.concepts), sorted(n.resources), len(n.below)) for n in ersm.open(path).diagram().nodes) == (
        sorted((sorted(c.properties), sorted(c.objects), len(c.lower_neighbors)) for c in theirs)
    )


@pytest.mark.parametrize("seed", range(15))
def test_edges_fall_and_nodes_keep_apart(seed):
    below = [node.below for node in ersm.build(random_oracle(seed).document, 1).diagram().nodes]
    widths = [3 + (at * seed) % 7 for at in range(len(below))]
    levels, slots = arrange(below, widths)
    assert all(levels[upper] < levels[lower] for upper, lowers in enumerate(below) for lower in lowers)
    for left, right in pairwise(sorted(range(len(below)), key=lambda at: (levels[at], slots[at]))):
        assert levels[left] < levels[right] or 2 * (slots[right] - slots[left]) >= widths[left] + widths[right]
    assert not runs_through_a_node(below, list(zip(slots, levels, strict=True)))


@pytest.mark.parametrize("name", ["planets_en", "livingbeings_en", "tealady", "animals_en"])
def test_edges_cross_about_as_little_as_where_graphviz_puts_the_nodes(data, name):
    require(shutil.which("dot"), "Graphviz")
    diagram = ersm.open(data / f"cxt/{name}.cxt").diagram()
    below = [node.below for node in diagram.nodes]
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=diagram.dot().encode()))
    theirs = [tuple(map(float, node["pos"].split(","))) for node in graph["objects"]]
    levels, slots = arrange(below, [3] * len(below))
    ours = list(zip(slots, levels, strict=True))
    assert crossings(below, ours) <= 1.1 * crossings(below, theirs) + 2
    assert not runs_through_a_node(below, ours)


def test_svg_shows_names_as_they_are_and_within_its_frame():
    lattice = ersm.build({f"r{at}": [name] for at, name in enumerate(ODD)}, 1)
    svg = ElementTree.fromstring(exported(lattice, "svg"))
    texts = list(svg.iter(f"{SVG}text"))
    assert sorted(t.text for t in texts) == sorted([*map(visible, lattice.schema.names), *(f"r{n}" for n in range(10))])
    assert (len(list(svg.iter(f"{SVG}circle"))), len(list(svg.iter(f"{SVG}line")))) == (len(ODD) + 2, 2 * len(ODD))
    assert all(0 < float(t.get("x")) < float(svg.get("width")) for t in texts)
    assert all(0 < float(t.get("y")) < float(svg.get("height")) for t in texts)


def test_graphviz_reads_reduced_labels():
    require(shutil.which("dot"), "Graphviz")
    lattice = ersm.build({f"r{at}": [name] for at, name in enumerate(ODD)}, 1)
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=lattice.diagram().dot().encode()))
    drawn = [step["text"] for node in graph["objects"] for step in node.get("_ldraw_", []) if "text" in step]
    assert set(drawn) == {*map(visible, lattice.schema.names), "―", *(f"r{at}" for at in range(len(ODD)))}
    assert len(graph["edges"]) == 2 * len(ODD)


def test_tex_takes_no_name_for_a_command():
    tikz = exported(ersm.build([["\\input{x}", "50%_a&b#"], ["[1]--$\x1b"]], 1), "tikz")
    assert tikz.isascii()
    assert r"\textbackslash{}input\{x\}" in tikz and r"50\%\_a\&b\#" in tikz and r"{[}1{]}{-}{-}\$" in tikz
    assert (tikz.count(r"\node[space]"), tikz.count(r"\draw[")) == (4, 4)


def test_the_command(tmp_path):
    for name, start in (("a.svg", "<svg"), ("a.tex", "% Needs")):
        run("export", SAMPLES / "shapes.cxt", "-o", tmp_path / name)
        assert (tmp_path / name).read_text().startswith(start)
    assert run("export", BOOKS, "--reduced").stdout.count("card=0") == 1
    assert "card=0" not in run("export", BOOKS, "--reduced", "--no-bottom").stdout
    assert "not for csv" in refusal("export", BOOKS, "--reduced", "--format", "csv")
    assert "cannot write .svg" in refusal("resources", BOOKS, "-o", tmp_path / "b.svg")
    assert "<circle" not in run("export", BOOKS, "fiction, !fiction", "--format", "svg").stdout


def test_too_large_a_diagram_is_refused_with_a_threshold_that_fits(monkeypatch):
    monkeypatch.setattr(ersm.core.limits, "DIAGRAM_SPACES", 40)
    with pytest.raises(ersm.LimitError, match="min_card") as refused:
        ersm.build(PENGUINS, 20).diagram()
    fitting = int(str(refused.value).split("min_card ")[1].split()[0])
    assert len(ersm.build(PENGUINS, fitting)) <= 40 < len(ersm.build(PENGUINS, fitting - 1))


@pytest.mark.parametrize("make", [ersm.build, ersm.open])
def test_a_notebook_draws_only_a_small_lattice(make):
    assert make(BOOKS, 1)._repr_svg_() == exported(ersm.build(BOOKS, 1), "svg")
    assert make(PENGUINS, 1)._repr_svg_() is None
