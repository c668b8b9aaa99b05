"""Decides whether a column holds numbers, and how it writes them.

A database shows only some values of a long column. So each test here rests on what `ersm.sql.profile` makes sure to
fetch: the first few values of each shape (a value with its digits masked), and the values that are no numbers.
"""

import re
from collections import Counter
from typing import NamedTuple

import pyarrow.compute as pc

from ersm.columns.numbers import SIGNS, SPACE, is_number, is_plain
from ersm.columns.strings import Strings, matching, picked

FEW_STRAYS = 3  # such as "?" or "unknown" among numbers
MOST_STRAYS = 1000
FLAG = "[bcdefnprsuz]{1,3}"  # statistics offices write `905 e` for an estimate
_WORD = "[A-Za-zµ°][A-Za-zµ°/²³]{0,11}"
_WITH_WORD = f"^[^A-Za-z]*[0-9]{SPACE}?%?{SPACE}?{_WORD}$"
_ATTACHED_UNIT = re.compile(
    r"(?i:[kmc]m|[km]g|[mc]l|[kmgt]b|[kmg]hz|kwh?|km/h|mph|mins?|secs?|ms|hrs?|lbs?|ft|px)|°[CF]?|[gmh]|m²"
)
_NO_UNIT = re.compile(r"(?i)[ap]m|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?:[a-z]*(?:ry|ch|il|e|y|st|ber))?")
_MULTIPLIER = re.compile(r"(?i)[kmb]|bn|mn|mio|mil|mrd|lakh|crore|thousand|[a-z]+illion")


class NumberStyle(NamedTuple):
    decimals: tuple[str, ...] = ()  # the marks that fit: none for text, and both where `1,234` leaves it open
    units: tuple[str, ...] = ()  # the words that follow numbers
    sign: str = ""  # of a currency, or of percent
    is_plain: bool = False  # every value is spelled as a program would


def allowed_strays(distinct: int) -> int:
    """How many of a column's distinct values may be words while it is still one of numbers, or of dates."""
    return max(min(FEW_STRAYS, distinct // 5), min(distinct // 100, MOST_STRAYS))


def find_style(values: Strings, distinct: int, is_known: bool = False) -> NumberStyle:
    """The style of a column with `distinct` values, among them these. With `is_known` they are taken for numbers."""
    plain = is_plain(values)
    if plain.all():
        return NumberStyle(_marks_of_plain(values), is_plain=True)
    allowed = distinct if is_known else allowed_strays(distinct)
    others = picked(values, ~plain)
    if not is_known and (_has_words(others, allowed) or _are_codes(values, others, allowed)):
        return NumberStyle()
    for units in candidate_units(values):
        passing = {mark: is_number(values, mark, units) for mark in ".,"}
        most = max(int(passes.sum()) for passes in passing.values())
        if most and len(values) - most <= allowed:
            if not is_known and _has_lists(picked(values, ~passing["."] & ~passing[","]), distinct):
                break
            marks = tuple(mark for mark, passes in passing.items() if passes.sum() == most)
            return NumberStyle(marks, units, next(iter(_signs_in(others)), ""))
    return NumberStyle()


def may_be_numbers(values: Strings, distinct: int) -> bool:
    """False only where no further values could make these a column of numbers."""
    allowed = allowed_strays(distinct)
    if _has_words(values, allowed):
        return False
    styles = ((mark, units) for units in candidate_units(values) for mark in ".,")
    return any(int((~is_number(values, *style)).sum()) <= allowed for style in styles)


def candidate_units(values: Strings) -> list[tuple[str, ...]]:
    """The sets of words that may follow these numbers, likeliest first. One of them is empty."""
    words = _last_words(values)
    has_bare = bool(words) and bool(matching(values, "^[^A-Za-z]*[0-9]$").any())
    flags, unit = _flags(words, has_bare), _unit(words, has_bare)
    # A word after a few numbers of many is a remark, not their unit.
    choices = [flags, unit, ()] if words.total() * 2 > len(values) else [flags, (), unit]
    return [choice for choice in choices if choice is not None]


def _marks_of_plain(values: Strings) -> tuple[str, ...]:
    if not len(values):
        return ()
    is_open = is_number(values[:8], ",").all() and matching(values, "[.]").any() and is_number(values, ",").all()
    return (".", ",") if is_open else (".",)


def _has_words(values: Strings, allowed: int) -> bool:
    """A quick way out for text: more than `allowed` values do not even start like a number."""
    first = values[: 2 * allowed + 8]
    return int((~matching(first, "^[^A-Za-z]*[0-9]")).sum()) > allowed


def _are_codes(values: Strings, others: Strings, allowed: int) -> bool:
    """Padded with zeros, too long for a float, phone numbers, or amounts in several currencies."""
    padded = picked(others, matching(others, "^-?0[0-9]+(?:[.][0-9]+)?$")).to_pylist()
    if padded:
        width = min(len(text.lstrip("-").partition(".")[0]) for text in padded)
        has_shorter = matching(values, f"^-?[0-9]{{1,{min(width - 1, 99)}}}(?:[.,][0-9]*)?$").any()
        if not has_shorter or len(padded) > min(allowed, FEW_STRAYS):
            return True
    if matching(others, "^-?[0-9]{16,}$").any() and not matching(values, "[0-9][.,eE][-+]?[0-9]").any():
        return True
    if matching(others, "^[+][0-9][0-9 ]{7,}$").any() and not matching(values, "^[-−]").any():
        return True
    return len(_signs_in(others)) > 1


def _signs_in(values: Strings) -> list[str]:
    """The currency and percent signs that the numbers among these values have."""
    signed = picked(values, matching(values, f"[{SIGNS}]{SPACE}?[-+−]?[.,]?[0-9]|[0-9]{SPACE}?[{SIGNS}]"))
    return [sign for sign in SIGNS if matching(signed, f"[{sign}]").any()]


def _has_lists(strays: Strings, distinct: int) -> bool:
    """`1,2,3` makes a short column one of lists. In a long one it is a slip."""
    return distinct < 100 and bool(matching(strays, "^[0-9]+(?:, ?[0-9]+)+$").any())


def _last_words(values: Strings) -> Counter[str]:
    """What follows the last digit, where that is one word, with any space before it."""
    worded = picked(values, matching(values, _WITH_WORD))
    return Counter(pc.replace_substring_regex(worded, f"^.*[0-9](?:{SPACE}?%)?", "").to_pylist())


def _flags(words: Counter[str], has_bare: bool) -> tuple[str, ...] | None:
    """Single letters that mark some of the numbers."""
    flags = {word.strip() for word in words if re.fullmatch(SPACE + FLAG, word)}
    is_flagged = has_bare and len(flags) == len(words) and any(len(flag) == 1 for flag in flags)
    return tuple(sorted(flags)) if is_flagged else None


def _unit(words: Counter[str], has_bare: bool) -> tuple[str, ...] | None:
    """The spellings of the commonest word, such as `Season` and `Seasons`, if it can be a unit."""

    def stem(word: str) -> str:
        word = word.strip()
        return word.lower().removesuffix("s") if len(word) > 2 else word

    if not words:
        return None
    commonest = max(sorted(words), key=words.__getitem__)
    unit = commonest.strip()
    if _NO_UNIT.fullmatch(unit) or (has_bare and _MULTIPLIER.fullmatch(unit)):
        return None
    if unit == commonest and not _ATTACHED_UNIT.fullmatch(unit):  # 2nd, 4K and 12A are names
        return None
    return tuple(sorted({word.strip() for word in words if stem(word) == stem(unit)}))


def are_section_numbers(values: Strings) -> bool:
    """Whether `1.1` and `1.10` both occur, among values that count on after the point as sections do."""
    if not matching(values, "^[0-9]{1,3}(?:[.][1-3]?[0-9])?$").all():
        return False
    texts = set(values.to_pylist())
    return any("." in text and text + "0" in texts for text in texts)
