"""One resource a row, and each item a concept: FIMI files, ragged CSV, and lists of lists."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array, Ragged, integers, narrowed, offsets
from ersm.core.errors import ErsmError, LimitError
from ersm.core.text import natural_key
from ersm.model.context import Block
from ersm.model.schema import SchemaBuilder
from ersm.readers.context_draft import ContextDraft, numbered
from ersm.readers.input_file import InputFile

_DENSE_ITEMS = 1 << 22


def read_words(file: InputFile) -> ContextDraft:
    """Items parted by spaces."""
    lines = enumerate(file.text.split("\n"), 1)
    return read_basket_lines(file, ((number, line.split()) for number, line in lines if not line.startswith("# ")))


def read_basket_lines(file: InputFile, lines: Iterable[tuple[int, Sequence[str]]]) -> ContextDraft:
    """Each line comes with its number, which names the resource. Blank lines are no resources."""
    file.notes.append(f"{file.name}: baskets, with one resource a line and each item a concept")
    codes: dict[str, int] = defaultdict(count().__next__)
    items, lengths, numbers = array("I"), [], []
    for number, line in lines:
        if line:
            items.fromlist(list(map(codes.__getitem__, line)))
            lengths.append(len(line))
            numbers.append(number)
    rows = Ragged(offsets(integers(lengths)), np.frombuffer(items, np.uint32))
    return _draft(rows, list(codes), integers(numbers))


def read_tag_lists(lists: Iterable[Any]) -> ContextDraft:
    rows = list(lists)
    if set(map(type, rows)) != {list}:
        if any(isinstance(row, str | bytes) or not isinstance(row, Iterable) for row in rows):
            raise ErsmError("each resource must be a list of tags, such as [['a', 'b'], ['b']]")
        rows = [list(row) for row in rows]
    starts = offsets(integers(map(len, rows)))
    if (items := _small_integers(rows)) is not None:
        occurs = np.zeros(int(items.max(initial=0)) + 1, bool)
        occurs[items] = True
        builder = SchemaBuilder()
        builder.add_tags(map(str, np.flatnonzero(occurs).tolist()))
        concepts = narrowed(np.cumsum(occurs) - occurs).take(items)
        return ContextDraft(builder, numbered(len(rows)), [Block.of(_without_repeats(Ragged(starts, concepts)))])
    codes: dict[str, int] = defaultdict(count().__next__)
    items = integers(map(codes.__getitem__, map(str, chain.from_iterable(rows))))
    return _draft(Ragged(starts, items), list(codes), numbered(len(rows)))


def _small_integers(rows: list[list[Any]]) -> Array | None:
    packed = array("I")
    try:
        for row in rows:
            packed.fromlist(row)
    except (TypeError, OverflowError):
        return None
    items = np.frombuffer(packed, np.uint32)
    return items if items.max(initial=0) < _DENSE_ITEMS else None


def _draft(rows: Ragged, names: list[str], positions: Array) -> ContextDraft:
    if max(map(len, names), default=0) > limits.CELL_BYTES:
        raise LimitError(f"an item is longer than {limits.CELL_BYTES:,} characters")
    if len(names) > limits.CONCEPTS:
        raise LimitError(f"there are more than {limits.CONCEPTS:,} concepts")
    builder = SchemaBuilder()
    order = sorted(range(len(names)), key=lambda code: natural_key(names[code]))
    builder.add_tags(names[code] for code in order)
    return ContextDraft(builder, positions, [Block.of(_without_repeats(rows.mapped(narrowed(np.argsort(order)))))])


def _without_repeats(rows: Ragged) -> Ragged:
    rises = np.ones(len(rows.items) + 1, bool)
    np.greater(rows.items[1:], rows.items[:-1], out=rises[1:-1])
    rises[rows.starts] = True
    return rows if rises.all() else Ragged.from_pairs(rows.owners(), rows.items, len(rows))
