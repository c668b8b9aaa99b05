"""The terms of a ranking, and its rows in the form that `kernel` searches. That module explains the words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ersm.backends.protocols import MergedRows
from ersm.core import limits
from ersm.core.arrays import NOTHING, Array, Ragged, integers, offsets, spans
from ersm.core.errors import LimitError
from ersm.core.text import number_text
from ersm.model.context import Block
from ersm.model.names import quoted
from ersm.model.schema import Schema
from ersm.model.scope import Between, Has, Test

ROOT_ATOM, NO_ATOM = 0, 1  # every row begins with the first; the second pads rows, and has no selector
_MOST_PADDED = 3  # atoms in a class, up to which a block becomes columns of a matrix


class Term(NamedTuple):
    """Terms sort in the order that a view lists them: concepts, then each column's limits."""

    is_limit: bool
    place: tuple[int, ...]
    name: str
    plain_name: str  # of the plainest term that selects the same: `Pclass=1` for `Pclass<2`, `Age<15` for `Age=0..15`
    test: Test


@dataclass(frozen=True)
class _NumberAxis:
    codes: Array  # each row's atom, or −1
    atoms: int
    terms: list[Term]
    selectors: Array  # with FIRST and SECOND counted from the axis's first selector


class Terms:
    """The concepts in `rows` that at least `min_size` resources have, and the limits of its columns of numbers.

    `number_spans` is as in `ColumnConcepts.spans`. A selector of one term has the number of that term.
    """

    def __init__(
        self,
        schema: Schema,
        rows: MergedRows,
        number_spans: dict[str, dict[int, tuple[float, float]]],
        min_size: int,
        depth: int,
    ) -> None:
        self._schema, self.rows = schema, rows
        self._block_of = np.full(len(schema), -1)
        cards = np.zeros(len(schema))
        for number, block in enumerate(rows.blocks):
            self._block_of[block.classes.items] = number
            block.count_into(cards, slice(None), rows.cards)
        is_tag = cards >= min_size
        self._number_axes = []
        for column, spans_of in number_spans.items():
            is_tag[list(spans_of)] = False
            if any(cards[concept] for concept in spans_of):
                self._number_axes.append(self._number_axis(column, spans_of, cards, min_size, depth))
        self._number_axes.sort(key=lambda axis: -axis.atoms)

        # Rare concepts come first, so that large groups have few later axes to count.
        self._all_tags = np.flatnonzero(is_tag)
        tags = self._unequal(self._all_tags, cards)
        blocks = self._block_of[tags]
        is_wide = np.array([block.classes.lengths().max(initial=0) > _MOST_PADDED for block in rows.blocks], bool)
        mean_cards = np.bincount(blocks, cards[tags])[blocks] / np.bincount(blocks)[blocks]
        self._tags = tags[np.lexsort((cards[tags], blocks, mean_cards, ~is_wide[blocks]))]

        atoms = [1] * (2 + len(tags)) + [axis.atoms for axis in self._number_axes]
        self.first_atoms = offsets(np.array(atoms))
        self.axis_selectors = offsets(
            np.array([1, 0] + [1] * len(tags) + [len(a.selectors) for a in self._number_axes])
        )
        self.selectors = self._selectors()
        self.count = len(self._all_tags) + sum(len(axis.terms) for axis in self._number_axes)
        self.atom_rows = self._atom_rows(is_wide)
        # A cached bound method would make a cycle, which keeps the rows in memory until the collector runs.
        self._known_holders: dict[int, Array] = {}

    def holders(self, term: int) -> Array:
        """The rows that a term selects, as words of bits."""
        if term not in self._known_holders:
            self._known_holders[term] = self._holders(term)
        return self._known_holders[term]

    def _unequal(self, tags: Array, cards: Array) -> Array:
        """Of concepts with the same rows, only the first by name can be in a finding."""
        _, card_of, tags_with_card = np.unique(cards[tags], return_inverse=True, return_counts=True)
        suspects = tags[tags_with_card[card_of] > 1]
        marks, hashes = np.random.default_rng(0).integers(1 << 28, size=len(self.rows.cards)), np.zeros(len(cards))
        for number in np.unique(self._block_of[suspects]).tolist():
            self.rows.blocks[number].count_into(hashes, slice(None), marks)
        _, hash_of, tags_with_hash = np.unique(hashes[suspects], return_inverse=True, return_counts=True)
        suspects = suspects[tags_with_hash[hash_of] > 1]
        by_name = sorted(suspects.tolist(), key=self._schema.names.__getitem__, reverse=True)
        firsts = {self._concept_holders(concept).tobytes(): concept for concept in by_name}
        return np.union1d(np.setdiff1d(tags, suspects), integers(firsts.values()))

    def _number_axis(
        self, column: str, spans_of: dict[int, tuple[float, float]], cards: Array, min_size: int, depth: int
    ) -> _NumberAxis:
        concepts, (lows, highs) = integers(spans_of), np.array(list(spans_of.values())).T
        # Of the concepts that start at one number, the narrowest holds no other. Empty ones need no atom.
        order = np.lexsort((highs, lows))
        narrowest = order[np.append(True, np.diff(lows[order]) > 0)]
        finest = narrowest[
            (highs[narrowest] <= np.append(lows[narrowest][1:], math.inf)) & (cards[concepts[narrowest]] > 0)
        ]
        if len(finest) > limits.RANK_COLUMN_VALUES:
            raise LimitError(f"{column!r} has over {limits.RANK_COLUMN_VALUES:,} numbers; give it ranges, or ignore it")
        atom_of = np.full(len(self._schema), -1)
        atom_of[concepts[finest]] = np.arange(len(finest))
        blocks = [self.rows.blocks[number] for number in set(self._block_of[concepts[finest]].tolist())]
        codes = np.maximum.reduce(
            [_padded(_atoms_by_class(block, atom_of), -1)[:, 0].astype(np.int16).take(block.codes) for block in blocks]
        )

        starts, running = lows[finest], offsets(cards[concepts[finest]].astype(np.int64))
        terms: dict[tuple[int, int], Term] = {}
        for low, high, term in self._number_terms(column, concepts, lows, highs):
            run = (int(starts.searchsorted(low)), int(starts.searchsorted(high)))
            if running[run[1]] - running[run[0]] >= min_size:
                first = terms.setdefault(run, term)
                terms[run] = min(first, term, key=lambda each: each.name)._replace(plain_name=first.plain_name)
        return _NumberAxis(
            codes, len(finest), list(terms.values()), _selectors_of(list(terms), running, min_size, depth)
        )

    def _number_terms(
        self, column: str, concepts: Array, lows: Array, highs: Array
    ) -> Iterator[tuple[float, float, Term]]:
        """Each term of a column, with the numbers that it covers. The plainest come first: values, limits, ranges."""
        is_range = highs > np.nextafter(lows, math.inf)
        for at in np.flatnonzero(~is_range).tolist():
            yield lows[at], highs[at], self._concept_term(int(concepts[at]))
        for limit in np.union1d(lows, highs[is_range & (highs < lows.max())])[1:].tolist():
            for side, (operator, low, high) in enumerate(((">=", limit, math.inf), ("<", -math.inf, limit))):
                name = f"{quoted(column)}{operator}{number_text(limit)}"
                yield low, high, Term(True, (int(concepts[0]), side), name, name, Between(column, low, high))
        for at in np.flatnonzero(is_range).tolist():
            yield lows[at], highs[at], self._concept_term(int(concepts[at]))

    def _concept_term(self, concept: int) -> Term:
        return Term(False, (concept,), self._schema.names[concept], self._schema.names[concept], Has(concept))

    def names(self) -> list[str]:
        """Of all terms."""
        tags = [self._schema.names[concept] for concept in self._all_tags.tolist()]
        return [*tags, *(term.name for axis in self._number_axes for term in axis.terms)]

    def _selectors(self) -> Array:
        plain = np.tile([0, 1, 0, -1], (1 + len(self._tags), 1))  # the root's, then the tags'
        plain[:, 2] = np.arange(len(plain))
        parts = [plain]
        for axis, first in zip(self._number_axes, self.axis_selectors[len(plain) + 1 :], strict=False):
            parts.append(axis.selectors + np.where(axis.selectors >= 0, [0, 0, first, first], 0))
        return np.concatenate(parts)

    def _atom_rows(self, is_wide: Array) -> Ragged:
        count = len(self.rows.cards)
        atom_of = np.full(len(self._schema), -1)
        atom_of[self._tags] = np.arange(2, 2 + len(self._tags))
        dtype = np.int16 if self.first_atoms[-1] <= np.iinfo(np.int16).max else np.int32  # memory is what costs
        wide, columns = [], []
        for number in dict.fromkeys(self._block_of[self._tags].tolist()):
            block = self.rows.blocks[number]
            by_class = _atoms_by_class(block, atom_of)
            if is_wide[number]:
                wide.append(by_class.take(block.codes))
            else:
                columns += [atoms.take(block.codes) for atoms in _padded(by_class, NO_ATOM).astype(dtype).T]
        for axis, first in zip(self._number_axes, self.first_atoms[2 + len(self._tags) :].tolist(), strict=False):
            columns.append(np.where(axis.codes < 0, NO_ATOM, axis.codes.astype(dtype) + first))

        roots = np.full(count, ROOT_ATOM, dtype)
        if not wide:
            return _side_by_side([roots, *columns])
        return _joined([_side_by_side([roots]), *wide, *([_side_by_side(columns)] if columns else [])])

    def _locate(self, term: int) -> tuple[_NumberAxis, int]:
        """The axis of a term that is no tag, and its place there."""
        axis = int(self.axis_selectors.searchsorted(term, side="right")) - 1
        return self._number_axes[axis - 2 - len(self._tags)], term - int(self.axis_selectors[axis])

    def term(self, term: int) -> Term:
        if term <= len(self._tags):
            return self._concept_term(int(self._tags[term - 1]))
        axis, place = self._locate(term)
        return axis.terms[place]

    def _holders(self, term: int) -> Array:
        if term > len(self._tags):
            axis, place = self._locate(term)
            return as_words((axis.codes >= axis.selectors[place, 0]) & (axis.codes < axis.selectors[place, 1]))
        return self._concept_holders(int(self._tags[term - 1]))

    def _concept_holders(self, concept: int) -> Array:
        block = self.rows.blocks[self._block_of[concept]]
        has_concept = np.zeros(len(block.classes), bool)
        has_concept[block.classes.starts.searchsorted(np.flatnonzero(block.classes.items == concept), "right") - 1] = (
            True
        )
        return as_words(has_concept.take(block.codes))


def as_words(flags: Array) -> Array:
    return np.packbits(np.append(flags, np.zeros(-len(flags) % 64, bool))).view(np.uint64)


def _selectors_of(runs: Sequence[tuple[int, int]], running: Array, min_size: int, depth: int) -> Array:
    """A selector for each term's run of atoms; then one for each two terms that meet in a run that no term has."""
    lows, highs = np.array(runs, np.int64).reshape(-1, 2).T
    singles = np.column_stack([lows, highs, np.arange(len(runs)), np.full(len(runs), -1)])
    first, second = np.nonzero((lows[:, None] < lows) & (highs[:, None] < highs)) if depth > 1 else (NOTHING, NOTHING)
    is_named = np.zeros((len(running), len(running)), bool)
    is_named[lows, highs] = True
    low, high = lows[second], highs[first]
    is_new = (running[high] - running[low] >= min_size) & ~is_named[low, high]
    return np.concatenate([singles, np.column_stack([low, high, first, second])[is_new]])


def _atoms_by_class(block: Block, atom_of: Array) -> Ragged:
    atoms = atom_of[block.classes.items]
    return Ragged.from_pairs(block.classes.owners()[atoms >= 0], atoms[atoms >= 0], len(block.classes))


def _padded(rows: Ragged, padding: int) -> Array:
    lengths = rows.lengths()
    matrix = np.full((len(rows), lengths.max(initial=1)), padding, np.int32)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = rows.items
    return matrix


def _side_by_side(columns: Sequence[Array]) -> Ragged:
    return Ragged(np.arange(len(columns[0]) + 1) * len(columns), np.stack(columns, axis=1).ravel())


def _joined(parts: Sequence[Ragged]) -> Ragged:
    """Each row of the first part, followed by that row of the others."""
    starts = offsets(np.sum([part.lengths() for part in parts], axis=0))
    items, filled = np.empty(starts[-1], parts[0].items.dtype), starts[:-1].copy()
    for part in parts:
        items[spans(filled, part.lengths())] = part.items
        filled += part.lengths()
    return Ragged(starts, items)
