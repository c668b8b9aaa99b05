"""A condition for the user to run on the table, in any client of its database."""

import re

from ersm.core.errors import ErsmError
from ersm.sql import syntax
from ersm.sql.relation import Relation
from ersm.sql.session import RefusedQuery

_ALIAS = re.compile(r"""('(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`)|\bt\.""")


def confirmed_where(relation: Relation, plain: str | None, exact: str) -> str:
    """The plain condition, if it selects the rows that the exact one does. Collations and messy cells can part them."""
    if plain is not None:
        differs = f"{syntax.sum_of([(f'({plain})', 1), (exact, 1)])} = 1"
        try:
            if not relation.session.query(f"SELECT 1 {relation.rows(differs)} LIMIT 1"):
                return plain
        except RefusedQuery:
            pass  # as when it compares text with a number
    code = _ALIAS.sub("", exact)
    if any(f"{function}(" in code for function in relation.engine.added_functions):
        raise ErsmError("this database cannot read those cells as ersm does, so no plain condition selects them")
    return _ALIAS.sub(lambda match: match[1] or "", exact)
