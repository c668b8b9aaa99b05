"""Arguments and flags that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

_SPACE_HELP = "Concepts separated by commas, such as 'fiction, MA'. '' is the root."
SpaceText = Annotated[str, typer.Argument(help=_SPACE_HELP, metavar="SPACE")]
OptionalSpace = Annotated[str, typer.Argument(help=_SPACE_HELP, metavar="[SPACE]", show_default=False)]
SpaceTexts = Annotated[list[str], typer.Argument(help=_SPACE_HELP, metavar="SPACE...")]
_TARGET_HELP = "A SPACE such as Churn=Yes, for its rate; or a column of numbers, for its mean."
TargetText = Annotated[str | None, typer.Option("--target", metavar="T", help=_TARGET_HELP)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
Delta = Annotated[float, typer.Option(help="Spaces must be nearer than this distance, from 0 to 1.")]
Weighted = Annotated[bool, typer.Option("--weighted", help="Measure distance by weight rather than by card.")]
Filter = Annotated[str | None, typer.Option("--filter", metavar="COND", help="Keep those that satisfy this.")]
Limit = Annotated[int | None, typer.Option(min=0, metavar="N", help="List at most this many.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this new file.")]
Force = Annotated[bool, typer.Option("--force", help="Let -o replace a file, though never an input.")]
