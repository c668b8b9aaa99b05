"""The machinery that runs kernels, interpreted and as machine code."""

import math
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest

from ersm.core.arrays import Array
from ersm.core.errors import Cancelled
from ersm.core.progress import reporting_to
from ersm.kernels import Kernel, count_bits, lowest_bit, machine_code, program, sqrt
from tests.conftest import ROOT

OFFSET = 3


class Mixed(NamedTuple):
    words: Array
    small: Array
    flags: Array
    single: Array
    sums: Array


def bit_positions(word):
    total = 0
    while word:
        total += lowest_bit(word)
        word &= word - 1
    return total


def add_up(s: Mixed, width: int, scale: float) -> int:
    bits = 0
    for row in range(len(s.words)):
        s.sums[row] = sqrt(s.single[row]) * scale + math.log(row + 1) + s.small[row] + OFFSET
        for column in range(width):
            bits += count_bits(s.words[row, column] & ~s.words[0, column])
        if s.flags[row]:
            s.sums[row] += bit_positions(s.words[row, 0])
    return bits


ADDING = Kernel(add_up, "the test kernel", vectorize=True)


def mixed(width=37):
    rng = np.random.default_rng(width)
    words = rng.integers(0, 1 << 64, (9, width), np.uint64)
    return Mixed(words, rng.integers(-128, 128, 9, np.int8), rng.random(9) < 0.5, rng.random(9, "f4"), np.zeros(9))


@pytest.mark.parametrize("is_compiled", [False, True])
@pytest.mark.parametrize("width", [1, 37])
def test_a_kernel_agrees_with_numpy(is_compiled, width, monkeypatch):
    monkeypatch.setattr(Kernel, "is_compiled", is_compiled)
    s = mixed(width)
    assert ADDING.run(s, np.int64(width), 0.5) == np.bitwise_count(s.words & ~s.words[0]).sum()
    positions = [sum(bit for bit in range(64) if word >> bit & 1) for word in s.words[:, 0].tolist()]
    expected = np.sqrt(s.single.astype(float)) / 2 + np.log(np.arange(1, 10)) + s.small + OFFSET + s.flags * positions
    assert s.sums == pytest.approx(expected, rel=1e-12)


def test_an_array_with_gaps_is_refused():
    with pytest.raises(ValueError, match="sums is not contiguous"):
        ADDING.run(mixed()._replace(sums=np.zeros(18)[::2]), 37, 1.0)


def test_a_constant_is_part_of_the_cache_key(monkeypatch):
    before = program.source_key.__wrapped__(add_up)
    monkeypatch.setattr(sys.modules[__name__], "OFFSET", 4)
    assert program.source_key.__wrapped__(add_up) != before


def test_an_interrupted_compile_goes_on_and_is_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("ERSM_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(machine_code, "_loaded", {})
    monkeypatch.setattr(Kernel, "is_compiled", True)
    compiles, compile_once = [], machine_code._compile
    monkeypatch.setattr(machine_code, "_compile", lambda *given: compiles.append(given) or compile_once(*given))

    def interrupt(task, fraction):
        raise Cancelled

    with reporting_to(interrupt), pytest.raises(Cancelled):
        ADDING.run(mixed(), 37, 1.0)
    bits = ADDING.run(mixed(), 37, 1.0)
    assert len(compiles) == 1

    script = (
        "import sys; from tests.test_kernels import *; print(ADDING.run(mixed(), 37, 1.0, work=200_000));"
        "print('llvmlite' in sys.modules, 'numba' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True).stdout
    assert printed.split() == [str(bits), "True", "False"]
