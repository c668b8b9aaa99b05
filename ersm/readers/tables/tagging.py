"""Rows of (resource, tag) or (user, resource, tag), with their companion tables."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ersm.columns.blocks import column_block
from ersm.columns.concepts import ConceptMaker
from ersm.columns.infer import MISSING
from ersm.columns.plan import make_plan
from ersm.columns.strings import among, matching, picked, strings_of
from ersm.core.arrays import Array, distinct, integers
from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.text import counted, unique_names
from ersm.model.categorization import Taggings
from ersm.model.names import find_column
from ersm.model.schema import SchemaBuilder
from ersm.options import TAGGING_OPTIONS, FilePath, ReadOptions
from ersm.readers.context_draft import ContextDraft, no_resources, numbered
from ersm.readers.tables.resources import read_rows, weights_of
from ersm.readers.tables.text_table import Cells, TextTable

TableReader = Callable[[FilePath], TextTable]


def as_tagging(table: TextTable, options: ReadOptions, notes: list[str]) -> ReadOptions | None:
    """The options with the roles of the columns named, if these are tagging rows."""
    is_asked = any(getattr(options, option) is not None for option in TAGGING_OPTIONS)
    if not is_asked and (options.facets is not None or options.id is not None or options.columns):
        return None
    roles = {name.lower(): name for name in table.columns}
    if is_asked or roles.keys() == {"resource", "tag"} or roles.keys() >= {"user", "resource", "tag"}:
        resource, tag = options.resource or roles.get("resource"), options.tag or roles.get("tag")
        if resource is None or tag is None:
            raise ErsmError("tagging rows need both --resource and --tag to name their columns")
        return replace(options, resource=resource, tag=tag, user=options.user or roles.get("user"))
    if len(table.columns) == 2 and not table.has_header and not options.no_header:
        first, second = table.columns.values()
        pairs = first.codes.astype(np.int64) * len(second.values) + second.codes
        if len(distinct(pairs)) == table.rows >= 2 * max(len(first.values), len(second.values)):
            notes.append(Caveat(f"{table.name}: taken for rows of a resource and a tag; --no-header reads a table"))
            return replace(options, resource="1", tag="2")
    return None


def read_tagging(table: TextTable, options: ReadOptions, read_table: TableReader, notes: list[str]) -> ContextDraft:
    if not table.rows:
        raise no_resources(table.name)
    resource = table.column_name(str(options.resource), "--resource")
    tag = table.column_name(str(options.tag), "--tag")
    user = None if options.user is None else table.column_name(options.user, "--user")
    roles = {resource: "resources", tag: "tags", user: "users"}
    roles |= {
        find_column(name, list(table.columns)): "weights" for name in (options.weight, options.user_weight) if name
    }
    width = max(map(len, table.columns))
    notes += [f"  {name:{width}}  {roles.get(name, 'not used')}" for name in table.columns]
    if options.resource_table is None:
        for option in ("id", "facets", "measures"):
            if getattr(options, option):
                raise ErsmError(f"for tagging rows, --{option} names columns of --resource-table, which is not given")

    resources, names = _keys(table, resource)
    draft = ContextDraft(SchemaBuilder(), numbered(len(names)))
    weight = options.weight
    if options.resource_table is not None:
        further = read_table(options.resource_table)
        weight = weight and find_column(weight, list(table.columns))
        draft, resources, names = _joined(further, resource, resources, names, options, weight is None, notes)
    if draft.ids is None:
        draft.name_resources(names)
    if weight is not None:
        draft.weights = np.ones(len(names))
        _fill_weights(draft.weights, resources, table, table.column_name(weight, "--weight"), options)

    tags = table.columns[tag]
    given = {"type": "text", "missing": (*options.missing, *_placeholders(tags, resources))}
    if options.tag_names is not None:
        tags = _named(tags, read_table(options.tag_names), tag, notes)
        given["kind"] = "values"
    rules = {tag: given | dict(options.columns.get(tag, {}))}
    tag_options = replace(options, id=None, weight=None, measures=(), facets=(tag,), columns=rules, read_as=None)
    plan = make_plan(replace(table, columns={tag: tags}).profiles(), tag_options)
    rule = plan.rules[tag]
    notes += [f"{tag}: {rule}", *plan.caveats]
    block = column_block(ConceptMaker(draft.builder, None, rule, notes), tags.codes, tags.values, None)
    draft.tag_rules = plan.settled()
    concepts = block.classes.take(block.codes)
    users, user_weights = _users(table, user, options, read_table)
    rows = concepts.owners()
    draft.taggings, draft.tagged = Taggings(users[rows], resources[rows], concepts.items, user_weights), True
    return draft


def _placeholders(tags: Cells, resources: Array) -> list[str]:
    """`NA` or `null` stands for no tag where it is always a resource's only one. Elsewhere it is a tag."""
    is_marker = matching(tags.values, MISSING)
    is_tagged = np.zeros(int(resources.max()) + 1, bool)
    is_tagged[resources[(~is_marker & matching(tags.values, "."))[tags.codes]]] = True
    is_marker[tags.codes[is_tagged[resources]]] = False
    return list(picked(tags.values, is_marker).to_pylist())


def _keys(table: TextTable, column: str) -> tuple[Array, list[str]]:
    """Each row's code, in order of first appearance, and the names."""
    cells = table.columns[column]
    if (is_blank := among(cells.values, [""])).any():
        raise ErsmError(f"{table.where(int(is_blank[cells.codes].argmax()))}: the {column!r} cell is blank")
    return cells.codes.astype(np.int64), cells.values.to_pylist()


def _rows_by_key(table: TextTable, like: str) -> tuple[str, dict[str, int]]:
    """A companion's key is its column of the same name, or else its first."""
    if not table.rows:
        raise ErsmError(f"{table.name} has no rows")
    key = find_column(like, list(table.columns)) or next(iter(table.columns))
    codes, names = _keys(table, key)
    rows: dict[str, int] = {}
    for row, code in enumerate(codes.tolist()):
        if rows.setdefault(names[code], row) != row:
            hint = "" if key == like else f"; if the keys are in another column, name that one {like!r}"
            raise ErsmError(f"{table.where(row)}: the key {names[code]!r} comes twice in {key!r}{hint}")
    return key, rows


def _joined(
    further: TextTable,
    column: str,
    resources: Array,
    names: list[str],
    options: ReadOptions,
    weighs: bool,
    notes: list[str],
) -> tuple[ContextDraft, Array, list[str]]:
    """The resources are the rows of the further table, and then any others that have tags."""
    key, rows = _rows_by_key(further, column)
    listed = len(rows)
    row_of = integers(rows.setdefault(name, len(rows)) for name in names)
    if len(rows) - listed == len(names):
        raise ErsmError(f"no value of {column!r} is in the column {key!r} of {further.name}")
    if len(rows) > listed:
        if weighs and options.weight is not None:
            raise ErsmError(f"{further.name} has no row, and so no weight, for {list(rows)[listed]!r}")
        further = further.take(np.append(np.arange(listed), np.full(len(rows) - listed, -1)))
    keys = Cells(np.arange(len(rows), dtype=np.uint32), strings_of(rows))
    note = f"{further.name}: {len(rows) - len(names):,} rows have no tags; {len(rows) - listed:,} resources no row"
    notes.append(Caveat(note) if len(rows) > listed else note)
    rules = {name: rule for name, rule in options.columns.items() if name != options.tag}
    further_options = replace(options, id=options.id or key, weight=options.weight if weighs else None, columns=rules)
    draft = read_rows(replace(further, columns=further.columns | {key: keys}), further_options, notes)
    return draft, row_of[resources], list(rows)


def _named(tags: Cells, names: TextTable, column: str, notes: list[str]) -> Cells:
    key, rows = _rows_by_key(names, column)
    if len(names.columns) < 2:
        raise ErsmError(f"{names.name} needs two columns: each tag's key and its name")
    cells = next(cells for name, cells in names.columns.items() if name != key)
    texts, codes, keys = cells.values.to_pylist(), cells.codes.tolist(), tags.values.to_pylist()
    if unnamed := sum(bool(tag) and tag not in rows for tag in keys):
        notes.append(Caveat(f"{names.name} lacks {counted(unnamed, 'tag')}; each keeps its key as its name"))
    return Cells(tags.codes, strings_of(unique_names((tag in rows and texts[codes[rows[tag]]]) or tag for tag in keys)))


def _users(table: TextTable, user: str | None, options: ReadOptions, read_table: TableReader) -> tuple[Array, Array]:
    if user is None:
        if options.user_weight is not None or options.user_table is not None:
            raise ErsmError("--user-weight and --user-table need --user")
        return np.zeros(table.rows, np.int64), np.ones(1)
    users, names = _keys(table, user)
    weights = np.ones(len(names))
    if options.user_table is not None:
        listed = read_table(options.user_table)
        key, rows = _rows_by_key(listed, user)
        if absent := [name for name in names if name not in rows]:
            raise ErsmError(f"{listed.name} has no row for the user {absent[0]!r}")
        column = options.user_weight or next((name for name in listed.columns if name != key), "weight")
        weights = _weights(listed, listed.column_name(column, "--user-weight"), options)[[rows[n] for n in names]]
    elif options.user_weight is not None:
        _fill_weights(weights, users, table, table.column_name(options.user_weight, "--user-weight"), options)
    return users, weights


def _weights(table: TextTable, column: str, options: ReadOptions) -> Array:
    alone = replace(table, columns={column: table.columns[column]})
    plan = make_plan(alone.profiles(), ReadOptions(weight=column, decimal=options.decimal), table.may_use_decimal_comma)
    return weights_of(table, column, plan.rules[column])


def _fill_weights(weights: Array, owners: Array, table: TextTable, column: str, options: ReadOptions) -> None:
    by_row = _weights(table, column, options)
    weights[owners[::-1]] = by_row[::-1]
    if len(differing := np.flatnonzero(weights[owners] != by_row)):
        raise ErsmError(f"{table.where(int(differing[0]))}: {column!r} differs from an earlier row's for the same key")
