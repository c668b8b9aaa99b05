"""Generated tables of many columns."""

from pathlib import Path

import numpy as np
import pyarrow
import pyarrow.csv

from ersm.core.arrays import Array


def survey(random: np.random.Generator, rows: int, columns: int) -> dict[str, Array]:
    """Five-point answers with one latent factor."""
    answers, factor = np.array(["never", "rarely", "sometimes", "often", "always"]), random.normal(size=rows)
    points = (np.clip(np.round(2 + 0.6 * factor + random.normal(size=rows)), 0, 4) for _ in range(columns))
    return {f"q{at}": answers[column.astype(int)] for at, column in enumerate(points)}


def numeric(random: np.random.Generator, rows: int, columns: int) -> dict[str, Array]:
    return {f"x{at}": random.normal(size=rows).round(4) for at in range(columns)}


def copies(random: np.random.Generator, rows: int, columns: int) -> dict[str, Array]:
    """Ten variables, repeated."""
    variables = [random.choice(list("abcd"), rows) for _ in range(10)]
    return {f"c{at}": variables[at % 10] for at in range(columns)}


def onehot(random: np.random.Generator, rows: int, columns: int) -> dict[str, Array]:
    """Twenty 0/1 columns for each variable, beside an ordinary column."""
    made = {"label": random.choice(list("abc"), rows)}
    for variable in range(columns // 20):
        values = np.minimum(random.geometric(0.25, rows) - 1, 19)
        made |= {f"v{variable}_{value}": (values == value).astype(int) for value in range(20)}
    return made


def write(folder: Path, kind: str, rows: int, columns: int, seed: int = 0) -> Path:
    """Writes a CSV file, named as a table's row would name it."""
    make = {"survey": survey, "numeric": numeric, "copies": copies, "onehot": onehot}[kind]
    path, made = folder / f"{kind} {rows:,} × {columns:,}.csv", make(np.random.default_rng(seed), rows, columns)
    pyarrow.csv.write_csv(pyarrow.table(made), path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path
