"""A column as an engine stores it."""

import re
from dataclasses import dataclass
from typing import Literal

from ersm.core.text import number_text
from ersm.readers.tables.text_table import cell_text

# "any" is SQLite's: each cell has a type of its own.
Storage = Literal["integer", "decimal", "float", "boolean", "date", "timestamp", "text", "list", "any"]
Raw = str | int | float | bytes | None  # a cell as it is fetched

_IDLE_ZEROS = re.compile(r"(\.[0-9]*?[1-9])0+$|\.0+$")


@dataclass(frozen=True)
class Field:
    storage: Storage
    key: str  # SQL that groups, compares and sorts cells exactly, whatever their collation
    indexed: str | None = None  # the bare column, where only that can use an index

    @property
    def is_textual(self) -> bool:
        return self.storage in ("text", "list", "any")

    def value(self, raw: Raw) -> Raw:
        """One spelling for cells that the engine takes to be equal, such as 1.0 and 1.00."""
        if not isinstance(raw, str) or not raw:
            return raw
        match self.storage:
            case "float":
                return number_text(float(raw))
            case "decimal" | "timestamp":
                return _IDLE_ZEROS.sub(r"\1", raw).removesuffix(" 00:00:00")
        return raw

    def text(self, value: Raw) -> str:
        """The cell as a file would hold it."""
        if self.storage == "boolean" and value:
            return cell_text(value == "1")
        return "" if self.storage == "float" and value == "nan" else cell_text(value)
