"""Choosing the columns that identify and describe a row."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from shaper.inference import vocabulary as known
from shaper.inference.leaves import Leaf, find_leaves
from shaper.inference.vocabulary import squashed
from shaper.profile.columns import Column
from shaper.profile.paths import Trail, column_names, path_text
from shaper.values.redact import MASK, words_of

_SAMPLE_ROWS = 20
# Characters of a row that the chosen columns may fill: more where there are few rows to pay for.
_ROW_CHARS = 190
_TABLE_CHARS = 900
_MAX_COLUMNS = 16
_RECORD_CHARS = 1200
_FOLDED_CHARS = 300
_LEAST_WORTH = 1.0
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|/Date\(")
_OPAQUE = re.compile(r"[\w+/=:.-]{20,}", re.ASCII)


class Choice(NamedTuple):
    columns: list[Column]
    left_out: list[str]  # the most promising first


class Rated(NamedTuple):
    leaf: Leaf
    worth: float
    chars: float  # a row's share of the cost
    is_constant: bool


def choose_fields(rows: list[Any], *, is_record: bool = False, keep_all: bool = False) -> Choice:
    if not rows:
        return Choice([], [])
    if keep_all:
        return Choice(columns_for(tuple(leaf.trail for leaf in find_leaves(rows, thorough=True))), [])
    leaves = list(find_leaves(rows[:_SAMPLE_ROWS], thorough=False))
    rated = sorted(filter(None, map(rate, leaves)), key=lambda each: -each.worth)
    chosen = _pick(rated, min(len(rows), _SAMPLE_ROWS), is_record) or {leaf.trail for leaf in leaves[:1]}
    left_out = [each.leaf.trail for each in rated if each.leaf.trail not in chosen]
    trails = sorted((leaf.trail for leaf in leaves if leaf.trail in chosen), key=_place)
    return Choice(columns_for(tuple(trails)), list(_names(tuple(left_out))))


@lru_cache(maxsize=256)
def columns_for(trails: tuple[Trail, ...]) -> list[Column]:
    columns = [Column(name, path_text(trail)) for name, trail in zip(_names(trails), trails, strict=True)]
    return columns or [Column("value", f"to_string('{MASK}')")]  # the rows hold only credentials


@lru_cache(maxsize=256)
def _names(trails: tuple[Trail, ...]) -> list[str]:
    return column_names(trails)


def _place(trail: Trail) -> int:
    """What identifies a row comes first; the rest keep the source's order."""
    own = [squashed(step) for step in trail if isinstance(step, str) and squashed(step) not in known.WRAPPERS]
    return 0 if len(own) == 1 and own[0] in known.IDENTITIES else 1 if own in (["name"], ["title"]) else 2


def _pick(rated: list[Rated], rows: int, is_record: bool) -> set[Trail]:
    room: float = _RECORD_CHARS if is_record else _ROW_CHARS + _TABLE_CHARS / rows
    folded_room: float = _FOLDED_CHARS
    columns = 0
    chosen: list[Leaf] = []
    for each in rated:
        leaf = each.leaf
        if each.worth < _LEAST_WORTH or (rows > 1 and not each.is_constant and _repeats(leaf, chosen)):
            continue
        name_chars = len(str(leaf.trail[-1:]))
        if each.is_constant or rows == 1:
            cost = each.chars + name_chars
            if rows == 1 and (cost <= room or each.worth >= 7):
                room -= cost
            elif rows > 1 and cost <= folded_room:
                folded_room -= cost
            else:
                continue
        elif (each.chars <= room and columns < _MAX_COLUMNS) or columns < 3:
            room, columns = room - each.chars - 3, columns + 1
        else:
            continue
        chosen.append(leaf)
    return {leaf.trail for leaf in chosen}


def _repeats(leaf: Leaf, chosen: list[Leaf]) -> bool:
    """Whether a chosen column has the same values. Small counts and flags agree by chance."""
    if type(leaf.first) is not str and not (type(leaf.first) is int and leaf.first > 10**6):
        return False
    text = str(leaf.first)
    return any(
        type(other.first) in (str, int)
        and str(other.first) == text
        and list(map(str, other.values)) == list(map(str, leaf.values))
        for other in chosen
    )


@lru_cache(maxsize=8192)
def _name_worth(trail: Trail, is_label: bool) -> float:
    keys = [step for step in trail if isinstance(step, str) and step != "#text"]
    if is_label and len(keys) > 1:
        keys = keys[:-1]
    words = words_of(keys[-1].rpartition(":")[2]) if keys else ()
    if not words:
        return 4
    if not known.PLUMBING.isdisjoint(words) or keys[-1].startswith(("@", "__")):
        return 0.5
    worths = [known.WORTH.get(word) or _korean_worth(word) for word in words if not word.isdigit()] or [0]
    worth: float = worths[-1] or 4
    if len(worths) > 1:
        # A qualifier makes a name less central: "name", then "account_name".
        worth = min(worth, 7) - 0.4 * (len(worths) - 1) + (0.7 if max(worths[:-1]) else 0)
    return worth + (1 if is_label and worth < 6 else 0)


def _korean_worth(word: str) -> int:
    """Korean compounds have no separator, so the ending is looked up."""
    return 0 if word.isascii() else known.WORTH.get(word[-2:]) or known.WORTH.get(word[-1:], 0)


def rate(leaf: Leaf) -> Rated | None:
    """None for a field that holds nothing."""
    values, first = leaf.values, leaf.first
    if first is None:
        return None
    worth = _name_worth(leaf.trail, leaf.is_label) - 1.5 * leaf.depth
    if worth < _LEAST_WORTH:
        return Rated(leaf, worth, 0, False)
    try:
        distinct = set(values)
        present = [value for value in values if value is not None and value != ""]
        chars = sum(map(len, map(str, present))) / len(values)
    except TypeError:
        distinct, present = set(map(repr, values)), [value for value in values if _is_filled(value)]
        chars = sum(min(len(str(value)) * 0.8, 200) for value in present) / len(values)
        worth -= 1 if leaf.is_label else 2
    if not present:
        return None
    first, filled = present[0], len(present) / len(values)
    is_constant = len(distinct) == 1 and len(values) > 1
    worth -= 3 * (1 - filled) ** 2
    if type(first) is str:
        if first.startswith(("http://", "https://", "/api/")) and "/" in first[8:]:
            worth = min(worth - 3, 0.9 if "{" in first else 4)
        elif _OPAQUE.fullmatch(first) and not _MOMENT.match(first) and worth < 8:
            worth -= 1
    if is_constant:
        worth -= 2 if first in (False, 0) else 0.5
    elif len(values) > 1:
        worth += 1
    chars = min(chars, 200)
    return Rated(leaf, worth - chars / 50, chars, is_constant)


def _is_filled(value: Any) -> bool:
    return value is not None and (not isinstance(value, str | list | dict) or bool(value))
