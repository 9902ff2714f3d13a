"""Checks shaped text against a response's own values, without shaper's code."""

import re
from decimal import Decimal, InvalidOperation

from tests.reading import table, unescape

_CLIPPED = re.compile(r"(.*?) ?…\[\+(\d+) (chars|items)\]", re.DOTALL)


def exact_share(body, text):
    """The share of the manifest's values, in the first rows, that `text` has exact or clipped with a mark."""
    facts = body.facts()
    if "\n| --- |" in text or "\t" in text:
        rows = [list(row.values()) for row in table(text)]
    else:
        rows = [[unescape(line.partition(": ")[2]) for line in text.split("\n")[1:]]]
    pairs = [pair for wanted, row in zip(facts, rows, strict=False) for pair in zip(wanted, row, strict=False)]
    return sum(_matches(value, cell) for value, cell in pairs) / sum(map(len, facts))


def _matches(value, cell):
    clipped = _CLIPPED.fullmatch(cell)
    if isinstance(value, list | dict):
        leaves = list(_leaves(value))
        kept = leaves[: len(leaves) - int(clipped[2])] if clipped and clipped[3] == "items" else leaves
        return bool(clipped and clipped[3] == "chars") or all(_spelt(leaf) in cell.replace('\\"', '"') for leaf in kept)
    if isinstance(value, Decimal):
        try:
            return Decimal(cell) == value
        except InvalidOperation:
            return False
    text = _spelt(value)
    return cell == text or bool(
        clipped
        and text.startswith(clipped[1])
        and len(text) - int(clipped[2]) in (len(clipped[1]), len(clipped[1]) + 1)
    )


def _leaves(value):
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _spelt(value):
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
