"""Nothing is lost and nothing lies."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ersm
from ersm.explore.user_state import UserState, hit_key
from ersm.index import container
from tests.conftest import BOOKS, PENGUINS, ROOT, command, refusal, run, run_process

FIXTURES = ROOT / "tests" / "fixtures"


def answers(path):
    lattice = ersm.open(path)
    space = lattice.search("Gentoo, male")
    lists = [space.predecessors, space.successors, lattice.maxsim(space, 0.8), lattice.search("!sex").successors]
    return repr(
        [lattice.size, lists, space.irreducible_views, space.top(99), lattice.grid(space, ["year"]), space.measures]
    )


@pytest.fixture
def index(tmp_path):
    ersm.build(BOOKS, 2).save(tmp_path / "l.idx")
    return tmp_path / "l.idx"


def test_format_1_opens_whole(tmp_path):
    lattice = ersm.open(FIXTURES / "format-1.idx")
    assert (lattice.min_card, lattice.root.card, lattice.root.weight) == (40, 344, 690_762)
    space = lattice.search("Gentoo, male")
    assert (space.card, space.measures["body_mass_g"].sum) == (61, 334_575)
    assert space.top(1)[0].cells["year"] == "2009"
    on_demand = ersm.open(FIXTURES / "format-1.idx", 39).spaces()
    assert set(lattice) == {space for space in on_demand if space.card >= 40}

    shutil.copy(FIXTURES / "format-1.sqlite", tmp_path / "state")
    state = UserState("/data/birds.idx", path=tmp_path / "state")
    assert state.hits() == {hit_key(["species=Gentoo"]): 2}
    assert (state.bookmarks(), state.searches(), state.problem) == (["species=Gentoo, !sex"], ["island=Dream"], None)


def test_format_2_opens_whole(tmp_path):
    shutil.copy(FIXTURES / "format-2.idx", index := tmp_path / "l.idx")
    lattice = ersm.open(index)
    assert (lattice.root.card, lattice.search("Gentoo, male").measures["body_mass_g"].sum) == (270, 323_425)
    assert set(lattice) == {space for space in ersm.open(index, 39).spaces() if space.card >= 40}
    updated = ersm.update(index, PENGUINS)
    assert (updated.min_card, updated.root.card, updated.counts.measures) == (40, 344, ["body_mass_g"])
    assert set(lattice.schema.names) < set(updated.schema.names)


def test_damage_never_changes_an_answer(tmp_path):
    whole, expected = (FIXTURES / "format-1.idx").read_bytes(), answers(FIXTURES / "format-1.idx")
    rng, refused = random.Random(0), 0
    for attempt in range(80):
        data = bytearray(whole)
        data[rng.randrange(len(data) if attempt % 2 else 4000)] ^= 1 << rng.randrange(8)
        (path := tmp_path / f"{attempt}.idx").write_bytes(data)
        try:
            assert answers(path) == expected
        except ersm.ErsmError as error:
            refused += 1
            assert path.name in str(error) and path.name in refusal("verify", path)
    assert refused > 40


def test_opening_reads_only_what_it_needs(tmp_path):
    ersm.build([[str(n % 7), f"tag {n % 11}"] for n in range(200_000)], 1).save(path := tmp_path / "l.idx")
    assert run("verify", path).exit_code == 0
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)
    assert ersm.open(path).search("3").card == 28_571
    assert "fails its checksum" in refusal("verify", path)


def test_cut_newer_and_foreign_files(index):
    whole = index.read_bytes()
    for data, cause in [
        (whole[:-1], "cut short"),
        (whole[:12], "cut short"),
        (whole + b"x", "too long"),
        (whole[:8] + bytes([container.VERSION + 1]) + whole[9:], "newer"),
        (b"", "not an ersm index"),
        (b"PK\x03\x04" + whole, "not an ersm index"),
    ]:
        index.write_bytes(data)
        assert cause in refusal("info", index) and index.name in refusal("verify", index)


@given(
    st.recursive(
        st.none() | st.integers() | st.sampled_from(["Context", "array", "0", "<u4"]),
        lambda inner: (
            st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "name", "context", "mined"]), inner)
        ),
    )
)
def test_a_header_of_nonsense_is_refused(tmp_path_factory, meta):
    with (path := tmp_path_factory.getbasetemp() / "nonsense.idx").open("wb") as file:
        container.write(file, meta, {})
    with pytest.raises(ersm.ErsmError, match="damaged"):
        ersm.open(path)


def test_output_never_replaces_other_files(index, tmp_path):
    shutil.copy(BOOKS, source := tmp_path / "books.yaml")
    os.link(source, tmp_path / "link.idx")
    (tmp_path / "notes.txt").write_text("mine")
    assert "is an input" in refusal("build", source, "-o", source)
    assert "is an input" in refusal("build", source, "-o", tmp_path / "link.idx")
    assert "not an ersm index" in refusal("build", source, "-o", tmp_path / "notes.txt")
    assert "no such folder" in refusal("build", source, "-o", tmp_path / "absent" / "l.idx")
    assert (source.read_text(), (tmp_path / "notes.txt").read_text()) == (BOOKS.read_text(), "mine")


def test_rebuilding_under_an_open_lattice(index):
    lattice = ersm.open(index)
    ersm.build(PENGUINS, 50).save(index)
    assert [resource.id for resource in lattice.search("Q2").top(2)] == ["1", "5"]
    assert ersm.open(index).root.card == 344


def test_a_full_disk_leaves_the_old_index(index):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    before = index.read_bytes()
    result = run_process("build", PENGUINS, "-o", index, "--min-card", 30, preexec_fn=small_disk)
    assert result.returncode == 2 and "cannot write" in result.stderr
    assert index.read_bytes() == before and list(index.parent.iterdir()) == [index]


@pytest.mark.parametrize(("how", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_build_that_is_stopped_while_saving(index, how, status):
    script = (
        f"import os, signal, ersm.cli.commands as c; os.fsync = lambda _: signal.raise_signal(signal.{how}); c.main()"
    )
    before = index.read_bytes()
    for _ in range(3):
        arguments = [sys.executable, "-c", script, "build", BOOKS, "-o", index]
        assert subprocess.run(arguments, capture_output=True).returncode == status
        assert index.read_bytes() == before and len(list(index.parent.iterdir())) <= 2
    subprocess.run(command("build", BOOKS, "-o", index), check=True, capture_output=True)
    assert list(index.parent.iterdir()) == [index]


def test_copying_over_an_open_index(tmp_path):
    """A small one goes on as it was. A large one refuses what it has not yet read, and never mixes the two."""
    script = """
import shutil, sys, ersm
path, other = sys.argv[1:]
lattice = ersm.open(path)
shutil.copyfile(other, path)
try:
    print([(space.card, space.top(1)[0].id) for space in lattice.search("3").successors])
except ersm.ErsmError as error:
    print(error)
"""

    def after_copying(rows, other_rows, shift):
        for name, count, by in [("a", rows, 0), ("b", other_rows, shift)]:
            ersm.build([[str((n + by) % 7), f"tag {n % 11}"] for n in range(count)], 1).save(tmp_path / name)
        expected = str([(space.card, space.top(1)[0].id) for space in ersm.open(tmp_path / "a").search("3").successors])
        done = subprocess.run([sys.executable, "-c", script, "a", "b"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip(), expected

    found, expected = after_copying(20_000, 10, 0)
    assert found == expected
    for other_rows in (10, 308_000):
        assert "overwritten since it was opened" in after_copying(308_000, other_rows, 1)[0]


@pytest.mark.parametrize("key", [slice(None, None, -1), slice(5, 5), -1, [-600_000, 3], "mask"], ids=str)
def test_any_way_of_indexing_reads_its_blocks(tmp_path, key):
    numbers = np.arange(1, 700_000)
    with (tmp_path / "l.idx").open("wb") as file:
        container.write(file, {}, {"a": numbers})
    key = numbers % 99_999 == 0 if key == "mask" else key
    assert np.array_equal(container.Container(tmp_path / "l.idx")["a"][key], numbers[key])
