"""With no whitelist, every key of a response is shown, or named, or lies under a name. Checked on generated JSON."""

import itertools
import json
import random
import re

import pytest

from shaper import MemoryStore, Profile, result_reader, shape
from tests.reading import suggested_call

ACCOUNTS = re.compile(r"^(?:Fields not shown|Also in the response, not shown|Keys not shown): (.*)\.$", re.MULTILINE)


class Maker:
    """Makes responses in which no two places share a key, so that a key in the text stands for one place."""

    def __init__(self, seed):
        self.random, self._numbers = random.Random(seed), itertools.count()

    def key(self):
        return f"k{next(self._numbers)}z"

    def scalar_maker(self):
        pick = self.random
        constant = pick.choice([None, "", True, 0, "same"])
        return pick.choice(
            [
                lambda: constant,
                lambda: pick.randrange(10**6),
                lambda: round(pick.random() * 100, 2),
                lambda: pick.choice(["open", "shut", None]),
                lambda: "word " * pick.choice([1, 3, 80]),
                lambda: f"https://x.test/{pick.randrange(999)}",
                lambda: f"2027-01-{pick.randrange(1, 29):02}",
                lambda: pick.choice([1, "a", None, [], [1, 2]]),
            ]
        )

    def object_maker(self, depth):
        pick = self.random
        parts = {self.key(): self.maker(depth - 1) for _ in range(pick.choice([1, 2, 4, 9]))}
        chances = {key: pick.choice([1, 1, 1, 0.5, 0.02]) for key in parts}
        return lambda: {key: make() for key, make in parts.items() if pick.random() < chances[key]}

    def maker(self, depth):
        """A function that makes like values."""
        pick = self.random
        kind = pick.choice(["scalar"] * 6 + ["object", "object", "list", "string", "mixed"]) if depth else "scalar"
        if kind == "scalar":
            return self.scalar_maker()
        inner = self.object_maker(depth)
        if kind == "list":
            return lambda: [inner() for _ in range(pick.choice([0, 1, 2, 5]))]
        if kind == "mixed":
            return lambda: pick.choice([inner(), [inner()], "text", None])
        return inner if kind == "object" else lambda: json.dumps(inner())

    def part(self):
        pick = self.random
        count, row, cell = pick.choice([0, 1, 3, 25, 150]), self.object_maker(3), self.scalar_maker()
        return pick.choice(
            [
                lambda: [row() for _ in range(count)],
                lambda: [*(row() for _ in range(count)), {self.key(): "late"}],
                lambda: {f"id-{n}": row() for n in range(count)},
                lambda: {self.key(): [cell() for _ in range(count)] for _ in range(3)},
                lambda: [[cell(), cell()] for _ in range(count)],
                lambda: {self.key(): self.part() for _ in range(2)},
                row,
                cell,
            ]
        )()

    def response(self):
        if self.random.random() < 0.2 and isinstance(part := self.part(), list | dict):
            return part
        return {self.key(): self.part() for _ in range(self.random.choice([1, 2, 5, 12]))}


def places(value, above=()):
    """Each generated key, with the keys above it."""
    if isinstance(value, str) and value.startswith("{"):
        value = json.loads(value)
    for key, item in value.items() if isinstance(value, dict) else ():
        if key.endswith("z"):
            yield key, above
        yield from places(item, (*above, key))
    for item in value if isinstance(value, list) else ():
        yield from places(item, above)


def unaccounted(body, text):
    """The keys that the text neither has nor covers. A name covers what is under it only where it ends a name."""
    present = set(re.findall(r"k\d+z", text))
    listed = ", ".join(ACCOUNTS.findall(text)) + ","
    covering = set(re.findall(r"(k\d+z|id-\d+)\"?(?:\[\d*\]|\.\*)*(?: \([^)]*\))?[,}]", listed))
    # A whole object may stand in one cell, which is clipped with a mark or lies in a row that is counted as cut.
    if re.search(r"…\[\+|Showing \d+|rows, \d+ shown", text):
        covering |= set(re.findall(r"(k\d+z)(?: \||:)", re.sub(r"^Table .*", "", text, flags=re.MULTILINE)))
    return {key for key, above in places(body) if key not in present and covering.isdisjoint(above)}


@pytest.mark.parametrize("seed", range(150))
def test_every_key_is_accounted_for_and_the_text_is_never_costlier(seed):
    body = Maker(seed).response()
    result = shape(json.dumps(body), Profile(label=False))
    assert result.status != "error", result.text
    assert unaccounted(body, result.text) == set(), result.text
    assert result.savings.after <= result.savings.before or result.status == "empty", result.text


@pytest.mark.parametrize("seed", range(20))
def test_the_account_holds_on_every_page(seed):
    maker, store = Maker(seed), MemoryStore()
    row = maker.object_maker(3)
    rows = [{"id": n, maker.key() if n == 140 else "note": "x" * 40, **row()} for n in range(150)]
    text = shape(rows, store=store).text
    while call := suggested_call(text):
        text = result_reader(store)(**call[1])
        start = call[1]["offset"]
        assert unaccounted(rows[start : start + 1], text) == set(), text


def test_the_check_notices_a_key_that_is_missing():
    body = {"k1z": {"k2z": 1, "k3z": 2}}
    assert unaccounted(body, "k1z.k2z: 1") == {"k3z"}
    assert unaccounted(body, "k1z.k2z: 1\nAlso in the response, not shown: k1z.* (2 fields).") == set()
