"""Sizes, for deciding what fits without loading a tokenizer."""

import math
import operator
from decimal import Decimal
from typing import Any

# What a first text aims at, and the most that it may take in order to be whole.
AIM = 1500
WHOLE = 2000
WHOLE_PAGE = 750  # the same for one page of many

_SAMPLE_ROWS = 3
_SHORT = frozenset({int, Decimal, bool, type(None)})


def _class_of(byte: int) -> str:
    if byte >= 128:
        return "^" if byte >= 192 else "_"  # the first byte of a character beyond ASCII, and the others
    character = chr(byte)
    return (
        "a"
        if character.islower()
        else "A"
        if character.isupper()
        else "0"
        if character.isdigit()
        else " "
        if byte == 32
        else "."
    )


_CLASSES = "".join(map(_class_of, range(256))).encode()
# The tokens that each class of byte, or pair of classes, adds: a least-squares fit to o200k_base on tables and JSON.
_TOKENS = {
    b"a": 0.18,
    b"A": 0.28,
    b"0": 0.32,
    b".": 0.5,
    b" ": 0.36,
    b"^": 0.89,
    b"0a": 1.39,
    b"A0": 2.12,
    b" 0": 1.28,
    b".0": 0.74,
}


def tokens_in(text: str) -> float:
    """About how many tokens `text` has. It is ten times as quick as `tokens.estimate`, and less exact."""
    classes = text.encode(errors="replace").translate(_CLASSES)
    return math.fsum(map(operator.mul, map(classes.count, _TOKENS), _TOKENS.values()))


def bulk_of(value: Any) -> int:
    """About how many characters plain data has. Of a list, a few items stand for all."""
    if type(value) is list:
        sample = value[:: len(value) // _SAMPLE_ROWS + 1]
        return 2 + sum(map(bulk_of, sample)) * len(value) // max(len(sample), 1)
    if isinstance(value, dict):
        sizes = [
            len(item) + 6 if type(item) is str else 8 if type(item) in _SHORT else bulk_of(item)
            for item in value.values()
        ]
        return 2 + len("".join(value)) + sum(sizes)
    return len(value) + 2 if type(value) is str else 8
