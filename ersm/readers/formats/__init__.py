"""The registry of input formats. Each is a module of this package that defines `FORMAT`.

Detection imports every one of them, so they import Arrow and other slow libraries inside `read`.
"""

from __future__ import annotations

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ersm.core.errors import ErsmError

if TYPE_CHECKING:
    from ersm.options import ReadOptions
    from ersm.readers.context_draft import ContextDraft
    from ersm.readers.input_file import InputFile
    from ersm.readers.tables.text_table import TextTable

# In the order of detection: binary formats come first, since the others decode the file.
FORMAT_NAMES = (
    *("folder", "parquet", "arrow", "xlsx"),
    *("cex", "arff", "spmf", "gaf", "cxt", "jsonl", "native", "baskets", "csv", "tsv"),
)


@dataclass(frozen=True)
class Format:
    """One kind of input. `read` gives a table, or resources that have their concepts already."""

    read: Callable[[InputFile, ReadOptions], ContextDraft | TextTable]
    recognizes: Callable[[InputFile], bool] = lambda file: False  # by the content
    suffixes: tuple[str, ...] = ()  # decide where no format recognizes the content
    aliases: tuple[str, ...] = ()  # other names for --format


def format_named(name: str) -> Format:
    found: Format = importlib.import_module(f"{__name__}.{name}").FORMAT
    return found


def resolve_format_name(text: str, where: str) -> str:
    """The registry's name for what the user wrote after --format."""
    for name in FORMAT_NAMES:
        if text.lower() in (name, *format_named(name).aliases):
            return name
    raise ErsmError(f"{where} must be one of {' '.join(FORMAT_NAMES)}, not {text!r}")


def detect_format(file: InputFile) -> str:
    """The name of a file's format: by its content, then by its suffix, and failing both `csv`."""
    from ersm.readers.unsupported import refuse_binary, refuse_text

    refuse_binary(file)
    for name in FORMAT_NAMES:
        if format_named(name).recognizes(file):
            return name
    refuse_text(file)
    return next((name for name in FORMAT_NAMES if file.suffix in format_named(name).suffixes), "csv")
