"""The `ersm-tui` command."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from threading import Timer
from typing import Annotated, Any, Literal

import typer

from ersm.frontend import ErsmError, Source, Version, limits, new_app, on_query, split_terms, tell, with_source
from ersm_tui.actions.general import QUERIES
from ersm_tui.registry import TAB_NAMES, USUAL_KEYS, new_browser
from ersm_tui.running import run_browser
from ersm_tui.screen.loading import Loading
from ersm_tui.settings import THEMES, load_settings
from ersm_tui.state.exploration import Exploration
from ersm_tui.state.ranking import RankSettings
from ersm_tui.state.start_flags import StartFlags
from ersm_tui.worker import Worker

_HOW_TO_START = """ersm-tui browses tagged or tabular data. Give it a source:

  ersm-tui data.csv                          any table or tag file, at once
  ersm build data.csv; ersm-tui lattice.idx  its mined lattice
  ersm-tui postgresql://host/db --table t    a live database

Inside, ? lists the keys. ersm-tui --help lists the options."""

app = new_app()


def _grid_flag(metavar: str | None, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="Grid")


def _findings_flag(name: str, metavar: str | None, text: str, **bounds: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Findings", **bounds)


@app.command()
@with_source
def browse(
    source: Source,
    space: Annotated[str, typer.Argument(metavar="[SPACE]", help="Where to start.", show_default=False)] = "",
    target: Annotated[str | None, typer.Option(metavar="T", help="Show its rate or mean in every list.")] = None,
    tab: Annotated[str | None, typer.Option(metavar="NAME", help="The tab to start on.")] = None,
    by: Annotated[list[str] | None, _grid_flag("CONCEPT", "An axis. Give one to three.")] = None,
    measure: Annotated[list[str] | None, _grid_flag("COLUMN", "What to measure, as for ersm grid.")] = None,
    show: Annotated[Literal["rows", "weight"] | None, _grid_flag(None, "Show this rather than the target.")] = None,
    share: Annotated[Literal["row", "column", "all"] | None, _grid_flag(None, "Show shares of this total.")] = None,
    difference: Annotated[str | None, _grid_flag("A,B", "Show two columns, and B less A.")] = None,
    sort: Annotated[str | None, _grid_flag("COLUMN", "Order the grid, or on another tab the resources.")] = None,
    descending: Annotated[bool, typer.Option("--descending", help="Largest first.", rich_help_panel="Grid")] = False,
    low: Annotated[bool, _findings_flag("--low", None, "Find where the target is lowest.")] = False,
    depth: Annotated[
        int, _findings_flag("--depth", "N", "The most terms.", min=1, max=limits.RANK_DEPTH)
    ] = RankSettings.depth,
    top: Annotated[int, _findings_flag("--top", "K", "How many findings.", min=1)] = RankSettings.top,
    min_size: Annotated[int, _findings_flag("--min-size", "N", "The fewest rows.", min=1)] = RankSettings.min_size,
    ignore: Annotated[list[str] | None, _findings_flag("--ignore", "A,B", "Take no terms from these.")] = None,
    plain: Annotated[bool, _findings_flag("--plain", None, "The highest scores, however alike.")] = False,
    theme: Annotated[str | None, typer.Option(metavar="|".join(THEMES), help="The colours.")] = None,
    ascii: Annotated[bool, typer.Option("--ascii", help="Draw with ASCII alone.")] = False,
    no_mouse: Annotated[bool, typer.Option("--no-mouse", help="Leave the mouse to the terminal.")] = False,
    version: Version = False,
) -> None:
    """Browse an index, a data file or a database table by keyboard."""
    if theme not in (None, *THEMES):
        raise ErsmError(f"--theme must be {' or '.join(THEMES)}, not {theme!r}")
    ranking = RankSettings(low, depth, top, min_size, tuple(split_terms(", ".join(ignore or ()))), plain)
    flags = StartFlags(tab and tab.lower(), by or (), measure or (), show, share, difference, sort, descending, ranking)
    if flags.tab not in (None, *TAB_NAMES):
        raise ErsmError(f"--tab must be one of {', '.join(TAB_NAMES)}, not {tab!r}")
    source = replace(source, on_caveat=lambda caveat: None)  # printing would spoil the screen
    settings = load_settings(USUAL_KEYS)
    settings.theme, settings.ascii = theme or settings.theme, ascii or settings.ascii

    def start() -> Exploration:
        return flags.applied(Exploration.start(source.open(), space).with_target(target))

    if not sys.stderr.isatty():
        start()  # a fault in the source is the more useful message
        raise ErsmError("the browser needs a terminal; for scripts, use ersm search")
    state = None if source.may_be_slow else _with_notice(start)
    if not sys.stdin.isatty():
        os.dup2(os.open(os.ctermid(), os.O_RDONLY), sys.stdin.fileno())
    settings.mouse = settings.mouse and not no_mouse
    if state is None:
        outcome = run_browser(Loading(start, source, settings, flags.first_tab))
    else:
        outcome = run_browser(new_browser(state, source, settings, Worker(), flags.first_tab))
    if not outcome.has_stopped:
        os._exit(outcome.status)  # the interpreter could crash on its way out under a running query
    if outcome.problem:
        raise ErsmError(outcome.problem)
    raise typer.Exit(outcome.status)


def _with_notice(start: Callable[[], Exploration]) -> Exploration:
    """Says that it is reading, if that turns out to be slow."""
    notice = Timer(1, tell, ["reading…"])
    notice.start()
    try:
        return start()
    finally:
        notice.cancel()


def main() -> None:
    if len(sys.argv) < 2:
        print(_HOW_TO_START, file=sys.stderr)
        sys.exit(2)
    on_query(QUERIES.append)
    app(prog_name="ersm-tui")
