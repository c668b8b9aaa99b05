"""How to read a source. Each field is a flag of the commands, a keyword of `build` and `open`, and a config key."""

# ruff: noqa: RUF009
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

TAGGING_OPTIONS = ("resource", "tag", "user", "user_weight", "tag_names", "resource_table", "user_table")
COLUMN_OPTIONS = ("id", "weight", "facets", "measures", "columns", "read_as", "rows", *TAGGING_OPTIONS)
FilePath = str | os.PathLike[str]


def _option(text: str, metavar: str, default: Any = None) -> Any:
    return field(default=default, metadata={"help": text, "metavar": metavar})


@dataclass(frozen=True)
class ReadOptions:
    id: str | None = _option("The column that names each resource.", "COLUMN")
    weight: str | None = _option("The column of resource weights.", "COLUMN")
    facets: tuple[str, ...] | None = _option("Make concepts of these columns only.", "A,B")
    measures: tuple[str, ...] = _option("Columns of numbers to sum and average in every space.", "A,B", ())
    rows: str | None = _option("Read only the rows of a table that are in this space.", "SPACE")
    schema: FilePath | None = _option("A hierarchy over the concepts: YAML, a child,parent CSV, OBO or SKOS.", "FILE")
    relations: tuple[str, ...] | None = _option("The relations of an OBO --schema to follow, besides is_a.", "A,B")
    epsilon: float = _option("A resource has a concept when more than this share of its users say so.", "E", 0.0)
    list: FilePath | None = _option("Names of resources, one a line. The term 'listed' selects them.", "FILE")
    config: FilePath | None = _option("A YAML file of these options and of rules for columns.", "FILE")

    resource: str | None = _option("Tagging rows: the column of resources.", "COLUMN")
    tag: str | None = _option("Tagging rows: the column of tags.", "COLUMN")
    user: str | None = _option("Tagging rows: the column of users.", "COLUMN")
    user_weight: str | None = _option("Tagging rows: the column of user weights.", "COLUMN")
    tag_names: FilePath | None = _option("Tagging rows: a table of each tag's key and name.", "FILE")
    resource_table: FilePath | None = _option("Tagging rows: a table of further columns, by resource.", "FILE")
    user_table: FilePath | None = _option("Tagging rows: a table that holds --user-weight, by user.", "FILE")

    table: str | None = _option("The table or view of a database.", "NAME")
    engine: str | None = _option("Explore CSV or Parquet in memory or on disk, whatever its size.", "memory|duckdb")
    show_sql: bool = _option("Show each query that runs.", "", False)
    timeout: float | None = _option("Give up on a query after this long.", "SECONDS")

    format: str | None = _option("Read the input as one of {formats}.", "FORMAT")
    sheet: str | None = _option("The sheet of a workbook, by name or position.", "NAME")
    member: str | None = _option("The file in a zip archive, or the list of records in a JSON document.", "NAME")
    header_row: int | None = _option("The line of the header, from 1.", "LINE")
    skip: int | None = _option("Skip this many lines at the start, and guess at no titles.", "N")
    skip_footer: int | None = _option("Skip this many rows at the end, and guess at no totals or notes.", "N")
    no_header: bool = _option("The first row is data.", "", False)
    delimiter: str | None = _option("What parts the cells of a row.", "CHARACTER")
    encoding: str | None = _option("The text encoding, if not UTF-8, UTF-16 or cp1252.", "NAME")
    missing: tuple[str, ...] = _option("Further values that mean a missing cell.", "A,B", ())
    decimal: str | None = _option("The decimal mark, where numbers such as 1,234 leave it open.", ".|,")
    date_order: str | None = _option("For dates such as 01/02/2024.", "dmy|mdy|ymd")
    keep_case: bool = _option("Keep values and tags apart that differ only in letter case.", "", False)
    lowercase: bool = _option("Put every value of a table in lower case, short codes too.", "", False)
    read_as: Mapping[str, Mapping[str, Any]] | None = _option(
        "Rules for columns, as in a config: 'city: shown'.", "YAML"
    )

    columns: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)

    # These are filled in while reading, and are no keywords.
    declared_names: frozenset[str] = frozenset()  # by the --schema
    earlier_rules: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # of the index that is being updated

    @property
    def allows_baskets(self) -> bool:
        """Whether nothing that the user gave says that the input is a table."""
        is_laid_out = self.no_header or self.header_row
        return not (self.format or is_laid_out or any(getattr(self, name) for name in COLUMN_OPTIONS))
