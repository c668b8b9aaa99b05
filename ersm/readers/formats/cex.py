"""The XML of Concept Explorer (ConExp). Only the context is read, not its diagrams."""

from __future__ import annotations

import re

from ersm.core.arrays import Ragged
from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft, formal_context
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.yaml_json import text_of

_START = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<ConceptualSystem[\s>]")


def read(file: InputFile, options: ReadOptions) -> ContextDraft:
    from xml.etree import ElementTree

    if b"<!ENTITY" in file.utf8:  # ConExp writes none, and they can expand without bound
        raise ErsmError(f"{file.name} declares XML entities, so it is not a ConExp file")
    try:
        contexts = ElementTree.fromstring(file.text.lstrip()).findall("Contexts/Context")
    except ElementTree.ParseError as error:
        raise ErsmError(f"{file.name} is damaged XML: {error}") from error
    if not contexts:
        raise ErsmError(f"{file.name} holds no ConExp context")
    if len(contexts) > 1:
        file.notes.append(Caveat(f"{file.name}: read the first of its {len(contexts)} contexts"))
    attributes, objects = contexts[0].findall("Attributes/Attribute"), contexts[0].findall("Objects/Object")
    positions = {attribute.get("Identifier"): at for at, attribute in enumerate(attributes)}
    intents = []
    for entry in objects:
        identifiers = {mark.get("AttributeIdentifier") for mark in entry.iterfind("Intent/HasAttribute")}
        if unknown := identifiers - positions.keys():
            raise ErsmError(f"{file.name}: {entry.findtext('Name')!r} has the undeclared attribute {unknown.pop()}")
        intents.append(sorted(positions[identifier] for identifier in identifiers))
    object_names, attribute_names = (
        [text_of(entry.findtext("Name", "").strip(), file.name) for entry in entries]
        for entries in (objects, attributes)
    )
    return formal_context(object_names, attribute_names, Ragged.from_lists(intents))


FORMAT = Format(read, lambda file: bool(_START.match(file.head)), suffixes=(".cex",), aliases=("conexp",))
