"""A space laid out along one to three concepts, as a list of cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ersm.core.results import NOTEBOOK_ROWS, Record, Result, table_lines
from ersm.core.text import unique_names
from ersm.explore.space import Space
from ersm.findings.target import Target
from ersm.grid.amounts import Amount, parse_amounts
from ersm.grid.cells import Cell, Cells, count_cells
from ersm.grid.figures import target_title
from ersm.grid.pivot import Pivot


@dataclass(frozen=True, repr=False)
class Grid(Cells, Result):
    """Iterating gives the cells that are not empty."""

    def __iter__(self) -> Iterator[Cell]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)

    def pivot(
        self,
        sort: str | None = None,
        descending: bool = False,
        share: str | None = None,
        difference: str | Sequence[object] | None = None,
        weighted: bool = False,
    ) -> Pivot:
        """The cross table, with totals.

        `sort` names a column, `"total"`, `"difference"` or a measure. `share` is of `"row"`, `"column"` or `"all"`.
        `difference` names two columns, and takes the first from the second. `weighted` shows weight in place of card.
        """
        return Pivot(self, sort, descending, share, difference, weighted)

    @property
    def _is_plain(self) -> bool:
        """Whether `sum` and `mean` need no column's name: one column is measured, with no function."""
        return len(self.amounts) == 1 and self.amounts[0].function is None

    def _amounts(self) -> dict[str, Amount]:
        """By the name of its field, each amount that was asked for, and each column's count."""
        if self._is_plain:
            return {function: Amount(function, self.amounts[0].column) for function in ("sum", "mean", "count")}
        asked = [part for amount in self.amounts for part in amount.expanded()]
        counts = [Amount("count", amount.column) for amount in asked if amount.function in ("mean", "median")]
        return {amount.name: amount for amount in (*asked, *counts)}

    def fields(self) -> list[str]:
        target = ["target_card", self.target.noun, "difference", "z", "could_be_chance"] if self.target else []
        numbers = unique_names(["card", "weight", *self._amounts(), *target])
        return [*unique_names(self.axes, numbers), *numbers]

    def records(self, full_names: bool = False) -> Iterator[Record]:
        """With `full_names`, a heading is `species=Adelie`, which is a term, rather than `Adelie`."""
        fields, amounts = self.fields(), self._amounts().values()
        for cell in self.cells:
            labels = [labels[heading] for labels, heading in zip(self.labels, cell.at, strict=True)]
            if full_names:
                labels = [heading or label for heading, label in zip(cell.at, labels, strict=True)]
            measured = [cell.measures[amount.column][str(amount.function)] for amount in amounts]
            effect = cell.target.record().values() if cell.target else ()
            yield dict(zip(fields, [*labels, cell.card, cell.weight, *measured, *effect], strict=True))

    def json_value(self) -> Record:
        target = {"target": self.target.name} if self.target else {}
        return {"axes": self.axes, **target, "cells": list(map(self._cell_json, self.cells))}

    def _cell_json(self, cell: Cell) -> Record:
        record: Record = {"at": list(cell.at), "card": cell.card, "weight": cell.weight}
        if self.measure is not None:
            record |= {"sum": cell.sum, "mean": cell.mean}
        if self.amounts and not self._is_plain:
            record["measures"] = dict(cell.measures)
        if cell.target is not None:
            record["target"] = cell.target.record()
        return record

    def lines(self, limit: int | None = None) -> Iterable[str]:
        fields = self.fields()
        rows = [list(record.values()) for record, _ in zip(self.records(), self.cells[:limit], strict=False)]
        if self.target is not None:
            text = self.target.population(self.space).text
            fields[-5:] = [target_title(self.target), "difference", ""]
            for row in rows:
                _, mean, difference, _, could_be_chance = row[-5:]
                row[-5:] = [text(mean), text(difference, True), "could be chance" if could_be_chance else ""]
        if not self.space.lattice.counts.is_weighted:
            for row in (fields, *rows):
                del row[len(self.axes) + 1]
        return table_lines(fields, rows, left=range(len(self.axes)))

    def _repr_html_(self) -> str:
        if len(self.axes) == 1 or len(self.headings[1]) <= NOTEBOOK_ROWS:
            return self.pivot()._repr_html_()
        return super()._repr_html_()

    def __repr__(self) -> str:
        more = [f"… {len(self) - NOTEBOOK_ROWS:,} more"] if len(self) > NOTEBOOK_ROWS else []
        return "\n".join([*self.lines(NOTEBOOK_ROWS), *more])


def make_grid(
    space: Space, by: str | Iterable[object], measure: str | Iterable[str] | None, target: Target | None
) -> Grid:
    """`by` and `measure` are each a list of texts, or one text that parts them by commas."""
    lattice = space.lattice
    axes = [axis for names in ([by] if isinstance(by, str) else by) for axis in lattice.parser.axes(str(names))]
    return Grid(**vars(count_cells(space, axes, parse_amounts(measure, lattice.counts.columns), target)))
