"""Exports, read back by other tools."""

import csv
import io
import json
import shutil
import subprocess
from itertools import combinations

import concepts
import networkx
import pytest

import ersm
from ersm.exports import bulk, tables
from tests.conftest import BOOKS, PENGUINS, refusal, require, run
from tests.oracle import random_oracle

ODD = ['a"b\\', "<b>&amp;</b>", "x\x1b[31m\x00", "two\nlines", "\\N", "日本語", "=1+1", "@sum(A1)", "-2+3", "x;=1"]


def exported(lattice, format, *around):
    ersm.export(lattice, file := io.StringIO(), format, *around)
    return file.getvalue()


def expected_edges(oracle):
    view = {space: ", ".join(oracle.closed_view(space)) for space in oracle.spaces}
    return {(view[space], view[below]) for space in oracle.spaces for below in oracle.shrink(space, 0)}


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("make", [ersm.build, ersm.open])
def test_graphs(seed, make):
    oracle = random_oracle(seed)
    lattice, edges = make(oracle.document, oracle.min_card, epsilon=oracle.epsilon), expected_edges(oracle)
    graph = networkx.parse_graphml(exported(lattice, "graphml"))
    assert {tuple(graph.nodes[end]["closed_view"] for end in edge) for edge in graph.edges} == edges
    assert sorted(card for _, card in graph.nodes(data="card")) == sorted(map(len, oracle.spaces))
    graph = networkx.node_link_graph(json.loads(exported(lattice, "json")), edges="edges")
    assert {tuple(", ".join(graph.nodes[end]["closed_view"]) for end in edge) for edge in graph.edges} == edges
    rows = {row["id"]: row for row in csv.DictReader(io.StringIO(exported(lattice, "csv")))}
    assert {
        (r["closed_view"], rows[below]["closed_view"]) for r in rows.values() for below in r["successors"].split()
    } == edges


@pytest.mark.parametrize("seed", range(12))
def test_rules_hold_without_exception(seed):
    oracle = random_oracle(seed)
    rows = csv.DictReader(io.StringIO(exported(ersm.build(oracle.document, oracle.min_card, oracle.epsilon), "rules")))
    assert {(row["if"], row["then"], int(row["card"])) for row in rows} == {
        (", ".join(view), ", ".join(rest), len(space))
        for space in oracle.spaces
        for view in oracle.irreducible_views(space)
        if (rest := [name for name in oracle.closed_view(space) if name not in view])
    }


@pytest.mark.parametrize("source", [BOOKS, {"a": ["a", "b"], "b": ["b", "two\nlines"], " ": ["c"]}])
def test_the_concepts_package_finds_our_lattice(source):
    lattice = ersm.build(source, 1)
    theirs = [c for c in concepts.Context.fromstring(exported(lattice, "cxt"), "cxt").lattice if c.extent]
    assert sorted((len(c.extent), len(c.intent)) for c in theirs) == sorted((s.card, len(s.intent)) for s in lattice)
    assert sum(len(c.upper_neighbors) for c in theirs) == lattice.size[1]


def test_graphviz_shows_names_as_they_are():
    require(shutil.which("dot"), "Graphviz")
    lattice = ersm.build([[name] for name in ODD], 1)
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=exported(lattice, "dot").encode()))
    drawn = {step["text"] for node in graph["objects"] for step in node["_ldraw_"] if "text" in step}
    assert drawn == {*map(ersm.core.text.visible, lattice.schema.names), "any", "card 1", f"card {len(ODD)}"}
    assert len(graph["edges"]) == len(ODD)
    assert len(networkx.parse_graphml(exported(lattice, "graphml"))) == len(ODD) + 1


def test_a_neighbourhood():
    graph = json.loads(run("export", BOOKS, "fiction", "--min-card", 2).stdout)
    assert ([node["card"] for node in graph["nodes"]], len(graph["edges"])) == ([4, 6, 3, 3], 3)
    assert len(json.loads(run("export", BOOKS, "fiction", "--min-card", 2, "--steps", 2).stdout)["nodes"]) == 7


@pytest.mark.parametrize("seed", range(12))
def test_edges_on_demand_are_those_of_the_lattice(seed):
    oracle = random_oracle(seed)
    lattice, edges = ersm.open(oracle.document, oracle.min_card, epsilon=oracle.epsilon), expected_edges(oracle)
    for space in lattice.spaces()[:6]:
        graph = json.loads(exported(lattice, "json", space, 2))
        views = [", ".join(node["closed_view"]) for node in graph["nodes"]]
        found = sorted((views[edge["source"]], views[edge["target"]]) for edge in graph["edges"])
        assert found == sorted(edge for edge in edges if set(edge) <= set(views))


def test_the_rim_of_a_neighbourhood_is_not_counted():
    lattice = ersm.open([list(subset) for size in range(9) for subset in combinations("abcdefgh", size)])
    graph = json.loads(exported(lattice, "json", lattice.root, 2))
    assert (len(graph["nodes"]), len(graph["edges"])) == (1 + 8 + 28, 8 + 2 * 28)
    assert lattice.on_demand.tally.cache_info().misses == 1 + 8


def test_batches_leave_no_seam(monkeypatch):
    lattice = ersm.build([[*ODD[:at], '}, {"id": 1', "100%d"][at % 3 :] for at in range(len(ODD))], 1)
    whole = {format: exported(lattice, format) for format in ("json", "dot", "graphml", "rules")}
    monkeypatch.setattr(bulk, "ROWS_AT_ONCE", 2)
    assert {tuple(node["closed_view"]) for node in json.loads(whole["json"])["nodes"]} == {
        s.closed_view for s in lattice
    }
    assert all(exported(lattice, format) == whole[format] for format in ("json", "dot", "graphml"))
    rows = [list(csv.reader(io.StringIO(text))) for text in (whole["rules"], exported(lattice, "rules"))]
    assert rows[0] == rows[1]
    records = [{"id": text, "more": [{"a": 1}, {"a": 2}]} for text in [*ODD, '}, {"id": 1', "}, {"]]
    assert tables.write_json(file := io.StringIO(), records) == len(records)
    assert file.getvalue() == "[" + ",\n ".join(map(json.dumps, records)) + "]\n"


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize("mode", [{}, {"plain": True, "depth": 2}, {"min_size": 99}])
def test_a_whole_list_of_rules_is_written_as_its_records_are(mode, as_json, monkeypatch):
    monkeypatch.setattr(bulk, "ROWS_AT_ONCE", 7)
    lattice = ersm.open([[*ODD, "100%d"][at % 4 : at + 1] for at in range(len(ODD) + 2)])
    rules, whole, listed = lattice.rules(**{"min_size": 1, "min_confidence": 0.5} | mode), io.StringIO(), io.StringIO()
    assert tables.write_result(whole, rules, as_json) == tables.write_result(listed, rules[:], as_json) == len(rules)
    assert whole.getvalue() == listed.getvalue() and (len(rules) > 7 or "min_size" in mode)


def test_no_cell_is_a_formula(tmp_path):
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["=text", "n"], *([text, -1.5] for text in ODD if "\0" not in text)])
    for arguments in (["resources"], ["export", "--format", "csv"], ["export", "--format", "rules"]):
        text = run(*arguments, tmp_path / "t.csv", "--facets", "1,2").stdout
        cells = {cell for row in csv.reader(io.StringIO(text)) for cell in row}
        assert not [cell for cell in cells - {"-1.5"} if cell.startswith(("=", "+", "-", "@"))]
        assert arguments != ["resources"] or ({"'=1+1", "-1.5", "'=text"} <= cells and '"x;=1"' in text)


@pytest.mark.parametrize("kind", ["pandas", "polars", "arrow"])
def test_frames(kind):
    frame = ersm.open(PENGUINS).search("Chinstrap").frame(kind)
    assert frame.shape == (68, 10)
    assert sum(frame["body_mass_g"].to_numpy()) == 253850


def test_a_lattice_too_large_to_walk_is_mined_or_refused_with_a_threshold(monkeypatch):
    monkeypatch.setattr(ersm.core.limits, "BITMAP_VISITS", 300)
    monkeypatch.setattr(ersm.core.limits, "AUTO_SPACES", 1000)
    message = refusal("export", PENGUINS, "--format", "rules")
    assert "δ" not in message
    fitting = message.split("--min-card ")[1].split()[0]
    graph = json.loads(run("export", PENGUINS, "--min-card", fitting).stdout)
    assert 300 < len(graph["nodes"]) == len(ersm.build(PENGUINS, fitting))
    assert "--steps" in refusal("export", PENGUINS, "Adelie", "--steps", 9)
