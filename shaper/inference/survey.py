"""Every list in a response that could be its rows, and how likely each is."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import orjson

from shaper.inference import vocabulary as known
from shaper.inference import weights
from shaper.paths.trails import Trail, Wildcard
from shaper.profile.plan import Plan
from shaper.redaction.credentials import is_credential_name
from shaper.values.names import squashed, words_of
from shaper.values.numbers import is_blank
from shaper.values.plain import LazyList, shallow

SMALL_BYTES = 2000
MAX_DEPTH = 8
MAX_KEYS = 2000
_UNKNOWN_SIZE = 1_000_000


class Candidate(NamedTuple):
    trail: Trail
    length: int
    size: int
    merit: float
    first: Any = None
    is_map: bool = False


def size_of(value: Any) -> int:
    """Roughly the bytes of `value` as JSON, without reading any iterator in it."""
    try:
        return len(orjson.dumps(value, default=_sized, option=orjson.OPT_NON_STR_KEYS))
    except orjson.JSONEncodeError:
        return len(repr(value))


def _sized(value: Any) -> Any:
    value = shallow(value)
    return (
        value
        if type(value) in (dict, list, str)
        else "x" * (SMALL_BYTES if isinstance(value, Iterator | LazyList) else 4)
    )


def survey(value: Any, trail: Trail, plan: Plan, *, may_be_record: bool = True) -> tuple[list[Candidate], int]:
    """Every list under `value` that could be the rows, and the size of `value`."""
    value = shallow(value)
    if isinstance(value, list | LazyList):
        return _survey_list(value, trail, plan)
    if type(value) is not dict:
        if isinstance(value, Iterator):
            return [Candidate(trail, 2, _UNKNOWN_SIZE, _UNKNOWN_SIZE)], _UNKNOWN_SIZE
        size = len(value) + 2 if type(value) is str else 5
        is_empty_rows = value == "" and trail and squashed(str(trail[-1])) in known.COLLECTIONS
        return [Candidate(trail, 0, size, 1)] if is_empty_rows else [], size
    if len(trail) >= MAX_DEPTH:
        return [], size_of(value)
    if trail and squashed(str(trail[-1])) in known.LONE_ROWS and len(value) > 1 and not _has_rows_key(value):
        return [_weighed(trail, 1, size := size_of(value), value, plan)], size
    if len(value) > 2 and (as_map := _survey_map(value, trail, plan)):
        return [as_map], as_map.size
    found, size = [], 2
    for key, item in islice(value.items(), MAX_KEYS):
        inner, inner_size = (
            survey(item, (*trail, key), plan) if type(key) is str and not is_credential_name(key) else ([], 5)
        )
        found += inner
        size += len(str(key)) + 4 + inner_size
    return (found if plan.columns or not may_be_record or not _is_record(value, trail, found, size) else []), size


def _has_rows_key(value: dict[str, Any]) -> bool:
    return any(
        isinstance(item, list | LazyList) and squashed(str(key)) in known.COLLECTIONS for key, item in value.items()
    )


def _survey_list(items: list[Any] | LazyList, trail: Trail, plan: Plan) -> tuple[list[Candidate], int]:
    count = len(items)
    if not count:
        is_aside = bool(trail) and squashed(str(trail[-1])) in known.ASIDES
        return [] if is_aside else [_weighed(trail, 0, 2, None, plan)], 2
    first = shallow(items[:1][0])
    size = size_of(first) * count
    if size <= 4 * SMALL_BYTES or count <= 3:  # near the line between small and large, measure it all
        size = size_of(items[:SMALL_BYTES])
    # An envelope may be an array, as in [paging, [rows]], or each item may only wrap the real rows.
    if count <= 3 and len(trail) < MAX_DEPTH and _are_parts(list(map(shallow, items))):
        inner = [each for index, item in enumerate(items) for each in survey(item, (*trail, index), plan)[0]]
        if inner := [each for each in inner if type(each.first) is dict or not each.length]:
            return inner, size
    if type(first) is dict and len(first) < 12 and len(trail) < MAX_DEPTH and _only_wraps(first):
        inner, first_size = survey(first, (*trail, 0 if count == 1 else Wildcard.ITEMS), plan, may_be_record=False)
        best = max(inner, key=lambda each: each.merit, default=None)
        if best and type(best.first) is dict and best.size > 0.7 * first_size and not best.is_map:
            named_as_rows = squashed(str(best.trail[-1])) in known.COLLECTIONS and not subject_keys(first)
            if named_as_rows or len(best.first) >= 3 * len(first):
                return [best._replace(size=best.size * count, merit=best.merit * count)], size
    return [_weighed(trail, count, size, first, plan)], size


def _are_parts(items: list[Any]) -> bool:
    """Whether a few items are unlike parts of one whole, such as [{"head": ...}, {"row": ...}]."""
    if all(type(item) is dict and len(item) == 1 for item in items):
        return len(items) > 1 and len({key for item in items for key in item}) == len(items)
    return len(set(map(type, items))) > 1


def _only_wraps(item: dict[str, Any]) -> bool:
    subject = subject_keys(item)
    return len(subject) <= 2 and all(words_of(key)[-1:] == ("id",) for key in subject)


def _survey_map(value: dict[Any, Any], trail: Trail, plan: Plan) -> Candidate | None:
    """Rows keyed by their id, or lists of rows keyed by their group."""
    items = []
    for item in islice(value.values(), MAX_KEYS):
        if type(item := shallow(item)) is not dict:
            return None
        items.append(item)
    if max(map(len, items)) <= 2 and len(items) > 4:
        for item in items:
            for key, inner in item.items():
                if type(inner) is list and inner and type(inner[0]) is dict and type(key) is str:
                    return _weighed((*trail, Wildcard.VALUES, key), len(inner), size_of(items), inner[0], plan)
    shared = set(items[0]).intersection(*items[1:20])
    if not shared or len(shared) < 0.6 * max(map(len, items[:20])):
        return None
    size = size_of(items[:20]) * len(value) // len(items[:20]) + sum(len(str(key)) + 3 for key in islice(value, 200))
    return _weighed(trail, len(value), size, items[0], plan)._replace(is_map=True)


def _weighed(trail: Trail, count: int, size: int, first: Any, plan: Plan) -> Candidate:
    steps = [squashed(step) for step in trail if isinstance(step, str)]
    named_as_rows = not steps or steps[-1] in known.COLLECTIONS
    merit = float(size) if count else 40.0
    merit *= 1 if type(first) in (dict, list) or not count else weights.OF_SCALARS
    merit *= weights.NAMED_AS_ROWS if named_as_rows else 1
    if not known.ASIDES.isdisjoint(steps):
        merit = min(merit, 1000) * weights.AN_ASIDE
    elif not count and named_as_rows:
        merit = 500
    if plan.columns and first is not None:
        merit *= weights.MATCHING_THE_WHITELIST ** share_matched(first, plan)
    return Candidate(trail, count, size, merit, first)


def share_matched(row: Any, plan: Plan) -> float:
    return sum(bool(column.path and column.path.exists(row)) for column in plan.columns) / len(plan.columns)


def subject_keys(value: dict[Any, Any]) -> list[str]:
    """The keys of the scalars that speak of a subject, as opposed to the response that carries it."""
    return [
        key
        for key, item in value.items()
        if type(key) is str
        and type(item) not in (dict, list)
        and not isinstance(item, dict | LazyList | Iterator)
        and not is_blank(item)
        and not key.startswith("@")
        and known.ENVELOPE_WORDS.isdisjoint(words_of(key))
    ]


def _is_record(value: dict[Any, Any], trail: Trail, inside: list[Candidate], size: int) -> bool:
    """Whether an object is a thing that has lists, such as an order, rather than a list's envelope."""
    if not inside:
        return False
    best = max(inside, key=lambda each: each.merit)
    keys = {squashed(key) for key in value if type(key) is str}
    is_direct = len(best.trail) == len(trail) + 1
    way = [squashed(step) for step in best.trail[len(trail) :] if isinstance(step, str)]
    named_as_rows = way[-1] in known.COLLECTIONS or (Wildcard.VALUES in best.trail and way[0] in known.COLLECTIONS)
    if (is_direct and not known.PAGING.isdisjoint(keys)) or way[-1] in known.LONE_ROWS:
        return False
    share = best.size / size
    if share > 0.8 and best.length >= 10 and size > SMALL_BYTES:
        return False
    subject = subject_keys(value)
    identified = any(words_of(key)[-1] in ("name", "title", *known.IDENTITIES) for key in subject if words_of(key))
    if identified and (len(subject) >= 2 or size <= SMALL_BYTES or (not is_direct and not named_as_rows)):
        return True
    if len(subject) >= 6 or (subject and type(best.first) not in (dict, list) and share < 0.5 and not named_as_rows):
        return True
    if best.length and type(best.first) not in (dict, list) and share < 0.6 and size > SMALL_BYTES:
        return True  # one of several series, which mean something only together
    # No one list stands out, as in a configuration, or a resource whose parts each have lists.
    return not trail and not is_direct and share < 0.4 and best.length > 0 and not named_as_rows
