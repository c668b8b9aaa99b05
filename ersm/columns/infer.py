"""Chooses a rule for a column from its values and its name."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from ersm.columns import dates, lists, ranges
from ersm.columns.concepts import MARKS, NON_MARKS, numbers_of
from ersm.columns.hints import hints_of
from ersm.columns.number_style import FLAG, NumberStyle, allowed_strays, are_section_numbers, find_style
from ersm.columns.numbers import is_number, is_plain, parse_numbers, parse_plain
from ersm.columns.profile import Profile
from ersm.columns.rule import NATIVE_SEPARATOR, Rule
from ersm.columns.strings import Strings, among, ends_in_digit, matching, picked, to_numpy
from ersm.core.arrays import Array, run_starts
from ersm.core.errors import ErsmError
from ersm.core.text import counted
from ersm.model.context import Order

MOST_PLAIN_NUMBERS = 31
MOST_VALUES = 10_000
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?")
MISSING_WORDS = ("na", "n/a", "nan", "null", "<na>", "nat", "\\n", *_SPREADSHEET_ERRORS)  # in any letter case
MISSING = "(?i)^(?:" + "|".join(map(re.escape, MISSING_WORDS)) + ")$"
_MISSING_NUMBER = f"^(?:[.]{{2,3}}|:(?: {FLAG})?)$"  # as statistics offices write it
# Each of these means a missing cell, except among values that are mostly of its own sort.
_LOOK_ALIKES = {"NA": "^[A-Z]{2}$", "na": "^[a-z]{2}$", "Na": "^[A-Z][a-z]?$", "Nat": "^[A-Z][a-z]+$"}
_REGIONS = ("EMEA", "APAC", "LATAM", "EU", "APJ", "MEA")  # beside which NA is North America


class TableStyle(NamedTuple):
    """How a table writes its numbers and dates, as the user says or as its columns prove."""

    decimal: str | None  # "?" where a point cannot be taken for granted
    date_order: str | None
    is_order_given: bool


class Parsed(NamedTuple):
    numbers: Array | None  # as `numbers_of` gives them
    is_plain: bool  # no number needs another spelling to be shown


class Inference:
    """What a column's values and name suggest. `given` holds the fields of its rule that are already settled."""

    def __init__(self, profile: Profile, given: dict[str, Any], also_missing: tuple[str, ...]) -> None:
        self.profile, self.name, self.given = profile, profile.name, given
        self.hints = hints_of(profile.name)
        self.missing: tuple[str, ...] = given["missing"] if "missing" in given else self._missing(also_missing)
        self.is_present = is_present = ~among(profile.values, ["", *self.missing])
        self.values: Strings = picked(profile.values, is_present)
        self.counts: Array = profile.counts[is_present]
        self.distinct = len(self.values) + profile.unseen_values
        self.present = int(self.counts.sum()) + profile.unseen_rows
        self.numbers: Array | None = None  # of each value, once `rule` has found numbers or dates
        self.is_plain = False  # whether `rule` has found numbers that are all spelled as a program would
        self.is_remembered = False  # whether its type is given by an earlier reading, not by the user

    def _missing(self, also: tuple[str, ...]) -> tuple[str, ...]:
        values = self.profile.values
        is_marker = ~ends_in_digit(values)  # which spares a column of numbers the pattern
        is_marker[is_marker] = matching(picked(values, is_marker), f"{MISSING}|{_MISSING_NUMBER}")
        found = set(picked(values, is_marker).to_pylist()) if is_marker.any() else set()
        if found:
            others = picked(values, ~is_marker & matching(values, "."))
            for marker in found & _LOOK_ALIKES.keys() if len(others) else ():
                is_region = marker == "NA" and among(others, _REGIONS).any()
                if is_region or matching(others, _LOOK_ALIKES[marker]).mean() >= 0.75:
                    found.remove(marker)
            gaps = {marker for marker in found if marker[0] in ".:"}
            if gaps and not find_style(others, len(others) + self.profile.unseen_values).decimals:
                found -= gaps
        if also:
            found.update(picked(values, among(values, filter(None, also))).to_pylist())
        return tuple(sorted(found))

    def parsed(self, rule: Rule) -> Parsed:
        """What `rule` made of all the profile's values, so that they need not be parsed again."""
        if self.numbers is None or rule.type == "text":
            return Parsed(numbers_of(rule, self.profile.values), is_plain=False)
        numbers = np.full(len(self.is_present), np.nan)
        numbers[self.is_present] = self.numbers
        return Parsed(numbers, self.is_plain)

    @property
    def is_unique(self) -> bool:
        """No value occurs twice, and few cells are blank."""
        return self.distinct == self.present >= 0.8 * self.profile.rows

    @property
    def is_counter(self) -> bool:
        """It numbers the rows."""
        if not self.is_unique or self.profile.unseen_values:
            return False
        return bool((np.diff(np.sort(parse_numbers(self.values, "."))) == 1).all())

    @cached_property
    def is_marks(self) -> bool:
        """Every cell says yes or no, as `X` and blank or `1` and `0` do."""
        is_few = self.distinct <= 8
        return is_few and {value.lower() for value in self.values.to_pylist()} <= {*MARKS, *NON_MARKS}

    def is_mostly(self, column_type: Order) -> bool:
        """Whether over half of its values can be read as numbers, or as dates."""
        if column_type == "date":
            return int(dates.are_days(self.values).sum()) * 2 > len(self.values)
        style = find_style(self.values, self.distinct, is_known=True)
        passing = is_number(self.values, style.decimals[0], style.units).sum() if style.decimals else 0
        return int(passing) * 2 > len(self.values)

    @cached_property
    def _given_type(self) -> Order | None:
        """The type that `given` states or implies."""
        given, kind = self.given, self.given.get("kind")
        if "type" in given:
            return given["type"]  # type: ignore[no-any-return]
        if kind in ("list", "mark") or "separator" in given or self._order:
            return "text"
        if kind in ("ranges", "years") or "limits" in given or "units" in given:
            return "number"
        return "date" if kind == "dates" or "date_order" in given else None

    @cached_property
    def _order(self) -> tuple[str, ...]:
        if "order" in self.given:
            return tuple(self.given["order"])
        return self.profile.order if self.profile.order and not is_plain(self.values).all() else ()

    @cached_property
    def number_style(self) -> NumberStyle:
        if self.profile.is_list or self._given_type in ("text", "date"):
            return NumberStyle()
        return find_style(self.values, self.distinct, is_known=self._given_type == "number")

    @cached_property
    def shows_decimal(self) -> str | None:
        """The decimal mark that this column proves its table to use."""
        marks = self.number_style.decimals
        is_shown = len(marks) == 1 and any(matching(part, "[.,]").any() for part in (self.values[:8], self.values))
        return marks[0] if is_shown else None

    def _decimal(self, usual: str | None) -> str:
        marks = self.number_style.decimals
        if len(marks) < 2:
            return marks[0] if marks else "."
        if usual in (".", ","):
            return usual
        unclear = picked(self.values, matching(self.values, "[0-9]," if usual is None else "[0-9][.,]"))
        units = self.number_style.units
        unclear = picked(unclear, is_number(unclear, ".", units) | is_number(unclear, ",", units))
        if not len(unclear):
            return "."
        raise ErsmError(
            f"column {self.name!r}: {unclear[0].as_py()} may have a decimal mark or a thousands separator; "
            "say which mark is the decimal one with --decimal . or --decimal ,"
        )

    @cached_property
    def _numeric_dates(self) -> str | None:
        return dates.numeric_order(self.values) if self._given_type == "date" or self.hints.is_date else None

    @cached_property
    def shows_date_order(self) -> str | None:
        """The order of day, month and year that this column proves its table to use."""
        return dates.proven_order(self.values) if self.type == "date" else None

    @cached_property
    def looks_like_dates(self) -> bool:
        allowed = allowed_strays(self.distinct)
        first = self.values[: allowed + 1]
        if (
            self.profile.is_list
            or not matching(first, "[0-9][-/., A-Za-z]|infinity").any()
            or not dates.are_days(first).any()
        ):
            return False
        is_version = matching(self.values, r"^[0-9]\.[0-9]{1,2}\.[0-9]{1,2}$").any()
        return not is_version and int((~dates.are_days(self.values)).sum()) <= allowed

    @cached_property
    def may_be_dates(self) -> bool:
        """Its values could be dates or codes, and nothing says which."""
        if self._given_type or self.hints.is_time or self.number_style.decimals:
            return False
        return self.looks_like_dates and dates.may_be_codes(self.values)

    @cached_property
    def has_section_numbers(self) -> bool:
        if self._given_type or self.number_style.decimals != (".",) or self.distinct > 1000:
            return False
        return are_section_numbers(self.values)

    @cached_property
    def type(self) -> Order:
        if self._given_type:
            return self._given_type
        if self._numeric_dates:
            return "date"
        if self.number_style.decimals:
            return "text" if self.hints.is_text or self.has_section_numbers else "number"
        return "date" if self.looks_like_dates and not self.may_be_dates else "text"

    def rule(self, style: TableStyle, is_facet: bool | None) -> Rule:
        """`is_facet` is None where the user has not said."""
        column_type = "date" if style.is_order_given and self.may_be_dates else self.type
        rule = replace(Rule("values", column_type, self.missing), **self.given)
        if rule.type == "number":
            rule = self._for_numbers(rule, style)
        elif rule.type == "date":
            rule = self._for_dates(rule, style)
        elif rule.kind != "mark":
            rule = self._for_text(rule)
        rule = replace(rule, path=rule.path or None)  # an empty one was given so that none is inferred
        if is_facet is False:
            return replace(rule, kind="shown", note="")
        if is_facet or "kind" in self.given or not (reason := self._why_no_facet(rule)):
            return rule
        return replace(rule, kind="shown", note=reason)

    def _for_dates(self, rule: Rule, style: TableStyle) -> Rule:
        order = rule.date_order or self._numeric_dates
        if order is None and style.is_order_given and dates.open_dates(self.values):
            order = style.date_order
        order = order or dates.date_order(self.values, self.name, style.date_order)
        self.numbers = dates.parse_days(self.values, order)
        if self._given_type and len(self.values) and np.isnan(self.numbers).all():
            raise ErsmError(f"column {self.name!r} holds no dates in a known spelling")
        return replace(rule, kind=self.given.get("kind", "dates"), date_order=order)

    def _for_numbers(self, rule: Rule, style: TableStyle) -> Rule:
        decimal = self.given.get("decimal") or self._decimal(style.decimal)
        units = self.given.get("units", self.number_style.units)
        rule = replace(rule, decimal=decimal, units=units, sign=self.number_style.sign)
        self.is_plain = self.number_style.is_plain and decimal == "."
        self.numbers = parse_plain(self.values) if self.is_plain else parse_numbers(self.values, decimal, units)
        held = np.flatnonzero(~np.isnan(self.numbers))
        held = held[np.argsort(self.numbers[held])]
        firsts = run_starts(self.numbers[held])
        ordered = self.numbers[held[firsts]]
        count, are_whole = len(ordered) + self.profile.unseen_values, bool((np.floor(ordered) == ordered).all())
        counts = np.add.reduceat(self.counts[held], firsts)
        if self.hints.may_be_count and _are_amounts(ordered, counts):
            self.hints = self.hints._replace(is_code=False, is_key=False)
        is_many = count > MOST_PLAIN_NUMBERS and not (self.hints.is_code and are_whole)
        kind = self.given.get("kind", "ranges" if is_many or rule.limits else "values")
        if kind != "ranges" or rule.limits:
            return replace(rule, kind=kind, note=counted(count, "number"))
        if not len(ordered):
            raise ErsmError(f"column {self.name!r} holds no numbers to make ranges of")
        if self.profile.unseen_values and self.profile.quantiles:
            quantiles = self.profile.quantiles(rule)
        else:
            quantiles = ranges.quantiles(ordered, counts)
        is_counter = self.is_unique and are_whole and quantiles[-1] - quantiles[0] == count - 1
        if "kind" not in self.given and are_whole and not rule.unit and self._are_years(quantiles, is_counter):
            return replace(rule, kind="years")
        limits = ranges.range_limits(quantiles, self.present)
        return replace(rule, kind="ranges", limits=limits, note="a key" if is_counter else "")

    def _are_years(self, quantiles: list[float], is_counter: bool) -> bool:
        if self.hints.is_year:  # a few may be 0 or 9999, for unknown
            return quantiles[len(quantiles) // 4] >= 1000 and quantiles[-len(quantiles) // 4] <= 2200
        return quantiles[0] >= 1850 and quantiles[-1] <= 2050 and not is_counter

    def _for_text(self, rule: Rule) -> Rule:
        kind, members = self.given.get("kind"), self.values
        is_asked = kind == "list" or (kind is None and rule.separator)
        if self.distinct and (is_asked or (kind is None and not self._order)):
            brackets = self.given.get("brackets", lists.has_brackets(members))
            separator = rule.separator or (NATIVE_SEPARATOR if self.profile.is_list else None)
            separator = separator or ("," if brackets else lists.find_separator(members, self.hints))
            if separator or is_asked:
                separator = separator or lists.likeliest_separator(members)
                rule = replace(rule, kind="list", separator=separator, brackets=brackets)
                members = lists.cleaned(lists.split_cells(members, separator, brackets)[1], brackets)
        path = self.given.get("path", lists.find_path(members))
        return replace(rule, path=path, order=self._order, note=counted(self.distinct, "value"))

    def _why_no_facet(self, rule: Rule) -> str | None:
        if not self.distinct:
            return "blank throughout"
        if rule.kind in ("list", "dates", "years") or rule.order:
            return None
        if rule.kind == "ranges":
            return rule.note or None
        is_many, hints = self.distinct > MOST_PLAIN_NUMBERS, self.hints
        if hints.is_code and (is_many or self.is_unique):
            return "a key" if self.is_unique else "codes"
        if rule.type == "number":
            return "a key" if self.is_unique and hints.is_key else None
        if rule.path and self.distinct <= MOST_VALUES:
            return None
        length = float(to_numpy(pc.utf8_length(self.values)).mean()) if len(self.values) else 0
        is_rarely_repeated = self.distinct * 2 > self.present
        if (hints.is_prose and (length > 20 or is_rarely_repeated)) or (length > 60 and is_many):
            return "free text"
        if self.is_unique and (hints.is_key or self.distinct >= 8):
            return "names"
        if is_rarely_repeated and (is_many or hints.is_name):
            return "mostly distinct values"
        return f"over {MOST_VALUES:,} values" if self.distinct > MOST_VALUES else None


def _are_amounts(numbers: Array, counts: Array) -> bool:
    """Whether distinct numbers, ascending and with how often each occurs, are spread as amounts are and codes are not.

    A few lie far apart, where codes are close together. Many start at zero or below, and thin out as they rise.
    """
    if len(numbers) < 3:
        return False
    if len(numbers) <= MOST_PLAIN_NUMBERS:
        return bool(numbers[-1] >= 2 * numbers[0] and (np.diff(numbers) != 1).any())
    return bool(numbers[0] <= 0 and counts[: len(counts) // 2].sum() >= 0.75 * counts.sum())
