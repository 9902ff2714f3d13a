import json
from decimal import Decimal

import pytest

from benchmarks.peers import facts_kept

ROW = ['say "hi"\nthere', "품번 😀", Decimal("1.50"), True, ["a1", "b2"], None]


@pytest.mark.parametrize(
    "output",
    [
        json.dumps(ROW, default=float),
        json.dumps(json.dumps(ROW, default=float)),
        '"say ""hi""\nthere",품번 😀,1.50,True,"[\'a1\', \'b2\']",',
        '| say "hi"\\nthere | 품번 😀 | 1.50 | true | a1, b2 |  |',
    ],
    ids=["json", "json in a string", "csv", "markdown"],
)
def test_a_value_counts_whatever_its_format(output):
    assert facts_kept([ROW], output) == 1


def test_a_value_counts_only_whole_and_only_once():
    assert facts_kept([[12, "open"], [7, "open"], [1234567, "open"]], "112 7.5 1.23457e+06 open") == 1 / 4
