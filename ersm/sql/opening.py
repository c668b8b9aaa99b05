"""Opens a database table: live, or read whole for mining."""

from contextlib import closing

from ersm.backends.protocols import Counts
from ersm.columns.plan import make_plan
from ersm.columns.strings import among, strings_of
from ersm.core.exact import bad_weight
from ersm.model.schema import SchemaBuilder
from ersm.options import ReadOptions
from ersm.readers.context_draft import no_resources
from ersm.readers.reading import add_hierarchy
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
from ersm.sql.profile import profile_column
from ersm.sql.relation import find_relation
from ersm.sql.resources import ResourceQueries
from ersm.sql.session import Session


def session_for(source: str, options: ReadOptions) -> Session:
    return Session(engine_for(parse_address(source)), options.timeout, options.show_sql)


def open_table(source: str, options: ReadOptions, notes: list[str]) -> Counts:
    session = session_for(source, options)
    try:
        return _open(session, options, notes)
    except BaseException:
        session.close()
        raise


def _open(session: Session, options: ReadOptions, notes: list[str]) -> SqlCounts:
    relation = find_relation(session, options)
    profiled = {name: profile_column(relation, name, options.missing) for name in relation.fields}
    profiles = {name: profile for name, (profile, _) in profiled.items()}
    if not all(profile.rows for profile in profiles.values()):
        raise no_resources(relation.name)
    plan = make_plan(list(profiles.values()), with_declared(options, relation.primary_key, ()))
    notes += plan.lines()
    columns = {name: SqlColumn(relation, name, plan.rules[name], values) for name, (_, values) in profiled.items()}

    builder = SchemaBuilder()
    facets = [facet for column in columns.values() for facet in facets_of(column, builder)]
    add_hierarchy(builder, options, notes)
    concepts = SqlConcepts(builder.finish(), facets)

    weight = None if plan.weight is None else _weight(columns[plan.weight])
    naming = naming_columns(plan, options, relation.primary_key)
    ids = profiles[naming[0]]
    has_repeats = len(ids.values) + ids.unseen_values < ids.rows or bool(among(ids.values, [""]).any())
    resources = ResourceQueries(relation, columns, weight, naming, has_repeats and naming == (plan.id,))
    return SqlCounts(
        relation,
        concepts,
        resources,
        SqlLookup(resources),
        plan.measures,
        ids.rows,
        lambda: _open(session, options, []),
    )


def _weight(column: SqlColumn) -> str | None:
    """None where every resource weighs 1."""
    relation, engine = column.relation, column.engine
    weight = engine.double(column.numeric.sql)
    is_bad = syntax.negated(f"{weight} > 0")
    if bad := relation.session.query(f"SELECT {engine.fetched(column.field.key)} {relation.rows(is_bad)} LIMIT 1"):
        raise bad_weight(f"{relation.name}, column {column.name!r}", column.field.text(column.field.value(bad[0][0])))
    return weight if relation.session.query(f"SELECT 1 {relation.rows(f'{weight} <> 1')} LIMIT 1") else None


def read_table(source: str, options: ReadOptions, notes: list[str]) -> TextTable:
    """Only each column's distinct values and a code for each cell are kept."""
    with closing(session_for(source, options)) as session:
        relation = find_relation(session, options)
        fields = list(relation.fields.values())
        items, _ = syntax.aliased((session.engine.fetched(field.key) for field in fields), "ersm_")
        encoders = [CellEncoder() for _ in fields]
        for batch in session.batches(
            f"SELECT {', '.join(items)} {relation.rows()} ORDER BY {', '.join(relation.order())}"
        ):
            for encoder, raws in zip(encoders, zip(*batch, strict=True), strict=True):
                encoder.add(raws)
    cells = [
        _respelled(encoder.cells(field.storage == "list"), field)
        for encoder, field in zip(encoders, fields, strict=True)
    ]
    return TextTable.of(relation.name, list(relation.fields), cells, primary_key=relation.primary_key)


def _respelled(cells: Cells, field: Field) -> Cells:
    if field.is_textual:
        return cells
    return Cells.of(cells.codes, strings_of(field.text(field.value(raw)) for raw in cells.values.to_pylist()))
