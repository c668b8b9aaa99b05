"""`rank`, `compare` and batched measures, against pysubgroup, pyfim, numpy, scipy and ersm's own build."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import fim
import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

import ersm
from benchmarks.measure import DATA, FLIGHTS, best_of, python, table, timed, times

FLIGHT_COLUMNS = ["month", "hour", "carrier", "origin", "dest"]
TOP, MIN_SIZE = 20, 10


class Case(NamedTuple):
    name: str
    frame: pd.DataFrame
    columns: list[str]
    target: str
    value: str | None  # the value whose rate is the target; with None, the column's mean
    depth: int

    def numbers(self) -> np.ndarray:
        cells = self.frame[self.target]
        return (cells if self.value is None else cells == self.value).to_numpy(float)


def cases() -> list[Case]:
    flights = pd.read_csv(FLIGHTS, usecols=[*FLIGHT_COLUMNS, "day", "arr_delay"]).dropna()
    flights["late"] = np.where(flights["arr_delay"] > 15, "Yes", "No")
    mushrooms, telco = (pd.read_csv(DATA / f"tables/{name}.csv") for name in ("mushrooms", "telco"))
    services = [name for name in telco if telco[name].nunique() < 5 and name != "Churn"]
    return [
        Case("flights, rate", flights, FLIGHT_COLUMNS, "late", "Yes", 3),
        Case("flights, mean", flights, FLIGHT_COLUMNS, "arr_delay", None, 3),
        Case("flights with `day`, rate", flights, [*FLIGHT_COLUMNS, "day"], "late", "Yes", 3),
        Case("mushrooms", mushrooms, list(mushrooms.columns[1:]), "type", "p", 5),
        Case("telco", telco, services, "Churn", "Yes", 5),
    ]


def ersm_search(case: Case) -> tuple[float, list[float]]:
    """Seconds on an open table, and the z of each finding. Every run has a table of its own, so nothing is reused."""
    rules = {name: {"kind": "values", "type": "text", "missing": []} for name in case.columns}
    target = case.target if case.value is None else f"{case.target}={case.value}"
    runs = []
    for _ in range(6):
        lattice = ersm.open(case.frame, facets=[*case.columns, case.target], columns=rules)
        root = lattice.root
        runs.append(timed(lambda: lattice.rank(root, target, depth=case.depth, plain=True)))  # noqa: B023
    return min(seconds for _, seconds in runs), [finding.z for finding in runs[-1][0]]


def pysubgroup_search(case: Case, folder: str) -> tuple[float, list[float]]:
    case.frame.to_csv(path := Path(folder, "table.csv"), index=False)
    job = {name: getattr(case, name) for name in ("columns", "target", "value", "depth")} | {"path": str(path)}
    command = [os.environ.get("PYSUBGROUP_PYTHON", sys.executable), Path(__file__).with_name("pysubgroup_search.py")]
    done = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    seconds, found = json.loads(done.stdout)
    scale = (1 if case.value is None else len(case.frame) ** 0.5) / case.numbers().std()
    return seconds, [quality * scale for _, quality in found]


def bincount_search(codes: list[np.ndarray], numbers: np.ndarray, depth: int) -> list[float]:
    """Merges equal rows, then takes one bincount of sizes and one of sums for each set of columns."""
    shape = [int(column.max()) + 1 for column in codes]
    keys = np.ravel_multi_index(codes, shape)
    sizes = np.bincount(keys)
    occurring = np.flatnonzero(sizes)
    sums = np.bincount(keys, (numbers - numbers.mean()) / numbers.std())[occurring]
    merged, scores = np.unravel_index(occurring, shape), []
    for chosen in (each for size in range(1, depth + 1) for each in combinations(range(len(codes)), size)):
        key = np.ravel_multi_index([merged[at] for at in chosen], [shape[at] for at in chosen])
        cards = np.bincount(key, sizes[occurring])
        scores.append(np.bincount(key, sums)[cards >= MIN_SIZE] / np.sqrt(cards[cards >= MIN_SIZE]))
    return np.sort(np.concatenate(scores))[::-1][:TOP].tolist()


def pyfim_search(rows: list[list[int]], rate: float, depth: int) -> list[float]:
    """Rules whose head is the item 0."""
    rules = fim.fpgrowth(rows, "r", -MIN_SIZE, 0, 2, depth + 1, "ab", mode="", appear={None: "a", 0: "c"})
    hits, cards = np.array([rule[2:] for rule in rules], float).T
    return np.sort((hits - cards * rate) / np.sqrt(cards * rate * (1 - rate)))[::-1][:TOP].tolist()


def assert_same_scores(ours: list[float], theirs: list[float]) -> None:
    """The peers list one set of rows under each of its names, so their distinct scores are the first of ours."""
    ours, theirs = (sorted({round(z, 5) for z in scores}, reverse=True) for scores in (ours, theirs))
    assert theirs and np.allclose(ours[: len(theirs)], theirs), (ours, theirs)


def plain_rows(folder: str) -> Iterator[list[Any]]:
    ratios = []
    for case in cases():
        ours, scores = ersm_search(case)
        theirs, their_scores = pysubgroup_search(case, folder)
        assert_same_scores(scores, their_scores)
        ratios.append(theirs / ours)
        others = [*expert_seconds(case, scores)] if "carrier" in case.columns else []
        yield [
            case.name,
            case.depth,
            ours,
            theirs,
            times(ratios[-1]),
            *(others or ["", ""]),
            times(min(others) / ours) if others else "",
        ]
    yield ["geometric mean", "", "", "", times(float(np.exp(np.log(ratios).mean()))), "", "", ""]


def expert_seconds(case: Case, scores: list[float]) -> tuple[float, float]:
    """Those of numpy, and of pyfim, which has no means."""
    codes, numbers = [pd.factorize(case.frame[name])[0] for name in case.columns], case.numbers()
    assert_same_scores(scores, bincount_search(codes, numbers, case.depth))
    (numpy_seconds,) = best_of(5, lambda: bincount_search(codes, numbers, case.depth))
    if case.value is None:
        return numpy_seconds, np.inf
    items = np.column_stack([1 + 1000 * at + column for at, column in enumerate(codes)]).tolist()
    rows = [[*row, 0] if hit else row for row, hit in zip(items, numbers, strict=True)]
    found, pyfim_seconds = timed(lambda: pyfim_search(rows, numbers.mean(), case.depth))
    assert_same_scores(scores, found)
    return numpy_seconds, pyfim_seconds


def against_building(folder: str) -> Iterator[list[Any]]:
    index = Path(folder, "flights.idx")
    build, rank = best_of(
        2,
        python("-m", "ersm", "build", FLIGHTS, "-o", index),
        python("-m", "ersm", "rank", FLIGHTS, "--target", "arr_delay"),
    )
    yield ["`ersm rank` on flights, every column", rank, "`ersm build`", build, times(build / rank)]

    lattice, moments = ersm.open(FLIGHTS), []
    start = time.perf_counter()
    lattice.rank(lattice.root, "arr_delay", on_partial=lambda _: moments.append(time.perf_counter() - start))
    yield ["its first findings, on the open table", moments[0], "`ersm build`", build, times(build / moments[0])]

    mined = ersm.open(index)
    _, mining = timed(lambda: ersm.build(FLIGHTS, mined.min_card))
    mining -= timed(lambda: ersm.open(FLIGHTS))[1]
    kept, filtering = timed(lambda: mined.filter(mined.spaces(), "mean(arr_delay) > 30.5"))
    assert all(space.measure("arr_delay").mean > 30.5 for space in kept[:50])
    yield [f"a mean over all {len(mined):,} spaces", filtering, "mining them", mining, times(mining / filtering)]


def against_scipy(folder: str) -> list[Any]:
    hpo, index = DATA / "tags/hpo", Path(folder, "hpo.idx")
    options = {"resource": "gene_symbol", "tag": "hpo_id", "schema": hpo / "hp.obo.gz"}
    built = ersm.build(hpo / "genes_to_phenotype.txt.gz", 1200, **options)
    built.save(index)
    genes = random.Random(0).sample([gene.id for gene in built.search("Cardiomyopathy").resources()], 60)
    runs = []
    for lattice in (ersm.open(index, list=genes) for _ in range(3)):
        runs.append(timed(lambda: lattice.compare(lattice.search("listed"))))  # noqa: B023
    found, ours = min(runs, key=lambda run: run[1])
    tables = [[[each.a, found.a.card - each.a], [each.b, found.b.card - each.b]] for each in found.concepts]
    expected, theirs = timed(lambda: [fisher_exact(each).pvalue for each in tables])
    assert np.allclose([each.p for each in found.concepts], expected, rtol=1e-6, atol=0)
    return [
        f"`compare` of 60 genes, {len(tables):,} terms",
        ours,
        "`fisher_exact` for each",
        theirs,
        times(theirs / ours),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        heading = (
            "`--plain` top 20 | Depth | ersm, s | pysubgroup, s | Faster by | numpy, s | pyfim, s | Than the faster"
        )
        table(heading, plain_rows(folder))
        table("Work | ersm, s | Against | Its s | Faster by", [*against_building(folder), against_scipy(folder)])
