"""Choosing the columns that identify and describe a row."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.inference.leaves import Leaf, find_leaves
from shaper.inference.survey import size_of
from shaper.paths.naming import column_names
from shaper.paths.trails import Trail, Wildcard, path_text
from shaper.profile.columns import Column
from shaper.redaction.credentials import is_credential_name
from shaper.redaction.forms import MASK
from shaper.values.names import squashed, words_of

_SAMPLE_ROWS = 20
# Characters of a row that the chosen columns may fill: more where there are few rows to pay for.
_ROW_CHARS = 220
_TABLE_CHARS = 600
_MAX_COLUMNS = 20
_RECORD_CHARS = 1400
_FOLDED_CHARS = 360
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|/Date\(")
_OPAQUE = re.compile(r"(?=\D*\d)[\w+/=:.-]{20,}", re.ASCII)


class Choice(NamedTuple):
    columns: list[Column]
    left_out: list[str]  # paths, the most promising first


class _Rated(NamedTuple):
    leaf: Leaf
    worth: float
    chars: float = 0  # a row's share of the cost
    is_constant: bool = False


def choose_fields(rows: list[Any], *, is_record: bool = False, keep_all: bool = False) -> Choice:
    if not rows:
        return Choice([], [])
    passed_over: list[Trail] = []
    sample = rows if keep_all else rows[:_SAMPLE_ROWS]
    leaves = list(find_leaves(sample, thorough=keep_all, passed_over=passed_over))
    if keep_all:
        return Choice(_columns(tuple(leaf.trail for leaf in leaves)), list(map(_path, passed_over)))
    rated = _ranked([each for place, leaf in enumerate(leaves) if (each := _rate(leaf, place / len(leaves)))])
    chosen = _pick(rated, len(sample), is_record) or {each.leaf.trail for each in rated[:3]}
    left_out = [each.leaf.trail for each in rated if each.leaf.trail not in chosen] + passed_over
    trails = sorted((leaf.trail for leaf in leaves if leaf.trail in chosen or not rated), key=_place)
    for whole in _main_lists(rows[0]) if is_record else ():
        trails = [*(trail for trail in trails if trail[: len(whole)] != whole), whole]
        left_out = [trail for trail in left_out if trail[: len(whole)] != whole]
    return Choice(_columns(tuple(trails), tuple(left_out)), list(map(_path, left_out)))


def _main_lists(record: Any) -> list[Trail]:
    """Where lists make up most of a record, as its lines do an order, they are what was asked for."""
    sizes = dict(_list_sizes(record, ()))
    total = size_of(record) if sizes else 0
    large = [trail for trail, size in sizes.items() if size > total / 10]
    return large if sum(map(sizes.__getitem__, large)) > total / 2 else []


def _list_sizes(value: Any, trail: Trail) -> Iterator[tuple[Trail, int]]:
    if type(value) is list and value:
        yield trail, size_of(value)
    elif isinstance(value, dict) and len(trail) < 3:
        for key, item in value.items():
            if type(key) is str and squashed(key) not in known.ASIDES and not is_credential_name(key):
                yield from _list_sizes(item, (*trail, key))


_path = lru_cache(maxsize=8192)(path_text)


@lru_cache(maxsize=256)
def _columns(trails: tuple[Trail, ...], left_out: tuple[Trail, ...] = ()) -> list[Column]:
    """Named apart from the fields left out too, or `lat` could be the origin's or the destination's."""
    names = column_names([*trails, *(trail for trail in left_out if Wildcard.VALUES not in trail)])
    columns = [Column(name, path_text(trail)) for name, trail in zip(names, trails, strict=False)]
    return columns or [Column("value", f"to_string('{MASK}')")]  # the rows hold only credentials


@lru_cache(maxsize=8192)
def _place(trail: Trail) -> int:
    """What identifies a row comes first; the rest keep the source's order."""
    own = [squashed(step) for step in trail if isinstance(step, str) and squashed(step) not in known.WRAPPERS]
    return 0 if len(own) == 1 and own[0] in known.IDENTITIES else 1 if own in (["name"], ["title"]) else 2


def _ranked(rated: list[_Rated]) -> list[_Rated]:
    """By worth, where each further field of one kind is worth less: a fifth id adds less than a first date."""
    seen: Counter[tuple[str, bool]] = Counter()
    ranked: list[tuple[float, int, _Rated]] = []
    for each in sorted(rated, key=lambda each: -each.worth):
        kind = _name_worth(each.leaf.trail, each.leaf.is_label)[1], each.is_constant
        ranked.append((-each.worth - min(seen[kind], 6) * weights.EACH_ALREADY_OF_ITS_KIND, len(ranked), each))
        seen[kind] += 1
    return [each for _, _, each in sorted(ranked)]


def _pick(rated: list[_Rated], rows: int, is_record: bool) -> set[Trail]:
    room: float = _RECORD_CHARS if is_record or rows == 1 else _ROW_CHARS + _TABLE_CHARS / rows
    folded_room: float = _FOLDED_CHARS
    chosen: set[Trail] = set()
    columns: dict[str, list[list[Any]]] = {}  # by first value, to find repeats quickly
    count = 0
    for leaf, worth, chars, is_constant in rated:
        named_cost = chars + len(str(leaf.trail[-1:]))
        if worth < weights.LEAST_SHOWN:
            continue
        if rows == 1:
            if named_cost > room and worth < weights.ALWAYS_SHOWN:
                continue
            room -= named_cost
        elif is_constant:
            if named_cost > folded_room:
                continue
            folded_room -= named_cost
        elif ((chars > room or count >= _MAX_COLUMNS) and count >= 3) or _repeats(leaf, columns):
            continue
        else:
            room, count = room - chars - 3, count + 1
        chosen.add(leaf.trail)
    return chosen


def _repeats(leaf: Leaf, columns: dict[str, list[list[Any]]]) -> bool:
    """Whether a chosen column has the same values; if not, notes this one. Small counts agree by chance."""
    if type(leaf.first) is not str and not (type(leaf.first) is int and 10**6 < leaf.first < 10**100):
        return False
    alike = columns.setdefault(str(leaf.first), [])
    if any(list(map(str, values)) == list(map(str, leaf.values)) for values in alike):
        return True
    alike.append(leaf.values)
    return False


@lru_cache(maxsize=8192)
def _name_worth(trail: Trail, is_label: bool) -> tuple[float, str]:
    """What a field's name says that it is worth, and the word that says what kind of field it is."""
    keys = [step for step in trail if isinstance(step, str) and step != "#text"]
    if is_label and len(keys) > 1:
        keys = keys[:-1]
    words = [word for word in words_of(keys[-1].rpartition(":")[2]) if not word.isdigit()] if keys else []
    if not words:
        return weights.NAMELESS, ""
    if not known.PLUMBING.isdisjoint(words) or keys[-1].startswith(("@xml", "@type", "@odata", "@m:", "__")):
        return weights.PLUMBING, ""
    worths = [known.WORTH.get(word) or _korean_worth(word) for word in words]
    worth: float = worths[-1] or weights.UNKNOWN_WORD
    if len(worths) > 1:
        worth = min(worth, weights.MOST_WHEN_QUALIFIED) + weights.EACH_QUALIFIER * (len(worths) - 1)
        worth += weights.KNOWN_QUALIFIER if max(worths[:-1]) else 0
    return worth + (weights.LABEL_OF_AN_OBJECT if is_label and worth < 6 else 0), words[-1]


def _korean_worth(word: str) -> int:
    """Korean compounds have no separator, so the ending is looked up."""
    return 0 if word.isascii() else known.WORTH.get(word[-2:]) or known.WORTH.get(word[-1:], 0)


def _rate(leaf: Leaf, place: float) -> _Rated | None:
    """None for a field that holds nothing. `place` is how far along the row it stands, from 0 to 1."""
    values = leaf.values
    if leaf.first is None:
        return None
    worth = _name_worth(leaf.trail, leaf.is_label)[0] + weights.EACH_LEVEL_DOWN * leaf.depth
    worth += weights.FIRST_IN_THE_ROW * (1 - place)
    if worth < weights.LEAST_SHOWN + weights.FIRST_IN_THE_ROW:
        return _Rated(leaf, 0)
    try:
        variety = len(set(values))
    except TypeError:
        values = [repr(value) if type(value) in (list, dict) and value else None for value in map(_filled, values)]
        variety, worth = len(set(values)), worth + weights.CONTAINER / (2 if leaf.is_label else 1)
    present = values[:1] if variety == 1 else values
    present = [value for value in present if value is not None and value != ""]
    if not present:
        return None
    first, is_constant = present[0], variety == 1 and len(values) > 1
    chars = min(sum(map(len, map(str, present))) / (1 if variety == 1 else len(values)), 200)
    if type(first) is str and len(first) > 12:
        if first.startswith(("http://", "https://", "/api/")) and "/" in first[8:]:
            worth = min(worth + weights.LINK_OR_IMAGE, weights.PLUMBING if "{" in first else weights.MOST_FOR_A_LINK)
        elif first.endswith((".jpg", ".png", ".gif", ".webp", ".svg")):
            worth += weights.LINK_OR_IMAGE
        elif worth < 8 and _OPAQUE.fullmatch(first) and not _MOMENT.match(first):
            worth += weights.OPAQUE
    if is_constant:
        worth += weights.ALWAYS_FALSE_OR_ZERO if first in (False, 0) else weights.CONSTANT
    elif len(values) > 1:
        distinct, blank = variety / len(values), 1 - len(present) / len(values)
        worth += weights.VARYING + weights.ALL_DISTINCT * distinct + weights.ALWAYS_BLANK * blank**2
    return _Rated(leaf, worth + weights.EACH_CHARACTER * chars, chars, is_constant)


def _filled(value: Any) -> Any:
    """A container, or a scalar wrapped as one, so that a mixed column is costed alike throughout."""
    return value if value is None or type(value) in (list, dict) else [value]
