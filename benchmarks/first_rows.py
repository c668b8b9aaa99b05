"""How soon a large CSV is on screen, beside VisiData: its first rows, and then with every row counted."""

import gzip
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.browser import BROWSER, SIZE, VISIDATA, medians
from benchmarks.measure import FLIGHTS, table, times
from tests.terminal import Terminal

FIRST_ROWS = (" 517", " 533")  # when the first two flights left
RUNS = {1: 3, 10: 1}  # by how many times the file holds the flights: how often it is read to its end


def first_rows(command: list[object]) -> float:
    with Terminal(command, SIZE) as terminal:
        return terminal.wait_for(*FIRST_ROWS)


def counted(command: list[object], *texts: str) -> float:
    with Terminal(command, SIZE) as terminal:
        return terminal.wait_for(*texts, patience=100)


def screen_rows(path: Path) -> Iterator[list[object]]:
    header, body = gzip.decompress(FLIGHTS.read_bytes()).split(b"\n", 1)
    ours, theirs = [*BROWSER, path], [*VISIDATA, path]
    for copies, runs in RUNS.items():
        path.write_bytes(header + b"\n" + body * copies)
        rows = 336_776 * copies
        # The best of each, since VisiData's first paint varies threefold as it races its own reading.
        first = list(map(min, zip(*([first_rows(ours), first_rows(theirs)] for _ in range(7)), strict=True)))
        ends = [(ours, f"{rows:,} of {rows:,}", "Narrower"), (theirs, f"{rows} rows")]
        whole = medians([[counted(*end) for end in ends] for _ in range(runs)])
        yield [rows, *first, times(first[1] / first[0]), *whole, times(whole[1] / whole[0])]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        heading = "Flights | First rows: ersm, s | VisiData, s | Sooner by | Counted: ersm, s | VisiData, s | Sooner by"
        table(heading, screen_rows(Path(folder) / "flights.csv"))
