"""Short column names for paths."""

import re
from collections.abc import Sequence

from shaper.paths.trails import Trail
from shaper.values.plain import distinct

_WRAPPERS = frozenset({"fields", "attributes", "properties", "metadata", "_source", "node", "data", "spec"})


_VAGUE_KEYS = frozenset(
    {"name", "value", "id", "key", "type", "code", "count", "total", "totalcount", "displayname", "ref"}
    | {"text", "title", "url", "href", "label", "login", "state", "status", "nodes", "email", "date"}
)


def column_names(trails: Sequence[Trail]) -> list[str]:
    """A short name for each trail: its last key, with those before it where that is vague or taken."""
    keys = [_naming_keys(trail) for trail in trails]
    lengths = [2 if _needs_parent(own) else 1 for own in keys]
    while True:
        names = [".".join(own[-length:]) for own, length in zip(keys, lengths, strict=True)]
        counts = dict.fromkeys(names, 0)
        for name in names:
            counts[name] += 1
        clashes = [i for i, name in enumerate(names) if counts[name] > 1 and lengths[i] < len(keys[i])]
        if not clashes:
            return distinct(names)
        for index in clashes:
            lengths[index] += 1


def _needs_parent(keys: list[str]) -> bool:
    vague = keys[-1].lower().replace("_", "") in _VAGUE_KEYS or keys[-1] in ("S", "N", "BOOL")
    return vague and len(keys) > 1 and keys[-2] not in _WRAPPERS


def _naming_keys(trail: Trail) -> list[str]:
    # XML's namespace prefixes and "#text" say nothing about the value.
    keys = [re.sub(r"^@?[a-z]{1,4}:(?=\w)|^@", "", step) for step in trail if isinstance(step, str) and step != "#text"]
    if trail and isinstance(trail[-1], int):
        return [*keys[:-1], f"{keys[-1]}[{trail[-1]}]" if keys else f"col{trail[-1]}"]
    return keys or ["value"]
