"""Whether a path leads anywhere in the samples, and which real path it was meant to be."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, NamedTuple

from shaper.errors import nearest
from shaper.paths.trails import Step, Trail, Wildcard, path_text
from shaper.redaction.redactor import NO_SECRETS
from shaper.values.names import squashed
from shaper.values.numbers import is_blank
from shaper.wording.words import words_for

_KEYS_NAMED = 12
_ITEMS_SEARCHED = 50
_DEPTH_SEARCHED = 10
# High enough that prev_cursor and @odata.context are not taken for next_cursor and @odata.nextLink.
_TYPO = 0.8


class BrokenPath(NamedTuple):
    """Where a trail breaks off. With no `holders`, all on the way was null or empty, so the rest is untested."""

    trail: Trail
    depth: int
    holders: list[Any]

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for holder in self.holders if isinstance(holder, dict) for key in holder))

    def with_key(self, key: str) -> Trail:
        return (*self.trail[: self.depth], key, *self.trail[self.depth + 1 :])


def find_break(trail: Trail, subjects: list[Any]) -> BrokenPath | None:
    """Follows all subjects at once, so that one row's null cannot excuse a key that the others disprove."""
    values = subjects
    for depth, step in enumerate(trail):
        holders = [value for value in values if not is_blank(value)]
        projected = any(isinstance(earlier, Wildcard) for earlier in trail[:depth])
        values = [inner for holder in holders for inner in _step(holder, step, projected)]
        if not values:
            return BrokenPath(trail, depth, holders)
    return None


def _step(value: Any, step: Step, projected: bool) -> list[Any]:
    if isinstance(step, str):
        return [value[step]] if isinstance(value, dict) and step in value else []
    if step is Wildcard.VALUES:
        return list(value.values()) if isinstance(value, dict) else []
    if step is Wildcard.ITEMS:
        return value if isinstance(value, list) else [value]
    if isinstance(value, list):
        return value[step:][:1] if step >= -len(value) else []
    # In `tags[].name | [0]` the index picks among the projection's results, each of which is followed here.
    return [value] if projected or step in (0, -1) else []


def typo_of(broken: BrokenPath) -> str | None:
    """The real path, where the missing key is all but a key that is there."""
    step = broken.trail[broken.depth]
    keys = {squashed(key): key for key in broken.keys}
    close = get_close_matches(squashed(step), keys, n=1, cutoff=_TYPO) if isinstance(step, str) else []
    return NO_SECRETS.unvetted(path_text(broken.with_key(keys[close[0]]))) if close else None


def advice(broken: BrokenPath, subjects: list[Any]) -> str:
    """The tail of a message about `broken`: the nearest real path, or else the keys that are there."""
    if found := typo_of(broken) or _nearest_path(broken, subjects):
        return f"; did you mean {NO_SECRETS.unvetted(found)!r}?"
    if not broken.keys:
        return ""
    return f"; {path_text(broken.trail[: broken.depth])} has {words_for('en').listing(broken.keys, _KEYS_NAMED)}"


def _nearest_path(broken: BrokenPath, subjects: list[Any]) -> str | None:
    real = {path_text(trail): trail for trail in dict.fromkeys(trails_in(subjects))}
    wanted = path_text(broken.trail)
    moved = [text for text, trail in real.items() if trail[-1] == broken.trail[-1]]
    if found := nearest(wanted, moved) or min(moved, key=len, default=None):
        return found
    # A long common prefix would make any sibling look near, so the missing key is compared alone first.
    if key := nearest(str(broken.trail[broken.depth]), broken.keys):
        return path_text(broken.with_key(key))
    return nearest(wanted, real) if broken.depth == 0 or not broken.keys else None


def trails_in(values: list[Any], trail: Trail = ()) -> Iterator[Trail]:
    """The trail to every key inside `values`, with repeats."""
    for value in values[:_ITEMS_SEARCHED] if len(trail) < _DEPTH_SEARCHED else ():
        if isinstance(value, list):
            yield from trails_in(value, (*trail, Wildcard.ITEMS))
        elif isinstance(value, dict):
            for key, item in value.items():
                yield (*trail, key)
                yield from trails_in([item], (*trail, key))
