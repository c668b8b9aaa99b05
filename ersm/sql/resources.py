"""The resources themselves: a page of them, and what they have in common."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ersm.backends.protocols import Page, Sorting
from ersm.columns.concepts import numbers_of
from ersm.columns.rule import Rule
from ersm.core.arrays import chunks
from ersm.readers.tables.text_table import KEY_SEPARATOR
from ersm.sql import syntax
from ersm.sql.column import SqlColumn
from ersm.sql.engines.base import SqlRow
from ersm.sql.field import Raw
from ersm.sql.relation import Relation
from ersm.sql.values import Values, trimmed_texts

ROW_NUMBER = ""  # among the naming columns, for the rows of a file that no column names
_FEW_ROWS = 64
_LONGEST_EARLY_PAGE = 10_000
_MARGIN = 3  # times the rows that would hold a page, if the selection were spread evenly


class Identity(NamedTuple):
    """A row's name, the cells that tell it from the others, and the number that it was ranked by."""

    name: str
    cells: dict[str, Raw]
    rank: float


@dataclass(frozen=True)
class ResourceQueries:
    """The queries that fetch rows, as opposed to counting them."""

    relation: Relation
    columns: Mapping[str, SqlColumn]
    weight: str | None
    naming: Sequence[str]  # the columns that make an id
    needs_numbering: bool  # a naming column has repeats or blanks

    @cached_property
    def with_row_number(self) -> Mapping[str, SqlColumn]:
        """The columns, and the number of the row where it has one."""
        if (position := self.relation.position) is None:
            return self.columns
        values = Values(self.relation.engine, position, {}, is_complete=False)
        return {**self.columns, ROW_NUMBER: SqlColumn(self.relation, ROW_NUMBER, Rule("shown", "number"), values)}

    def pages(self, where: str, start: int, count: int | None, sorting: Sorting | None) -> Iterator[Page]:
        engine, relation = self.relation.engine, self.relation
        keys = self.columns[sorting.column].sort_keys if sorting else []
        order = [engine.ordering(key, bool(sorting and sorting.descending)) for key in keys]
        order += self._listed_order()
        items = [*(engine.fetched(column.field.key) for column in self.with_row_number.values()), self.weight or "1"]
        rows, ordering = relation.rows(where), f" ORDER BY {', '.join(order)}"
        if relation.position and len(order) == 1:
            ordering = ""  # which lets the scan stop early
        if self.needs_numbering:
            up_to_page = f"{rows}{ordering}{engine.page(0, None if count is None else start + count)}"
            ordering = f" ORDER BY {', '.join(order)}"
            items += ["t.ersm_repeat", "t.ersm_row"]
            rows = f"FROM ({self._numbered(up_to_page)}) t WHERE {where}"
        selected = ", ".join(syntax.aliased(items, "ersm_")[0])
        sql = f"SELECT {selected} {rows}{ordering}{engine.page(start, count)}"
        for batch in relation.session.batches(sql):
            yield self._page_of(batch)

    def early_page(self, where: str, start: int, count: int, share: float) -> list[Page]:
        """An unsorted page of a selection that has this share of the rows, if it lies among the first in the table.

        Looking only there spares a sort of the whole selection. Where the page is not found there, this is empty.
        """
        relation, rows = self.relation, _MARGIN * (start + count) / share
        if relation.position or self.weight or self.needs_numbering or count > _LONGEST_EARLY_PAGE:
            return []
        if (is_early := self.columns[relation.ordered_by[0]].values.lowest(rows)) is None:
            return []
        pages = list(self.pages(syntax.all_of([where, is_early]), start, count, None))
        return pages if sum(len(page.ids) for page in pages) == count else []

    def _numbered(self, wanted_rows: str) -> str:
        """A query for at least the wanted rows, each with its number among those of its name, and among all."""
        relation, naming = self.relation, self.columns[self.naming[0]]
        order = f"ORDER BY {', '.join(relation.order())}"
        name = relation.engine.trimmed(naming.text) if naming.field.is_textual else naming.field.key
        row, where = f"ROW_NUMBER() OVER ({order})", syntax.ALWAYS
        if relation.position:  # then only the rows of the same names need to be numbered
            row, where = relation.position.key, f"({name} IS NULL OR {name} IN (SELECT {name} {wanted_rows}))"
        numbers = f"ROW_NUMBER() OVER (PARTITION BY {name} {order}) AS ersm_repeat, {row} AS ersm_row"
        return f"SELECT t.*, {numbers} FROM (SELECT {relation.all_columns} {relation.rows(where)}) t"

    def _page_of(self, batch: list[SqlRow]) -> Page:
        fetched = list(zip(*batch, strict=True))
        raws = dict(zip(self.with_row_number, fetched, strict=False))
        weights, *numbers = fetched[len(raws) :]
        cells = {name: column.shown(raws[name]) for name, column in self.columns.items()}
        ids = self._ids(raws, numbers)
        is_keyless = not self.relation.position and len(self.naming) >= len(cells)
        return Page(ids, [float(weight or 0) for weight in weights], cells, is_keyless)

    def _ids(self, raws: Mapping[str, SqlRow], numbers: Sequence[SqlRow]) -> list[str]:
        """The names of fetched rows. `numbers` are their repeats and row numbers, where those are needed."""
        fields = {name: self.with_row_number[name].field for name in self.naming}
        parts = (trimmed_texts(field, field.values(raws[name])).to_pylist() for name, field in fields.items())
        ids = list(map(KEY_SEPARATOR.join, zip(*parts, strict=True)))
        return [_unique_id(*each) for each in zip(ids, *numbers, strict=True)] if numbers else ids

    def identities(self, where: str, limit: int | None, rank: str | None = None) -> Iterator[Identity]:
        """Some rows: in no order, or by a rising number `rank` and then as they are listed."""
        relation, names, rows, numbers = self.relation, list(self.naming), self.relation.rows(where), []
        if self.needs_numbering:
            distinguishing = [ROW_NUMBER] if relation.position else relation.primary_key or self.columns
            names = list(dict.fromkeys([*names, *distinguishing]))
            rows, numbers = f"FROM ({self._numbered(rows)}) t WHERE {where}", ["t.ersm_repeat", "t.ersm_row"]
        keys = [relation.engine.fetched(self.with_row_number[name].field.key) for name in names]
        selected = ", ".join(syntax.aliased([rank or "0", *keys, *numbers], "ersm_")[0])
        order = f" ORDER BY {', '.join(['1', *self._listed_order()])}" if rank else ""
        for batch in relation.session.batches(f"SELECT {selected} {rows}{order}{relation.engine.page(0, limit)}"):
            _, *fetched = zip(*batch, strict=True)
            ids = self._ids(dict(zip(names, fetched, strict=False)), fetched[len(names) :])
            for name, (number, *cells) in zip(ids, batch, strict=True):
                yield Identity(name, dict(zip(names, cells, strict=False)), float(number))

    def _listed_order(self) -> list[str]:
        """Heaviest first, and then in input order."""
        return [*([f"{self.weight} DESC"] if self.weight else []), *self.relation.order()]

    def constants(self, where: str, single_keys: Collection[str]) -> dict[str, str]:
        """The columns in which all selected rows have one value. A few rows rule out most.

        Those of the `single_keys` are known to, which spares a scan where no other is left.
        """
        engine, rows = self.relation.engine, self.relation.rows(where)
        items, _ = syntax.aliased((engine.fetched(column.field.key) for column in self.columns.values()), "ersm_")
        few = self.relation.session.query(f"SELECT {', '.join(items)} {rows}{engine.page(0, _FEW_ROWS)}")
        cells = zip(self.columns.values(), zip(*few, strict=True), strict=False)
        alike = [column for column, raws in cells if _are_alike(column, raws)]
        if all(column.field.key in single_keys for column in alike):
            rows = f"FROM (SELECT {self.relation.all_columns} {rows}{engine.page(0, 1)}) t"
        return self._constant([column.name for column in alike], rows)

    def _constant(self, names: list[str], rows: str) -> dict[str, str]:
        engine, found = self.relation.engine, dict[str, str]()
        for part in chunks(len(names), engine.widest_select // 4):
            columns = [self.columns[name] for name in names[part]]
            items, _ = syntax.aliased((engine.fetched(_if_constant(column)) for column in columns), "a")
            (raws,) = self.relation.session.query(f"SELECT {', '.join(items)} {rows}")
            found |= {column.name: column.shown([raw])[0] for column, raw in zip(columns, raws, strict=True)}
        return {name: value for name, value in found.items() if value}


def _are_alike(column: SqlColumn, raws: SqlRow) -> bool:
    if None in raws:
        return False
    texts = trimmed_texts(column.field, map(column.field.value, set(raws)))
    numbers = numbers_of(column.rule, texts) if column.rule.type == "number" else None
    return len(set(texts.to_pylist() if numbers is None else numbers.tolist())) == 1


def _if_constant(column: SqlColumn) -> str:
    cell = column.comparable
    return syntax.only_if(f"COUNT({cell}) = COUNT(*) AND MIN({cell}) = MAX({cell})", f"MIN({column.field.key})")


def _unique_id(name: str, repeat: int, row: int) -> str:
    """Numbers a repeated or blank name, in the way that the readers of files do."""
    return f"row {row}" if not name else f"{name} #{repeat}" if repeat > 1 else name
