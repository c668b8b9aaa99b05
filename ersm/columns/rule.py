"""How one column is read."""

from dataclasses import dataclass, fields
from typing import Any, Literal

from ersm.core.text import number_text
from ersm.model.context import Order

Kind = Literal["values", "list", "ranges", "years", "dates", "mark", "shown", "hidden"]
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
    units: tuple[str, ...] = ()  # words that may follow a number, and are dropped
    date_order: str | None = None
    separator: str | None = None
    brackets: bool = False  # lists are written like ['a', 'b']
    path: str | None = None
    lowercase: bool = False
    keep_case: bool = False
    order: tuple[str, ...] = ()  # of texts, lowest first
    limits: tuple[tuple[float, ...], ...] = ()  # of ranges, a tuple for each level
    zone: str | None = None

    # The rest is found out, and is no key of a config.
    note: str = ""
    sign: str = ""  # the currency or percent sign that its numbers have
    declared: frozenset[str] = frozenset()  # names in the schema, which keep their letter case

    @property
    def is_facet(self) -> bool:
        return self.kind not in ("shown", "hidden")

    @property
    def unit(self) -> str:
        """What its numbers are counted in, as the cells write it: `%`, `$`, `min`, or nothing."""
        is_one_word = len({unit.lower().removesuffix("s") for unit in self.units}) == 1
        return self.sign or (self.units[-1] if is_one_word else "")

    def config(self) -> dict[str, Any]:
        """Its kind, its type and what differs from the defaults, under the keys of a config."""
        return {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if field.name in RULE_KEYS and (field.name == "type" or getattr(self, field.name) != field.default)
        }

    def summary(self) -> dict[str, Any]:
        """The rule in plain values, as front ends see it and an index keeps it."""
        return self.config() | {"unit": self.unit}

    def __str__(self) -> str:
        reading = {
            "values": self.note or "values",
            "list": "lists" if self.separator == NATIVE_SEPARATOR else f"lists split at {self.separator!r}",
            "ranges": f"ranges at {', '.join(map(number_text, self.limits[0] if self.limits else ()))}",
            "years": "years by decade",
            "dates": "dates by year, month and day",
            "mark": "marks",
            "shown": f"{self.note or 'not a facet'}; shown with the resource",
            "hidden": "hidden",
        }[self.kind]
        details = [
            "nested" if self.kind == "ranges" and len(self.limits) > 1 else "",
            f"paths split at {self.path!r}" if self.path and self.is_facet else "",
            f"in {self.unit}" if self.unit else "",
            "decimal comma" if self.decimal == "," else "",
            DATE_ORDERS.get(self.date_order or "", ""),
            "ordered" if self.order else "",
            "in lower case" if self.lowercase and self.is_facet else "",
            f"{' and '.join(self.missing)} missing" if self.missing else "",
        ]
        return ", ".join(filter(None, [reading, *details]))


RULE_KEYS = tuple(field.name for field in fields(Rule) if field.name not in ("note", "sign", "declared"))
