"""What is compiled: an entry function, the functions that it reaches, and how its arrays lie in memory."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, get_type_hints

import xxhash

ENTRY = "entry"  # the name of the C function


class Field(NamedTuple):
    """Where one array of the state lies. Fields of one record share an address, which saves registers."""

    name: str
    dtype: str
    base: int  # the position in the state of the array whose address it shares, which is usually itself
    offset: int = 0  # from that address, in elements
    stride: int = 1  # between its elements, in elements


class Program(NamedTuple):
    entry: Callable[..., Any]
    fields: tuple[Field, ...]
    vectorize: bool


@cache
def scalar_types(entry: Callable[..., Any]) -> tuple[type, list[type]]:
    """The type that `entry` returns, and those of its arguments after the state."""
    hints = get_type_hints(entry)
    return hints.pop("return"), list(hints.values())[1:]


def globals_reached(entry: Callable[..., Any]) -> dict[str, Any]:
    """The functions and constants that `entry` uses at any depth, and `entry` itself, by qualified name."""
    reached: dict[str, Any] = {f"{entry.__module__}.{entry.__name__}": entry}
    waiting: list[Any] = [entry]
    while waiting:
        function = waiting.pop()
        names = function.__code__.co_names
        modules = [value for name in names if isinstance(value := function.__globals__.get(name), ModuleType)]
        for scope in (function.__globals__, *map(vars, modules)):
            for name in names:
                value, qualified = scope.get(name), f"{scope['__name__']}.{name}"
                if isinstance(value, FunctionType | int | float | tuple) and qualified not in reached:
                    reached[qualified] = value
                    if isinstance(value, FunctionType):
                        waiting.append(value)
    return reached


@cache
def source_key(entry: Callable[..., Any]) -> str:
    """A hash of the source files and the constants that the machine code of `entry` is made from."""
    files, constants = dict.fromkeys(map(Path(__file__).with_name, ["lowering.py", "translation.py"])), []
    for name, value in globals_reached(entry).items():
        if isinstance(value, FunctionType):
            files[Path(value.__code__.co_filename)] = None
        else:
            constants.append((name, value))
    described = repr((entry.__name__, constants)).encode()
    return xxhash.xxh3_64_hexdigest(described + b"".join(file.read_bytes() for file in files))
