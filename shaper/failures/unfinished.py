"""Searches that say they stopped early, so that their rows, or their lack of rows, are not the answer."""

from typing import Any

from shaper.failures.body_error import BodyError, text_of
from shaper.paths.evaluate import child
from shaper.paths.path import Path
from shaper.paths.trails import Trail, Wildcard
from shaper.values.numbers import to_count
from shaper.values.plain import as_list, shallow

_FLAGS = frozenset(
    {
        *("timed_out", "timedOut", "timeout", "is_timeout", "isTimeout", "terminated_early", "search_cutoff"),
        *("partial", "is_partial", "isPartial", "partial_results", "partialResults", "partial_result", "partialResult"),
        *("incomplete", "incomplete_results", "incompleteResults", "incompleteSearch"),
    }
)
# The parts of a search, such as Elasticsearch's shards, and the counts of those that gave no answer.
_PARTS = {"_shards": ("failed",), "_clusters": ("failed", "skipped", "partial")}
_SECTIONS = ("meta", "metadata", "responseHeader")
_MOST_REASONS = 5

UNFINISHED_SIGNS = frozenset({*_FLAGS, *_PARTS, *_SECTIONS})


def envelope_way(rows: Path | None) -> Trail:
    """The steps to the list of rows, or to the map that holds them. What lies beyond belongs to a row."""
    way = rows.heads[0] if rows and rows.heads else ()
    if Wildcard.VALUES in way:
        return way[: way.index(Wildcard.VALUES)]
    return way[: len(way) - 1 - way[::-1].index(Wildcard.ITEMS)] if Wildcard.ITEMS in way else way


def unfinished_trails(way: Trail) -> list[Trail]:
    """All that is read here, for a decoder that skips the rest. `way` leads to the rows."""
    own: list[Trail] = [(key,) for key in (*sorted(_FLAGS), *_PARTS)]
    own += [(section, flag) for section in _SECTIONS for flag in sorted(_FLAGS)]
    return [(*way[:depth], *trail) for depth in range(max(len(way), 1)) for trail in own]


def unfinished_in(body: dict[str, Any]) -> BodyError | None:
    """The signs in one object of an envelope, and in its sections."""
    if UNFINISHED_SIGNS.isdisjoint(body):
        return None
    said: list[str] = []
    for key in filter(UNFINISHED_SIGNS.__contains__, body):
        if body[key]:
            said += _signs(key, shallow(body[key]))
    return BodyError(details=tuple(dict.fromkeys(said)), unfinished=True) if said else None


def unfinished_along(value: Any, way: Trail) -> BodyError | None:
    """The signs in the objects that lie between the top and the rows, as in a batch of searches."""
    for depth in range(len(way) - 1):
        if type(step := way[depth]) is not str:
            for part in value if type(value) is list else ():
                if type(part) is dict and (error := unfinished_in(part) or unfinished_along(part, way[depth + 1 :])):
                    return error
            return None
        value = child(value, step)
        if isinstance(value, dict) and (error := unfinished_in(value)):
            return error
    return None


def _signs(key: str, value: Any) -> list[str]:
    if type(value) is not dict:
        return [f"{key}: true"] if key in _FLAGS and (value is True or value == "true") else []
    if key in _PARTS:
        return _failed_parts(key, value)
    flags = filter(_FLAGS.__contains__, value) if key in _SECTIONS else ()
    return [sign for flag in flags for sign in _signs(flag, value[flag])]


def _failed_parts(key: str, parts: dict[str, Any]) -> list[str]:
    total = text_of(parts.get("total")) or "?"
    counts = [
        f"{key}.{name}: {parts[name]}/{total}" for name in _PARTS[key] if parts.get(name) and to_count(parts[name])
    ]
    failures = (as_list(parts.get("failures")) or [])[:_MOST_REASONS] if counts else []
    reasons = (child(failure, "reason") for failure in failures)
    return counts + list(filter(None, (text_of(child(reason, "reason") or reason) for reason in reasons)))
