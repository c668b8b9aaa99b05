"""Tells a file's format: by its content, then by its extension."""

import re

from ersm.core.errors import ErsmError
from ersm.index.container import MAGIC
from ersm.readers.burmeister import HEADER
from ersm.readers.content import Content

_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_BY_SUFFIX = {
    **dict.fromkeys((".yaml", ".yml", ".json"), "native"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".cxt", ".ctx"), "cxt"),
    ".parquet": "parquet",
}
_NATIVE = re.compile(r"""(?im)^["']?(?:schema|resources)["']?:(?:\s|$)|\A\s*\{\s*["]""")
_JSON_LINES = re.compile(r"\s*(?:\{[^\n]*\}[ \t]*\n\s*\{|\[(?:\"[^\n]*|[0-9, ]*)\][ \t]*\n\s*\[)")
_JSON_ARRAY = re.compile(r"\s*\[\s*[{\[]")
_NUMBERS_AND_SPACES = re.compile(r"[0-9 \n]+")


def detect_format(content: Content) -> str | None:
    """None for delimited text, which may be a table or baskets."""
    if content.data.startswith(MAGIC):
        raise ErsmError(f"{content.name} is an index, which opens only as a plain file and cannot be built again")
    if content.suffix == ".idx":
        raise ErsmError(f"{content.name} is not an ersm index")
    for signature, name in _SIGNATURES.items():
        if content.data.startswith(signature):
            return name
    head = content.utf8[: 1 << 20].decode(errors="ignore")
    if HEADER.match(head[:4096]) and (content.suffix in (".cxt", ".ctx") or re.search(r"(?m)^[Xx.]+\s*$", head)):
        return "cxt"
    if _JSON_LINES.match(head):
        return "jsonl"
    if _JSON_ARRAY.match(head) or (content.suffix not in (".jsonl", ".ndjson") and _NATIVE.search(head[:4096])):
        return "native"
    if _NUMBERS_AND_SPACES.fullmatch(head) and " " in head and content.suffix not in _BY_SUFFIX:
        return "baskets"
    return _BY_SUFFIX.get(content.suffix)
