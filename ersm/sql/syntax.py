"""Pieces of SQL that every engine spells alike. `TRUE` is avoided: in SQLite a column can have that name."""

from collections.abc import Iterable, Sequence

from ersm.core.arrays import chunks

ALWAYS, NEVER = "1 = 1", "1 = 0"
_FLAT_TERMS = 64  # engines limit the depth of an expression, and a chain is as deep as it is long
_BRANCHES = 8


def _chained(operator: str, terms: Sequence[str]) -> str:
    if len(terms) > _FLAT_TERMS:
        return _chained(operator, [_chained(operator, terms[part]) for part in chunks(len(terms), _FLAT_TERMS)])
    return terms[0] if len(terms) == 1 else "(" + f" {operator} ".join(terms) + ")"


def all_of(conditions: Iterable[str]) -> str:
    return _chained("AND", [condition for condition in conditions if condition != ALWAYS] or [ALWAYS])


def any_of(conditions: Iterable[str]) -> str:
    return _chained("OR", [condition for condition in conditions if condition != NEVER] or [NEVER])


def negated(condition: str) -> str:
    """Unlike NOT, this holds where the condition is NULL."""
    return f"CASE WHEN {condition} THEN 1 ELSE 0 END = 0"


def only_if(condition: str, expression: str) -> str:
    return expression if condition == ALWAYS else f"CASE WHEN {condition} THEN {expression} END"


def one_of(expression: str, literals: Sequence[str]) -> str:
    if len(literals) > 1:
        return f"{expression} IN ({', '.join(literals)})"
    return f"{expression} = {literals[0]}" if literals else NEVER


def sum_of(amounts: Sequence[tuple[str, int]]) -> str:
    """The sum of the amounts whose conditions hold."""
    return _chained("+", [f"CASE WHEN {condition} THEN {amount} ELSE 0 END" for condition, amount in amounts] or ["0"])


def mask_of(conditions: Sequence[str]) -> str:
    """A number with a bit for each condition that holds."""
    return sum_of([(condition, 1 << bit) for bit, condition in enumerate(conditions)])


def stepped(expression: str, steps: Sequence[tuple[str, str]]) -> str:
    """The result of the last `(start, result)` that starts at or below the expression; the first has no start."""
    if len(steps) == 1:
        return steps[0][1]
    parts = [steps[part] for part in chunks(len(steps), -(-len(steps) // _BRANCHES))]
    tests = [f"WHEN {expression} >= {part[0][0]} THEN {stepped(expression, part)}" for part in parts[:0:-1]]
    return f"CASE {' '.join(tests)} WHEN {expression} < {parts[1][0][0]} THEN {stepped(expression, parts[0])} END"


def aliased(expressions: Iterable[str], prefix: str) -> tuple[list[str], list[str]]:
    """The items of a SELECT, and their names."""
    items = [f"{expression} AS {prefix}{at}" for at, expression in enumerate(expressions)]
    return items, [f"{prefix}{at}" for at in range(len(items))]
