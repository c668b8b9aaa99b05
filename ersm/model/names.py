"""How concepts are printed, and how a typed name finds its concept."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from ersm.core.errors import ErsmError, suggestions
from ersm.core.text import visible

_SPECIAL = re.compile(r'[,"=|<>~\x00-\x1f\x7f]|^[!\s]|[!\s]$|^$')
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_SYNTAX = re.compile(r"""(?i)(?:^|\s)(?:and|or|not|in)\b|^[@'`‘“]|(?<!\w)'|[()\[\]]|\s&|&&|^\*$""")

# Other quotes count only around a whole name or value, so that O'Brien needs none.
_OTHER_QUOTES = r"'(?:[^']|'')*'|`[^`]*`|‘[^‘’]*’|“[^“”]*”"
QUOTED_TEXT = rf"{_QUOTED.pattern}|(?<![^\s,|(\[=<>~!@&])(?:{_OTHER_QUOTES})(?![^\s,|)\]&=<>~!])"
# A number with commas between its thousands, after an operator or in a range.
GROUPED_NUMBER = r"(?:(?<=[<>=])|(?<=\.\.))\s*[-+]?[$€£¥]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![\w=<>~])"
_UNSPLIT = re.compile(rf"{GROUPED_NUMBER}|{QUOTED_TEXT}|\((?:[^()]|\([^()]*\))*\)|(?<=in )\[[^\]]*\]")
_NUMBER_OR_QUOTED = re.compile(f"{GROUPED_NUMBER}|{_QUOTED.pattern}")


def in_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def quoted(text: str) -> str:
    """A part of a concept's name, in quotes if it holds a special character."""
    return in_quotes(text) if _SPECIAL.search(text) else text


def quoted_value(text: str) -> str:
    """Like `quoted`, for a text that is no concept's name, and so must not look like any syntax either."""
    return in_quotes(text) if _SYNTAX.search(text) else quoted(text)


def unquoted(text: str) -> str:
    return _QUOTED.sub(lambda match: match[0][1:-1].replace('""', '"'), text.strip())


def bare_text(text: str) -> str:
    """A name or a value without its quotes, of whichever kind."""
    text = text.strip()
    if re.fullmatch(_OTHER_QUOTES, text):
        return text[1:-1].replace("''", "'") if text[0] == "'" else text[1:-1]
    return unquoted(text)


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: "_" * len(match[0]), text)


def masked(text: str) -> str:
    """The text with its quoted parts blanked out, so that operators can be found by position."""
    return _blanked(_QUOTED, text)


def masked_numbers(text: str) -> str:
    """Like `masked`, with numbers such as 5,000 blanked out too."""
    return _blanked(_NUMBER_OR_QUOTED, text)


def split_outside_quotes(text: str, separator: str) -> list[str]:
    """Splits a text, but not within quotes, parentheses or a number such as 5,000."""
    parts, start = [], 0
    for part in _blanked(_UNSPLIT, text).split(separator):
        parts.append(text[start : start + len(part)])
        start += len(part) + 1
    return parts


def split_terms(text: str) -> list[str]:
    return [term.strip() for term in split_outside_quotes(text, ",") if term.strip()]


class Concept(NamedTuple):
    """A value of a column, or with no column a tag or a column itself."""

    column: str | None
    value: str

    @property
    def name(self) -> str:
        return quoted(self.value) if self.column is None else f"{quoted(self.column)}={quoted(self.value)}"

    @property
    def spelling(self) -> str:
        return self.value if self.column is None else f"{self.column}={self.value}"


def _folded(text: str) -> str:
    return visible(text).casefold()


class NameFinder:
    """An exact name wins; then the name without quotes, in any case; then a bare value or an alias."""

    def __init__(self, concepts: Sequence[Concept], names: Sequence[str], aliases: Mapping[str, int]) -> None:
        self._concepts = concepts
        self._names = names
        self._aliases = aliases
        self.exact = {name: concept for concept, name in enumerate(names)}

    @cached_property
    def _spellings(self) -> list["_FoldedTexts"]:
        whole = [concept.spelling for concept in self._concepts]
        bare = [number for number, concept in enumerate(self._concepts) if concept.column is not None]
        others = [*(self._concepts[number].value for number in bare), *self._aliases]
        return [_FoldedTexts(whole, range(len(whole))), _FoldedTexts(others, [*bare, *self._aliases.values()])]

    def matches(self, text: str) -> list[int]:
        if text in self.exact:
            return [self.exact[text]]
        for spelling in (text, unquoted(text)):
            for table in self._spellings:
                if found := table.concepts_of(spelling):
                    return self._closest(found, text, spelling)
        return []

    def _closest(self, found: list[int], text: str, spelling: str) -> list[int]:
        return (
            [c for c in found if visible(self._names[c]) == text]
            or [c for c in found if spelling in (self._concepts[c].spelling, self._concepts[c].value)]
            or found
        )

    def find(self, text: str) -> int | None:
        found = self.matches(text)
        if len(found) > 1:
            choices = "; ".join(self._names[concept] for concept in found[:8])
            raise ErsmError(f"{text!r} is ambiguous. Did you mean {choices}{'; …' if len(found) > 8 else ''}?")
        return found[0] if found else None

    def unknown(self, text: str) -> ErsmError:
        return ErsmError(f"no concept is named {text[:200]!r}.{suggestions(text, self._names)}")

    def require(self, text: str) -> int:
        concept = self.find(text)
        if concept is None:
            raise self.unknown(text)
        return concept


class _FoldedTexts:
    """Finds the concepts that have a text, in any letter case."""

    def __init__(self, texts: Sequence[str], concepts: Sequence[int]) -> None:
        self._texts, self._concepts = list(map(str.casefold, map(visible, texts))), concepts
        self._uses = Counter(self._texts)
        self._last = dict(zip(self._texts, concepts, strict=True))

    def concepts_of(self, text: str) -> list[int]:
        folded = _folded(text)
        if self._uses[folded] < 2:
            return [self._last[folded]] if folded in self._last else []
        return list(dict.fromkeys(c for c, other in zip(self._concepts, self._texts, strict=True) if other == folded))


def find_column(text: str, names: Sequence[str]) -> str | None:
    """The column of that name, in any case if that leaves no doubt."""
    if text in names:
        return text
    found = [name for name in names if _folded(name) == _folded(text.strip())]
    return found[0] if len(found) == 1 else None


def require_column(text: str | int, names: Sequence[str], role: str) -> str:
    """A column by its name, or by its position from 1."""
    text = str(text)
    if (name := find_column(text, names)) is not None:
        return name
    if text.isdecimal() and 1 <= int(text[:9]) <= len(names):
        return names[int(text) - 1]
    hint = suggestions(text, names) or (f" The columns are {', '.join(names[:20])}." if names else "")
    raise ErsmError(f"{role}: there is no column {text!r}.{hint}")
