"""A selection as a SQL condition or a pandas expression, to run on its table elsewhere."""

import json
import math
import re
from collections.abc import Iterable

from ersm.backends.protocols import Counts, Quoting
from ersm.core.exact import as_float
from ersm.core.text import number_text
from ersm.explore.predicates import (
    Compared,
    Condition,
    Contains,
    Joined,
    Not,
    OneOf,
    Present,
    Translator,
    Value,
    joined,
)
from ersm.explore.space import Space
from ersm.model.names import in_quotes
from ersm.model.scope import Has, Test, any_of

_TRUTH = {"true": 1, "false": 0}


def _condition(counts: Counts, tests: Iterable[Test]) -> Condition:
    return joined(True, map(Translator(counts).condition, tests))


def tests_of(root: Space, space: Space | str | Iterable[object]) -> list[Test]:
    """What selects a SPACE as it was typed; or a space, by no more concepts than it needs."""
    if not isinstance(space, Space):
        selection = root.lattice.parser.parse(space)
        return [*map(Has, selection.concepts), *selection.scope, *root.lattice.scope]
    if not space.card:
        return [any_of([])]
    if space.asked is not None:
        return [*map(Has, space.asked), *space.lattice.scope]
    needed, is_bare = list(space.label), space.lattice.schema.is_bare
    for concept in sorted(space.label, key=lambda concept: (not is_bare[concept], -concept)):
        fewer = [other for other in needed if other != concept]
        if space.lattice.select(tuple(fewer)).card == space.card:
            needed = fewer
    return [*map(Has, needed), *space.lattice.scope]


def _are_truths(values: Iterable[Value]) -> bool:
    """Other programs read `true` and `False` as booleans, whose spelling is lost."""
    return all(isinstance(value, str) and value.lower() in _TRUTH for value in values)


class _StandardSql:
    def name(self, *parts: str) -> str:
        return ".".join(map(in_quotes, parts))

    def string(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def concat(self, *texts: str) -> str:
        return f"({' || '.join(texts)})"


class _SqlWriter:
    def __init__(self, quoting: Quoting) -> None:
        self._name, self._string, self._concat = quoting.name, quoting.string, quoting.concat

    def _value(self, value: Value) -> str:
        return self._string(value) if isinstance(value, str) else number_text(value)

    def _like(self, text: str, part: str) -> str:
        escaped = re.sub("[%_!]", r"!\g<0>", part)
        return f"{text} LIKE {self._string(f'%{escaped}%')}" + (" ESCAPE '!'" if escaped != part else "")

    def write(self, condition: Condition, is_operand: bool = False) -> str:
        match condition:
            case Joined(is_all, ()):
                return "1 = 1" if is_all else "1 = 0"
            case Joined(is_all, parts):
                text = (" AND " if is_all else " OR ").join(self.write(part, True) for part in parts)
                return f"({text})" if is_operand else text
            case Not(Present(column)):
                return f"{self._name(column)} IS NULL"
            case Not(inner):
                return f"({self.write(inner)}) IS NOT TRUE"
            case Present(column):
                return f"{self._name(column)} IS NOT NULL"
            case Compared(column, operator, value):
                return f"{self._name(column)} {operator} {self._value(value)}"
            case OneOf(_, ()):
                return "1 = 0"
            case OneOf(column, values) if _are_truths(values):
                words = sorted({str(value).lower() for value in values})
                spellings = map(self._string, [*words, *(str(_TRUTH[word]) for word in words)])
                return f"LOWER(CAST({self._name(column)} AS CHAR(5))) IN ({', '.join(spellings)})"
            case OneOf(column, (value,)):
                return f"{self._name(column)} = {self._value(value)}"
            case OneOf(column, values):
                return f"{self._name(column)} IN ({', '.join(map(self._value, values))})"
            case Contains(column, text, None):
                return self._like(f"LOWER({self._name(column)})", text.lower())
            case Contains(column, text, separator):
                mark = self._string(str(separator))
                members = self._concat(mark, self._name(column), mark)
                # LIKE ignores letter case in some databases, where REPLACE does not.
                return f"REPLACE({members}, {self._string(f'{separator}{text}{separator}')}, '') <> {members}"
        raise AssertionError(condition)


def sql_where(counts: Counts, tests: list[Test]) -> str:
    """In standard SQL; or for a database table in its own dialect, and tried on it."""

    def write(quoting: Quoting) -> str:
        return _SqlWriter(quoting).write(_condition(counts, tests))

    return counts.where(tuple(any_of([test]) for test in tests), write) or write(_StandardSql())


def _python(value: Value) -> str:
    return json.dumps(value, ensure_ascii=not value.isprintable()) if isinstance(value, str) else number_text(value)


def _mask(condition: Condition, is_operand: bool = False) -> str:
    """A pandas expression for a boolean Series over `df`."""
    match condition:
        case Joined(is_all, ()):
            return "~df.index.isin([])" if is_all else "df.index.isin([])"
        case Joined(is_all, parts):
            text = (" & " if is_all else " | ").join(_mask(part, True) for part in parts)
        case Not(Present(column)):
            return f"df[{_python(column)}].isna()"
        case Not(OneOf() as inner):
            return f"~{_mask(inner)}"
        case Not(inner):
            return f"~({_mask(inner)}).fillna(False)"
        case Present(column):
            return f"df[{_python(column)}].notna()"
        case Compared(column, operator, value):
            text = f"df[{_python(column)}] {operator} {_python(value)}"
        case OneOf(column, values):
            return _is_in(f"df[{_python(column)}]", values)
        case Contains(column, part, None):
            cells = f'df[{_python(column)}].astype("string").str.lower()'
            return f"{cells}.str.contains({_python(part.lower())}, regex=False, na=False)"
        case Contains(column, part, separator):
            mark = _python(str(separator))
            cells = f'({mark} + df[{_python(column)}].astype("string") + {mark})'
            return f"{cells}.str.contains({_python(f'{separator}{part}{separator}')}, regex=False, na=False)"
    return f"({text})" if is_operand else text


def _is_in(cells: str, values: tuple[Value, ...]) -> str:
    """pandas may have read a text as a boolean or as a number, such as the code 007, so those are listed too."""
    listed = list(map(_python, values))
    for value in values:
        if isinstance(value, str) and value.lower() in _TRUTH:
            listed.append(value.title())
        elif isinstance(value, str) and math.isfinite(as_float(value)):
            listed.append(str(int(value)) if value.isdecimal() else number_text(as_float(value)))
    return f"{cells}.isin([{', '.join(dict.fromkeys(listed))}])"


def pandas_expression(counts: Counts, tests: list[Test]) -> str:
    """The rows of a data frame named `df`."""
    return f"df[{_mask(_condition(counts, tests))}]" if tests else "df"
