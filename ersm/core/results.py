"""What every result can become: records, JSON, lines of text, a data frame, and a table in a notebook."""

import html
import importlib
from abc import ABC, abstractmethod
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ersm.core.errors import ErsmError
from ersm.core.text import rounded_text, visible

Record = dict[str, Any]
NOTEBOOK_ROWS = 30


class Result(ABC):
    """A result that is a table. A subclass gives `fields`, `records` and its length, and gets the rest."""

    @abstractmethod
    def fields(self) -> list[str]:
        """The keys of each record, in order. An empty result has them too."""

    @abstractmethod
    def records(self) -> Iterator[Record]:
        """A flat dict for each row. A value is text, a number, a bool, None, or a tuple of names."""

    @abstractmethod
    def __len__(self) -> int:
        """How many records there are."""

    def json_value(self) -> Record | Iterable[Record]:
        """What `--json` prints: one object, or a list, which may be made as it is read."""
        return self.records()

    def lines(self, limit: int | None = None) -> Iterable[str]:
        """The first `limit` records as aligned text."""
        fields = self.fields()
        return table_lines(fields, [[record[name] for name in fields] for record in islice(self.records(), limit)])

    def frame(self, kind: str = "pandas") -> Any:
        """The records as a `pandas`, `polars` or `arrow` table. A tuple of names becomes one text."""
        import pyarrow as pa

        records = list(self.records())
        return as_frame(pa.table({name: [flat(record[name]) for record in records] for name in self.fields()}), kind)

    def _repr_html_(self) -> str:
        fields = self.fields()
        rows = [[record[name] for name in fields] for record in islice(self.records(), NOTEBOOK_ROWS)]
        return table_html(fields, rows, len(self))


def flat(value: Any) -> Any:
    """A tuple of names as one text, which reads as a SPACE. Anything else as it is."""
    return ", ".join(value) if isinstance(value, tuple) else value


def as_frame(table: Any, kind: str) -> Any:
    """An Arrow table as a `pandas`, `polars` or `arrow` one."""
    if kind == "arrow":
        return table
    if kind not in ("pandas", "polars"):
        raise ErsmError(f"a frame is 'pandas', 'polars' or 'arrow', not {kind!r}")
    try:
        library = importlib.import_module(kind)
    except ImportError:
        raise ErsmError(f"{kind} is not installed: pip install {kind}, or ask for frame('arrow')") from None
    return table.to_pandas() if kind == "pandas" else library.from_arrow(table)


def _is_text(value: Any) -> bool:
    return isinstance(value, str | tuple | bool)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return visible(flat(value)) if _is_text(value) else rounded_text(value)


def _left_columns(header: Sequence[str], rows: Sequence[Sequence[Any]], left: Container[int] | None) -> list[bool]:
    return [any(_is_text(row[at]) for row in rows) if left is None else at in left for at in range(len(header))]


def table_lines(
    header: Sequence[str], rows: Sequence[Sequence[Any]], left: Container[int] | None = None
) -> Iterator[str]:
    """Rows under a header, numbers rounded. Columns of text, or else those in `left`, are aligned to the left."""
    from rich.cells import cell_len

    texts = [[_shown(value) for value in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    is_left = _left_columns(header, rows, left)
    for row in texts:
        gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        yield "  ".join(text + gaps[at] if is_left[at] else gaps[at] + text for at, text in enumerate(row)).rstrip()


def table_html(
    header: Sequence[str],
    rows: Sequence[Sequence[Any]],
    total: int,
    caption: str = "",
    left: Container[int] | None = None,
) -> str:
    """The first rows of `total` as an HTML table, with all text escaped. `left` is as for `table_lines`."""

    def cell(tag: str, value: Any, is_left: bool) -> str:
        return f'<{tag} style="text-align: {"left" if is_left else "right"}">{html.escape(_shown(value))}</{tag}>'

    is_left = _left_columns(header, rows, left)
    head = "".join(cell("th", name, is_left[at]) for at, name in enumerate(header))
    body = "".join(f"<tr>{''.join(cell('td', v, is_left[at]) for at, v in enumerate(row))}</tr>" for row in rows)
    title = f"<p>{html.escape(visible(caption))}</p>" if caption else ""
    more = f"<p>… {total - len(rows):,} more</p>" if total > len(rows) else ""
    # The classes keep a notebook from typesetting what lies between two $ signs.
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{table}{more}</div>'
