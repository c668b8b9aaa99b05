"""Resources as a data frame."""

import importlib
import math
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from ersm.backends.protocols import Resource
from ersm.core.errors import ErsmError
from ersm.core.exact import as_float
from ersm.core.text import told_apart
from ersm.model.context import Order


def resource_frame(resources: Iterable[Resource], orders: Mapping[str, Order], kind: str) -> Any:
    if kind not in ("pandas", "polars", "arrow"):
        raise ErsmError(f"a frame is 'pandas', 'polars' or 'arrow', not {kind!r}")
    rows = list(resources)
    names = list(rows[0].cells if rows else orders)
    columns = [pa.array([row.id for row in rows], pa.string()), pa.array([row.weight for row in rows], pa.float64())]
    columns += [_typed([row.cells[name] or None for row in rows], orders.get(name, "text")) for name in names]
    table = pa.table(columns, [*told_apart(["id", "weight"], names), *names])
    if kind == "arrow":
        return table
    return table.to_pandas() if kind == "pandas" else importlib.import_module("polars").from_arrow(table)


def _typed(cells: list[str | None], order: Order) -> Any:
    numbers = [cell and as_float(cell) for cell in cells] if order == "number" else None
    if numbers is None or any(isinstance(number, float) and math.isnan(number) for number in numbers):
        return pa.array(cells, pa.string())
    return pa.array(numbers, pa.float64())
