"""The schema as a tree, with counts in the current space."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ersm.frontend import NEARLY_ALL, Array, checkpoint, counted, lifts, natural_key
from ersm_tui.content.rows import Column, Fold, Listing, Row, Section, fixed
from ersm_tui.content.summaries import column_summary
from ersm_tui.content.target import column_note, sorted_concepts
from ersm_tui.lines import Line
from ersm_tui.state.exploration import Exploration

ORDERS = {
    "default": "numbers and dates in order, the rest by count",
    "count": "commonest first",
    "name": "by name",
    "lift": "what is commoner here than overall, the strongest evidence first",
}
NONE = -1
_SMALL_TREE = 48
_MOST_EXCLUSIONS = 200


def under_no_child(state: Exploration, concept: int) -> list[str]:
    """The terms that select "(none)"."""
    schema = state.lattice.schema
    children = schema.children[concept]
    if concept in state.wording.column_concepts or not len(children):
        return [f"!{schema.names[concept]}"]
    occurring = children[state.lattice.tally(state.space).cards[children] > 0]
    return [f"!{schema.names[child]}" for child in occurring.tolist()]


class _Entry(NamedTuple):
    concept: int
    parent: int
    depth: int
    parent_at: int = 0
    is_open: bool = False


class Facets:
    def __init__(self, state: Exploration) -> None:
        self._state, self._settings, self._schema = state, state.facets, state.lattice.schema
        self._tally = state.lattice.tally(state.space)
        self._overall = state.lattice.tally(state.lattice.root)
        self._lifts = lifts(self._tally, self._overall)
        self._is_shown = (self._tally.cards > 0) | self._settings.whole_schema
        self._is_flat = bool(self._settings.text) or self._settings.order == "lift"
        self._columns = state.wording.column_concepts
        self._asked = self._schema.above(state.place.asked)

    def listing(self) -> Listing:
        entries, place = self._matches() if self._is_flat else self._tree(), self._state.place

        def make(start: int, stop: int) -> Iterator[Row]:
            for at, entry in enumerate(entries[start:stop], start):
                yield replace(self._row(entry), to_parent=at - entry.parent_at if entry.depth else 0)

        def locate(row: Row, name: object) -> int | None:
            """A step starts at the top, unless it is to a concept that opens. So does a new order.

            Otherwise the cursor stays on its row.
            """
            concept = row.concept
            terms, order = name if isinstance(name, tuple) else (None, self._settings.order)
            if order != self._settings.order:
                return None
            if terms != place.terms:
                before = terms if isinstance(terms, tuple) else place.terms
                added = (self._schema.finder.exact.get(term) for term in place.terms if term not in before)
                if (concept := next((new for new in added if new in self._path), None)) is None:
                    return None
            found = [at for at, entry in enumerate(entries) if entry.concept == concept]
            return next((at for at in found if entries[at].depth == row.depth), found[0] if found else None)

        title = "Columns" if self._columns else "Concepts"
        if self._settings.text:
            title = f"Names with {self._settings.text!r}"
        elif self._is_flat:
            title = "What sets these apart"
        return Listing(
            [Section(len(entries), make), fixed(*self._shown_columns())],
            "" if entries else "Nothing to show.",
            title=f"{title}, dead ends too" if self._settings.whole_schema else title,
            largest=(self._tally.card, None),
            columns=[Column("lift", 5, self._lift_cells)] if self._tally.card < self._overall.card else [],
            name=None if self._is_flat else (place.terms, self._settings.order),
            is_tree=not self._is_flat and not self._schema.is_flat,
            locate=(lambda *_: None) if self._is_flat else locate,
        )

    def _shown_columns(self) -> list[Row]:
        """The columns that are no facets, which would otherwise seem to be missing. Each row's value is its column."""
        rules = self._state.lattice.counts.rules
        names = [name for name in self._state.lattice.counts.columns if rules.get(name, {}).get("kind") == "shown"]
        if self._is_flat or not names:
            return []
        rows = [Row(name, "dim", value=name, note=f"{name} is only shown. Enter can make it a facet") for name in names]
        return [Row("Not facets:", "caption"), *rows]

    def _lift_cells(self, rows: Sequence[Row]) -> Iterator[Line]:
        """Dimmed where it could be chance."""
        for row in rows:
            if row.card and row.concept is not None:
                yield [(_times(self._lifts.ratios[row.concept]), "" if self._lifts.is_clear(row.concept) else "chance")]
            else:
                yield []

    def _sorted(self, concepts: Array) -> Array:
        concepts, names = concepts[self._is_shown[concepts]], self._schema.names
        if not len(concepts):
            return concepts
        cards, order = self._tally.cards[concepts], self._settings.order
        if (by_target := sorted_concepts(self._state, concepts, order)) is not None:
            return by_target
        if order == "name":
            return np.array(sorted(concepts.tolist(), key=lambda concept: natural_key(names[concept])))
        if order == "lift":
            return self._lifts.ranked(concepts, self._schema)
        column = self._schema.concepts[concepts[0]].column
        if (
            order == "default"
            and not self._is_flat
            and self._state.lattice.counts.columns.get(column or "", "text") != "text"
        ):
            return concepts
        return concepts[np.argsort(-cards, kind="stable")]

    def _children(self, concept: int) -> Array:
        return self._sorted(self._schema.children[concept].astype(np.int64))

    @cached_property
    def _tops(self) -> list[int]:
        """Columns in the table's order, then tags; a column with one value throughout comes last."""
        tops = self._sorted(np.flatnonzero(self._schema.parents.lengths() == 0)).tolist()
        if self._settings.order != "default":
            return list(tops)
        columns, everywhere = sorted(self._columns.intersection(tops)), set(self._state.lattice.root.intent)
        constant = [c for c in columns if everywhere.issuperset(self._schema.children[c].tolist())]
        return [*(c for c in columns if c not in constant), *(c for c in tops if c not in self._columns), *constant]

    @cached_property
    def _is_small(self) -> bool:
        """Judged by the schema, so that the tree keeps its shape from step to step."""
        is_top = self._schema.parents.lengths() == 0
        return bool(is_top.sum() <= 1 or is_top.sum() + is_top[self._schema.parents.items].sum() <= _SMALL_TREE)

    @cached_property
    def _path(self) -> set[int]:
        """The way down to each concept of the query that can be split further."""
        return self._schema.above(c for c in self._state.place.asked if len(self._schema.children[c]))

    def _is_open(self, concept: int, depth: int) -> bool:
        is_nearly_all = concept not in self._columns and self._overall.cards[concept] > NEARLY_ALL * self._overall.card
        by_default = concept in self._path or is_nearly_all or (depth == 0 and self._is_small)
        return self._settings.opened.get(self._schema.names[concept], by_default)

    def _tree(self) -> list[_Entry]:
        is_branch = (self._schema.children.lengths() > 0).tolist()
        entries, waiting = [], [_Entry(concept, NONE, 0) for concept in reversed(self._tops)]
        unfolded: set[int] = set()
        while waiting:
            concept, parent, depth, parent_at, _ = waiting.pop()
            # A concept with several parents shows its children once, or the tree could double at each level.
            is_open = (
                concept != NONE and is_branch[concept] and concept not in unfolded and self._is_open(concept, depth)
            )
            entries.append(_Entry(concept, parent, depth, parent_at, is_open))
            if is_open:
                checkpoint()
                unfolded.add(concept)
                children = self._children(concept).tolist()
                children += [NONE] if depth == 0 and children and self._none(concept) else []
                waiting += [_Entry(child, concept, depth + 1, len(entries) - 1) for child in reversed(children)]
        return entries

    def _matches(self) -> list[_Entry]:
        words, names = self._settings.text.casefold().split(), self._schema.names
        concepts = np.flatnonzero(self._is_shown)
        found = [c for c in concepts.tolist() if all(word in names[c].casefold() for word in words)]
        if not words:
            is_trivial = self._state.lattice.naming.is_trivial
            found = [concept for concept in found if not is_trivial[concept] and concept not in self._asked]
        return [_Entry(concept, NONE, 0) for concept in self._sorted(np.array(found, np.int64)).tolist()]

    def _none(self, concept: int) -> int:
        if concept in self._columns:
            return self._tally.card - int(self._tally.cards[concept])
        if len(self._schema.children[concept]) > _MOST_EXCLUSIONS:
            return 0
        cells = self._state.lattice.grid(self._state.space, [self._schema.names[concept]])
        return sum(cell.card for cell in cells if cell.at == (None,))

    def _row(self, entry: _Entry) -> Row:
        concept, parent, depth, _, is_open = entry
        if concept == NONE:
            terms, note = under_no_child(self._state, parent), f"Under no child of {self._schema.names[parent]}"
            lacks = parent if parent in self._columns else None
            return Row(
                "(none)",
                "dim",
                card=self._none(parent),
                lacks=lacks,
                go=lambda s: s.narrow(terms),
                depth=depth,
                note=note,
            )

        name, card = self._schema.names[concept], int(self._tally.cards[concept])
        is_under_column = parent in self._columns or (
            parent != NONE and self._schema.concepts[parent].column is not None
        )
        is_branch = not self._is_flat and bool(self._is_shown[self._schema.children[concept]].any())
        is_step = not is_branch or (concept not in self._columns and card < self._tally.card)
        overall = self._overall.cards[concept] / self._overall.card
        shares = f"{card / max(1, self._tally.card):.1%} here, {overall:.1%} overall"
        if self._tally.card == self._overall.card:
            shares = f"{overall:.1%} of all rows"
        ways = counted(int((self._tally.cards[self._schema.children[concept]] > 0).sum()), "value") + " here"
        return Row(
            self._schema.concepts[concept].value if is_under_column else name,
            "dim" if not card else "column" if concept in self._columns else "held" if card == self._tally.card else "",
            summary=column_summary(self._state.space, concept) if concept in self._columns and not is_open else None,
            card=None if concept in self._columns else card,
            go=(lambda state: state.narrow([name])) if is_step else None,
            fold=Fold(name, is_open) if is_branch else None,
            depth=depth,
            concept=concept,
            note=f"{name} · {ways + column_note(self._state, concept) if concept in self._columns else shares}",
        )


def _times(lift: float) -> str:
    return f"×{lift:.1f}" if lift < 9.95 else f"×{lift:.0f}" if lift < 999.5 else f"×{lift / 1000:.0f}k"
