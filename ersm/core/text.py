"""Making users' text safe to show, and numbers pleasant to read."""

import math
import re
from collections.abc import Callable, Iterable

NUMBER_MARK, NUMBER_WIDTH = "\x01", 20  # in a sort key, a number comes before any other character, and is padded
_DIGITS = re.compile("([0-9]+)")
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(0x20)} | {0x7F: 0x2421}
_UNSHOWABLE = [
    *range(0x80, 0xA0),
    *range(0x2028, 0x202F),
    *range(0x2066, 0x206A),
    *range(0xD800, 0xE000),
    0xFFFE,
    0xFFFF,
]
_VISIBLE = _CONTROL_PICTURES | dict.fromkeys(_UNSHOWABLE, 0xFFFD)
_RUN = re.compile("00|99")  # rounding may supply the third digit of a run


def visible(text: str) -> str:
    """Replaces what a terminal would obey rather than show."""
    return text if text.isprintable() else text.translate(_VISIBLE)


def number_text(number: float) -> str:
    """The one spelling of a number in a concept's name."""
    return str(int(number)) if float(number).is_integer() and abs(number) < 1e16 else repr(float(number))


def tidy(number: float) -> float:
    """A sum or a mean without the noise of adding in binary: 2.4 for 2.4000000000000004.

    The noise shows as a run of zeros or nines. A number with no such run, as a third, stays as it is.
    """
    if number % 1 == 0 or not _RUN.search(f"{number:.16e}", 7):
        return number
    for digits in range(11, 17):
        text = f"{number:.{digits - 1}e}"
        if "000e" in text and abs(float(text) - number) < 0.0005:
            return float(text)
    return number


def tidy_sum(total: float, count: int, extremes: Callable[[], tuple[float, float]]) -> float:
    """`tidy` for a sum of `count` numbers that may cancel: 0 for 0.1 + 0.2 - 0.3.

    `extremes` gives the least and the greatest of them, and is called only where the sum looks like such a remainder.
    """
    tidied = tidy(total)
    # What is left when large numbers cancel has few binary digits, and many decimal ones.
    if not (math.frexp(total)[0] * 2**45).is_integer() or float(f"{tidied:.12e}") == tidied:
        return tidied
    if abs(total) > 1e-6 and not re.search("000|999", f"{total:.12f}".partition(".")[2]):
        return tidied
    least, greatest = extremes()
    noise = count * math.ulp(max(-least, greatest))
    if not least < 0 < greatest or noise > 1e-4:
        return tidied
    decimals = -math.ceil(math.log10(2 * noise))
    rounded = round(total, decimals) + 0.0  # -0 is 0
    return rounded if rounded == round(total, decimals - 2) else tidied


def rounded_text(number: float | None) -> str:
    if number is None or number != number:
        return "-"
    if abs(number) >= 1e15:
        return f"{number:.3g}"
    return f"{number:,.0f}" if abs(number) >= 1000 or float(number).is_integer() else f"{number:.4g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def natural_key(text: str) -> tuple[str, str]:
    """Sorts in any letter case, and `a2` before `a10`. `ersm.sql.folding` makes the same key in a database."""
    parts = _DIGITS.split(text.casefold())
    parts[1::2] = [NUMBER_MARK + digits.lstrip("0").zfill(NUMBER_WIDTH) for digits in parts[1::2]]
    return "".join(parts), text


def unique_names(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with `#2`, `#3` after repeats."""
    names = list(names)
    uses = dict.fromkeys(taken, 1)
    reserved = {*names, *uses}
    for position, name in enumerate(names):
        uses[name] = uses.get(name, 0) + 1
        if uses[name] > 1:
            while f"{name} #{uses[name]}" in reserved:
                uses[name] += 1
            names[position] = f"{name} #{uses[name]}"
    return names


def share_text(share: float) -> str:
    """A percentage that is 0% or 100% only when that is exact."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
