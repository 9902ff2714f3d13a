"""Finding the rows or lines that have all the words of a search, in any letter case."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from shaper.paths.trails import Trail, leaves, path_text
from shaper.values.inline import scalar_text
from shaper.wording.words import Words

_CONTEXT_CHARS = 60


class Search:
    """The words of a search. Those in double quotes must stand together."""

    def __init__(self, text: str) -> None:
        terms = re.findall(r'"([^"]+)"|(\S+)', _folded(text))
        self._terms = list(dict.fromkeys(phrase or word for phrase, word in terms))

    def matches(self, value: Any) -> bool:
        return all(map(_folded(_text_of(value)).__contains__, self._terms))

    def without_those_in(self, value: Any) -> "Search":
        rest, text = Search(""), _folded(_text_of(value))
        rest._terms = [term for term in self._terms if term not in text]
        return rest

    def _has_any(self, value: Any) -> bool:
        return any(map(_folded(_text_of(value)).__contains__, self._terms))

    def places(self, value: Any, trail: Trail = ()) -> Iterator[tuple[str, str]]:
        """The path and the text of each value inside this one that has any of the words."""
        return ((path_text(way), scalar_text(leaf)) for way, leaf in leaves(value, trail) if self._has_any(leaf))

    def excerpt(self, text: str, words: Words, context: int = _CONTEXT_CHARS) -> str:
        """The first match and what is around it, with the count of the characters left out on each side."""
        text = unicodedata.normalize("NFC", text)
        first = min((place for place in map(text.lower().find, self._terms) if place >= 0), default=0)
        start = first - context if first > 2 * context else 0
        before = f"{words('more_chars', count=start)} " if start else ""
        return before + words.clip(text[start:], first - start + max(map(len, self._terms), default=0) + 2 * context)


def _folded(text: str) -> str:
    """Korean typed on one system is composed, and in another's file names it is not."""
    return unicodedata.normalize("NFC", text).casefold()


def _text_of(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) in (dict, list):
        return "\n".join(map(_text_of, value.values() if type(value) is dict else value))
    return scalar_text(value)
