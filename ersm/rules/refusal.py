"""Refusing a list of rules that is too long, with a threshold that fits."""

from collections.abc import Callable
from dataclasses import replace

from ersm.core.errors import LimitError
from ersm.rules.query import Query

PROBE_SHARE = 1 / 20  # of the limits, so that finding a threshold is quick


def too_many(query: Query, resources: int, fits: Callable[[Query], bool], more_advice: str = "") -> LimitError:
    """Lowers `min_size` from the number of resources for as long as the query `fits`, and names the last that did."""
    fitting, trying = None, resources
    while trying > query.min_size and fits(replace(query, min_size=trying)):
        fitting, trying = trying, _rounded(trying * 0.7)
    size = f"--min-size {fitting} fits" if fitting else "No --min-size fits"
    depth = "" if query.depth == 1 else "; a smaller --depth or one --then makes fewer"
    return LimitError(f"there are too many rules to list at --min-size {query.min_size}. {size}{depth}{more_advice}.")


def _rounded(size: float) -> int:
    """Down to two significant digits."""
    unit = 10 ** max(0, len(str(int(size))) - 2)
    return int(size // unit * unit)
