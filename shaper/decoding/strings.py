"""Data that was sent inside a string."""

import re
from typing import Any

from shaper.decoding.reprs import parse_repr
from shaper.values.exact_json import parse_json

Container = dict[str, Any] | list[Any]

_STARTS_CONTAINER = re.compile(r"\s*+[\[{]")
_STARTS_REPR = re.compile(r"\s*+(?:[\[{]|\([({])")
_WIDEST_ENVELOPE = 50


def json_in(text: str) -> Container | None:
    """The JSON object or array that all of `text` is, or None."""
    try:
        return parse_json(text) if _STARTS_CONTAINER.match(text) else None
    except (ValueError, ArithmeticError, RecursionError):
        return None


def literal_in(text: str) -> Container | None:
    """The object or array that all of `text` is, as JSON or as Python prints it, or None."""
    if (data := json_in(text)) is not None or not _STARTS_REPR.match(text):
        return data
    try:
        return parse_repr(text)  # type: ignore[no-any-return]
    except (ValueError, ArithmeticError, RecursionError):
        return None


def open_strings(data: Any, depth: int) -> Any:
    """`data` with such strings parsed, down to `depth` objects deep; `data` itself if there is none."""
    if type(data) is str:
        return data if (inner := literal_in(data)) is None else open_items(inner)
    if not isinstance(data, dict) or not depth or len(data) > _WIDEST_ENVELOPE:
        return open_items(data)
    opened = {key: open_strings(value, depth - 1) for key, value in data.items()}
    return data if all(opened[key] is value for key, value in data.items()) else opened


def open_items(items: Any) -> Any:
    """The data in a list whose every item is such a string; anything else as it is."""
    if type(items) is not list or not items:
        return items
    opened = []
    for item in items:
        if type(item) is not str or (inner := literal_in(item)) is None:
            return items
        opened.append(inner)
    return opened[0] if len(opened) == 1 and type(opened[0]) is list else opened
