"""Joins adjacent columns that are one list: a tracker's `Labels, Labels`, and the options of a survey's question."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np

from ersm.columns.strings import among, picked
from ersm.core.notes import Caveat
from ersm.readers.tables.layout import Layout
from ersm.readers.tables.raw_rows import cell_kind, column_names
from ersm.readers.tables.text_table import CellEncoder, Cells, TextTable


def with_list_columns(table: TextTable, layout: Layout, notes: list[str]) -> TextTable:
    """The table with such columns joined, and without the blank columns that have no name."""
    columns = list(table.columns.values())
    groups = layout.questions or layout.names
    kept: list[tuple[str, Cells]] = []
    for group, run in groupby(range(layout.width), groups.__getitem__):
        positions = list(run)
        members = []
        if group and len(positions) > 1:
            if layout.options:
                members = [at for at in positions if _is_option(columns[at], layout.options[at])]
            elif _are_one_list([columns[at] for at in positions]):
                members = positions
        if len(members) > 1:
            kept.append((group, _joined([columns[at] for at in members])))
            notes.append(Caveat(f"{table.name}: the {len(members)} columns of {group!r} are one list"))
            positions = [at for at in positions if at not in members]
        kept += [(layout.names[at], columns[at]) for at in positions if layout.names[at] or _filled_values(columns[at])]
    names = column_names([name for name, _ in kept])
    return replace(table, columns={name: cells for name, (_, cells) in zip(names, kept, strict=True)})


def _filled_values(cells: Cells) -> int:
    return int((~among(cells.values, [""])).sum())


def _is_option(cells: Cells, option: str) -> bool:
    """Whether a column holds nothing but its own name, where that option was ticked."""
    return bool(option) and not option.endswith("specify)") and bool(among(cells.values, ["", option]).all())


def _are_one_list(columns: Sequence[Cells]) -> bool:
    """Whether the columns share words, are filled from the left, and have no word twice in a row."""
    values = [set(cells.values.to_pylist()) - {""} for cells in columns]
    if sum(map(len, values)) == len(words := set().union(*values)) or all(map(cell_kind, words)):
        return False
    for left, right in pairwise(columns):
        is_left, is_right = (~among(cells.values, [""])[cells.codes] for cells in (left, right))
        rows = np.flatnonzero(is_right)
        texts = (picked(cells.values, cells.codes[rows]).to_pylist() for cells in (left, right))
        if not is_left[rows].all() or any(map(str.__eq__, *texts)):
            return False
    return True


def _joined(columns: Sequence[Cells]) -> Cells:
    texts = [cells.texts() for cells in columns]
    return CellEncoder().add(tuple(filter(None, row)) for row in zip(*texts, strict=True)).cells(is_list=True)
