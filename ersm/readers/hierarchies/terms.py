"""The terms of a hierarchy, and how they meet the concepts of the data."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.core.text import counted, unique_names
from ersm.model.names import Concept
from ersm.model.schema import SchemaBuilder


class Synonym(NamedTuple):
    text: str
    term: str
    is_exact: bool  # it means the same, so data that uses it has the term; any other only helps a search


@dataclass
class Hierarchy:
    edges: list[tuple[str, str | None]]  # (child, parent); a term with no parent comes with None
    names: dict[str, str] = field(default_factory=dict)  # of terms that are ids
    other_ids: dict[str, str] = field(default_factory=dict)  # a former id, and the id that replaced it
    synonyms: list[Synonym] = field(default_factory=list)


class _DataConcepts:
    """Finds the data's concept that a term means: by its full name, its bare value, or either in another case."""

    def __init__(self, concepts: list[Concept], terms: Collection[str], schema_name: str) -> None:
        self._concepts, self._schema_name = concepts, schema_name
        self._whole: dict[str, list[int]] = defaultdict(list)
        self._bare: dict[str, list[int]] = defaultdict(list)
        self._folded: dict[str, list[int]] = defaultdict(list)
        for number, concept in enumerate(concepts):
            self._whole[concept.spelling].append(number)
            self._whole[concept.name] = [number]
            self._bare[concept.value].append(number)
            if concept.spelling not in terms and concept.value not in terms:
                for text in {concept.spelling.casefold(), concept.value.casefold()}:
                    self._folded[text].append(number)

    def matches(self, term: str) -> list[int]:
        return sorted(set(self._whole.get(term) or self._bare.get(term) or self._folded.get(term.casefold()) or []))

    def find(self, term: str) -> int | None:
        found = self.matches(term)
        if len(found) > 1:
            choices = " or ".join(self._concepts[number].name for number in found)
            raise ErsmError(f"{self._schema_name}: {term!r} may be {choices}; write it in full")
        return found[0] if found else None


def apply_hierarchy(hierarchy: Hierarchy, builder: SchemaBuilder, name: str, notes: list[str]) -> None:
    """A term is the data's concept of that name or value; failing that, a new concept."""
    concepts = list(builder.numbers)
    terms = dict.fromkeys(term for edge in hierarchy.edges for term in edge if term is not None)
    in_data = _DataConcepts(concepts, terms, name)
    numbers: dict[str, int] = {}
    for term in terms:
        number = in_data.find(term)
        if number is None and term in hierarchy.names:
            number = in_data.find(hierarchy.names[term])
        numbers[term] = builder.add(Concept(None, term)) if number is None else number
    for child, parent in hierarchy.edges:
        if parent is not None and (child == parent or numbers[child] != numbers[parent]):
            builder.link(numbers[child], numbers[parent])

    placed = set(numbers.values())
    for text, term, is_exact in _other_names(hierarchy, terms):
        used = [number for number in in_data.matches(text) if number not in placed] if is_exact else []
        if len(used) == 1:
            builder.link(used[0], numbers[term])
            placed.add(used[0])
        else:
            builder.aliases[text] = numbers[term]
    _rename(builder, {numbers[term]: text for term, text in hierarchy.names.items()})
    builder.aliases |= {term: numbers[term] for term in hierarchy.names}

    matched = sum(number < len(concepts) for number in placed)
    summary = f"{name}: {len(terms):,} concepts, of which the data names {matched:,}"
    notes.append(summary if matched else Caveat(summary))
    spellings: dict[str, str] = {}
    if twin := next((term for term in terms if spellings.setdefault(term.casefold(), term) != term), None):
        notes.append(Caveat(f"{name}: {spellings[twin.casefold()]!r} and {twin!r} are two concepts"))
    prefixes = {term.partition(":")[0] + ":" for term in hierarchy.names if ":" in term}
    unplaced = (concept.value for number, concept in enumerate(concepts) if number not in placed)
    if unknown := [value for value in unplaced if value.startswith(tuple(prefixes))]:
        count = counted(len(unknown), "id")
        notes.append(Caveat(f"{name} has no current term for {count} of the data, such as {unknown[0]}"))


def _other_names(hierarchy: Hierarchy, terms: Collection[str]) -> Iterator[Synonym]:
    """Former ids, each with its current term, and the synonyms that point to one term alone."""
    for former, term in hierarchy.other_ids.items():
        seen = {former}
        while term not in terms and term in hierarchy.other_ids and term not in seen:
            seen.add(term)
            term = hierarchy.other_ids[term]
        if term in terms and former not in terms:
            yield Synonym(former, term, True)
    by_text: dict[str, list[Synonym]] = defaultdict(list)
    for synonym in hierarchy.synonyms:
        by_text[synonym.text.casefold()].append(synonym)
    for synonyms in by_text.values():
        best = [synonym for synonym in synonyms if synonym.is_exact] or synonyms
        if best[0].text and len({synonym.term for synonym in best}) == 1:
            yield best[0]


def _rename(builder: SchemaBuilder, names: dict[int, str]) -> None:
    concepts = list(builder.numbers)
    taken = (concept.value for number, concept in enumerate(concepts) if number not in names and concept.column is None)
    for number, text in zip(names, unique_names(names.values(), taken), strict=True):
        builder.renamed[number] = Concept(concepts[number].column, text)
