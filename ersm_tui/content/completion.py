"""Completion of concepts in the search bar, each with its count."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

import numpy as np

from ersm.frontend import (
    ANY,
    ErsmError,
    Lattice,
    Tally,
    checkpoint,
    quoted,
    split_outside_quotes,
    split_terms,
    unquoted,
    visible,
)
from ersm_tui.content.rows import Row
from ersm_tui.content.text_search import text_rows

_SHOWN = 200
_MISTYPED_SHOWN = 8
_LONGEST = 200
EXACT, WHOLE_WORD, PREFIX, WITHIN, SCATTERED, MISTYPED = range(6)


def split_fragment(text: str) -> tuple[str, str, str]:
    """The finished terms; what the last has before the name being typed, such as `a|!`; and that name so far."""
    last = split_outside_quotes(text, ",")[-1]
    fragment = split_outside_quotes(last, "|")[-1].lstrip().removeprefix("!").lstrip()
    return text[: len(text) - len(last)], last[: len(last) - len(fragment)].lstrip(), fragment


def ended(text: str) -> str:
    """Ready for another term."""
    return "".join(f"{term}, " for term in split_terms(text))


class Completer:
    def __init__(self, lattice: Lattice) -> None:
        self.lattice, self._schema = lattice, lattice.schema

    @staticmethod
    @lru_cache(1)
    def of(lattice: Lattice) -> "Completer":
        return Completer(lattice)

    @cached_property
    def _spellings(self) -> list[str]:
        return [visible(concept.spelling).casefold() for concept in self._schema.concepts]

    def ranked(self, fragment: str, tally: Tally) -> list[int]:
        """Better matches first, though after every one that leads somewhere, unless exact."""
        text = unquoted(fragment).strip('"').casefold()[:_LONGEST]
        if not text:
            splitting = np.flatnonzero((tally.cards > 0) & (tally.cards < 0.95 * tally.card))
            return list(splitting[np.argsort(-tally.cards[splitting], kind="stable")[:_SHOWN]].tolist())
        tiers = self._tiers(text) | dict.fromkeys(self._schema.finder.matches(fragment.strip()), EXACT)
        concepts, tier = np.fromiter(tiers, np.int64), np.fromiter(tiers.values(), np.int64)
        cards = tally.cards[concepts]
        return list(concepts[np.lexsort((-cards, tier, (cards == 0) & (tier != EXACT)))[:_SHOWN]].tolist())

    def _tiers(self, text: str) -> dict[int, int]:
        spellings, (first, *others) = self._spellings, text.split() or [text]
        found = [c for c, name in enumerate(spellings) if first in name and all(word in name for word in others)]
        starts = re.compile(rf"(?<![^\W_]){re.escape(text)}($)?")
        tiers = {
            c: WITHIN if not (m := starts.search(spellings[c])) else PREFIX if m[1] is None else WHOLE_WORD
            for c in found
        }
        return tiers or self._loose_tiers(text)

    def _loose_tiers(self, text: str) -> dict[int, int]:
        """Letters left out, as in `orjfk`, or mistyped."""
        from rapidfuzz import fuzz, process

        spellings = self._spellings
        near = process.extract(text, spellings, scorer=fuzz.partial_ratio, limit=_MISTYPED_SHOWN, score_cutoff=75)
        tiers = {c: MISTYPED for name, _, c in near if len(text) > 3 and 2 * len(name) > len(text)}
        scattered = re.compile(re.escape(text[0]) + "".join(f"[^{c}]{{0,5}}+{c}" for c in map(re.escape, text[1:])))
        return tiers | {c: SCATTERED for c, name in enumerate(spellings) if scattered.search(name)}

    def suggestions(self, text: str) -> Iterator[Row]:
        """The rows to offer. A row's value is the whole text that taking it gives.

        The first row is what Enter runs: the text as typed, or else a name or a cell that the last fragment is part
        of. If it is neither, that row has the error and no value.
        """
        done, lead, fragment = split_fragment(text)
        base = self.lattice.search(done)
        tally, names = self.lattice.tally(base), self._schema.names
        before = f"{done} " if done else ""
        ranked, exact = self.ranked(fragment, tally), self._schema.finder.matches(fragment.strip())
        finished = None if exact else self._finished(fragment, ranked)
        checkpoint()  # the next key may have come
        found = text_rows(self.lattice, base, before, lead, fragment, bool(exact) or finished is not None)
        later = [*found.exact, *found.others]
        checkpoint()
        try:
            card = self.lattice.search(text).card
        except ErsmError as error:
            if finished is not None and not found.exact:
                ranked = [finished, *(concept for concept in ranked if concept != finished)]
            elif later and not exact:
                yield later.pop(0)
            else:
                yield Row(str(error), "problem")
        else:
            if not (ranked and exact == ranked[:1] and lead in ("", "!")):
                yield Row(text.strip(", ") or ANY, aside="as typed" if fragment else "", card=card, value=ended(text))
        if finished is None and not exact:  # what holds the text comes before what is only spelled like it
            yield from later
            later = []
        for concept in ranked:
            card = tally.card - int(tally.cards[concept]) if lead.rstrip().endswith("!") else int(tally.cards[concept])
            value = f"{before}{lead}{visible(names[concept])}, "
            yield Row(lead + names[concept], "" if card else "dim", card=card, concept=concept, value=value)
        yield from later
        if fragment and not re.search("[=<>~]", fragment):
            yield from self._column_tests(before + lead, fragment.strip())

    def _finished(self, fragment: str, ranked: list[int]) -> int | None:
        """The first concept that the fragment is letter for letter a part of; with an `=`, the start of."""
        text = fragment.strip().casefold()
        column, equals, value = text.rpartition("=")
        if not value or not all(map(self.lattice.parser.is_plain, (column, value))):
            return None
        fits = str.startswith if equals else str.__contains__
        return next((concept for concept in ranked if fits(self._spellings[concept], text)), None)

    def _column_tests(self, before: str, fragment: str) -> Iterable[Row]:
        for column, order in self.lattice.counts.columns.items():
            if fragment.casefold() in column.casefold():
                test, aside = (
                    (f"{quoted(column)}~", "has the text…") if order == "text" else (f"{quoted(column)}>", "is over…")
                )
                yield Row(test, aside=aside, value=before + visible(test))
