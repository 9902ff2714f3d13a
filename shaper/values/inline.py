"""Plain data as text on one line."""

import re
from typing import Any

from shaper.values.numbers import number_text
from shaper.values.plain import dump_json

_WORDS = {None: "", True: "true", False: "false"}


_AMBIGUOUS = re.compile(r'[,;] |^["\[{]|[\]}]$|^$')


def scalar_text(value: Any) -> str:
    """A text, a number with every digit, "true" or "false"; and nothing for None."""
    if type(value) is str:
        return value
    return _WORDS[value] if value is None or type(value) is bool else number_text(value)


def inline(value: Any) -> str:
    """Plain data on one line. It quotes only what could be misread, which JSON cannot afford to do."""
    if type(value) is list:
        return separator_for(value).join(map(item_text, value)) if value else ""
    if type(value) is dict:
        return ", ".join(f"{_inner(key)}: {_inner(item)}" for key, item in value.items())
    return scalar_text(value)


def separator_for(items: list[Any]) -> str:
    return "; " if dict in map(type, items) else ", "


def item_text(value: Any) -> str:
    return inline(value) if type(value) is dict and value else _inner(value)


def _inner(value: Any) -> str:
    if type(value) is str:
        return dump_json(value) if _AMBIGUOUS.search(value) else value
    if type(value) is list:
        return f"[{', '.join(map(_inner, value))}]"
    if type(value) is dict:
        return f"{{{inline(value)}}}"
    return "null" if value is None else scalar_text(value)
