"""Resources as a data frame."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from ersm.backends.protocols import Page
from ersm.core.exact import as_float
from ersm.core.results import as_frame
from ersm.model.context import Order


def resource_frame(pages: Iterable[Page], orders: Mapping[str, Order], kind: str, index: Any = None) -> Any:
    """`index` has the resources' labels in the pandas frame that they came from. A pandas result gets them back."""
    parts = [_table(page) for page in pages] or [_table(Page([], [], {name: [] for name in orders}))]
    table = pa.concat_tables(parts)
    for at, name in enumerate(table.column_names[2:], 2):
        table = table.set_column(at, name, _typed(table[at], orders.get(name, "text")))
    frame = as_frame(table, kind)
    if index is None or kind != "pandas":
        return frame
    # Reading made columns of the index's named levels.
    return frame.drop(columns=[str(name) for name in index.names if name is not None], errors="ignore").set_axis(index)


def _table(page: Page) -> Any:
    types = [pa.string(), pa.float64(), *[pa.string()] * len(page.cells)]
    return pa.table(page.columns, pa.schema(zip(page.columns, types, strict=True)))


def _typed(column: Any, order: Order) -> Any:
    encoded = column.combine_chunks().dictionary_encode()
    cells = [cell or None for cell in encoded.dictionary.to_pylist()]
    numbers = [cell and as_float(cell) for cell in cells] if order == "number" else None
    present = [number for number in numbers or () if isinstance(number, float)]
    if numbers is None or any(map(math.isnan, present)):
        return pa.array(cells, pa.string()).take(encoded.indices)
    is_whole = all(number.is_integer() and abs(number) < 2**53 for number in present)
    return pa.array(numbers, pa.float64()).cast(pa.int64() if is_whole else pa.float64()).take(encoded.indices)
