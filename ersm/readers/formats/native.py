"""The native document: `schema`, `users` and `resources`, in YAML or JSON. Lists of records are read too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.core.exact import parse_weight
from ersm.core.progress import report
from ersm.model.categorization import Taggings
from ersm.model.names import Concept
from ersm.model.schema import SchemaBuilder
from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft, numbered
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.yaml_json import Pairs, fields_of, list_of, load_json, load_yaml, pairs_of, text_of

if TYPE_CHECKING:
    from ersm.readers.tables.text_table import TextTable

_KEYS = ("schema", "users", "resources")
_DOCUMENT = re.compile(r"""(?im)^["']?(?:schema|resources)["']?:(?:\s|$)|\A\s*\{\s*["]""")
_JSON_ARRAY = re.compile(r"\s*\[\s*[{\[]")


def recognizes(file: InputFile) -> bool:
    if _JSON_ARRAY.match(file.head):
        return True
    return file.suffix not in (".jsonl", ".ndjson") and bool(_DOCUMENT.search(file.head[:4096]))


def read(file: InputFile, options: ReadOptions) -> ContextDraft | TextTable:
    is_json = file.suffix not in (".yaml", ".yml") and file.head.lstrip().startswith(("{", "[", "/"))
    document = (load_json if is_json else load_yaml)(file.text, file.name)
    return read_document(document, file.name, file.notes, file.member)


def read_document(document: Any, name: str, notes: list[str], member: str | None = None) -> ContextDraft | TextTable:
    """A loaded document: the native one, lists of items, or records. `member` is the path of the records."""
    from ersm.readers.json_tables import find_records, rows_under_header

    if isinstance(document, Pairs):
        keys = {key.strip().lower(): key for key, _ in document}
        if (member is None and _is_native(document)) or (
            records := find_records(document, member, name, notes)
        ) is None:
            if unknown := [key for lowered, key in keys.items() if lowered not in _KEYS]:
                raise ErsmError(
                    f"{name}: no list of records was found, and the native document has an unknown key "
                    f"{unknown[0]!r}; its keys are {', '.join(_KEYS)}"
                )
            return read_native(document, name)
    elif not isinstance(document, list):
        return read_native(document, name)
    elif any(isinstance(entry, Pairs) for entry in document):
        records = document
    elif not document or (records := rows_under_header(document)) is None:
        return read_native(Pairs([("resources", document)]), name)
    from ersm.readers.tables.records import read_records

    return read_records(records, name)


def _is_native(document: Pairs) -> bool:
    """Whether a document is meant as the native one, even with a slip in a key."""
    fields = {key.strip().lower(): value for key, value in document}
    if "resources" in fields:
        return fields.keys() <= set(_KEYS) or "schema" in fields or isinstance(fields["resources"], Pairs)
    return "schema" in fields and "data" not in fields and "rows" not in fields


def schema_edges(node: Any, where: str, parent: str | None = None, depth: int = 0) -> Iterator[tuple[str, str | None]]:
    """(child, parent) from `parent: [children]`, in which a child may be such a mapping too."""
    if depth > limits.YAML_NESTING:
        raise LimitError(f"{where} is nested more than {limits.YAML_NESTING} deep")
    for member in list_of(node):
        for name, below in member if isinstance(member, Pairs) else [(text_of(member, where), None)]:
            yield name, parent
            yield from schema_edges(below, where, name, depth + 1)


def read_native(document: Any, name: str) -> ContextDraft:
    fields = fields_of(document, _KEYS, name)
    builder = SchemaBuilder()
    for child, parent in schema_edges(fields.get("schema"), f"{name}: schema"):
        builder.add(Concept(None, child), None if parent is None else builder.add(Concept(None, parent)))
    declared = len(builder.numbers)

    listed = fields.get("users")
    users: dict[str | None, float] = {}
    for user, weight in [] if isinstance(listed, list) else pairs_of(listed, f"{name}: users"):
        if user in users:
            raise ErsmError(f"{name}: the user {user!r} comes twice")
        users[user] = parse_weight("" if weight is None else weight, f"{name}: user {user!r}")
    user_numbers = {user: number for number, user in enumerate(users)}

    ids, weights, taggings = [], [], []
    for number, (key, entry) in enumerate(_resources(fields.get("resources"), name)):
        if not number % 4096:
            report("reading")
        where = f"{name}: resource {key!r}"
        ids.append(key)
        weight = entry.get("weight", "1")
        weights.append(parse_weight("" if weight is None else weight, where))
        for labeller, label in [(None, entry.get("tags")), *pairs_of(entry.get("labels"), f"{where}: labels")]:
            user_number = user_numbers.setdefault(labeller, len(user_numbers))
            concepts = [builder.add(Concept(None, text_of(tag, where))) for tag in list_of(label)]
            taggings += [(user_number, number, concept) for concept in concepts]

    by_user, by_resource, by_concept = np.array(taggings, np.int64).reshape(-1, 3).T
    user_weights = np.array([users.get(user, 1.0) for user in user_numbers])
    draft = ContextDraft(builder, numbered(len(ids)), [], Taggings(by_user, by_resource, by_concept, user_weights))
    draft.weights, draft.first_free_tag = np.array(weights), declared
    draft.name_resources(ids)
    return draft


def _resources(node: Any, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    entries = enumerate(node, 1) if isinstance(node, list) else pairs_of(node, f"{name}: resources")
    for key, entry in entries:
        where = f"{name}: resource {key!r}"
        is_mapping = isinstance(entry, Pairs)
        fields = fields_of(entry, ("id", "weight", "tags", "labels"), where) if is_mapping else {"tags": entry}
        yield text_of(fields.get("id", str(key)), where), fields


FORMAT = Format(read, recognizes, suffixes=(".yaml", ".yml", ".json"), aliases=("yaml", "json"))
