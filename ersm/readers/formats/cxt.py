"""Burmeister contexts: `B`, a name, two counts, the objects, the attributes, and rows of `X` and `.`."""

import re

import numpy as np

from ersm.core.arrays import Ragged
from ersm.core.errors import ErsmError
from ersm.readers.context_draft import ContextDraft, formal_context, no_resources
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.yaml_json import text_of

# The name line, which may be a number itself, is sometimes left out.
HEADER = re.compile(
    r"\s*[Bb][ \t]*\n(?:[^\n]*\n)?\s*([0-9]{1,9})[ \t]*\n\s*([0-9]{1,9})[ \t]*(?:\n[ \t]*(?=\n))?(?:\n|$)"
)


def recognizes(file: InputFile) -> bool:
    return bool(HEADER.match(file.head[:4096]) and re.search(r"(?m)^[Xx.]+\s*$", file.head))


def read_burmeister(text: str, name: str) -> ContextDraft:
    if not text.strip():
        raise no_resources(name)
    if not (header := HEADER.match(text)):
        raise ErsmError(f"{name} is not a Burmeister context: it must start with B, a name line and two counts")
    objects, attributes = int(header[1]), int(header[2])
    if not objects:
        raise no_resources(name)
    first_line = text.count("\n", 0, header.end()) + 1
    lines = [(number, line.strip()) for number, line in enumerate(text[header.end() :].split("\n"), first_line)]
    wanted = objects + attributes + (objects if attributes else 0)
    filled = [entry for entry in lines if entry[1]]
    if len(filled) != wanted:  # a name may be blank
        filled = [entry for entry in lines if filled and entry[0] <= filled[-1][0]]
    if len(filled) != wanted:
        raise ErsmError(
            f"{name}: {objects} objects and {attributes} attributes need {wanted} lines after the counts, "
            f"but there are {len(filled)}"
        )
    names = [text_of(line, f"{name}, line {number}") for number, line in filled[: objects + attributes]]
    rows = filled[objects + attributes :]
    for number, row in rows:
        if len(row) != attributes or row.strip("Xx."):
            raise ErsmError(f"{name}, line {number}: expected {attributes} marks, each X or .")

    marked = np.flatnonzero(np.frombuffer("".join(row for _, row in rows).encode(), np.uint8) != ord("."))
    owners, concepts = np.divmod(marked, max(1, attributes))
    return formal_context(names[:objects], names[objects:], Ragged.from_pairs(owners, concepts, objects))


FORMAT = Format(
    lambda file, _: read_burmeister(file.text, file.name), recognizes, suffixes=(".cxt", ".ctx"), aliases=("ctx",)
)
