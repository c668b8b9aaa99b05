"""A rule, and a list of rules."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, overload

from ersm.core.results import NOTEBOOK_ROWS, Record, Result, table_html
from ersm.core.text import counted, visible
from ersm.explore.space import Space
from ersm.rules import sentences

_SHOWN = 10
_WIDTHS = (9, 11, 7, 11)


@dataclass(frozen=True, slots=True)
class Rule:
    """Among some resources, `card` have both the premise and the conclusion, and `exceptions` the premise alone."""

    among: Space = field(compare=False)
    premise: tuple[str, ...]
    conclusion: tuple[str, ...]
    card: int
    confidence: float
    lift: float | None
    exceptions: int

    @property
    def terms(self) -> list[str]:
        """What to add to the SPACE of `among` to select the resources that follow the rule."""
        return [*self.premise, *self.conclusion]

    @property
    def broken_terms(self) -> list[str]:
        """The same for those that break it."""
        return [*self.premise, "|".join(f"!{name}" for name in self.conclusion)]

    @property
    def space(self) -> Space:
        """The resources that follow the rule."""
        return self.among.lattice.search([*self.among.terms, *self.terms])

    @property
    def broken(self) -> Space:
        """The resources that break it."""
        return self.among.lattice.search([*self.among.terms, *self.broken_terms])

    @property
    def sentence(self) -> str:
        return sentences.implication_text(self._worded(self.premise), self._worded(self.conclusion), self.card)

    def _worded(self, names: tuple[str, ...]) -> list[str]:
        schema = self.among.lattice.schema
        return [f"a known {name}" if schema.is_bare[schema.finder.exact[name]] else name for name in names]

    @property
    def figures(self) -> tuple[str, str, str, str]:
        """Its numbers as text, under `sentences.HEADINGS`."""
        confidence = sentences.confidence_text(self.card, self.card + self.exceptions) if self.card else "-"
        return f"{self.card:,}", confidence, sentences.lift_text(self.lift), f"{self.exceptions:,}"

    def details(self) -> list[str]:
        """Further lines to show under the sentence."""
        return []

    def record(self) -> Record:
        return {
            "if": self.premise,
            "then": self.conclusion,
            "card": self.card,
            "confidence": self.confidence,
            "lift": self.lift,
            "exceptions": self.exceptions,
        }

    def json_record(self) -> Record:
        return self.record()

    def __repr__(self) -> str:
        text = visible(f"{', '.join(self.premise)} → {', '.join(self.conclusion)}".strip())
        return f"<Rule {text}: card {self.card:,}, {counted(self.exceptions, 'exception')}>"


class Digest(NamedTuple):
    """The rules to show to a person, what there is to say of those left out, and whether more would follow."""

    rules: Sequence[Rule]
    notes: list[str]
    is_cut: bool

    def lines(self) -> Iterator[str]:
        def line(figures: Iterable[str], text: str) -> str:
            return "".join(f"{figure:>{width}}" for figure, width in zip(figures, _WIDTHS, strict=True)) + f"  {text}"

        for at, rule in enumerate(self.rules):
            if at == 0:
                yield line(sentences.HEADINGS, "").rstrip()
            yield line(rule.figures, rule.sentence)
            yield from (line([""] * 4, f"  {detail}") for detail in rule.details())
        if self.notes:
            yield from ("", *self.notes)


class Rules(Result, Sequence[Rule]):
    """Rules that are made only as they are read. Reading the first few may cost far less than `len`."""

    @abstractmethod
    def starting_at(self, start: int) -> Iterator[Rule]:
        """The rules from that position on."""

    def fields(self) -> list[str]:
        return ["if", "then", "card", "confidence", "lift", "exceptions"]

    def records(self) -> Iterator[Record]:
        return (rule.record() for rule in self)

    def json_value(self) -> Iterator[Record]:
        return (rule.json_record() for rule in self)

    def digest(self, limit: int | None = None, folds: bool = True) -> Digest:
        """Up to `limit` rules for a person to read. If it `folds`, a list may leave out those that say nothing new."""
        if limit is None:
            return Digest(self if len(self) else [], [], False)  # counting refuses too long a list at once
        first = list(islice(self, limit + 1))
        return Digest(first[:limit], [], len(first) > limit)

    def lines(self, limit: int | None = None) -> Iterator[str]:
        return self.digest(limit).lines()

    def __iter__(self) -> Iterator[Rule]:
        return self.starting_at(0)

    def __bool__(self) -> bool:
        return next(iter(self), None) is not None

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> Rules: ...
    def __getitem__(self, index: int | slice) -> Rule | Rules:
        if not isinstance(index, slice):
            for rule in self.starting_at(index if index >= 0 else range(len(self))[index]):
                return rule
            raise IndexError("there are not that many rules")
        start, stop = index.start or 0, index.stop
        if start < 0 or (stop or 0) < 0 or (index.step or 1) < 0:
            wanted = range(len(self))[index]
            low = min(wanted, default=0)
            found = [*islice(self.starting_at(low), max(wanted, default=-1) + 1 - low)]
            return RuleList(found[:: wanted.step], self.fields())
        count = None if stop is None else max(0, stop - start)
        return RuleList(islice(self.starting_at(start), 0, count, index.step), self.fields())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        first = self[: _SHOWN + 1]
        return "[" + ",\n ".join([*map(repr, first[:_SHOWN]), *(["…"] if len(first) > _SHOWN else [])]) + "]"

    def _repr_html_(self) -> str:
        first, fields = self[: NOTEBOOK_ROWS + 1], self.fields()
        rows = [[record[name] for name in fields] for record in first[:NOTEBOOK_ROWS].records()]
        return table_html(fields, rows, len(rows), f"The first {len(rows)} rules" if len(first) > len(rows) else "")


class RuleList(Rules):
    """Rules that are all at hand."""

    def __init__(self, rules: Iterable[Rule], fields: list[str] | None = None) -> None:
        self._rules, self._fields = list(rules), fields

    def fields(self) -> list[str]:
        return self._fields or super().fields()

    def __len__(self) -> int:
        return len(self._rules)

    def starting_at(self, start: int) -> Iterator[Rule]:
        return islice(self._rules, start, None)
