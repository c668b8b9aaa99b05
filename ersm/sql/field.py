"""A column as an engine stores it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from ersm.core.text import number_text
from ersm.readers.tables.text_table import cell_text

# "any" is SQLite's: each cell has a type of its own.
Storage = Literal["integer", "decimal", "float", "boolean", "date", "timestamp", "text", "list", "any"]
Raw = str | int | float | bytes | None  # a cell as it is fetched

_TRAILING_ZEROS = re.compile(r"(\.[0-9]*?[1-9])0+$|\.0+$")
_SHORT_FRACTION = re.compile(r"-?(?:[1-9][0-9]{0,6}\.|0\.(?!0000))[0-9]{0,7}[1-9]")  # as `number_text` would spell it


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

    def values(self, raws: Sequence[Raw]) -> Sequence[Raw]:
        """`value` of each, which for most is the cell as it came."""
        if self.storage != "float":
            return list(map(self.value, raws)) if self.storage in ("decimal", "timestamp") else raws
        spelled = map(_SHORT_FRACTION.fullmatch, map(str, raws))
        return [raw if is_spelled else self.value(raw) for raw, is_spelled in zip(raws, spelled, strict=True)]

    def texts(self, values: Iterable[Raw]) -> list[str]:
        """`text` of each, which for most is the value itself."""
        if self.storage == "boolean":
            return list(map(self.text, values))
        return [value if isinstance(value, str) and value != "nan" else self.text(value) for value in values]

    def text(self, value: Raw) -> str:
        """The cell as a file would hold it."""
        if self.storage == "boolean" and value:
            return cell_text(value == "1")
        return "" if self.storage == "float" and value == "nan" else cell_text(value)
