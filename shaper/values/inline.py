"""Plain data as text on one line."""

import re
from decimal import Decimal
from types import NoneType
from typing import Any

from shaper.values.numbers import number_text
from shaper.values.plain import FRACTIONS, NUMBERS, dump_json

_WORDS = {None: "", True: "true", False: "false"}


_WORDS_BY_REPR = {repr(value): word for value, word in _WORDS.items()}
_TEXT, _TEXT_OR_NULL = {str}, {str, NoneType}
_AMBIGUOUS = re.compile(r'[,;] |^["\[{]|[\]}]$|^$')


def scalar_text(value: Any) -> str:
    """A text, a number with every digit, "true" or "false"; and nothing for None."""
    if type(value) is str:
        return value
    return _WORDS[value] if value is None or type(value) is bool else number_text(value)


def scalar_texts(values: list[Any], kinds: set[type]) -> list[str]:
    """`scalar_text` of each value. `kinds` are their types, which often show that `str` will do."""
    if kinds == _TEXT_OR_NULL:
        return [value or "" for value in values]
    if str not in kinds:
        try:
            texts = [*map(str if Decimal in kinds else repr, values)]
        except ValueError:  # past Python's limit on digits
            return list(map(scalar_text, values))
        if bool in kinds or NoneType in kinds:
            texts = [*map(_WORDS_BY_REPR.get, texts, texts)]
        # Only a Decimal's exponent, and a float's nan and inf, are spelt another way.
        if kinds.isdisjoint(FRACTIONS) or not ("E" in (joined := "".join(texts)) or "n" in joined):
            return texts
    return list(map(scalar_text, values))


def inline(value: Any) -> str:
    """Plain data on one line. It quotes only what could be misread, which JSON cannot afford to do."""
    if type(value) is list:
        return separator_for(value).join(item_texts(value, set(map(type, value))))
    if type(value) is dict:
        return ", ".join(f"{_inner(key)}: {_inner(item)}" for key, item in value.items())
    return scalar_text(value)


def separator_for(items: list[Any]) -> str:
    return "; " if dict in map(type, items) else ", "


def item_texts(items: list[Any], kinds: set[type]) -> list[str]:
    """The text of each item of a list. Plain words and numbers are told for all the items at once."""
    if kinds == _TEXT and are_plain_words(items):
        return items
    if kinds <= NUMBERS:
        return scalar_texts(items, kinds)
    return [inline(item) if type(item) is dict and item else _inner(item) for item in items]


def are_plain_words(items: list[Any]) -> bool:
    """Whether every item is a text that needs no quotes in a list."""
    try:
        return bool(items) and type(items[0]) is str and not _may_be_ambiguous(" ".join(items)) and all(items)
    except TypeError:
        return False


def _may_be_ambiguous(text: str) -> bool:
    return (
        ("," in text and ", " in text)
        or (";" in text and "; " in text)
        or '"' in text
        or "[" in text
        or "]" in text
        or "{" in text
        or "}" in text
    )


def _inner(value: Any) -> str:
    if type(value) is str:
        return dump_json(value) if _AMBIGUOUS.search(value) else value
    if type(value) is list:
        return f"[{', '.join(map(_inner, value))}]"
    if type(value) is dict:
        return f"{{{inline(value)}}}"
    return "null" if value is None else scalar_text(value)
