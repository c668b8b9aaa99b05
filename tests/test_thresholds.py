"""`auto`, the memory limit and cancelling."""

import random
import re
import resource

import numpy as np
import pytest

import ersm
from ersm.core import limits
from ersm.core.cancel import Cancellation
from ersm.core.errors import Cancelled
from ersm.mining import auto
from ersm.mining.miner import Miner
from tests.conftest import run_process

ALL_BUT_THE_DIAGONAL = [[column for column in range(30) if column != row] for row in range(30)]


@pytest.mark.parametrize("seed", range(24))
def test_auto_is_the_lowest_threshold_that_fits(seed, monkeypatch):
    rng = random.Random(seed)
    shares = [rng.random() ** rng.choice([1, 3]) for _ in range(rng.choice([12, 80]))]
    rows = [
        [item for item, share in enumerate(shares) if rng.random() < share * 10 / len(shares)]
        for _ in range(rng.choice([60, 900]))
    ]
    monkeypatch.setattr(limits, "AUTO_SPACES", budget := rng.choice([30, 300, 3000]))
    monkeypatch.setattr(auto, "_LONG_SAMPLE", rng.choice([200, 100_000]))
    monkeypatch.setattr(auto, "_SAMPLED_MIN_CARD", rng.choice([8, 400]))
    lattice = ersm.build(rows)
    direct = ersm.build(rows, lattice.min_card)
    assert lattice.size == direct.size and len(lattice) <= budget
    assert lattice.min_card == 1 or len(ersm.build(rows, lattice.min_card - 1)) > budget
    for space in rng.sample(list(direct), min(20, len(direct))):
        own = lattice.search(space.closed_view)
        assert (own.card, own.predecessors, own.successors) == (space.card, space.predecessors, space.successors)


@pytest.mark.parametrize(("rows", "columns", "values"), [(30_000, 15, 8), (100_000, 12, 4), (2_000, 20, 10)])
def test_auto_mines_once_where_the_spaces_grow_in_jumps(rows, columns, values, monkeypatch):
    cells = np.random.default_rng(5).integers(values, size=(rows, columns)) + values * np.arange(columns)
    finished, search = [], Miner.search

    def counted_search(miner, work):
        yield from search(miner, work)
        finished.append(len(miner.cards))

    monkeypatch.setattr(Miner, "search", counted_search)
    lattice = ersm.build(cells.tolist())
    assert sum(finished) < 1.7 * limits.AUTO_SPACES
    direct = ersm.build(cells.tolist(), lattice.min_card)
    assert lattice.size == direct.size and len(lattice) <= limits.AUTO_SPACES
    assert len(ersm.build(cells.tolist(), lattice.min_card - 1)) > limits.AUTO_SPACES
    for space in direct.spaces().at(np.arange(0, len(direct), 5_000)):
        found = lattice.search(space.closed_view)
        assert (found.predecessors, found.successors) == (space.predecessors, space.successors)


def test_a_billion_spaces(tmp_path):
    def cap_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))

    lattice = ersm.build(ALL_BUT_THE_DIAGONAL)
    assert (lattice.min_card, len(lattice)) == (25, 174_437)  # the subsets of at most 5 in 30
    assert len(ersm.open(ALL_BUT_THE_DIAGONAL).search(list(range(20))).successors) == 10

    (tmp_path / "t.dat").write_text("".join(" ".join(map(str, row)) + "\n" for row in ALL_BUT_THE_DIAGONAL))
    arguments = ["build", tmp_path / "t.dat", "-o", tmp_path / "l.idx", "--max-memory", "200M", "--min-card"]
    refused = run_process(*arguments, 1, preexec_fn=cap_memory)
    assert refused.returncode == 2 and not (tmp_path / "l.idx").exists()
    assert run_process(*arguments, re.search(r"--min-card (\d+) fits", refused.stderr)[1]).returncode == 0


def test_a_build_reports_and_can_be_cancelled():
    cancellation, counts = Cancellation(), []

    class Impatient(ersm.Listener):
        def progress(self, spaces, fraction):
            counts.append(spaces)
            if len(counts) == 2:
                cancellation.cancel()

    with cancellation.watching(), pytest.raises(Cancelled):
        ersm.build(ALL_BUT_THE_DIAGONAL, 1, listener=Impatient())
    assert len(counts) == 2 and counts[0] < counts[1]
