"""An argument as it is sent: as JSON, as a part of a multipart body, or in one of OpenAPI's styles."""

import mimetypes
import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from shaper.api.arguments import file_content
from shaper.errors import CallStopped
from shaper.profile.request import Param
from shaper.values.inline import scalar_text
from shaper.values.plain import dump_json, plain

Encoder = Callable[[str], str]

UNDECLARED = Param(type="any")

_JSON_TYPE = re.compile(r"[^;]*[/+]json\s*(?:;|$)", re.IGNORECASE)


class Unfit(Exception):
    """Raised for a value that cannot go where it is wanted. `phrase` says what could."""

    def __init__(self, phrase: str, **values: object) -> None:
        self.phrase, self.values = phrase, values

    def blaming(self, name: str) -> CallStopped:
        return CallStopped("bad_arguments", self.phrase, name=name, **self.values)


def members_of(value: Mapping[str, Any], param: Param) -> list[tuple[str, Any, Param]]:
    """An object's members under the API's names. Those of an exploded member stand in its place."""
    declared, members = param.properties or {}, []
    names = {member.name or key for key, member in declared.items() if not is_spread(member)}
    for key, item in value.items():
        member = declared.get(key) or param.other_members or UNDECLARED
        found = members_of(item or {}, member) if is_spread(member) else [(member.name or key, item, member)]
        if is_spread(member) or key not in declared:
            refuse_taken((name for name, _, _ in found), names)
            names.update(name for name, _, _ in found)
        members += found
    return members


def is_spread(param: Param) -> bool:
    """Whether it is an object whose members are sent in place of its own key."""
    return param.type == "object" and param.is_exploded and param.style != "deepObject" and not _is_json(param)


def refuse_taken(keys: Iterator[str], taken: set[str]) -> None:
    """A free key must not replace one that the profile fills, such as a constant or a credential."""
    if clash := next((key for key in keys if key in taken), None):
        raise Unfit("takes_other_keys", key=clash)


def json_value(value: Any, param: Param) -> Any:
    """The value as JSON has it: with the API's names, each `join` as one text, and each file as base64."""
    if isinstance(value, list) and param.type == "array":
        items = [json_value(item, param.items or UNDECLARED) for item in value]
        return param.join.join(map(as_text, items)) if param.join else items
    if isinstance(value, dict) and param.type == "file":
        return b64encode(file_content(value)).decode()
    if isinstance(value, dict) and param.type == "object":
        return {name: json_value(item, member) for name, item, member in members_of(value, param)}
    return value


def as_text(value: Any) -> str:
    if type(value) is str or type(value) is int:
        return str(value)
    return dump_json(plain(value)) if isinstance(value, dict | list) else scalar_text(plain(value))


def _is_json(param: Param) -> bool:
    return param.type != "file" and bool(param.content_type and _JSON_TYPE.match(param.content_type))


class _Style(NamedTuple):
    """A row of the specification's table, which is RFC 6570's with three more delimiters."""

    prefix: str
    separator: str  # between the items of an exploded value
    delimiter: str  # between those of one that is not
    is_named: bool


_STYLES = {
    "simple": _Style("", ",", ",", is_named=False),
    "label": _Style(".", ".", ",", is_named=False),
    "matrix": _Style(";", ";", ",", is_named=True),
    "form": _Style("", "&", ",", is_named=True),
    "spaceDelimited": _Style("", "&", " ", is_named=True),
    "pipeDelimited": _Style("", "&", "|", is_named=True),
    "tabDelimited": _Style("", "&", "\t", is_named=True),
}


class Encoders(NamedTuple):
    """How text is encoded in a path, a query, a header or a cookie."""

    encode: Encoder = str
    encode_delimiter: Encoder = str
    encode_reserved: Encoder | None = None  # for a parameter with allow_reserved

    def encoder_for(self, param: Param) -> Encoder:
        return (param.allow_reserved and self.encode_reserved) or self.encode


def in_text(name: str, value: Any, param: Param, place: Encoders) -> str:
    """The value for a path, a header, or a place among other text. With no style, an object is JSON."""
    encode = place.encoder_for(param)
    if _is_json(param):
        return encode(dump_json(plain(json_value(value, param))))
    value = value if param.join else json_value(value, param)
    if param.has_style:
        style = _STYLES.get(param.style or "simple", _STYLES["simple"])
        pieces = _expanded(name, "" if value in ([], {}) else value, param, style, place)
        return style.prefix + style.separator.join(pieces)
    if not _is_flat(value):
        return encode(as_text(value))
    # Each item by itself, since the separator may be the template's own: '{names}' joined by ','.
    return place.encode_delimiter(param.join or ",").join(encode(as_text(item)) for item in value or [""])


def pairs(name: str, value: Any, param: Param, place: Encoders) -> list[str]:
    """The value as `key=value` pairs, for a query, a form or cookies. An empty list or object may give none.

    With no style, an array repeats its key and an object is a `deepObject`.
    """
    encode = place.encoder_for(param)
    if param.join or _is_json(param):
        return [f"{place.encode(name)}={in_text(name, value, param, place)}"]
    value = json_value(value, param)
    if param.style == "deepObject" and _is_flat(value):
        name = f"{name.removesuffix('[]')}[]"
    if param.style == "deepObject" or not param.has_style:
        return [f"{place.encode(key)}={encode(text)}" for key, text in _bracketed(name, value)]
    return _expanded(name, value, param, _STYLES[param.style or "form"]._replace(is_named=True), place)


def unpaired(path: str, value: Any, param: Param) -> Iterator[str]:
    """The paths of the empty lists and objects in a value, for which `pairs` gives nothing."""
    if _is_json(param) or (param.has_style and not param.is_exploded and param.style != "deepObject"):
        return
    if value in ([], {}):
        yield path
    for key, item in value.items() if isinstance(value, dict) else ():
        yield from unpaired(f"{path}.{key}", item, UNDECLARED)


def _expanded(name: str, value: Any, param: Param, style: _Style, place: Encoders) -> list[str]:
    """The pieces that stand between the style's separators."""
    encode, lead = place.encoder_for(param), f"{place.encode(name)}=" if style.is_named else ""
    if not isinstance(value, dict | list):
        return [lead + encode(as_text(value))]
    between = style.separator if param.is_exploded else place.encode_delimiter(style.delimiter)

    def text(item: Any) -> str:
        # Encoding tells a comma in an item from the style's own. It cannot do so for a space, a pipe or a dot.
        if between in (encoded := encode(as_text(item))):
            raise Unfit("takes_items_without", text=repr(style.separator if param.is_exploded else style.delimiter))
        return encoded

    if not param.is_exploded:
        items = [part for pair in value.items() for part in pair] if isinstance(value, dict) else value
        return [lead + between.join(map(text, items))]
    if isinstance(value, list):
        return [lead + text(item) for item in value]
    if any("=" in encode(key) for key in value):
        raise Unfit("takes_items_without", text=repr("="))
    # The specification leaves a list inside an object open. Servers read it as a key that repeats.
    return [f"{text(key)}={text(each)}" for key, item in value.items() for each in _listed(item)]


def _is_flat(value: Any) -> bool:
    return isinstance(value, list) and not any(isinstance(item, dict | list) for item in value)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _bracketed(key: str, value: Any, *, is_inner: bool = False) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _bracketed(f"{key}[{name}]", item, is_inner=True)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            is_numbered = is_inner or isinstance(item, dict | list)
            yield from _bracketed(f"{key}[{index}]" if is_numbered else key, item, is_inner=True)
    else:
        yield key, as_text(value)


class FormPart(NamedTuple):
    """As httpx takes one."""

    filename: str | None
    content: bytes
    content_type: str | None


def form_parts(name: str, value: Any, param: Param, codec: str) -> list[tuple[str, FormPart]]:
    """The value as parts of a multipart body: one for each item of an array, and JSON for an object."""
    if isinstance(value, list) and not (param.join or _is_json(param) or param.explode is False):
        item = param.items or UNDECLARED
        item = item.model_copy(update={"content_type": item.content_type or param.content_type})
        return [(name, form_part(name, each, item, codec)) for each in value]
    return [(name, form_part(name, value, param, codec))]


def form_part(name: str, value: Any, param: Param, codec: str) -> FormPart:
    if param.type == "file" and isinstance(value, dict):
        filename = value.get("filename", name)
        kind = value.get("content_type") or param.content_type or mimetypes.guess_type(filename)[0]
        return FormPart(filename, file_content(value), kind or "application/octet-stream")
    if isinstance(value, dict) or (_is_json(param) and param.type != "string"):
        content = dump_json(plain(json_value(value, param))).encode()
        return FormPart(None, content, param.content_type or "application/json")
    value = json_value(value, param)
    text = _STYLES.get(param.style or "", _STYLES["form"]).delimiter.join(map(as_text, _listed(value)))
    try:
        return FormPart(None, text.encode(codec), param.content_type)
    except UnicodeError:
        raise Unfit("takes_charset", charset=codec) from None
