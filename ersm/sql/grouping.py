"""Several groupings of the same rows, in one query."""

from collections.abc import Iterator, Sequence

from ersm.core.arrays import chunks
from ersm.sql import syntax
from ersm.sql.engines.base import SqlRow
from ersm.sql.session import Session

KEYS_A_QUERY = 60  # Spark groups by at most 64, and SQLite unites at most 500


def group_by_each(
    session: Session, rows: str, keys: Sequence[str], inputs: Sequence[str], aggregates: Sequence[str], *, once: bool
) -> Iterator[list[SqlRow]]:
    """Batches of groups: the place of the key, its value, and the aggregates, which name the aliased `inputs`.

    With `once` the rows are found and their inputs computed once, not for each key, where the engine can do that.
    """
    fetched, summary = session.engine.fetched, ", ".join(syntax.aliased(aggregates, "a")[0])

    def selected(key_items: Sequence[str]) -> str:
        return f"SELECT {', '.join([*key_items, *inputs])} {rows}"

    def grouping(at: int, name: str, source: str) -> str:
        return f"SELECT {at} AS s, {fetched(name)} AS v, {summary} FROM {source} GROUP BY {name}"

    for part in chunks(len(keys), KEYS_A_QUERY):
        items, names = syntax.aliased(keys[part], "k")
        placed = list(enumerate(names, part.start))
        if not once:
            sources = (f"({selected([item])}) r" for item in items)
            sql = " UNION ALL ".join(grouping(*each, source) for each, source in zip(placed, sources, strict=True))
        elif session.engine.prefers_grouping_sets:
            place = " ".join(f"WHEN GROUPING({name}) = 0 THEN {at}" for at, name in placed)
            value = " ".join(f"WHEN GROUPING({name}) = 0 THEN {fetched(name)}" for name in names)
            sql = (
                f"SELECT CASE {place} END AS s, CASE {value} END AS v, {summary} FROM ({selected(items)}) r"
                f" GROUP BY GROUPING SETS ({', '.join(f'({name})' for name in names)})"
            )
        else:
            united = " UNION ALL ".join(grouping(*each, "ersm_rows") for each in placed)
            sql = f"WITH ersm_rows AS ({selected(items)}) {united}"
        yield from session.batches(sql)
