"""`build` and `update`, and the commands that describe a source or an index."""

import json
import re
import time
from pathlib import Path
from typing import Annotated

import typer

from ersm.cli import text
from ersm.cli.flags import Force, Json, Output
from ersm.cli.output import BuildProgress, writing
from ersm.frontend import (
    ErsmError,
    Lattice,
    Record,
    Source,
    build_lattice,
    clean_exit,
    counted,
    report,
    store,
    tell,
    update_index,
    with_source,
)

_MOST_NAMES = 100
_SIZE = re.compile(r"(?i)\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*([kmgt]?)i?b?\s*")
MaxMemory = Annotated[str | None, typer.Option(metavar="SIZE", help="The miner's limit, such as 8G.")]


def _bytes(size: str | None) -> int | None:
    if size is None:
        return None
    match = _SIZE.fullmatch(size)
    count = int(float(match[1]) * 1024 ** " kmgt".index(match[2].lower() or "m")) if match else 0
    if count < 1 << 20:
        raise ErsmError(f"--max-memory must be a size from 1M, such as 500M or 8G, not {size!r}")
    return count


def _summary(lattice: Lattice) -> Record:
    spaces, edges = lattice.size or (None, None)
    return {
        "resources": lattice.root.card,
        "concepts": len(lattice.schema),
        "min_card": lattice.min_card,
        "spaces": spaces,
        "edges": edges,
        "weight": lattice.root.weight,
        "columns": list(lattice.counts.columns),
        "measures": list(lattice.counts.measures),
    }


@with_source
def build(
    source: Source,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The index.")] = Path("lattice.idx"),
    max_memory: MaxMemory = None,
    as_json: Json = False,
) -> None:
    """Mine the lattice and save it as an index."""
    started = time.perf_counter()
    source.check_not_input(output)
    store.check_replaceable(output)
    memory = _bytes(max_memory)
    with BuildProgress() as progress:
        lattice = build_lattice(
            source.path, source.min_card or "auto", max_memory=memory, listener=progress, **source.options
        )
        report("saving")
        lattice.save(output)
    _tell_written(lattice, output, started, as_json)


def update(
    index: Annotated[Path, typer.Argument(metavar="INDEX")],
    source: Annotated[str | None, typer.Option("--from", metavar="SOURCE", help="Where the data is now.")] = None,
    min_card: Annotated[
        str | None, typer.Option(metavar="N|P%|auto", help="In place of the one it was built with.")
    ] = None,
    max_memory: MaxMemory = None,
    as_json: Json = False,
) -> None:
    """Read an index's source again and mine it. Concepts keep their names, so bookmarks survive."""
    started = time.perf_counter()
    with clean_exit():
        memory = _bytes(max_memory)
        if source is None and (origin := store.load_origin(index.expanduser())) and origin.source:
            tell(f"reading {origin.source}")
        with BuildProgress() as progress:
            lattice = update_index(index, source, min_card, max_memory=memory, listener=progress)
        _tell_written(lattice, index, started, as_json)


def _tell_written(lattice: Lattice, output: Path, started: float, as_json: bool) -> None:
    summary = _summary(lattice)
    sizes = ", ".join(counted(summary[f"{noun}s"], noun) for noun in ("resource", "concept", "space", "edge"))
    tell(f"wrote {output} in {time.perf_counter() - started:.1f} s: {sizes} at min_card {lattice.min_card:,}")
    if as_json:
        print(json.dumps(summary))


def _some(names: list[str]) -> str:
    more = f", and {len(names) - _MOST_NAMES:,} more; --json lists all" if len(names) > _MOST_NAMES else ""
    return ", ".join(names[:_MOST_NAMES]) + more


@with_source
def info(source: Source, as_json: Json = False) -> None:
    """Show how large the data and its lattice are."""
    with source.open() as lattice:
        summary = _summary(lattice)
    if as_json:
        print(json.dumps(summary))
        return
    for note in lattice.notes:
        if note not in lattice.caveats:  # opening has told those
            tell(note)
    for path in source.changed_files():
        tell(f"{path} has changed since this index was made; ersm update reads it again")
    for name, value in summary.items():
        shown = _some(value) if isinstance(value, list) else "on demand" if value is None else f"{value:,.12g}"
        text.show([f"{name:10} {shown}"] if shown else [])


@with_source
def config(source: Source, output: Output = None, force: Force = False) -> None:
    """Write how a table would be read, as YAML to edit and pass to --config."""
    with writing(output, source, force) as file:
        file.write(source.config_text())


def verify(index: Annotated[Path, typer.Argument(metavar="INDEX")]) -> None:
    """Check every block of an index against its checksum."""
    with clean_exit():
        store.verify(index)
        text.show([f"{index} is whole"])
