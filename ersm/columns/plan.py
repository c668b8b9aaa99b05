"""The rules for a whole table: what the user chose, and the rest inferred."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ersm.columns.infer import Customs, Inference
from ersm.columns.numbers import STRAY_VALUES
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
    remarks: list[str]

    def lines(self) -> list[str]:
        """How each column was read."""
        width = min(40, max(map(len, self.rules), default=0))
        marks = [name for name, rule in self.rules.items() if rule.kind == "mark"]
        summary = [f"a cross table: {counted(len(marks), 'column')} of marks, each a concept"] if marks else []
        listed = {name: rule for name, rule in self.rules.items() if rule.kind != "mark" or len(marks) <= 40}
        return summary + [f"  {name:{width}}  {rule}" for name, rule in listed.items()] + self.remarks


def make_plan(profiles: Sequence[Profile], options: ReadOptions, may_use_decimal_comma: bool = False) -> Plan:
    names = [profile.name for profile in profiles]
    key = None if options.id is None else require_column(options.id, names, "--id")
    weight = None if options.weight is None else require_column(options.weight, names, "--weight")
    measures = [require_column(name, names, "--measures") for name in options.measures]
    facets = None if options.facets is None else {require_column(name, names, "--facets") for name in options.facets}
    known = set(names)
    given = {
        name if name in known else require_column(name, names, "columns"): dict(fields)
        for name, fields in options.columns.items()
    }
    roles = dict.fromkeys(measures, "a measure") | {weight: "the weight", key: "the id"}
    given = {name: ({"lowercase": True} if options.lowercase else {}) | given.get(name, {}) for name in names}
    for name in facets or ():
        if given[name].get("kind") == "shown":
            del given[name]["kind"]
    if weight is not None:
        given[weight]["type"] = "number"

    columns = [Inference(profile, given[profile.name], options.missing) for profile in profiles]
    customs = Customs(
        options.decimal
        or _agreed(column.shows_decimal for column in columns)
        or ("?" if may_use_decimal_comma else None),
        options.date_order or _agreed(column.shows_date_order for column in columns),
        options.date_order is not None,
    )
    is_cross = _is_cross_table([column for column in columns if column.name not in roles])

    rules = {}
    for column in columns:
        name = column.name
        is_facet = name in facets if facets is not None else None
        holds_names = is_cross and not column.is_marks and not column.is_named_as_prose
        if is_facet is None and "kind" not in column.given and (name in roles or holds_names):
            is_facet = False
        if is_cross and column.is_marks and is_facet is not False and "kind" not in column.given:
            rules[name] = Rule("mark", missing=column.missing)
        else:
            rules[name] = column.rule(customs, is_facet)
        if name in measures and rules[name].type != "number":
            raise ErsmError(f"--measures: {name!r} is not a column of numbers")

    if key is None:
        key = _naming_column([column for column in columns if column.name not in roles], rules, is_cross)
    for holder, role in (roles | {key: "the id"}).items():
        if holder is not None and rules[holder].kind == "shown":
            rules[holder] = replace(rules[holder], note=role)
    return Plan(rules, key, weight, measures, list(_remarks(columns, rules)))


def _agreed(shown: Iterable[str | None]) -> str | None:
    found = set(shown) - {None}
    return found.pop() if len(found) == 1 else None


def _remarks(columns: Sequence[Inference], rules: dict[str, Rule]) -> Iterator[str]:
    for column in columns:
        rule = rules[column.name]
        if rule.kind == "values" and rule.type == "text" and not rule.lowercase and (twins := column.case_twins()):
            yield f"{column.name}: values such as {twins[0]!r} and {twins[1]!r} stay apart; --lowercase merges them"
        if strays := column.strays(rule):
            listed = ", ".join(repr(stray[:30]) for stray in strays[:STRAY_VALUES])
            yield f"{column.name}: text among the {rule.type}s, such as {listed}, stays text; --missing leaves it out"


def _is_cross_table(columns: Sequence[Inference]) -> bool:
    """Marks throughout, apart from names and remarks."""
    others = [column for column in columns if not column.is_marks and not column.is_named_as_prose]
    has_marks = any(column.distinct for column in columns if column.is_marks)
    return has_marks and all(_holds_names(column, column is columns[0], len(others) == 1) for column in others)


def _holds_names(column: Inference, is_first: bool, is_alone: bool) -> bool:
    if column.is_named_as_key:
        return column.distinct * 2 > column.present
    if column.decimals:
        return is_first and column.is_counter
    return (is_first or is_alone) and column.distinct >= 0.75 * column.profile.rows


def _naming_column(columns: Sequence[Inference], rules: dict[str, Rule], is_cross: bool) -> str | None:
    for column in sorted(columns, key=lambda column: (column.is_named_as_prose, column.present < column.profile.rows)):
        rule = rules[column.name]
        is_patchy = column.present < column.profile.rows and not (column is columns[0] or column.is_named_as_key)
        if rule.kind != "shown" or (is_cross and column.is_marks) or is_patchy or not column.present:
            continue
        if is_cross or (column.is_unique and (rule.type == "text" or rule.note == "a key" or column.is_named_as_key)):
            return column.name
        if column is columns[0] and rule.type == "text" and column.distinct >= 0.99 * column.present:
            return column.name
    return None
