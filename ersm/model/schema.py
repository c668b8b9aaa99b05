"""Concepts ordered by subclassOf. A concept is a number; numbers follow the natural order of values."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from ersm.core import limits
from ersm.core.arrays import Array, Ragged, distinct, grouped, integers
from ersm.core.errors import ErsmError, LimitError
from ersm.model.names import Concept, NameFinder


@dataclass(frozen=True)
class Schema:
    concepts: list[Concept]
    parents: Ragged
    aliases: dict[str, int] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.concepts)

    @cached_property
    def names(self) -> list[str]:
        return [concept.name for concept in self.concepts]

    @cached_property
    def finder(self) -> NameFinder:
        return NameFinder(self.concepts, self.names, self.aliases)

    @cached_property
    def children(self) -> Ragged:
        return self.parents.transposed(len(self))

    @cached_property
    def is_flat(self) -> bool:
        return not len(self.parents.items)

    @cached_property
    def is_bare(self) -> Array:
        """Which concepts are bare columns: they say only that a cell is not missing. A column of marks is not one."""
        tops = {Concept(None, concept.column) for concept in self.concepts if concept.column is not None}
        return np.fromiter((concept in tops for concept in self.concepts), bool, len(self))

    @cached_property
    def depths(self) -> Array:
        """The longest way from each concept to the top. Raises on a cycle."""
        waiting = self.parents.lengths()
        depths = np.zeros(len(self), np.int64)
        level = np.flatnonzero(waiting == 0)
        for depth in range(limits.SCHEMA_DEPTH + 1):
            if not len(level):
                break
            depths[level] = depth
            children = self.children.take(level).items
            np.subtract.at(waiting, children, 1)
            level = distinct(children[waiting[children] == 0])
        else:
            raise LimitError(f"the schema is more than {limits.SCHEMA_DEPTH:,} levels deep")
        if waiting.any():
            raise ErsmError(f"the schema has a cycle: {self._cycle(waiting > 0)}")
        return depths

    def _cycle(self, stuck: Array) -> str:
        path: dict[int, int] = {}
        concept = int(stuck.argmax())
        while concept not in path:
            path[concept] = len(path)
            concept = next(parent for parent in self.parents[concept].tolist() if stuck[parent])
        cycle = list(path)[path[concept] :]
        return " is under ".join(self.names[member] for member in [*cycle[:20], concept])

    def with_ancestors(self, labels: Ragged) -> Ragged:
        """Each row with everything above it. Going level by level meets each (row, concept) once."""
        if self.is_flat:
            return labels
        size = len(self)
        waiting: dict[int, list[Array]] = defaultdict(list)
        found = [np.empty(0, np.int64)]

        def queue(rows: Array, concepts: Array) -> None:
            for depth, positions in grouped(self.depths[concepts]):
                waiting[depth].append(rows[positions] * size + concepts[positions])

        queue(labels.owners(), labels.items)
        while waiting:
            found.append(distinct(np.concatenate(waiting.pop(max(waiting)))))
            rows, concepts = np.divmod(found[-1], size)
            parents = self.parents.take(concepts)
            queue(np.repeat(rows, parents.lengths()), parents.items)
        rows, concepts = np.divmod(np.concatenate(found), size)
        return Ragged.from_pairs(rows, concepts, len(labels))

    def lowest(self, intents: Ragged) -> Ragged:
        """The minimal concepts of rows that hold their ancestors."""
        if self.is_flat:
            return intents
        rows = intents.owners() * len(self)
        parents = self.parents.take(intents.items)
        above = distinct(np.repeat(rows, parents.lengths()) + parents.items)
        return intents.where(np.isin(rows + intents.items, above, assume_unique=True, invert=True))

    def above(self, concepts: Iterable[int]) -> set[int]:
        """The concepts and their ancestors."""
        return set(self.with_ancestors(Ragged.from_lists([list(concepts)])).items.tolist())

    def label_of(self, concepts: Iterable[int]) -> tuple[int, ...]:
        """Those that are above no other."""
        return tuple(self.lowest(Ragged.from_lists([sorted(self.above(concepts))])).items.tolist())

    def views(self, intents: Ragged) -> list[tuple[str, ...]]:
        """The closed view of each intent, by name."""
        names = self.names
        return [tuple(sorted([names[concept] for concept in row])) for row in self.lowest(intents).tolist()]

    def name_places(self, rows: Ragged) -> Ragged:
        """Each row's concepts as their places among the sorted names, ascending."""
        places = rows.mapped(self._places_by_name)
        return Ragged.from_pairs(places.owners(), places.items, len(places))

    def view_keys(self, intents: Ragged) -> list[bytes]:
        """Keys that sort as the `views` do, and cost far less where those are long."""
        ordered = self.name_places(self.lowest(intents))
        data = ordered.items.astype(">u4").tobytes()
        return [data[start:end] for start, end in pairwise((4 * ordered.starts).tolist())]

    @cached_property
    def _places_by_name(self) -> Array:
        return np.argsort(sorted(range(len(self)), key=self.names.__getitem__))


class SchemaBuilder:
    def __init__(self) -> None:
        self.numbers: dict[Concept, int] = {}
        self.renamed: dict[int, Concept] = {}
        self.aliases: dict[str, int] = {}
        self._edges: list[tuple[int, int]] = []

    def add(self, concept: Concept, parent: int | None = None) -> int:
        number = self.numbers.setdefault(concept, len(self.numbers))
        self._check_size()
        if parent is not None:
            self.link(number, parent)
        return number

    def add_tags(self, tags: Iterable[str]) -> Array:
        numbers = self.numbers
        found = integers([numbers.setdefault(Concept(None, tag), len(numbers)) for tag in tags])
        self._check_size()
        return found

    def _check_size(self) -> None:
        if len(self.numbers) > limits.CONCEPTS:
            raise LimitError(f"there are more than {limits.CONCEPTS:,} concepts; choose fewer --facets")

    def link(self, child: int, parent: int) -> None:
        self._edges.append((child, parent))

    def finish(self) -> Schema:
        children, parents = np.array(self._edges, np.int64).reshape(-1, 2).T
        concepts = list(self.numbers)
        for number, concept in self.renamed.items():
            concepts[number] = concept
        schema = Schema(concepts, Ragged.from_pairs(children, parents, len(concepts)), self.aliases)
        _ = schema.depths  # refuses cycles now
        return schema
