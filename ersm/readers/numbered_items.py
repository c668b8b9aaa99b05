"""Parses lines of whole numbers, as FIMI files hold them, with array operations alone."""

import numpy as np

from ersm.core.arrays import Array, Ragged
from ersm.core.progress import report

_CHUNK_BYTES = 1 << 18  # so that the working arrays stay in the processor's cache
_MOST_DIGITS = 9


def parse_number_lines(data: bytes) -> Ragged | None:
    """The numbers of each line. None if the text holds anything else, or a number such as `007` or of ten digits."""
    items, line_ends, start, count = [np.empty(0, np.uint8)], [np.zeros(1, np.int64)], 0, 0
    while start < len(data):
        report("reading", start / len(data))
        stop = data.find(b"\n", start + _CHUNK_BYTES) + 1 or len(data)
        parsed = _parse_chunk(b" " * _MOST_DIGITS + data[start:stop].removesuffix(b"\n") + b"\n")
        if parsed is None:
            return None
        items.append(parsed[0])
        line_ends.append(parsed[1] + count)
        start, count = stop, count + len(parsed[0])
    return Ragged(np.concatenate(line_ends), np.concatenate(items))


def _parse_chunk(chunk: bytes) -> tuple[Array, Array] | None:
    """The numbers, and how many of them come before each line end. The chunk starts with spaces and ends a line."""
    codes = np.frombuffer(chunk, np.uint8)
    digits = codes - np.uint8(ord("0"))
    is_digit = digits < 10
    newlines = np.flatnonzero(codes == ord("\n"))
    spaces = np.count_nonzero(codes == ord(" ")) + np.count_nonzero(codes == ord("\t"))
    if np.count_nonzero(is_digit) + spaces + len(newlines) != len(codes):
        return None
    if ((digits[1:-1] == 0) & is_digit[2:] & ~is_digit[:-2]).any():
        return None
    digits *= is_digit.view(np.uint8)
    ends = np.flatnonzero(is_digit[:-1] & ~is_digit[1:])

    # Each round doubles how many digits `values` holds of the number that ends at each byte.
    values, is_whole_run, length = digits, is_digit, 1
    for wider in (np.uint8, np.uint16, np.uint32, np.uint32):
        if length > 1 and not (is_whole_run[length:] & is_digit[:-length]).any():
            break
        if length == 8 and (is_whole_run[9:] & is_digit[1:-8] & is_digit[:-9]).any():
            return None
        values = values.astype(wider)
        values[length:] += values[:-length] * is_whole_run[length:].view(np.uint8) * wider(10**length)
        is_whole_run = np.concatenate([np.zeros(length, bool), is_whole_run[length:] & is_whole_run[:-length]])
        length *= 2
    return values.take(ends), np.searchsorted(ends, newlines)
