"""YAML and JSON as `Pairs`, lists and text. Scalars stay text, and repeated keys are all kept."""

import json
from collections.abc import Mapping
from typing import Any

from ersm.core import limits
from ersm.core.cancel import checkpoint
from ersm.core.errors import ErsmError, LimitError
from ersm.options import FilePath


class Pairs(tuple[tuple[str, Any], ...]):
    """A mapping's entries."""


def read_yaml(path: FilePath) -> Any:
    """The document in a file of settings."""
    from ersm.readers.input_file import read_file

    file = read_file(path, None, [])
    return load_yaml(file.text, file.name)


def load_yaml(text: str, name: str) -> Any:
    from ersm.readers import yaml_loader  # PyYAML is slow to import

    return yaml_loader.load(text, name)


def _object(entries: list[tuple[str, Any]]) -> Pairs:
    checkpoint()  # a call of Python also lets other threads run, and Ctrl-C through
    return Pairs(entries)


_JSON = json.JSONDecoder(object_pairs_hook=_object, parse_float=str, parse_int=str, parse_constant=str)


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
