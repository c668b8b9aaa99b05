"""Several groupings of the same rows, in one query."""

from collections.abc import Iterator, Sequence

from ersm.core.arrays import chunks
from ersm.sql import syntax
from ersm.sql.engines.base import Row
from ersm.sql.session import Session

_UNITED_QUERIES = 100  # SQLite allows 500


def group_by_each(
    session: Session, rows: str, keys: Sequence[str], inputs: Sequence[str], aggregates: Sequence[str], *, once: bool
) -> Iterator[list[Row]]:
    """Batches of groups: the place of the key, its value, and the aggregates, which name the aliased `inputs`.

    With `once` the engine may set the rows aside, instead of finding them and computing the inputs for each key.
    """
    summary = ", ".join(syntax.aliased(aggregates, "a")[0])

    def selected(key_items: Sequence[str]) -> str:
        return f"SELECT {', '.join([*key_items, *inputs])} {rows}"

    for part in chunks(len(keys), _UNITED_QUERIES):
        items, names = syntax.aliased(keys[part], "k")
        groupings = " UNION ALL ".join(
            f"SELECT {at} AS s, {session.engine.fetched(name)} AS v, {summary}"
            f" FROM {'ersm_rows' if once else f'({selected([item])}) r'} GROUP BY {name}"
            for at, (item, name) in enumerate(zip(items, names, strict=True), part.start)
        )
        yield from session.batches(f"WITH ersm_rows AS ({selected(items)}) {groupings}" if once else groupings)
