"""How one column is read."""

from dataclasses import dataclass
from typing import Literal

from ersm.core.text import number_text
from ersm.model.context import Order

Kind = Literal["values", "list", "ranges", "dates", "mark", "shown"]
DATE_ORDERS = {
    "dmy": "day first",
    "mdy": "month first",
    "ymd": "year first",
    "excel": "from spreadsheet day numbers",
    "unix": "from Unix seconds, in UTC",
    "unix-ms": "from Unix milliseconds, in UTC",
}
NATIVE_SEPARATOR = "\x1f"  # joins the members of a list that was never text


@dataclass(frozen=True)
class Rule:
    kind: Kind
    type: Order = "text"
    missing: tuple[str, ...] = ()  # besides the empty cell
    decimal: str = "."
    date_order: str | None = None
    separator: str | None = None
    brackets: bool = False  # lists are written like ['a', 'b']
    path: str | None = None
    lowercase: bool = False
    limits: tuple[tuple[float, ...], ...] = ()  # of ranges, a tuple for each level
    zone: str | None = None
    note: str = ""

    def __str__(self) -> str:
        reading = {
            "values": self.note or "values",
            "list": "lists" if self.separator == NATIVE_SEPARATOR else f"lists split at {self.separator!r}",
            "ranges": f"ranges at {', '.join(map(number_text, self.limits[0] if self.limits else ()))}",
            "dates": "dates by year, month and day",
            "mark": "marks",
            "shown": f"{self.note or 'not a facet'}; shown with the resource",
        }[self.kind]
        details = [
            "nested" if self.kind == "ranges" and len(self.limits) > 1 else "",
            f"paths split at {self.path!r}" if self.path and self.kind != "shown" else "",
            "decimal comma" if self.decimal == "," else "",
            DATE_ORDERS.get(self.date_order or "", ""),
            "in lower case" if self.lowercase and self.kind != "shown" else "",
            f"{' and '.join(self.missing)} missing" if self.missing else "",
        ]
        return ", ".join(filter(None, [reading, *details]))
