"""One resource a row, and each item a concept: baskets from a file, and lists of lists."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, count
from typing import Any

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array, Ragged, chunks, integers, narrowed, offsets
from ersm.core.errors import ErsmError, LimitError
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.core.text import counted, natural_key
from ersm.model.context import Block
from ersm.model.schema import SchemaBuilder
from ersm.readers.context_draft import ContextDraft, numbered
from ersm.readers.input_file import InputFile
from ersm.readers.numbered_items import parse_number_lines

_DENSE_ITEMS = 1 << 22  # numbers under this are looked up in an array
_BASKETS = "baskets, with one resource a line and each item a concept"


def read_words(file: InputFile, skip: int | None, is_guess: bool) -> ContextDraft:
    """Items parted by spaces. Lines that start with `# ` are comments."""
    if not skip and (rows := parse_number_lines(file.utf8)) is not None:
        file.notes.append(f"{file.name}: {_BASKETS}")
        filled = np.flatnonzero(rows.lengths())
        return _from_numbers(Ragged(np.append(rows.starts[filled], len(rows.items)), rows.items), filled + 1)
    lines = list(enumerate(file.text.split("\n"), 1))[skip:]
    if comments := [number for number, line in lines if line.startswith("# ")]:
        file.notes.append(Caveat(f"{file.name}: skipped {counted(len(comments), 'comment')}, from line {comments[0]}"))
    return read_basket_lines(file, ((number, line.split()) for number, line in lines if line[:2] != "# "), is_guess)


def read_basket_lines(file: InputFile, lines: Iterable[tuple[int, Sequence[str]]], is_guess: bool) -> ContextDraft:
    """Each line comes with its number, which names the resource. Blank lines are no resources."""
    if is_guess:
        file.notes.append(Caveat(f"{file.name}: taken for {_BASKETS}; --format csv reads a table"))
    else:
        file.notes.append(f"{file.name}: {_BASKETS}")
    codes: dict[str, int] = defaultdict(count().__next__)
    items, lengths, numbers = array("I"), [], []
    for number, line in lines:
        if line:
            items.fromlist(list(map(codes.__getitem__, line)))
            lengths.append(len(line))
            numbers.append(number)
        if not number % 65536:
            report("reading")
    rows = Ragged(offsets(integers(lengths)), np.frombuffer(items, np.uint32))
    return _from_names(rows, list(codes), integers(numbers))


def read_tag_lists(lists: Iterable[Any]) -> ContextDraft:
    rows = list(lists)
    if set(map(type, rows)) != {list}:
        if any(isinstance(row, str | bytes) or not isinstance(row, Iterable) for row in rows):
            raise ErsmError("each resource must be a list of tags, such as [['a', 'b'], ['b']]")
        rows = [list(row) for row in rows]
    starts = offsets(integers(map(len, rows)))
    if (items := _as_integers(rows)) is not None:
        return _from_numbers(Ragged(starts, items), numbered(len(rows)))
    with suppress(TypeError):  # an item that cannot be hashed
        items, names = _encoded(chain.from_iterable(rows), starts[-1])
        if all(type(name) is str for name in names):  # else 1, 1.0 and True would be one
            return _from_names(Ragged(starts, items), names, numbered(len(rows)))
    items, names = _encoded(map(str, chain.from_iterable(rows)), starts[-1])
    return _from_names(Ragged(starts, items), names, numbered(len(rows)))


def _encoded(items: Iterable[Any], total: int) -> tuple[Array, list[Any]]:
    """A code for each item, and the distinct items by code."""
    codes: dict[Any, int] = defaultdict(count().__next__)
    return np.fromiter(map(codes.__getitem__, items), np.int64, total), list(codes)


def _as_integers(rows: list[list[Any]]) -> Array | None:
    """All the items, if they are whole numbers that fit 32 bits."""
    packed = array("I")
    try:
        for row in rows:
            packed.fromlist(row)
    except (TypeError, OverflowError):
        return None
    return np.frombuffer(packed, np.uint32)


def _from_numbers(rows: Ragged, positions: Array) -> ContextDraft:
    """Each distinct number is a concept, in numeric order."""
    largest = int(rows.items.max(initial=0))
    if largest >= _DENSE_ITEMS:
        numbers, concepts = np.unique(rows.items, return_inverse=True)
    else:
        occurs, parts = np.zeros(largest + 1, bool), list(chunks(len(rows.items), 1 << 16))
        for part in parts:  # numpy widens the indexes first, which is quicker in parts that fit the cache
            occurs[rows.items[part].astype(np.intp)] = True
        numbers, concept_of = np.flatnonzero(occurs), narrowed(np.cumsum(occurs) - occurs)
        concepts = np.empty(len(rows.items), concept_of.dtype)
        for part in parts:
            concept_of.take(rows.items[part], out=concepts[part], mode="wrap")
    return _draft(Ragged(rows.starts, concepts), list(map(str, numbers.tolist())), positions)


def _from_names(rows: Ragged, names: list[str], positions: Array) -> ContextDraft:
    """`rows` holds positions in `names`. Each name is a concept, in natural order."""
    if max(map(len, names), default=0) > limits.CELL_BYTES:
        raise LimitError(f"an item is longer than {limits.CELL_BYTES:,} characters")
    _check_count(names)
    order = sorted(range(len(names)), key=lambda code: natural_key(names[code]))
    return _draft(rows.mapped(narrowed(np.argsort(order))), [names[code] for code in order], positions)


def _check_count(names: list[str]) -> None:
    if len(names) > limits.CONCEPTS:
        raise LimitError(f"there are more than {limits.CONCEPTS:,} concepts")


def _draft(rows: Ragged, names: list[str], positions: Array) -> ContextDraft:
    _check_count(names)
    builder = SchemaBuilder()
    builder.add_tags(names)
    return ContextDraft(builder, positions, [Block.of(_without_repeats(rows))], first_free_tag=0)


def _without_repeats(rows: Ragged) -> Ragged:
    rises = np.ones(len(rows.items) + 1, bool)
    np.greater(rows.items[1:], rows.items[:-1], out=rises[1:-1])
    rises[rows.starts] = True
    return rows if rises.all() else Ragged.from_pairs(rows.owners(), rows.items, len(rows))
