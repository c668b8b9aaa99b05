"""A table or view: its name, its columns and its key."""

from dataclasses import dataclass

from ersm.core.errors import ErsmError, suggestions
from ersm.model.names import find_column, require_column
from ersm.options import ReadOptions
from ersm.readers.tables.text_table import check_width, column_names
from ersm.sql.engines.base import SqlEngine, TableName
from ersm.sql.field import Field
from ersm.sql.session import Session
from ersm.sql.syntax import ALWAYS

_LISTED = 30


@dataclass(frozen=True)
class Relation:
    session: Session
    name: str
    sql_name: str
    fields: dict[str, Field]
    primary_key: tuple[str, ...]
    id: str | None  # as the user chose

    @property
    def engine(self) -> SqlEngine:
        return self.session.engine

    def rows(self, where: str = ALWAYS) -> str:
        """The FROM and WHERE of a query."""
        return f"FROM {self.sql_name} t" + ("" if where == ALWAYS else f" WHERE {where}")

    def order(self) -> list[str]:
        """What stands for input order: `--id`, the primary key, or else all columns."""
        names = dict.fromkeys([*([self.id] if self.id else []), *(self.primary_key or self.fields)])
        keys = {name: self.fields[name].key for name in names}
        return [key if name in self.primary_key else self.engine.ordering(key) for name, key in keys.items()]


def find_relation(session: Session, options: ReadOptions) -> Relation:
    engine = session.engine
    shown, table = _find_table(session, options.table)
    name = f"{engine.address.public}, table {shown}"
    declared = engine.columns(session.query, table)
    if not declared:
        raise ErsmError(f"{name} has no columns")
    check_width(name, len(declared))
    columns = dict(zip(column_names([column.name for column in declared]), declared, strict=True))
    zones = {
        require_column(column, list(columns), "columns"): str(rule["zone"])
        for column, rule in options.columns.items()
        if rule.get("zone") not in (None, "UTC")
    }
    for zone in set(zones.values()):
        engine.check_zone(session.query, zone)
    fields = {
        column: engine.field(f"t.{engine.name(own.name)}", own.type, zones.get(column, "UTC"))
        for column, own in columns.items()
    }
    places = {column: own.place_in_key for column, own in columns.items() if own.place_in_key}
    chosen = None if options.id is None else require_column(options.id, list(columns), "--id")
    return Relation(session, name, engine.name(*table), fields, tuple(sorted(places, key=places.__getitem__)), chosen)


def _find_table(session: Session, wanted: str | None) -> tuple[str, TableName]:
    engine, address = session.engine, session.engine.address.public
    tables = engine.tables(session.query)
    names = sorted(tables)
    listing = (
        f"It has {', '.join(names[:_LISTED])}{', …' if len(names) > _LISTED else '.'}" if names else "It has none."
    )
    if wanted is None:
        if len(tables) != 1:
            raise ErsmError(f"{address}: say which table with --table. {listing}")
        return names[0], tables[names[0]]
    spellings = {".".join(table[-2:]): table for table in tables.values()} | tables
    if (found := find_column(wanted, list(spellings))) is not None:
        return found, spellings[found]
    if unlisted := engine.unlisted_table(wanted):
        return wanted, unlisted
    raise ErsmError(f"{address} has no table {wanted!r}.{suggestions(wanted, names) or ' ' + listing}")
