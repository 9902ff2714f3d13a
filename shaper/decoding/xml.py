"""XML as data, laid out as xmltodict lays it out: `@name` for an attribute, and `#text` beside attributes."""

import re
from contextlib import suppress
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, fromstring
from xml.parsers import expat

from shaper.decoding.wanted import Tree
from shaper.errors import CallStopped, Phrase
from shaper.values.exact_json import uncollected
from shaper.values.patterns import pattern
from shaper.values.plain import MAX_DEPTH, LazyList, Rows, XmlElement

# Of more like elements than this, most are rows past the cap, so they are built on demand.
_MANY = 20
_UNKNOWN_ENTITY = pattern(r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|&(?!#|(?:amp|lt|gt|quot|apos);)([^\s&;]++);", re.S)


def read_xml(text: str, wanted: Tree) -> dict[str, Any]:
    """The document's data. With a tree of `wanted` keys, the other elements are not built."""
    # The tree is freed before the collector resumes, which would otherwise search all of it at once.
    return uncollected(_read, text, wanted)


def _read(text: str, wanted: Tree) -> dict[str, Any]:
    try:
        root = _parse(text.lstrip())
    except expat.ExpatError as error:
        fault = expat.ErrorString(error.code)
        raise _broken(Phrase("syntax_at", fault=fault, line=error.lineno, column=error.offset + 1)) from None
    except UnicodeError:
        raise _broken(Phrase("lone_surrogate")) from None
    if "Fault" in text:  # SOAP's may have any prefix, so no tree of keys can name it
        wanted = None
    document = Element("")
    document.append(root)
    return dict(_value(document, wanted, MAX_DEPTH) or {})


def _parse(text: str) -> Element:
    """ElementTree's own parser is the faster, but it expands entities and rewrites prefixes, if there are any."""
    may_be_utf16 = "\0" in text[:2]  # expat would read it so, and find words that cannot be seen here
    if not (may_be_utf16 or "<!DOCTYPE" in text or "xmlns" in text or "xml:" in text):
        with suppress(ParseError):  # a prefix that nothing declares, or a fault that expat will name
            return fromstring(text)
    return _parse_as_written(text)


def _parse_as_written(text: str) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate(intern=None)  # looking each name up takes a sixth of the time
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = _refuse_entities
    doctypes: list[str] = []
    parser.StartDoctypeDeclHandler = lambda name, *_: doctypes.append(name)
    parser.Parse(text, True)
    # Where a DTD might declare it, expat drops an unknown entity from an attribute without a word.
    if doctypes and any(match[1] for match in _UNKNOWN_ENTITY.finditer(text)):
        _refuse_entities()
    return builder.close()


def _refuse_entities(*_: object) -> NoReturn:
    raise _broken(Phrase("entities"))


def _broken(cause: Phrase) -> CallStopped:
    return CallStopped("undecodable", "broken", kind="XML", cause=cause)


def _value(element: Element, wanted: Tree, depth: int) -> Any:
    """An element's text, or an object if it has attributes or children. <items/> is "": there, and empty."""
    text, attributes, has_children = element.text or "", element.items(), len(element)
    if not (attributes or has_children):
        return text.strip()
    if depth < 0:
        raise RecursionError
    value = XmlElement()
    for name, item in attributes:
        value["@" + name] = item
    if has_children:
        _add_children(value, element, wanted, depth - 1)
        if wanted is None or "#text" in wanted:
            text += "".join([child.tail or "" for child in element])
    if text := text.strip():
        value["#text"] = text
    return value


def _add_children(value: XmlElement, element: Element, wanted: Tree, depth: int) -> None:
    repeats: dict[str, list[Element]] = {}
    for child in element:
        tag = child.tag
        if wanted is not None and tag not in wanted:
            continue
        if tag not in value:
            value[tag] = _value(child, wanted and wanted[tag], depth)
        elif tag in repeats:
            repeats[tag].append(child)
        else:
            repeats[tag] = [child]
    for tag in repeats:
        value[tag] = _list(value[tag], repeats[tag], wanted and wanted[tag], depth)


def _list(first: Any, others: list[Element], wanted: Tree, depth: int) -> Rows:
    def build(part: slice) -> list[Any]:
        indexes = range(len(others) + 1)[part]
        return [_value(others[index - 1], wanted, depth) if index else first for index in indexes]

    return LazyList(len(others) + 1, build) if wanted and len(others) >= _MANY else build(slice(None))
