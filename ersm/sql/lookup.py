"""Names and cells of a table that stays in its database. Only the rows that may have a name are fetched."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import lru_cache

from ersm.core.exact import as_float
from ersm.readers.tables.text_table import KEY_SEPARATOR
from ersm.sql import syntax
from ersm.sql.column import SqlColumn
from ersm.sql.field import Raw
from ersm.sql.resources import ROW_NUMBER, Identity, ResourceQueries

_NUMBERED = re.compile(r" #[0-9]+$|^row [0-9]+$")


class SqlLookup:
    """Looks among all the rows, whatever the scope."""

    def __init__(self, resources: ResourceQueries) -> None:
        self._resources, self._engine = resources, resources.relation.engine
        self._naming = [resources.with_row_number[name] for name in resources.naming]
        is_one_column = len(resources.naming) == 1 and ROW_NUMBER not in resources.naming
        self.id_column = resources.naming[0] if is_one_column else None
        self._candidates = lru_cache(64)(self._fetch_candidates)
        self.condition = lru_cache(64)(self._condition)

    def spellings(self, names: Collection[str]) -> list[str]:
        wanted = {name.lower() for name in names}
        return list({row.name for row in self._candidates(frozenset(names)) if row.name.lower() in wanted})

    def names(self, containing: str, limit: int) -> list[str]:
        engine, text = self._engine, containing.lower()
        piece = max(_NUMBERED.sub("", text).split(KEY_SEPARATOR), key=len)
        holds = (f"{engine.position(engine.string(piece), engine.lower(c.text))} > 0" for c in self._naming)
        found = self._resources.identities(syntax.any_of(holds) if piece else syntax.ALWAYS, limit)
        return [row.name for row in found if text in row.name.lower()]

    def values(self, column: str, limit: int) -> list[str]:
        known = self._resources.columns[column]
        return [text for text in known.shown(known.values.items[:limit]) if text]

    def _condition(self, names: frozenset[str]) -> str:
        """That a row has one of these names."""
        by_key = defaultdict(list)
        for name, cells, _ in self._candidates(names):
            by_key[tuple(cells[column.name] for column in self._naming)].append((name, cells))
        whole_keys, conditions = [], []
        for key, rows in by_key.items():
            if all(name in names for name, _ in rows):
                whole_keys.append(key)
            else:  # some repeats of an id, which only their other cells tell apart
                conditions += [self._row_is(cells) for name, cells in rows if name in names]
        if len(self._naming) == 1:
            conditions.append(self._cell_in(self._naming[0], [key[0] for key in whole_keys]))
        else:
            conditions += [self._row_is(dict(zip(self._resources.naming, key, strict=True))) for key in whole_keys]
        return syntax.any_of(conditions)

    def _row_is(self, cells: dict[str, Raw]) -> str:
        return syntax.all_of(self._cell_in(self._resources.with_row_number[name], [raw]) for name, raw in cells.items())

    def _cell_in(self, column: SqlColumn, raws: Sequence[Raw]) -> str:
        field = column.field
        literals = [self._engine.literal(field.storage, field.value(raw)) for raw in raws if raw is not None]
        return syntax.any_of([syntax.one_of(field.key, literals), *([f"{field.key} IS NULL"] if None in raws else [])])

    def _fetch_candidates(self, names: frozenset[str]) -> list[Identity]:
        """Every row that has one of the names in any letter case, and perhaps a few more."""
        if self._resources.needs_numbering:
            names |= {_NUMBERED.sub("", name) for name in names}
        parts = [name.split(KEY_SEPARATOR) for name in names]
        where = syntax.all_of(
            self._may_be(column, {text for split in parts for text in _cells_at(split, at, len(self._naming))})
            for at, column in enumerate(self._naming)
        )
        return list(self._resources.identities(where, None))

    def _may_be(self, column: SqlColumn, texts: set[str]) -> str:
        """A condition that holds at least where the cell is spelled as one of the texts."""
        engine, field = self._engine, column.field
        conditions = [f"{field.key} IS NULL"] if "" in texts else []
        if field.is_textual:
            cell = engine.trimmed(column.text)
            conditions.append(syntax.one_of(cell, sorted(map(engine.string, texts))))
            conditions.append(syntax.one_of(engine.lower(cell), sorted(engine.string(t.lower()) for t in texts)))
        if field.storage in ("integer", "decimal", "float", "any"):
            numbers = [text for text in sorted(texts) if text.isascii() and math.isfinite(as_float(text))]
            literals = [t if re.fullmatch("-?[0-9]+", t) else engine.number(float(t)) for t in numbers]
            conditions.append(
                syntax.one_of(engine.double(field.key) if field.storage == "decimal" else field.key, literals)
            )
        elif field.storage in ("date", "timestamp"):
            conditions.append(syntax.one_of(field.key, [engine.string(t) for t in sorted(texts) if _is_moment(t)]))
        elif not field.is_textual:
            return syntax.ALWAYS
        return syntax.any_of(conditions)


def _cells_at(parts: list[str], at: int, cells: int) -> Iterable[str]:
    """What cell number `at` could be, in a name that joins `cells` cells, each of which may hold the separator."""
    if cells == 1:
        return [KEY_SEPARATOR.join(parts)]
    last = at + len(parts) - cells
    return (
        KEY_SEPARATOR.join(parts[start : end + 1]) for start in range(at, last + 1) for end in range(start, last + 1)
    )


def _is_moment(text: str) -> bool:
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return False
    return bool(re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?: [0-9]{2}:[0-9]{2}:[0-9.]+)?", text))
