"""Saves a context with its mined lattice, and opens them again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ersm.core.arrays import Array, Ragged, Texts
from ersm.core.errors import ErsmError
from ersm.core.files import replacing
from ersm.index import container
from ersm.model.context import Block, Column, Context, Origin, Votes
from ersm.model.mined import Mined
from ersm.model.names import Concept
from ersm.model.schema import Schema

# These names, and those of the fields below, are the format: renaming one needs a new version.
_RECORDS: dict[str, tuple[type, list[str]]] = {
    "Ragged": (Ragged, ["starts", "items"]),
    "Texts": (Texts, ["encoded"]),
    "Block": (Block, ["codes", "classes"]),
    "Column": (Column, ["name", "codes", "values", "order", "numbers"]),
    "Context": (
        Context,
        [
            "schema",
            "blocks",
            "positions",
            "weights",
            "ids",
            "columns",
            "measures",
            "tagged",
            "rules",
            "origin",
            "votes",
        ],
    ),
    "Votes": (Votes, ["concepts", "amounts", "totals"]),
    "Origin": (Origin, ["source", "options", "min_card", "stamps"]),
    "Mined": (
        Mined,
        [
            *("min_card", "concepts_of_rank", "root_intent", "cards", "weights", "intent_sizes"),
            *("tree_parents", "added", "pairs", "pair_spaces", "predecessors"),
        ],
    ),
}


def check_replaceable(path: Path) -> None:
    """Raises unless an index can be written at `path` without the loss of any other file."""
    if path.exists() and not container.is_index(path) and not (path.is_file() and path.stat().st_size == 0):
        raise ErsmError(f"{path} exists and is not an ersm index, so it will not be overwritten")
    if not path.resolve().parent.is_dir():
        raise ErsmError(f"cannot write {path}: there is no such folder")


def save(path: Path, context: Context, mined: Mined) -> None:
    check_replaceable(path)
    arrays: dict[str, Array] = {}
    names: dict[int, str] = {}

    def packed(value: Any) -> Any:
        if isinstance(value, Schema):
            text = json.dumps([value.concepts, value.aliases]).encode()
            return {"type": "Schema", "text": packed(np.frombuffer(text, np.uint8)), "parents": packed(value.parents)}
        if record := _RECORDS.get(kind := type(value).__name__):
            return {"type": kind} | {field: packed(getattr(value, field)) for field in record[1]}
        if isinstance(value, dict):
            return {"type": "mapping", "value": value}
        if hasattr(value, "__array__"):
            name = names.setdefault(id(value), str(len(names)))
            arrays[name] = value
            return {"type": "array", "name": name}
        return [packed(member) for member in value] if isinstance(value, list) else value

    meta = {"context": packed(context), "mined": packed(mined)}
    with replacing(path) as file:
        container.write(file, meta, arrays)


def load(path: Path) -> tuple[Context, Mined]:
    """Reads the header and the schema. The arrays are read as they are used."""
    file = container.Container(path)
    with _refusing_nonsense(path):
        context, mined = _unpacked(file, file.meta["context"]), _unpacked(file, file.meta["mined"])
        if not isinstance(context, Context) or not isinstance(mined, Mined):
            raise TypeError
    return context, mined


def load_origin(path: Path) -> Origin | None:
    """How the index was made, unless it is too old to know."""
    file = container.Container(path)
    with _refusing_nonsense(path):
        origin: Origin | None = _unpacked(file, file.meta["context"].get("origin"))
    return origin


@contextmanager
def _refusing_nonsense(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise container.damaged(path, "its header makes no sense") from error


def _unpacked(file: container.Container, value: Any) -> Any:
    if not isinstance(value, dict):
        return [_unpacked(file, member) for member in value] if isinstance(value, list) else value
    if value["type"] == "array":
        return file[value["name"]]
    if value["type"] == "mapping":
        return dict(value["value"])
    given = {field: _unpacked(file, value[field]) for field in value if field != "type"}
    if value["type"] == "Schema":
        concepts, aliases = json.loads(given["text"][:].tobytes())
        parents = Ragged(given["parents"].starts[:], given["parents"].items[:])
        return Schema([Concept(*pair) for pair in concepts], parents, aliases)
    if "concept_of_rank" in given:  # format 1 has one concept to a rank
        concepts = given["concept_of_rank"][1:]
        given["concepts_of_rank"] = Ragged(np.append(0, np.arange(len(concepts) + 1)), concepts)
    record, fields = _RECORDS[value["type"]]
    return record(**{field: given[field] for field in fields if field in given})  # format 1 lacks some


def verify(path: Path) -> None:
    """Raises unless every block matches its checksum."""
    container.Container(path).verify()
    load(path)
