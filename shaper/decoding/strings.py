"""JSON that was sent inside a string."""

import re
from typing import Any

from shaper.decoding.json_text import parse_json

_STARTS_CONTAINER = re.compile(r"\s*[\[{]")
_WIDEST_ENVELOPE = 50


def json_in(text: str) -> dict[str, Any] | list[Any] | None:
    """The object or array that all of `text` is, or None."""
    try:
        return parse_json(text) if _STARTS_CONTAINER.match(text) else None
    except (ValueError, ArithmeticError, RecursionError):
        return None


def open_strings(data: Any, depth: int) -> Any:
    """`data` with such strings parsed, down to `depth` objects deep; `data` itself if there is none."""
    if type(data) is str:
        return data if (inner := json_in(data)) is None else inner
    if not isinstance(data, dict) or not depth or len(data) > _WIDEST_ENVELOPE:
        return data
    opened = {key: open_strings(value, depth - 1) for key, value in data.items()}
    return data if all(opened[key] is value for key, value in data.items()) else opened
