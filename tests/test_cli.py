"""The commands, their JSON, and how they end."""

import csv
import json
import subprocess
import sys

import pytest

import ersm
from tests.conftest import BOOKS, PENGUINS, command, refusal, run, run_json, run_process
from tests.terminal import Terminal


@pytest.fixture
def books(tmp_path):
    assert run("build", BOOKS, "-o", tmp_path / "books.idx", "--min-card", 2).exit_code == 0
    return tmp_path / "books.idx"


def cards(*arguments):
    return [space["card"] for space in run_json(*arguments)]


def test_info(books):
    expected = {"resources": 6, "concepts": 23, "min_card": 2, "spaces": 10, "edges": 11}
    assert run_json("info", books).items() >= expected.items()
    assert run_json("info", books, "--min-card", 4).items() >= {"spaces": 3, "edges": 2}.items()
    assert run_json("info", BOOKS).items() >= {"min_card": 1, "spaces": None}.items()
    assert "spaces     10" in run("info", books).stdout


def test_search(books):
    found = run_json("search", books, "LOW")
    assert found["closed_view"] == ["MA", "Q2", "edition", "fiction", "low", "topic"]
    assert found["irreducible_views"] == [["Q2"], ["low"]]
    assert found["top"] == [{"id": "1", "weight": 0.4}, {"id": "5", "weight": 0.2}]
    assert [space["card"] for space in found["predecessors"]] == [3]
    assert (found["card"], found["successors"], found["below_min_card"], found["truncated"]) == (2, [], False, [])
    assert run_json("search", books, "NY")["below_min_card"]
    assert run_json("search", books, "fiction", "--limit", 1)["truncated"] == ["irreducible_views", "successors"]
    assert "also true: edition, state, date, price" in run("search", books, "fiction").stdout
    nothing = run("search", books, "MA, NY", "--json")
    assert (nothing.exit_code, json.loads(nothing.stdout)["card"]) == (1, 0)


def test_operations(books):
    assert run_json("expand", books, "fiction", "--delta", 0.5)[0]["dist"] == pytest.approx(1 / 3)
    assert cards("expand", books, "fiction") == []
    assert cards("shrink", books, "fiction", "--delta", 0.9, "--weighted") == [2, 2, 2]
    assert cards("shrink", books, "fiction", "--delta", 0.9, "--filter", "has MA", "--limit", 1) == [2]
    assert cards("maxsim", books, "fiction", "--delta", 0.7) == [4]
    assert cards("join", books, "Q2", "animal") == [6]
    assert cards("meet", books, "fiction", "child") == [2]
    assert cards("meet", books, "Q2", "Q1") == []
    assert cards("interval", books, "fiction", "fiction, child") == [4, 3, 3, 2]
    assert "0.333  all rows" in run("expand", books, "fiction", "--delta", 0.5).stdout


def test_grid_and_measures():
    grid = run_json("grid", PENGUINS, "Gentoo", "--by", "sex", "--measures", "body_mass_g")
    assert [(cell["at"], cell["card"]) for cell in grid["cells"]] == [
        (["sex=female"], 58),
        (["sex=male"], 61),
        ([None], 5),
    ]
    with PENGUINS.open() as file:
        masses = [
            int(row["body_mass_g"])
            for row in csv.DictReader(file)
            if (row["species"], row["sex"]) == ("Gentoo", "male")
        ]
    assert grid["cells"][1]["sum"] == sum(masses)
    measures = run_json("search", PENGUINS, "Gentoo, male", "--measures", "body_mass_g")["measures"]
    assert measures == {"body_mass_g": {"sum": sum(masses), "mean": pytest.approx(sum(masses) / 61)}}
    assert cards("interval", PENGUINS, "Gentoo, male", "", "--filter", f"sum(body_mass_g) = {sum(masses)}") == [61]
    assert run("grid", PENGUINS, "Gentoo", "--by", "sex").stdout.split()[-2:] == ["(none)", "5"]


def test_resources(books, tmp_path):
    assert [row["id"] for row in run_json("resources", books, "fiction", "--top", 3)] == ["3", "1", "5"]
    assert run("resources", books, "Q2", "-o", tmp_path / "r.csv").exit_code == 0
    assert [line[:5] for line in (tmp_path / "r.csv").read_text().splitlines()] == ["id,we", "1,0.4", "5,0.2"]
    assert "--force" in refusal("resources", books, "", "-o", tmp_path / "r.csv")
    assert run("resources", books, "", "-o", tmp_path / "r.csv", "--force").exit_code == 0
    assert "is an input" in refusal("resources", books, "", "-o", books, "--force")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("schema: {a: [a]}\nresources: {r: {tags: [a]}}", "cycle: a is under a"),
        ("schema: {a: [b], b: [a]}\nresources: {r: {tags: [a]}}", "cycle"),
        ("resources: {r: {weight: 0, tags: [a]}}", "resource 'r': the weight is '0'"),
        ("resources: {}", "has no resources"),
    ],
)
def test_a_bad_document_leaves_no_file(text, cause, tmp_path):
    (tmp_path / "d.yaml").write_text(text)
    assert cause in refusal("build", tmp_path / "d.yaml", "-o", tmp_path / "l.idx")
    assert [path.name for path in tmp_path.iterdir()] == ["d.yaml"]


def test_bad_usage(books, tmp_path):
    (tmp_path / "not.idx").write_text("hello")
    assert "No such file" in refusal("info", tmp_path / "absent.csv")
    assert "not an ersm index" in refusal("info", tmp_path / "not.idx")
    assert "Did you mean fiction" in refusal("search", books, "fction")
    assert "from 0 to 1" in refusal("expand", books, "MA", "--delta", 1.5)
    assert "from 0 to 1" in refusal("expand", books, "MA", "--delta", "nan")
    assert "min_card must be" in refusal("info", books, "--min-card", 0)
    assert "different scopes" in refusal("join", books, "!MA", "fiction")
    assert "two or more" in refusal("meet", books, "MA")
    assert "one to three" in refusal("grid", books, "", *["--by", "date"] * 4)
    assert "cannot apply" in refusal("info", books, "--facets", "a")
    assert "format must be" in refusal("export", books, "--format", "pdf")
    assert "--max-memory" in refusal("build", BOOKS, "-o", books, "--max-memory", "lots")


def test_version():
    assert run_process("--version").stdout == f"ersm {ersm.__version__}\n"


def test_head_is_quiet(tmp_path):
    (tmp_path / "t.dat").write_text("1 2\n" * 100_000)
    with subprocess.Popen(
        command("resources", tmp_path / "t.dat"), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline().startswith(b"id,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_exploring_an_index_loads_no_heavy_library(books):
    script = (
        "import sys, ersm, ersm.cli.commands; lattice = ersm.open(sys.argv[1]); space = lattice.search('NY, !MA');"
        "space.predecessors; lattice.maxsim(lattice.search('MA'), 0.9); lattice.grid(space, ['date']);"
        "print({'numba', 'duckdb', 'pyarrow', 'textual'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, books], text=True) == "set()\n"


def test_a_small_build_does_not_load_the_compiler():
    script = "import sys, ersm; print(len(ersm.build(sys.argv[1], 2)), 'numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, BOOKS], text=True) == "10 False\n"


def test_the_ending_of_an_output_picks_its_format(tmp_path):
    assert run("export", BOOKS, "-o", tmp_path / "l.dot").exit_code == 0
    assert (tmp_path / "l.dot").read_text().startswith("digraph")
    assert "csv, json" in refusal("resources", BOOKS, "-o", tmp_path / "r.xlsx")
    assert not (tmp_path / "r.xlsx").exists()


def test_axes_can_be_parted_by_commas():
    assert run_json("grid", PENGUINS, "--by", "species, island")["axes"] == ["species", "island"]


def test_a_scope_and_an_empty_result_are_named():
    assert "scope: year=2007|2008; " in run("search", PENGUINS, "year=2007|2008").stdout
    assert "no resources" in run("resources", PENGUINS, "Gentoo, Dream").stderr


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        (["search", PENGUINS, "sex=NA"], "write !sex"),
        (["search", PENGUINS, "!sex", "--facets", "island"], "sex is shown, but is no facet"),
        (["grid", PENGUINS, "--by", "sex", "--facets", "island"], "sex is shown, but is no facet"),
        (["search", "nowhere.db", "--table", "t"], "No such file"),
    ],
)
def test_a_slip_gets_its_own_hint(arguments, hint):
    assert hint in refusal(*arguments)


def test_phone_numbers_and_versions_stay_as_written(tmp_path):
    (tmp_path / "t.csv").write_text("name,ver,contact,gain\na,1.1,+4412345678,+12345678\nb,1.10,+33 123 456,-5\n")
    assert run_json("search", tmp_path / "t.csv", "contact~+33, ver=1.10, gain<0")["card"] == 1
    assert run_json("resources", tmp_path / "t.csv")[0]["cells"]["contact"] == "+4412345678"


def test_an_address_with_no_command_is_not_repeated():
    result = run_process("postgresql://ann:hunter2@localhost/db")
    assert result.returncode == 2 and "a command comes first" in result.stderr and "hunter2" not in result.stderr


@pytest.mark.parametrize("url", ["postgresql://ann:hunter2@localhost/db", "mysql://localhost/db?password=hunter2"])
@pytest.mark.parametrize(
    "before", [["update"], ["verify"], ["search", PENGUINS], ["info", PENGUINS], ["info", PENGUINS, "--schema"]]
)
def test_a_misplaced_address_is_refused_without_its_password(before, url):
    result = run(*before, url)
    assert result.exit_code == 2 and "only be given as a SOURCE" in result.stderr and "hunter2" not in result.output


@pytest.mark.parametrize(
    ("step", "shown"),
    [("pass", "working…"), ("print('a row'); report('writing')", "writing…")],
    ids=["mute", "to a file"],
)
def test_a_long_command_is_not_silent(step, shown, tmp_path):
    script = f"""
import sys, time
from ersm.cli.status import status_line
from ersm.core.progress import report
sys.stdout = open(sys.argv[1], "w")
with status_line():
    while True:
        {step}
        time.sleep(0.05)
"""
    with Terminal([sys.executable, "-c", script, tmp_path / "out"]) as terminal:
        terminal.wait_for(shown, patience=20)
