"""Which results of a tool with no profile are data, to be shaped, and which must arrive as they are."""

import re
from collections.abc import Mapping
from typing import Any

from shaper.values.names import words_of

LARGE = 2000
"""Characters. Below this, a label and notices would eat most of the saving."""

_WORTHWHILE = 0.8
_READING = frozenset({"read", "cat", "open", "view", "get", "show", "load", "fetch", "download"})
_FILE = frozenset({"file", "filename", "filepath", "blob"})
_JSON_FILE = re.compile(r"\w\.(?:\w*json[5cl]?|ipynb|har|lock|tfstate|webmanifest)\b(?!\()", re.IGNORECASE)
_SUFFIX = re.compile(r"\.\w{1,12}$")


def reads_a_file(tool: str, arguments: Mapping[str, Any]) -> bool:
    """A JSON file looks like any other data, so only the call can tell. A model may mean to edit it."""
    words = set(words_of(tool))
    if words & _READING and words & _FILE:
        return True
    return any(_names_a_file(name, value) for name, value in arguments.items())


def _names_a_file(name: str, value: Any) -> bool:
    if isinstance(value, list):
        return any(_names_a_file(name.removesuffix("s"), item) for item in value)
    if not isinstance(value, str) or not value:
        return False
    last_word = "".join(words_of(name)[-1:])
    # A bare path may be an API's, as in /orders/7; a shell command may name its file anywhere.
    return bool(last_word in _FILE or (last_word == "path" and _SUFFIX.search(value)) or _JSON_FILE.search(value))


def wraps_a_document(data: Any, size: int) -> bool:
    """Whether the data is an envelope around one text, as in {"title": ..., "content": ...}."""
    return _longest_text(data, depth=4) > size / 2


def _longest_text(value: Any, depth: int) -> int:
    if isinstance(value, str):
        return len(value)
    if not depth or not isinstance(value, dict | list) or (isinstance(value, list) and len(value) > 1):
        return 0
    items = value.values() if isinstance(value, dict) else value
    return max((_longest_text(item, depth - 1) for item in items), default=0)


def is_worthwhile(text: str, size: int) -> bool:
    return len(text) <= size * _WORTHWHILE
