"""Rules between columns: the value in one determines the value in another, or nearly."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array, run_starts
from ersm.core.errors import ErsmError, LimitError
from ersm.core.exact import as_float
from ersm.core.progress import report
from ersm.core.results import Record
from ersm.core.text import counted, natural_key
from ersm.explore.space import Space
from ersm.model.names import Concept
from ersm.rules.query import Query, Threshold
from ersm.rules.rule import Digest, Rule, RuleList
from ersm.rules.sentences import joined

_SHOWN = 3
_FIELDS = ["if", "then", "card", "confidence", "lift", "exceptions", "broken_by"]


class Conflict(NamedTuple):
    """A value of the first column, and the values of the second that it comes with, commonest first."""

    value: str
    others: dict[str, int]

    @property
    def sentence(self) -> str:
        shown = [f"{other} ({card:,})" for other, card in islice(self.others.items(), _SHOWN)]
        rest = [counted(len(self.others) - _SHOWN, "other")] if len(self.others) > _SHOWN else []
        return f"{self.value} has {joined([*shown, *rest])}"


@dataclass(frozen=True)
class _Cells:
    name: str
    codes: Array  # by resource, the place of its value from 1; 0 where the cell is missing
    values: list[str]

    @cached_property
    def places(self) -> Array:
        """Of the values, in their natural order."""
        return np.argsort(sorted(range(len(self.values)), key=lambda at: natural_key(self.values[at])))


class _Pairs(NamedTuple):
    """How often each value of one column comes with each of another."""

    firsts: Array
    seconds: Array
    cards: Array


@dataclass(frozen=True)
class ColumnRule(Rule):
    """Of the resources with both cells, `card` have the commonest second value for their first one.

    It `is_weak` when it holds only because few values of the first column repeat, or does little better than a guess.
    """

    is_weak: bool
    evidence: float = field(compare=False)
    cells: tuple[_Cells, _Cells] = field(compare=False)

    @cached_property
    def conflicts(self) -> list[Conflict]:
        """The values that break the rule, those with most exceptions first."""
        report("listing exceptions")
        first, second = self.cells
        pairs = _count_pairs(first, second)
        is_broken = np.bincount(pairs.firsts)[pairs.firsts] > 1
        firsts, seconds, cards = (array[is_broken] for array in pairs)
        order = np.lexsort((second.places[seconds], -cards, first.places[firsts]))
        firsts, seconds, cards = firsts[order], seconds[order], cards[order]
        starts = run_starts(firsts)
        ends, exceptions = np.append(starts[1:], len(firsts)), np.add.reduceat(cards, starts) - cards[starts]
        others = list(zip(np.array(second.values, object)[seconds], cards.tolist(), strict=True))
        worst = np.argsort(-exceptions, kind="stable").tolist()
        return [Conflict(first.values[firsts[starts[at]]], dict(others[starts[at] : ends[at]])) for at in worst]

    def terms_of(self, conflict: Conflict, only_odd: bool = False) -> list[str]:
        """What selects the resources that have an offending value, or only those without its commonest partner."""
        odd = "|".join(Concept(self.cells[1].name, other).name for other in islice(conflict.others, 1, None))
        return [Concept(self.cells[0].name, conflict.value).name, *([odd] if only_odd else [])]

    @property
    def terms(self) -> list[str]:
        raise ErsmError("a rule between columns has no one space; its conflicts name the values that break it")

    @property
    def broken_terms(self) -> list[str]:
        """What selects all resources that have an offending value."""
        if not self.conflicts:
            raise ErsmError("no value breaks that rule")
        return ["|".join(term for conflict in self.conflicts for term in self.terms_of(conflict))]

    @property
    def sentence(self) -> str:
        but = f", but for {counted(len(self.conflicts), 'value')}" if self.exceptions else ""
        return f"{self.premise[0]} determines {self.conclusion[0]}{but}"

    def details(self) -> list[str]:
        return [conflict.sentence for conflict in self.conflicts[:_SHOWN]]

    def record(self) -> Record:
        return super().record() | {"broken_by": tuple(conflict.value for conflict in self.conflicts)}

    def json_record(self) -> Record:
        return super().record() | {"broken_by": [conflict._asdict() for conflict in self.conflicts]}

    __repr__ = Rule.__repr__


class ColumnRules(RuleList):
    def digest(self, limit: int | None = None, folds: bool = True) -> Digest:
        weak = [rule for rule in self if folds and isinstance(rule, ColumnRule) and rule.is_weak]  # they come last
        shown = self[: len(self) - len(weak)].digest(limit)
        note = f"Left out: {counted(len(weak), 'weak rule')}, where few values repeat or a guess does nearly as well"
        return shown._replace(notes=[note] if weak else [])


def column_rules(space: Space, query: Query, then: str | None) -> ColumnRules:
    """The strongest evidence first. `then` keeps the rules that determine that column."""
    columns = [cells for cells in _read_cells(space) if 1 < len(cells.values) < (cells.codes > 0).sum()]
    pairs = [pair for pair in combinations(columns, 2) if then in (None, pair[0].name, pair[1].name)]
    if len(pairs) * (space.card + 2000) > limits.COLUMN_RULE_STEPS:
        raise LimitError(f"{len(columns):,} columns make too many pairs. Name one with --then, or narrow the SPACE.")
    threshold, found = Threshold.of(query.min_confidence, space.card), list[ColumnRule]()
    for done, (one, other) in enumerate(pairs):
        report("comparing columns", done / len(pairs))
        joint = _count_pairs(one, other)
        turned = _Pairs(joint.seconds, joint.firsts, joint.cards)
        for cells, value_pairs in (((one, other), joint), ((other, one), turned)):
            if then in (None, cells[1].name):
                found += _rule(space, cells, value_pairs, query, threshold)
    found.sort(key=lambda rule: (rule.is_weak, -rule.evidence, rule.premise, rule.conclusion))
    return ColumnRules(found, _FIELDS)


def _rule(
    space: Space, cells: tuple[_Cells, _Cells], pairs: _Pairs, query: Query, threshold: Threshold
) -> Iterator[ColumnRule]:
    """The rule, if it is confident and does better than always guessing the commonest value."""
    if not len(pairs.cards):
        return
    commonest = np.zeros(len(cells[0].values), np.int64)
    np.maximum.at(commonest, pairs.firsts, pairs.cards)
    card, size = int(commonest.sum()), int(pairs.cards.sum())
    if card < query.min_size or not threshold.is_reached(card, size):
        return
    guessed, values = np.bincount(pairs.seconds, pairs.cards).max(), int(np.count_nonzero(commonest))
    if card <= guessed or values == size or (query.broken and card == size):
        return
    # The first resource with each value agrees with itself, so only the later ones are evidence.
    repeats, agreeing, base = size - values, card - values, guessed / size
    gain = (agreeing / repeats - base) / (1 - base)
    yield ColumnRule(
        among=space,
        premise=(cells[0].name,),
        conclusion=(cells[1].name,),
        card=card,
        confidence=card / size,
        lift=float(card / guessed),
        exceptions=size - card,
        is_weak=bool(agreeing < 5 or agreeing / repeats < query.min_confidence - 0.1 or gain < 0.4),
        evidence=float(-agreeing * math.log(base) * gain),
        cells=cells,
    )


def _count_pairs(first: _Cells, second: _Cells) -> _Pairs:
    width = len(second.values) + 1
    keys = first.codes * width
    keys += second.codes
    if (len(first.values) + 1) * width <= 4 * len(keys):
        cards = np.bincount(keys)
        keys = np.flatnonzero(cards > 0)
        cards = cards[keys]
    else:
        keys, cards = np.unique(keys, return_counts=True)
    firsts, seconds = np.divmod(keys, width)
    has_both = (firsts > 0) & (seconds > 0)
    return _Pairs(firsts[has_both] - 1, seconds[has_both] - 1, cards[has_both])


def _read_cells(space: Space) -> Iterator[_Cells]:
    """Each column of the space. Spellings of one number, such as 1 and 1.0, are one value."""
    counts = space.lattice.counts
    if len(counts.columns) < 2:
        raise ErsmError("--columns needs a table with two or more columns")
    if counts.is_live and space.card * len(counts.columns) > limits.COLUMN_RULE_FETCHED_CELLS:
        raise LimitError(f"--columns fetches at most {limits.COLUMN_RULE_FETCHED_CELLS:,} cells. Narrow the SPACE.")
    for name, codes, texts in _fetched(space) if counts.is_live else _in_memory(space):
        report("reading columns")
        value_of, numbered, values = np.full(len(texts), -1), dict[object, int](), list[str]()
        for code in sorted(np.flatnonzero(np.bincount(codes)).tolist(), key=lambda code: texts[code]):
            if text := texts[code]:
                number = as_float(text) if counts.columns[name] == "number" else math.nan
                value_of[code] = numbered.setdefault(number if abs(number) < 1e15 else text, len(values))
                if value_of[code] == len(values):
                    values.append(text)
        yield _Cells(name, (value_of + 1)[codes], values)


def _in_memory(space: Space) -> Iterator[tuple[str, Array, list[str]]]:
    for column in space.lattice.counts.context_of(space.label).columns:
        yield column.name, column.codes[:], column.values.tolist()


def _fetched(space: Space) -> Iterator[tuple[str, Array, list[str]]]:
    code_of: dict[str, dict[str, int]] = {name: {} for name in space.lattice.counts.columns}
    parts: dict[str, list[Array]] = {name: [] for name in code_of}
    for page in space.pages():
        report("fetching rows")
        for name, codes in code_of.items():
            parts[name].append(np.array([codes.setdefault(text, len(codes)) for text in page.cells[name]], np.int32))
    return ((name, np.concatenate(parts[name]), list(codes)) for name, codes in code_of.items())
