"""SPMF's transactions: numbered items, which `@ITEM=1=rope` lines may name."""

from __future__ import annotations

import re

from ersm.core.errors import ErsmError
from ersm.core.text import unique_names
from ersm.options import ReadOptions
from ersm.readers.context_draft import ContextDraft
from ersm.readers.formats import Format
from ersm.readers.input_file import InputFile
from ersm.readers.item_lists import read_basket_lines

_START = re.compile(r"(?>(?:\s*+[#%][^\n]*\n)*)\s*@(?:CONVERTED_FROM_|ITEM=)")
_ITEM = re.compile(r"@ITEM=(-?[0-9]+)=(.+)")
_TRANSACTION = re.compile(r"[0-9\s]*")
_SEQUENCE = re.compile(r"\s*(?:[0-9][0-9 ]* -1 +)+-2\s")
_UTILITIES = re.compile(r"\s*[0-9][0-9 ]* [0-9]+:[0-9]+:[0-9]+ [0-9 ]+\n")


def recognizes(file: InputFile) -> bool:
    """Sequences and utilities are recognized only so that they are refused by name."""
    return any(pattern.match(file.head[: 1 << 16]) for pattern in (_START, _SEQUENCE, _UTILITIES))


def read(file: InputFile, options: ReadOptions) -> ContextDraft:
    names: dict[str, str] = {}
    transactions = []
    for number, line in enumerate(map(str.strip, file.text.split("\n")), 1):
        if named := _ITEM.fullmatch(line):
            names[named[1]] = named[2].strip()
        elif _TRANSACTION.fullmatch(line):
            transactions.append((number, line.split()))
        elif not line.startswith(("@", "#", "%")):
            kind = "a sequence" if " -1" in line else "a transaction with utilities" if ":" in line else "other text"
            raise ErsmError(f"{file.name}, line {number} is {kind}; of SPMF's files, ersm reads plain transactions")
    names = dict(zip(names, unique_names(names.values()), strict=True))
    named_items = ((number, [names.get(item, item) for item in items]) for number, items in transactions)
    return read_basket_lines(file, named_items, is_guess=False)


FORMAT = Format(read, recognizes, suffixes=(".spmf",))
