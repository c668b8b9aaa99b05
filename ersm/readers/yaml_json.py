"""YAML and JSON as `Pairs`, lists and text. Scalars stay text, and repeated keys are all kept."""

import json
from collections.abc import Mapping
from typing import Any

import yaml

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError


class Pairs(tuple[tuple[str, Any], ...]):
    """A mapping's entries."""


_BaseLoader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Loader(_BaseLoader):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Pairs:
        pairs = self.construct_pairs(node, deep)
        own = [(key, value) for key, value in pairs if key != "<<"]
        merged = [each for key, value in pairs if key == "<<" for each in (value if type(value) is list else [value])]
        if not all(isinstance(key, str) for key, _ in pairs) or not all(isinstance(each, Pairs) for each in merged):
            raise yaml.constructor.ConstructorError(None, None, "a key must be a name", node.start_mark)
        inherited = {key: value for each in reversed(merged) for key, value in each}
        keys = {key for key, _ in own}
        return Pairs([*own, *(pair for pair in inherited.items() if pair[0] not in keys)])


def load_yaml(text: str, name: str) -> Any:
    try:
        _check_size(text, name)
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        place = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ErsmError(f"{name}{place}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise ErsmError(f"{name}: {str(error).splitlines()[0]}") from error


def _check_size(text: str, name: str) -> None:
    """Counts what aliases would expand to, without expanding them."""
    anchors: dict[str | None, tuple[int, int]] = {}
    open_nodes: list[tuple[str | None, int]] = []
    deepest: list[int] = [0]
    nodes = from_aliases = 0
    for event in yaml.parse(text, _BaseLoader):
        nodes += 1
        if isinstance(event, yaml.AliasEvent):
            size, depth = anchors.get(event.anchor, (1, 0))
            nodes, from_aliases = nodes + size, from_aliases + size
            deepest[-1] = max(deepest[-1], depth)
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            deepest.append(0)
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, first), depth = open_nodes.pop(), deepest.pop() + 1
            anchors[anchor] = nodes - first, depth
            deepest[-1] = max(deepest[-1], depth)
        if len(open_nodes) + deepest[-1] > limits.YAML_NESTING:
            raise LimitError(f"{name} is nested more than {limits.YAML_NESTING} deep")
        if from_aliases > limits.YAML_ALIAS_NODES:
            raise LimitError(f"the aliases in {name} expand to more than {limits.YAML_ALIAS_NODES:,} values")


_JSON = json.JSONDecoder(object_pairs_hook=Pairs, parse_float=str, parse_int=str, parse_constant=str)


def load_json(text: str, name: str, first_line: int = 1) -> Any:
    try:
        return _JSON.decode(text)
    except json.JSONDecodeError as error:
        raise ErsmError(f"{name}, line {first_line + error.lineno - 1}: not JSON: {error.msg}") from error
    except RecursionError as error:
        raise LimitError(f"{name} is nested too deep") from error


def from_python(value: Any) -> Any:
    if isinstance(value, Mapping):
        return Pairs((str(key), from_python(member)) for key, member in value.items())
    if isinstance(value, list | tuple | set | frozenset):
        return [from_python(member) for member in value]
    return None if value is None else str(value)


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value in ("", "~", "null"))


def text_of(value: Any, where: str) -> str:
    if isinstance(value, list | Pairs) or value is None:
        raise ErsmError(f"{where}: expected a name or a number")
    if len(text := str(value).lower() if isinstance(value, bool) else value) > limits.CELL_BYTES:
        raise LimitError(f"{where}: a name is longer than {limits.CELL_BYTES:,} characters")
    return str(text)


def pairs_of(value: Any, where: str) -> Pairs:
    if not is_empty(value) and not isinstance(value, Pairs):
        raise ErsmError(f"{where}: expected a mapping of names")
    return value if isinstance(value, Pairs) else Pairs()


def list_of(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if is_empty(value) else [value]


def fields_of(value: Any, allowed: tuple[str, ...], where: str) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, member in pairs_of(value, where):
        field = key.strip().lower().replace("-", "_")
        if field not in allowed:
            raise ErsmError(f"{where}: unknown key {key!r}; the keys are {', '.join(allowed)}")
        if field in fields:
            raise ErsmError(f"{where}: the key {key!r} comes twice")
        fields[field] = member
    return fields
