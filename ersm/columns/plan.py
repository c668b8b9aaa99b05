"""The rules for a whole table: what the user chose, and the rest inferred."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ersm.columns.infer import Inference
from ersm.columns.profile import Profile
from ersm.columns.rule import Rule
from ersm.core.errors import ErsmError
from ersm.core.text import counted
from ersm.model.names import require_column
from ersm.options import ReadOptions


@dataclass(frozen=True)
class Plan:
    rules: dict[str, Rule]
    id: str | None
    weight: str | None
    measures: list[str]

    def lines(self) -> list[str]:
        """How each column was read."""
        width = min(30, max(map(len, self.rules), default=0))
        marks = [name for name, rule in self.rules.items() if rule.kind == "mark"]
        summary = [f"a cross table: {counted(len(marks), 'column')} of marks, each a concept"] if marks else []
        listed = {name: rule for name, rule in self.rules.items() if rule.kind != "mark" or len(marks) <= 40}
        return summary + [f"  {name:{width}}  {rule}" for name, rule in listed.items()]


def make_plan(profiles: Sequence[Profile], options: ReadOptions, may_use_decimal_comma: bool = False) -> Plan:
    names = [profile.name for profile in profiles]
    key = None if options.id is None else require_column(options.id, names, "--id")
    weight = None if options.weight is None else require_column(options.weight, names, "--weight")
    measures = [require_column(name, names, "--measures") for name in options.measures]
    facets = None if options.facets is None else {require_column(name, names, "--facets") for name in options.facets}
    given = {require_column(name, names, "columns"): dict(fields) for name, fields in options.columns.items()}
    roles = dict.fromkeys(measures, "a measure") | {weight: "the weight", key: "the id"}
    if weight is not None:
        given[weight] = given.get(weight, {}) | {"type": "number"}

    columns = [Inference(profile, given.get(profile.name, {}), options.missing) for profile in profiles]
    shown_decimals = {column.shows_decimal for column in columns} - {None}
    decimal = options.decimal or (
        shown_decimals.pop() if len(shown_decimals) == 1 else "?" if may_use_decimal_comma else None
    )
    is_cross = _is_cross_table([column for column in columns if column.name not in roles])

    rules = {}
    for column in columns:
        name = column.name
        is_facet = name in facets if facets is not None else None
        if is_facet is None and "kind" not in column.given and (name in roles or (is_cross and not column.is_marks)):
            is_facet = False
        if is_cross and column.is_marks and is_facet is not False and "kind" not in column.given:
            rules[name] = Rule("mark", missing=column.missing)
        else:
            rules[name] = column.rule(decimal, options.date_order, is_facet)
        if name in measures and rules[name].type != "number":
            raise ErsmError(f"--measures: {name!r} is not a column of numbers")

    if key is None:
        key = _naming_column([column for column in columns if column.name not in roles], rules, is_cross)
    for name, role in (roles | {key: "the id"}).items():
        if name is not None and rules[name].kind == "shown":
            rules[name] = replace(rules[name], note=role)
    return Plan(rules, key, weight, measures)


def _is_cross_table(columns: Sequence[Inference]) -> bool:
    """Marks throughout, apart from names."""
    others = [column for column in columns if not column.is_marks]
    has_marks = any(column.distinct for column in columns if column.is_marks)
    return has_marks and all(_holds_names(column, is_first=column is columns[0]) for column in others)


def _holds_names(column: Inference, is_first: bool) -> bool:
    if column.is_named_as_key:
        return column.distinct * 2 > column.present
    return is_first and not column.decimals and column.distinct >= 0.75 * column.profile.rows


def _naming_column(columns: Sequence[Inference], rules: dict[str, Rule], is_cross: bool) -> str | None:
    for column in columns:
        rule = rules[column.name]
        if rule.kind != "shown" or (is_cross and column.is_marks) or column.present < column.profile.rows:
            continue
        if is_cross or (column.is_unique and (rule.type == "text" or rule.note == "a key" or column.is_named_as_key)):
            return column.name
        if column is columns[0] and rule.type == "text" and column.distinct >= 0.99 * column.present:
            return column.name
    return None
