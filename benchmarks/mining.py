"""The miner beside pyfim, which finds the spaces alone."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import fim
import numpy as np

import ersm
from benchmarks.measure import (
    CHESS,
    DATA,
    FLIGHTS,
    best_of,
    extra_megabytes,
    in_new_process,
    integer_rows,
    load_kernel,
    python,
    table,
    timed,
    times,
)

WORKLOADS = [("mushroom", 1), ("chess", 1598), ("chess", 1279), ("connect", 33779), ("retail", 9), ("T10I4D100K", 10)]
TAGGED: dict[str, tuple[Path, int | str, dict[str, Any]]] = {
    "debtags, tags alone": (DATA / "tags/debtags.csv", 1, {"facets": ["tags"]}),
    "debtags, every column": (DATA / "tags/debtags.csv", 1, {}),
    "flights": (FLIGHTS, "1%", {}),
    "HPO": (
        DATA / "tags/hpo/genes_to_phenotype.txt.gz",
        1200,
        {"resource": "gene_symbol", "tag": "hpo_id", "schema": DATA / "tags/hpo/hp.obo.gz"},
    ),
    "Last.fm": (DATA / "tags/lastfm/user_taggedartists.dat", "auto", {"resource": "artistID", "tag": "tagID"}),
}
_PYFIM_SCRIPT = "import fim, sys; fim.fpgrowth([line.split() for line in open(sys.argv[1])], target='c', supp=-1279)"


def race(source: object, rows: list[list[int]], min_card: int, runs: int) -> tuple[int, float, float]:
    """The spaces, our seconds from the source, and those of the faster of pyfim's miners from the rows."""
    spaces, peers = len(ersm.build(source, min_card)), []
    for miner in (fim.fpgrowth, fim.eclat):
        peer = partial(miner, rows, target="c", supp=-min_card, report="#")
        counts, seconds = timed(peer)
        assert spaces == sum(counts.values()) + 1  # pyfim leaves out the root
        peers.append((seconds, peer))
    ours, theirs = best_of(runs, lambda: ersm.build(source, min_card), min(peers, key=lambda pair: pair[0])[1])
    return spaces, ours, min(theirs, *(seconds for seconds, _ in peers))


def megabytes(path: Path, min_card: int, is_ours: bool) -> float:
    rows = integer_rows(path)
    load_kernel()
    return extra_megabytes(
        lambda: ersm.build(path, min_card) if is_ours else fim.fpgrowth(rows, target="c", supp=-min_card)
    )


def fimi_rows() -> Iterator[list[object]]:
    ratios = []
    for name, min_card in WORKLOADS:
        path = DATA / f"fimi/{name}.dat"
        spaces, ours, theirs = race(path, integer_rows(path), min_card, 5)
        memory = [in_new_process(megabytes, path, min_card, is_ours) for is_ours in (True, False)]
        ratios.append(theirs / ours)
        yield [name, min_card, spaces, ours, theirs, times(ratios[-1]), *memory]
    yield ["geometric mean", *[""] * 4, times(geometric_mean(ratios)), "", ""]


def tagged_rows() -> Iterator[list[object]]:
    for name, (path, threshold, options) in TAGGED.items():
        lattice = ersm.build(path, threshold, **options)
        context = lattice.counts.context_of(())
        rows = context.rows(np.arange(len(context))).tolist()
        spaces, ours, theirs = race(rows, rows, lattice.min_card, 1 if name == "flights" else 3)
        yield [name, lattice.min_card, spaces, ours, theirs, times(theirs / ours)]


def process_rows() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["-m", "ersm", "build", CHESS, "--min-card", 1279, "-o", f"{folder}/chess.idx"]
        build = python(*arguments, env=os.environ | {"ERSM_CACHE_DIR": folder})
        _, first = timed(build)
        ours, theirs = best_of(3, build, python("-c", _PYFIM_SCRIPT, CHESS))
        yield [first, ours, theirs, times(ours / theirs)]


def main() -> None:
    load_kernel()
    table("Data | min_card | Spaces | ersm, s | pyfim, s | Faster by | ersm, MB | pyfim, MB", fimi_rows())
    table("Data | min_card | Spaces | ersm, s | pyfim, s | Faster by", tagged_rows())
    table("First build, with compiling, s | Later builds, s | pyfim script, s | Cost", process_rows())
