"""Plain data as text that stays on its own line and in its own cell."""

import re
from decimal import Decimal
from types import NoneType
from typing import Any

from shaper.values.numbers import number_text
from shaper.values.plain import FRACTIONS, NUMBERS, dump_json

# Controls, line separators, invisible and direction-changing marks, surrogates and tag characters.
# The joiners U+200C and U+200D stay: emoji and several scripts are spelt with them.
ENCODABLE_HIDDEN = r"\x00-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f"
HIDDEN = rf"{ENCODABLE_HIDDEN}\ud800-\udfff"
_HIDDEN = re.compile(f"[{HIDDEN}]")
_HIDDEN_IN_PROSE = re.compile(rf"[{HIDDEN}](?<![\n\t])(?!(?<=\r)(?:\n|\Z))")
_SHORT = {"\n": r"\n", "\r": r"\r", "\t": r"\t"}
_WORDS = {None: "", True: "true", False: "false"}
_WORDS_BY_REPR = {repr(value): word for value, word in _WORDS.items()}
_TEXT, _TEXT_OR_NULL, _FLAG_OR_NULL = {str}, {str, NoneType}, {bool, NoneType}


def _spell(match: re.Match[str]) -> str:
    return _SHORT.get(match[0]) or code_point(match[0])


def code_point(character: str) -> str:
    code = ord(character)
    return f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def escape(text: str) -> str:
    """`text` on one line, reversibly: a backslash is doubled and hidden characters are spelt out."""
    if "\\" in text:
        text = text.replace("\\", "\\\\")
    if text.isprintable():
        return text
    text = text.replace("\n", "\\n")
    return text if text.isprintable() else _HIDDEN.sub(_spell, text)


def escape_prose(text: str) -> str:
    """`text` with its lines, tabs and backslashes as they are, and other hidden characters spelt out."""
    return _HIDDEN_IN_PROSE.sub(_spell, text)


def needs_escape(text: str) -> bool:
    return "\\" in text or (not text.isprintable() and _HIDDEN.search(text) is not None)


def escape_json(text: str) -> str:
    """JSON text with its hidden characters written as JSON's own escapes."""
    if text.isprintable():
        return text
    return _HIDDEN.sub(
        lambda match: r"\u" + match[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).replace(" ", r"\u"), text
    )


def scalar_text(value: Any) -> str:
    """A text, a number with every digit, "true" or "false"; and nothing for None."""
    if type(value) is str:
        return value
    return _WORDS[value] if value is None or type(value) is bool else number_text(value)


def scalar_texts(values: list[Any], kinds: set[type]) -> list[str]:
    """`scalar_text` of each value. `kinds` are their types, which often show that `str` will do."""
    if kinds == _TEXT_OR_NULL:
        return [value or "" for value in values]
    if kinds <= _FLAG_OR_NULL:
        return [*map(_WORDS.__getitem__, values)]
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
        is_ambiguous = not value or ", " in value or "; " in value or value[0] in '"[{' or value[-1] in "]}"
        return dump_json(value) if is_ambiguous else value
    if type(value) is list:
        return f"[{', '.join(map(_inner, value))}]"
    if type(value) is dict:
        return f"{{{inline(value)}}}"
    return "null" if value is None else scalar_text(value)
