"""The miner beside pyfim, which finds the spaces alone."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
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
    python,
    table,
    timed,
    times,
)
from ersm import api

WORKLOADS = [("mushroom", 1), ("chess", 1598), ("chess", 1279), ("connect", 33779), ("retail", 9), ("T10I4D100K", 10)]
TAGGED: dict[str, tuple[Any, int | str, dict[str, Any]]] = {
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


def race(rows: list[list[int]], min_card: int, runs: int) -> tuple[int, float, float]:
    """The spaces, our seconds, and those of the faster of pyfim's miners."""
    peers = [partial(miner, rows, target="c", supp=-min_card, report="#") for miner in (fim.fpgrowth, fim.eclat)]
    spaces = len(ersm.build(rows, min_card))
    assert spaces == sum(peers[0]().values()) + 1  # pyfim leaves out the root
    ours, *theirs = best_of(runs, lambda: ersm.build(rows, min_card), *peers)
    return spaces, ours, min(theirs)


def megabytes(name: str, min_card: int, is_ours: bool) -> float:
    rows = integer_rows(DATA / f"fimi/{name}.dat")
    ersm.build(integer_rows(CHESS), 2600)  # loads the kernel
    return extra_megabytes(
        lambda: ersm.build(rows, min_card) if is_ours else fim.fpgrowth(rows, target="c", supp=-min_card)
    )


def fimi_rows() -> Iterator[list[object]]:
    ratios = []
    for name, min_card in WORKLOADS:
        spaces, ours, theirs = race(integer_rows(DATA / f"fimi/{name}.dat"), min_card, 5)
        own, other = (in_new_process(megabytes, name, min_card, is_ours) for is_ours in (True, False))
        ratios.append(theirs / ours)
        yield [name, min_card, spaces, ours, theirs, times(ratios[-1]), own, other, times(own / other)]
    yield ["geometric mean", *[""] * 4, times(geometric_mean(ratios)), *[""] * 3]


def tagged_rows() -> Iterator[list[object]]:
    for name, (path, threshold, options) in TAGGED.items():
        context = api.read_context(path, api.read_options(options), [])
        rows, min_card = context.rows(np.arange(len(context))).tolist(), ersm.build(path, threshold, **options).min_card
        spaces, ours, theirs = race(rows, min_card, 2)
        yield [name, min_card, spaces, ours, theirs, times(theirs / ours)]


def auto_rows() -> Iterator[list[object]]:
    sources = {name: (path, options) for name, (path, _, options) in TAGGED.items() if name != "debtags, tags alone"}
    sources |= {name: (DATA / f"fimi/{name}.dat", {}) for name, _ in WORKLOADS}
    for name, (path, options) in sources.items():
        build = partial(ersm.build, path, **options)
        chosen = build().min_card
        auto, direct = best_of(2, build, partial(build, chosen))
        yield [name, chosen, auto, direct, times(auto / direct)]


def process_rows() -> Iterator[list[object]]:
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["-m", "ersm", "build", CHESS, "--min-card", 1279, "-o", f"{folder}/chess.idx"]
        build = python(*arguments, env=os.environ | {"ERSM_CACHE_DIR": folder})
        _, first = timed(build)
        ours, theirs = best_of(5, build, python("-c", _PYFIM_SCRIPT, CHESS))
        yield [first, ours, theirs, times(ours / theirs)]


def main() -> None:
    table("Data | min_card | Spaces | ersm, s | pyfim, s | Faster by | ersm, MB | pyfim, MB | Memory", fimi_rows())
    table("Data | min_card | Spaces | ersm, s | pyfim, s | Faster by", tagged_rows())
    table("Data | Chosen | With `auto`, s | With that min_card, s | Cost", auto_rows())
    table("First build, with compiling, s | Later builds, s | pyfim script, s | Cost", process_rows())
