"""YAML as version 1.2 means it: JSON's values, and text for every key.

PyYAML reads version 1.1, in which the country `NO` is false, `010` is 8 and `12:30` is 750. Its composer overflows the
stack on deep nesting, and lets aliases multiply a document. So the data is built here, from libyaml's events.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import yaml

from shaper.decoding.body import Document
from shaper.decoding.reply import MAX_BODY, too_deep
from shaper.errors import CallStopped, Phrase
from shaper.paths.trails import Tree
from shaper.profile.plan import Plan
from shaper.values.exact_json import exact_integer, uncollected
from shaper.values.inline import scalar_text
from shaper.values.numbers import is_plain_number, number_text
from shaper.values.plain import MAX_DEPTH

# Aliases may add this many times a text's own size, or else the megabyte that any text is allowed.
_MOST_GROWTH, _LEAST_ROOM = 50, 1 << 20
_MOST_UNUSUAL, _LEAST_RECORDS = 0.1, 3
_NAME = re.compile(r"[^\s()=,;\"']{1,200}(?: [\w-]{1,40}){0,3}")
_COMMENT = re.compile(r"(?:^|[ \t])#.*", re.MULTILINE)
_CORE_TAG = "tag:yaml.org,2002:"
_TYPED = {_CORE_TAG + kind for kind in ("null", "bool", "int", "float")}
_MERGE = object()
_JSON_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WORDS = {spell(word): value for word, value in _JSON_WORDS.items() for spell in (str, str.title, str.upper)}
# A number with a leading zero is a code, so it stays text.
_NUMBER = re.compile(r"[-+]?(?:\.[0-9]+|(?:0|[1-9][0-9]*)(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,3})?")


def parse_yaml(text: str, *, as_written: bool = False) -> list[Any]:
    """The documents in `text`. Raises CallStopped if it is not YAML, or is past the limits on size and depth.

    With `as_written`, nothing is lost: `12e3` and `True` stay text, and a key that comes twice is an error.
    """
    return _Builder(text, as_written).build()


def yaml_document(text: str, _plan: Plan, _wanted: Tree) -> Document:
    """One document's data, or a list of several."""
    data = _data_of(parse_yaml(text, as_written=True))
    return Document(text, "text", text) if type(data) is str else Document(data, "yaml", text)


def data_written_as_yaml(text: str) -> tuple[Any, list[str]] | None:
    """The data of a text that nothing declares to be YAML, and its lines of comment; or None.

    Prose, source code and indented trees often parse as YAML too, so the data must be records with names for keys.
    """
    builder = _Builder(text, as_written=True)
    try:
        data = _data_of(builder.build())
    except CallStopped:
        return None
    # Any other comment belongs to its place, and may be the rest of a value, as in `title: Fix #12`.
    comments = [match[0] for start, end in builder.gaps for match in _COMMENT.finditer(text, start, end)]
    if not all(comment.startswith("#") for comment in comments) or builder.unusual > builder.scalars * _MOST_UNUSUAL:
        return None
    return (data, comments) if _has_records(data, least=2) else None


def _data_of(documents: list[Any]) -> Any:
    documents = [document for document in documents if document is not None]
    return documents[0] if len(documents) == 1 else documents or None


def _has_records(data: Any, least: int) -> bool:
    """Whether it is mappings that share some keys, at `least` so many, or has a few such somewhere under its names."""
    if type(data) is dict and all(map(_NAME.fullmatch, data)):
        items, least = list(data.values()), _LEAST_RECORDS
    elif type(data) is list and all(type(item) is dict and len(item) > 1 for item in data):
        items = data
    else:
        return False
    records = [item for item in items if type(item) is dict]
    if len(records) >= least and len(set(records[0]).intersection(*records)) > 1:
        return True
    return any(_has_records(item, _LEAST_RECORDS) for item in items)


def _broken(fault: str, mark: Any) -> CallStopped:
    cause = Phrase("syntax_at", fault=fault, line=mark.line + 1, column=mark.column + 1)
    return CallStopped("undecodable", "broken", kind="YAML", cause=cause)


@dataclass(slots=True)
class _Collection:
    """One that is still open. A mapping's items are its keys and values in turn."""

    start: Any
    size_before: int
    items: list[Any] = field(default_factory=list)
    height: int = 0


class _Builder:
    def __init__(self, text: str, as_written: bool) -> None:
        self._text, self._as_written = text, as_written
        self._resolve: Callable[[str], Any] = _as_json_would if as_written else _as_yaml_does
        self._open = [_Collection(None, 0)]
        self._anchors: dict[str, tuple[Any, int, int]] = {}  # each one's value, size and height
        self._size = 0  # in characters, with every alias written out
        self._room = len(text) + min(max(_MOST_GROWTH * len(text), _LEAST_ROOM), MAX_BODY)

        self.scalars = 0
        self.unusual = 0  # scalars that data seldom has and prose often does: folded lines, and keys that are no names
        self.gaps: list[tuple[int, int]] = []  # what lies between the scalars, where there may be comments
        self._has_hashes, self._position = "#" in text, 0

    def build(self) -> list[Any]:
        try:
            return uncollected(self._documents)
        except yaml.MarkedYAMLError as error:
            raise _broken(str(error.problem), error.problem_mark) from None
        except (yaml.YAMLError, UnicodeError):
            raise CallStopped("undecodable", "broken", kind="YAML", cause=Phrase("control_character")) from None

    def _documents(self) -> list[Any]:
        for event in yaml.parse(self._text, yaml.CSafeLoader):
            kind = type(event)
            if kind is yaml.ScalarEvent:
                self._add_scalar(event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self._open.append(_Collection(event, self._size))
                if len(self._open) > MAX_DEPTH + 1:
                    raise too_deep()
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                self._close(self._open.pop())
            elif kind is yaml.AliasEvent:
                self._add_alias(event)
        self.gaps.append((self._position, len(self._text)))
        return self._open[0].items

    def _add_scalar(self, event: Any) -> None:
        holder, value, size = self._open[-1], event.value, len(event.value) + 1
        is_a_key = type(holder.start) is yaml.MappingStartEvent and not len(holder.items) % 2
        self._survey(event, is_a_key, holder.start)
        if is_a_key:
            value = _MERGE if value == "<<" and event.implicit[0] else value
        elif event.tag in _TYPED if event.tag else event.implicit[0]:
            value = self._resolve(value)
        elif _is_custom(event.tag):
            value = f"{event.tag} {value}".rstrip()
        holder.items.append(value)
        self._size += size
        if event.anchor:
            self._anchors[event.anchor] = value, size, 0

    def _survey(self, event: Any, is_a_key: bool, holder: Any) -> None:
        start, end = event.start_mark, event.end_mark
        self.scalars += 1
        if holder and holder.flow_style and (start.line != holder.start_mark.line or (is_a_key and event.style)):
            self.unusual += 1  # as in JSON after a sentence
        elif is_a_key:
            self.unusual += not _NAME.fullmatch(event.value)
        elif not event.style:
            self.unusual += end.line - start.line
        if self._has_hashes:
            if self._text.find("#", self._position, start.index) >= 0:
                self.gaps.append((self._position, start.index))
            self._position = end.index

    def _close(self, closed: _Collection) -> None:
        start = closed.start
        value = self._mapping(closed) if type(start) is yaml.MappingStartEvent else closed.items
        value = {start.tag: value} if _is_custom(start.tag) else value
        self._size += 2
        self._add(value, closed.height + 1)
        if start.anchor:
            self._anchors[start.anchor] = value, self._size - closed.size_before, closed.height + 1

    def _add_alias(self, event: Any) -> None:
        if event.anchor not in self._anchors:  # or it is still open, and would hold itself
            raise _broken("an alias with no anchor before it", event.start_mark)
        value, size, height = self._anchors[event.anchor]
        self._size += size
        if self._size > self._room:
            raise CallStopped("undecodable", "too_many_aliases")
        if len(self._open) + height > MAX_DEPTH + 1:
            raise too_deep()
        self._add(value, height)

    def _add(self, value: Any, height: int) -> None:
        holder = self._open[-1]
        holder.items.append(value)
        holder.height = max(holder.height, height)

    def _mapping(self, closed: _Collection) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in zip(closed.items[::2], closed.items[1::2], strict=True):
            if key is _MERGE:
                for base in reversed(value) if type(value) is list else [value]:
                    if type(base) is not dict:
                        raise _broken("a merge of something that is no mapping", closed.start.start_mark)
                    merged |= base
            elif type(key) in (list, dict) or (self._as_written and key in own):
                raise _broken("a key that comes twice or is no text", closed.start.start_mark)
            else:
                own[key if type(key) is str else scalar_text(key)] = value
        return merged | own if merged else own


def _is_custom(tag: str | None) -> bool:
    """Whether it is an application's own, as `!Ref` is. Such a tag is part of the value."""
    return tag is not None and tag != "!" and not tag.startswith(_CORE_TAG)


def _as_yaml_does(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if not _NUMBER.fullmatch(text):
        return text
    return exact_integer(text) if text.lstrip("+-").isdigit() else Decimal(text)


def _as_json_would(text: str) -> Any:
    if not is_plain_number(text):
        return _JSON_WORDS.get(text, text)
    number = Decimal(text) if "." in text else int(text)
    return number if number_text(number) == text else text
