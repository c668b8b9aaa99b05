"""Rules in plain words."""

from collections.abc import Sequence

HEADINGS = ("rows", "confidence", "lift", "exceptions")


def joined(names: Sequence[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def confidence_text(part: int, whole: int) -> str:
    """A percentage that is 100% only when it is all."""
    if part == whole:
        return "100%"
    return f"{100 * part // whole}%" if 100 * part < 99 * whole else f"{1000 * part // whole / 10}%"


def lift_text(lift: float | None) -> str:
    return "-" if lift is None else f"×{lift:,.{0 if lift >= 100 else 1 if lift >= 1.95 else 2}f}"


def implication_text(premise: Sequence[str], conclusion: Sequence[str], card: int) -> str:
    if not card:
        return f"no row has {joined(premise)}"
    return f"if {joined(premise)}, then {joined(conclusion)}" if premise else f"all rows have {joined(conclusion)}"
