"""Filling an XML body. The template is never parsed and written again, so it is sent as it was typed."""

import re
from collections.abc import Mapping
from typing import Any
from xml.sax.saxutils import escape

from shaper.api.serialization import UNDECLARED, Encoders, Unfit, as_text, is_spread, json_value, members_of
from shaper.api.templates import Filler, blaming, sole_argument
from shaper.profile.request import XML_NAME, Param

_CDATA = r"<!\[CDATA\[.*?\]\]>"
_ATTRIBUTES = r"""(?:"[^"]*"|'[^']*'|[^<>"'])*"""
_PART = re.compile(
    rf"(?P<start><(?P<name>[\w:.-]++){_ATTRIBUTES}(?<!/)>)(?P<content>(?:{_CDATA}|[^<])*+)(?P<end></(?P=name)\s*>)"
    rf"|(?P<tag><[\w?/]{_ATTRIBUTES}>)|<!--.*?-->|{_CDATA}|[^<]+|<",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(\s+[\w:.-]+\s*=\s*(["']))(.*?)\2|.[^\s]*""", re.DOTALL)
_NIL = ' xsi:nil="true"'
_XSI = ' xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
# A parser would read a bare carriage return as a line feed, and any of the three in an attribute as a space.
_IN_TEXT = {'"': "&quot;", "'": "&apos;", "\r": "&#13;"}
_IN_ATTRIBUTE = {"\n": "&#10;", "\t": "&#9;"}


def fill_xml(template: str, filler: Filler) -> str:
    """An element or an attribute whose argument is absent is left out."""

    def fill(part: re.Match[str]) -> str:
        if part["tag"]:
            return _filled_tag(part["tag"], filler)
        if not part["start"]:
            return filler.text(part[0], _TEXT, _for_text) or ""
        return _filled_element(_filled_tag(part["start"], filler), part["content"], part["end"], filler)

    return _PART.sub(fill, template)


def with_elements(document: str, texts: Mapping[str, str]) -> str:
    """The document with each text in the first empty element of its name."""
    for name, text in texts.items():
        if empty := re.search(rf"(<{re.escape(name)}(?:\s[^<>]*?)?)(?:/>|></{re.escape(name)}>)", document):
            document = f"{document[: empty.start()]}{empty[1]}>{_for_text(text)}</{name}>{document[empty.end() :]}"
    return document


def _filled_tag(template: str, filler: Filler) -> str:
    def fill(part: re.Match[str]) -> str:
        if not part[1]:
            return filler.filled(part[0], _TEXT, _for_text, {})
        value = filler.text(part[3], Encoders(_for_attribute, _for_attribute), _for_attribute)
        return "" if value is None else part[1] + value + part[2]

    return _ATTRIBUTE.sub(fill, template) if "{" in template else template


def _filled_element(start: str, content: str, end: str, filler: Filler) -> str:
    """An element of the template. An object gives its children, and an array with `items` repeats it."""
    name = sole_argument(content.strip()) or ""
    param, value = filler.param(name), filler.arguments.get(name, "")
    if name not in filler.arguments or not (param.items or param.type == "object" or value is None):
        text = filler.text(content, _TEXT, _for_text)
        return "" if text is None else start + text + end
    with blaming(content):
        written = _elements(start.removesuffix(">"), end, value, param)
    filler.unsent += [] if written else [name]
    return written


def _elements(opening: str, end: str, value: Any, param: Param) -> str:
    """A value as elements. `opening` is their start tag without its `>`."""
    if value is None:
        return f"{opening}{'' if 'xmlns:xsi' in opening else _XSI}{_NIL}/>"
    if isinstance(value, list) and not param.join:
        item = param.items or UNDECLARED
        if item.name:
            return f"{opening}>{''.join(_named(item.name, each, item) for each in value)}{end}"
        return "".join(_elements(opening, end, each, item) for each in value)
    if not isinstance(value, dict) or param.type == "file":
        return f"{opening}>{_for_text(as_text(json_value(value, param)))}{end}"
    attributes, content = [], []
    for name, member_value, member in members_of(value, param):
        if member.xml == "attribute":
            attributes.append(f' {_checked(name)}="{_for_attribute(as_text(json_value(member_value, member)))}"')
        elif member.xml == "text":
            content.append(_for_text(as_text(json_value(member_value, member))))
        else:
            content.append(_named(name, member_value, member))
    return "".join(content) if is_spread(param) else f"{opening}{''.join(attributes)}>{''.join(content)}{end}"


def _named(name: str, value: Any, param: Param) -> str:
    return _elements(f"<{_checked(name)}", f"</{name}>", value, param)


def _checked(name: str) -> str:
    if not XML_NAME.fullmatch(name):
        raise Unfit("takes_xml_names")
    return name


def _for_text(text: str) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]", text):
        raise Unfit("takes_no_controls")
    return escape(text, _IN_TEXT)


def _for_attribute(text: str) -> str:
    return _for_text(text).translate(str.maketrans(_IN_ATTRIBUTE))


_TEXT = Encoders(_for_text, _for_text)
