"""SOURCE and the reading flags, which every command shares, and how a command ends."""

import functools
import inspect
import logging
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, get_args

import typer
from typer.core import TyperCommand

from ersm import __version__
from ersm.core.errors import ErsmError, describe
from ersm.core.text import visible
from ersm.frontend.source import READING_FLAGS, Source
from ersm.readers.formats import FORMAT_NAMES
from ersm.sql.address import is_database, parse_address, public_address

_SOURCE_HELP = "An index, a data file, - for standard input, or a database URL."
_MIN_CARD_HELP = "The fewest resources in a space: a count, a percentage, or auto."


def _parameter(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _reading_flags() -> Iterator[inspect.Parameter]:
    yield _parameter("min_card", Annotated[str | None, typer.Option(help=_MIN_CARD_HELP, metavar="N|P%|auto")])
    for field in READING_FLAGS:
        flag, metavar = "--" + field.name.replace("_", "-"), field.metadata["metavar"]
        text = field.metadata["help"].format(formats=", ".join(FORMAT_NAMES))
        option = typer.Option(flag, help=text, metavar=metavar or None, rich_help_panel="Reading")
        kind = bool if not metavar else list[str] if metavar == "A,B" else str
        yield _parameter(field.name, Annotated[kind | None, option])


def with_source(command: Callable[..., None]) -> Callable[..., None]:
    """Turns a command's first parameter, a `Source`, into the SOURCE argument and the reading flags."""
    first, *parameters = inspect.signature(command).parameters.values()
    flags = [flag for flag in _reading_flags() if flag.name not in {parameter.name for parameter in parameters}]

    @functools.wraps(command)
    def run(source: str, **values: Any) -> None:
        options = {flag.name: value for flag in flags if (value := values.pop(flag.name)) not in (None, False)}
        options = {name: ",".join(value) if isinstance(value, list) else value for name, value in options.items()}
        with clean_exit():
            command(Source(source, options.pop("min_card", None), options, on_caveat=tell), **values)

    argument = first.replace(annotation=Annotated[str, typer.Argument(help=_SOURCE_HELP, metavar="SOURCE")])
    run.__signature__ = inspect.Signature([argument, *parameters, *flags])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (argument, *parameters, *flags)}
    return run


def tell(text: str) -> None:
    print(visible(text), file=sys.stderr)


def on_query(show: Callable[[str], None]) -> None:
    """Where --show-sql goes."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            show(record.getMessage())

    logging.getLogger("ersm.sql").setLevel(logging.INFO)
    logging.getLogger("ersm.sql").addHandler(Handler())


@contextmanager
def clean_exit() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ErsmError, OSError, MemoryError) as error:
        tell(f"ersm: {describe(error)}")
        raise typer.Exit(2) from error
    except KeyboardInterrupt:
        tell("ersm: interrupted")
        raise typer.Exit(130) from None


def _show_version(asked: bool) -> None:
    if asked:
        print(f"ersm {__version__}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")]


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuses a second value for a flag that takes one. The parser would keep the last and drop the first."""
        values, extra, given = self.make_parser(ctx).parse_args(list(args))
        if not ctx.resilient_parsing:
            with clean_exit():
                _check_no_password([*extra, *(value for name, value in values.items() if name != "source")])
        for flag, count in Counter(given).items():
            if count > 1 and not (flag.multiple or getattr(flag, "is_flag", True) or ctx.resilient_parsing):
                with clean_exit():
                    raise ErsmError(f"{flag.opts[0]} is given {count} times, but takes one value")
        annotations = self.callback.__annotations__
        for flag in self.get_params(ctx):
            is_text = get_args(annotations.get(flag.name or ""))[:1] in ((str,), (str | None,))
            flag.process_value = functools.partial(_process_value, flag, is_text)  # type: ignore[method-assign]
        return super().parse_args(ctx, args)


def _check_no_password(values: Iterable[Any]) -> None:
    """Refuses a database URL with a password anywhere but as the SOURCE, since an error would repeat it."""
    for value in values:
        if isinstance(value, list | tuple):
            _check_no_password(value)
        elif isinstance(value, str) and "://" in value and is_database(value) and parse_address(value).secrets:
            raise ErsmError(f"{public_address(value)} is a database, which can only be given as a SOURCE")


def _process_value(flag: Any, is_text: bool, ctx: Any, value: Any) -> Any:
    """Passes a text, or a plain default, as it is. To convert any value, Typer loads pydantic, which is slow."""
    is_default = not flag.required and value is flag.default and isinstance(value, int | float | None)
    return value if is_default or (is_text and isinstance(value, str)) else type(flag).process_value(flag, ctx, value)


class _App(typer.Typer):
    def command(self, *args: Any, **keywords: Any) -> Any:
        return super().command(*args, cls=_Command, **keywords)


def new_app() -> typer.Typer:
    # A traceback with local variables could show a password.
    return _App(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
