"""An engine: how to connect, how to read its catalog, and its dialect. The defaults are standard SQL."""

import importlib
import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from ersm.core import limits
from ersm.core.errors import ErsmError
from ersm.sql.address import Address
from ersm.sql.field import Field, Raw, Storage

SqlRow = Sequence[Any]
FetchedColumn = Any  # an Arrow array, or a sequence of Python values
Query = Callable[[str], list[SqlRow]]
TableName = tuple[str, ...]

CONNECT_SECONDS = 10
PLAIN_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?0*(2[0-8][0-9]|1?[0-9]{1,2}))?$"
WHITESPACE = " \t\n\r\f\v\xa0\u2009\u202f\u3000"
_REFUSALS = {"DataError", "ProgrammingError", "NotSupportedError"}  # as the DB-API names them


class Connection(NamedTuple):
    """What a session needs of a driver's connection."""

    rows: Callable[[str], Iterator[SqlRow]]  # runs a query, and streams its result
    interrupt: Callable[[], object]  # called from another thread
    close: Callable[[], object]
    arrow_batches: Callable[[str], Iterator[Any]] | None = None  # where the engine has `speaks_arrow`


class Declared(NamedTuple):
    """A column as the catalog declares it."""

    name: str
    type: str
    place_in_key: int | None = None


class SqlEngine(ABC):
    text_type = "VARCHAR"
    double_type = "DOUBLE"
    quote = '"'
    no_limit = "LIMIT ALL"
    no_filter = ""  # the WHERE of a query on all rows
    folds_case = False  # whether `lower` is Python's casefold
    widest_select = 1000
    most_counted = 12  # of a column's concepts; for more, GROUP BY is faster than a COUNT for each
    prefers_grouping_sets = False  # to a common table expression, which it would read again or copy
    most_masked = 0  # implied concepts; up to so many, BIT_AND of a mask is faster than MIN and MAX of their columns
    speaks_arrow = False
    has_costly_scans = False  # its tables are so long that thousands of rows are worth fetching to spare a query
    cells_in_memory = 0  # a selection of up to so many cells is fetched once, and then counted in memory
    added_functions: tuple[str, ...] = ()  # those that only our own connections have
    password_variables: tuple[str, ...] = ()
    spelled_by_number = re.compile(r"([\x00-\x1f\x7f])")  # a NUL would end the query, and the rest garble its log

    def __init__(self, address: Address) -> None:
        self.address = address

    @property
    def most_merged_cells(self) -> int:
        """How many groups, times their keys, may be fetched at once."""
        return limits.SQL_MERGED_CELLS

    @abstractmethod
    def connect(self) -> Connection:
        """A connection that only reads. No setting may outlast its query, as a pooler shares the connection."""

    @abstractmethod
    def tables(self, query: Query) -> dict[str, TableName]:
        """Tables and views, by the name that a user would give."""

    @abstractmethod
    def columns(self, query: Query, table: TableName) -> list[Declared]: ...

    @abstractmethod
    def field(self, column: str, declared: str, zone: str) -> Field:
        """How to read a column of a declared type. `zone` is for timestamps that have one."""

    def unlisted_table(self, name: str) -> TableName | None:
        return None

    def release(self) -> None:
        """Gives up whatever the engine holds besides its connections."""
        return

    def check_zone(self, query: Query, zone: str) -> None:
        """For an engine that does not itself refuse a time zone that it lacks."""
        return

    def is_refusal(self, error: BaseException) -> bool:
        """Whether a driver's error lies in the query or its data, so that asking again cannot help."""
        return any(kind.__name__ in _REFUSALS for kind in type(error).__mro__)

    def cause(self, message: str) -> str:
        """The line of a driver's message that matters."""
        return message.partition("\n")[0]

    def name(self, *parts: str) -> str:
        return ".".join(self.quote + part.replace(self.quote, self.quote * 2) + self.quote for part in parts)

    def passed_on(self, column: str) -> str:
        """The item of a subquery's SELECT that hands a column of `t` to the query around it."""
        return f"t.{self.name(column)}"

    def string(self, text: str) -> str:
        """The SQL for a text."""
        parts = enumerate(self.spelled_by_number.split(text))
        pieces = [self._character(ord(part)) if at % 2 else self._printable(part) for at, part in parts if part]
        return self.concat(*pieces) if len(pieces) > 1 else pieces[0] if pieces else "''"

    def _printable(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def _character(self, code: int) -> str:
        return f"CHR({code})"

    def number(self, number: float) -> str:
        if not math.isfinite(number):
            return self.double("'NaN'" if math.isnan(number) else "'Infinity'" if number > 0 else "'-Infinity'")
        if float(number).is_integer() and abs(number) < 1e15:
            return str(int(number))
        text = repr(float(number))
        return text if "e" in text else f"{text}e0"  # without an exponent it would be a decimal

    def literal(self, storage: Storage, value: Raw) -> str:
        """What equals a key that gave this value."""
        text = str(value)
        if storage == "float":
            return self.number(float(text))
        is_number = storage in ("integer", "decimal", "boolean") and re.fullmatch(r"-?[0-9.]+(E-?[0-9]+)?", text)
        return text if is_number else self.string(text)

    def fetched(self, key: str) -> str:
        """Cells are fetched as text, so that no driver converts them and unlike columns fit in one UNION."""
        return f"CAST({key} AS {self.text_type})"

    def exact(self, expression: str) -> str:
        """As text that compares byte by byte."""
        return f"CAST({expression} AS {self.text_type})"

    def double(self, expression: str) -> str:
        return f"CAST({expression} AS {self.double_type})"

    def single(self, column: str) -> Field:
        """A 32-bit float means its shortest spelling: 0.1, not 0.10000000149."""
        return Field("float", self.double(self.fetched(column)))

    def parsed(self, text: str) -> str:
        """The number that a text plainly spells, else NULL."""
        return f"TRY_CAST({text} AS {self.double_type})"

    def matches(self, text: str, pattern: str) -> str:
        """The condition that a regular expression is found in a text, with regard to letter case."""
        return f"REGEXP_MATCHES({text}, {self.string(pattern)})"

    def replaced(self, text: str, pattern: str, replacement: str) -> str:
        r"""The text with every match of a regular expression replaced. `replacement` may hold `\1`."""
        return self.exact(f"REGEXP_REPLACE({text}, {self.string(pattern)}, {self.string(replacement)}, 'g')")

    def concat(self, *texts: str) -> str:
        return f"({' || '.join(texts)})"

    def position(self, needle: str, text: str) -> str:
        return f"INSTR({text}, {needle})"

    def lower(self, text: str) -> str:
        return f"LOWER({text})"

    def trimmed(self, text: str) -> str:
        return f"TRIM({text}, {self.string(WHITESPACE)})"

    def count_if(self, condition: str) -> str:
        return f"COUNT(*) FILTER (WHERE {condition})"

    def one_row_in(self, count: int) -> str | None:
        """A condition that about one row in `count` meets, for an engine on which a sample can spare a costly query."""
        return None

    def distinct_estimate(self, keys: Sequence[str]) -> str | None:
        """An aggregate for about how many combinations these keys have, if the engine has a cheap one."""
        return None

    def ordering(self, key: str, descending: bool = False) -> str:
        return f"{key}{' DESC' if descending else ''} NULLS LAST"

    def ordering_by_all(self, keys: Sequence[str]) -> list[str]:
        """The terms of an ORDER BY on any number of keys, with NULL last."""
        return [self.ordering(key) for key in keys]

    def page(self, start: int, count: int | None) -> str:
        if count is None:
            return f" {self.no_limit} OFFSET {start:d}" if start else ""
        return f" LIMIT {count:d}" + (f" OFFSET {start:d}" if start else "")


def driver(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ErsmError(
            f"this database needs the {extra} extra ({error}); in ersm's folder, run: pip install '.[{extra}]'"
        ) from None


def require_file(path: str) -> str:
    if not os.path.isfile(path):
        raise ErsmError(f"{path}: no such database file")
    return path


def fetch_all(cursor: Any) -> Iterator[SqlRow]:
    while rows := cursor.fetchmany(2048):
        yield from rows


def by_short_name(rows: list[SqlRow]) -> dict[str, TableName]:
    """From rows of schema, table, and whether the table is found without its schema."""
    return {table if is_near else f"{schema}.{table}": (schema, table) for schema, table, is_near in rows}
