"""Parses a SPACE into the concepts that it asks for and the clauses that narrow its scope."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ersm.backends.protocols import Counts
from ersm.core import limits
from ersm.core.errors import LimitError
from ersm.explore.grammar import Expression, Group, Reader, negated
from ersm.explore.vocabulary import Term, Vocabulary
from ersm.model.names import bare_text, in_quotes, masked, split_terms
from ersm.model.scope import Clause, Has, Named, Scope, Test

# A term with any of this is printed in the plain spelling. Any other is printed as it was typed.
_OTHER_SPELLING = re.compile(r"(?i)\b(?:and|or|not|in)\b|[,()\[\]'\x22`‘“&%$€£¥@]|==|<>|\|\||!\s*!")


@dataclass(frozen=True)
class Selection:
    concepts: tuple[int, ...]
    scope: Scope


def check_length(text: str) -> None:
    if len(text) > limits.QUERY_CHARACTERS:
        raise LimitError(f"the query is longer than {limits.QUERY_CHARACTERS:,} characters")


class SelectionParser:
    """A `space` is a SPACE, or a list of terms. `listed` holds the names that the term of that name selects."""

    def __init__(self, counts: Counts, listed: frozenset[str] | None = None) -> None:
        self._schema = counts.schema
        self._vocabulary = Vocabulary(counts, listed)

    def _read(self, space: str | Iterable[object]) -> list[tuple[Expression, str]]:
        texts = [space] if isinstance(space, str) else [str(term) for term in space]
        for text in texts:
            check_length(text)
        return [term for text in texts for term in Reader(text, self._vocabulary, isinstance(space, str)).terms()]

    def _items(self, space: str | Iterable[object]) -> list[int | Clause]:
        """The concepts and clauses that must all hold, in the order typed."""
        items: list[int | Clause] = []
        for expression, typed in self._read(space):
            if isinstance(expression, Group) and expression.is_all:
                items += map(_item, expression.parts)
            else:
                items.append(_item(expression, None if _OTHER_SPELLING.search(masked(typed)) else typed))
        return list(dict.fromkeys(items))

    def parse(self, space: str | Iterable[object]) -> Selection:
        items = self._items(space)
        concepts = sorted(item for item in items if isinstance(item, int))
        return Selection(tuple(concepts), tuple(item for item in items if isinstance(item, Clause)))

    def terms(self, space: str | Iterable[object]) -> list[str]:
        """Its terms as they are printed. Each parses again, alone or joined to others by commas."""
        return [self._schema.names[item] if isinstance(item, int) else item.text for item in self._items(space)]

    def term(self, term: str) -> int | Clause:
        """One term as a concept or a clause."""
        items = self._items([term])
        return items[0] if len(items) == 1 else _item(self._read([term])[0][0])

    def axes(self, text: str) -> list[int]:
        """The concepts that a text names, parted by commas."""
        check_length(text)
        whole = self._vocabulary.spelled(text)
        if whole is not None and isinstance(whole.test, Has):
            return [whole.test.concept]
        return [self._axis(name) for name in split_terms(text)]

    def _axis(self, name: str) -> int:
        term = self._vocabulary.named(name, is_loose=True)
        if term is None or not isinstance(term.test, Has):
            raise self._vocabulary.unknown(name) if term is None else self._schema.finder.unknown(name)
        return term.test.concept

    def resource(self, name: str) -> str:
        """The id of the resource that a name means. It may be given as in a SPACE, after an @."""
        return self._vocabulary.require_resource(name)

    def resource_term(self, name: str) -> str:
        """The term that selects the resource with this id."""
        return self._vocabulary.resource_term(name)

    def remarks(self, space: str | Iterable[object]) -> list[str]:
        """A sentence, with near values, for each `column=text` that no cell of a shown column matches."""
        tests = dict.fromkeys(test for clause in self.parse(space).scope for test in clause.tests())
        return [remark for test in tests if (remark := self._vocabulary.remark(test))]

    @staticmethod
    def is_plain(fragment: str) -> bool:
        """Whether a text could be part of a name and no more: it has no operator, keyword, quote or bracket."""
        return bare_text(fragment) == fragment.strip() and not re.search(
            r"(?i)[=<>~!|&()\[\]]|^\s*-|(?:^|\s)(?:and|or|not|in|is|like|between)\s", fragment
        )


def _item(expression: Expression, text: str | None = None) -> int | Clause:
    if isinstance(expression, Term) and expression.holds and isinstance(expression.test, Has):
        return expression.test.concept
    parts = expression.parts if isinstance(expression, Group) and not expression.is_all else [expression]
    outcomes = set(map(_outcome, parts))
    if named := {(test, holds) for test, holds in outcomes if holds and isinstance(test, Named)}:
        names = frozenset().union(*(test.names for test, _ in named))  # one pass over the names serves them all
        outcomes = outcomes - named | {(Named(names), True)}
    return Clause(frozenset(outcomes), text or _spelling(expression))


def _outcome(expression: Expression) -> tuple[Test, bool]:
    """A test and its wanted outcome. "All of these" is "not any of their opposites"."""
    if isinstance(expression, Term):
        return expression.test, expression.holds
    clause = _item(negated(expression))
    assert isinstance(clause, Clause), "a group is no single concept"
    return clause, False


def _spelling(expression: Expression) -> str:
    if isinstance(expression, Term):
        return expression.text if expression.holds else f"!{expression.text}"
    if expression.is_all:
        first, *others = map(_spelling, expression.parts)
        if isinstance(term := expression.parts[0], Term) and term.holds and _is_bare(term):
            first = in_quotes(bare_text(first))  # with the parenthesis before it, it could spell another tag
        return f"({', '.join([first, *others])})"
    # Tags go first: after `column=value|`, a bare name would be read as a value of that column.
    parts = sorted(expression.parts, key=lambda part: not isinstance(part, Term) or not _is_bare(part))
    return "|".join(map(_spelling, parts))


def _is_bare(term: Term) -> bool:
    return isinstance(term.test, Has) and term.comparison is None
