"""What a field is worth showing: by its name, its place and its values."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import Any

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.fields import Field, Place
from shaper.values.names import words_of

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|/Date\(|.{,12} \d\d:\d\d:\d\d")
_OPAQUE = re.compile(r"(?=\D*\d)[\w+/=:.-]{20,}", re.ASCII)
_WORDS = re.compile(r"(?=.*(?:[^\W\d] [^\W\d]|[^\W\x00-\x7f]))[^\n\d]{2,40}")
_GROUPED_AMOUNT = re.compile(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?")
_ENDINGS = ("name", "date", "time", "code", "type", "price", "amount", "count", "status", "title")
_MOST_FOR_AN_ENDING = 6
_WORDS_OF_PROSE = 3
_IMAGES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".svg")


def name_worth(place: Place) -> float:
    return _of_name(place.keys, place.is_label)[0]


def kind_of(place: Place) -> str:
    """The word that says what kind of field it is, such as "id" or "date"."""
    return _of_name(place.keys, place.is_label)[1]


@lru_cache(maxsize=8192)
def _of_name(keys: tuple[str, ...], is_label: bool) -> tuple[float, str]:
    keys = keys[:-1] if is_label and len(keys) > 1 else keys
    words = [word for word in words_of(keys[-1]) if not _is_an_index(word)] if keys else []
    if not words:
        return weights.UNKNOWN_WORD, ""
    if words[-1] != "id" and any(
        key.startswith(("@", "xmlns", "__")) or not known.PLUMBING.isdisjoint(words_of(key)) for key in keys
    ):
        return weights.PLUMBING, ""
    worths = [known.WORTH.get(word) or _worth_of_ending(word) for word in words]
    worth = worths[-1] or weights.UNKNOWN_WORD
    if len(worths) > 1:
        worth = min(worth, weights.MOST_WHEN_QUALIFIED) + weights.EACH_QUALIFIER * (len(worths) - 1)
        worth += weights.KNOWN_QUALIFIER if max(worths[:-1]) else 0
    is_known = bool(worths[-1])
    return worth + (weights.LABEL_OF_AN_OBJECT if is_label and not is_known else 0), words[-1] if is_known else ""


def _is_an_index(word: str) -> bool:
    """Whether a word only tells like fields apart, as in `line2` and `scoreA`."""
    return word.isdigit() or (len(word) == 1 and word.isascii())


def _worth_of_ending(word: str) -> int:
    """A compound with no separator is looked up by its ending: every Korean one, and the likes of `dealname`."""
    if word.isascii():
        return next((min(known.WORTH[ending], _MOST_FOR_AN_ENDING) for ending in _ENDINGS if word.endswith(ending)), 0)
    return known.WORTH.get(word[-2:]) or known.WORTH.get(word[-1:], 0)


@lru_cache(maxsize=8192)
def twin_stem(name: str) -> tuple[str, ...]:
    """What `scoreA` and `scoreB`, or `temp_min` and `temp_max`, have in common. It is empty for any other name."""
    *stem, last = words_of(name) or ("",)
    return tuple(stem) if last in ("min", "max") or (len(last) == 1 and last.isascii() and last.isalpha()) else ()


def speaks_of_trouble(place: Place) -> bool:
    return not known.TROUBLE.isdisjoint(words_of(" ".join(place.keys)))


def is_link(value: Any) -> bool:
    return type(value) is str and value.startswith(("http://", "https://")) and " " not in value


def _are_words(sample: list[Any]) -> bool:
    """Whether the values are names that people read, such as "Busan Port" or "부산항", as opposed to codes."""
    return all(type(each) is str and _WORDS.fullmatch(each) for each in sample)


def is_prose(sample: list[Any]) -> bool:
    if type(sample[0]) is not str or _MOMENT.match(sample[0]):
        return False
    return "".join(map(str, sample)).count(" ") >= _WORDS_OF_PROSE * len(sample)


def worth_of(field: Field, sample: list[Any], filled: float, order: float) -> float:
    """`sample` has some values that are not blank, and `filled` is the share of rows with one.

    `order` is how far along the row the field stands, from 0 to 1.
    """
    place = field.place
    own = name_worth(place)
    worth = (
        min(own, weights.MOST_WHEN_QUALIFIED) if place.depth else own
    ) + weights.BESIDE_A_LABEL * place.is_beside_a_label
    worth += weights.EACH_LEVEL_DOWN * place.depth + weights.FIRST_IN_THE_ROW * (1 - order)
    worth += weights.TRIMMING * place.is_trimming + weights.DERIVED * place.is_derived
    is_telling = not place.is_trimming or kind_of(place) == "message"
    if sample and filled < 0.5 and place.depth < 2 and speaks_of_trouble(place) and is_telling:
        return max(worth, weights.SPEAKS_OF_TROUBLE + weights.EACH_LEVEL_DOWN * place.depth)
    worth += weights.ALWAYS_BLANK * (1 - filled) ** 2
    if not sample:
        return worth
    first = sample[0]
    if type(first) is list and not place.is_label:
        worth += weights.CONTAINER
    first = first[0] if type(first) is list else first
    if isinstance(first, dict | list):
        return worth + weights.CONTAINER
    if is_link(first) or (type(first) is str and first.endswith(_IMAGES)):
        return worth + weights.LINK
    if type(first) is str and _OPAQUE.fullmatch(first) and not _MOMENT.match(first):
        if len(place.keys) - place.lifted > 1:
            worth = min(worth, weights.MOST_WHEN_QUALIFIED) + weights.OPAQUE_AND_NESTED
        elif worth < weights.MOST_WHEN_QUALIFIED:
            worth += weights.OPAQUE
    if worth < weights.MOST_WHEN_QUALIFIED and not place.is_label and is_prose(sample):
        worth += weights.PROSE
    elif worth < weights.MOST_WHEN_QUALIFIED and _are_words(sample):
        worth += weights.WORDS
    if type(first) in (Decimal, float) or (type(first) is str and _GROUPED_AMOUNT.fullmatch(first)):
        worth += weights.A_MEASUREMENT
    variety = len(set(map(str, sample)))
    if variety == 1 and first in (False, 0):
        return worth + weights.ALWAYS_FALSE_OR_ZERO
    return worth + weights.ALL_DISTINCT * variety / len(sample)
