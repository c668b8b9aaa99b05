"""A `--schema` file, laid over the concepts of any input."""

from ersm.core.errors import ErsmError
from ersm.options import ReadOptions
from ersm.readers.formats.native import schema_edges
from ersm.readers.hierarchies import edge_rows, obo, skos
from ersm.readers.hierarchies.terms import Hierarchy
from ersm.readers.input_file import InputFile
from ersm.readers.unsupported import refuse_binary, refuse_text
from ersm.readers.yaml_json import Pairs, load_json, load_yaml


def read_hierarchy(file: InputFile, options: ReadOptions) -> Hierarchy:
    """Reads OBO, SKOS, YAML, JSON or rows of child and parent, and refuses any other format by its name."""
    refuse_binary(file)
    if obo.recognizes(file):
        hierarchy = obo.read_obo(file, options.relations)
    elif options.relations is not None:
        raise ErsmError(f"--relations is for OBO ontologies, and {file.name} is not one")
    elif skos.recognizes(file):
        hierarchy = skos.read_skos(file)
    elif file.suffix in (".yaml", ".yml", ".json"):
        hierarchy = _read_document(file)
    else:
        refuse_text(file)
        hierarchy = edge_rows.read_edge_rows(file)
    if not hierarchy.edges:
        raise ErsmError(f"{file.name} holds no concepts")
    return hierarchy


def _read_document(file: InputFile) -> Hierarchy:
    document = (load_json if file.suffix == ".json" else load_yaml)(file.text, file.name)
    keys = set(dict(document)) if isinstance(document, Pairs) else set()
    if "@context" in keys or "graphs" in keys:
        kind = "JSON-LD" if "@context" in keys else "an OBO Graph"
        raise ErsmError(f"{file.name} is {kind}, which ersm does not read; use its OBO or Turtle form")
    if keys - {"users", "resources"} == {"schema"}:
        document = dict(document)["schema"]
    return Hierarchy(list(schema_edges(document, file.name)))
