"""Text for many rows at once. Each name is spelled once, and a batch is formatted in one call."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import IO, Any

import numpy as np

from ersm.core.arrays import Array, Ragged, chunks
from ersm.core.progress import report

ROWS_AT_ONCE = 2048


def batches(count: int, task: str) -> Iterator[Array]:
    """The positions up to `count`, a few at a time."""
    for batch in chunks(count, ROWS_AT_ONCE):
        report(task, batch.start / count)
        yield np.arange(batch.start, batch.stop)


def spelled(names: Iterable[str], spell: Callable[[str], str] = str) -> Array:
    return np.array(list(map(spell, names)), object)


def joined(rows: Ragged, texts: Array, separator: str = ", ") -> list[str]:
    """For each row, the texts that it numbers."""
    parts = texts.take(rows.items).tolist()
    return [separator.join(parts[start:end]) for start, end in pairwise(rows.starts.tolist())]


def filled(template: str, *columns: list[Any]) -> str:
    """The template, once for each row of the columns."""
    return template * len(columns[0]) % tuple(chain.from_iterable(zip(*columns, strict=True)))


def write_members(file: IO[str], parts: Iterator[str], separator: str) -> None:
    """Writes the members of a list, which each start with the separator, without that of the first."""
    file.write(next(filter(None, parts), "").removeprefix(separator))
    file.writelines(parts)
