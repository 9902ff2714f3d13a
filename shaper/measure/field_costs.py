"""What each field of a response costs."""

from collections import Counter
from typing import Any

from shaper.paths.trails import Trail, Wildcard
from shaper.tokens import Tokenizer
from shaper.values.plain import dump_json


def field_costs(rows: list[Any], tokenizer: Tokenizer) -> Counter[Trail]:
    """The tokens of each leaf of plain rows, with its key, as minified JSON."""
    texts: dict[Trail, list[str]] = {}

    def walk(value: Any, trail: Trail) -> None:
        if type(value) is dict and value:
            for key, item in value.items():
                walk(item, (*trail, key))
        elif type(value) is list and value and (not trail or type(value[0]) is dict):
            for index, item in enumerate(value):
                walk(item, (*trail, Wildcard.ITEMS if trail else index))
        else:
            key = trail[-1] if trail else None
            texts.setdefault(trail, []).append(
                dump_json({key: value})[1:-1] if isinstance(key, str) else dump_json(value)
            )

    for row in rows:
        walk(row, ())
    return Counter({trail: tokenizer.count(",".join(each)) for trail, each in texts.items()})
