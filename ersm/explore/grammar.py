"""The grammar of a SPACE: how terms combine. `vocabulary` says what each term means.

From loosest to tightest, as in Python: the comma, `or`, `and`, `not`, `|`, `&`, `!`. Names need no quotes, and may hold
any of these words, so the text is not cut into tokens: at each place the longest name that exists is taken.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from ersm.core import limits
from ersm.core.errors import ErsmError, LimitError
from ersm.explore.vocabulary import Term, Vocabulary
from ersm.model.names import GROUPED_NUMBER, QUOTED_TEXT, masked_numbers, quoted_value

_OPERATOR = r"(?P<operator>[<>!=]=|<>|[<>=~]|(?<=\s)(?:not\s+)?in(?=\s*[(\[]))"
_SKIPPED = rf"{GROUPED_NUMBER}|{QUOTED_TEXT}|\([^()]*\)"
_FIRST_OPERATOR = re.compile(rf"{QUOTED_TEXT}|\([^()]*\)|{_OPERATOR}", re.IGNORECASE)
_END = re.compile(rf"{_SKIPPED}|(?P<soft>(?<=\s)(?:(?:and|or)(?=[\s(!]|$)|&)|&&|\))|(?P<hard>[,|]|\Z)", re.IGNORECASE)
_MEMBER = re.compile(rf"(?:{QUOTED_TEXT}|[^,()\[\]]|\([^()]*\))*")
_WORD_END = r"(?=[\s(!\"']|$)"
_ENDS_TRIED = 12


@dataclass(frozen=True)
class Group:
    """All of its parts, or any of them."""

    is_all: bool
    parts: tuple[Expression, ...]


Expression = Term | Group


def combined(is_all: bool, parts: list[Expression]) -> Expression:
    """The parts as one expression, with no group directly inside one of its own kind."""
    flat: list[Expression] = []
    for part in parts:
        flat += part.parts if isinstance(part, Group) and part.is_all == is_all else [part]
    distinct = tuple(dict.fromkeys(flat))
    return distinct[0] if len(distinct) == 1 else Group(is_all, distinct)


def negated(expression: Expression) -> Expression:
    if isinstance(expression, Term):
        return replace(expression, holds=not expression.holds)
    return Group(not expression.is_all, tuple(map(negated, expression.parts)))


class Reader:
    """Reads one SPACE. Unless `has_commas`, it is a single term, in which a comma is ordinary text."""

    def __init__(self, text: str, vocabulary: Vocabulary, has_commas: bool) -> None:
        self._text, self._vocabulary, self._has_commas = text, vocabulary, has_commas
        self._at = 0
        self._depth = 0  # of parentheses
        self._nesting = 0  # of parentheses and negations
        self._before: tuple[str, str] | None = None  # the column and operator of the alternative just read
        plain = masked_numbers(text)
        self._commas = [match.start() for match in re.finditer(r",|\Z" if has_commas else r"\Z", plain)]
        self._separators = [match.start() for match in re.finditer(r"[,|]|\Z", plain)]

    def terms(self) -> list[tuple[Expression, str]]:
        """What lies between the commas, each with its text as typed."""
        if (whole := self._vocabulary.spelled(self._text)) is not None:
            return [(whole, self._text)]
        found = []
        while not self._has_commas or self._take(r"[\s,]*+\Z") is None:
            self._take(r"[\s,]*" if self._has_commas else "")
            start = self._at
            found.append((self._term(), self._text[start : self._at].strip()))
            if not self._has_commas:
                break
        return found

    def _take(self, pattern: str) -> str | None:
        match = re.compile(rf"\s*+({pattern})", re.IGNORECASE).match(self._text, self._at)
        if not match:
            return None
        self._at = match.end()
        return match[1]

    def _expected(self, what: str) -> ErsmError:
        rest = self._text[self._at :].strip()
        return ErsmError(f"in {self._text[:200]!r}, expected {what} {f'at {rest[:40]!r}' if rest else 'at the end'}")

    def _next(self, places: list[int]) -> int:
        return places[bisect_left(places, self._at)]

    def _term(self) -> Expression:
        end = self._next(self._commas)
        text = self._text[self._at : end].strip()
        if (term := self._vocabulary.spelled(text)) is None:
            try:
                expression = self._disjunction()
                if self._take(r"(?=,)|\Z" if self._has_commas else r"\Z") is None:
                    raise self._expected("a comma, and, or, or the end")
                return expression
            except ErsmError:  # it may yet be a name that holds | or starts with !, in another letter case
                self._depth, self._nesting, self._before = 0, 0, None
                if (term := self._vocabulary.named(text, is_loose='"' not in text)) is None:
                    raise
        self._at = end
        return term

    def _joined(self, is_all: bool, separator: str, part: Callable[[], Expression]) -> Expression:
        parts = [part()]
        while self._take(separator):
            parts.append(part())
        return combined(is_all, parts)

    def _either(self, separator: str, part: Callable[[], Expression]) -> Expression:
        """Alternatives. A bare value stays in the column of the one before: `origin=JFK|LGA`."""
        parts = [part()]
        while self._take(separator):
            last = parts[-1]
            self._before = last.comparison if isinstance(last, Term) else None
            parts.append(part())
        return combined(False, parts)

    def _disjunction(self) -> Expression:
        return self._either(rf"or{_WORD_END}|\|\|", lambda: self._joined(True, rf"and{_WORD_END}|&&", self._negation))

    def _negation(self) -> Expression:
        start = self._at
        if self._take(rf"not{_WORD_END}"):
            after, self._at = self._at, start
            if self._known_term() is None:
                self._at = after
                return negated(self._nested(self._negation))
            self._at = start
        return self._either(r"\|(?!\|)", lambda: self._joined(True, "&(?!&)", self._factor))

    def _nested(self, read: Callable[[], Expression]) -> Expression:
        self._nesting += 1
        if self._nesting > limits.SPACE_NESTING:
            raise LimitError(f"the query is nested more than {limits.SPACE_NESTING} deep")
        expression = read()
        self._nesting -= 1
        return expression

    def _factor(self) -> Expression:
        if self._take(r"!|~(?=\s*\()"):
            return negated(self._nested(self._factor))
        before, self._before = self._before, None
        if (term := (before and self._sibling(*before)) or self._known_term()) is not None:
            return term
        if self._take(rf"not{_WORD_END}"):
            return negated(self._nested(self._factor))
        if self._take(r"\("):
            self._depth += 1
            inner = self._nested(lambda: self._joined(True, ",", self._disjunction))
            self._depth -= 1
            if not self._take(r"\)"):
                raise self._expected("a closing parenthesis")
            return inner
        text = self._span(self._ends()[0])
        if not text:
            raise self._expected("a concept")
        if match := self._operator(self._at + len(text)):
            raise self._vocabulary.unknown_column(self._span(match.start()), text)
        if before is None or not self._vocabulary.may_be_value(text):
            raise self._vocabulary.unknown(text)
        _check_not_exclusion(*before)
        return self._comparison(*before, self._ends())

    def _sibling(self, column: str, operator: str) -> Term | None:
        """The value of this column that starts here, if it has one."""
        for end in reversed(self._ends()) if operator != "~" else ():
            if (term := self._vocabulary.bare_value(column, self._span(end))) is not None:
                _check_not_exclusion(column, operator)
                self._at = end
                return term
        return None

    def _span(self, end: int) -> str:
        return self._text[self._at : end].strip()

    def _ends(self) -> list[int]:
        """Where a name or a value that starts here could end, nearest first."""
        self._take("")
        ends = []
        for match in _END.finditer(self._text, self._at):
            if not self._depth and (match[0] == ")" or (match[0] == "," and not self._has_commas)):
                continue
            if match.lastgroup:
                ends.append(match.start())
            if match.lastgroup == "hard" or len(ends) == _ENDS_TRIED:
                break
        return ends

    def _operator(self, end: int) -> re.Match[str] | None:
        """The first operator of a comparison, from here to `end`."""
        return next((match for match in _FIRST_OPERATOR.finditer(self._text, self._at, end) if match.lastgroup), None)

    def _known_term(self) -> Expression | None:
        """The longest name, or the comparison on a column, that starts here."""
        ends = self._ends()
        whole = self._next(self._separators)
        # A quote or a parenthesis within a name is no syntax.
        if whole not in ends:
            term = self._vocabulary.exact(self._span(whole))
            if term is not None:
                self._at = whole
                return term
        operator = self._operator(ends[-1])
        column = self._vocabulary.column(self._span(operator.start())) if operator else None
        if operator and column is not None:
            ends = [end for end in ends if end >= operator.end()]
        for end in reversed(ends):
            # Quotes keep a name from joining what is around it: `"rock" and "roll"`, `("live"`.
            is_loose = '"' not in self._span(end) or (end == ends[0] and not self._span(end).startswith("("))
            if (term := self._vocabulary.named(self._span(end), is_loose)) is not None:
                self._at = end
                return term
        if operator is None or column is None:
            return None
        self._at = operator.end()
        if operator[0].lower().endswith("in"):
            members = combined(False, [self._vocabulary.compared(column, "=", text) for text in self._members(column)])
            return members if operator[0].lower() == "in" else negated(members)
        return self._comparison(column, operator[0], ends)

    def _comparison(self, column: str, operator: str, ends: list[int]) -> Term:
        """A value runs on past `and` or `or` only where some cell does too: `title~war and peace`."""
        longer = (end for end in ends[:0:-1] if self._vocabulary.occurs(column, operator, self._span(end)))
        end = next(longer, ends[0])
        value, self._at = self._span(end), end
        if digits := re.match(r",[0-9]+(?=[\s,|)]|$)", self._text[end : end + 40]):
            self._vocabulary.check_not_one_number(column, value, digits[0])
        return self._vocabulary.compared(column, operator, value)

    def _members(self, column: str) -> list[str]:
        """The values of `in (a, b)`, as typed."""
        closing = ")" if self._take(r"[(\[]") == "(" else "]"
        start, members = self._at, list[str]()
        while not members or self._take(","):
            match = _MEMBER.match(self._text, self._at)
            assert match, "it matches the empty text too"
            members.append(match[0].strip())
            self._at = match.end()
        listed = self._text[start : self._at]
        if not self._take(re.escape(closing)):
            raise self._expected(f"a closing {closing}")
        if self._vocabulary.holds_numbers(column) and _may_have_thousands(listed):
            raise ErsmError(f"in ({listed[:80]}), a comma could part numbers or thousands: write 5000, not 5,000")
        if not (members := list(dict.fromkeys(filter(None, members)))):
            raise ErsmError(f"in {self._text[:200]!r}, the list after 'in' is empty")
        return members


def _may_have_thousands(listed: str) -> bool:
    """As `5,000` does, or `3,800, 3,900`, in which other commas have a space after them. `100,200` does not."""
    return bool(re.search("[0-9],0[0-9]", listed) or (", " in listed and re.search("[0-9],[0-9]{3}", listed)))


def _check_not_exclusion(column: str, operator: str) -> None:
    """Refuses `origin!=JFK|LGA`, which reads as "neither" but would select LGA."""
    if operator == "!=":
        raise ErsmError(f"to leave out several values, write {quoted_value(column)} not in (a, b)")
