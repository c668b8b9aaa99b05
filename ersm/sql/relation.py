"""A table or view: its name, its columns and its key."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from ersm.core.errors import ErsmError, suggestions
from ersm.model.names import find_column, require_column
from ersm.options import ReadOptions
from ersm.readers.tables.raw_rows import column_names
from ersm.readers.tables.text_table import check_width
from ersm.sql.engines.base import SqlEngine, TableName
from ersm.sql.field import Field
from ersm.sql.session import Session
from ersm.sql.syntax import ALWAYS

_LISTED = 30


@dataclass(frozen=True)
class Relation:
    """A table or view, with the session through which it is read."""

    session: Session
    name: str  # for messages
    sql_name: str
    fields: dict[str, Field]
    primary_key: tuple[str, ...]
    id: str | None  # as the user chose
    declared_names: dict[str, str]  # of each field's column, as the catalog spells it
    position: Field | None = None  # the number of each row of a file, from 1; such rows come in order by themselves
    may_use_decimal_comma: bool = False

    @property
    def engine(self) -> SqlEngine:
        return self.session.engine

    def rows(self, where: str = ALWAYS) -> str:
        """The FROM and WHERE of a query."""
        return f"FROM {self.sql_name} t" + (self.engine.no_filter if where == ALWAYS else f" WHERE {where}")

    @property
    def all_columns(self) -> str:
        """In place of `t.*`, which would include the columns that cannot be read."""
        columns = list(map(self.engine.passed_on, self.declared_names.values()))
        return ", ".join([*columns, self.position.key] if self.position else columns)

    @property
    def text_columns(self) -> tuple[str, ...]:
        return tuple(name for name, field in self.fields.items() if field.is_structured)

    def only(self, names: Collection[str]) -> "Relation":
        """The relation with these columns alone. It loses its key with any part of it."""
        return replace(
            self,
            fields={name: self.fields[name] for name in names},
            declared_names={name: self.declared_names[name] for name in names},
            primary_key=self.primary_key if all(name in names for name in self.primary_key) else (),
        )

    def order(self) -> list[str]:
        """What stands for input order: `--id`, the primary key, or else all columns."""
        if self.position:
            return [self.position.key]
        nullable = [self.fields[name].key for name in self.ordered_by if name not in self.primary_key]
        key = [self.fields[name].key for name in self.ordered_by if name in self.primary_key]
        return [*self.engine.ordering_by_all(nullable), *key]

    @property
    def ordered_by(self) -> list[str]:
        """The columns of `order`, the first one first."""
        names = dict.fromkeys([*([self.id] if self.id else []), *(self.primary_key or self.fields)])
        return sorted(names, key=self.primary_key.__contains__)


def find_relation(session: Session, options: ReadOptions) -> Relation:
    """Looks up the table of `--table` in the catalog."""
    engine = session.engine
    shown, table = _find_table(session, options.table)
    label = f"{engine.address.public}, table {shown}"
    declared = engine.columns(session.query, table)
    if not declared:
        raise ErsmError(f"{label} has no columns")
    check_width(label, len(declared))
    columns = dict(zip(column_names([column.name for column in declared]), declared, strict=True))
    zones = {
        require_column(column, list(columns), "columns"): str(rule["zone"])
        for column, rule in options.columns.items()
        if rule.get("zone") not in (None, "UTC")
    }
    for zone in set(zones.values()):
        engine.check_zone(session.query, zone)
    fields = {
        name: engine.field(f"t.{engine.name(column.name)}", column.type, zones.get(name, "UTC"))
        for name, column in columns.items()
    }
    places = {name: column.place_in_key for name, column in columns.items() if column.place_in_key}
    key = tuple(sorted(places, key=places.__getitem__))
    chosen = None if options.id is None else require_column(options.id, list(columns), "--id")
    declared_names = {name: column.name for name, column in columns.items()}
    return Relation(session, label, engine.name(*table), fields, key, chosen, declared_names)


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
