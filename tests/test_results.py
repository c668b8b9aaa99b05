"""Results as text, JSON, CSV, frames and notebook tables."""

import json
import math
import random
from decimal import Decimal
from xml.etree import ElementTree

import pytest

import ersm
from ersm.cli.output import print_result
from ersm.core.results import Result
from ersm.core.text import tidy


class Pairs(Result):
    def __init__(self, pairs):
        self.pairs = pairs

    def fields(self):
        return ["view", "card"]

    def records(self):
        return ({"view": view, "card": card} for view, card in self.pairs)

    def __len__(self):
        return len(self.pairs)


PAIRS = Pairs([(("a<b>", "&c"), 1200), (("=1+1",), 7)])


def test_a_result_prints_in_each_form(capsys):
    print_result(PAIRS, False, False)
    assert capsys.readouterr().out == "view       card\na<b>, &c  1,200\n=1+1          7\n"
    print_result(PAIRS, False, True)
    assert capsys.readouterr().out == 'view,card\n"a<b>, &c",1200\n\'=1+1,7\n'
    print_result(PAIRS, True, False, "pair", limit=1)
    printed = capsys.readouterr()
    assert (json.loads(printed.out), printed.err) == ([{"view": ["a<b>", "&c"], "card": 1200}], "cut at 1 of 2 pairs\n")
    print_result(Pairs([]), False, True, "pair")
    assert capsys.readouterr() == ("view,card\n", "no pairs\n")
    with pytest.raises(ersm.ErsmError, match="not both"):
        print_result(PAIRS, True, True)


def test_a_result_is_a_frame_and_a_notebook_table():
    assert PAIRS.frame().to_dict("list") == {"view": ["a<b>, &c", "=1+1"], "card": [1200, 7]}
    assert PAIRS.frame("polars").columns == Pairs([]).frame("arrow").column_names == ["view", "card"]
    cells = [cell.text for cell in ElementTree.fromstring(PAIRS._repr_html_()).iter("td")]
    assert cells == ["a<b>, &c", "1,200", "=1+1", "7"]
    assert "70 more" in Pairs([(("a",), 1)] * 100)._repr_html_()


def test_sums_lose_their_noise_and_nothing_else():
    chance = random.Random(1)
    for count in (2, 3, 50, 20_000):
        for _ in range(200 if count < 100 else 3):
            amounts = [Decimal(chance.randrange(1, 100_000)) / 100 for _ in range(count)]
            assert tidy(sum(map(float, amounts))) == float(sum(amounts))
    assert tidy(sum([0.1] * 300_000)) == 30_000
    for exact in (1 / 3, math.pi, 2.0**53 - 1, 100_000_000_000.01, 1e-20, 0.0, math.inf):
        assert tidy(exact) == exact
