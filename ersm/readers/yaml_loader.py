"""Loads YAML as `Pairs`, lists and text, within the limits on nesting and aliases."""

from typing import Any

import yaml

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.readers.yaml_json import Pairs

_BaseLoader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class _Loader(_BaseLoader):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Pairs:
        pairs = self.construct_pairs(node, deep)
        written = [(key, value) for key, value in pairs if key != "<<"]
        merged = [each for key, value in pairs if key == "<<" for each in (value if type(value) is list else [value])]
        if not all(isinstance(key, str) for key, _ in pairs) or not all(isinstance(each, Pairs) for each in merged):
            raise yaml.constructor.ConstructorError(None, None, "a key must be a name", node.start_mark)
        inherited = {key: value for each in reversed(merged) for key, value in each}
        keys = {key for key, _ in written}
        return Pairs([*written, *(pair for pair in inherited.items() if pair[0] not in keys)])


def load(text: str, name: str) -> Any:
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
