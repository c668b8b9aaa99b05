"""What inference knows of a column."""

from collections.abc import Callable
from dataclasses import dataclass

from ersm.columns.rule import Rule
from ersm.columns.strings import Strings
from ersm.core.arrays import Array


@dataclass(frozen=True)
class Profile:
    name: str
    values: Strings  # distinct and trimmed; from a database, perhaps only the commonest
    counts: Array
    rows: int
    unseen_values: int = 0
    quantiles: Callable[[Rule], list[float]] | None = None  # needed where some values are unseen
    is_list: bool = False  # by its type
    order: tuple[str, ...] = ()  # of ordered categories: their texts, lowest first

    @property
    def unseen_rows(self) -> int:
        return self.rows - int(self.counts.sum())
