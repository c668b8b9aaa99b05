"""The names that `--list` gives: a file with a name a line, or in Python the names themselves."""

import os
from collections.abc import Iterable

from ersm.core.errors import ErsmError
from ersm.options import FilePath
from ersm.readers.input_file import read_file


def read_names(source: FilePath | Iterable[object], notes: list[str]) -> list[str]:
    """The distinct names, in order, without blank ones."""
    if isinstance(source, str | os.PathLike):
        lines = read_file(source, None, notes).text.split("\n")
    elif isinstance(source, Iterable) and not hasattr(source, "columns"):
        lines = [str(name) for name in source]
    else:
        raise ErsmError(f"list must be a path or some names, such as one column, not a {type(source).__name__}")
    return list(dict.fromkeys(filter(None, map(str.strip, lines))))
