"""Opens a database table: live, or read whole for mining."""

from collections.abc import Callable
from contextlib import closing

from ersm.backends.protocols import Counts
from ersm.columns.plan import make_plan
from ersm.columns.profile import Profile
from ersm.columns.strings import among, strings_of
from ersm.core.exact import bad_weight, check_weights_add_up
from ersm.core.progress import report
from ersm.model.schema import SchemaBuilder
from ersm.options import ReadOptions
from ersm.readers.context_draft import no_resources
from ersm.readers.reading import with_schema
from ersm.readers.tables.resources import naming_columns, with_declared
from ersm.readers.tables.text_table import CellEncoder, Cells, TextTable
from ersm.sql import syntax
from ersm.sql.address import parse_address
from ersm.sql.column import SqlColumn
from ersm.sql.concepts import SqlConcepts
from ersm.sql.counts import SqlCounts
from ersm.sql.engines import engine_for
from ersm.sql.facets import facets_of
from ersm.sql.field import Field
from ersm.sql.lookup import SqlLookup
from ersm.sql.profile import profile_columns
from ersm.sql.relation import Relation, find_relation
from ersm.sql.resources import ROW_NUMBER, ResourceQueries
from ersm.sql.session import Session
from ersm.sql.unreadable import skipping_unreadable


def session_for(source: str, options: ReadOptions) -> Session:
    return Session(engine_for(parse_address(source)), options.timeout, options.show_sql)


def open_table(source: str, options: ReadOptions, notes: list[str]) -> Counts:
    """Opens the table that a database's address and `options.table` name."""
    session = session_for(source, options)

    def open_now(notes: list[str]) -> SqlCounts:
        return open_relation(find_relation(session, options), options, notes, lambda: open_now([]))

    try:
        return open_now(notes)
    except BaseException:
        session.close()
        raise


def open_relation(
    relation: Relation, options: ReadOptions, notes: list[str], reopen: Callable[[], SqlCounts]
) -> SqlCounts:
    """Infers the rules of the columns and makes their concepts. `reopen` serves a refresh."""
    relation, profiled = skipping_unreadable(
        lambda readable: (readable, profile_columns(readable, options.missing)), relation, options, notes
    )
    profiles = {name: profile for name, (profile, _) in profiled.items()}
    if not (rows := min(profile.rows for profile in profiles.values())):
        raise no_resources(relation.name)
    options, add_hierarchy = with_schema(options, notes)
    declared = with_declared(options, relation.primary_key, relation.text_columns)
    plan = make_plan(list(profiles.values()), declared, relation.may_use_decimal_comma)
    notes += plan.lines()
    columns = {name: SqlColumn(relation, name, rule, profiled[name][1]) for name, rule in plan.rules.items()}

    builder = SchemaBuilder()
    facets = [facet for column in columns.values() for facet in facets_of(column, builder, notes)]
    add_hierarchy(builder)
    concepts = SqlConcepts(builder.finish(), facets)

    weight = None if plan.weight is None else _weight(columns[plan.weight])
    naming = naming_columns(plan, options, relation.primary_key)
    if relation.position and plan.id is None:
        naming = (ROW_NUMBER,)
    needs_numbering = naming == (plan.id,) and _has_repeats_or_blanks(profiles[naming[0]])
    resources = ResourceQueries(relation, columns, weight, naming, needs_numbering)
    return SqlCounts(relation, concepts, resources, SqlLookup(resources), plan.measures, rows, reopen)


def _has_repeats_or_blanks(ids: Profile) -> bool:
    return len(ids.values) + ids.unseen_values < ids.rows or bool(among(ids.values, [""]).any())


def _weight(column: SqlColumn) -> str | None:
    """The SQL for a row's weight, once all weights are checked. None where every row weighs 1."""
    relation, engine = column.relation, column.engine
    weight = engine.double(column.numeric.sql)
    is_bad = syntax.negated(f"{weight} > 0")
    if bad := relation.session.query(f"SELECT {engine.fetched(column.field.key)} {relation.rows(is_bad)} LIMIT 1"):
        raise bad_weight(f"{relation.name}, column {column.name!r}", column.field.text(column.field.value(bad[0][0])))
    extremes = f"SELECT MIN({weight}), MAX({weight}), COUNT(*) {relation.rows()}"
    ((least, greatest, rows),) = relation.session.query(extremes)
    check_weights_add_up(float(greatest), rows)
    return None if least == greatest == 1 else weight


def read_table(source: str, options: ReadOptions, notes: list[str]) -> TextTable:
    """Fetches all rows. Only each column's distinct values and a code for each cell are kept."""
    with closing(session_for(source, options)) as session:
        return skipping_unreadable(_fetch, find_relation(session, options), options, notes)


def _fetch(relation: Relation) -> TextTable:
    fields = list(relation.fields.values())
    items, _ = syntax.aliased((relation.engine.fetched(field.key) for field in fields), "ersm_")
    encoders = [CellEncoder() for _ in fields]
    sql = f"SELECT {', '.join(items)} {relation.rows()} ORDER BY {', '.join(relation.order())}"
    for batch in relation.session.batches(sql):
        report("reading the table")
        for encoder, raws in zip(encoders, zip(*batch, strict=True), strict=True):
            encoder.add(raws)
    cells = [
        _respelled(encoder.cells(field.storage == "list"), field)
        for encoder, field in zip(encoders, fields, strict=True)
    ]
    declared = {"primary_key": relation.primary_key, "text_columns": relation.text_columns}
    return TextTable.of(relation.name, list(relation.fields), cells, **declared)


def _respelled(cells: Cells, field: Field) -> Cells:
    if field.is_textual:
        return cells
    return Cells.of(cells.codes, strings_of(field.text(field.value(raw)) for raw in cells.values.to_pylist()))
