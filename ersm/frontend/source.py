"""A source as the user named it, which can be opened again."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ersm import api
from ersm.backends.bitmaps import Bitmaps
from ersm.core.errors import ErsmError
from ersm.core.notes import caveats_among
from ersm.explore.user_state import UserState
from ersm.index import container, origin, store
from ersm.lattice import Lattice
from ersm.options import ReadOptions

if TYPE_CHECKING:
    from ersm.readers.first_rows import FirstRows

_SMALL_FILE, _SMALL_TEXT = 1 << 18, 1 << 22  # bytes; plain text is read far more quickly than a workbook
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
        return Lattice(
            Bitmaps(api.read_context(self.path, api.read_options(self.options), [])), 1, listed=lattice.listed
        )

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

    @property
    def may_be_slow(self) -> bool:
        """Whether it is a large file, a folder or a database, rather than an index, a small file or a pipe."""
        path = Path(self.address)
        if os.path.isfile(path):
            small = _SMALL_TEXT if path.suffix.lower() in (".csv", ".tsv", ".txt", ".dat") else _SMALL_FILE
            return path.stat().st_size > small and not container.is_index(path)
        return self.folder is not None or "://" in self.address or "*" in self.address

    @property
    def folder(self) -> str | None:
        """Its address, if it is a folder."""
        return self.address if os.path.isdir(self.address) else None

    def changed_files(self) -> list[str]:
        """For an index, the files that it was made from and that have changed since. Otherwise none."""
        path = Path(self.address)
        return origin.changed_files(store.load_origin(path)) if container.is_index(path) else []

    def update(self) -> list[str]:
        """Brings an index up to date on disk, and returns the caveats. `open` then gives the new lattice."""
        return api.update(self.address).caveats

    def changed_columns(self) -> list[str]:
        """Those that `--read-as` or `with_column` has given a rule."""
        return list(api.read_options(self.options).read_as or ())

    def with_column(self, lattice: Lattice, name: str, rule: Mapping[str, Any] | None) -> tuple["Source", Lattice]:
        """This source with one column read by another rule, or with None by its first one; and its new lattice.

        `lattice` is the one that is open now. `rule` has the keys of a column in a config.
        """
        rules = {key: value for key, value in (api.read_options(self.options).read_as or {}).items() if key != name}
        if rule is not None:
            rules[name] = rule
        source = replace(self, options=self.options | {"read_as": json.dumps(rules, ensure_ascii=False)})
        if lattice.counts.is_live or self.can_be_read_again:
            return source, source.open()
        if rule is None:
            raise ErsmError("a pipe cannot be read again")
        from ersm.columns.rereading import with_column_rules

        notes, changes = list(lattice.notes), api.read_options({"read_as": {name: rule}}).read_as or {}
        context = with_column_rules(lattice.counts.context_of(()), changes, notes)
        return source, Lattice(Bitmaps(context), lattice.min_card, notes=notes, listed=lattice.listed)

    def choices_text(self) -> str:
        """Its reading flags and the columns that were changed, as YAML for `--config`."""
        from ersm.readers.config import config_text

        return config_text(api.read_options(self.options), None)

    def user_state(self) -> UserState:
        return UserState(self.address, self.options.get("table"))

    @property
    def can_be_read_again(self) -> bool:
        """False for a pipe."""
        return self.path != "-" and (
            os.path.isfile(self.address) or os.path.isdir(self.address) or not os.path.exists(self.address)
        )

    @property
    def is_several_files(self) -> bool:
        """Whether it is a folder or a glob."""
        from ersm.readers.table_files import is_glob

        return os.path.isdir(self.address) or is_glob(self.address)

    def files(self) -> list[str]:
        """Everything that is read, and so must not be written."""
        return api.input_files(self.address, api.read_options(self.options))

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
