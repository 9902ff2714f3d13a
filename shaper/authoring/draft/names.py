"""Column names that a person would have chosen."""

from collections import Counter
from collections.abc import Sequence

from shaper.values.names import names, squashed, words_to_write
from shaper.values.plain import distinct

_ABBREVIATIONS = {"cd": "code", "nm": "name", "dt": "date", "dtm": "time", "qty": "quantity", "amt": "amount"}
# What these hold stands for the object that has them: user.login is the user.
_LABELS = names("name displayname login username value")


def readable_names(chosen: Sequence[str], others: Sequence[str]) -> list[str]:
    """A distinct name for each field. Those of the chosen are not lengthened for the sake of the others."""
    return distinct([*_names(chosen), *_names([*chosen, *others])[len(chosen) :]])


def _names(full: Sequence[str]) -> list[str]:
    short = [_snake_case(_without_label(name)) for name in full]
    uses = Counter(short)
    return [brief if uses[brief] == 1 else _snake_case(name) for brief, name in zip(short, full, strict=True)]


def _without_label(name: str) -> str:
    parent, _, last = name.rpartition(".")
    return parent if parent and squashed(last) in _LABELS else name


def _snake_case(name: str) -> str:
    return "_".join(_ABBREVIATIONS.get(word, word) for word in words_to_write(name)) or "value"
