"""Chooses a rule for a column from its values and its name."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ersm.columns import dates, lists, ranges
from ersm.columns.concepts import MARKS, NON_MARKS, numbers_of
from ersm.columns.numbers import STRAY_VALUES, decimal_marks, nearly_all, parse_numbers
from ersm.columns.profile import Profile
from ersm.columns.rule import NATIVE_SEPARATOR, Rule
from ersm.columns.strings import Strings, among, encoded, matching, picked, to_numpy
from ersm.core.arrays import Array, distinct
from ersm.core.errors import ErsmError
from ersm.core.text import counted
from ersm.model.context import Order

MOST_PLAIN_NUMBERS = 31
MOST_VALUES = 10_000
MISSING = r"(?i)^(?:na|n/a|nan|null|<na>|nat|\\N|#(?:n/a|div/0!|value!|ref!|num!|null!|name\?))$"
_KEY_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|uuid|zip|postal|code|phone|isbn|no|nr)(?:$|[\W_]))|[a-z](?:Id|ID)$")
_NAME_NAME = re.compile(r"(?i)^(?:column 1|unnamed: 0|index|object|label)$|(?:^|[\W_])(?:name|title)$")
_NUMBERING_NAME = re.compile(r"(?i)(?:^|[\W_])(?:number|num)$")
_DATE_NAME = re.compile(r"(?i:(?:^|[\W_])(?:date|datum|timestamp)(?:$|[\W_])|_at$)|[a-z](?:Date|At)$")
_TEXT_NAME = re.compile(r"(?i)version$|(?:^|[\W_])(?:ver|tel|telephone|phone|fax)(?:$|[\W_])")
_REGIONS = ("EMEA", "APAC", "LATAM", "EU", "APJ", "MEA")  # beside which NA is North America
_PROSE_NAME = re.compile(r"(?i)(?:comment|note|remark|description|summary|abstract|address|url)s?$")


class Customs(NamedTuple):
    """How a table writes its numbers and dates, as the user says or as its columns prove."""

    decimal: str | None  # "?" where a point cannot be taken for granted
    date_order: str | None
    is_order_given: bool


class Inference:
    """`given` holds the fields of the rule that the user has set."""

    def __init__(self, profile: Profile, given: dict[str, Any], also_missing: tuple[str, ...]) -> None:
        self.profile, self.name, self.given = profile, profile.name, given
        self.missing: tuple[str, ...] = given["missing"] if "missing" in given else self._missing(also_missing)
        is_present = ~among(profile.values, ["", *self.missing])
        self.values: Strings = picked(profile.values, is_present)
        self.counts: Array = profile.counts[is_present]
        self.distinct = len(self.values) + profile.unseen_values
        self.present = int(self.counts.sum()) + profile.unseen_rows

    def _missing(self, also: tuple[str, ...]) -> tuple[str, ...]:
        values = self.profile.values
        is_marker = matching(values, MISSING)
        found = set(picked(values, is_marker).to_pylist())
        if "NA" in found:
            others = picked(values, ~is_marker & matching(values, "."))
            if len(others) and (matching(others, "^[A-Z]{2}$").mean() >= 0.75 or among(others, _REGIONS).any()):
                found.remove("NA")
        return tuple(sorted(found.union(picked(values, among(values, filter(None, also))).to_pylist())))

    @property
    def is_unique(self) -> bool:
        """A few blanks aside."""
        return self.distinct == self.present >= 0.8 * self.profile.rows

    @property
    def is_named_as_code(self) -> bool:
        return bool(_KEY_NAME.search(self.name) or _NUMBERING_NAME.search(self.name))

    @property
    def is_named_as_key(self) -> bool:
        return bool(_KEY_NAME.search(self.name) or _NAME_NAME.search(self.name))

    @property
    def is_named_as_prose(self) -> bool:
        return bool(_PROSE_NAME.search(self.name))

    @property
    def is_counter(self) -> bool:
        """It numbers the rows."""
        if not self.is_unique or self.profile.unseen_values:
            return False
        return bool((np.diff(np.sort(parse_numbers(self.values, "."))) == 1).all())

    @cached_property
    def is_marks(self) -> bool:
        is_few = self.distinct <= 8
        return is_few and bool(among(pc.utf8_lower(self.values), [*MARKS, *NON_MARKS]).all())

    @cached_property
    def decimals(self) -> list[str]:
        return [] if self.profile.is_list or self.given.get("type") == "text" else decimal_marks(self.values)

    @cached_property
    def shows_decimal(self) -> str | None:
        """The decimal mark that this column proves its table to use."""
        return self.decimals[0] if len(self.decimals) == 1 and matching(self.values, "[.,]").any() else None

    def _decimal(self, usual: str | None) -> str:
        if len(self.decimals) < 2:
            return self.decimals[0] if self.decimals else "."
        if usual in (".", ","):
            return usual
        unclear = picked(self.values, matching(self.values, "," if usual is None else "[.,]"))
        if not len(unclear):
            return "."
        raise ErsmError(
            f"column {self.name!r}: {unclear[0].as_py()} may have a decimal mark or a thousands separator; "
            "say which mark is the decimal one with --decimal . or --decimal ,"
        )

    @cached_property
    def _numeric_dates(self) -> str | None:
        is_asked = self.given.get("kind") == "dates" or self.given.get("type") == "date"
        return dates.numeric_order(self.values) if is_asked or _DATE_NAME.search(self.name) else None

    @cached_property
    def shows_date_order(self) -> str | None:
        return dates.proven_order(self.values) if self._type == "date" else None

    def _is_dates(self) -> bool:
        def are_days(values: Strings) -> Array:
            is_day = np.zeros(len(values), bool)
            for order in dates.ORDERS:
                is_day[~is_day] = ~np.isnan(dates.parse_days(picked(values, ~is_day), order))
            return is_day

        if self.profile.is_list or not matching(self.values[: STRAY_VALUES + 1], "[0-9][-/., A-Za-z]").any():
            return False
        if not are_days(self.values[: STRAY_VALUES + 1]).any():
            return False
        is_version = matching(self.values, r"^[0-9]\.[0-9]{1,2}\.[0-9]{1,2}$").any()
        return not is_version and nearly_all(are_days(self.values))

    @cached_property
    def _type(self) -> Order:
        kind = self.given.get("kind")
        if "type" in self.given:
            return self.given["type"]  # type: ignore[no-any-return]
        if kind in ("list", "mark") or "separator" in self.given:
            return "text"
        if kind == "ranges" or "limits" in self.given:
            return "number"
        if kind == "dates" or "date_order" in self.given or self._numeric_dates:
            return "date"
        if self.decimals:
            return "text" if _TEXT_NAME.search(self.name) else "number"
        return "date" if self._is_dates() else "text"

    def rule(self, customs: Customs, is_facet: bool | None) -> Rule:
        rule = replace(Rule("values", self._type, self.missing), **self.given)
        if rule.type == "number":
            rule = self._for_numbers(replace(rule, decimal=self.given.get("decimal") or self._decimal(customs.decimal)))
        elif rule.type == "date":
            order = rule.date_order or self._numeric_dates or self._date_order(customs)
            rule = replace(rule, kind=self.given.get("kind", "dates"), date_order=order)
            if self.given and len(self.values) and np.isnan(dates.parse_days(self.values, order)).all():
                raise ErsmError(f"column {self.name!r} holds no dates in a known spelling")
        elif rule.kind != "mark":
            rule = self._for_text(rule)
        if is_facet is False:
            return replace(rule, kind="shown", note="")
        if is_facet or "kind" in self.given or not (reason := self._why_no_facet(rule)):
            return rule
        return replace(rule, kind="shown", note=reason)

    def _date_order(self, customs: Customs) -> str | None:
        if customs.is_order_given and dates.open_dates(self.values):
            return customs.date_order
        return dates.date_order(self.values, self.name, customs.date_order)

    def _for_numbers(self, rule: Rule) -> Rule:
        numbers = numbers_of(rule, self.values)
        assert numbers is not None
        held = ~np.isnan(numbers)
        ordered = distinct(numbers[held])
        count = len(ordered) + self.profile.unseen_values
        is_many = count > MOST_PLAIN_NUMBERS and not (self.is_named_as_code and (ordered % 1 == 0).all())
        kind = self.given.get("kind", "ranges" if is_many or rule.limits else "values")
        if kind != "ranges" or rule.limits:
            return replace(rule, kind=kind, note=counted(count, "number"))
        if not len(ordered):
            raise ErsmError(f"column {self.name!r} holds no numbers to make ranges of")
        if self.profile.unseen_values and self.profile.quantiles:
            quantiles = self.profile.quantiles(rule)
        else:
            counts = np.bincount(np.searchsorted(ordered, numbers[held]), self.counts[held]).astype(np.int64)
            quantiles = ranges.quantiles(ordered, counts)
        is_counter = self.is_unique and (ordered % 1 == 0).all() and quantiles[-1] - quantiles[0] == count - 1
        limits = ranges.range_limits(quantiles, self.present)
        return replace(rule, kind="ranges", limits=limits, note="a key" if is_counter else "")

    def _for_text(self, rule: Rule) -> Rule:
        kind, members = self.given.get("kind"), self.values
        if kind in (None, "list") and self.distinct:
            brackets = self.given.get("brackets", lists.has_brackets(members))
            separator = rule.separator or (NATIVE_SEPARATOR if self.profile.is_list else None)
            separator = separator or ("," if brackets else lists.find_separator(members))
            if separator or kind:
                rule = replace(rule, kind="list", separator=separator or ",", brackets=brackets)
                members = lists.cleaned(lists.split_cells(members, separator or ",")[1], brackets)
        path = self.given.get("path", lists.find_path(members))
        return replace(rule, path=path or None, note=counted(self.distinct, "value"))

    def case_twins(self) -> tuple[str, str] | None:
        """Two values that differ only by letter case."""
        codes, lowered = encoded(pc.utf8_lower(self.values))
        if len(lowered) == len(self.values) or among(lowered, ["true", "false"]).all():
            return None
        first, second, *_ = picked(self.values, codes == np.bincount(codes).argmax()).to_pylist()
        return first, second

    def strays(self, rule: Rule) -> list[str]:
        """The values that are not of the column's type."""
        numbers = numbers_of(rule, self.values)
        return [] if numbers is None else list(picked(self.values, np.isnan(numbers)).to_pylist())

    def _why_no_facet(self, rule: Rule) -> str | None:
        if not self.distinct:
            return "blank throughout"
        if rule.kind in ("list", "dates"):
            return None
        if rule.kind == "ranges":
            return rule.note or None
        is_many = self.distinct > MOST_PLAIN_NUMBERS
        if self.is_named_as_code and (is_many or self.is_unique):
            return "a key"
        if rule.type == "number":
            return "a key" if self.is_unique and self.is_named_as_key else None
        if rule.path and self.distinct <= MOST_VALUES:
            return None
        length = float(to_numpy(pc.utf8_length(self.values)).mean()) if len(self.values) else 0
        is_rarely_repeated = self.distinct * 2 > self.present
        if (self.is_named_as_prose and (length > 20 or is_rarely_repeated)) or (length > 60 and is_many):
            return "free text"
        if self.is_unique and (self.is_named_as_key or self.distinct >= 8):
            return "names"
        if is_rarely_repeated and (is_many or _NAME_NAME.search(self.name)):
            return "mostly distinct values"
        return f"over {MOST_VALUES:,} values" if self.distinct > MOST_VALUES else None
