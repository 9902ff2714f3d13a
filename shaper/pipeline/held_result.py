"""What a store keeps of a result, and the handle that it is kept under."""

import re
import secrets
from typing import Any

import msgspec
from msgspec import Raw, Struct

from shaper.redaction.redactor import NUMBERING_ID
from shaper.values.exact_json import parse_json
from shaper.values.plain import dump_json

# Raise this with any change to `Held`: workers of two releases may share one store.
VERSION = 3
# A handle names its tool and language, so that it can say in that language where its rows came from once they are gone.
HANDLE = re.compile(r"(?:(?P<tool>[\w-]{0,64}+)(?:\.(?P<language>ko))?:)?[0-9]{27}")
HANDLE_PATTERN = re.sub(r"\?P<\w+>", "?:", HANDLE.pattern)  # with no groups, for use inside another
NO_TOOL = "r"
HTML_PATH = "html_source"
ABSENT = Raw(b"null")

_ENCODER = msgspec.json.Encoder(decimal_format="number")
_MEMBERS, _ITEMS = msgspec.json.Decoder(dict[str, Raw]), msgspec.json.Decoder(list[Raw])
_ESCAPED_SURROGATE = re.compile(r"(\\\\)|\\(u[dD][89a-fA-F]\w\w)")


class Shown(Struct, frozen=True):
    """A column of the first text."""

    path: str
    max_chars: int | None
    max_items: int | None


class Held(Struct, frozen=True):
    """A result with its credentials masked. The large parts stay JSON until they are needed."""

    version: int
    settings: dict[str, Any]  # the keys of the profile that say how to show rows
    label: str
    position: dict[str, Any]
    shown: dict[str, Shown]
    is_record: bool = False
    rows: Raw = ABSENT  # absent where they can be found in the response
    rows_at: tuple[str | int, ...] | None = None  # the way to them there, if they stand in it as a plain list
    table: str = ""  # the name that the first text gave them
    response: Raw = ABSENT  # absent with a whitelist
    whitelist: dict[str, str] | None = None  # the path of each field, by its name
    unsent: dict[str, dict[int, int]] = {}  # by field and row, the items that a nested list lacks
    mask_key: int | None = None  # tells under which key its personal data was masked, and nothing of that key
    partial: str | None = None  # the error that came beside the rows
    around: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())  # the source's own words before and after its data
    separator: str = ""  # between the cells, where it came as a CSV
    html: Raw = ABSENT  # the page that the response was read from
    numbering: str = NUMBERING_ID  # of the worker that masked its credentials


def new_handle(tool: str, language: str) -> str:
    """Never digits alone, which a model may send as a number."""
    return f"{tool_in_a_handle(tool)}{'' if language == 'en' else f'.{language}'}:{secrets.randbelow(10**27):027}"


def handle_in(arguments: dict[str, Any]) -> re.Match[str] | None:
    """The parts of the handle in a call of the reader, if it is well formed."""
    return HANDLE.fullmatch(str(arguments.get("handle", "")).strip())


def tool_in_a_handle(tool: str) -> str:
    return re.sub(r"[^\w-]", "_", tool)[:64] or NO_TOOL


def encode(value: Any) -> bytes:
    """Plain data as JSON that any parser reads. A lone surrogate becomes the text of its escape."""
    try:
        return _ENCODER.encode(value)
    except (UnicodeEncodeError, ValueError):  # the latter for an integer of thousands of digits
        return _ESCAPED_SURROGATE.sub(lambda match: match[1] or rf"\\{match[2]}", dump_json(value)).encode()


def items_at(json: Raw, steps: tuple[str | int, ...], part: slice) -> tuple[list[Any], int]:
    """Some items of a list inside JSON, and its length. Nothing else is decoded, which is many times quicker."""
    for step in steps:
        json = _MEMBERS.decode(json)[step] if isinstance(step, str) else _ITEMS.decode(json)[step]
    items = _ITEMS.decode(json)
    return parse_json(b"[%b]" % b",".join(items[part])), len(items)


def read_held(stored: bytes) -> Held | None:
    """None for anything that this release did not write."""
    try:
        held = msgspec.json.decode(stored, type=Held)
    except msgspec.DecodeError:
        return None
    return held if held.version == VERSION else None
