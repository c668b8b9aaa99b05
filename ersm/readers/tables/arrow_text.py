"""Spells the values of each Arrow type as a person would write them in a file."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ersm.columns.strings import Strings, matching, strings_of
from ersm.readers.tables.text_table import cell_text, duration_text

_NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_TRAILING_ZEROS = r"(\.[0-9]*?[1-9])0+$|\.0+$"
_PERIOD_UNITS = {"Y": "Y", "A": "Y", "M": "M", "D": "D", "h": "h", "H": "h", "min": "m", "s": "s"}


def as_text(values: Any, zone: str) -> Strings:
    """The text of each value of an array, blank for a null. Zoned timestamps are given in `zone`."""
    kind = values.type
    if pa.types.is_duration(kind):
        ticks = values.cast(pa.int64()).to_pylist()
        return strings_of("" if tick is None else duration_text(tick * _NANOSECONDS[kind.unit]) for tick in ticks)
    if pa.types.is_interval(kind):
        return strings_of("" if value is None else interval_text(*value) for value in values.to_pylist())
    if pa.types.is_float16(kind):
        return strings_of("" if cell_text(value) == "" else str(np.float16(value)) for value in values.to_pylist())
    if pa.types.is_timestamp(kind) and kind.tz:
        values = pc.local_timestamp(values.cast(pa.timestamp(kind.unit, zone)))
    texts = values.cast(pa.large_string())
    if texts.null_count:
        texts = pc.coalesce(texts, strings_of([""])[0])
    if pa.types.is_decimal(kind) and matching(texts, "E").any():
        return strings_of(map(cell_text, values.to_pylist()))
    if pa.types.is_decimal(kind) or pa.types.is_temporal(kind):
        texts = pc.replace_substring_regex(texts, _TRAILING_ZEROS, r"\1")
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        texts = pc.replace_substring_regex(texts, " 00:00:00$", "")
        # DuckDB and PostgreSQL store their infinite dates as the extreme numbers.
        texts = pc.replace_substring_regex(texts, "^<value out of range: (-?)[0-9]+>$", r"\1infinity")
    if pa.types.is_floating(kind):
        texts = pc.replace_substring_regex(texts, "^(?:nan|-(0))$", r"\1")
        if pc.any(is_extreme := pc.match_substring_regex(texts, r"e|^-?0\.0000")).as_py():
            # One spelling, whether or not DuckDB reads the file: 1e-07, where Arrow has 1e-7.
            respelled = strings_of(cell_text(float(text)) for text in texts.filter(is_extreme).to_pylist())
            texts = pc.replace_with_mask(texts, is_extreme, respelled)
    return texts


def interval_text(months: int, days: int, nanoseconds: int) -> str:
    """Such as `1 month 2 days 0:30:00`."""
    parts = [
        f"{count} {unit}{'' if count == 1 else 's'}" for count, unit in ((months, "month"), (days, "day")) if count
    ]
    return " ".join([*parts, duration_text(nanoseconds)] if nanoseconds or not parts else parts)


def with_pandas_types_as_text(column: Any, metadata: Mapping[bytes, bytes] | None) -> Any:
    """Spells pandas' intervals and periods, which Arrow holds as structs and numbers. Other columns stay as they are.

    Until pandas is loaded, Arrow knows these types only from the field's `metadata`.
    """
    kind, metadata = column.type, metadata or {}
    name = getattr(kind, "extension_name", None) or metadata.get(b"ARROW:extension:name", b"").decode()
    if name not in ("pandas.interval", "pandas.period"):
        return column
    if isinstance(kind, pa.ExtensionType):
        details = json.loads(kind.__arrow_ext_serialize__())
        values = [value for chunk in column.chunks for value in chunk.storage.to_pylist()]
    else:
        details, values = json.loads(metadata[b"ARROW:extension:metadata"]), column.to_pylist()
    spell = _bin_text if name == "pandas.interval" else _period_text
    return pa.chunked_array([strings_of("" if value is None else spell(value, details) for value in values)])


def _bin_text(ends: Mapping[str, Any], details: Mapping[str, str]) -> str:
    opening = "[" if details["closed"] in ("left", "both") else "("
    closing = "]" if details["closed"] in ("right", "both") else ")"
    return "" if ends["left"] is None else f"{opening}{ends['left']}, {ends['right']}{closing}"


def _period_text(ordinal: int, details: Mapping[str, str]) -> str:
    """pandas counts periods from 1970."""
    frequency = details["freq"].partition("-")[0]
    if frequency == "Q":
        return f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}"
    if frequency in _PERIOD_UNITS:
        return str(np.array(ordinal).astype(f"datetime64[{_PERIOD_UNITS[frequency]}]"))
    import pandas

    return str(pandas.Period(ordinal=ordinal, freq=details["freq"]))
