"""The browser in a real terminal, beside VisiData, Datasette and an empty Textual app."""

import gzip
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from statistics import median
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import pandas

import ersm
from benchmarks.measure import CHESS, FLIGHTS, table, timed, times
from tests.terminal import Terminal

RUNS = 3
SIZE = (160, 48)
BROWSER = [sys.executable, "-m", "ersm_tui"]
VISIDATA = [sys.executable, "-m", "visidata", "--nothing", "--disp-menu=False"]
STEPS = [("carrier", "UA", 58_665), ("origin", "JFK", 4_534), ("dest", "SFO", 2_475)]
FACETS = ["carrier", "origin", "dest", "month", "hour"]
_QUIET = 0.4  # seconds without output, after which a program is taken to be idle
_EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("painted")
Empty().run()
"""


def browse(source: Path) -> list[float]:
    """Seconds for each step. A step's keys come at once, so nothing is prepared."""
    with Terminal([*BROWSER, source], SIZE) as terminal:
        terminal.wait_for("336,776 of 336,776", "Narrower", "▹ tailnum")
        seconds = []
        for column, value, card in STEPS:
            terminal.settle(_QUIET)
            terminal.send(f"/{column}={value}\r")
            seconds.append(terminal.wait_for(f"{card:,} of 336,776", "Wider", "▹ tailnum"))
    return seconds


def visidata(source: Path) -> list[float]:
    """A step counts one column's values, and opens the rows of one."""
    with Terminal([*VISIDATA, source], SIZE) as terminal:
        terminal.wait_for(f"{336_776} rows")
        seconds = []
        for column, value, card in STEPS:
            terminal.settle(_QUIET)
            terminal.send(f"c^{column}$\n")
            terminal.settle(_QUIET)
            terminal.send("F")
            counting = terminal.wait_for(f" {card}", "bins")
            terminal.settle(_QUIET)
            terminal.send(f"/^{value}$\n")
            terminal.settle(_QUIET)
            terminal.send("\n")
            seconds.append(counting + terminal.wait_for(f"{card} rows"))
    return seconds


def datasette(database: Path) -> list[float]:
    """Seconds for the page of each step, which a web browser would still have to draw."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "datasette", str(database), "-p", str(port)]
    for setting in {"facet_time_limit_ms": "60000", "sql_time_limit_ms": "60000", "suggest_facets": "off"}.items():
        command += ["--setting", *setting]
    address = f"http://127.0.0.1:{port}/flights/flights?" + "&".join(f"_facet={name}" for name in FACETS)
    opener, seconds = build_opener(ProxyHandler({})), []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(URLError), opener.open(address):
                    break
                time.sleep(0.2)
            for column, value, card in STEPS:
                address += f"&{column}={value}"
                page, taken = timed(lambda address=address: opener.open(address).read())
                assert f"{card:,} rows" in page.decode()
                seconds.append(taken)
        finally:
            server.terminate()
    return seconds


def medians(runs: list[list[float]]) -> list[float]:
    return list(map(median, zip(*runs, strict=True)))


def flights_rows(folder: Path) -> Iterator[list[object]]:
    csv, index, database = folder / "flights.csv", folder / "flights.idx", folder / "flights.db"
    csv.write_bytes(gzip.decompress(FLIGHTS.read_bytes()))
    ersm.build(csv).save(index)
    with closing(sqlite3.connect(database)) as connection:
        pandas.read_csv(csv).to_sql("flights", connection, index=False)
        connection.executescript("".join(f"CREATE INDEX by_{name} ON flights ({name});" for name in FACETS) + "ANALYZE")
    runs = [(browse(csv), browse(index), visidata(csv), datasette(database)) for _ in range(RUNS)]
    on_demand, mined, sheets, pages = (medians(list(program)) for program in zip(*runs, strict=True))
    for (column, value, _), *ours, sheet, page in zip(STEPS, on_demand, mined, sheets, pages, strict=True):
        yield [f"+ {column}={value}", *ours, sheet, times(sheet / max(ours)), page, times(page / max(ours))]


def terminal_rows(folder: Path) -> Iterator[list[object]]:
    ersm.build(CHESS, 1279).save(folder / "chess.idx")
    runs = []
    for _ in range(5):
        with Terminal([sys.executable, "-c", _EMPTY_APP]) as terminal:
            empty = terminal.wait_for("painted")
        with Terminal([*BROWSER, folder / "chess.idx"]) as terminal:
            started, painted = terminal.sent_at, terminal.wait_for("3,196 of 3,196", "Narrower")
            terminal.send("?")
            runs.append([painted, terminal.wait_for("Help") + terminal.sent_at - started, empty])
            terminal.send("\x1b")
            terminal.settle(_QUIET)
            before = len(terminal.received)
            terminal.settle(1)
            idle = len(terminal.received) - before
            terminal.send("j")
            terminal.settle(_QUIET)
            moved = len(terminal.received) - before - idle
    painted, answered, empty = medians(runs)
    yield [empty, painted, times(painted / empty), answered, times(answered / empty), idle, moved]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        heading = "Flights | ersm on the CSV, s | On the index, s | VisiData, s | Faster by | Datasette, s | Faster by"
        table(heading, flights_rows(Path(folder)))
        heading = (
            "Empty Textual app, s | First frame, s | Cost | First key answered, s | Cost | Bytes idle | Bytes a move"
        )
        table(heading, terminal_rows(Path(folder)))
