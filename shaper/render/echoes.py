"""A reply that repeats a long argument, as a write's often does, says so in its place."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from shaper.tokens import rough_size
from shaper.values.plain import dump_json
from shaper.wording.call import Call
from shaper.wording.words import Words

LONG = 200  # characters; a shorter value costs little more than saying that it is repeated
_MOST_COMPARED = 50


def without_echoes(data: Any, call: Call, words: Words) -> Any:
    """`data` itself where it repeats no argument, and otherwise a copy with a mark for each repetition."""
    arguments = {} if call.wants_all else call.echo()
    sent = islice((each for name, value in arguments.items() for each in _long_values(name, value)), _MOST_COMPARED)
    marks = [(value, words("as_argument", name=words.listing([name], 1))) for name, value in sent]
    return _marked(data, marks) if marks else data


def _long_values(name: str, value: Any, depth: int = 4) -> Iterator[tuple[str, Any]]:
    """An argument and its parts, each with its path."""
    if not depth or rough_size(value) < LONG:
        return
    yield name, value
    if type(value) is dict:
        for key, item in value.items():
            yield from _long_values(f"{name}.{key}", item, depth - 1)
    elif type(value) is list:
        for index, item in enumerate(value[:_MOST_COMPARED]):
            yield from _long_values(f"{name}[{index}]", item, depth - 1)


def _marked(value: Any, marks: list[tuple[Any, str]]) -> Any:
    if type(value) is str:
        for sent, mark in marks if len(value) >= LONG else ():
            value = value.replace(sent, mark) if type(sent) is str and sent in value else value
        return value
    if type(value) not in (list, dict):
        return value
    # In Python true equals 1, so what is equal is compared as JSON too.
    if same := next((mark for sent, mark in marks if sent == value and dump_json(sent) == dump_json(value)), None):
        return same
    before = list(value.values()) if type(value) is dict else value
    after = [_marked(item, marks) for item in before]
    if all(new is old for new, old in zip(after, before, strict=True)):
        return value
    return dict(zip(value, after, strict=True)) if type(value) is dict else after
