"""Loads YAML as `Pairs`, lists and text, within the limits on nesting and aliases."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.core.progress import report
from ersm.readers.yaml_json import Pairs

_Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_EVENTS_A_REPORT = 50_000


@dataclass
class _Node:
    """A collection that is being read. A mapping's members are its keys and values in turn."""

    start: Any  # its first event
    values_before: int
    members: list[Any] = field(default_factory=list)
    depth: int = 0  # of its deepest member


def load(text: str, name: str) -> Any:
    """The one document of a text, or None if it has none."""
    try:
        return _document(text, name)
    except yaml.MarkedYAMLError as error:
        place = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise ErsmError(f"{name}{place}: {error.problem}") from error
    except yaml.YAMLError as error:
        raise ErsmError(f"{name}: {str(error).splitlines()[0]}") from error


def _problem(event: Any, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _document(text: str, name: str) -> Any:
    """Made from the parser's events. PyYAML's own tree is far slower to make, and cannot be limited or stopped."""
    anchors: dict[str, tuple[Any, int, int]] = {}  # the value, how many values it expands to, and its depth
    open_nodes = [_Node(None, 0)]
    values = from_aliases = 0
    events: Iterable[Any] = yaml.parse(text, _Parser)
    for number, event in enumerate(events, 1):
        if not number % _EVENTS_A_REPORT:
            report("reading", event.start_mark.index / len(text))
        value: Any
        anchor, depth = None, 0
        if isinstance(event, yaml.ScalarEvent):
            value, anchor, size = event.value, event.anchor, 1
            values += 1
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise _problem(event, f"the alias *{event.anchor} names nothing that ends before it")
            value, size, depth = anchors[event.anchor]
            values, from_aliases = values + size, from_aliases + size
            if from_aliases > limits.YAML_ALIAS_NODES:
                raise LimitError(f"the aliases in {name} expand to more than {limits.YAML_ALIAS_NODES:,} values")
            _check_depth(len(open_nodes) - 1 + depth, name)
        elif isinstance(event, yaml.CollectionStartEvent):
            _check_depth(len(open_nodes), name)
            open_nodes.append(_Node(event, values))
            values += 1
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
            value = _mapping(node) if isinstance(event, yaml.MappingEndEvent) else node.members
            anchor, size, depth = node.start.anchor, values - node.values_before, node.depth + 1
        elif isinstance(event, yaml.DocumentStartEvent) and open_nodes[0].members:
            raise _problem(event, "another document starts here, and a file can hold only one")
        else:
            continue
        if anchor is not None:
            anchors[anchor] = value, size, depth
        open_nodes[-1].members.append(value)
        open_nodes[-1].depth = max(open_nodes[-1].depth, depth)
    return next(iter(open_nodes[0].members), None)


def _check_depth(depth: int, name: str) -> None:
    if depth > limits.YAML_NESTING:
        raise LimitError(f"{name} is nested more than {limits.YAML_NESTING} deep")


def _mapping(node: _Node) -> Pairs:
    """Its own entries, and then those that it inherits through `<<`."""
    pairs = list(zip(node.members[::2], node.members[1::2], strict=True))
    written = [(key, value) for key, value in pairs if key != "<<"]
    merged = [each for key, value in pairs if key == "<<" for each in (value if type(value) is list else [value])]
    if not all(isinstance(key, str) for key, _ in pairs) or not all(isinstance(each, Pairs) for each in merged):
        raise _problem(node.start, "a key must be a name")
    inherited = {key: value for each in reversed(merged) for key, value in each}
    keys = {key for key, _ in written}
    return Pairs([*written, *(pair for pair in inherited.items() if pair[0] not in keys)])
