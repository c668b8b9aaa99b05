"""Options from keywords and a YAML config, checked; and the config that a plan amounts to."""

import dataclasses
import math
import os
import zoneinfo
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from ersm.columns.rule import DATE_ORDERS, RULE_KEYS, Kind
from ersm.core.errors import ErsmError, suggestions
from ersm.core.exact import as_float
from ersm.model.context import Order
from ersm.model.names import split_terms, unquoted
from ersm.options import ReadOptions
from ersm.readers.formats import resolve_format_name
from ersm.readers.yaml_json import fields_of, from_python, is_empty, list_of, load_yaml, pairs_of, read_yaml, text_of

if TYPE_CHECKING:
    from ersm.columns.plan import Plan

_OPTIONS = {field.name: field for field in dataclasses.fields(ReadOptions) if field.metadata or field.name == "columns"}
_TYPE_OF_KIND = {"ranges": "number", "years": "number", "dates": "date", "list": "text"}
_CHOICES = {
    "decimal": (".", ","),
    "engine": ("memory", "duckdb"),
    "date_order": tuple(DATE_ORDERS),
    "kind": get_args(Kind),
    "type": get_args(Order),
}


def make_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """Keywords win over the config that they name."""
    for key in keywords.keys() - _OPTIONS.keys():
        raise ErsmError(f"there is no option {key!r}.{suggestions(key, _OPTIONS)}")
    values = {}
    if (config := keywords.get("config")) is not None:
        allowed = tuple(key for key in _OPTIONS if key != "config")
        for key, value in fields_of(read_yaml(config), allowed, str(config)).items():
            if not is_empty(value):
                values[key] = _checked(key, value, f"{config}: {key}")
                if _OPTIONS[key].metadata.get("metavar") == "FILE":
                    values[key] = Path(config).parent / Path(values[key]).expanduser()
    for key, value in keywords.items():
        if value is not None:
            values[key] = _checked(key, from_python(value), "--" + key.replace("_", "-"))
    _require(
        values.get("date_order") in (None, "dmy", "mdy", "ymd"),
        "--date-order",
        "dmy, mdy or ymd",
        values.get("date_order"),
    )
    if values.get("no_header") and "header_row" in values:
        raise ErsmError("give --header-row or --no-header, not both")
    return ReadOptions(**values)


def _checked(key: str, value: Any, where: str) -> Any:
    if key == "read_as" and isinstance(value, str):
        value = load_yaml(value if value.lstrip().startswith("{") else f"{{{value}}}", where)
    if key in ("columns", "read_as"):
        return {name: _rule_fields(fields, f"{where}: {name}") for name, fields in pairs_of(value, where)}
    if key in ("facets", "measures", "missing", "relations", "units", "order"):
        listed = map(unquoted, split_terms(value)) if isinstance(value, str) else list_of(value)
        return tuple(text_of(member, where) for member in listed)
    if key == "limits":
        levels = list_of(value)
        levels = levels if all(isinstance(level, list) for level in levels) else [levels]
        limits = tuple(tuple(sorted(as_float(limit) for limit in level)) for level in levels if level)
        _require(all(math.isfinite(limit) for level in limits for limit in level), where, "numbers", value)
        return limits
    text = text_of(value, where)
    if key in ("no_header", "show_sql", "brackets", "lowercase", "keep_case"):
        _require(text.lower() in ("true", "false", "yes", "no"), where, "true or false", text)
        return text.lower() in ("true", "yes")
    if key in ("epsilon", "timeout"):
        number = as_float(text)
        _require(0 <= number < 1 or key == "timeout", where, "at least 0 and under 1", text)
        _require(0 < number < 1e6 or key == "epsilon", where, "a number of seconds", text)
        return number
    if key in ("header_row", "skip", "skip_footer"):
        least = 1 if key == "header_row" else 0
        _require(
            text.isdecimal() and len(text) < 12 and int(text) >= least, where, f"a whole number from {least}", text
        )
        return int(text)
    if key == "format":
        return resolve_format_name(text, where)
    if key == "separator":
        _require(bool(text), where, "one character or more", text)
    if key in _CHOICES:
        text = text.lower()
        _require(text in _CHOICES[key], where, f"one of {' '.join(_CHOICES[key])}", text)
    elif key == "delimiter":
        text = "\t" if text in ("tab", r"\t") else text
        _require(len(text.encode()) == 1 and text not in '"\r\n', where, "one character", text)
    elif key == "zone":
        _require(text in zoneinfo.available_timezones(), where, "a time zone such as Europe/Paris", text)
    return text


def _require(holds: bool, where: str, wanted: str, value: object) -> None:
    if not holds:
        raise ErsmError(f"{where} must be {wanted}, not {value!r}")


def _rule_fields(value: Any, where: str) -> dict[str, Any]:
    fields = {"kind": value} if isinstance(value, str) else fields_of(value, RULE_KEYS, where)
    rule = {key: _checked(key, member, f"{where}: {key}") for key, member in fields.items()}
    if (needed := _TYPE_OF_KIND.get(rule.get("kind", ""))) and "type" in rule:
        _require(rule["type"] == needed, f"{where}: the type of kind {rule['kind']}", needed, rule["type"])
    return rule


def given_options(options: ReadOptions) -> dict[str, Any]:
    """What differs from the defaults, in plain values that `make_options` takes from any folder.

    A `--config` is replaced by what it said.
    """
    given: dict[str, Any] = {}
    for key, field in _OPTIONS.items():
        if key not in ("config", "show_sql", "list") and (value := getattr(options, key)) not in (field.default, {}):
            is_file = field.metadata.get("metavar") == "FILE"
            given[key] = os.path.abspath(os.path.expanduser(value)) if is_file else _plain(value)
    return given


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(member) for member in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def config_text(options: ReadOptions, plan: "Plan | None") -> str:
    """YAML for `--config`: the options that were given, and with a `plan` the whole rule of every column."""
    import yaml

    config = given_options(options)
    if plan:
        config = {key: value for key, value in config.items() if key not in ("facets", "columns", "read_as")}
        if plan.id:
            config["id"] = plan.id
        rules = {name: _plain(rule.config()) for name, rule in plan.rules.items()}
        config["columns"] = rules | dict.fromkeys(plan.hidden, "hidden")
    flow_style = None if config.keys() & {"columns", "read_as"} else False
    return yaml.safe_dump(config, sort_keys=False, default_flow_style=flow_style, allow_unicode=True, width=120)
