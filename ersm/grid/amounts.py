"""What a grid can tell of each cell besides its size: `mean(price)`, `median(price)`, `distinct(city)`."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ersm.core.errors import ErsmError
from ersm.model.context import Order
from ersm.model.names import bare_text, find_column, require_column, split_terms

OF_NUMBERS = ("sum", "mean", "median", "min", "max")
OF_ANY_COLUMN = ("count", "distinct")
_SYNONYMS = {"avg": "mean", "average": "mean", "nunique": "distinct", "total": "sum"}
_CALL = re.compile(r"(\w+)\s*\((?:\s*(distinct)\s)?(.*)\)", re.IGNORECASE | re.DOTALL)


class Amount(NamedTuple):
    """A function of a column. With no function, the column was named alone, which asks for its mean and its sum."""

    function: str | None
    column: str

    @property
    def name(self) -> str:
        return f"{self.function}({self.column})"

    def expanded(self) -> list["Amount"]:
        return [self] if self.function else [Amount("mean", self.column), Amount("sum", self.column)]


def parse_amounts(measures: str | Iterable[str] | None, columns: Mapping[str, Order]) -> list[Amount]:
    """The amounts that some texts ask for, each of which may part several by commas. A column's exact name wins."""
    texts = [] if measures is None else [measures] if isinstance(measures, str) else list(map(str, measures))
    parts = (part for text in texts for part in ([text] if text in columns else split_terms(text) or [text]))
    return list(dict.fromkeys(_amount(part, columns) for part in parts))


def _amount(text: str, columns: Mapping[str, Order]) -> Amount:
    function, names = None, list(columns)
    if find_column(text, names) is None and (call := _CALL.fullmatch(text)):
        function = _SYNONYMS.get(call[1].lower(), call[1].lower())
        if function not in (*OF_NUMBERS, *OF_ANY_COLUMN):
            require_column(call[3] if find_column(call[3], names) else text, names, "measure")
            raise ErsmError(f"measure: {call[1]!r} is none of {', '.join([*OF_NUMBERS, *OF_ANY_COLUMN])}")
        is_distinct = call[2] and function == "count"
        function, text = ("distinct", call[3]) if is_distinct else (function, text[text.index("(") + 1 : -1])
    column = require_column(text if text in columns else bare_text(text), names, "measure")
    if columns[column] != "number" and function not in OF_ANY_COLUMN:
        raise ErsmError(f"{column!r} is not a column of numbers, so it cannot be a measure; distinct({column}) can")
    return Amount(function, column)
