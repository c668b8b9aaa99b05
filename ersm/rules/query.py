"""What is asked of a list of rules."""

from dataclasses import dataclass
from typing import NamedTuple

from ersm.core.arrays import Array
from ersm.core.exact import rational

MIN_SIZE = 10
MIN_CONFIDENCE = 0.9
DEPTH = 3


class Threshold(NamedTuple):
    """A confidence in whole numbers, so that `is_reached` and the kernels compare exactly."""

    numerator: int
    denominator: int
    extra: int

    @classmethod
    def of(cls, confidence: float, resources: int) -> "Threshold":
        """Exact for sizes up to `resources`, and small enough to multiply in 64 bits.

        No ratio of such sizes lies between the confidence and the nearest such ratio, so that one can stand in for it.
        """
        wanted = rational(confidence)
        nearest = wanted.limit_denominator(max(1, resources))
        return cls(nearest.numerator, nearest.denominator, int(nearest < wanted))

    def is_reached(self, card: int, size: int) -> bool:
        return card * self.denominator >= size * self.numerator + self.extra


@dataclass(frozen=True)
class Query:
    min_size: int
    min_confidence: float
    depth: int | None  # the most concepts in a premise
    conclusions: Array  # by concept, whether a rule may conclude it
    broken: bool  # only rules with exceptions
