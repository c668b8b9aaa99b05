"""The `ersm` program. A command is a function in a module of this package, and a line in `COMMANDS`."""

import io
import sys
from collections.abc import Callable

from ersm.cli import building, exporting, findings, grid, operations, rules, searching, similar
from ersm.cli.status import status_line
from ersm.frontend import Version, new_app, on_query, tell

COMMANDS: list[Callable[..., None]] = [
    building.build,
    building.update,
    building.info,
    searching.search,
    findings.rank,
    findings.compare,
    rules.rules,
    operations.expand,
    operations.shrink,
    operations.maxsim,
    operations.join,
    operations.meet,
    operations.interval,
    grid.grid,
    similar.similar,
    exporting.resources,
    exporting.export,
    building.config,
    building.verify,
]

app = new_app()
for command in COMMANDS:
    app.command()(command)


@app.callback(no_args_is_help=True)
def _options(version: Version = False) -> None:
    """Explore tagged or tabular data as a lattice. To browse by keyboard: ersm-tui SOURCE"""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    if len(sys.argv) > 1 and "://" in sys.argv[1]:  # the usual error would repeat it, with any password
        tell("ersm: a command comes first, as in ersm search SOURCE; ersm-tui SOURCE browses")
        sys.exit(2)
    on_query(tell)
    with status_line():
        app(prog_name="ersm")
