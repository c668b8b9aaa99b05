"""Times pysubgroup's search. It needs numpy 1, so `findings.py` runs this file under another Python.

Reads a JSON job on standard input, and prints the seconds taken and each subgroup's size and quality.
"""

import json
import sys
import time

import pandas as pd
import pysubgroup as ps


def main() -> None:
    job = json.load(sys.stdin)
    frame = pd.read_csv(job["path"])
    frame[job["columns"]] = frame[job["columns"]].astype("category")
    if job["value"] is None:
        target, quality = ps.NumericTarget(job["target"]), ps.StandardQFNumeric(0.5)
    else:
        frame["hit"] = frame[job["target"]] == job["value"]
        target, quality = ps.BinaryTarget("hit", True), ps.StandardQF(0.5)
    selectors = [ps.EqualitySelector(name, value) for name in job["columns"] for value in frame[name].cat.categories]
    least_size = [ps.MinSupportConstraint(10)]
    task = ps.SubgroupDiscoveryTask(frame, target, selectors, quality, 20, job["depth"], constraints=least_size)
    start = time.perf_counter()
    result = ps.DFS(ps.BitSetRepresentation).execute(task)
    seconds = time.perf_counter() - start
    print(json.dumps([seconds, [[int(counts.size_sg), float(score)] for score, _, counts in result.results]]))


if __name__ == "__main__":
    main()
