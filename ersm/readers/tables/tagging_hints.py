"""Suggests the flags for a table that looks like tagging rows. Only the user knows whether it is."""

import re
import shlex

import numpy as np

from ersm.columns.strings import matching
from ersm.core.arrays import distinct
from ersm.core.notes import Caveat
from ersm.readers.tables.text_table import Cells, TextTable

_TAG_NAME = re.compile(r"(?i)(?:\w*[_ ])?(?:tag|hashtag|keyword|term|label|annotation)[_ ]?(?:id|name)?")
_USER_NAME = re.compile(r"(?i)(?:user|annotator|tagger|curator)[_ ]?(?:id|name)?")
_RESOURCE_NAME = re.compile(r"(?i:(?:^|[\W_])id|symbol|name|title|resource|item|object|url|file|gene)$|[a-z]I[dD]$")
_ONTOLOGY_ID = r"^[A-Za-z][A-Za-z_]*:[0-9]{4,}$"


def tagging_hints(table: TextTable) -> list[str]:
    """A caveat with the flags, if a column of tags and a column of resources are related many to many."""
    columns = table.columns
    tag = next((name for name in columns if _TAG_NAME.fullmatch(name)), None)
    tag = tag or next((name for name in list(columns)[1:20] if _holds_ontology_ids(columns[name])), None)
    if tag is None:
        return []
    user = next((name for name in columns if _USER_NAME.fullmatch(name)), None)
    others = [name for name in columns if name not in (tag, user)]
    named = [name for name in others if _RESOURCE_NAME.search(name)] or (others if len(others) == 1 else [])
    candidates = [name for name in named[:5] if _are_many_to_many(columns[name], columns[tag], table.rows)]
    if not candidates:
        return []
    # Of several columns that identify the same things, a name is more pleasant than a number.
    first = columns[candidates[0]]
    alike = (name for name in candidates if _count_pairs(first, columns[name]) <= 1.01 * len(columns[name].values))
    resource = next((name for name in alike if matching(columns[name].values, "[^0-9]").any()), candidates[0])
    roles = {"--resource": resource, "--tag": tag, "--user": user}
    flags = " ".join(f"{flag} {shlex.quote(name)}" for flag, name in roles.items() if name)
    return [Caveat(f"{table.name}: each row is a resource, but for tagging rows give --resource and --tag: {flags}")]


def _holds_ontology_ids(cells: Cells) -> bool:
    return len(cells.values) > 1 and matching(cells.values[:50], _ONTOLOGY_ID).mean() >= 0.9


def _count_pairs(left: Cells, right: Cells) -> int:
    return len(distinct(left.codes.astype(np.int64) * len(right.values) + right.codes))


def _are_many_to_many(resources: Cells, tags: Cells, rows: int) -> bool:
    """Whether resources have several tags, tags have several resources, and a pair is seldom repeated much."""
    pairs = _count_pairs(resources, tags)
    return pairs >= 1.1 * max(len(resources.values), len(tags.values)) and 5 * pairs >= rows
