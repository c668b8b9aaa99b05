"""SKOS vocabularies in Turtle, N-Triples or RDF/XML, read by rdflib."""

import logging
import re
from collections import Counter
from typing import Any

from ersm.core.errors import ErsmError
from ersm.core.notes import Caveat
from ersm.readers.hierarchies.terms import Hierarchy, Synonym
from ersm.readers.input_file import InputFile

_NAMESPACE = re.compile(r"""[<"']https?://www\.w3\.org/2004/02/skos/core""")
_XML = re.compile(r"\s*<(?:[?!]|[\w:]+\s+xml)")
_XML_ENTITY = re.compile(r"<!ENTITY[^>]*(?:&|SYSTEM|PUBLIC)")


def recognizes(file: InputFile) -> bool:
    """OWL ontologies often declare the namespace too, but have no concepts of it."""
    return file.suffix not in (".json", ".jsonld") and bool(_NAMESPACE.search(file.head))


def read_skos(file: InputFile) -> Hierarchy:
    """A concept lies under its broader ones. It is shown by its preferred label, and found by any other."""
    graph = _parse(file)
    from rdflib import RDF, SKOS

    edges = {*graph.subject_objects(SKOS.broader), *((low, high) for high, low in graph.subject_objects(SKOS.narrower))}
    concepts = sorted(
        {*graph.subjects(RDF.type, SKOS.Concept), *(concept for edge in edges for concept in edge)}, key=str
    )
    if not concepts:
        raise ErsmError(f"{file.name} is RDF or OWL with no SKOS concepts; of an OWL ontology, use the OBO form")
    hierarchy = Hierarchy([(str(concept), None) for concept in concepts])
    hierarchy.edges += sorted((str(low), str(high)) for low, high in edges)
    languages = Counter(_language(label) for label in graph.objects(None, SKOS.prefLabel))
    for concept in concepts:
        term = str(concept)
        preferred = sorted(
            graph.objects(concept, SKOS.prefLabel),
            key=lambda label: (_language(label) not in ("en", ""), -languages[_language(label)], str(label)),
        )
        if preferred:
            hierarchy.names[term] = str(preferred[0]).strip()
        others = [*preferred[1:], *graph.objects(concept, SKOS.altLabel | SKOS.hiddenLabel | SKOS.notation)]
        hierarchy.synonyms += [Synonym(str(label).strip(), term, True) for label in others]
        hierarchy.synonyms.append(Synonym(re.split("[/#]", term)[-1], term, False))
    unused = {name: len(set(graph.subject_objects(SKOS[name]))) for name in ("related", "broadMatch", "narrowMatch")}
    if left_out := ", ".join(f"{name} ({count:,})" for name, count in unused.items() if count):
        file.notes.append(Caveat(f"{file.name}: followed broader and narrower, and not {left_out}"))
    return hierarchy


def _language(label: Any) -> str:
    return (getattr(label, "language", None) or "").partition("-")[0]


def _parse(file: InputFile) -> Any:
    try:
        import rdflib
    except ImportError as error:
        raise ErsmError(f"{file.name} is SKOS, which needs an extra: pip install 'ersm[skos]'") from error
    is_xml = bool(_XML.match(file.head))
    if is_xml and _XML_ENTITY.search(file.text):
        raise ErsmError(f"{file.name} declares nested or external XML entities, which ersm does not expand")
    logging.getLogger("rdflib.term").setLevel(logging.ERROR)  # it logs a traceback for each odd date or address
    try:
        return rdflib.Graph().parse(data=file.text, format="xml" if is_xml else "turtle", publicID="urn:skos/")
    except Exception as error:  # its parsers raise errors of many kinds, assertions among them
        cause = " ".join(str(error).split())[:200]
        raise ErsmError(f"{file.name} cannot be read as {'RDF/XML' if is_xml else 'Turtle'}: {cause}") from error
