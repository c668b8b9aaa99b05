"""A source as the user named it, which can be opened again."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ersm import api
from ersm.backends.bitmaps import Bitmaps
from ersm.core.errors import ErsmError
from ersm.core.notes import caveats_among
from ersm.explore.user_state import UserState
from ersm.lattice import Lattice
from ersm.options import ReadOptions

if TYPE_CHECKING:
    from ersm.readers.first_rows import FirstRows

READING_FLAGS = [field for field in fields(ReadOptions) if field.metadata]


@dataclass(frozen=True)
class Source:
    """What the user asked to open: a path or URL, `--min-card`, and the reading flags by keyword."""

    path: str
    min_card: str | None
    options: dict[str, Any]
    on_caveat: Callable[[str], None] = lambda caveat: None  # hears what reading skipped or guessed

    def open(self) -> Lattice:
        lattice = api.open(self.path, self.min_card, **self.options)
        for caveat in lattice.caveats:
            self.on_caveat(caveat)
        return lattice

    def first_rows(self, limit: int = 100) -> "FirstRows | None":
        """The top of a delimited or Parquet file, at once however large it is. None for any other source."""
        from ersm.readers.first_rows import first_rows

        return first_rows(self.path, api.read_options(self.options), limit)

    def open_in_memory(self) -> Lattice:
        """Like `open`, but a database table's rows are fetched."""
        lattice = self.open()
        if not lattice.counts.is_live:
            return lattice
        lattice.close()
        return Lattice(Bitmaps(api.read_context(self.path, api.read_options(self.options), [])), 1)

    def config_text(self) -> str:
        """How its table would be read, as YAML for `--config`."""
        from ersm.readers.config import config_text
        from ersm.readers.reading import read_draft

        options, notes = api.read_options(self.options), list[str]()
        draft = read_draft(api.readable(self.path, options, notes), options, notes)
        for caveat in caveats_among(notes):
            self.on_caveat(caveat)
        return config_text(options, draft.plan)

    @property
    def address(self) -> str:
        """The path or URL as it reads from any folder, without a password."""
        return api.address(self.path)

    def user_state(self) -> UserState:
        return UserState(self.address, self.options.get("table"))

    @property
    def is_regular_file(self) -> bool:
        """If so, it can be read again."""
        return os.path.isfile(self.address)

    def files(self) -> list[str]:
        """Everything that is read, and so must not be written."""
        options = api.read_options(self.options)
        named = (getattr(options, field.name) for field in READING_FLAGS if field.metadata["metavar"] == "FILE")
        address = self.address.partition("?")[0]
        return [address.partition(":///")[2] or address, *(os.fspath(path) for path in named if path)]

    def check_not_input(self, path: Path) -> None:
        """Raises if writing to `path` would replace a file that is read."""
        if path.exists() and any(os.path.exists(name) and path.samefile(name) for name in self.files()):
            raise ErsmError(f"{path} is an input, so it will not be overwritten")

    def arguments(self) -> list[str]:
        """The flags that open it again, from any folder."""
        given = {"min_card": self.min_card} | self.options
        files = [field.name for field in READING_FLAGS if field.metadata["metavar"] == "FILE"]
        return [
            "--"
            + name.replace("_", "-")
            + ("" if value is True else f"={api.address(value) if name in files else value}")
            for name, value in given.items()
            if value is not None
        ]
