"""A fetched column, whether it came as an Arrow array or as Python values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ersm.columns.strings import to_numpy
from ersm.core.arrays import Array
from ersm.sql.engines.base import FetchedColumn


def values_in(column: FetchedColumn) -> Sequence[Any]:
    return list(column.to_pylist() if isinstance(column, pa.Array) else column)


def floats(column: FetchedColumn) -> Array:
    """A column of numbers, with 0 for NULL."""
    if isinstance(column, pa.Array):
        numbers = column.cast(pa.float64(), safe=False)
        found = np.zeros(len(numbers))
        found[to_numpy(numbers.is_valid())] = to_numpy(numbers.drop_null())
        return found
    return np.asarray(np.nan_to_num(np.array(column, float)))
