"""The words of a name, in any case style."""

import re
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_A-Za-z]+")
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W_]+")


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    """The lower-case words of a name in any case style: "nextPageToken" is next, page, token."""
    return tuple(word.lower() for word in _WORD.findall(name[:200]))


@lru_cache(maxsize=8192)
def squashed(key: str) -> str:
    """A key in lower case, without its separators and its XML prefix: "os:totalResults" is totalresults."""
    return "".join(words_of(key.rpartition(":")[2]))


def words_to_write(name: str) -> list[str]:
    """The words as a person would part them in a new name, which keeps "ec2" and "URLs" whole."""
    return [word.lower() for word in _WORD_BREAK.split(name) if word]


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


def name_key(name: str) -> str:
    """The same for get-stock, get.stock and get_stock, and safe as a function's or a file's name."""
    return re.sub(r"\W", "_", name)
