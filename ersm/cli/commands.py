"""The commands."""

import io
import json
import re
import sys
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from ersm import api
from ersm.backends.bitmaps import Bitmaps
from ersm.cli import text
from ersm.cli.output import BuildProgress, check_not_input, format_by_name, writing
from ersm.cli.source import Source, Version, clean_exit, new_app, on_query, tell, with_source
from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.core.text import counted
from ersm.explore.lattice import DELTA, Lattice
from ersm.explore.space import Space
from ersm.explore.wording import Wording
from ersm.exports import formats, records
from ersm.exports.tables import write_json, write_resources
from ersm.index import store

_SPACE_HELP = "Concepts separated by commas, such as 'fiction, MA'. '' is the root."
SpaceText = Annotated[str, typer.Argument(help=_SPACE_HELP, metavar="SPACE")]
OptionalSpace = Annotated[str, typer.Argument(help=_SPACE_HELP, metavar="[SPACE]", show_default=False)]
SpaceTexts = Annotated[list[str], typer.Argument(help=_SPACE_HELP, metavar="SPACE...")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Delta = Annotated[float, typer.Option(help="Spaces must be nearer than this distance, from 0 to 1.")]
Weighted = Annotated[bool, typer.Option("--weighted", help="Measure distance by weight rather than by card.")]
Filter = Annotated[str | None, typer.Option("--filter", metavar="COND", help="Keep those that satisfy this.")]
Limit = Annotated[int | None, typer.Option(min=0, metavar="N", help="List at most this many.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this new file.")]
Force = Annotated[bool, typer.Option("--force", help="Let -o replace a file, though never an input.")]

_FORMAT_HELP = "What to write. The default is by the ending of -o, or else json."
_TEXT_LIMIT = 20
_SIZE = re.compile(r"(?i)\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*([kmgt]?)i?b?\s*")

app = new_app()


@app.callback(no_args_is_help=True)
def _options(version: Version = False) -> None:
    """Explore tagged or tabular data as a lattice. To browse by keyboard: ersm-tui SOURCE"""


def _bytes(size: str) -> int:
    match = _SIZE.fullmatch(size)
    count = int(float(match[1]) * 1024 ** " kmgt".index(match[2].lower() or "m")) if match else 0
    if count < 1 << 20:
        raise ErsmError(f"--max-memory must be a size from 1M, such as 500M or 8G, not {size!r}")
    return count


def _summary(lattice: Lattice) -> records.Record:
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


@app.command()
@with_source
def build(
    source: Source,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The index.")] = Path("lattice.idx"),
    max_memory: Annotated[str | None, typer.Option(metavar="SIZE", help="The miner's limit, such as 8G.")] = None,
    as_json: Json = False,
) -> None:
    """Mine the lattice and save it as an index."""
    started = time.perf_counter()
    check_not_input(output, source.files())
    store.check_replaceable(output)
    memory = None if max_memory is None else _bytes(max_memory)
    with BuildProgress() as progress:
        lattice = api.build(
            source.path, source.min_card or "auto", max_memory=memory, listener=progress, **source.options
        )
    lattice.save(output)
    summary = _summary(lattice)
    sizes = ", ".join(counted(summary[f"{noun}s"], noun) for noun in ("resource", "concept", "space", "edge"))
    tell(f"wrote {output} in {time.perf_counter() - started:.1f} s: {sizes} at min_card {lattice.min_card:,}")
    if as_json:
        print(json.dumps(summary))


@app.command()
@with_source
def info(source: Source, as_json: Json = False) -> None:
    """Show how large the data and its lattice are."""
    with source.open() as lattice:
        summary = _summary(lattice)
    if as_json:
        print(json.dumps(summary))
        return
    for note in lattice.notes:
        tell(note)
    for name, value in summary.items():
        shown = ", ".join(value) if isinstance(value, list) else "on demand" if value is None else f"{value:,.12g}"
        text.show([f"{name:10} {shown}"] if shown else [])


@app.command()
@with_source
def search(
    source: Source,
    space: OptionalSpace = "",
    top: Annotated[int, typer.Option(min=0, metavar="K", help="How many resources to name.")] = 10,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """Describe the resources that have all the concepts."""
    with source.open() as lattice:
        found = lattice.search(space)
        if as_json:
            print(json.dumps(_search_record(found, top, limit)))
        else:
            asked, shown = lattice.parser.parse(space).concepts, _TEXT_LIMIT if limit is None else limit
            text.show(text.search_lines(found, asked, Wording(lattice), top, shown))
    if not found.card:
        raise typer.Exit(1)


def _search_record(space: Space, top: int, limit: int | None) -> records.Record:
    views = space.shortest_views(limits.IRREDUCIBLE_VIEWS if limit is None else limit)
    neighbours = {"predecessors": space.predecessors, "successors": space.successors}
    cut = [name for name, spaces in neighbours.items() if limit is not None and len(spaces) > limit]
    return records.space_record(space) | {
        "mean_weight": space.mean_weight,
        "irreducible_views": views,
        "top": [{"id": resource.id, "weight": resource.weight} for resource in space.top(top)],
        **{name: [records.space_record(s, False) for s in islice(own, limit)] for name, own in neighbours.items()},
        "below_min_card": space.below_min_card,
        "truncated": ["irreducible_views"] * views.truncated + cut,
    }


def _list(
    source: Source, lattice: Lattice, spaces: Sequence[Space], condition: str | None, limit: int | None, as_json: bool
) -> None:
    if condition is not None:
        hits = source.user_state().hits() if "hits" in condition.lower() else None
        spaces = lattice.filter(spaces, condition, hits)
    if as_json:
        write_json(sys.stdout, map(records.space_record, islice(spaces, limit)))
    else:
        text.show(text.space_lines(islice(spaces, limit), Wording(lattice)))
    if limit is not None and len(spaces) > limit:
        tell(f"cut at {limit:,} of {counted(len(spaces), 'space')}")
    elif not len(spaces) and not as_json:
        tell("no spaces")


def _add_near_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    @with_source
    def near(
        source: Source,
        space: SpaceText,
        delta: Delta = DELTA,
        weighted: Weighted = False,
        condition: Filter = None,
        limit: Limit = None,
        as_json: Json = False,
    ) -> None:
        with source.open() as lattice:
            spaces = getattr(lattice, name)(lattice.search(space), delta, weighted)
            _list(source, lattice, spaces, condition, limit, as_json)


def _add_combining_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    @with_source
    def combine(
        source: Source, spaces: SpaceTexts, condition: Filter = None, limit: Limit = None, as_json: Json = False
    ) -> None:
        if len(spaces) < 2:
            raise ErsmError(f"{name} needs two or more spaces")
        with source.open() as lattice:
            found = getattr(lattice, name)(*map(lattice.search, spaces))
            _list(source, lattice, [found] if found and found.card else [], condition, limit, as_json)


_add_near_command("expand", "List the largest supersets nearer than δ.")
_add_near_command("shrink", "List the smallest subsets nearer than δ.")
_add_near_command("maxsim", "List the largest overlapping spaces nearer than δ.")
_add_combining_command("join", "Find the smallest space that contains them all.")
_add_combining_command("meet", "Find the resources that they share.")


@app.command()
@with_source
def interval(
    source: Source,
    one: SpaceText,
    other: SpaceText,
    condition: Filter = None,
    limit: Limit = None,
    as_json: Json = False,
) -> None:
    """List every space between two."""
    with source.open() as lattice:
        spaces = lattice.interval(lattice.search(one), lattice.search(other))
        _list(source, lattice, spaces, condition, limit, as_json)


@app.command()
@with_source
def grid(
    source: Source,
    by: Annotated[list[str], typer.Option(metavar="CONCEPT", help="An axis. Give one to three.")],
    space: OptionalSpace = "",
    measure: Annotated[str | None, typer.Option(metavar="COLUMN", help="Sum and average this in each cell.")] = None,
    as_json: Json = False,
) -> None:
    """Split a space by the children of one to three concepts."""
    with source.open() as lattice:
        found = lattice.grid(lattice.search(space), by, measure or next(iter(lattice.counts.measures), None))
    if as_json:
        print(json.dumps(records.grid_record(found)))
    else:
        text.show(text.grid_lines(found, lattice.counts.is_weighted))


@app.command()
@with_source
def resources(
    source: Source,
    space: OptionalSpace = "",
    top: Annotated[int | None, typer.Option(min=0, metavar="K", help="Only the first K.")] = None,
    sort: Annotated[str | None, typer.Option(metavar="COLUMN", help="Order by this rather than by weight.")] = None,
    descending: Annotated[bool, typer.Option("--descending", help="With --sort, largest first.")] = False,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write the resources of a space as CSV, heaviest first."""
    as_json = as_json or format_by_name(output, ("csv", "json")) == "json"
    with writing(output, source, force) as file, source.open() as lattice:
        if not write_resources(file, lattice.search(space).pages(0, top, sort, descending), as_json):
            tell("no resources")


@app.command()
@with_source
def export(
    source: Source,
    around: Annotated[str | None, typer.Argument(metavar="[SPACE]", help="Only around this space.")] = None,
    format: Annotated[str | None, typer.Option(metavar="|".join(formats.FORMATS), help=_FORMAT_HELP)] = None,
    steps: Annotated[int, typer.Option(min=0, metavar="N", help="How many edges from SPACE to go.")] = 1,
    output: Output = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write the lattice or a neighbourhood as a graph, its exact rules, or the context."""
    format = "json" if as_json else (format or format_by_name(output, formats.FORMATS) or "json").lower()
    with writing(output, source, force) as file, source.open() as opened:
        lattice = opened
        if format == "cxt" and not isinstance(opened.counts, Bitmaps):
            lattice = Lattice(Bitmaps(api.read_context(source.path, api.read_options(source.options), [])), 1)
        formats.export(lattice, file, format, None if around is None else lattice.search(around), steps)


@app.command()
@with_source
def config(source: Source, output: Output = None, force: Force = False) -> None:
    """Write how a table would be read, as YAML to edit and pass to --config."""
    from ersm.readers.config import config_text
    from ersm.readers.source import read_draft

    options = api.read_options(source.options)
    with writing(output, source, force) as file:
        file.write(config_text(options, read_draft(api.readable(source.path, options, []), options, []).plan))


@app.command()
def verify(index: Annotated[Path, typer.Argument(metavar="INDEX")]) -> None:
    """Check every block of an index against its checksum."""
    with clean_exit():
        store.verify(index)
        text.show([f"{index} is whole"])


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    on_query(tell)
    app(prog_name="ersm")
