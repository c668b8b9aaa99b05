"""A column as an engine stores it."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from ersm.core.text import number_text
from ersm.readers.tables.text_table import cell_text

# "any" is SQLite's: each cell has a type of its own.
Storage = Literal["integer", "decimal", "float", "boolean", "date", "timestamp", "text", "list", "any"]
Raw = str | int | float | bytes | None  # a cell as it is fetched

_TRAILING_ZEROS = re.compile(r"(\.[0-9]*?[1-9])0+$|\.0+$")


@dataclass(frozen=True)
class Field:
    """How to read one column in SQL, and how to spell the cells that are fetched."""

    storage: Storage
    key: str  # SQL that groups, compares and sorts cells exactly, whatever their collation
    indexed: str | None = None  # the bare column, where only that can use an index
    is_structured: bool = False  # a point, a range or a record, whose text is no number even where it looks like one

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
            case "decimal":  # DuckDB writes .00, and Spark 0E-8
                return _TRAILING_ZEROS.sub(r"\1", format(Decimal(raw), "f"))
            case "timestamp":
                return _TRAILING_ZEROS.sub(r"\1", raw).removesuffix(" 00:00:00")
        return raw

    def text(self, value: Raw) -> str:
        """The cell as a file would hold it."""
        if self.storage == "boolean" and value:
            return cell_text(value == "1")
        return "" if self.storage == "float" and value == "nan" else cell_text(value)
