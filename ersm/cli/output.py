"""Where results go, and how a build shows its progress."""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Self, cast

from ersm.frontend import (
    ErsmError,
    Lattice,
    Listener,
    Result,
    Source,
    Space,
    counted,
    replacing,
    reporting_to,
    tell,
    visible,
    write_result,
)

if TYPE_CHECKING:
    from rich.progress import Progress

_OTHER_FORMATS = {"xlsx", "xls", "ods", "parquet", "tsv", "jsonl", "gz", "zip", "svg", "png", "pdf", "html"}


class _Terminal(io.TextIOBase):
    def write(self, text: str) -> int:
        return sys.stdout.write("\n".join(map(visible, text.split("\n"))))


def standard_output() -> IO[str]:
    return cast(IO[str], _Terminal()) if sys.stdout.isatty() else sys.stdout


def check_one_form(flags: Mapping[str, object]) -> None:
    """Refuses two of these flags together. Each is given with its value."""
    if len(given := [flag for flag, value in flags.items() if value]) > 1:
        raise ErsmError(f"give {given[0]} or {given[1]}, not both")


def find_space(lattice: Lattice, text: str) -> Space:
    """Searches for a SPACE, and tells of each value in it that matches nothing."""
    for remark in lattice.parser.remarks(text):
        tell(remark)
    return lattice.search(text)


def print_result(
    result: Result,
    as_json: bool,
    as_csv: bool,
    noun: str = "row",
    limit: int | None = None,
    lines: Iterable[str] | None = None,
) -> None:
    """Prints a result as JSON, CSV or text, and tells when it is empty or was cut at `limit`.

    `lines` stands in for the result's own text.
    """
    check_one_form({"--json": as_json, "--csv": as_csv})
    if as_json or as_csv:
        write_result(standard_output(), result, as_json, limit)
    elif len(result) or lines is not None:
        for line in result.lines(limit) if lines is None else lines:
            print(visible(line))
    if limit is not None and len(result) > limit:
        tell(f"cut at {limit:,} of {counted(len(result), noun)}")
    elif not len(result) and not as_json:
        tell(f"no {noun}s")


def format_by_name(path: Path | None, formats: Sequence[str]) -> str | None:
    """The format that a file's ending asks for. Under another format's ending, no program could open it."""
    ending = path.suffix.lower().removeprefix(".") if path else ""
    ending = {"gv": "dot", "ctx": "cxt", "tex": "tikz"}.get(ending, ending)
    if ending in _OTHER_FORMATS and ending not in formats:
        raise ErsmError(f"cannot write .{ending} files; the formats are {', '.join(formats)}")
    return ending if ending in formats else None


@contextmanager
def writing(path: Path | None, source: Source, force: bool) -> Iterator[IO[str]]:
    if path is None or str(path) == "-":
        yield standard_output()
        return
    source.check_not_input(path)
    if path.exists() and not (force and path.is_file()):
        hint = "; --force allows it" if path.is_file() else ""
        raise ErsmError(f"{path} exists, so it will not be overwritten{hint}")
    with replacing(path, text=True) as file:
        yield file


class BuildProgress(Listener, ExitStack):
    """Prints notes. On a terminal, it also shows a bar for whatever is being done."""

    _bar: "Progress | None" = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TimeElapsedColumn

            columns = ("{task.description}", BarColumn(), "{task.fields[found]}", TimeElapsedColumn())
            self._bar = self.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
            self._bar.add_task("reading", total=1, found="")
            self.enter_context(reporting_to(self._show))
        return self

    def note(self, text: str) -> None:
        tell(text)

    def progress(self, spaces: int, fraction: float) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], found=counted(spaces, "space"))

    def _show(self, task: str, fraction: float | None) -> None:
        if self._bar:  # a full bar would stop the clock
            self._bar.update(self._bar.task_ids[0], description=task, completed=min(fraction or 0, 0.99))
