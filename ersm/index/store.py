"""Saves a context with its mined lattice, and opens them again."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ersm.core.arrays import Array, Ragged, Texts
from ersm.core.errors import ErsmError
from ersm.core.files import replacing
from ersm.index import container
from ersm.model.context import Block, Column, Context
from ersm.model.mined import Mined
from ersm.model.names import Concept
from ersm.model.schema import Schema

# These names, and those of the fields below, are the format: renaming one needs a new version.
_RECORDS: dict[str, tuple[type, list[str]]] = {
    "Ragged": (Ragged, ["starts", "items"]),
    "Texts": (Texts, ["encoded"]),
    "Block": (Block, ["codes", "classes"]),
    "Column": (Column, ["name", "codes", "values", "order", "numbers"]),
    "Context": (Context, ["schema", "blocks", "positions", "weights", "ids", "columns", "measures", "tagged"]),
    "Mined": (
        Mined,
        [
            *("min_card", "concepts_of_rank", "root_intent", "cards", "weights", "intent_sizes"),
            *("tree_parents", "added", "pairs", "pair_spaces", "predecessors"),
        ],
    ),
}


def check_replaceable(path: Path) -> None:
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
        if hasattr(value, "__array__"):
            name = names.setdefault(id(value), str(len(names)))
            arrays[name] = value
            return {"type": "array", "name": name}
        return [packed(member) for member in value] if isinstance(value, list) else value

    meta = {"context": packed(context), "mined": packed(mined)}
    with replacing(path) as file:
        container.write(file, meta, arrays)


def load(path: Path) -> tuple[Context, Mined]:
    file = container.Container(path)

    def unpacked(value: Any) -> Any:
        if not isinstance(value, dict):
            return [unpacked(member) for member in value] if isinstance(value, list) else value
        if value["type"] == "array":
            return file[value["name"]]
        if value["type"] == "Schema":
            concepts, aliases = json.loads(unpacked(value["text"])[:].tobytes())
            parents = unpacked(value["parents"])
            return Schema([Concept(*pair) for pair in concepts], Ragged(parents.starts[:], parents.items[:]), aliases)
        record, fields = _RECORDS[value["type"]]
        given = {field: unpacked(value[field]) for field in value if field != "type"}
        if "concept_of_rank" in given:  # format 1 has one concept to a rank
            concepts = given["concept_of_rank"][1:]
            given["concepts_of_rank"] = Ragged(np.append(0, np.arange(len(concepts) + 1)), concepts)
        return record(**{field: given[field] for field in fields})

    try:
        context, mined = unpacked(file.meta["context"]), unpacked(file.meta["mined"])
        if not isinstance(context, Context) or not isinstance(mined, Mined):
            raise TypeError
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise container.damaged(path, "its header makes no sense") from error
    return context, mined


def verify(path: Path) -> None:
    container.Container(path).verify()
    load(path)
