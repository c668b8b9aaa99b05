"""What one term of a SPACE means in a data set: a concept, a comparison, a text search, or resources by name."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from ersm.backends.protocols import Counts
from ersm.core.errors import ErsmError, suggestions
from ersm.core.exact import as_float
from ersm.core.text import number_text
from ersm.explore import literals
from ersm.explore.lookups import EVERY_COLUMN, near_values, resolve_names, text_columns, text_matches, unknown_name
from ersm.model.names import Concept, bare_text, find_column, in_quotes, masked, quoted, quoted_value
from ersm.model.scope import Between, Has, Named, Test, TextTest, any_of

LISTED = "listed"
_MISSING_WORDS = {"na", "n/a", "nan", "null", "none", "(none)"}
_SYNONYMS = {"==": "=", "<>": "!="}
_OTHER_LANGUAGES = {
    r"\sis\s": "For missing cells, write !COLUMN; for the others, COLUMN.",
    r"\sbetween\s": "For a range, write COLUMN>=1 and COLUMN<=5.",
    r"\s(?:i?like|contains)\s|\.str\.": "To find text in a column, write COLUMN~text.",
    r"\sin\s|\.isin\b": "For several values, write COLUMN in (a, b).",
    r"^[-~]": "For the resources without a concept, write !CONCEPT; to find text in any column, *~text.",
}


@dataclass(frozen=True)
class Term:
    """A test and the outcome wanted. `text` spells the test so that it parses again."""

    test: Test
    text: str = field(compare=False)
    holds: bool = True
    comparison: tuple[str, str] | None = field(default=None, compare=False)  # its column and operator


class Vocabulary:
    """Texts come as typed, quotes and all. `listed` holds the names that the term of that name selects."""

    def __init__(self, counts: Counts, listed: frozenset[str] | None) -> None:
        self._counts, self._listed = counts, listed
        self._schema, self._finder = counts.schema, counts.schema.finder
        self.card = lru_cache(1024)(lambda test: counts.cards((), [any_of([test])])[0])
        self._resource = lru_cache(1024)(lambda name: resolve_names(counts, [name]).get(name))

    @cached_property
    def _facets(self) -> set[str]:
        return {concept.column for concept in self._schema.concepts if concept.column is not None}

    def _concept(self, concept: int) -> Term:
        column, value = self._schema.concepts[concept]
        if column is None:
            return Term(Has(concept), quoted_value(value))
        return Term(Has(concept), f"{quoted_value(column)}={quoted_value(value)}", comparison=(column, "="))

    def exact(self, text: str) -> Term | None:
        """The concept that is printed so."""
        return self._concept(self._finder.exact[text]) if text in self._finder.exact else None

    def spelled(self, text: str) -> Term | None:
        """The concept or the resource with exactly this name, even where it lacks the quotes that it needs."""
        if text in self._finder.exact:
            return self.exact(text)
        found = [c for c in self._finder.matches(text) if self._schema.concepts[c].spelling == text]
        if len(found) == 1:
            return self._concept(found[0])
        return self._named_resource(text[1:]) if text.startswith("@") and re.search("[,|]", text) else None

    def named(self, text: str, is_loose: bool) -> Term | None:
        """A concept, `@NAME` or `listed`. If `is_loose`, in any letter case, in quotes, or by its value alone."""
        if not is_loose or not text:
            return self.exact(text)
        is_resource = text.startswith("@") and text not in self._finder.exact
        if is_resource and (term := self._named_resource(text[1:]) or self._named_resource(bare_text(text[1:]))):
            return term
        if text == LISTED and self._listed is not None and text not in self._finder.exact:
            return Term(Named(self._listed), LISTED)
        for spelling in dict.fromkeys([text, quoted(bare_text(text))]):
            if (concept := self._finder.find(spelling)) is not None:
                return self._concept(concept)
        return None

    def _named_resource(self, text: str) -> Term | None:
        name = self._resource(text)
        return None if name is None else Term(Named(frozenset([name])), self.resource_term(name))

    def require_resource(self, text: str) -> str:
        """The id that a text means, with or without an @ and quotes."""
        bare = bare_text(text.removeprefix("@"))
        if (name := self._resource(text) or self._resource(bare)) is None:
            raise unknown_name(self._counts, bare)
        return name

    def resource_term(self, name: str) -> str:
        """The term that selects the resource of that name."""
        term = f"@{quoted_value(name)}"
        return f"@{in_quotes(name)}" if term in self._finder.exact else term

    def column(self, text: str) -> str | None:
        """The column that a text names. `*` stands for every column of text."""
        column = find_column(bare_text(text), [*self._counts.columns, *self._facets.difference(self._counts.columns)])
        return EVERY_COLUMN if column is None and text == EVERY_COLUMN else column

    def holds_numbers(self, column: str) -> bool:
        return self._counts.columns.get(column) == "number"

    def _value(self, column: str, value: str) -> Term | None:
        """The concept for a value of a column."""
        concept = self._finder.find(Concept(column, value).name) if column in self._facets else None
        return None if concept is None else self._concept(concept)

    def bare_value(self, column: str, text: str) -> Term | None:
        """A text as a value of a column: one of its concepts, or any number in a column of numbers."""
        if (term := self._value(column, bare_text(text))) is not None:
            return term
        is_number = self.holds_numbers(column) and math.isfinite(as_float(text))
        return self.compared(column, "=", text) if is_number and text not in self._finder.exact else None

    def may_be_value(self, text: str) -> bool:
        """Whether a text that names nothing could be meant as a cell, rather than as a resource or a column."""
        return not text.startswith("@") and text != LISTED and self.column(text) is None

    def occurs(self, column: str, operator: str, text: str) -> bool:
        """Whether a comparison with this text, which holds a word such as `and`, is one with some cell."""
        if operator == "~":
            return self.card(self._containing(column, text).test) > 0
        if _SYNONYMS.get(operator, operator) not in ("=", "!="):
            return False
        if column in self._facets:
            return '"' not in text and self._value(column, text) is not None
        return self._counts.columns.get(column) == "text" and self.card(self._equal_text(column, text).test) > 0

    def check_not_one_number(self, column: str, value: str, after: str) -> None:
        """Refuses `x>1,5`, which would else be read as two terms."""
        if self.holds_numbers(column) and value[-1:].isdigit() and after[1:] not in self._finder.exact:
            raise ErsmError(
                f"{value}{after} is no number here: write a decimal point, or a space after a comma that ends a term"
            )

    def compared(self, column: str, operator: str, text: str) -> Term:
        """A column against a value."""
        operator = _SYNONYMS.get(operator, operator)
        if operator == "~":
            term = self._containing(column, bare_text(text))
        elif column == EVERY_COLUMN and column not in self._counts.columns:
            raise ErsmError("* stands for every column of text, so it goes with ~ alone: *~text")
        elif operator in ("=", "!="):
            term = self._equal(column, text)
        else:
            return self._ordered(column, operator, text)
        if not isinstance(term.test, Has | Between) and re.search("[=<>~]", masked(text)) and not self.card(term.test):
            raise ErsmError(f"no cell matches {text[:200]!r}. Part terms by a comma; put such a text in double quotes")
        return Term(term.test, term.text, operator != "!=", (column, operator))

    def _containing(self, column: str, text: str) -> Term:
        if column in self._counts.columns:
            return Term(TextTest(column, text, whole=False), f"{quoted_value(column)}~{quoted_value(text)}")
        if column != EVERY_COLUMN or not (columns := text_columns(self._counts)):
            raise ErsmError(f"there is no column of text for {column}~ to search")
        return Term(any_of(TextTest(name, text, whole=False) for name in columns), f"*~{quoted_value(text)}")

    def _equal_text(self, column: str, text: str) -> Term:
        """As with concepts, the exact spelling wins, and otherwise letter case is ignored."""
        test = TextTest(column, text, whole=True)
        spelling = f"{quoted_value(column)}={quoted_value(text)}"
        return Term(test if self.card(test) else TextTest(column, text, whole=True, any_case=True), spelling)

    def _equal(self, column: str, text: str) -> Term:
        value, order = bare_text(text), self._counts.columns.get(column, "text")
        is_number = order == "number" and ".." not in value and not value.endswith("%")
        if is_number and math.isfinite(number := literals.number(value)):
            literals.check_no_decimal_comma(self._counts, column, value)
            value = number_text(number)
        if (term := self._value(column, value)) is not None:
            return term
        if order == "text" and column not in self._facets:
            term = self._equal_text(column, value)
            if not self.card(term.test):
                self._check_not_column(text)
            return term
        self._check_not_column(text)
        name = Concept(column, value).name
        if value.casefold() in _MISSING_WORDS:
            raise ErsmError(f"no concept is named {name!r}. For missing cells, write !{quoted(column)}")
        if order == "text":
            values = [concept.value for concept in self._schema.concepts if concept.column == column]
            raise ErsmError(f"no concept is named {name[:200]!r}.{_offer(column, value, values)}")
        test, spelling = literals.between(self._counts, column, value)
        return self._value(column, spelling) or Term(test, f"{quoted_value(column)}={spelling}")

    def _ordered(self, column: str, operator: str, text: str) -> Term:
        if order := self._counts.rules.get(column, {}).get("order"):
            return self._ranked(column, operator, text, list(order))
        self._check_not_column(text)
        bounds, is_inclusive = literals.bounds(self._counts, column, bare_text(text)), "=" in operator
        if operator.startswith("<"):
            test = Between(column, high=bounds.last if is_inclusive else bounds.first, with_high=is_inclusive)
        else:
            test = Between(column, low=bounds.first if is_inclusive else bounds.last, with_low=is_inclusive)
        return Term(test, f"{quoted_value(column)}{operator}{bounds.text}")

    def _ranked(self, column: str, operator: str, text: str, order: list[str]) -> Term:
        """A comparison among ordered categories, which are given lowest first."""
        if (value := find_column(bare_text(text), order)) is None:
            raise ErsmError(f"{column!r} has no place for {text[:200]!r} in its order: {'; '.join(order[:20])}")
        place = order.index(value)
        values = order[:place] if operator.startswith("<") else order[place + 1 :]
        terms = (
            self._value(column, each) if column in self._facets else self._equal_text(column, each)
            for each in ([*values, value] if "=" in operator else values)
        )
        test = any_of(term.test for term in terms if term is not None)
        return Term(test, f"{quoted_value(column)}{operator}{quoted_value(value)}")

    def _check_not_column(self, text: str) -> None:
        if not math.isfinite(as_float(text)) and (other := find_column(text.strip("`"), list(self._counts.columns))):
            raise ErsmError(f"{other!r} is a column, and one column cannot be compared with another")

    def unknown_column(self, name: str, text: str) -> ErsmError:
        """The error for a comparison, `text`, on something that is no column."""
        columns = list(self._counts.columns)
        if not columns or not name or text.startswith("@") or _other_language(name):
            return self.unknown(text)
        if math.isfinite(literals.number(name)):
            return ErsmError(f"in {text[:200]!r}, the column must come first, as in COLUMN>5 and COLUMN<9")
        hint = suggestions(name, columns) or f" The columns are {', '.join(columns[:20])}."
        return ErsmError(f"{text[:200]!r}: there is no column {bare_text(name)[:200]!r}.{hint}")

    def unknown(self, text: str) -> ErsmError:
        """The error for a name that means nothing, with what may have been meant."""
        value = bare_text(text)
        if column := find_column(value, list(self._counts.columns)):
            name = quoted(column)
            return ErsmError(f"column {name} is shown, but is no facet: {name}~text searches it; --facets makes it one")
        if text == LISTED:
            return ErsmError(f"{LISTED} needs the names of some resources: give --list FILE, or list= in Python")
        if text.startswith("@"):
            return unknown_name(self._counts, bare_text(text[1:]))
        if hint := _other_language(text):
            return ErsmError(f"no concept is named {text[:200]!r}. {hint}")
        return ErsmError(f"{self._finder.unknown(text)}{self._found_elsewhere(value)}")

    def _found_elsewhere(self, text: str) -> str:
        """A sentence with the resource so named and the text searches that find something, or nothing."""
        lowered = text.lower()
        if self._counts.is_live and any(lowered in name.lower() for name in self._schema.names):
            return ""  # a scan is not worth it for a concept's name, half typed
        found = [f"{term} ({card:,})" for term, card in text_matches(self._counts, (), text)[:4]]
        if self._counts.has_names and (name := self._resource(text)) is not None:
            found.insert(0, self.resource_term(name))
        return f" It is found by {'; '.join(found)}." if found else ""

    def remark(self, test: Test) -> str | None:
        """Where no cell of a shown column is the text, says so and names near ones."""
        if not isinstance(test, TextTest) or not test.whole or self.card(test):
            return None
        return f"no {test.column} is {test.text[:200]!r}.{near_values(self._counts, test.column, test.text)}"


def _other_language(text: str) -> str | None:
    """A hint for what is written as in SQL, pandas or a search engine."""
    return next((hint for pattern, hint in _OTHER_LANGUAGES.items() if re.search(pattern, masked(text), re.I)), None)


def _offer(column: str, value: str, values: Sequence[str]) -> str:
    """A sentence with the values of a facet that are nearest to one that it lacks, or else its first few."""
    more = "; …" if len(values) > 8 else "."
    near = suggestions(value, values, lambda found: Concept(column, found).name)
    return near or f" {column} is one of {'; '.join(map(quoted, values[:8]))}{more}"
