"""An index remembers how it was made, and can be read again or by other rules."""

import os
import shutil

import pyarrow as pa
import pytest

import ersm
from ersm.frontend import Source
from tests.conftest import PENGUINS, ROOT, SAMPLES, refusal, run, run_json
from tests.sql.agreement import same_concepts, same_counts

LINES = PENGUINS.read_text().splitlines(keepends=True)


@pytest.fixture
def birds(tmp_path, monkeypatch):
    """All but 74 penguins, and their index, built from within their folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "birds.csv").write_text("".join(LINES[:-74]))
    assert run("build", "birds.csv", "-o", "birds.idx", "--min-card", "10%").exit_code == 0
    monkeypatch.chdir(ROOT)
    return tmp_path / "birds.csv", tmp_path / "birds.idx"


def test_more_rows_rename_nothing(birds):
    path, index = birds
    before = ersm.open(index).schema.names
    path.write_text("".join(LINES))
    result = run("update", index)
    after, rebuilt = ersm.open(index), ersm.open(path)
    assert set(before) - set(rebuilt.schema.names), "a new build would rename some"
    assert set(after.schema.names) - set(before) == {"species=Chinstrap"} and set(before) < set(after.schema.names)
    assert (after.root.card, after.min_card, after.is_mined) == (344, 35, True)
    assert [after.search([name]).card for name in before] == [rebuilt.search([name]).card for name in before]
    assert f"reading {path}" in result.stderr and "1 new concept: species=Chinstrap" in result.stderr


def test_new_values_add_only_what_they_need(tmp_path):
    def write(rows):
        path.write_text("id,size,kind,code,day,late\n" + "".join(f"r{at},{row}\n" for at, row in enumerate(rows)))

    path, index = tmp_path / "t.csv", tmp_path / "t.idx"
    rows = [f"{at * 3},Pixar,{at % 3},13/01/2024," for at in range(40)]
    write(rows)
    ersm.build(path, 1).save(index)
    before = set(ersm.open(index).schema.names)
    write([row.replace("13/", "03/") for row in rows] + [f"900,pixar,{at},03/01/2024,yes" for at in range(60)])
    for _ in range(2):
        after = set(ersm.update(index).schema.names)
        assert before - after == {"day=2024-01-13"}
        assert after - before == {
            "size=120..",
            "day=2024-01-03",
            "late",
            "late=yes",
            *(f"code={at}" for at in range(3, 60)),
        }
    assert ersm.open(index).search("kind=Pixar").card == 100


def test_a_column_that_no_longer_fits_is_inferred_again(tmp_path):
    path, index = tmp_path / "t.csv", tmp_path / "t.idx"
    path.write_text("a,b\n1,0\n0,1\n1,1\n")
    ersm.build(path, 1).save(index)
    path.write_text("a,b\n1,0\n2,1\n2,1\n")
    assert ersm.update(index).search("a=2, b").card == 2


def test_flags_and_companions_are_remembered(tmp_path, monkeypatch):
    shutil.copytree(SAMPLES / "photos", tmp_path / "photos")
    monkeypatch.chdir(tmp_path / "photos")
    (config := tmp_path / "c.yaml").write_text("epsilon: 0.4\nuser_table: photos/users.csv\n")
    flags = ["--config", config, "--resource-table", "photos.csv", "--weight", "views", "--schema", "places.yaml"]
    built = run_json("build", "tags.csv", "-o", index := tmp_path / "p.idx", *flags)
    whole = index.read_bytes()
    config.unlink()
    monkeypatch.chdir(ROOT)
    assert run_json("update", index) == built and index.read_bytes() == whole

    source = Source(str(index), None, {})
    assert source.changed_files() == []
    with (schema := tmp_path / "photos" / "places.yaml").open("a") as file:
        file.write("everywhere: [water]\n")
    assert source.changed_files() == [str(schema)] and "has changed since" in run("info", index).stderr
    source.update()
    assert source.changed_files() == [] and source.open().search("everywhere").card


def test_a_source_that_has_moved_or_never_was_a_file(birds, tmp_path):
    path, index = birds
    whole = index.read_bytes()
    path.rename(moved := tmp_path / "moved.csv")
    assert "--from" in refusal("update", index) and index.read_bytes() == whole
    assert run_json("update", index, "--from", moved)["resources"] == run_json("update", index)["resources"] == 270

    ersm.build(pa.table({"x": range(0, 99, 2), "y": [1] * 50}), 1, facets="x").save(index)
    assert "--from" in refusal("update", index)
    before = ersm.open(index).schema.names
    assert set(ersm.update(index, pa.table({"x": range(99), "y": [1] * 99})).schema.names) == set(before)


def test_a_folder_is_watched(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.md").write_text("#tea")
    ersm.build(notes, 1).save(index := notes / "notes.idx")
    assert not Source(str(index), None, {}).changed_files()
    (notes / "b.md").write_text("#tea")
    assert Source(str(index), None, {}).changed_files() == [str(notes)]


def test_format_1_says_what_to_do(tmp_path):
    shutil.copy(ROOT / "tests" / "fixtures" / "format-1.idx", index := tmp_path / "old.idx")
    assert f"ersm build SOURCE -o {index}" in refusal("update", index)
    assert not Source(str(index), None, {}).changed_files()


RULES = [
    {"island": "shown"},
    {"island": "hidden", "year": {"kind": "values", "type": "text"}},
    {"body_mass_g": {"kind": "ranges", "limits": [3000, 5000]}},
    {"species": {"kind": "list", "separator": "e"}},
    {"bill_depth_mm": "values"},
]


@pytest.mark.parametrize("rules", RULES, ids=lambda rules: next(iter(rules)))
@pytest.mark.parametrize("has_schema", [False, True])
def test_an_index_is_read_by_other_rules_as_its_file_would_be(tmp_path, rules, has_schema):
    (schema := tmp_path / "s.yaml").write_text("north: [Dream, Torgersen]\nspecial: [Biscoe, female]\n")
    options = {"facets": "species,island,body_mass_g,sex,year", "weight": "flipper_length_mm"}
    path = tmp_path / "t.csv"
    path.write_text("".join(line for line in LINES if ",NA,NA," not in line))
    options |= {"schema": schema} if has_schema else {}
    ersm.build(path, 50, **options).save(tmp_path / "t.idx")
    path_lattice, found = ersm.open(path, read_as=rules, **options), ersm.open(tmp_path / "t.idx", read_as=rules)
    if not has_schema:
        same_concepts(found, path_lattice)
        same_counts(found, path_lattice, "female")
    for name in found.schema.names:
        assert found.search([name]).card == path_lattice.search([name]).card, name
    assert list(found.root.resources()) == list(path_lattice.root.resources())


def test_an_index_stays_mined_while_its_concepts_stay(birds):
    ersm.build(PENGUINS, 50, facets="species", measures="body_mass_g").save(index := birds[1])
    assert ersm.open(index, read_as="island: hidden").is_mined
    assert "is a measure" in refusal("info", index, "--read-as", "body_mass_g: hidden")
    old = ersm.open(ROOT / "tests" / "fixtures" / "format-1.idx", read_as="island: shown")
    assert "island=Dream" not in old.schema.names and old.search("island=Dream, Adelie").card == 56


def test_choices_add_up_and_are_saved_as_a_config(tmp_path):
    (config := tmp_path / "c.yaml").write_text(run("config", PENGUINS).stdout)
    source = Source(str(PENGUINS), None, {"config": str(config), "facets": "species,body_mass_g"})
    source, lattice = source.with_column(source.open(), "island", {"kind": "values"})
    source, lattice = source.with_column(lattice, "body_mass_g", {"kind": "ranges", "limits": [4000]})
    source, lattice = source.with_column(lattice, "species", {"kind": "hidden"})
    assert (
        lattice.schema.names[-2:] == ["body_mass_g=..4000", "body_mass_g=4000.."]
        and lattice.schema.names[0] == "island"
    )
    (saved := tmp_path / "saved.yaml").write_text(source.choices_text())
    same_concepts(ersm.open(PENGUINS, config=saved), lattice)
    assert run_json("info", PENGUINS, *source.arguments())["concepts"] == len(lattice.schema)
    assert "species=Adelie" in source.with_column(lattice, "species", None)[1].schema.names


def test_a_column_of_a_pipe_is_changed_in_memory(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    _, lattice = Source(str(pipe), None, {}).with_column(ersm.open(PENGUINS), "island", {"kind": "hidden"})
    assert "island" not in lattice.counts.columns and lattice.search("Gentoo").card == 124
