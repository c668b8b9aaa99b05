"""The rules for a whole table: what the user chose, what an earlier reading settled, and the rest inferred."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ersm.columns.caveats import column_caveats
from ersm.columns.infer import MOST_VALUES, Inference, Parsed, TableStyle
from ersm.columns.profile import Profile
from ersm.columns.rule import Rule
from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.progress import report
from ersm.core.text import counted
from ersm.model.names import require_column
from ersm.options import ReadOptions

_WIDE_MARKS = 8  # so many columns of 0 and 1 are marks, whatever else the table holds
_NAMING_KEYS = ("kind", "type", "limits", "separator", "brackets", "path")  # of a rule: they decide the concepts' names


@dataclass(frozen=True)
class Plan:
    rules: dict[str, Rule]  # of every column but the hidden
    id: str | None
    weight: str | None
    measures: list[str]
    caveats: list[Caveat]
    hidden: list[str]
    parsed: dict[str, Parsed]  # the values of each column's profile

    def lines(self) -> list[str]:
        """How each column was read, and then the caveats."""
        width = min(40, max(map(len, self.rules), default=0))
        marks = [name for name, rule in self.rules.items() if rule.kind == "mark"]
        is_cross = all(rule.kind in ("mark", "shown") for rule in self.rules.values())
        summary = f"{'a cross table: ' if is_cross else ''}{counted(len(marks), 'column')} of marks, each a concept"
        lines = [summary] if marks else []
        listed = {name: rule for name, rule in self.rules.items() if rule.kind != "mark" or len(marks) <= 40}
        listed |= dict.fromkeys(self.hidden, Rule("hidden"))
        return [*lines, *(f"  {name:{width}}  {rule}" for name, rule in listed.items()), *self.caveats]

    def settled(self) -> dict[str, dict[str, Any]]:
        """Each column's rule in plain values, for an index to keep. A blank column has settled nothing."""
        return {
            name: rule.summary() | {"is_id": name == self.id}
            for name, rule in self.rules.items()
            if rule.note != "blank throughout"
        }


def make_plan(profiles: Sequence[Profile], options: ReadOptions, may_use_decimal_comma: bool = False) -> Plan:
    names = [profile.name for profile in profiles]
    key = None if options.id is None else require_column(options.id, names, "--id")
    weight = None if options.weight is None else require_column(options.weight, names, "--weight")
    measures = [require_column(name, names, "--measures") for name in options.measures]
    facets = None if options.facets is None else {require_column(name, names, "--facets") for name in options.facets}
    roles = dict.fromkeys(measures, "a measure") | {weight: "the weight", key: "the id"}
    chosen = {require_column(name, names, "--read-as"): fields for name, fields in (options.read_as or {}).items()}
    given = _given_fields(names, options, facets or set(), chosen)
    if weight is not None:
        given[weight]["type"] = "number"
    hidden = [name for name in names if given[name].get("kind") == "hidden"]
    if needed := next((name for name in hidden if name in roles), None):
        raise ErsmError(f"column {needed!r} is {roles[needed]}, so it cannot be hidden")
    if hidden and len(hidden) == len(names):
        raise ErsmError("every column is hidden")

    columns = [
        _inference(profile, given[profile.name], options, profile.name in measures)
        for profile in profiles
        if profile.name not in hidden
    ]
    style = TableStyle(
        options.decimal
        or _agreed(column.shows_decimal for column in columns)
        or ("?" if may_use_decimal_comma else None),
        options.date_order or _agreed(column.shows_date_order for column in columns),
        options.date_order is not None,
    )
    free = [column for column in columns if column.name not in roles]
    is_cross = _is_cross_table(free)
    has_many_marks = sum(column.is_marks and column.distinct > 0 for column in free) >= _WIDE_MARKS

    rules = {}
    for done, column in enumerate(columns):
        report("reading the columns", done / len(columns))
        name, is_open = column.name, "kind" not in column.given
        is_facet = None if facets is None or "kind" in chosen.get(name, ()) else name in facets
        holds_names = is_cross and not column.is_marks and not column.hints.is_prose
        if is_facet is None and is_open and (name in roles or holds_names):
            is_facet = False
        is_mark = column.is_marks and is_facet is not False and is_open
        if is_mark and is_cross:
            rule = Rule("mark", missing=column.missing)
        else:
            rule = column.rule(_with_earlier(style, options.earlier_rules.get(name)), is_facet)
            if is_mark and has_many_marks and column.distinct:
                rule = Rule("mark", rule.type, rule.missing)
        if name in measures and rule.type != "number":
            raise ErsmError(f"--measures: {name!r} is not a column of numbers")
        rules[name] = replace(rule, declared=options.declared_names)

    if key is None:
        earlier = (name for name, rule in options.earlier_rules.items() if rule.get("is_id") and name in rules)
        key = next(earlier, None) or _naming_column(free, rules, is_cross)
    for holder, role in (roles | {key: "the id"}).items():
        if holder is not None and rules[holder].kind == "shown":
            rules[holder] = replace(rules[holder], note=role)
    caveats = [caveat for column in columns for caveat in column_caveats(column, rules[column.name])]
    parsed = {column.name: column.parsed(rules[column.name]) for column in columns}
    return Plan(rules, key, weight, measures, caveats, hidden, parsed)


def _given_fields(
    names: list[str], options: ReadOptions, facets: set[str], chosen: Mapping[str, Mapping[str, Any]]
) -> dict[str, dict[str, Any]]:
    """For each column, the fields of its rule that are set: by the config, then the flags, then `--read-as`."""
    by_flags = {name: True for name in ("lowercase", "keep_case") if getattr(options, name)}
    given: dict[str, dict[str, Any]] = {name: dict(by_flags) for name in names}
    for name, fields in options.columns.items():
        given[name if name in given else require_column(name, names, "columns")].update(fields)
    for name in facets:
        if given[name].get("kind") in ("shown", "hidden"):
            del given[name]["kind"]
    for name, fields in chosen.items():
        is_replaced = "kind" in fields or "type" in fields
        given[name] = {key: value for key, value in given[name].items() if not is_replaced or key not in _NAMING_KEYS}
        given[name].update(fields)
    return given


def _inference(profile: Profile, given: dict[str, Any], options: ReadOptions, is_measure: bool) -> Inference:
    """Where an index is brought up to date, what decided the names of its concepts is taken as given."""
    column = Inference(profile, given, options.missing)
    earlier = options.earlier_rules.get(profile.name)
    if earlier is not None and _still_fits(earlier, column):
        kept = {key: earlier[key] for key in _NAMING_KEYS if key in earlier}
        column = Inference(profile, {"path": ""} | kept | given, options.missing)
        column.is_remembered = "type" not in given
    elif (
        is_measure and "type" not in given and column.type != "number" and column.is_mostly("number")
    ):  # such as whole numbers of 19 digits
        column = Inference(profile, given | {"type": "number"}, options.missing)
    return column


def _still_fits(earlier: Mapping[str, Any], column: Inference) -> bool:
    if earlier["kind"] == "mark":
        return column.is_marks or "kind" in column.given
    if earlier["kind"] in ("values", "years") and column.distinct > MOST_VALUES:
        return False
    return earlier["type"] in ("text", column.type) or column.is_mostly(earlier["type"])


def _with_earlier(style: TableStyle, earlier: Mapping[str, Any] | None) -> TableStyle:
    """An earlier reading settles what the values now leave open."""
    if earlier is None:
        return style
    return style._replace(
        decimal=earlier.get("decimal", style.decimal), date_order=style.date_order or earlier.get("date_order")
    )


def _agreed(shown: Iterable[str | None]) -> str | None:
    found = set(shown) - {None}
    return found.pop() if len(found) == 1 else None


def _is_cross_table(columns: Sequence[Inference]) -> bool:
    """Whether it holds marks throughout, apart from names and remarks."""
    others = [column for column in columns if not column.is_marks and not column.hints.is_prose]
    has_marks = any(column.distinct for column in columns if column.is_marks)
    return has_marks and all(_holds_names(column, column is columns[0], len(others) == 1) for column in others)


def _holds_names(column: Inference, is_first: bool, is_alone: bool) -> bool:
    if column.hints.is_key:
        return column.distinct * 2 > column.present
    if column.number_style.decimals:
        return is_first and column.is_counter
    return (is_first or is_alone) and column.distinct >= 0.75 * column.profile.rows


def _naming_column(columns: Sequence[Inference], rules: dict[str, Rule], is_cross: bool) -> str | None:
    """The column whose cells name the resources, if any does."""
    for column in sorted(columns, key=lambda column: (column.hints.is_prose, column.present < column.profile.rows)):
        rule = rules[column.name]
        is_patchy = column.present < column.profile.rows and not (column is columns[0] or column.hints.is_key)
        if rule.kind != "shown" or (is_cross and column.is_marks) or is_patchy or not column.present:
            continue
        if is_cross or (column.is_unique and (rule.type == "text" or rule.note == "a key" or column.hints.is_key)):
            return column.name
        if column is columns[0] and rule.type == "text" and column.distinct >= 0.99 * column.present:
            return column.name
    return None
