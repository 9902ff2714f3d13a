"""Filling an XML body. The template is never parsed and written again, so it is sent as it was typed."""

import re
from collections.abc import Mapping
from typing import Any
from xml.sax.saxutils import escape

from shaper.api.templates import Filler, Unfit, as_text

_CDATA = r"<!\[CDATA\[.*?\]\]>"
_ATTRIBUTES = r"""(?:"[^"]*"|'[^']*'|[^<>"'])*"""
_PART = re.compile(
    rf"(?P<start><(?P<name>[\w:.-]++){_ATTRIBUTES}(?<!/)>)(?P<content>(?:{_CDATA}|[^<])*+)(?P<end></(?P=name)\s*>)"
    rf"|(?P<tag><[\w?/]{_ATTRIBUTES}>)|<!--.*?-->|{_CDATA}|[^<]+|<",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""(\s+[\w:.-]+\s*=\s*(["']))(.*?)\2|.[^\s]*""", re.DOTALL)
_NAME = re.compile(r"[^\W\d][\w.-]*(?::[^\W\d][\w.-]*)?")


def fill_xml(template: str, filler: Filler) -> str:
    """An element or an attribute whose argument is absent is left out."""

    def fill(part: re.Match[str]) -> str:
        if part["tag"]:
            return _tag(part["tag"], filler)
        if not part["start"]:
            return filler.text(part[0], _for_xml, _for_xml) or ""
        start = _tag(part["start"], filler)
        return "".join(start + content + part["end"] for content in _contents(part["content"], filler))

    return _PART.sub(fill, template)


def with_elements(document: str, texts: Mapping[str, str]) -> str:
    """The document with each text in the first empty element of its name."""
    for name, text in texts.items():
        if empty := re.search(rf"(<{re.escape(name)}(?:\s[^<>]*?)?)(?:/>|></{re.escape(name)}>)", document):
            document = f"{document[: empty.start()]}{empty[1]}>{_for_xml(text)}</{name}>{document[empty.end() :]}"
    return document


def _for_xml(text: str) -> str:
    if re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]", text):
        raise Unfit("takes_no_controls")
    return escape(text, {'"': "&quot;", "'": "&apos;"})


def _tag(template: str, filler: Filler) -> str:
    def fill(part: re.Match[str]) -> str:
        if not part[1]:
            return filler.filled(part[0], _for_xml, _for_xml, {})
        value = filler.text(part[3], _for_xml, _for_xml)
        return "" if value is None else part[1] + value + part[2]

    return _ATTRIBUTE.sub(fill, template) if "{" in template else template


def _contents(template: str, filler: Filler) -> list[str]:
    """What an element holds, each time that it is written. An array with `items` repeats it."""
    whole = re.fullmatch(r"\s*(\{(\w+)\})\s*", template)
    param = filler.params.get(whole[2]) if whole else None
    if not (whole and param and (param.items or param.type == "object")):
        text = filler.text(template, _for_xml, _for_xml)
        return [] if text is None else [text]
    try:
        return _each(filler.structure(whole[1]))
    except Unfit as unfit:
        raise unfit.blaming(whole[2]) from None


def _each(value: Any) -> list[str]:
    if isinstance(value, list):
        return [content for item in value for content in _each(item)]
    if not isinstance(value, dict):
        return [] if value is None else [_for_xml(as_text(value))]
    if not all(map(_NAME.fullmatch, value)):
        raise Unfit("takes_xml_names")
    return ["".join(f"<{key}>{content}</{key}>" for key, item in value.items() for content in _each(item))]
